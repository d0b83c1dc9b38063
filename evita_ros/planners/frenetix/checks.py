"""The hard checks that FrenetiX leaves to its caller. They forbid candidates, and rank none."""

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Box, Floats, boxes_overlap, to_local, wrap_angle
from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import (
    MAX_CURVATURE_RATE,
    STANDING,
    STEP,
    VehicleState,
    is_within_limits,
)
from evita_ros.planners.frenetix.core import HEADING, SPEED, X, Y

_SHARE = 0.97  # of the car's limits
_CREEP = 0.002  # m in a step, over which a turn says nothing about the steering


@compiled
def is_drivable(motion: Floats) -> bool:
    """The simulated car has less power than FrenetiX's model, and tyres with a limited grip."""
    last = np.nan
    for k in range(1, motion.shape[1]):
        speed = (motion[SPEED, k] + motion[SPEED, k - 1]) / 2
        acceleration = (motion[SPEED, k] - motion[SPEED, k - 1]) / STEP
        turn = wrap_angle(motion[HEADING, k] - motion[HEADING, k - 1])
        curvature = turn / max(speed * STEP, _CREEP)
        if not is_within_limits(speed, acceleration, curvature, _SHARE):
            return False
        if speed > STANDING and abs(curvature - last) > _SHARE * MAX_CURVATURE_RATE * STEP:
            return False
        last = curvature
    return True


def is_safe(motion: Floats, ego: VehicleState, forecasts: Floats, road: RoadMap, goal: Box) -> bool:
    """Whether it touches nobody and stays on the road, until the goal takes it off the scene."""
    steps = _steps_to(goal, motion)
    if not is_drivable(motion) or _touches(motion, steps, ego.length, ego.width, forecasts):
        return False
    # From the far end, where most leave the road.
    poses = np.flip(motion[: HEADING + 1, 1 : steps + 1].T, axis=0).tolist()
    return all(road.on_road([(x, y, turn, ego.length, ego.width)])[0] for x, y, turn in poses)


@compiled
def _steps_to(goal: Box, motion: Floats) -> int:
    for k in range(1, motion.shape[1]):
        along, left = to_local(motion[X, k] - goal[0], motion[Y, k] - goal[1], goal[2])
        if abs(along) <= goal[3] / 2 and abs(left) <= goal[4] / 2:
            return k
    return int(motion.shape[1] - 1)


@compiled
def _touches(motion: Floats, steps: int, length: float, width: float, forecasts: Floats) -> bool:
    for k in range(1, steps + 1):
        own = motion[X, k], motion[Y, k], motion[HEADING, k], length, width
        for j in range(len(forecasts)):
            other = forecasts[j, k]
            if boxes_overlap(own, (other[0], other[1], other[2], other[4], other[5])):
                return True
    return False
