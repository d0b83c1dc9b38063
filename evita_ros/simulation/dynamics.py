"""Move a vehicle one step along its plan, as far as it can."""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from evita_ros.core import vehicle as car
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, to_local, wrap_angle
from evita_ros.core.plan import HEADING, Plan, X, Y, interpolate
from evita_ros.core.vehicle import CAR_LIMITS, STEP, Limits, Tracking, VehicleState

# A step is a smooth curve, not an arc at constant acceleration, so its chord may differ a little.
_SLACK_SHARE, _SLACK = 0.02, 0.002  # of the distance; m
_LOOKAHEAD = 0.6  # s along a plan that the vehicle is off
_ROUNDING = 1e-6  # m/s²
_EXACT = Tracking()

_Motion: TypeAlias = tuple[float, float, float, float, float, float]
"""x, y, heading, speed, acceleration and curvature."""


def advance(
    state: VehicleState,
    plan: Plan,
    time: float,
    tracking: Tracking = _EXACT,
    lag: float = 0.0,
    limits: Limits = CAR_LIMITS,
) -> tuple[VehicleState, bool]:
    """The state at `time`, one step on, and whether the plan had to be clamped.

    With a `lag`, the acceleration and the curvature near their commands with that time constant.
    """
    rear_axle, tolerance = tracking
    columns = _moved_back(plan.columns, rear_axle) if rear_axle else plan.columns
    x, y = state.x, state.y
    if rear_axle:
        x, y = x - rear_axle * math.cos(state.heading), y - rear_axle * math.sin(state.heading)
    is_possible, motion = _follow(
        columns, time, x, y, state.heading, state.speed, state.curvature, tolerance
    )
    most = _clamp((limits.top_speed - state.speed) / STEP, 0.0, limits.acceleration)
    is_possible = is_possible and -limits.braking - _ROUNDING <= motion[4] <= most + _ROUNDING
    is_exact = is_possible and not lag
    if not is_exact:
        motion, is_limited = _pursue(
            replace(state, x=x, y=y), columns, time, lag, (-limits.braking, most)
        )
        is_possible = bool(lag) and not is_limited
    x, y, heading, speed, acceleration, curvature = motion
    if tolerance and not is_exact:
        x, y = _caught_up(x, y, columns, time, tolerance * min(speed, 1.0))
    if rear_axle:
        x, y = x + rear_axle * math.cos(heading), y + rear_axle * math.sin(heading)
    after = VehicleState(  # in a third of the time that `replace` takes
        id=state.id,
        x=x,
        y=y,
        heading=heading,
        speed=speed,
        acceleration=acceleration,
        curvature=curvature,
        length=state.length,
        width=state.width,
        kind=state.kind,
    )
    return after, not is_possible


@compiled
def _moved_back(plan: Floats, distance: float) -> Floats:
    moved = plan.copy()
    moved[X] -= distance * np.cos(plan[HEADING])
    moved[Y] -= distance * np.sin(plan[HEADING])
    return moved


@compiled
def _follow(
    plan: Floats,
    time: float,
    x0: float,
    y0: float,
    heading0: float,
    speed0: float,
    steered: float,
    tolerance: float,
) -> tuple[bool, _Motion]:
    """Whether a car can get to where the plan is at `time`, and the motion that takes it there."""
    x, y, heading, speed = interpolate(plan, time)
    turn = wrap_angle(heading - heading0)
    along, across = to_local(x - x0, y - y0, heading0 + turn / 2)
    if speed == speed0 == 0.0 and max(abs(along), abs(across), abs(turn)) <= _SLACK:
        return True, (x0, y0, heading0, speed0, 0.0, steered)  # to stand, with rounding errors
    acceleration = (speed - speed0) / STEP
    mean_speed = (speed + speed0) / 2
    curvature = turn / along if along > _SLACK + tolerance else steered
    slack = tolerance + (_SLACK + _SLACK_SHARE * mean_speed * STEP if mean_speed > 0 else 1e-9)
    is_possible = (
        speed >= 0.0
        and abs(across) <= slack
        and abs(along - mean_speed * STEP) <= slack + abs(acceleration) * STEP**2 / 4
        and abs(turn) <= car.MAX_CURVATURE * (max(along, 0.0) + tolerance) + 1e-9
        and abs(curvature - steered) <= _steering_range(speed0)
        and car.is_within_limits(mean_speed, acceleration, curvature, 1.0 + 1e-9)
    )
    return is_possible, (x, y, heading, speed, acceleration, curvature)


@compiled
def _steering_range(speed: float) -> float:
    # The wheels of a standing car may already point anywhere.
    return car.MAX_CURVATURE_RATE * STEP if speed > 0 else 2 * car.MAX_CURVATURE


def _pursue(
    state: VehicleState, plan: Floats, time: float, lag: float, accelerations: tuple[float, float]
) -> tuple[_Motion, bool]:
    """Take the planned speed and steer for a point further along the plan, within the limits.

    It looks ahead by the lag, as a real controller does, so that only a sudden change comes late.
    Also returns whether the plan asked for more than the vehicle can do.
    """
    kept = math.exp(-STEP / lag) if lag else 0.0  # of the last step's acceleration and curvature
    preview = STEP * kept / (1 - kept)
    ahead = max(interpolate(plan, time + 2 * preview)[3], 0.0)
    wanted = (ahead - state.speed) / (STEP + 2 * preview)
    acceleration = command = _clamp(wanted, *accelerations)
    if lag:
        acceleration = max(command + kept * (state.acceleration - command), -state.speed / STEP)
    speed = max(state.speed + acceleration * STEP, 0.0)
    mean_speed = (speed + state.speed) / 2

    x, y, _, _ = interpolate(plan, time + max(_LOOKAHEAD, 3 * preview))
    along, left = to_local(x - state.x, y - state.y, state.heading)
    aimed = 2 * left / max(along**2 + left**2, 1.0)
    curvature = aimed + kept * (state.curvature - aimed)
    steering = _steering_range(state.speed)
    curvature = _clamp(curvature, state.curvature - steering, state.curvature + steering)
    grip = math.sqrt(car.MAX_GRIP**2 - acceleration**2) / max(mean_speed**2, 1e-9)
    tightest = min(car.MAX_CURVATURE, grip)
    curvature = _clamp(curvature, -tightest, tightest)
    is_limited = abs(wanted - command) > _ROUNDING or abs(aimed) > tightest

    distance = mean_speed * STEP
    turn = curvature * distance
    x = state.x + distance * math.cos(state.heading + turn / 2)
    y = state.y + distance * math.sin(state.heading + turn / 2)
    return (x, y, wrap_angle(state.heading + turn), speed, acceleration, curvature), is_limited


def _caught_up(x: float, y: float, plan: Floats, time: float, most: float) -> tuple[float, float]:
    """A planner that continues its last plan, as Apollo does, leaves it to control to get there."""
    planned_x, planned_y, _, _ = interpolate(plan, time)
    share = min(most / max(math.hypot(planned_x - x, planned_y - y), 1e-9), 1.0)
    return x + share * (planned_x - x), y + share * (planned_y - y)


def _clamp(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
