"""What the route asks of the vehicle in its present lane: where to be, and how fast."""

import functools
import math
from typing import NamedTuple, TypeAlias

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.landmarks import landmarks_on
from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.road import LEFT, RIGHT, LanePosition
from evita_ros.core.route_speeds import route_speeds
from evita_ros.core.routes import LAST_CHANCE, Leg, Route, find_route
from evita_ros.planners.contract import Mission
from evita_ros.planners.reference.sampling import CENTRE, NEARSIDE_LANE, OFFSIDE_LANE

Layout: TypeAlias = tuple[Floats, Floats, float, float, float, float]
"""A leg, for compiled code.

A table has the d of the offside and the nearside lane, and then the s at which each ends. The
junctions' s follow, the offside, the side to change to, the leg's end, and the s at which to wait
for a gap.
"""

_LANE_TARGETS = (OFFSIDE_LANE, NEARSIDE_LANE)
_DECELERATION = 2.0  # m/s², for all that is known well ahead
_SPEED_AT_LIGHTS = 14.0  # m/s; any faster, and some yellows allow neither going nor a firm stop
_LIGHT_APPROACH = 45.0  # m
_OFFSETS = (0.0, 0.45, -0.45, 1.0, -1.0)  # m to the offside; the last two are for absent lanes
_LEAST_HALF_LANE = 1.1  # m
_LEAST_ROOM = 8.0  # m side by side, for a lane change to begin
_SETTLED = 0.7  # m from the centre, within which a new lane change may begin
# Costs are in m/s of mean speed given up.
_COSTS = (0.0, 1.0, 1.0, 8.0, 8.0)
_OVERTAKING_COSTS = (2.5, 4.0)  # on the offside and on the nearside
_ESCAPE_COST, _PASSING_REWARD = 40.0, 2.0
_ROUTE_REWARD, _URGENT_REWARD = 3.5, 12.0


class Options(NamedTuple):
    """For each target: its d, the metres left to get there, its cost, and whether it is a lane."""

    offsets: Floats
    room: Floats
    costs: Floats
    is_lane_change: Floats
    needed: int  # the target that the route needs now, or -1
    urgency: float  # from 0 to 1
    stop: float  # s at which to wait if there is no gap


class Guidance:
    """One leg of a route. With no route, it follows the lane and stops before the lane ends."""

    def __init__(self, mission: Mission, position: LanePosition, route: Route | None) -> None:
        self._mission = mission
        leg = route.legs[0] if route else Leg((position.lane,), 0, position)
        self.path = path = path_along(mission.road, leg.lanes)
        self.first_s = path.s_of(position)
        self.landmarks = landmarks_on(mission.road, path)
        self.has_route = route is not None
        self._side = leg.side
        self.end = path.s_of_end(leg.end) if route else path.length
        self._stop = self.end - LAST_CHANCE if leg.side or not route else math.inf
        self.goal = math.inf if leg.side or not route else self.end

        self.posted_limits = path.speed_limits(math.inf)
        limit, offside = mission.default_speed_limit, -mission.road.side
        self.speeds = np.array(
            route_speeds(mission.road, route.legs, limit, _DECELERATION)
            if route
            else [path.safe_speeds(limit, _DECELERATION, self._stop)] * 2
        ).clip(max=0.98 * mission.limits.top_speed)  # as it overshoots a little
        for light in (stop for stop in self.landmarks.stops if stop.line.kind == "light"):
            before = np.maximum(light.s - _LIGHT_APPROACH - path.s, 0.0)
            allowed = np.sqrt(_SPEED_AT_LIGHTS**2 + 2 * _DECELERATION * before)
            self.speeds = np.minimum(self.speeds, np.where(path.s < light.s, allowed, np.inf))

        self.layout = (
            _lanes_beside(path, offside),
            np.array([at for at, _ in self.landmarks.passages], np.float64),
            float(offside),
            float(self._side),
            float(self.end),
            float(self._stop),
        )

    def rerouted(self, position: LanePosition) -> "Guidance":
        """The guidance from another lane, with tighter lane changes if nothing else is left."""
        road, goal = self._mission.road, self._mission.goal
        routes = (find_route(road, position, goal, room) for room in (25.0, LAST_CHANCE, 0.0))
        return Guidance(self._mission, position, next(filter(None, routes), None))

    def way_past(self, s: float, speed: float) -> LanePosition | None:
        """Where to seek a new route from, once the leg's lane change or goal has been missed."""
        is_stranded = self._side != 0 and speed == 0 and s > self.end - _LEAST_ROOM
        past = max(s, self.end + 3.0)
        if (is_stranded or s >= past) and past < self.path.length:
            return self.path.position_at(past)
        return None

    def lane_entered(self, s: float, d: float) -> int | None:
        """The neighbour that the vehicle's centre is now nearer to, if any."""
        if abs(d) <= _LEAST_HALF_LANE:
            return None
        side = LEFT if d > 0 else RIGHT
        offset = self.path.neighbour_offsets[side][row_at(self.path.line, s)]
        if not abs(d) > abs(offset) / 2 + 0.1:  # also where there is no lane, and so NaN
            return None
        return self._mission.road.lanes[self.path.position_at(s).lane].neighbour(side)


@functools.lru_cache(maxsize=512)
def _lanes_beside(path: ReferencePath, offside: int) -> Floats:
    offsets = np.array([path.neighbour_offsets[side] for side in (offside, -offside)])
    gaps = np.where(np.isnan(offsets), path.s, path.length)
    ends = np.minimum.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]
    return np.column_stack([*offsets, *ends])


@compiled
def options_at(
    layout: Layout, s: float, d: float, speed: float, last_target: int, passing: float
) -> Options:
    """`passing` is the d at which to get past something with no lane to change into, or 0."""
    lanes, junctions, offside, needed_side, end, stop = layout
    offsets, costs = offside * np.array(_OFFSETS), np.array(_COSTS)
    room, is_lane_change = np.full(len(costs), math.inf), np.zeros(len(costs))
    urgency = min(max(1 - (stop - s) / max(speed, 5.0) / 8.0, 0.0), 1.0)
    needed = -1
    for at in junctions:
        if at > s:
            room[CENTRE] = at - s
            break
    for i in range(len(_LANE_TARGETS)):
        side, target = offside if i == 0 else -offside, _LANE_TARGETS[i]
        beside = lanes[row_at(lanes, s), len(_LANE_TARGETS) + i] - s
        is_under_way = target == last_target
        if beside < (1.0 if is_under_way else _LEAST_ROOM):
            continue
        offsets[target] = lanes[row_at(lanes, s + min(max(2.0 * speed, 8.0), beside - 0.6)), i]
        room[target], is_lane_change[target] = beside, 1.0
        return_room = min(beside, stop - s, end - s)
        if side == needed_side and s + beside >= end - 1.0:
            needed = target
            costs[target] = -_ROUTE_REWARD - _URGENT_REWARD * urgency
        elif return_room > max(45.0, 8.0 * speed) * (0.6 if is_under_way else 1.0):
            costs[target] = _OVERTAKING_COSTS[i]
        else:
            costs[target] = _ESCAPE_COST
        if d * side < -_SETTLED:
            costs[target] += _ESCAPE_COST
    if passing:
        offsets[OFFSIDE_LANE], costs[OFFSIDE_LANE] = passing, -_PASSING_REWARD
    return Options(offsets, room, costs, is_lane_change, needed, urgency, stop)
