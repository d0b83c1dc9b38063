"""How high each road user is, and who shares its level. The map says, whatever the source."""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from evita_ros.core.geometry import nearest_on_polyline
from evita_ros.core.levels import is_one_level
from evita_ros.core.road import Crosswalk, LanePosition, RoadMap
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import VehicleState

_ON_CROSSWALK = 3.0  # m from its middle line


class Heights:
    """Follows the road users of one run, as only its past tells on which deck a vehicle is."""

    def __init__(self, road: RoadMap, routes: Mapping[int, tuple[int, ...]]) -> None:
        self._road, self._routes = road, routes
        self._latest: dict[int, float] = {}
        self._on_lane: set[int] = set()

    def placed(self, state: VehicleState) -> VehicleState:
        """At the height of the lane under it. Off the lanes of its level, it keeps its height."""
        z = self._latest[state.id] = self._height_of(state)
        return state if z == state.z else replace(state, z=z)

    def placed_in(self, frame: Frame) -> Frame:
        vehicles, others = (
            {i: self.placed(state) for i, state in users.items()}
            for users in (frame.vehicles, frame.others)
        )
        return replace(frame, vehicles=vehicles, others=others)

    def _height_of(self, state: VehicleState) -> float:
        road, user = self._road, state.id
        if not state.speed and user in self._latest:  # so a wreck hangs on a bridge's edge
            return self._latest[user]
        if state.kind == "pedestrian":
            for crosswalk in road.crosswalks.values():
                if abs(nearest_on_polyline(crosswalk.ends, state.x, state.y)[2]) < _ON_CROSSWALK:
                    return _height_across(road, crosswalk)
        positions = road.locate(state.x, state.y, state.heading)
        under = {at.lane: road.lanes[at.lane].height_at(at.s) for at in positions}
        for lane in road.other_lanes_under(state.x, state.y):  # a bridge's shoulder carries one too
            under[lane.id] = lane.height_near(state.x, state.y)
        if user in self._on_lane:
            if level := [z for z in under.values() if is_one_level(z, self._latest[user])]:
                return level[0]
            self._on_lane.remove(user)
        elif under:
            self._on_lane.add(user)
            route = self._routes.get(user, ())
            stated = [i for i, z in under.items() if state.z and is_one_level(z, state.z)]
            return under[min(stated or under, key=lambda lane: lane not in route)]
        if user in self._latest:
            return self._latest[user]
        return road.lanes[road.nearest_lane(state.x, state.y)].height_near(state.x, state.y)


@functools.lru_cache(maxsize=256)
def _height_across(road: RoadMap, crosswalk: Crosswalk) -> float:
    """Of the lane that it crosses most squarely. A bridge above it runs along it."""
    (x, y), (dx, dy) = crosswalk.ends.mean(axis=0), np.diff(crosswalk.ends, axis=0)[0]

    def slant(at: LanePosition) -> float:
        return abs(math.cos(road.lanes[at.lane].heading_at(at.s) - math.atan2(dy, dx)))

    crossed = [
        at
        for point in np.linspace(crosswalk.ends[0], crosswalk.ends[1], 9)
        for at in road.locate(*point)
    ]
    lane = min(crossed, key=slant).lane if crossed else road.nearest_lane(x, y)
    return road.lanes[lane].height_near(x, y)


def with_heights(road: RoadMap | None, trace: Trace) -> Trace:
    """For a trace that may have come from a log, which has none."""
    if road is None or road.levels is None:
        return trace
    return replace(trace, frames=list(map(Heights(road, trace.routes).placed_in, trace.frames)))


def on_level_of(
    road: RoadMap | None, state: VehicleState, users: Iterable[VehicleState]
) -> Iterable[VehicleState]:
    """Without those who are above or below it on another road."""
    if road is None or (levels := road.levels) is None:
        return users
    here = state.x, state.y, state.z
    return [
        other
        for other in users
        if is_one_level(state.z, other.z) or levels.are_joined(here, (other.x, other.y, other.z))
    ]
