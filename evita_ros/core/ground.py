"""Quick answers about what lies under a vehicle, from tiles that are prepared when first entered.

A call into shapely costs as much as the rest of a step's analysis, and these are asked every step.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Box, Floats, nearest_on_polyline, to_local
from evita_ros.core.lazy import shapely

_TILE = 8.0  # m
# Odd shares of a tile, so that on a drawn map the anchor does not lie on a kerb.
_ANCHOR = (0.50371, 0.49813)
_Tile: TypeAlias = tuple[Floats, float, float, bool]
"""The kerbs within reach, the anchor's x and y, and whether it is inside."""


def _tile_of(x: float, y: float) -> tuple[int, int]:
    return math.floor(x / _TILE), math.floor(y / _TILE)


def _square(column: int, row: int) -> shapely.Geometry:
    return shapely.box(column * _TILE, row * _TILE, (column + 1) * _TILE, (row + 1) * _TILE)


class Outlines:
    """Which of some closed rings enclose a point, or miss it by no more than `slack`."""

    def __init__(self, rings: Sequence[Floats], slack: float) -> None:
        self._rings, self._slack = rings, slack
        self.index = shapely.STRtree([shapely.make_valid(shapely.Polygon(r)) for r in rings])
        self._tiles: dict[tuple[int, int], list[int]] = {}

    def around(self, x: float, y: float) -> list[int]:
        if (tile := _tile_of(x, y)) not in self._tiles:
            near = self.index.query(_square(*tile), predicate="dwithin", distance=self._slack)
            self._tiles[tile] = near.tolist()
        return [i for i in self._tiles[tile] if _encloses(self._rings[i], x, y, self._slack)]


@compiled
def _encloses(ring: Floats, x: float, y: float, slack: float) -> bool:
    is_inside = is_near = False
    for i in range(len(ring) - 1):
        x0, y0, x1, y1 = ring[i, 0] - x, ring[i, 1] - y, ring[i + 1, 0] - x, ring[i + 1, 1] - y
        if (y0 > 0.0) != (y1 > 0.0) and x0 - y0 * (x1 - x0) / (y1 - y0) > 0.0:
            is_inside = not is_inside
        is_near |= max(min(x0, x1), -max(x0, x1), min(y0, y1), -max(y0, y1)) <= 2 * slack
    return is_inside or (is_near and abs(nearest_on_polyline(ring, x, y)[2]) <= slack)


class Surface:
    """An area and its kerbs."""

    def __init__(self, area: shapely.Geometry) -> None:
        self._area = area
        rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(area)))
        self._kerbs = np.concatenate([np.stack([p[:-1], p[1:]], axis=1) for p in rings])
        self._index = shapely.STRtree(shapely.linestrings(self._kerbs))
        self._tiles: dict[tuple[tuple[int, int], int], _Tile] = {}

    def kerbs_near(self, shape: shapely.Geometry, reach: float) -> Floats:
        """Segments, shape (n, 2, 2)."""
        near = self._index.query(shape, predicate="dwithin", distance=reach)
        return np.asarray(self._kerbs[np.sort(near)])

    def covers(self, box: Box) -> bool:
        x, y, _, length, width = box
        key = _tile_of(x, y), math.ceil(math.hypot(length, width) / 2)
        if (tile := self._tiles.get(key)) is None:
            tile = self._tiles[key] = self._prepared(*key)
        return _is_covered(box, *tile)

    def _prepared(self, tile: tuple[int, int], reach: int) -> _Tile:
        x, y = (tile[0] + _ANCHOR[0]) * _TILE, (tile[1] + _ANCHOR[1]) * _TILE
        shapely.prepare(self._area)
        is_inside = bool(shapely.contains_xy(self._area, x, y))
        return self.kerbs_near(_square(*tile), reach), x, y, is_inside


@compiled
def _is_covered(box: Box, kerbs: Floats, x: float, y: float, is_inside: bool) -> bool:
    """No kerb may cut the box. Each one between it and the anchor (x, y) turns inside out."""
    anchor_x, anchor_y = to_local(x - box[0], y - box[1], box[2])
    cos, sin = math.cos(box[2]), math.sin(box[2])
    half_length, half_width = box[3] / 2 - 1e-9, box[4] / 2 - 1e-9
    for i in range(len(kerbs)):
        dx0, dy0 = kerbs[i, 0, 0] - box[0], kerbs[i, 0, 1] - box[1]
        dx1, dy1 = kerbs[i, 1, 0] - box[0], kerbs[i, 1, 1] - box[1]
        x0, y0 = dx0 * cos + dy0 * sin, dy0 * cos - dx0 * sin
        x1, y1 = dx1 * cos + dy1 * sin, dy1 * cos - dx1 * sin
        centre_side = x0 * y1 - x1 * y0
        if (
            abs(x0 + x1) <= 2 * half_length + abs(x1 - x0)
            and abs(y0 + y1) <= 2 * half_width + abs(y1 - y0)
            and abs(centre_side) <= half_length * abs(y1 - y0) + half_width * abs(x1 - x0)
        ):
            return False
        anchor_side = (x0 - anchor_x) * (y1 - anchor_y) - (x1 - anchor_x) * (y0 - anchor_y)
        is_across = (anchor_x * y0 > anchor_y * x0) != (anchor_x * y1 > anchor_y * x1)
        if is_across and (centre_side > 0.0) != (anchor_side > 0.0):
            is_inside = not is_inside
    return is_inside
