"""Angles, polylines and oriented boxes."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from evita_ros.core.compiled import compiled

Floats: TypeAlias = NDArray[np.float64]
Box: TypeAlias = tuple[float, float, float, float, float]
"""The centre's x and y, the heading, the length and the width."""


@compiled
def wrap_angle(angle: float) -> float:
    """The same direction, in [-pi, pi)."""
    return (angle + math.pi) % (2 * math.pi) - math.pi


@compiled
def to_local(x: float, y: float, heading: float) -> tuple[float, float]:
    """The parts of the vector (x, y) along `heading` and to its left."""
    cos, sin = math.cos(heading), math.sin(heading)
    return x * cos + y * sin, y * cos - x * sin


@compiled
def corners(box: Box) -> Floats:
    """Front left, rear left, rear right and front right, shape (4, 2)."""
    x, y, heading, length, width = box
    cos, sin = math.cos(heading), math.sin(heading)
    points = np.empty((4, 2))
    for i in range(4):
        along = length / 2 if i == 0 or i == 3 else -length / 2
        left = width / 2 if i < 2 else -width / 2
        points[i, 0] = x + along * cos - left * sin
        points[i, 1] = y + along * sin + left * cos
    return points


@compiled
def _separated_by_a_side(box: Box, other: Box) -> bool:
    along, left = to_local(other[0] - box[0], other[1] - box[1], box[2])
    cos, sin = abs(math.cos(other[2] - box[2])), abs(math.sin(other[2] - box[2]))
    return (
        2 * abs(along) > box[3] + other[3] * cos + other[4] * sin
        or 2 * abs(left) > box[4] + other[3] * sin + other[4] * cos
    )


@compiled
def boxes_overlap(first: Box, second: Box) -> bool:
    """Whether two boxes share a point, by the separating axis theorem."""
    return not (_separated_by_a_side(first, second) or _separated_by_a_side(second, first))


@compiled
def _nearest_corner(box: Box, other: Box) -> float:
    points = corners(other)
    least = math.inf
    for i in range(4):
        along, left = to_local(points[i, 0] - box[0], points[i, 1] - box[1], box[2])
        outside = math.hypot(max(abs(along) - box[3] / 2, 0.0), max(abs(left) - box[4] / 2, 0.0))
        least = min(least, outside)
    return least


@compiled
def box_distance(first: Box, second: Box) -> float:
    """The least distance between two outlines; 0 if they overlap."""
    if boxes_overlap(first, second):
        return 0.0
    return min(_nearest_corner(first, second), _nearest_corner(second, first))


@compiled
def interp(x: float, xs: Floats, ys: Floats) -> float:
    """`np.interp` of one number, in a quarter of the time."""
    i = int(np.searchsorted(xs, x, side="right")) - 1
    if i < 0 or i == len(xs) - 1:
        return float(ys[max(i, 0)])
    return float((ys[i + 1] - ys[i]) / (xs[i + 1] - xs[i]) * (x - xs[i]) + ys[i])


def arc_lengths(points: Floats) -> Floats:
    """The distance along a polyline to each of its points."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])


def thinned(points: Floats, spacing: float) -> Floats:
    """The polyline without inner points that are closer than `spacing` to a kept one."""
    kept = [points[0]]
    for point in points[1:-1]:
        if math.dist(point, kept[-1]) >= spacing and math.dist(point, points[-1]) >= spacing:
            kept.append(point)
    return np.array([*kept, points[-1]], dtype=np.float64)


@compiled
def nearest_on_polyline(points: Floats, x: float, y: float) -> tuple[float, float, float]:
    """Arc length and heading at the nearest point, and the distance to it (left is positive)."""
    least, found = math.inf, (0.0, 1.0, 0.0, math.hypot(x - points[0, 0], y - points[0, 1]))
    passed = 0.0
    for i in range(len(points) - 1):
        dx, dy = points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1]
        length = math.sqrt(dx * dx + dy * dy)
        if length == 0.0:
            continue
        along = ((x - points[i, 0]) * dx + (y - points[i, 1]) * dy) / length
        left = ((y - points[i, 1]) * dx - (x - points[i, 0]) * dy) / length
        within = min(max(along, 0.0), length)
        distance = math.sqrt((along - within) ** 2 + left**2)
        if distance < least:
            least = distance
            found = (passed + within, dx, dy, math.copysign(distance, left))
        passed += length
    return found[0], math.atan2(found[2], found[1]), found[3]
