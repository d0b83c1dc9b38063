"""Where the other vehicles will be, judged from their present state and the map alone.

A vehicle is expected to keep its lane, to go straightest at a fork, and to let its acceleration
fade. One that drifts away from its lane's centre is expected to change lanes.
"""

import functools
import math

import numpy as np

from evita_ros.model import frenet
from evita_ros.model.compiled import compiled
from evita_ros.model.geometry import Floats, wrap_angle
from evita_ros.model.paths import path_along
from evita_ros.model.road import RoadMap
from evita_ros.model.vehicle import STEP, VehicleState

FORESIGHT = 50  # steps; longer than a plan, to see merges coming
# Columns of a forecast in the planning vehicle's own frame. Reaches are half extents.
S, D, TURN, SPEED, REACH_S, REACH_D, LENGTH, WIDTH = range(8)

_FADING = 2.5  # s, time constant of an observed acceleration
_DRIFT = 0.3  # m/s sideways that gives a lane change away
_LANE_WIDTH = 3.5  # m
_ASKEW = 0.7  # rad; a vehicle further off its lane's direction goes straight on


# Every vehicle in range asks the same question, so the answer is kept for the step.
@functools.lru_cache(maxsize=128)
def predict(road: RoadMap, state: VehicleState) -> Floats:
    """x, y, heading, speed, length and width at each step, shape (FORESIGHT + 1, 6)."""
    for position in road.locate(state.x, state.y, state.heading)[:1]:
        path = path_along(road, (position.lane,))
        s, d = path.project(state.x, state.y, path.s_of(position))
        turn = wrap_angle(state.heading - frenet.sample(path.line, s)[2])
        if abs(turn) < _ASKEW:
            return _follow(path.line, s, d, turn, *_motion_and_size(state))
    cos, sin = math.cos(state.heading), math.sin(state.heading)
    straight = np.array(
        [[state.x + s * cos, state.y + s * sin, state.heading, 0, cos, sin] for s in (0, 0.5)]
    )
    return _follow(straight, 0.0, 0.0, 0.0, *_motion_and_size(state))


def _motion_and_size(state: VehicleState) -> tuple[float, float, float, float]:
    return state.speed, state.acceleration, state.length, state.width


@compiled
def _follow(
    line: Floats,
    s: float,
    d: float,
    turn: float,
    speed: float,
    acceleration: float,
    length: float,
    width: float,
) -> Floats:
    slope = math.tan(turn)
    if slope * d < 0.0:
        end = 0.0
    elif abs(speed * slope) > _DRIFT:
        end = math.copysign(_LANE_WIDTH, slope)
    else:
        end = d + slope * max(speed, 2.0)
    forecast = np.empty((FORESIGHT + 1, 6))
    for k in range(FORESIGHT + 1):
        x, y, heading, stretch = frenet.to_world(line, s, d, slope)
        forecast[k, 0], forecast[k, 1], forecast[k, 2] = x, y, heading
        forecast[k, 3], forecast[k, 4], forecast[k, 5] = speed, length, width
        next_speed = max(speed + acceleration * STEP, 0.0)
        driven = (speed + next_speed) / 2 * STEP / max(stretch, 0.3)
        s, d, speed = s + driven, d + slope * driven, next_speed
        acceleration *= 1 - STEP / _FADING
        if (d - end) * slope > 0.0:
            d, slope = end, 0.0
    return forecast


@compiled
def into_frame(line: Floats, own_s: float, forecasts: Floats) -> Floats:
    """The forecasts along and across `line`, shape (vehicles, FORESIGHT + 1, 8)."""
    others = np.empty((len(forecasts), FORESIGHT + 1, 8))
    for j in range(len(forecasts)):
        s = own_s
        for k in range(FORESIGHT + 1):
            world, other = forecasts[j, k], others[j, k]
            s, d = frenet.project(line, world[0], world[1], s)
            turn = world[2] - line[frenet.row_at(line, s), frenet.HEADING]
            cos, sin = math.cos(turn), abs(math.sin(turn))
            other[S], other[D], other[TURN], other[SPEED] = s, d, turn, world[3] * cos
            other[REACH_S] = (world[4] * abs(cos) + world[5] * sin) / 2
            other[REACH_D] = (world[4] * sin + world[5] * abs(cos)) / 2
            other[LENGTH], other[WIDTH] = world[4], world[5]
    return others
