"""A stretch of a line as a coordinate system of the FrenetiX core."""

import math

import frenetix
import numpy as np

from evita_ros.core.frenet import HEADING, row_at
from evita_ros.core.geometry import Floats, to_local
from evita_ros.core.road import RIGHT

_MARGIN = 5.0  # m at each end, where the core's curvature is wrong
_MOST_ASKEW = 2.5  # rad between the stretch's start and the x axis


class Frame:
    """From `first` to `last` only: making one takes a time that grows with its length squared.

    It is moved to the origin for precision, and turned to run along x, because the core takes a
    heading that passes 180° for a spin. Left-hand traffic is mirrored into right-hand traffic,
    because the core does not treat both sides alike.
    """

    def __init__(
        self, line: Floats, distances: Floats, first: float, last: float, side: int
    ) -> None:
        self.first, self.last = first, last
        self.mirror = 1 if side == RIGHT else -1
        start = row_at(line, first - _MARGIN)
        rows = line[start : row_at(line, last + _MARGIN) + 1]
        self._x, self._y, heading = rows[0, : HEADING + 1].tolist()
        middle = float(rows[:, HEADING].min() + rows[:, HEADING].max()) / 2
        self.turn = min(max(middle, heading - _MOST_ASKEW), heading + _MOST_ASKEW)
        poses = np.array([self.inwards(*pose) for pose in rows[:, : HEADING + 1].tolist()])
        self.system = frenetix.CoordinateSystemWrapper(poses[:, :HEADING].copy())
        # Its own headings are those of chords, which in a tight bend a car cannot follow.
        # It has put three points of its own before the first, and two after the last.
        self.system.ref_theta = np.pad(poses[:, HEADING], (3, 2), mode="edge")
        self.shift = float(distances[start] - np.asarray(self.system.ref_pos)[3])
        """What to add to the core's s for that of the whole line."""

    def inwards(self, x: float, y: float, heading: float) -> tuple[float, float, float]:
        along, left = to_local(x - self._x, y - self._y, self.turn)
        return along, self.mirror * left, self.mirror * (heading - self.turn)

    def outwards(self, x: Floats, y: Floats, heading: Floats) -> tuple[Floats, Floats, Floats]:
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        y, heading = self.mirror * y, self.mirror * heading
        return self._x + (x * cos - y * sin), self._y + (x * sin + y * cos), heading + self.turn
