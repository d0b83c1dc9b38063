"""Why standing vehicles stand: a graph of who waits for whom.

It is built from positions, routes and lights alone, so it needs no stated decisions.
"""

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import networkx as nx
import numpy as np
import shapely

from evita_ros.analysis.tracks import Place, Track, places_of
from evita_ros.analysis.ways import ways_from
from evita_ros.model.geometry import Floats, arc_lengths, box_distance, corners, to_local
from evita_ros.model.road import RoadMap
from evita_ros.model.trace import Frame
from evita_ros.model.vehicle import VehicleState

_QUEUE_GAP = 15.0  # m ahead of the front, within which one waits behind another
_SWERVE = 6.0  # m straight ahead that must be free too, wherever the lane goes
_SIDE_ROOM = 0.6  # m
_AT_A_LIGHT, _PAST_A_LIGHT = 30.0, 8.0  # m
_AT_A_JUNCTION = 15.0  # m before it
_ACROSS_A_JUNCTION = 45.0  # m
_PEDESTRIAN_RANGE = 15.0  # m
_TRAFFIC_RANGE, _TRAFFIC_TIME = 30.0, 8.0  # m, and s of another's travel besides
_LANE_END = 40.0  # m
_MOVING = 0.6  # m/s, above the jitter of a perceived speed


def stuck_groups(road: RoadMap, frame: Frame, tracks: Mapping[int, Track]) -> list[tuple[int, ...]]:
    """Vehicles that wait for nothing but each other. One alone waits for nothing at all."""
    standing = {i: track for i, track in tracks.items() if track.steps_stood}
    held = {i for i, track in standing.items() if _is_held(frame, track)}
    if len(held) == len(standing):
        return []
    waiters = {
        i: _Waiter(road, frame, track.state, track.places_on_route, track.route)
        for i, track in standing.items()
    }
    waits = {i: _waits_for(waiters[i], frame, waiters, held) for i in standing if i not in held}
    graph = nx.DiGraph()
    graph.add_nodes_from(waits)
    graph.add_edges_from((i, other) for i in waits for other in waits[i])
    # Whoever is not in `waits` moves, is held, or is not judged: a good reason to wait.
    return sorted(
        tuple(sorted(group))
        for group in nx.strongly_connected_components(graph)
        if all(i in waits and waits[i] <= group for i in group)
    )


def _is_held(frame: Frame, track: Track) -> bool:
    """By a light, or by what another oracle judges, or by having no task."""
    if track.status in ("idle", "no_route", "emergency_stop") or not track.places:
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
class _Waiter:
    """A standing vehicle and the road before it."""

    road: RoadMap
    frame: Frame
    state: VehicleState
    places: tuple[Place, ...]
    route: tuple[int, ...] = ()

    def _lines(self, route: tuple[int, ...]) -> Iterator[tuple[_Line, float]]:
        for lane, s, _ in self.places:
            for way in ways_from(self.road, lane.id, route, _ACROSS_A_JUNCTION):
                yield _line_of(self.road, way), s

    def _ahead(self, route: tuple[int, ...], reach: float) -> shapely.Geometry:
        pieces = []
        for line, s in self._lines(route):
            marks = s + np.linspace(0.0, self.state.length / 2 + reach, 16)
            pieces.append([np.interp(marks, line.distances, axis) for axis in line.points.T])
        return shapely.multilinestrings(np.reshape(pieces, (-1, 2, 16)).transpose(0, 2, 1))

    @cached_property
    def is_at_junction(self) -> bool:
        """Or at a merge."""
        front = self.state.length / 2
        return any(
            start - _AT_A_JUNCTION < s + front and s - front < end
            for line, s in self._lines(self.route)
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
        return self._ahead((), _ACROSS_A_JUNCTION)

    @cached_property
    def blocker(self) -> int | None:
        """The nearest road user in its way. Those further up a queue do not matter yet."""
        x, y = self.state.x, self.state.y
        others = sorted(self.frame.everyone.values(), key=lambda o: math.hypot(o.x - x, o.y - y))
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

    def wants_the_place_of(self, other: "_Waiter") -> bool:
        if not self.must_change_lane or box_distance(self.state.box, other.state.box) > _QUEUE_GAP:
            return False
        road, beside = self.road, self.places[0].lane.alongside
        linked = (k for i in beside for k in (i, *road.predecessors[i], *road.lanes[i].successors))
        return not {place.lane.id for place in other.places}.isdisjoint(linked)

    def gives_way_to(self, other: "_Waiter") -> bool:
        """Whether their ways cross or merge, and the other is free to go."""
        if not (self.is_at_junction and other.is_at_junction) or self.is_followed_by(other.state):
            return False
        room = (self.state.width + other.state.width) / 2 + _SIDE_ROOM
        is_in_line = other.blocker is not None and other.state.id in self.frame.vehicles
        return not is_in_line and bool(shapely.dwithin(self.own_way, other.open_ways, room))


def _waits_for(
    own: _Waiter, frame: Frame, waiters: Mapping[int, _Waiter], held: set[int]
) -> set[int]:
    state = own.state
    others = [other for other in frame.everyone.values() if other.id != state.id]
    awaited = {other.id for other in others if _is_passing(own, other, waiters)}
    if awaited:
        return awaited
    if own.blocker is not None:
        return {own.blocker}
    if not (own.is_at_junction or own.must_change_lane):
        return set()
    for other in others:
        if other.kind != "vehicle" or box_distance(state.box, other.box) > _ACROSS_A_JUNCTION:
            continue
        rival = waiters.get(other.id) or _Waiter(own.road, frame, other, places_of(own.road, other))
        may_go = other.id not in held and (other.id in waiters or other.id in frame.others)
        if own.wants_the_place_of(rival) or (may_go and own.gives_way_to(rival)):
            awaited.add(other.id)
    return awaited


def _is_passing(own: _Waiter, other: VehicleState, waiters: Mapping[int, _Waiter]) -> bool:
    """Whether it is a pedestrian nearby, or traffic that must be let through."""
    state = own.state
    if other.kind in ("pedestrian", "bicycle"):
        is_behind = to_local(other.x - state.x, other.y - state.y, state.heading)[0] < 0
        if not is_behind and box_distance(state.box, other.box) < _PEDESTRIAN_RANGE:
            return True
    if other.id in waiters or abs(other.speed) < _MOVING or other.kind == "pedestrian":
        return False
    if not (own.is_at_junction or own.must_change_lane) or own.is_followed_by(other):
        return False
    ahead, left = to_local(state.x - other.x, state.y - other.y, other.heading)
    travel = _TRAFFIC_TIME * abs(other.speed) if ahead > 0 else 0.0
    return math.hypot(ahead, left) < _TRAFFIC_RANGE + travel
