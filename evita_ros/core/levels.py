"""Roads that pass above each other, and which places belong to one level."""

import functools
import math
from typing import TypeAlias

import numpy as np

from evita_ros.core.geometry import Floats

HEADROOM = 2.5  # m; no road passes under another with less
SPACING = 2.0  # m between the points that stand for a lane
_BESIDE = 6.0  # m between points of lanes that share a surface
_DETOUR, _LEEWAY = 2.0, 20.0  # round a corner, the way is at most so many times and metres longer
_LONGEST_WAY = 400.0  # m

Spot: TypeAlias = tuple[float, float, float]


def is_one_level(height: float, other: float) -> bool:
    """For two things at about the same place."""
    return abs(height - other) <= HEADROOM


class Levels:
    """The surface of a map that is not flat, from points along its lanes, shape (n, 3)."""

    def __init__(self, points: Floats) -> None:
        from scipy.sparse import csr_array  # here, as it loads slowly and most maps are flat
        from scipy.spatial import KDTree

        first, second = KDTree(points[:, :2]).query_pairs(_BESIDE, output_type="ndarray").T
        apart = points[first] - points[second]
        rises = np.abs(apart[:, 2])
        self.is_above = np.zeros(len(points), bool)  # another road, for each point
        self.is_above[np.where(apart[:, 2] > 0, first, second)[rises > HEADROOM]] = True
        joined = rises <= HEADROOM / 2
        lengths = np.linalg.norm(apart[joined], axis=1) + 1e-6  # a length of 0 would be no link
        self._links = csr_array((lengths, (first[joined], second[joined])), (len(points),) * 2)
        self._index = KDTree(points)

    def are_joined(self, here: Spot, there: Spot) -> bool:
        """Whether a short way leads from one to the other, as up a hill and not up to a bridge."""
        start, end = self._index.query([here, there])[1].tolist()
        way = min(_ways_from(self, start)[end], _LONGEST_WAY)
        return bool(way <= _DETOUR * math.dist(here, there) + _LEEWAY)


@functools.lru_cache(maxsize=64)
def _ways_from(levels: Levels, start: int) -> Floats:
    from scipy.sparse.csgraph import dijkstra

    return np.asarray(dijkstra(levels._links, directed=False, indices=start, limit=_LONGEST_WAY))
