"""The prepared road model: lanes, their links and the drivable area."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from evita_ros.core.geometry import (
    Box,
    Floats,
    arc_lengths,
    interp,
    nearest_on_polyline,
    thinned,
    wrap_angle,
)
from evita_ros.core.ground import Outlines, Surface
from evita_ros.core.lazy import shapely
from evita_ros.core.levels import HEADROOM, SPACING, Levels, is_one_level
from evita_ros.core.smoothing import unfolded
from evita_ros.core.vehicle import VehicleState

LEFT, RIGHT = 1, -1
OVERHANG = 0.2  # m by which a body may reach past the road's edge; Apollo's does by 0.1 in turns
_SLIVER = 0.05  # m; gaps between lanes of up to twice this are road
_PAVED_GAP = 0.75  # m; the same where a map leaves out the paint between lanes
_POINT_SPACING = 0.3  # m; closer points of a surveyed lane give noisy headings
_AMBIGUITY = 0.8  # m; a lane that fits this nearly as well may be the true one
_METRES_PER_RADIAN = 3.0  # weighs a wrong heading against an offset when matching lanes


@dataclass(frozen=True, slots=True, order=True)
class LanePosition:
    """The point `s` metres along a lane's centre line."""

    lane: int
    s: float


ControlKind: TypeAlias = Literal["light", "stop_sign", "yield_sign"]
SideSource: TypeAlias = Literal["setting", "file", "lanes", "default"]


@dataclass(frozen=True, slots=True, kw_only=True)
class StopLine:
    """Where the light or sign `id` holds a lane's traffic. An arrow holds only some `exits`."""

    kind: ControlKind
    id: int
    position: LanePosition
    exits: frozenset[int] | None = None

    def holds(self, exit_lane: int | None) -> bool:
        return self.exits is None or exit_lane in self.exits


@dataclass(frozen=True, eq=False, kw_only=True)
class Crosswalk:
    """`ends` are the middles of its two kerbs, shape (2, 2)."""

    id: int
    ends: Floats
    outline: shapely.Geometry


@dataclass(frozen=True, eq=False, kw_only=True)
class Lane:
    """One lanelet.

    `left` and `right` are neighbours that a vehicle may change into. `alongside` has every
    neighbour of the same direction, also across a solid line or in a junction.
    """

    id: int
    left_bound: Floats
    right_bound: Floats
    heights: Floats | None = None  # m, between each pair of the bounds' points
    successors: tuple[int, ...] = ()
    left: int | None = None
    right: int | None = None
    alongside: tuple[int, ...] = ()
    apart: tuple[int, ...] = ()  # neighbours too far off for Apollo to change into
    routable_share: float = 1.0  # of its length; Apollo's router may take it to be shorter
    speed_limit: float | None = None
    stop_lines: tuple[StopLine, ...] = ()
    has_priority: bool = False
    turn_on_red: bool | None = None  # whether a sign allows or forbids it at the light ahead
    is_in_junction: bool = False
    use: str = "unknown"  # in CommonRoad's words, such as busLane or sidewalk
    users: frozenset[str] = frozenset({"car"})  # who may travel along it
    users_against: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        for name in ("left_bound", "right_bound"):
            object.__setattr__(self, name, _read_only(getattr(self, name)))

    @cached_property
    def centre(self) -> Floats:
        middle = (self.left_bound + self.right_bound) / 2
        return _read_only(unfolded(thinned(middle, _POINT_SPACING)))

    @cached_property
    def _distances(self) -> Floats:
        return arc_lengths(self.centre)

    @cached_property
    def length(self) -> float:
        return float(self._distances[-1])

    @cached_property
    def ring(self) -> Floats:
        return np.concatenate([self.left_bound, self.right_bound[::-1], self.left_bound[:1]])

    @cached_property
    def outline(self) -> shapely.Geometry:
        return shapely.make_valid(shapely.Polygon(self.ring))

    @property
    def is_carriageway(self) -> bool:
        """Whether a car that enters it, allowed or not, is still on the road."""
        return self.use in ("shoulder", "parking") or bool(self.users - {"pedestrian", "bicycle"})

    def neighbour(self, side: int) -> int | None:
        return self.left if side == LEFT else self.right

    def point_at(self, s: float) -> tuple[float, float]:
        distances, centre = self._distances, self.centre
        return interp(s, distances, centre[:, 0]), interp(s, distances, centre[:, 1])

    def heading_at(self, s: float) -> float:
        """The direction of the chord from 1 m before `s` to 1 m after it."""
        (x0, y0), (x1, y1) = self.point_at(s - 1.0), self.point_at(s + 1.0)
        return math.atan2(y1 - y0, x1 - x0)

    @cached_property
    def _profile(self) -> tuple[Floats, Floats]:
        along = arc_lengths((self.left_bound + self.right_bound) / 2)
        heights = np.zeros(len(along)) if self.heights is None else np.array(self.heights, float)
        return along * (self.length / (along[-1] or 1.0)), heights

    def height_at(self, s: float) -> float:
        return interp(s, *self._profile)

    def height_near(self, x: float, y: float) -> float:
        return self.height_at(nearest_on_polyline(self.centre, x, y)[0])

    def spots(self) -> Floats:
        """Points along its centre with their heights, shape (n, 3)."""
        marks = np.linspace(0.0, self.length, math.ceil(self.length / SPACING) + 1)
        plan = [np.interp(marks, self._distances, axis) for axis in self.centre.T]
        return np.column_stack([*plan, np.interp(marks, *self._profile)])

    def width_at(self, s: float) -> float:
        x, y = self.point_at(s)
        bounds = (self.left_bound, self.right_bound)
        return sum(abs(nearest_on_polyline(bound, x, y)[2]) for bound in bounds)


