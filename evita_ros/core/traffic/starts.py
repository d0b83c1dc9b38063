"""Where humans begin: their first states, whether those are fair, and drawing fair ones."""

import enum
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import row_at
from evita_ros.core.geometry import wrap_angle
from evita_ros.core.heights import Heights
from evita_ros.core.road import LanePosition, RoadMap, is_on_road
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import Scenario, start_state
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.traffic.courses import Course, course_along, set_speeds
from evita_ros.core.traffic.following import GENTLE
from evita_ros.core.traffic.lanes import (
    KEEP_CLEAR,
    NEXT_STOP,
    RAGGED_END,
    SAFE,
    Body,
    fits_until,
    is_two_way,
    open_to,
)
from evita_ros.core.traffic.scene import (
    MARK,
    MARKS,
    PARALLEL,
    USER,
    WAY,
    Records,
    first_touch,
    gap_to,
    lay,
    lay_straight,
    reach_at,
    shortest_move,
)
from evita_ros.core.traffic.strangers import MARGIN, WIDE_MARGIN
from evita_ros.core.traffic.wayfinding import Itinerary, Wayfinder, route_of
from evita_ros.core.vehicle import MOTOR_VEHICLES, UserKind, VehicleState
from evita_ros.errors import InputError

FASTEST = 38.0  # m/s; any faster, and a gentle stop takes more road than a human looks at
_REACTION, _BRAKING = 0.6, 2.5  # s and m/s², that a fair start allows for
_LEAST_GAP = 1.5  # m
_LEAST_WAY = 20.0  # m before it leaves the scene
_ATTEMPTS = 40
_EAGERNESS, _TIME_GAP = (0.8, 1.0), (1.1, 2.0)  # the ranges that are drawn from


class Unfair(enum.StrEnum):
    """The ways for a human's start to be unfair."""

    LANE_CLOSED = "lane_closed"
    NO_ROUTE = "no_route"
    GOAL_TOO_NEAR = "goal_too_near"
    START_OFF_ROAD = "start_off_road"
    START_IN_JUNCTION = "start_in_junction"
    ROUTE_TOO_TIGHT = "route_too_tight"
    TOO_FAST_FOR_ROAD = "too_fast_for_road"
    GAP_TOO_SHORT = "gap_too_short"


class _Start(NamedTuple):
    """A road user with its way, as arrays of one, and the circle round what it needs to stop."""

    users: Records
    ways: Records
    marks: Records
    x: float
    y: float
    reach: float


def human_state(road: RoadMap, number: int, spec: AgentSpec) -> VehicleState:
    """A human at step 0."""
    assert isinstance(spec.behaviour, Human)
    return first_state(road, number, spec.behaviour, Body.of(spec))


def first_state(road: RoadMap, number: int, human: Human, body: Body) -> VehicleState:
    lane = road.lanes.get(human.start.lane) or road.other_lanes[human.start.lane]
    course = course_along(road, (lane.id,), body.kind == "bicycle")
    s = course.s_on(0, human.start.s)
    x, y, heading, _ = frenet.to_world(course.table, s, float(human.offset), 0.0)
    return VehicleState(
        id=number,
        x=x,
        y=y,
        heading=wrap_angle(heading),
        speed=float(human.speed),
        length=body.length,
        width=body.width,
        kind=body.kind,
        z=lane.height_at(human.start.s) if road.has_heights else 0.0,
    )


def settling(human: Human, body: Body) -> float:
    """The metres within which it steers from its `offset` to its usual place."""
    return max(shortest_move(body.length), 3.0 * human.speed)


def first_itinerary(
    road: RoadMap, number: int, human: Human, body: Body, finder: Wayfinder, reach: float
) -> Itinerary:
    """Raises InputError."""
    if human.start.lane not in open_to(road, body.kind).lanes:
        kind = "car" if body.kind == "vehicle" else body.kind
        raise InputError(f"road user {number} is a {kind}, which may not drive on its lane")
    if (itinerary := finder.itinerary(human.start, reach)) is None:
        raise InputError(f"road user {number} has no route to its goal on the lanes open to it")
    return itinerary


def unfair_humans(
    road: RoadMap, scenario: Scenario, settings: DrivingSettings
) -> dict[int, Unfair]:
    """The humans whose starts are unfair: by themselves, or beside the fair ones and all others."""
    return _judged(road, scenario, settings)[0]


