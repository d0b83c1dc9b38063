"""A vehicle at one instant, and how a car can move."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Box

STEP = 0.1  # s
STANDING = 0.2  # m/s; slower than this is standing, as in Apollo

UserKind: TypeAlias = Literal[
    "vehicle", "pedestrian", "bicycle", "obstacle", "truck", "bus", "motorcycle"
]
"""A `vehicle` is a car, or one of a log. Stored traces number these, so a new one goes last."""
MOTOR_VEHICLES = frozenset({"vehicle", "truck", "bus", "motorcycle"})

MAX_ACCELERATION = 5.0  # m/s²
MAX_DECELERATION = 9.0  # m/s²
MAX_GRIP = 9.81  # m/s², lengthwise and sideways together
MAX_CURVATURE = 0.25  # 1/m, full lock
MAX_CURVATURE_RATE = 0.5  # 1/(m s), lock to lock in a second


class Limits(NamedTuple):
    """The most that a vehicle's engine and brakes can do, in SI units. By default, a car's."""

    acceleration: float = MAX_ACCELERATION
    braking: float = MAX_DECELERATION
    top_speed: float = math.inf


CAR_LIMITS = Limits()


class Tracking(NamedTuple):
    """How a planner's car follows its plans.

    The point that moves along its heading lies `rear_axle` metres behind its centre. A planned
    place may be `tolerance` metres from where the planned speed and heading lead in one step.
    """

    rear_axle: float = 0.0
    tolerance: float = 0.0


@compiled
def is_within_limits(speed: float, acceleration: float, curvature: float, share: float) -> bool:
    """Whether a car can do this with `share` of its power, steering and grip."""
    return (
        -share * MAX_DECELERATION <= acceleration <= share * MAX_ACCELERATION
        and abs(curvature) <= share * MAX_CURVATURE
        and acceleration**2 + (speed * speed * curvature) ** 2 <= (share * MAX_GRIP) ** 2
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class VehicleState:
    """A road user's centre and size. Acceleration and curvature are means over the last step.

    `z` is the height of the road under it.
    """

    id: int
    x: float
    y: float
    heading: float
    speed: float
    acceleration: float = 0.0
    curvature: float = 0.0
    length: float
    width: float
    kind: UserKind = "vehicle"
    z: float = 0.0

    def __hash__(self) -> int:
        return hash(self.x + self.y)  # caches ask several times a step, and this is enough for them

    @property
    def is_motor_vehicle(self) -> bool:
        return self.kind in MOTOR_VEHICLES

    @property
    def box(self) -> Box:
        return self.x, self.y, self.heading, self.length, self.width

    @property
    def velocity(self) -> tuple[float, float]:
        return self.speed * math.cos(self.heading), self.speed * math.sin(self.heading)
