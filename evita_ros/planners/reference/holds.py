"""A place at which the vehicle means to wait, and why."""

import math
from typing import NamedTuple

from evita_ros.core.plan import Decision

_SHORT_OF_LINE = 1.0  # m between the front and the line that it waits at
FIRM_STOP, HARD_STOP = 3.2, 7.0  # m/s²
_BRAKE_DELAY = 0.3  # s


class Hold(NamedTuple):
    """The vehicle's front must not pass `line`, an s of its path."""

    line: float
    decision: Decision


def braking_needed(speed: float, distance: float) -> float:
    """The deceleration that stops a car within `distance`, once the brakes have bitten."""
    rest = distance - speed * _BRAKE_DELAY
    return speed**2 / (2 * rest) if rest > 0 else math.inf


def room_to_halt(speed: float, distance: float) -> float:
    """How much of the `distance` to a line to use: all of it, rather than brake harshly."""
    firm = speed * _BRAKE_DELAY + speed**2 / (2 * FIRM_STOP)
    return min(max(distance - _SHORT_OF_LINE, firm), distance)
