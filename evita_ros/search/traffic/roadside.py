"""Draw parked vehicles, obstacles and walkers along an AV's way."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.agents.walker import Walker
from evita_ros.core.geometry import Box, box_distance, corners, wrap_angle
from evita_ros.core.lazy import shapely
from evita_ros.core.road import LEFT, RIGHT
from evita_ros.core.vehicle import STEP
from evita_ros.search.placement import Placer, hundredths, pick
from evita_ros.search.shapes import shapes_in
from evita_ros.search.traffic.rules import PASSING_GAP, TrafficRules
from evita_ros.search.traffic.ways import Part, Way
from evita_ros.search.validity import Rule

_DRAWS = 20  # for one road user, before there counts as no room
_IN_LANE = 0.4  # share of the draws; the others are at the kerb
_HIDDEN = 0.6  # share of the walkers that wait before a vehicle at the kerb, if there is one
_FROM_KERB = (0.1, 0.5)  # m
_FURTHEST_KERB = 6.0  # m from the middle of the AV's lane
_NO_PARKING = 5.0  # m around a junction, a stop line or a crosswalk
_ELBOW_ROOM = 0.5  # m
_BESIDE = 15.0  # m from a way, beyond which one no longer matters
_BEFORE_BONNET = 0.9  # m
_ACROSS, _FINE = 30.0, 0.25  # m; how far and how finely the road's edge is sought
_VERGE = 8  # such samples without road, in whose middle one can stand
_LEAD = (-0.5, 3.0)  # s by which a walker gets to the lane before the AV would


class Roadside:
    """All `avs` have routes. `placed` are the other road users so far."""

    def __init__(self, placer: Placer, rules: TrafficRules) -> None:
        self._road, self._settings, self._rules = placer.road, placer.settings, rules
        self._shapes = shapes_in(placer.settings.parked_types)
        self._closed_to_parking = [
            lane.outline
            for lane in placer.road.other_lanes.values()
            if lane.use not in ("shoulder", "parking") and lane.users & {"bicycle", "bus"}
        ]

    def parked(
        self, avs: Sequence[AV], placed: Sequence[AgentSpec], rng: np.random.Generator
    ) -> AgentSpec | None:
        draws = (self._parked(pick(self._ways(avs), rng), rng) for _ in range(_DRAWS))
        return next((one for one in draws if one and self._fits(one, avs, placed)), None)

    def walker(
        self, avs: Sequence[AV], placed: Sequence[AgentSpec], rng: np.random.Generator
    ) -> AgentSpec | None:
        screens = [self._outline(one) for one in placed if isinstance(one.behaviour, Parked)]
        draws = (self._walker(pick(avs, rng), screens, rng) for _ in range(_DRAWS))
        return next((one for one in draws if one and self._fits(one, avs, placed)), None)

    def nudged(self, spec: AgentSpec, rng: np.random.Generator) -> AgentSpec:
        """A walker sets out at another time or pace, and what is parked moves along."""
        one, settings = spec.behaviour, self._settings
        if isinstance(one, Parked):
            by = rng.normal(0.0, 3.0)
            x, y = one.x + by * math.cos(one.heading), one.y + by * math.sin(one.heading)
            return replace(spec, behaviour=replace(one, x=hundredths(x), y=hundredths(y)))
        assert isinstance(one, Walker)
        if rng.random() < 1 / 3:
            speed = hundredths(rng.uniform(settings.min_walk_speed, settings.max_walk_speed))
            return replace(spec, behaviour=replace(one, speed=max(speed, settings.min_walk_speed)))
        step = max(one.start_step + round(rng.normal(0.0, 7.0)), 0)
        return replace(spec, behaviour=replace(one, start_step=step))

    def misplaced(
        self, spec: AgentSpec, avs: Sequence[AV], placed: Sequence[AgentSpec]
    ) -> Rule | None:
        if not self._matters(spec, avs):
            return Rule.OTHER_TOO_FAR
        is_walker = isinstance(spec.behaviour, Walker)
        is_sudden = is_walker and self._rules.is_sudden(spec, self._outline(spec), avs)
        return Rule.OTHER_TOO_NEAR if is_sudden or self._is_crowded(spec, placed) else None

    def _fits(self, spec: AgentSpec, avs: Sequence[AV], placed: Sequence[AgentSpec]) -> bool:
        return not (self.misplaced(spec, avs, placed) or self._rules.fault(spec, avs))

    def _matters(self, spec: AgentSpec, avs: Sequence[AV]) -> bool:
        """Whether it is by an AV's way. What stands on the road must be in one."""
        box, ways = self._outline(spec), self._ways(avs)
        if isinstance(spec.behaviour, Walker):
            return any(one.gap < 0 for way in ways for one in way.passings(box))
        if self._is_on_road(box):
            return any(one.gap < PASSING_GAP for way in ways for one in way.passings(box))
        return any(way.distance_to(box[0], box[1]) < _BESIDE for way in ways)

    def _is_crowded(self, spec: AgentSpec, placed: Sequence[AgentSpec]) -> bool:
        """Nobody may walk or be replayed through what is parked, and no two may shut a road."""
        box, is_parked = self._outline(spec), isinstance(spec.behaviour, Parked)
        for other in placed:
            if isinstance(other.behaviour, Parked | Walker):
                gap = box_distance(box, its := self._outline(other))
                is_pair = is_parked and isinstance(other.behaviour, Parked)
                if gap < _ELBOW_ROOM or (is_pair and self._shut_the_road(box, its, gap)):
                    return True
            elif is_parked and isinstance(other.behaviour, RecordedTrajectory):
                gaps = (box_distance(box, one.box) for one in other.behaviour.states)
                if any(gap < _ELBOW_ROOM for gap in gaps):
                    return True
        return False

    def _shut_the_road(self, one: Box, other: Box, gap: float) -> bool:
        is_near = not self._settings.block_lanes and gap < 2 * self._settings.lane_change_room
        return is_near and self._is_on_road(one) and self._is_on_road(other)

    def _ways(self, avs: Sequence[AV]) -> list[Way]:
        return [way for av in avs if (way := self._rules.way(av))]

    def _outline(self, spec: AgentSpec) -> Box:
        """Of a walker, that of the straight way from its first point to its last."""
        state = self._rules.first_state(spec)
        assert state
        if not isinstance(spec.behaviour, Walker):
            return state.box
        to_x, to_y = spec.behaviour.points[-1]
        dx, dy = to_x - state.x, to_y - state.y
        length = math.hypot(dx, dy) + state.length
        return state.x + dx / 2, state.y + dy / 2, math.atan2(dy, dx), length, state.width

    def _is_on_road(self, box: Box) -> bool:
        return bool(self._road.drivable_area.intersects(shapely.Polygon(corners(box))))

    def _is_on_one_level(self, part: Part, s: float) -> bool:
        """What is placed by x and y alone could end up on the road above or below."""
        x, y, _, _ = frenet.sample(part.path.line, s)
        return not self._road.levels or len(self._road.locate(x, y)) == 1

    def _parked(self, way: Way, rng: np.random.Generator) -> AgentSpec | None:
        shape, (part, s), side = pick(self._shapes, rng), way.random_place(rng), self._road.side
        length, width = shape.size or USER_TYPES[shape.type or "vehicle"][:2]
        reach, d = length / 2 + _NO_PARKING, 0.0
        if not (way.is_plain(part, s - reach, s + reach) and self._is_on_one_level(part, s)):
            return None
        if rng.random() >= _IN_LANE:
            rows = np.abs(part.path.s - s) <= length / 2 + frenet.SPACING
            kerb = part.path.room[rows, 0 if side == LEFT else 1].max()
            if kerb > _FURTHEST_KERB:
                return None
            d = side * float(kerb + width / 2 + rng.uniform(*_FROM_KERB))
        x, y, heading, _ = frenet.to_world(part.path.line, s, d, 0.0)
        at = Parked(x=hundredths(x), y=hundredths(y), heading=round(wrap_angle(heading), 3))
        box = at.x, at.y, at.heading, length, width
        if d and self._is_on_road(box):
            return None
        if d and shapely.intersects(shapely.Polygon(corners(box)), self._closed_to_parking).any():
            return None
        return AgentSpec(behaviour=at, type=shape.type, size=shape.size)

    def _walker(self, av: AV, screens: Sequence[Box], rng: np.random.Generator) -> AgentSpec | None:
        """It crosses the road, and gets to the AV's lane at about the time that the AV does."""
        way, settings = self._rules.way(av), self._settings
        assert way
        hidden = list(self._hiding_places(way, screens))
        if hidden and rng.random() < _HIDDEN:
            part, s, begin = pick(hidden, rng)
            side = LEFT if begin > 0 else RIGHT
        else:
            (part, s), side = way.random_place(rng), pick((LEFT, RIGHT), rng)
            begin = self._verge(part, s, side)
        end = self._verge(part, s, -side)
        if math.isnan(begin + end) or not self._is_on_one_level(part, s):
            return None
        speed = hundredths(rng.uniform(settings.min_walk_speed, settings.max_walk_speed))
        speed = max(speed, settings.min_walk_speed)
        seconds = way.seconds_to(part, s) - abs(begin) / speed - rng.uniform(*_LEAD)
        step = av.start_step + round(seconds / STEP)
        if not 0 <= step < settings.max_steps:
            return None
        ends = (frenet.to_world(part.path.line, s, d, 0.0) for d in (begin, end))
        points = tuple((hundredths(x), hundredths(y)) for x, y, _, _ in ends)
        return AgentSpec(behaviour=Walker(points=points, speed=speed, start_step=step))

    def _hiding_places(
        self, way: Way, screens: Sequence[Box]
    ) -> Iterator[tuple[Part, float, float]]:
        """s and d just beyond each of those that are parked at the way's side."""
        for box in (one for one in screens if not self._is_on_road(one)):
            for part, s, gap in way.passings(box):
                if gap < _FURTHEST_KERB:
                    d = part.path.project(box[0], box[1], s)[1]
                    yield part, s + box[3] / 2 + _BEFORE_BONNET, d

    def _verge(self, part: Part, s: float, side: int) -> float:
        """d of the nearest place on that side at which one can stand off the road; or NaN."""
        d = side * np.arange(0.0, _ACROSS, _FINE)
        x, y, _ = part.path.poses(np.full(len(d), s), d)
        is_off = ~shapely.contains_xy(self._road.drivable_area, x, y)
        free = np.flatnonzero(np.convolve(is_off, np.ones(_VERGE), "valid") == _VERGE)
        return float(d[free[0] + _VERGE // 2]) if len(free) else math.nan
