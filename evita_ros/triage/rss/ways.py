"""The line along which a road user drove: that of its lanes, or with none its own track."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evita_ros.analysis.tracks import places_of
from evita_ros.analysis.ways import ways_from
from evita_ros.core.frenet import SPACING
from evita_ros.core.geometry import Floats, arc_lengths, nearest_on_polyline, wrap_angle
from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import VehicleState

_AHEAD = 40.0  # m
_LONGEST = 1000.0  # m of track; a log's positions may jump
_SAMPLES = 12  # positions by which a chain of lanes is matched
_MOST_CHAINS = 32
_ELSEWHERE = 4.0  # m; a position further off than this says no more against a chain
_OFF_ROUTE = 0.5  # m of misfit
_TURN = 0.01  # m of misfit for each radian: when nothing else tells, a way goes straight on


class Way(NamedTuple):
    """`line` is a table for `frenet`. A way with no `path` is not from the map."""

    line: Floats
    path: ReferencePath | None


def way_of(
    road: RoadMap | None, states: Sequence[VehicleState], now: int, route: tuple[int, ...]
) -> Way:
    """Through the lane that it is in at `states[now]`, or last was in with the traffic."""
    if road and states[now].kind != "pedestrian":
        for index in range(now, -1, -1):
            if places_of(road, states[index]):
                path = path_along(road, _lanes_driven(road, states, index, route))
                return Way(path.line, path)
    return Way(_track(states), None)


def _lanes_driven(
    road: RoadMap, states: Sequence[VehicleState], index: int, route: tuple[int, ...]
) -> tuple[int, ...]:
    state, past, future = states[index], states[: index + 1], states[index:]
    driven = float(arc_lengths(np.array([(each.x, each.y) for each in past]))[-1])
    fits: list[tuple[float, tuple[int, ...]]] = []
    for position in road.locate(state.x, state.y, state.heading, z=state.z):
        lane = road.lanes[position.lane]
        if math.cos(lane.heading_at(position.s) - state.heading) > -0.1 or not fits:
            before = _chains_to(road, lane.id, driven + state.length - position.s)
            back = min((_misfit(road, chain, past, route), chain) for chain in before)
            after = ways_from(road, lane.id, route, _AHEAD)
            on = min((_misfit(road, chain, future, route), chain) for chain in after)
            fits.append((back[0] + on[0], back[1] + on[1][1:]))
    return min(fits)[1]


def _chains_to(road: RoadMap, lane: int, reach: float) -> Iterator[tuple[int, ...]]:
    growing: list[tuple[tuple[int, ...], float]] = [((lane,), reach)]
    count = 1
    while growing:
        chain, left = growing.pop(0)
        earlier = [i for i in road.predecessors[chain[0]] if i not in chain]
        if left <= 0 or not earlier or count > _MOST_CHAINS:
            yield chain
        else:
            count += len(earlier) - 1
            growing += [((i, *chain), left - road.lanes[i].length) for i in earlier]


def _misfit(
    road: RoadMap, chain: tuple[int, ...], states: Sequence[VehicleState], route: tuple[int, ...]
) -> float:
    centre = np.concatenate([road.lanes[lane].centre for lane in chain])
    samples = states[:: max(len(states) // _SAMPLES, 1)]
    offsets = [abs(nearest_on_polyline(centre, state.x, state.y)[2]) for state in samples]
    off_route = sum(lane not in route for lane in chain) / len(chain)
    first, last = road.lanes[chain[0]], road.lanes[chain[-1]]
    turn = abs(wrap_angle(last.heading_at(last.length) - first.heading_at(0.0)))
    return float(np.minimum(offsets, _ELSEWHERE).mean()) + _OFF_ROUTE * off_route + _TURN * turn


def _track(states: Sequence[VehicleState]) -> Floats:
    kept = [states[0]]
    for state in states:
        if math.hypot(state.x - kept[-1].x, state.y - kept[-1].y) >= SPACING:
            kept.append(state)
    poses = [(state.x, state.y, state.heading) for state in kept]
    before, after = (
        (end.x + way * math.cos(end.heading), end.y + way * math.sin(end.heading), end.heading)
        for end, way in ((kept[0], -_AHEAD), (kept[-1], _AHEAD))
    )
    table = np.array([before, *poses, after])
    table[:, 2] = np.unwrap(table[:, 2])
    driven = arc_lengths(table[:, :2])
    marks = np.arange(max(driven[-1] - _LONGEST, 0.0), driven[-1], SPACING)
    x, y, heading = (np.interp(marks, driven, column) for column in table.T)
    curvature = np.gradient(heading, SPACING)
    return np.column_stack([x, y, heading, curvature, np.cos(heading), np.sin(heading)])
