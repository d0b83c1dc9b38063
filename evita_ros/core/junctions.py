"""Junctions: the ways through each, and where those ways conflict."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from apollo_bridge.mapmodel.signals import CLEARANCE
from evita_ros.core.geometry import Floats, arc_lengths, nearest_on_polyline, wrap_angle
from evita_ros.core.lazy import nx, shapely
from evita_ros.core.levels import HEADROOM, SPACING, is_one_level
from evita_ros.core.road import Lane, RoadMap, StopLine, lanes_under
from evita_ros.core.vehicle import VehicleState

_SPACING = 0.5  # m between the points at which two ways are compared
_CROSSING_ANGLE = 0.5  # rad; lanes that meet at less only merge or part
_LONGEST_LANE = 80.0  # m; a longer lane that crosses another is a bridge, whatever its height
_LONGEST_WAY = 150.0  # m; ends the ways round a roundabout
_STOP_LINE_REACH = 30.0  # m before a junction
_APPROACH = 100.0  # m before a junction, within which a vehicle is on its way to it
_TURN, _U_TURN = 0.6, 2.6  # rad
_ONCOMING = 2.4  # rad between two approaches, at least


def with_junctions(lanes: Mapping[int, Lane], declared: Iterable[Iterable[int]]) -> dict[int, Lane]:
    """The lanes, with those in junctions marked as such and closed to lane changes.

    A map may declare only the first lanes of each way through a junction, or none at all, so the
    lanes that lie among the `declared` ones count too, and so do lanes that cross on one level.
    """
    listed = list(lanes.values())
    centres = [shapely.LineString(lane.centre) for lane in listed]
    index, inside = shapely.STRtree(centres), set[int]()
    for members in ([lanes[i] for i in group if i in lanes] for group in declared):
        inside.update(lane.id for lane in members)
        area = shapely.GeometryCollection([lane.outline for lane in members]).convex_hull
        for i in index.query(area, predicate="intersects"):
            is_within = area.intersection(centres[i]).length > 0.7 * centres[i].length
            if is_within and _lies_among(listed[i], members):
                inside.add(listed[i].id)
    for i, k in index.query(centres, predicate="crosses").T:
        if listed[i].id not in inside and _is_crossing(listed[i], listed[k]):
            inside.add(listed[i].id)

    def open_to(lane: Lane, neighbour: int | None) -> int | None:
        return None if lane.id in inside or neighbour in inside else neighbour

    return {
        i: replace(
            lane,
            is_in_junction=i in inside,
            left=open_to(lane, lane.left),
            right=open_to(lane, lane.right),
        )
        for i, lane in lanes.items()
    }


def _lies_among(lane: Lane, members: Iterable[Lane]) -> bool:
    x, y = lane.point_at(lane.length / 2)
    height = lane.height_at(lane.length / 2)
    return any(is_one_level(height, member.height_near(x, y)) for member in members)


def _touch_on_one_level(lane: Lane, other: Lane) -> bool:
    """Of two that are close in plan."""
    heights = [np.zeros(1) if one.heights is None else one.heights for one in (lane, other)]
    if np.ptp(np.concatenate(heights)) <= HEADROOM:
        return True
    apart = lane.spots()[:, None] - other.spots()
    is_near = np.hypot(apart[..., 0], apart[..., 1]) < CLEARANCE + SPACING
    return bool((np.abs(apart[..., 2][is_near]) <= HEADROOM).any())


def _is_crossing(lane: Lane, other: Lane) -> bool:
    if lane.id in other.successors or other.id in lane.successors:
        return False
    meeting = shapely.LineString(lane.centre).intersection(shapely.LineString(other.centre))
    x, y = shapely.get_coordinates(meeting)[0]
    one, two = (nearest_on_polyline(line.centre, x, y)[1] for line in (lane, other))
    is_short = max(lane.length, other.length) < _LONGEST_LANE
    is_across = abs(math.sin(one - two)) > math.sin(_CROSSING_ANGLE)
    return is_short and is_across and is_one_level(lane.height_near(x, y), other.height_near(x, y))


@dataclass(frozen=True, eq=False, kw_only=True)
class Movement:
    """One way through a junction. Distances along it count from the junction's edge."""

    junction: int
    approach: int | None
    lanes: tuple[int, ...]
    points: Floats
    heights: Floats  # at the points
    stop_lines: tuple[tuple[float, StopLine], ...]
    has_priority: bool
    turn_on_red: bool | None = None  # what a sign says of it

    @property
    def length(self) -> float:
        return (len(self.points) - 1) * _SPACING

    @cached_property
    def waiting_line(self) -> float:
        """Where a vehicle's front stands while it gives way."""
        return max((at for at, _ in self.stop_lines), default=0.0)

    @cached_property
    def lights(self) -> tuple[int, ...]:
        return tuple(line.id for _, line in self.stop_lines if line.kind == "light")

    @property
    def has_arrow(self) -> bool:
        return any(line.kind == "light" and line.exits is not None for _, line in self.stop_lines)

    @cached_property
    def entry_heading(self) -> float:
        return _heading(self.points[:5])

    @cached_property
    def turn(self) -> float:
        """From its entry to its exit; left is positive."""
        return wrap_angle(_heading(self.points[-5:]) - self.entry_heading)

    def is_offside_turn(self, side: int) -> bool:
        """Whether it turns across the oncoming lanes, where traffic keeps to `side`."""
        return -side * self.turn > _TURN

    def is_nearside_turn(self, side: int) -> bool:
        return _TURN < side * self.turn < _U_TURN

    def faces(self, other: "Movement") -> bool:
        """Whether the two come from opposite sides."""
        return abs(wrap_angle(other.entry_heading - self.entry_heading)) >= _ONCOMING


