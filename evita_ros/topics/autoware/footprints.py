"""A polygon as boxes that cover none of the road beside it, since only boxes are judged."""

import math

import numpy as np

from apollo_bridge.drive.sightings import MIN_SIZE
from evita_ros.core.geometry import Box, Floats, corners
from evita_ros.core.lazy import shapely

_SLACK = MIN_SIZE  # m by which a box may stick out
_INSETS = (0.0, 0.1, 0.2, 0.3)  # m that may be taken off each side of the box around it
_MOST_SIDES = 32


def boxes_of(footprint: Floats) -> list[Box]:
    """One if it is nearly a rectangle, or else a thin one for each side, the longest first."""
    points = footprint.astype(float)
    around = shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(points)))
    if len(around) < 4:  # a line or a point
        return [_along(around[0], around[-1])]
    first, second, third = around[:3]
    x, y, _, _, _ = _along(first, third)
    sides = _along(first, second), _along(second, third)
    (*_, heading, length, _), (*_, width, _) = sorted(sides, key=_length, reverse=True)
    outline = shapely.polygons(points)
    room = shapely.buffer(shapely.make_valid(outline), _SLACK, quad_segs=2)
    for inset in _INSETS:
        box = x, y, heading, max(length - 2 * inset, MIN_SIZE), max(width - 2 * inset, MIN_SIZE)
        if room.covers(shapely.polygons(corners(box))):
            return [box]
    ring = shapely.get_coordinates(shapely.simplify(outline.exterior, _SLACK / 2))
    return sorted(map(_along, ring, ring[1:]), key=_length, reverse=True)[:_MOST_SIDES]


def _along(start: Floats, end: Floats) -> Box:
    (x, y), (dx, dy) = np.array([(start + end) / 2, end - start]).tolist()
    return x, y, math.atan2(dy, dx), max(math.hypot(dx, dy), MIN_SIZE), MIN_SIZE


def _length(box: Box) -> float:
    return box[3]
