"""The size and limits that each type of road user has unless a scenario says otherwise.

Those of vehicles and cyclists are SUMO's defaults for its vehicle classes.
"""

from typing import NamedTuple

from evita_ros.core.vehicle import CAR_LIMITS, Limits, UserKind


class UserType(NamedTuple):
    """In SI units. `braking` is the hardest, in an emergency. `lane_user` is as in `Lane.users`."""

    length: float
    width: float
    height: float
    top_speed: float
    acceleration: float
    braking: float
    lane_user: str


USER_TYPES: dict[UserKind, UserType] = {
    "vehicle": UserType(5.0, 1.8, 1.5, 55.6, 2.6, 9.0, "car"),
    "truck": UserType(7.1, 2.4, 2.4, 36.1, 1.3, 7.0, "truck"),
    "bus": UserType(12.0, 2.5, 3.4, 23.6, 1.2, 7.0, "bus"),
    "motorcycle": UserType(2.2, 0.9, 1.5, 55.6, 6.0, 10.0, "motorcycle"),
    "bicycle": UserType(1.6, 0.65, 1.7, 5.6, 1.2, 7.0, "bicycle"),
    "pedestrian": UserType(0.5, 0.5, 1.7, 5.0, 1.5, 5.0, "pedestrian"),
    "obstacle": UserType(1.0, 1.0, 1.0, 0.0, 0.0, 0.0, ""),
}


def limits_of(kind: UserKind) -> Limits:
    """Of an AV. A truck or a bus has its type's, and any other can do what a car can."""
    usual = USER_TYPES[kind]
    is_heavy = kind in ("truck", "bus")
    return Limits(usual.acceleration, usual.braking, usual.top_speed) if is_heavy else CAR_LIMITS