@dataclass(frozen=True, eq=False, kw_only=True)
class RoadMap:
    """The lanes for cars, by id. Each of their links names one of them.

    `other_lanes` are closed to cars, as bus lanes, shoulders and pavements are.
    `source_ids` has an element's id in the map's own format, where that is not CommonRoad.
    `light_heads` has the file's ids for each light's housings, where it has such.
    `declared_junctions` has the first lanes of each junction that the file names, by its id.
    `junction_outlines` are the polygons of junctions, where the file draws them.
    `side` is the side of the road to which traffic keeps, `LEFT` (1) or `RIGHT` (-1), and
    `side_source` how that is known.
    It `allows_turn_on_red` if its country or its format does so wherever no sign forbids it.
    """

    name: str
    lanes: Mapping[int, Lane]
    other_lanes: Mapping[int, Lane] = field(default_factory=dict)
    crosswalks: Mapping[int, Crosswalk] = field(default_factory=dict)
    source_ids: Mapping[int, str] = field(default_factory=dict)
    light_heads: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    declared_junctions: Mapping[int, set[int]] = field(default_factory=dict)
    junction_outlines: tuple[Floats, ...] = ()
    side: int = RIGHT
    side_source: SideSource = "default"
    allows_turn_on_red: bool = False

    @cached_property
    def stop_lines(self) -> tuple[StopLine, ...]:
        return tuple(line for lane in self.lanes.values() for line in lane.stop_lines)

    @cached_property
    def predecessors(self) -> Mapping[int, tuple[int, ...]]:
        found: dict[int, tuple[int, ...]] = dict.fromkeys(self.lanes, ())
        for lane in self.lanes.values():
            for successor in lane.successors:
                found[successor] += (lane.id,)
        return found

    @cached_property
    def has_heights(self) -> bool:
        return any(lane.heights is not None and lane.heights.any() for lane in self.lanes.values())

    @cached_property
    def levels(self) -> Levels | None:
        """Only of a map on which one road passes above another."""
        if not self.has_heights:
            return None
        spots = np.concatenate([lane.spots() for lane in self.lanes.values()])
        levels = Levels(spots) if np.ptp(spots[:, 2]) > HEADROOM else None
        return levels if levels and levels.is_above.any() else None

    @cached_property
    def drivable_area(self) -> shapely.Geometry:
        """The union of the lanes and of the joints between them, with slivers closed.

        Wider gaps are closed where they must be paved: between neighbours, and in junctions.
        """
        parts = [lane.outline for lane in self.lanes.values()]
        in_junctions = [lane.outline for lane in self.lanes.values() if lane.is_in_junction]
        parts.append(_closed(in_junctions, _PAVED_GAP))
        for lane in self.lanes.values():
            beside = (
                i for i in dict.fromkeys([*lane.alongside, lane.left, lane.right]) if i is not None
            )
            parts += [_closed([lane.outline, self.lanes[i].outline], _PAVED_GAP) for i in beside]
            for after in (self.lanes[successor] for successor in lane.successors):
                ends = [lane.left_bound[-1], lane.right_bound[-1]]
                joint = shapely.MultiPoint([*ends, after.left_bound[0], after.right_bound[0]])
                parts.append(joint.convex_hull)
        return _closed(parts, _SLIVER)

    @cached_property
    def _surface(self) -> Surface:
        return Surface(self.drivable_area)

    @cached_property
    def _paved_surface(self) -> Surface:
        """Planners keep to the lanes, but a shoulder or the rest of a junction is road too."""
        paved = [lane.outline for lane in self.other_lanes.values() if lane.is_carriageway]
        paved += map(shapely.Polygon, self.junction_outlines)
        return Surface(_closed([self.drivable_area, *paved], _SLIVER)) if paved else self._surface

    @cached_property
    def _lane_index(self) -> tuple[list[Lane], Outlines]:
        lanes = list(self.lanes.values())
        return lanes, Outlines([lane.ring for lane in lanes], 2 * _SLIVER)

    def kerbs_near(self, points: Floats, reach: float) -> Floats:
        """Segments of the drivable area's edge within `reach` of a polyline, shape (n, 2, 2)."""
        return self._surface.kerbs_near(shapely.LineString(points), reach)

    def on_road(self, boxes: Sequence[Box]) -> list[bool]:
        """For each box, whether all of it lies in the drivable area."""
        return [self._surface.covers(box) for box in boxes]

    def locate(
        self,
        x: float,
        y: float,
        heading: float | None = None,
        margin: float = math.inf,
        z: float | None = None,
    ) -> list[LanePosition]:
        """The positions on the lanes under a point, best fit first; none off the road.

        Those that fit more than `margin` metres worse than the best are left out, and where the
        map has bridges, so are those on another level than `z`.
        """
        lanes, outlines = self._lane_index
        around = outlines.around(x, y)
        if z is not None and self.levels:
            around = [i for i in around if is_one_level(z, lanes[i].height_near(x, y))]
        if len(around) == 1:  # as nearly always, and then there is nothing to weigh
            lane = lanes[around[0]]
            return [LanePosition(lane.id, nearest_on_polyline(lane.centre, x, y)[0])]
        fits = []
        for i in around:
            s, lane_heading, offset = nearest_on_polyline(lanes[i].centre, x, y)
            turn = 0.0 if heading is None else abs(wrap_angle(heading - lane_heading))
            fits.append((abs(offset) + _METRES_PER_RADIAN * turn, LanePosition(lanes[i].id, s)))
        fits.sort()
        return [position for misfit, position in fits if misfit <= fits[0][0] + margin]

    @cached_property
    def _other_lane_index(self) -> tuple[list[Lane], Outlines]:
        lanes = list(self.other_lanes.values())
        return lanes, Outlines([lane.ring for lane in lanes], 2 * _SLIVER)

    def other_lanes_under(self, x: float, y: float, z: float | None = None) -> list[Lane]:
        lanes, outlines = self._other_lane_index
        under = [lanes[i] for i in outlines.around(x, y)]
        if z is None or not self.levels:
            return under
        return [lane for lane in under if is_one_level(z, lane.height_near(x, y))]

    def nearest_lane(self, x: float, y: float, z: float | None = None) -> int:
        lanes, outlines = self._lane_index
        nearest = [lanes[int(i)] for i in outlines.index.query_nearest(shapely.points(x, y))]
        if z is not None and self.levels:
            nearest = [one for one in nearest if is_one_level(z, one.height_near(x, y))] or nearest
        return min(lane.id for lane in nearest)

    def point_at(self, position: LanePosition) -> tuple[float, float]:
        return self.lanes[position.lane].point_at(position.s)


