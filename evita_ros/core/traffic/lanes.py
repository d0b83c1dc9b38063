"""Single lanes as humans know them: who may use one, how it runs, and where a vehicle fits."""

import functools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.frenet import COS, CURVATURE, SIN, SPACING, X, Y
from evita_ros.core.geometry import Floats, nearest_on_polyline
from evita_ros.core.lazy import shapely
from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.precedence import MAIN_ROAD, UNSIGNED, YIELD_SIGN
from evita_ros.core.road import (
    LEFT,
    RIGHT,
    Lane,
    LanePosition,
    RoadMap,
    StopLine,
    has_lane_alongside,
    is_on_road,
)
from evita_ros.core.vehicle import UserKind

# The columns that follow those of a line in `core.frenet`. Of a pair, the left one is first.
Z, ALONG, LIMIT, RANK, ENTRY, TURN, KEEP_CLEAR, STOP, NEXT_STOP, SAFE = range(6, 16)
ROOM = 16  # to the kerb
PASSING_ROOM = 18  # the same without the lanes that run our way, as nobody may straddle those
BESIDE = 20  # d of the lane that one may change into, or NaN
COLUMNS = 22

RAGGED_END = 3.0  # m at a map's edge, which is often cut at a slant
_FROM_KERB, _WIDEST_HALF = 0.85, 1.9  # m, for a cyclist's line
_FASTEST_FOR_CYCLISTS = 22.5  # m/s, of a posted limit
_MOTORWAYS = ("highway", "interstate", "accessRamp", "exitRamp")
_SHARPEST = 0.45  # 1/m; beyond full lock, since many maps draw a corner that drivers round off
_SPARE = 0.15  # m round a vehicle that fits
_SWING = 0.03  # m more for each that it is longer than a car, as courses differ a little in heading
_SHARED_LINE = 5.5  # m from a lane for cars, whose lights and signs hold the lane beside it too


class Body(NamedTuple):
    kind: UserKind
    length: float
    width: float

    @classmethod
    def of(cls, spec: AgentSpec) -> "Body":
        kind = spec.type or "vehicle"
        length, width = spec.size or USER_TYPES[kind][:2]
        return cls(kind, float(length), float(width))


def lane_of(road: RoadMap, lane: int) -> Lane:
    return road.lanes.get(lane) or road.other_lanes[lane]


@functools.lru_cache(maxsize=8192)
def is_two_way(road: RoadMap, number: int) -> bool:
    """Whether oncoming cars use the same lane, so that two who meet there can only stand."""
    lane = lane_of(road, number)
    if lane.is_in_junction or "car" in lane.users_against:
        return not lane.is_in_junction
    (x, y), heading = lane.point_at(lane.length / 2), lane.heading_at(lane.length / 2)
    under = road.locate(x, y, z=lane.height_at(lane.length / 2))
    return any(
        math.cos(road.lanes[at.lane].heading_at(at.s) - heading) < -0.9
        for at in under
        if not road.lanes[at.lane].is_in_junction
    )


@functools.lru_cache(maxsize=64)
def open_to(road: RoadMap, kind: UserKind) -> RoadMap:
    """The map with just the lanes that this type may use, and the links among them."""
    every = {**road.lanes, **road.other_lanes}
    return _only(road, {i: lane for i, lane in every.items() if _may_use(lane, kind)})


def _may_use(lane: Lane, kind: UserKind) -> bool:
    if kind == "bicycle" and "car" in lane.users:  # few maps say whether these are for cyclists
        return lane.use not in _MOTORWAYS and (lane.speed_limit or 0.0) < _FASTEST_FOR_CYCLISTS
    return USER_TYPES[kind].lane_user in lane.users and kind != "pedestrian"


def _only(road: RoadMap, lanes: dict[int, Lane]) -> RoadMap:
    def linked(lane: Lane) -> Lane:
        successors = tuple(i for i in lane.successors if i in lanes)
        left, right = (i if i in lanes else None for i in (lane.left, lane.right))
        if (successors, left, right) == (lane.successors, lane.left, lane.right):
            return lane
        return replace(lane, successors=successors, left=left, right=right)

    return replace(road, lanes={i: linked(lane) for i, lane in lanes.items()}, other_lanes={})


@functools.lru_cache(maxsize=8)
def _with_other_lanes(road: RoadMap) -> RoadMap:
    return _only(road, {**road.lanes, **road.other_lanes})


def _path_of(road: RoadMap, lane: int) -> ReferencePath:
    return path_along(road if lane in road.lanes else _with_other_lanes(road), (lane,))


@functools.lru_cache(maxsize=8)
def _crosswalks(road: RoadMap) -> "shapely.Geometry":
    area = shapely.union_all([crosswalk.outline for crosswalk in road.crosswalks.values()])
    shapely.prepare(area)
    return area


def _half_widths(lane: Lane, points: Floats) -> Floats:
    bounds = (shapely.LineString(bound) for bound in (lane.left_bound, lane.right_bound))
    return np.asarray(sum(shapely.distance(bound, shapely.points(points)) for bound in bounds) / 2)


def _cyclists_offsets(road: RoadMap, lane: Lane, half_widths: Floats) -> Floats:
    from_centre = np.clip(half_widths, _FROM_KERB, _WIDEST_HALF) - _FROM_KERB
    return np.asarray(road.side * from_centre * ("car" in lane.users))