def _heading(points: Floats) -> float:
    dx, dy = points[-1] - points[0]
    return math.atan2(dy, dx)


class Conflict(NamedTuple):
    """The stretches of two movements on which their vehicles can touch."""

    start: float
    end: float
    other_start: float
    other_end: float


@functools.lru_cache(maxsize=2**14)
def conflict_between(own: Movement, other: Movement) -> Conflict | None:
    """None also for two ways out of one lane, whose vehicles just follow each other."""
    is_same_origin = own.lanes[0] == other.lanes[0] or own.approach == other.approach is not None
    if own.junction != other.junction or is_same_origin:
        return None
    is_near = np.linalg.norm(own.points[:, None] - other.points, axis=2) < CLEARANCE
    is_near &= np.abs(own.heights[:, None] - other.heights) <= HEADROOM
    if not is_near.any():
        return None
    rows, columns = (np.flatnonzero(is_near.any(axis=axis)) * _SPACING for axis in (1, 0))
    return Conflict(float(rows[0]), float(rows[-1]), float(columns[0]), float(columns[-1]))


class Junctions:
    """Every movement of a map. A junction's id is the least of its lanes' ids."""

    def __init__(self, road: RoadMap) -> None:
        self._road = road
        self._junction_of = junction_ids(road)
        self.movements = tuple(
            self._movement(approach, chain)
            for first in self._junction_of
            for approach in road.predecessors[first] or (None,)
            if approach not in self._junction_of
            for chain in self._chains((first,), road.lanes[first].length)
        )
        self._near: dict[int, list[tuple[Movement, float]]] = defaultdict(list)
        for movement in self.movements:
            lengths = [road.lanes[lane].length for lane in movement.lanes]
            starts = zip(movement.lanes, accumulate(lengths, initial=0.0), strict=False)
            before = self._lanes_before(movement.approach, movement.lanes[0], _APPROACH)
            for lane, start in (*starts, *((lane, start) for lane, start, _ in before)):
                self._near[lane].append((movement, start))

    def movements_from(self, lane: int) -> list[tuple[Movement, float]]:
        """The ways that a vehicle on `lane` may take next, and where the lane starts on each."""
        return self._near.get(lane, [])

    def _chains(self, chain: tuple[int, ...], length: float) -> Iterator[tuple[int, ...]]:
        successors = self._road.lanes[chain[-1]].successors
        onward = [i for i in successors if i in self._junction_of and i not in chain]
        if len(onward) < len(successors) or not onward or length > _LONGEST_WAY:
            yield chain
        for lane in onward if length <= _LONGEST_WAY else ():
            yield from self._chains((*chain, lane), length + self._road.lanes[lane].length)

    def _lanes_before(
        self, lane: int | None, exit_lane: int, reach: float
    ) -> Iterator[tuple[int, float, int]]:
        """The lanes that lead to a junction, where each starts, and the lane that follows it."""
        waiting, seen = [] if lane is None else [(lane, 0.0, exit_lane)], {lane}
        for current, end, after in waiting:
            start = end - self._road.lanes[current].length
            yield current, start, after
            for before in self._road.predecessors[current]:
                if start > -reach and before not in seen and before not in self._junction_of:
                    seen.add(before)
                    waiting.append((before, start, current))

    def _heights(self, lanes: list[Lane], marks: Floats) -> Floats:
        if not self._road.has_heights:
            return np.zeros(len(marks))
        spots = np.concatenate([lane.spots() for lane in lanes])
        return np.asarray(np.interp(marks, arc_lengths(spots[:, :2]), spots[:, 2]))

    def _movement(self, approach: int | None, chain: tuple[int, ...]) -> Movement:
        lanes = [self._road.lanes[lane] for lane in chain]
        centre = np.concatenate([lane.centre for lane in lanes])
        distances = arc_lengths(centre)
        marks = np.arange(max(round(distances[-1] / _SPACING), 1) + 1) * _SPACING
        starts = accumulate((lane.length for lane in lanes), initial=0.0)
        passed = [
            *self._lanes_before(approach, chain[0], _STOP_LINE_REACH),
            *zip(chain, starts, (*chain[1:], None), strict=False),
        ]
        signs = {self._road.lanes[lane].turn_on_red for lane, _, _ in passed} - {None}
        return Movement(
            junction=self._junction_of[chain[0]],
            approach=approach,
            lanes=chain,
            points=np.column_stack([np.interp(marks, distances, axis) for axis in centre.T]),
            heights=self._heights(lanes, marks),
            stop_lines=tuple(
                (start + line.position.s, line)
                for lane, start, after in passed
                for line in self._road.lanes[lane].stop_lines
                if line.holds(after)
                and -_STOP_LINE_REACH <= start + line.position.s <= distances[-1] / 2
            ),
            has_priority=any(self._road.lanes[lane].has_priority for lane, _, _ in passed),
            turn_on_red=all(signs) if signs else None,
        )


