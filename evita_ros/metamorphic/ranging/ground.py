"""The ground under a LiDAR scan, as one plane."""

from typing import NamedTuple

import numpy as np

from evita_ros.metamorphic.samples import Data

# All in metres.
VOXEL = 0.1
_RANGE = 80.0
_GROUND_RANGE = 20.0
_GROUND_CELL = 1.0
_GROUND_BANDS = (2.0, 1.0, 0.5, 0.3, 0.2, 0.2)  # round the plane, in each round of its fit


class Ground(NamedTuple):
    """`plane` gives z from x, y and 1. `certainty` is how well the points bear it out, to 1."""

    plane: Data
    certainty: float = 0.0

    def at(self, places: Data) -> Data:
        return np.asarray(places[..., :2] @ self.plane[:2] + self.plane[2])

    def heights(self, points: Data) -> Data:
        return np.asarray(points[:, 2] - self.at(points))


def voxels_of(scan: Data) -> tuple[Data, Data]:
    """The mean of the points in each small cube within 80 m, and how many they are."""
    points = scan[np.linalg.norm(scan[:, :3], axis=1) < _RANGE, :3].astype(np.float64)
    voxel_of = _cells(points, VOXEL)
    counts = np.bincount(voxel_of)
    return np.column_stack([np.bincount(voxel_of, axis) / counts for axis in points.T]), counts


def fit_ground(voxels: Data) -> Ground:
    """Through the lowest points."""
    near = voxels[np.hypot(voxels[:, 0], voxels[:, 1]) < _GROUND_RANGE]
    if not len(near):
        return Ground(np.zeros(3))
    near = near[np.argsort(near[:, 2])]
    lowest = near[np.unique(_cells(near[:, :2], _GROUND_CELL), return_index=True)[1]]
    ground = Ground(np.array([0, 0, np.median(lowest[:, 2])]))
    for band in _GROUND_BANDS:
        ground = _refitted(ground, lowest, band)
    is_on_plane = np.abs(ground.heights(lowest)) < _GROUND_BANDS[-1]
    # Even in the open, many cells show only a wall or a roof.
    certainty = ramp(is_on_plane.mean(), 0.1, 0.5) * ramp(is_on_plane.sum(), 3, 50)
    # The lowest points depend on how the grid lies; the mass of the ground does not.
    for _ in range(3):
        ground = _refitted(ground, near, _GROUND_BANDS[-1])
    return ground._replace(certainty=certainty)


def _cells(points: Data, side: float) -> Data:
    """For each point, the number of its cell in a grid. The numbers have no gaps."""
    reach = int(_RANGE / side) + 1
    places = np.rint(points / side).astype(np.int64) + reach
    keys = places @ (2 * reach + 1) ** np.arange(points.shape[1])
    return np.unique(keys, return_inverse=True)[1]


def _refitted(ground: Ground, points: Data, band: float) -> Ground:
    within = points[np.abs(ground.heights(points)) < band]
    terms = np.column_stack([within[:, :2], np.ones(len(within))])
    return Ground(np.linalg.lstsq(terms, within[:, 2], rcond=None)[0])


def ramp(value: float, none: float, full: float) -> float:
    return float(np.clip((value - none) / (full - none), 0, 1))
