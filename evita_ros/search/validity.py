"""Section 4.5: which scenarios can be solved and are worth running.

A fair start is added to the paper's rules, so that a failure is the planner's and not the
generator's.
"""

import enum
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.types import limits_of
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Box, Floats, boxes_overlap, wrap_angle
from evita_ros.core.landmarks import landmarks_on
from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.route_speeds import route_speeds
from evita_ros.core.routes import LAST_CHANCE, Route, find_route, pass_on_one_level
from evita_ros.core.scenario import FASTEST_START, goal_area, has_arrived, start_state
from evita_ros.core.vehicle import MAX_CURVATURE, STEP, VehicleState
from evita_ros.planners import APOLLO
from evita_ros.search.domain import Domain
from evita_ros.search.route_rules import changes_across_a_gap, meet_head_on
from evita_ros.search.settings import SearchSettings
from evita_ros.search.shapes import av_spec

LEAST_GAP = 2.0  # m between bumpers in a lane
_REACTION = 0.3  # s before the brakes bite
_FAIR_REACTION = 0.6  # s, before an unhurried stop
_SHORT_OF_LINE = 1.0  # m
_MARGIN = 0.2  # m around an outline
_LIKE_GIVEN = 10.0  # m from the start of an AV that a search was given


class Rule(enum.StrEnum):
    """The ways to be invalid."""

    NO_ROUTE = "no_route"
    GOAL_TOO_NEAR = "goal_too_near"
    START_OFF_ROAD = "start_off_road"
    START_IN_JUNCTION = "start_in_junction"
    ROUTE_TOO_TIGHT = "route_too_tight"
    REFUSED_BY_APOLLO = "refused_by_apollo"
    SPEED_OUT_OF_RANGE = "speed_out_of_range"
    TOO_FAST_FOR_ROAD = "too_fast_for_road"
    GAP_TOO_SHORT = "gap_too_short"
    CONTACT_UNAVOIDABLE = "contact_unavoidable"
    HEAD_ON = "head_on"
    VEHICLE_COUNT = "vehicle_count"
    OUTSIDE_ODD = "outside_odd"
    UNFAIR_HUMAN = "unfair_human"
    HUMAN_HAS_NO_WAY = "human_has_no_way"
    OTHER_TOO_NEAR = "other_too_near"
    OTHER_TOO_FAR = "other_too_far"
    WAY_BLOCKED = "way_blocked"


_EXCUSABLE = frozenset(
    {
        Rule.GOAL_TOO_NEAR,
        Rule.START_OFF_ROAD,
        Rule.START_IN_JUNCTION,
        Rule.ROUTE_TOO_TIGHT,
        Rule.TOO_FAST_FOR_ROAD,
    }
)


@dataclass(frozen=True, slots=True)
class Start:
    """An AV on its route."""

    route: Route
    state: VehicleState
    path: ReferencePath
    s: float
    braking: Floats  # x, y and heading at each step until it stands


