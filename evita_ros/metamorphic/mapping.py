"""Points and boxes through a homography."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
_PATH_SAMPLES = 32


def mapped(points: ArrayLike, homography: NDArray[Any]) -> Points:
    flat = np.reshape(points, (-1, 2))
    moved = np.column_stack([flat, np.ones(len(flat))]) @ homography.T
    return np.asarray(moved[:, :2] / moved[:, 2:])


def densified(path: Points) -> Points:
    """With points between its own."""
    corners = np.arange(len(path))
    places = np.union1d(corners, np.linspace(0, len(path) - 1, _PATH_SAMPLES))
    return np.column_stack([np.interp(places, corners, column) for column in path.T])


def mapped_box(box: ArrayLike, homography: NDArray[Any]) -> Points:
    """Around the middles of its edges: around its corners, a turned box would grow."""
    left, top, right, bottom = np.asarray(box)
    x, y = (left + right) / 2, (top + bottom) / 2
    edges = mapped([(left, y), (right, y), (x, top), (x, bottom)], homography)
    return np.concatenate([edges.min(axis=0), edges.max(axis=0)])
