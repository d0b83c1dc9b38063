"""A road as the Lanelet2 and OpenDRIVE readers find it. Elements go by the names of their file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from evita_ros.core.geometry import Floats, arc_lengths, thinned, wrap_angle
from evita_ros.core.road import ControlKind

Turn = Literal["left", "straight", "right"]
_TURN = 0.6  # rad


@dataclass(frozen=True, slots=True, kw_only=True)
class Beside:
    lane: str
    is_same_way: bool
    can_change: bool


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SketchedLane:
    """For cars, one way. The bounds are (n, 2), run as traffic does, and pair up point by point."""

    left: Floats
    right: Floats
    successors: tuple[str, ...] = ()
    on_left: Beside | None = None
    on_right: Beside | None = None
    speed_limit: float | None = None  # m/s
    has_priority: bool = False
    junction: str | None = None  # "" in a junction that the file does not name

    def across(self, s: float) -> Floats:
        """The two bounds' points at `s` along the middle."""
        distances = arc_lengths((self.left + self.right) / 2)
        bounds = (self.left, self.right)
        return np.array([[np.interp(s, distances, axis) for axis in side.T] for side in bounds])

    @property
    def last_heading(self) -> float:
        (x0, y0), (x1, y1) = thinned((self.left + self.right) / 2, 0.3)[-2:]
        return math.atan2(y1 - y0, x1 - x0)


def turn_between(lane: SketchedLane, after: SketchedLane) -> Turn:
    angle = wrap_angle(after.last_heading - lane.last_heading)
    return "left" if angle > _TURN else "right" if angle < -_TURN else "straight"


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SketchedControl:
    """`stops` has, for each lane that it holds, a point of the stop line, or None for its end."""

    kind: ControlKind
    position: Floats
    stops: Mapping[str, Floats | None]
    turns: frozenset[Turn] = frozenset()  # those of an arrow; a light with none holds all


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class RoadSketch:
    """A crosswalk is its two sides, left and right, which run across the road and pair up."""

    source: str  # the format's name
    lanes: Mapping[str, SketchedLane]
    controls: Mapping[str, SketchedControl] = field(default_factory=dict)
    crosswalks: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)
    projection: str = ""  # for PROJ, where the file gives or implies one