class Validator:
    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self._road, self._settings = road, settings
        self.domain = Domain(road, settings.suite.odd)
        # In a mixed fleet, a mutation may hand any task to Apollo.
        self._has_apollo = any(choice.source == APOLLO for choice in settings.planners)
        # Offspring share most of their AVs with their parents.
        self.start_of = functools.lru_cache(maxsize=1024)(self._start)
        self._route = functools.lru_cache(maxsize=1024)(functools.partial(find_route, road))
        self._own_faults = functools.lru_cache(maxsize=1024)(self._all_own_faults)
        self.given: list[AV] = []
        """Those of real traffic. What starts near one, and no faster, may break the same rules."""

    def faults(self, avs: Sequence[AV]) -> Iterator[tuple[int, Rule]]:
        """The index of each AV that is invalid by itself or beside the valid ones before it."""
        placed: list[AV] = []
        for index, av in enumerate(avs):
            if rule := self.fault(av, placed):
                yield index, rule
            else:
                placed.append(av)

    def fault(self, av: AV, placed: Sequence[AV]) -> Rule | None:
        """The first rule that `av` breaks among the valid AVs `placed`."""
        clashes = (self._clash(av, other) for other in placed)
        return self.own_fault(av) or next(filter(None, clashes), None)

    def own_fault(self, av: AV) -> Rule | None:
        rules = self._own_faults(av)
        for model in self._models_of(av) if rules else ():
            excused = _EXCUSABLE.intersection(self._own_faults(model))
            rules = [rule for rule in rules if rule not in excused]
        return rules[0] if rules else None

    def is_like_given(self, av: AV) -> bool:
        return any(self._models_of(av))

    def _models_of(self, av: AV) -> Iterator[AV]:
        for model in self.given:
            apart = math.dist(self._road.point_at(av.start), self._road.point_at(model.start))
            if apart <= _LIKE_GIVEN and av.speed <= model.speed:
                yield model

    def _all_own_faults(self, av: AV) -> list[Rule]:
        """The first will do, unless it may have an excuse."""
        return list(islice(self._broken(av), None if self.given else 1))

    def _broken(self, av: AV) -> Iterator[Rule]:
        settings, start = self._settings, self.start_of(av)
        if start is None:
            yield Rule.NO_ROUTE
            return
        changes = start.route.lane_changes * settings.lane_change_room
        if start.route.length < settings.min_goal_distance + changes:
            yield Rule.GOAL_TOO_NEAR
        if has_arrived(start.state, goal_area(self._road, av.goal)):  # on a loop
            yield Rule.GOAL_TOO_NEAR
        if not self._road.on_road([_grown(start.state)])[0]:
            yield Rule.START_OFF_ROAD
        is_inside = self._road.lanes[av.start.lane].is_in_junction or self._room_to_stop(start) < 0
        if is_inside and settings.fair_start:
            yield Rule.START_IN_JUNCTION
        if not self.domain.allows_route(start.route.lanes):
            yield Rule.OUTSIDE_ODD
        if self._is_refused(av, start.route):
            yield Rule.REFUSED_BY_APOLLO
        if not self._is_passable(av, start):
            yield Rule.ROUTE_TOO_TIGHT
        fastest = 0.0 if av.start_step else settings.max_speed
        is_in_range = settings.min_speed <= av.speed <= fastest
        if not (is_in_range and self.domain.allows("speed", av.speed)):
            yield Rule.SPEED_OUT_OF_RANGE
        if av.speed > self.fastest_fair_speed(av):
            yield Rule.TOO_FAST_FOR_ROAD

    def add_given(self, avs: Sequence[AV]) -> None:
        self.given += avs
        self._own_faults.cache_clear()

    def fastest_fair_speed(self, av: AV) -> float:
        """Within the limit, and slow enough for a bend, a lane change, a wait or the fog."""
        settings, start = self._settings, self.start_of(av)
        if start is None:
            return 0.0
        if not settings.fair_start:
            return FASTEST_START
        speeds, _ = route_speeds(
            self._road, start.route.legs, settings.default_speed_limit, settings.fair_deceleration
        )
        lag = settings.fair_deceleration * _FAIR_REACTION
        room = max(self._room_to_stop(start), 0.0)
        stoppable = math.sqrt(lag**2 + 2 * settings.fair_deceleration * room) - lag
        top = limits_of(start.state.kind).top_speed
        stoppable = min(stoppable, top, fastest_in_sight(settings, start.state.length))
        # Rounding errors must not put a start at exactly the limit above it.
        return min(float(speeds[frenet.row_at(speeds, start.s)]), stoppable) + 1e-6

    def outline(self, av: AV) -> Box:
        """At the start of an AV that has a route."""
        start = self.start_of(av)
        assert start
        return start.state.box

    def crosswalks_on_route(self, av: AV) -> Iterator[int]:
        start = self.start_of(av)
        for index, leg in enumerate(start.route.legs if start else ()):
            path = path_along(self._road, leg.lanes)
            first = path.s_of(LanePosition(leg.lanes[0], 0.0) if index else av.start)
            for s, _, crosswalk in landmarks_on(self._road, path).crossings:
                if first <= s <= path.s_of_end(leg.end):
                    yield crosswalk.id

    def _room_to_stop(self, start: Start) -> float:
        """From the front to the next light, sign, junction or crosswalk; negative within one."""
        marks, half = landmarks_on(self._road, start.path), start.state.length / 2
        stretches = [
            *((s, s) for s, _ in marks.stops),
            *((s + min(way.waiting_line, 0.0), s + way.length) for s, way in marks.passages),
            *((s, end) for s, end, _ in marks.crossings),
        ]
        first = min((s for s, end in stretches if end > start.s - half), default=math.inf)
        return first - start.s - half - _SHORT_OF_LINE

    def _start(self, av: AV) -> Start | None:
        route = self._route(av.start, av.goal, self._settings.lane_change_room)
        if route is None:
            return None
        state = av_spec(av).shaped(start_state(self._road, 0, av, route, self._settings))
        path = path_along(self._road, route.legs[0].lanes)
        s, d = path.project(state.x, state.y, path.s_of(av.start))
        deceleration = self._settings.fair_emergency_deceleration
        speed = min(max(state.speed, 0.0), FASTEST_START)  # a mutation may leave the range
        return Start(route, state, path, s, _brake(path.line, s, d, speed, deceleration))

    def _is_refused(self, av: AV, route: Route) -> bool:
        for at in (av.start, av.goal):
            lane = self._road.lanes[at.lane]
            if lane.routable_share < 1 and at.s > lane.routable_share * lane.length:
                return True
        return self._has_apollo and changes_across_a_gap(self._road, route)

    def _is_passable(self, av: AV, start: Start) -> bool:
        """Whether the vehicle fits through every leg, and can steer round its bends."""
        route, own = start.route, start.state
        for index, leg in enumerate(route.legs):
            path = path_along(self._road, leg.lanes)
            first = path.s_of(LanePosition(leg.lanes[0], 0.0) if index else av.start)
            rows = (path.s >= first) & (path.s <= path.s_of_end(leg.end))
            if index:  # the vehicle need not be in a lane before the change to it has to end
                x, y = self._road.point_at(route.legs[index - 1].end)
                rows &= path.s >= path.project(x, y, first)[0] - LAST_CHANCE
            curvature = np.abs(path.line[rows, frenet.CURVATURE])
            overhang = curvature * own.length**2 / 8
            spare = path.room[rows].min(axis=1) - own.width / 2 - overhang
            if (spare < 0.05).any() or (curvature > 0.9 * MAX_CURVATURE).any():
                return False
        return True

    def _clash(self, av: AV, other: AV) -> Rule | None:
        one, two = self.start_of(av), self.start_of(other)
        if one is None or two is None:
            return Rule.NO_ROUTE
        if self._is_tailgating(one, two) or self._is_tailgating(two, one):
            return Rule.GAP_TOO_SHORT
        if self._settings.fair_start and meet_head_on(self._road, one.route, two.route):
            return Rule.HEAD_ON
        ways = [start.braking[: None if self._settings.fair_start else 1] for start in (one, two)]
        is_met, x, y = _meet(ways[0], ways[1], _grown(one.state), _grown(two.state))
        return Rule.CONTACT_UNAVOIDABLE if is_met and self._are_level(one, two, x, y) else None

    def _are_level(self, one: Start, other: Start, x: float, y: float) -> bool:
        return pass_on_one_level(self._road, one.path.lanes, other.path.lanes, x, y)

    def _is_tailgating(self, follower: Start, leader: Start) -> bool:
        state, own = leader.state, follower.state
        gap = max(self._settings.start_headway * own.speed, LEAST_GAP)
        reach, width = (state.length + own.length) / 2 + gap, (state.width + own.width) / 2
        s, d = follower.path.project(state.x, state.y, follower.s)
        turn = wrap_angle(state.heading - frenet.sample(follower.path.line, s)[2])
        is_in_lane = abs(d) < width + 2 * _MARGIN and abs(turn) < math.pi / 2
        is_close = is_in_lane and 0 <= s - follower.s < reach
        return is_close and self._are_level(follower, leader, state.x, state.y)


