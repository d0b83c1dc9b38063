"""The vehicles' genes: a short chain of lanes, an offset on the first one, and a start time."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import shapely

from evita_ros.core.agents.av import AV
from evita_ros.core.geometry import box_distance
from evita_ros.core.road import LanePosition
from evita_ros.core.routes import find_route, pass_on_one_level
from evita_ros.core.vehicle import STEP
from evita_ros.search.contract import AVs
from evita_ros.search.placement import Placer, hundredths, pick

_ROUTE_LANES = range(2, 6)
_END_OF_LANE = 5.0  # m in which no vehicle starts
_APART = 5.0  # m between the outlines at the start
_TOUCH = 1e-3  # m
_DRAWS, _CONFLICT_TRIES, _REDRAW_TRIES = 60, 15, 5


def _route_of(av: AV) -> tuple[int, int]:
    return av.start.lane, av.goal.lane


class VehicleGenes:
    def __init__(self, placer: Placer) -> None:
        self._placer, self._road, self._settings = placer, placer.road, placer.settings
        lanes = sorted(placer.lanes)
        streets = [i for i in lanes if not self._road.lanes[i].is_in_junction] or lanes
        leading = [i for i in streets if not self._is_way_out(i)] or streets
        # The original starts on no way out, but some maps have too little room without them.
        self._first_lanes = [leading] * _DRAWS + [streets] * _DRAWS * (leading != streets)
        self._way = functools.lru_cache(maxsize=1024)(self._way)  # type: ignore[method-assign]

    def new(self, rng: np.random.Generator) -> AVs:
        """With a conflict, or else, as on parallel lanes, with two that share a route."""
        settings, failed = self._settings, []
        for _ in range(_CONFLICT_TRIES):
            count = rng.integers(settings.min_vehicles, settings.max_vehicles, endpoint=True)
            if self.conflicts(avs := self._filled([], int(count), rng)):
                return avs
            failed.append(avs)
        return max(failed, key=lambda avs: len(set(map(_route_of, avs))) < len(avs))

    def conflicts(self, avs: Sequence[AV]) -> int:
        """The pairs of different routes whose centre lines meet."""
        routes = {_route_of(av): av for av in avs}
        return sum(self._meet(one, other) for one, other in combinations(routes.values(), 2))

    def mutated(self, avs: AVs, rng: np.random.Generator) -> AVs:
        draw, index = rng.random(), int(rng.integers(len(avs)))
        others = [*avs[:index], *avs[index + 1 :]]
        if draw < 0.1 and len(avs) > self._settings.min_vehicles:
            return tuple(others)
        if draw < 0.4 and len(avs) < self._settings.max_vehicles:
            added = avs
            for _ in range(_CONFLICT_TRIES + 1):
                added = self._filled(avs, len(avs) + 1, rng)
                if any(self._meet(new, old) for new in added[len(avs) :] for old in avs):
                    break
            return added
        for _ in range(_REDRAW_TRIES):
            if self._fits(av := self._redrawn(avs[index], rng), others):
                return (*avs[:index], av, *avs[index + 1 :])
        return avs

    def crossed(self, own: AVs, mate: AVs, rng: np.random.Generator) -> AVs:
        if rng.random() < 0.05:
            return mate
        by_route = {_route_of(av): av for av in mate}
        if any(_route_of(av) in by_route for av in own):
            twins = (by_route.get(_route_of(av), av) for av in own)
            return tuple(
                replace(av, start=twin.start)
                if rng.random() < 1 / 2
                else replace(av, start_step=twin.start_step)
                for av, twin in zip(own, twins, strict=True)
            )
        rivals = [t for t in mate if any(self._meet(t, o) for o in own) and self._fits(t, own)]
        if rivals and len(own) < self._settings.max_vehicles:
            return (*own, pick(rivals, rng))
        pool = [*own, *mate]
        most = min(len(pool), self._settings.max_vehicles)
        count = rng.integers(self._settings.min_vehicles, most, endpoint=True)
        return self._fitting([pool[i] for i in rng.permutation(len(pool))])[:count]

    def repaired(self, avs: AVs, rng: np.random.Generator) -> AVs:
        return self._filled(self._fitting(avs), self._settings.min_vehicles, rng)

    def _fitting(self, avs: Sequence[AV]) -> AVs:
        placed: list[AV] = []
        for av in avs:
            if self._fits(av, placed):
                placed.append(av)
        return tuple(placed)

    def _filled(self, avs: Sequence[AV], count: int, rng: np.random.Generator) -> AVs:
        placed = list(avs)
        while len(placed) < count:
            draws = (self._drawn(pick(lanes, rng), rng) for lanes in self._first_lanes)
            if not (av := next((one for one in draws if self._fits(one, placed)), None)):
                break
            placed.append(av)
        return tuple(placed)

    def _is_way_out(self, lane: int) -> bool:
        """Whether routes lead into it and none leads on."""
        inside = self._placer.lanes.keys()
        leads_on = not inside.isdisjoint(self._road.lanes[lane].successors)
        return not leads_on and not inside.isdisjoint(self._road.predecessors[lane])

    def _drawn(self, first_lane: int, rng: np.random.Generator) -> AV:
        lanes, planners = self._placer.lanes, self._placer.planners
        chain, wanted = [self._road.lanes[first_lane]], pick(_ROUTE_LANES, rng)
        while len(chain) < wanted or (chain[-1].is_in_junction and len(chain) < _ROUTE_LANES[-1]):
            onward = [self._road.lanes[i] for i in chain[-1].successors if i in lanes]
            if not (onward := [lane for lane in onward if lane not in chain]):
                break
            chain.append(pick(onward, rng))
        last, begin, end = lanes[chain[-1].id][0]
        # The middle of a lone lane may lie behind the start.
        s = (begin + end) / 2 if len(chain) > 1 else end - self._settings.goal_distance_to_end
        av = AV(
            start=LanePosition(chain[0].id, 0.0),
            speed=self._settings.min_speed,
            goal=LanePosition(last, hundredths(max(s, begin))),
            planner=pick(planners, rng) if planners else "",
        )
        return self._redrawn(self._placer.shaped(av, rng), rng)

    def _redrawn(self, av: AV, rng: np.random.Generator) -> AV:
        stretches = self._placer.lanes.get(av.start.lane)  # `--from` may start outside the region
        lane, begin, end = pick(stretches, rng) if stretches else (av.start.lane, 0.0, 0.0)
        s = hundredths(rng.uniform(begin, max(end - _END_OF_LANE, begin)))
        seconds = rng.integers(int(self._settings.latest_start_step * STEP + 1e-9), endpoint=True)
        step = 0 if av.speed else round(int(seconds) / STEP)
        return replace(av, start=LanePosition(lane, s), start_step=step)

    def _fits(self, av: AV, placed: Sequence[AV]) -> bool:
        validator = self._placer.validator
        return not validator.fault(av, placed) and all(
            box_distance(validator.outline(av), validator.outline(other)) >= _APART
            for other in placed
        )

    def _meet(self, one: AV, other: AV) -> bool:
        (own, line), (theirs, their_line) = (self._way(av.start, av.goal) for av in (one, other))
        is_near = bool(shapely.dwithin(line, their_line, _TOUCH))
        if not (is_near and self._road.has_heights):
            return is_near
        shared = shapely.get_coordinates(line.intersection(their_line.buffer(2 * _TOUCH)))
        return any(pass_on_one_level(self._road, own, theirs, x, y) for x, y in shared)

    def _way(
        self, start: LanePosition, goal: LanePosition
    ) -> tuple[tuple[int, ...], shapely.Geometry]:
        """A route's lanes and their centre lines."""
        route = find_route(self._road, start, goal, self._settings.lane_change_room)
        lanes = route.lanes if route else ()
        return lanes, shapely.MultiLineString([self._road.lanes[lane].centre for lane in lanes])
