"""Why standing vehicles stand: a graph of who waits for whom.

It is built from positions, routes and lights alone, so it needs no stated decisions.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evita_ros.analysis.tracks import Place, VehicleTrack, places_of
from evita_ros.analysis.ways import ways_from
from evita_ros.core.geometry import Floats, arc_lengths, box_distance, corners, to_local
from evita_ros.core.heights import on_level_of
from evita_ros.core.lazy import nx, shapely
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import VehicleState

_QUEUE_GAP = 15.0  # m ahead of the front, within which one waits behind another
_SWERVE = 6.0  # m straight ahead that must be free too, wherever the lane goes
_SIDE_ROOM = 0.6  # m
_AT_A_LIGHT, _PAST_A_LIGHT = 30.0, 8.0  # m
_AT_A_JUNCTION = 15.0  # m before it
_ACROSS_A_JUNCTION = 45.0  # m
_PEDESTRIAN_RANGE = 15.0  # m
_TRAFFIC_RANGE, _TRAFFIC_TIME = 30.0, 8.0  # m, and s of another's travel besides
_SPACING = 2.0  # m between the points of a way
_LANE_END = 40.0  # m
_MOVING = 0.6  # m/s, above the jitter of a perceived speed


def stuck_groups(
    road: RoadMap, frame: Frame, tracks: Mapping[int, VehicleTrack], standing: set[int]
) -> list[tuple[int, ...]]:
    """Those `standing` that wait for nothing but each other. One alone waits for nothing at all."""
    if not frame.has_perception:
        return []
    traffic = _Traffic(road, frame, tracks, standing)
    waits = {i: traffic.awaited_by(i) for i in traffic.free}
    graph = nx.DiGraph()
    graph.add_nodes_from(waits)
    graph.add_edges_from((i, other) for i in waits for other in waits[i])
    # Whoever is not in `waits` moves, is held, or is not judged: a good reason to wait.
    return sorted(
        tuple(sorted(group))
        for group in nx.strongly_connected_components(graph)
        if all(i in waits and waits[i] <= group for i in group)
    )


def _is_held(frame: Frame, track: VehicleTrack) -> bool:
    """By a light, or by having no task. With a route, giving up is no reason to stand."""
    has_given_up = track.status in ("no_route", "emergency_stop")
    if track.status == "idle" or (has_given_up and not track.route) or not track.places:
        return True
    ahead, passed = track.next_stop("light", _AT_A_LIGHT), track.last_light
    if ahead is None and passed:
        is_near = math.hypot(passed.x - track.state.x, passed.y - track.state.y) < _PAST_A_LIGHT
        ahead = passed if is_near else None
    return ahead is not None and ahead.colours(frame.lights) != {"green"}


class _Line(NamedTuple):
    points: Floats
    distances: Floats
    meetings: tuple[tuple[float, float], ...]  # stretches in a junction, and points of merging


@functools.lru_cache(maxsize=1024)
def _line_of(road: RoadMap, way: tuple[int, ...]) -> _Line:
    points = np.concatenate([road.lanes[i].centre for i in way])
    meetings, start = [], 0.0
    for lane in (road.lanes[i] for i in way):
        if lane.is_in_junction:
            meetings.append((start, start + lane.length))
        elif len(road.predecessors[lane.id]) > 1:
            meetings.append((start - _AT_A_JUNCTION, start))
        start += lane.length
    return _Line(points, arc_lengths(points), tuple(meetings))


@dataclass(frozen=True, eq=False)
class _Driver:
    """A vehicle and the road before it."""

    road: RoadMap
    frame: Frame
    state: VehicleState
    places: tuple[Place, ...]
    route: tuple[int, ...] = ()

    def _lines(self, route: tuple[int, ...], reach: float) -> Iterator[tuple[_Line, float]]:
        reach = math.ceil(reach / _ACROSS_A_JUNCTION) * _ACROSS_A_JUNCTION  # few keys to cache
        for lane, s, _ in self.places:
            for way in ways_from(self.road, lane.id, route, reach):
                yield _line_of(self.road, way), s

    def _ahead(self, route: tuple[int, ...], reach: float) -> shapely.Geometry:
        marks = np.arange(0.0, self.state.length / 2 + reach + _SPACING, _SPACING)
        pieces = [
            [np.interp(s + marks, line.distances, axis) for axis in line.points.T]
            for line, s in self._lines(route, reach)
        ]
        return shapely.multilinestrings(np.reshape(pieces, (-1, 2, len(marks))).transpose(0, 2, 1))

    @cached_property
    def is_at_junction(self) -> bool:
        """Or at a merge."""
        front = self.state.length / 2
        return any(
            start - _AT_A_JUNCTION < s + front and s - front < end
            for line, s in self._lines(self.route, _AT_A_JUNCTION)
            for start, end in line.meetings
        )

    @cached_property
    def must_change_lane(self) -> bool:
        for lane, s, _ in self.places[:1]:
            for way in ways_from(self.road, lane.id, self.route, _LANE_END):
                rest = -s
                for on in (self.road.lanes[i] for i in way):
                    rest += on.length
                    goes_on = [i for i in on.successors if not self.route or i in self.route]
                    is_goal = self.route[-1:] == (on.id,)
                    if lane.alongside and rest < _LANE_END and not goes_on and not is_goal:
                        return True
        # A change may also be due because the goal lies in the lane beside.
        return any(i in self.route[-1:] for p in self.places[:1] for i in p.lane.alongside)

    @cached_property
    def own_way(self) -> shapely.Geometry:
        return self._ahead(self.route, _ACROSS_A_JUNCTION if self.is_at_junction else _QUEUE_GAP)

    @cached_property
    def open_ways(self) -> shapely.Geometry:
        """Where others must expect it to go, as they do not know its route."""
        return self._ahead((), _ACROSS_A_JUNCTION + _TRAFFIC_TIME * abs(self.state.speed))

    @cached_property
    def neighbours(self) -> list[VehicleState]:
        around = on_level_of(self.road, self.state, self.frame.everyone.values())
        return [other for other in around if other.id != self.state.id]

    @cached_property
    def blocker(self) -> int | None:
        """The nearest road user in its way. Those further up a queue do not matter yet."""
        x, y = self.state.x, self.state.y
        others = sorted(self.neighbours, key=lambda o: math.hypot(o.x - x, o.y - y))
        return next((other.id for other in others if self._is_blocked_by(other)), None)

    def _is_blocked_by(self, other: VehicleState) -> bool:
        own = self.state
        ahead, _ = to_local(other.x - own.x, other.y - own.y, own.heading)
        if ahead <= 0 or math.hypot(other.x - own.x, other.y - own.y) > 2 * _ACROSS_A_JUNCTION:
            return False
        dx, dy = _SWERVE * math.cos(own.heading), _SWERVE * math.sin(own.heading)
        before = own.x + dx / 2, own.y + dy / 2, own.heading, own.length + _SWERVE, own.width
        if box_distance(before, other.box) < _SIDE_ROOM:
            return True
        outline = shapely.polygons(corners(other.box))
        return bool(shapely.dwithin(self.own_way, outline, own.width / 2 + _SIDE_ROOM))

    def is_followed_by(self, other: VehicleState) -> bool:
        own = self.state
        ahead, left = to_local(other.x - own.x, other.y - own.y, own.heading)
        return ahead < 0 and abs(left) < own.width and math.cos(other.heading - own.heading) > 0.7

    def wants_the_place_of(self, other: _Driver) -> bool:
        if not self.must_change_lane or box_distance(self.state.box, other.state.box) > _QUEUE_GAP:
            return False
        road, alongside = self.road, self.places[0].lane.alongside
        beside = [i for i in alongside if i in self.route] or alongside
        linked = (k for i in beside for k in (i, *road.predecessors[i], *road.lanes[i].successors))
        return not {place.lane.id for place in other.places}.isdisjoint(linked)

    def may_meet(self, other: _Driver) -> bool:
        """Whether their ways cross or merge. One on no lane may go anywhere."""
        if not self.is_at_junction or self.is_followed_by(other.state):
            return False
        room = (self.state.width + other.state.width) / 2 + _SIDE_ROOM
        return not other.places or bool(shapely.dwithin(self.own_way, other.open_ways, room))


class _Traffic:
    """Everyone at one step. Each one's ways are worked out at most once."""

    def __init__(
        self, road: RoadMap, frame: Frame, tracks: Mapping[int, VehicleTrack], standing: set[int]
    ) -> None:
        self._road, self._frame, self._tracks, self._standing = road, frame, tracks, standing
        self.free = {i for i in self._standing if not _is_held(frame, tracks[i])}
        self._drivers: dict[int, _Driver] = {}

    def _driver(self, state: VehicleState) -> _Driver:
        if state.id not in self._drivers:
            track = self._tracks.get(state.id)
            places = track.places_on_route if track else places_of(self._road, state)
            route = track.route if track else ()
            self._drivers[state.id] = _Driver(self._road, self._frame, state, places, route)
        return self._drivers[state.id]

    def awaited_by(self, vehicle: int) -> set[int]:
        own = self._driver(self._frame.vehicles[vehicle])
        others = own.neighbours
        if own.blocker is not None and own.blocker not in self.free:
            return {own.blocker}
        if passing := next((other for other in others if self._is_passing(own, other)), None):
            return {passing.id}
        if own.blocker is not None:
            return {own.blocker}
        return {other.id for other in others if self._has_a_claim(own, other)}

    def _is_passing(self, own: _Driver, other: VehicleState) -> bool:
        """Whether it is a pedestrian nearby, or traffic that must be let through."""
        state = own.state
        if other.kind in ("pedestrian", "bicycle"):
            is_behind = to_local(other.x - state.x, other.y - state.y, state.heading)[0] < 0
            if not is_behind and box_distance(state.box, other.box) < _PEDESTRIAN_RANGE:
                return True
        if other.id in self._standing or abs(other.speed) < _MOVING or other.kind == "pedestrian":
            return False
        ahead, left = to_local(state.x - other.x, state.y - other.y, other.heading)
        travel = _TRAFFIC_TIME * abs(other.speed) if ahead > 0 else 0.0
        if math.hypot(ahead, left) > _TRAFFIC_RANGE + travel or own.is_followed_by(other):
            return False
        is_same_way = math.cos(other.heading - state.heading) > 0
        if is_same_way and own.must_change_lane:
            return True
        return own.is_at_junction and own.may_meet(self._driver(other))

    def _has_a_claim(self, own: _Driver, other: VehicleState) -> bool:
        """Whether a vehicle stands where this one must go, or could go first."""
        if (
            not other.is_motor_vehicle
            or box_distance(own.state.box, other.box) > _ACROSS_A_JUNCTION
        ):
            return False
        rival = self._driver(other)
        if own.wants_the_place_of(rival):
            return True
        if other.id in self._frame.others:
            return rival.is_at_junction and own.may_meet(rival)
        is_next = other.id in self.free and rival.is_at_junction and rival.blocker is None
        return is_next and own.may_meet(rival)