def fastest_in_sight(settings: SearchSettings, length: float) -> float:
    """From which an emergency stop ends short of a vehicle that stands just out of sight."""
    room = (settings.visibility or math.inf) - (length + settings.vehicle_length) / 2 - LEAST_GAP
    lag = settings.fair_emergency_deceleration * _REACTION
    return math.sqrt(lag**2 + 2 * settings.fair_emergency_deceleration * max(room, 0.0)) - lag


def stopping_distance(speed: float, settings: SearchSettings) -> float:
    """Unhurried."""
    return speed * _FAIR_REACTION + speed**2 / (2 * settings.fair_deceleration)


def _grown(state: VehicleState) -> tuple[float, float, float, float, float]:
    return state.x, state.y, state.heading, state.length + 2 * _MARGIN, state.width + 2 * _MARGIN


@compiled
def _brake(line: Floats, s: float, d: float, speed: float, deceleration: float) -> Floats:
    stopping = speed / deceleration
    poses = np.empty((math.ceil((_REACTION + stopping) / STEP) + 1, 3))
    for k in range(len(poses)):
        braked = min(max(k * STEP - _REACTION, 0.0), stopping)
        driven = speed * (min(k * STEP, _REACTION) + braked) - deceleration * braked**2 / 2
        poses[k, 0], poses[k, 1], poses[k, 2], _ = frenet.to_world(line, s + driven, d, 0.0)
    return poses


@compiled
def _meet(one: Floats, two: Floats, own: Box, its: Box) -> tuple[bool, float, float]:
    """Whether two touch as they brake, and where the first then is."""
    for k in range(max(len(one), len(two))):
        a, b = one[min(k, len(one) - 1)], two[min(k, len(two) - 1)]
        if boxes_overlap((a[0], a[1], a[2], own[3], own[4]), (b[0], b[1], b[2], its[3], its[4])):
            return True, a[0], a[1]
    return False, 0.0, 0.0