def has_lane_alongside(road: RoadMap, lane: Lane, side: int) -> bool:
    """Whether one of the same direction lies on that side, be it open for a change or not."""
    x, y = lane.point_at(lane.length / 2)
    beside = (road.lanes.get(i) or road.other_lanes[i] for i in lane.alongside)
    return any(nearest_on_polyline(one.centre, x, y)[2] * side < 0 for one in beside)


def _read_only(points: Floats) -> Floats:
    """Planners share the map with the analysis, and with the scenarios that follow."""
    copy = np.array(points, np.float64, order="C")
    copy.setflags(write=False)
    return copy


def _closed(parts: Sequence[shapely.Geometry], reach: float) -> shapely.Geometry:
    grown = shapely.union_all(shapely.buffer(parts, reach, join_style="mitre"))
    return grown.buffer(-reach, join_style="mitre")


# The analysis asks this again of each state that the simulation has asked it of.
@functools.lru_cache(maxsize=4096)
def is_on_road(road: RoadMap, box: Box, z: float) -> bool:
    """False once a vehicle has left the road: the lanes and junctions, by more than an overhang."""
    x, y, heading, length, width = box
    if road.levels and road.locate(x, y) and not road.locate(x, y, z=z):
        # Unless it is on a shoulder, it has gone over the side of a bridge.
        return any(lane.is_carriageway for lane in road.other_lanes_under(x, y, z))
    core = x, y, heading, max(length - 2 * OVERHANG, 0.0), max(width - 2 * OVERHANG, 0.0)
    return road._surface.covers(core) or road._paved_surface.covers(core)


# Every planner in range and every oracle asks this of each state.
@functools.lru_cache(maxsize=256)
def lanes_under(road: RoadMap, state: VehicleState) -> tuple[LanePosition, ...]:
    """Where a vehicle most likely drives. At a fork that is more than one lane."""
    return tuple(road.locate(state.x, state.y, state.heading, _AMBIGUITY, state.z))