def junction_ids(road: RoadMap) -> dict[int, int]:
    lanes = [lane for lane in road.lanes.values() if lane.is_in_junction]
    centres = [shapely.LineString(lane.centre) for lane in lanes]
    together = nx.Graph()
    if lanes:
        near = shapely.STRtree(centres).query(centres, predicate="dwithin", distance=CLEARANCE)
        together.add_edges_from(
            (lanes[i].id, lanes[k].id)
            for i, k in near.T
            if i <= k and (not road.has_heights or _touch_on_one_level(lanes[i], lanes[k]))
        )
    found = {lane: min(part) for part in nx.connected_components(together) for lane in part}
    return dict(sorted(found.items()))


def declared_id(road: RoadMap, lanes: set[int]) -> int | None:
    """What the map's file calls the junction of these lanes."""
    return min((i for i, own in road.declared_junctions.items() if own & lanes), default=None)


@functools.lru_cache(maxsize=8)
def junctions_of(road: RoadMap) -> Junctions:
    return Junctions(road)


@functools.lru_cache(maxsize=128)
def open_ways(road: RoadMap, state: VehicleState) -> dict[Movement, float]:
    """The movements that a vehicle may be taking, and where its front is on each."""
    return {
        movement: start + position.s + state.length / 2
        for position in reversed(lanes_under(road, state))
        for movement, start in junctions_of(road).movements_from(position.lane)
    }
