"""Ids in a panel, placed so that none covers another."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evita_ros.core.geometry import Floats
from evita_ros.pictures.viewport import Window

_SIZE = 7  # points
_LETTER, _MARGIN = 0.64 * _SIZE, 4.0  # points


class Labels:
    """`num_left_out` counts the ids that found no free place."""

    def __init__(self, axes: Axes, window: Window, inches: float) -> None:
        self._axes, self._window = axes, window
        self.metres_per_point = float(window.size[0]) / (72 * inches)
        self._taken = np.empty((0, 4))
        self.num_left_out = 0

    def keep_clear(self, place: Floats, reach: float) -> None:
        self._taken = np.vstack([self._taken, [*place, reach, reach]])

    def put(self, text: str, places: Iterable[Floats], **style: Any) -> None:
        """At the first of `places` that is free."""
        half = (np.array([_LETTER * len(text), _SIZE]) + _MARGIN) * self.metres_per_point / 2
        for place in places:
            is_inside = (abs(place - np.mean(self._window, 0)) + half < self._window.size / 2).all()
            is_covered = (abs(self._taken[:, :2] - place) < self._taken[:, 2:] + half).all(1).any()
            if is_inside and not is_covered:
                x, y = place
                self._axes.text(x, y, text, size=_SIZE, ha="center", va="center", **style)
                self._taken = np.vstack([self._taken, [*place, *half]])
                return
        self.num_left_out += 1