def draw_humans(
    road: RoadMap,
    scenario: Scenario,
    settings: DrivingSettings,
    rng: np.random.Generator,
    types: Mapping[int, UserKind],
    stretches: Sequence[tuple[int, float, float]] | None = None,
) -> dict[int, AgentSpec]:
    """Fair humans with no goal to add to a scenario, by id. One that finds no room is missing.

    `stretches` are lanes with a first and a last s; by default the whole map.
    """
    placed, drawn = _judged(road, scenario, settings)[1], {}
    places = {kind: _places_for(road, kind, stretches) for kind in set(types.values())}
    for number, kind in types.items():
        (usable, ends), body = places[kind], Body(kind, *USER_TYPES[kind][:2])
        for _ in range(_ATTEMPTS if usable else 0):
            at, share, eagerness, time_gap = rng.uniform(
                (0.0, 0.6, _EAGERNESS[0], _TIME_GAP[0]),
                (ends[-1], 1.0, _EAGERNESS[1], _TIME_GAP[1]),
            ).tolist()
            index = int(np.searchsorted(ends, at))
            lane, _, last = usable[index]
            start = LanePosition(lane, round(max(last - (ends[index] - at), 0.0), 2))
            human = Human(
                start=start, speed=0.0, eagerness=round(eagerness, 2), time_gap=round(time_gap, 1)
            )
            fastest = _fastest_start(road, human, body, settings.default_speed_limit)
            if isinstance(fastest, Unfair):
                continue
            human = replace(human, speed=math.floor(10 * share * fastest) / 10)
            found = _human_start(road, human, body, settings.default_speed_limit)
            if not isinstance(found, Unfair) and not _clashes(found, placed):
                placed += found
                drawn[number] = AgentSpec(behaviour=human, type=None if kind == "vehicle" else kind)
                break
    return drawn


def _places_for(
    road: RoadMap, kind: UserKind, stretches: Sequence[tuple[int, float, float]] | None
) -> tuple[list[tuple[int, float, float]], list[float]]:
    """The stretches that are open to it, and their lengths added up."""
    lanes = open_to(road, kind).lanes
    if stretches is None:
        stretches = [(i, 0.0, lane.length) for i, lane in lanes.items()]
    usable = [
        (i, first, last)
        for i, first, last in stretches
        if i in lanes and not lanes[i].is_in_junction and not is_two_way(road, i)
    ]
    return usable, list(accumulate(last - first for _, first, last in usable))


def _judged(
    road: RoadMap, scenario: Scenario, settings: DrivingSettings
) -> tuple[dict[int, Unfair], list[_Start]]:
    unfair, placed = {}, list(_strangers(road, scenario, settings))
    for number, human in scenario.behaviours(Human).items():
        body = Body.of(scenario.agents[number])
        found = _human_start(road, human, body, settings.default_speed_limit)
        if isinstance(found, Unfair):
            unfair[number] = found
        elif _clashes(found, placed):
            unfair[number] = Unfair.GAP_TOO_SHORT
        else:
            placed += found
    return unfair, placed


def _strangers(road: RoadMap, scenario: Scenario, settings: DrivingSettings) -> Iterator[_Start]:
    for number, spec in scenario.agents.items():
        behaviour = spec.behaviour
        if isinstance(behaviour, AV):
            route = find_route(road, behaviour.start, behaviour.goal, settings.lane_change_room)
            if route:
                state = spec.shaped(start_state(road, number, behaviour, route, settings))
                course = course_along(road, route.legs[0].lanes, False)
                yield _start(state, MARGIN, course, course.s_on(0, behaviour.start.s))
        elif not isinstance(behaviour, Human) and (
            first := behaviour.controller(number, road).state_at(0, None, ())
        ):
            first = spec.shaped(first)
            yield _start(
                Heights(road, {}).placed(first) if road.has_heights else first, WIDE_MARGIN
            )


def _itineraries(road: RoadMap, human: Human, body: Body, reach: float) -> list[Itinerary]:
    """On each way that it may choose, so that a start is fair with any seed."""
    finder = Wayfinder(road, body, human.goal, (0, 0))
    return finder.every_itinerary(human.start, reach)


def _stopping(speed: float) -> float:
    return speed * _REACTION + speed**2 / (2 * _BRAKING)


