"""Draw human drivers and cyclists on and around the AVs' ways."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.road import Lane
from evita_ros.core.scenario import Scenario
from evita_ros.core.traffic.starts import draw_humans, unfair_humans
from evita_ros.core.vehicle import UserKind
from evita_ros.search.placement import Placer, hundredths, pick
from evita_ros.search.region import Stretch
from evita_ros.search.shapes import shapes_in
from evita_ros.search.traffic.rules import TrafficRules
from evita_ros.search.validity import Rule

_ON_THE_WAY, _AROUND = 6.0, 50.0  # m; the first takes in the next lane, the second side roads
_AHEAD = 120.0  # m; whoever starts further along an AV's way is seldom caught up with
_FASTEST_FOR_CYCLISTS = 22.0  # m/s; they keep off lanes with a limit of 80 km/h or more
_PIECE = 10.0  # m
_ROUNDS = 3


class Humans:
    """All `avs` have routes."""

    def __init__(self, placer: Placer, rules: TrafficRules) -> None:
        self._placer, self._road, self._settings = placer, placer.road, placer.settings
        self._rules = rules
        self._types = [one.type or "vehicle" for one in shapes_in(placer.settings.human_types)]
        self._near = functools.lru_cache(maxsize=512)(self._near)  # type: ignore[method-assign]

    def drawn(
        self, scenario: Scenario, avs: Sequence[AV], count: int, rng: np.random.Generator
    ) -> list[AgentSpec]:
        """So many more that are fair in `scenario`, or as many as there is room for."""
        found: list[AgentSpec] = []
        for turn in range(_ROUNDS):
            wanted = defaultdict[tuple[bool, bool], dict[int, UserKind]](dict)
            for i in range(count - len(found)):
                kind, is_close = pick(self._types, rng), not turn and rng.random() < 1 / 2
                wanted[not is_close, kind == "bicycle"][max(scenario.agents) + 1 + i] = kind
            for (is_around, is_cyclist), types in sorted(wanted.items()):
                pieces = sorted({one for av in avs for one in self._near(av, is_around=is_around)})
                if pieces := [one for one in pieces if not is_cyclist or self._is_slow(one.lane)]:
                    new = self._with_goals(scenario, types, _joined(pieces), rng)
                    new = {i: one for i, one in new.items() if not self.misplaced(one, avs)}
                    scenario = replace(scenario, agents=scenario.agents | new)
                    found += new.values()
        return found

    def nudged(self, spec: AgentSpec, rng: np.random.Generator) -> AgentSpec:
        """Its start, its speed or its goal changes."""
        human, draw = spec.behaviour, rng.random()
        assert isinstance(human, Human)
        is_on_lane = human.start.lane in self._road.lanes
        if is_on_lane and draw < 0.5:
            human = replace(human, start=self._placer.moved(human.start, rng.normal(0, 8), rng))
        elif is_on_lane and draw < 0.7:
            human = self._with_goal(human, rng)
        else:
            human = replace(human, speed=hundredths(max(human.speed + rng.normal(0, 2), 0.0)))
        return replace(spec, behaviour=human)

    def misplaced(self, spec: AgentSpec, avs: Sequence[AV]) -> Rule | None:
        state, ways = self._rules.first_state(spec), map(self._rules.way, avs)
        assert state
        if not any(way and way.distance_to(state.x, state.y) <= _AROUND + _PIECE for way in ways):
            return Rule.OTHER_TOO_FAR
        return Rule.OTHER_TOO_NEAR if self._rules.is_sudden(spec, state.box, avs) else None

    def _with_goals(
        self,
        scenario: Scenario,
        types: dict[int, UserKind],
        stretches: Sequence[Stretch],
        rng: np.random.Generator,
    ) -> dict[int, AgentSpec]:
        """With none, its way would come from the scenario's seed, which no child inherits."""
        road, settings = self._road, self._settings
        new = draw_humans(road, scenario, settings, rng, types, stretches)
        with_new = replace(scenario, agents=scenario.agents | new)
        humans = with_new.behaviours(Human)
        with_new = with_new.with_behaviours({i: self._with_goal(humans[i], rng) for i in new})
        unfair = unfair_humans(road, with_new, settings)
        return {i: with_new.agents[i] for i in new if i not in unfair}

    def _with_goal(self, human: Human, rng: np.random.Generator) -> Human:
        if human.start.lane not in self._road.lanes:
            return human
        goal = pick(self._placer.goals_from(human.start), rng)
        is_reached = goal.lane == human.start.lane and goal.s <= human.start.s + _PIECE
        return replace(human, goal=None if is_reached else goal)

    def _lane(self, lane: int) -> Lane:
        return self._road.lanes.get(lane) or self._road.other_lanes[lane]

    def _is_slow(self, lane: int) -> bool:
        limit = self._lane(lane).speed_limit or self._settings.default_speed_limit
        return limit < _FASTEST_FOR_CYCLISTS or lane not in self._road.lanes

    @functools.cached_property
    def _pieces(self) -> tuple[list[Stretch], KDTree]:
        """The lanes outside junctions in short stretches, and the middles of those."""
        reserved = (
            one for one in self._road.other_lanes.values() if one.users & {"bicycle", "bus"}
        )
        lanes = [*self._road.lanes.values(), *reserved]
        pieces = [
            Stretch(lane.id, start, min(start + _PIECE, lane.length))
            for lane in [one for one in lanes if not one.is_in_junction] or lanes
            for start in np.arange(0.0, lane.length, _PIECE).tolist()
        ]
        return pieces, KDTree([self._lane(i).point_at((a + b) / 2) for i, a, b in pieces])

    def _near(self, av: AV, *, is_around: bool) -> list[Stretch]:
        way, (pieces, middles) = self._rules.way(av), self._pieces
        assert way
        own, points = way.start.state, way.points
        if not is_around:
            points = points[np.hypot(*(points - (own.x, own.y)).T) <= _AHEAD]
        hits = middles.query_ball_point(points, _AROUND if is_around else _ON_THE_WAY)
        return [pieces[i] for i in {i for some in hits for i in some}]


def _joined(pieces: Sequence[Stretch]) -> list[Stretch]:
    joined: list[Stretch] = []
    for piece in pieces:
        if joined and (joined[-1].lane, joined[-1].end) == (piece.lane, piece.start):
            joined[-1] = joined[-1]._replace(end=piece.end)
        else:
            joined.append(piece)
    return joined
