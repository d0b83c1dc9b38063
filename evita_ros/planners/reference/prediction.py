"""Where the other vehicles will be, judged from their present state and the map alone.

A vehicle is expected to keep its lane, to go straightest at a fork, and to let its acceleration
fade. One that drifts towards a neighbouring lane is expected to change lanes. One that can
still stop for a light or a sign is expected to. A pedestrian goes straight on.
"""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, wrap_angle
from evita_ros.core.landmarks import Stop, landmarks_on
from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.road import LEFT, RIGHT, RoadMap, lanes_under
from evita_ros.core.signals import Colour
from evita_ros.core.vehicle import STEP, VehicleState

FORESIGHT = 50  # steps; longer than a plan, to see merges coming
# Columns of a forecast in the planning vehicle's own frame. Reaches are half extents.
S, D, TURN, SPEED, REACH_S, REACH_D, LENGTH, WIDTH = range(8)

_FADING = 2.5  # s, time constant of an observed acceleration
_DRIFT = 0.3  # m/s sideways that gives a lane change away
_SWAY = 0.5  # m further sideways that a vehicle gets if it is not changing lanes
_ASKEW = 0.7  # rad; a vehicle further off its lane's direction goes straight on
_HARDEST_STOP = 4.5  # m/s²
_PULLING_AWAY = 0.3  # m/s²
_BERTHS = {"bicycle": 1.2}  # m that it is taken to be wider, so that nobody squeezes past


class _Course(NamedTuple):
    """A road user on the line that it is expected to follow, and the next stop lines there."""

    line: Floats
    s: float
    d: float
    turn: float
    aim: float  # the d at which its sideways drift will end
    stops: tuple[Stop, ...]
    forecasts: dict[float, Floats]  # by the s at which it stops


def predict(road: RoadMap, state: VehicleState, lights: Mapping[int, Colour]) -> Floats:
    """x, y, heading, speed, length and width at each step, shape (FORESIGHT + 1, 6)."""
    course = _course(road, state)
    for stop in course.stops:
        distance = stop.s - course.s - state.length / 2
        if stop.line.kind == "light":
            is_due = lights.get(stop.line.id) != "green"
        else:
            is_due = distance > 6.0 or state.acceleration < _PULLING_AWAY
        if is_due and state.speed**2 <= 2 * _HARDEST_STOP * distance:
            return _forecast(course, state, course.s + distance)
    return _forecast(course, state, math.inf)


# Every vehicle in range asks the same questions, so the answers are kept for the step.
@functools.lru_cache(maxsize=128)
def _course(road: RoadMap, state: VehicleState) -> _Course:
    for position in lanes_under(road, state)[:1] if state.kind != "pedestrian" else ():
        path = path_along(road, (position.lane,))
        s, d, turn = _on_line(path.line, state.x, state.y, state.heading, path.s_of(position))
        if abs(turn) < _ASKEW:
            stops = tuple([stop for stop in landmarks_on(road, path).stops if stop.s > s])
            return _Course(path.line, s, d, turn, _aim(path, s, d, turn, state.speed), stops, {})
    cos, sin = math.cos(state.heading), math.sin(state.heading)
    straight = [
        [state.x + s * cos, state.y + s * sin, state.heading, 0, cos, sin] for s in (0, 0.5)
    ]
    return _Course(np.array(straight), 0.0, 0.0, 0.0, 0.0, (), {})


@compiled
def _on_line(
    line: Floats, x: float, y: float, heading: float, near: float
) -> tuple[float, float, float]:
    """s, d, and the angle to the line."""
    s, d = frenet.project(line, x, y, near)
    return s, d, wrap_angle(heading - frenet.sample(line, s)[2])


def _aim(path: ReferencePath, s: float, d: float, turn: float, speed: float) -> float:
    slope = math.tan(turn)
    if slope * d < 0.0:
        return 0.0
    if abs(speed * slope) > _DRIFT:
        beside = path.neighbour_offsets[LEFT if slope > 0 else RIGHT][frenet.row_at(path.line, s)]
        if not math.isnan(beside):
            return float(beside)
    return d + min(max(slope * max(speed, 2.0), -_SWAY), _SWAY)


def _forecast(course: _Course, state: VehicleState, stop: float) -> Floats:
    if stop not in course.forecasts:
        own = (
            state.speed,
            state.acceleration,
            state.length,
            state.width + _BERTHS.get(state.kind, 0.0),
        )
        course.forecasts[stop] = _follow(*course[:5], stop, *own)
    return course.forecasts[stop]


@compiled
def _follow(
    line: Floats,
    s: float,
    d: float,
    turn: float,
    aim: float,
    stop: float,
    speed: float,
    acceleration: float,
    length: float,
    width: float,
) -> Floats:
    slope = math.tan(turn)
    braking = max(speed**2 / (2 * max(stop - s, 0.01)), 2.0)
    forecast = np.empty((FORESIGHT + 1, 6))
    for k in range(FORESIGHT + 1):
        x, y, heading, stretch = frenet.to_world(line, s, d, slope)
        forecast[k, 0], forecast[k, 1], forecast[k, 2] = x, y, heading
        forecast[k, 3], forecast[k, 4], forecast[k, 5] = speed, length, width
        stoppable = math.sqrt(2 * braking * max(stop - s - speed * STEP, 0.0))
        next_speed = min(max(speed + acceleration * STEP, 0.0), stoppable)
        driven = (speed + next_speed) / 2 * STEP / max(stretch, 0.3)
        s, d, speed = s + driven, d + slope * driven, next_speed
        acceleration *= 1 - STEP / _FADING
        if (d - aim) * slope > 0.0:
            d, slope = aim, 0.0
    return forecast


@compiled
def into_frame(line: Floats, own_s: float, forecasts: Floats) -> Floats:
    """The forecasts along and across `line`, shape (vehicles, FORESIGHT + 1, 8)."""
    others = np.empty((len(forecasts), FORESIGHT + 1, 8))
    for j in range(len(forecasts)):
        s = own_s
        for k in range(FORESIGHT + 1):
            s, d = frenet.project(line, forecasts[j, k, 0], forecasts[j, k, 1], s)
            turn = forecasts[j, k, 2] - line[frenet.row_at(line, s), frenet.HEADING]
            cos, sin = math.cos(turn), abs(math.sin(turn))
            length, width = forecasts[j, k, 4], forecasts[j, k, 5]
            others[j, k, S], others[j, k, D], others[j, k, TURN] = s, d, turn
            others[j, k, SPEED] = forecasts[j, k, 3] * cos
            others[j, k, REACH_S] = (length * abs(cos) + width * sin) / 2
            others[j, k, REACH_D] = (length * sin + width * abs(cos)) / 2
            others[j, k, LENGTH], others[j, k, WIDTH] = length, width
    return others