def _fastest_start(road: RoadMap, human: Human, body: Body, default_limit: float) -> float | Unfair:
    """Within the limit, and slow enough for a bend, a junction or a light, whatever it shows."""
    lanes, start = open_to(road, body.kind).lanes, human.start
    if start.lane not in lanes or body.kind not in (*MOTOR_VEHICLES, "bicycle"):
        return Unfair.LANE_CLOSED
    if human.goal and not route_of(road, body, start, human.goal):
        return Unfair.NO_ROUTE
    state, half = first_state(road, 0, human, body), body.length / 2
    is_at_edge = (
        start.s < half + RAGGED_END and not open_to(road, body.kind).predecessors[start.lane]
    )
    is_off = start.lane in road.lanes and not is_on_road(road, state.box, state.z)
    if is_at_edge or is_off or fits_until(road, start.lane, body, start.s - 1.0) < start.s + 1.0:
        return Unfair.START_OFF_ROAD
    before = open_to(road, body.kind).predecessors[start.lane]
    if start.s < half and any(lanes[i].is_in_junction for i in before):
        return Unfair.START_IN_JUNCTION
    top = USER_TYPES[body.kind].top_speed * (human.eagerness if body.kind == "bicycle" else 1.0)
    fastest = top = min(top, FASTEST)
    limit = min((lanes[start.lane].speed_limit or default_limit) * max(human.eagerness, 1.0), top)
    for way in _itineraries(road, human, body, limit**2 / (1.5 * GENTLE) + body.length + 10.0):
        table, s = way.course.table, way.s
        if way.is_tight:
            return Unfair.ROUTE_TOO_TIGHT
        if way.leave - s < _LEAST_WAY or way.wait < s:
            return Unfair.GOAL_TOO_NEAR
        rear = row_at(table, s - half)
        to_line = min(table[rear, KEEP_CLEAR], table[rear, NEXT_STOP]) + rear * frenet.SPACING - s
        if (room := min(to_line - half - 1.5, way.wait - s)) < 0:
            return Unfair.START_IN_JUNCTION
        set_speeds(table, default_limit, max(float(human.eagerness), 1.0), top)
        lag = _BRAKING * _REACTION
        stoppable = math.sqrt(lag**2 + 2 * _BRAKING * room) - lag
        fastest = min(fastest, table[row_at(table, s), SAFE], stoppable)
    return float(fastest)


@functools.lru_cache(maxsize=2048)  # offspring share most of their humans with their parents
def _human_start(
    road: RoadMap, human: Human, body: Body, default_limit: float
) -> tuple[_Start, ...] | Unfair:
    fastest = _fastest_start(road, human, body, default_limit)
    if isinstance(fastest, Unfair):
        return fastest
    if human.speed > fastest + 1e-6:
        return Unfair.TOO_FAST_FOR_ROAD
    state = first_state(road, 0, human, body)
    margin = WIDE_MARGIN if body.kind == "bicycle" else MARGIN
    ways = _itineraries(road, human, body, _stopping(human.speed) + body.length)
    return tuple(_start(state, margin, way.course, way.s) for way in ways)


def _start(
    state: VehicleState, margin: float, course: Course | None = None, near: float = 0.0
) -> _Start:
    users, ways, marks = np.zeros(1, USER), np.zeros(1, WAY), np.zeros((1, MARKS), MARK)
    user, claim = users[0], _stopping(abs(state.speed)) + _LEAST_GAP * (state.speed != 0)
    for field in ("x", "y", "z", "heading", "speed", "length", "width"):
        user[field] = getattr(state, field)
    user["margin"] = margin
    if course:
        s, d = frenet.project(course.table, state.x, state.y, near)
        move = s, max(3.0 * state.speed, 15.0), d, 0.0, 0.0, math.inf
        reach = min(claim + 5.0, reach_at(state.speed))
        lay(marks[0], ways[0], course.table, s, move, float(state.length), reach)
    else:
        lay_straight(marks[0], ways[0], user, math.copysign(claim, state.speed))
    ways[0]["claim"] = claim
    return _Start(users, ways, marks, state.x, state.y, claim + state.length + state.width + 2.0)


def _clashes(starts: Sequence[_Start], placed: Sequence[_Start]) -> bool:
    return any(
        _clash(*one[:3], *other[:3])
        for one in starts
        for other in placed
        if math.hypot(one.x - other.x, one.y - other.y) < one.reach + other.reach
    )


@compiled
def _clash(
    users: Records,
    ways: Records,
    marks: Records,
    others: Records,
    its_ways: Records,
    its_marks: Records,
) -> bool:
    """Whether one is too close behind the other, or else their ways to a stop meet."""
    user, way, other, its_way = users[0], ways[0], others[0], its_ways[0]
    margin = max(user.margin, other.margin)
    if first_touch(marks, 0, way, user, its_marks[0, 0], other, margin) == 0:
        return True
    gap, cos = gap_to(marks, 0, way, user, its_marks[0, 0], other)
    if gap < math.inf and cos > PARALLEL:
        spare = other.speed**2 / (2 * _BRAKING) if other.speed else -4.0
        return bool(gap < max(way.claim - spare, _LEAST_GAP + user.speed))
    gap, cos = gap_to(its_marks, 0, its_way, other, marks[0, 0], user)
    if gap < math.inf and cos > PARALLEL:
        return bool(
            gap < max(its_way.claim - user.speed**2 / (2 * _BRAKING), _LEAST_GAP + other.speed)
        )
    for k in range(way.count):
        at = first_touch(its_marks, 0, its_way, other, marks[0, k], user, margin)
        if marks[0, k].ahead <= way.claim and at >= 0 and its_marks[0, at].ahead <= its_way.claim:
            return True
    return False
