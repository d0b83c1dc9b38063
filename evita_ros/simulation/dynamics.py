"""Move a vehicle one step along its plan, as far as a car can."""

import math
from dataclasses import replace

from evita_ros.model import vehicle as car
from evita_ros.model.geometry import to_local, wrap_angle
from evita_ros.model.plan import Plan
from evita_ros.model.vehicle import STEP, VehicleState

# A step is a smooth curve, not an arc at constant acceleration, so its chord may differ a little.
_SLACK_SHARE, _SLACK = 0.02, 0.002  # of the distance; m
_LOOKAHEAD = 0.6  # s along a plan that the vehicle is off


def advance(state: VehicleState, plan: Plan, time: float) -> tuple[VehicleState, bool]:
    """The state at `time`, one step on, and whether the plan had to be clamped."""
    x, y, heading, speed = plan.at(time)
    turn = wrap_angle(heading - state.heading)
    along, across = to_local(x - state.x, y - state.y, state.heading + turn / 2)
    if speed == state.speed == 0.0 and max(abs(along), abs(across), abs(turn)) <= _SLACK:
        return replace(state, acceleration=0.0), False  # a plan to stand, with rounding errors
    acceleration = (speed - state.speed) / STEP
    mean_speed = (speed + state.speed) / 2
    curvature = turn / along if along > _SLACK else state.curvature
    slack = _SLACK + _SLACK_SHARE * mean_speed * STEP if mean_speed > 0 else 1e-9
    if (
        speed >= 0.0
        and abs(across) <= slack
        and abs(along - mean_speed * STEP) <= slack + abs(acceleration) * STEP**2 / 4
        and abs(turn) <= car.MAX_CURVATURE * max(along, 0.0) + 1e-9
        and abs(curvature - state.curvature) <= _steering_range(state)
        and car.is_within_limits(mean_speed, acceleration, curvature, 1.0 + 1e-9)
    ):
        followed = replace(
            state,
            x=x,
            y=y,
            heading=heading,
            speed=speed,
            acceleration=acceleration,
            curvature=curvature,
        )
        return followed, False
    return _pursue(state, plan, time), True


def _steering_range(state: VehicleState) -> float:
    # The wheels of a standing car may already point anywhere.
    return car.MAX_CURVATURE_RATE * STEP if state.speed > 0 else 2 * car.MAX_CURVATURE


def _pursue(state: VehicleState, plan: Plan, time: float) -> VehicleState:
    """Take the planned speed and steer for a point further along the plan, within the limits."""
    wanted = (max(plan.at(time)[3], 0.0) - state.speed) / STEP
    acceleration = _clamp(wanted, -car.MAX_DECELERATION, car.MAX_ACCELERATION)
    speed = max(state.speed + acceleration * STEP, 0.0)
    mean_speed = (speed + state.speed) / 2

    x, y, _, _ = plan.at(time + _LOOKAHEAD)
    along, left = to_local(x - state.x, y - state.y, state.heading)
    curvature = 2 * left / max(along**2 + left**2, 1.0)
    steering = _steering_range(state)
    curvature = _clamp(curvature, state.curvature - steering, state.curvature + steering)
    grip = math.sqrt(car.MAX_GRIP**2 - acceleration**2) / max(mean_speed**2, 1e-9)
    tightest = min(car.MAX_CURVATURE, grip)
    curvature = _clamp(curvature, -tightest, tightest)

    distance = mean_speed * STEP
    turn = curvature * distance
    return replace(
        state,
        x=state.x + distance * math.cos(state.heading + turn / 2),
        y=state.y + distance * math.sin(state.heading + turn / 2),
        heading=wrap_angle(state.heading + turn),
        speed=speed,
        acceleration=acceleration,
        curvature=curvature,
    )


def _clamp(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
