"""What a suite's statements are about: ranges of a quantity, or words."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

Sensor = Literal["camera", "lidar", "radar", "fusion", "planner"]
Unit = Literal["m", "m/s", "s", "rad", "lx", "mm/h", "°C", "%", ""]
"""What a number is held in. A percentage is held as a share of 1."""


class Span(NamedTuple):
    """Both ends belong to it."""

    low: float = -math.inf
    high: float = math.inf


Value = Span | frozenset[str]
Conditions = Mapping[str, Value]
"""By attribute of the ODD, what is known of an input: it is somewhere in the span, or is one of
the words. An attribute that is missing is unknown."""
