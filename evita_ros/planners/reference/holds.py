"""A place at which the vehicle means to wait, and why."""

import math
from typing import NamedTuple

from evita_ros.model.plan import Decision

SHORT_OF_LINE = 1.0  # m between the front and the line that it waits at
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