@functools.lru_cache(maxsize=8192)
def table_of(road: RoadMap, number: int, is_cyclist: bool) -> Floats:
    """Evenly spaced rows from a lane's start to its end, on the line that this user keeps to."""
    lane, path = lane_of(road, number), _path_of(road, number)
    first, last = (path.s_of(LanePosition(number, s)) for s in (0.0, lane.length))
    s = np.linspace(first, last, max(math.ceil((last - first) / SPACING), 1) + 1)
    rows = np.minimum(np.rint(s / SPACING).astype(int), len(path.s) - 1)
    table = np.zeros((len(s), COLUMNS))
    half = _half_widths(lane, path.line[rows][:, [X, Y]])
    d = _cyclists_offsets(road, lane, half) * is_cyclist
    table[:, X], table[:, Y], _ = path.poses(s, d)
    table[:, ALONG] = np.linspace(0.0, lane.length, len(s))
    if road.has_heights:
        table[:, Z] = [lane.height_at(along) for along in table[:, ALONG]]
    table[:, LIMIT] = lane.speed_limit or np.nan
    table[:, RANK] = MAIN_ROAD if lane.has_priority else UNSIGNED
    table[:, KEEP_CLEAR] = lane.is_in_junction
    if road.crosswalks:
        table[shapely.contains_xy(_crosswalks(road), table[:, X], table[:, Y]), KEEP_CLEAR] = 1.0
    if number not in road.lanes:  # no junction knows of it, so it gives way
        table[:, RANK] = YIELD_SIGN
    for column, side in enumerate((LEFT, RIGHT)):
        room = path.room[rows, column] if number in road.lanes else half
        is_open = side != road.side and not has_lane_alongside(road, lane, side)
        table[:, ROOM + column] = room - side * d
        table[:, PASSING_ROOM + column] = (room if is_open else np.minimum(half, room)) - side * d
        table[:, BESIDE + column] = np.nan
        if (beside := lane.neighbour(side)) is not None and number in road.lanes:
            centre = shapely.LineString(road.lanes[beside].centre)
            points = shapely.points(path.line[rows][:, [X, Y]])
            table[:, BESIDE + column] = side * shapely.distance(centre, points)
    return table


@functools.lru_cache(maxsize=8192)
def stop_lines_of(road: RoadMap, number: int) -> tuple[StopLine, ...]:
    """A map has none on the lanes that are closed to cars, so those take their neighbours'."""
    if number in road.lanes:
        return road.lanes[number].stop_lines
    lane, found = road.other_lanes[number], []
    for line in road.stop_lines:
        beside, at = road.lanes[line.position.lane], line.position.s
        s, heading, apart = nearest_on_polyline(lane.centre, *beside.point_at(at))
        is_beside = abs(apart) < _SHARED_LINE and math.cos(heading - beside.heading_at(at)) > 0.9
        if is_beside and s > 0 and (s < lane.length or abs(apart) < _SHARED_LINE * 0.7):
            found.append((abs(apart), replace(line, position=LanePosition(number, s), exits=None)))
    return tuple(line for _, line in sorted(found, key=lambda one: one[0])[:1])


@functools.lru_cache(maxsize=32768)
def _tight_spots(road: RoadMap, number: int, body: Body) -> tuple[float, ...]:
    """The s at which this body would leave the road, or could not steer."""
    if number not in road.lanes:
        return ()
    lane, path = road.lanes[number], _path_of(road, number)
    first, last = (path.s_of(LanePosition(number, s)) for s in (0.0, lane.length))
    # Where only one lane leads in or out, the body's swing there is this lane's doing too.
    before, after = (
        body.length * (len(links) == 1) for links in (road.predecessors[number], lane.successors)
    )
    edge = body.length / 2 + RAGGED_END
    s = np.arange(max(first - before, edge), min(last + after, path.length - edge), SPACING)
    along = np.clip((s - first) * lane.length / max(last - first, 1e-9), 0.0, lane.length)
    rows = np.rint(s / SPACING).astype(int).clip(max=len(path.s) - 1)
    line = path.line[rows]
    # From the headings, as a line that doubles back has no curvature to show for it.
    line[:, CURVATURE] = np.gradient(path.line[:, frenet.HEADING], SPACING)[rows]
    if body.kind == "bicycle" and len(s):
        d = _cyclists_offsets(road, lane, _half_widths(lane, line[:, [X, Y]]))
        d *= (s >= first) & (s <= last)
        line[:, X], line[:, Y] = line[:, X] - d * line[:, SIN], line[:, Y] + d * line[:, COS]
    spare = _SPARE + _SWING * max(body.length - USER_TYPES["vehicle"].length, 0.0)
    size = body.length + 2 * spare, body.width + 2 * spare
    is_on = is_on_road.__wrapped__  # these boxes would only crowd its cache
    return tuple(
        at
        for at, row in zip(along.tolist(), line.tolist(), strict=True)
        if abs(row[CURVATURE]) > _SHARPEST
        or not is_on(road, (row[X], row[Y], row[frenet.HEADING], *size), lane.height_at(at))
    )


def fits_until(road: RoadMap, lane: int, body: Body, since: float = 0.0) -> float:
    """The s up to which a body can follow a lane from `since`; infinite if to its end."""
    return next((s for s in _tight_spots(road, lane, body) if s >= since), math.inf)
