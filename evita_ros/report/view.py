"""From the map's coordinates to the page."""

from typing import Any

import numpy as np

from evita_ros.model.geometry import Floats

BORDER = 9.0  # m around what was driven


class View:
    """Turns the world so that the driving runs across the page."""

    def __init__(self, points: Floats) -> None:
        self._origin = points.mean(axis=0)
        along = np.linalg.eigh(np.cov((points - self._origin).T, bias=True))[1][:, -1]
        along = along if along[0] >= 0 else -along
        self._rotation = np.array([[along[0], -along[1]], [along[1], along[0]]])
        self.low, self.high = self(points).min(axis=0) - BORDER, self(points).max(axis=0) + BORDER

    def __call__(self, points: Any) -> Floats:
        return np.asarray((np.asarray(points) - self._origin) @ self._rotation)
