"""Polylines as arrays of shape (n, 2)."""

from collections.abc import Iterable

import numpy as np
import shapely

from apollo_bridge.schema import hdmap_pb
from apollo_bridge.schema.common_pb import PointENU
from apollo_bridge.units import MAX_COORDINATE, Floats

_SAME_POINT = 1e-3  # m


def from_points(points: Iterable[PointENU]) -> Floats:
    """The points in the plane, without unusable and repeated ones."""
    line = np.array([(point.x, point.y) for point in points]).reshape(-1, 2)
    line = line[(np.abs(line) < MAX_COORDINATE).all(axis=1)]
    is_new = np.ones(len(line), dtype=bool)
    is_new[1:] = np.hypot(*np.diff(line, axis=0).T) > _SAME_POINT
    return np.asarray(line[is_new])


def curve_points(curve: hdmap_pb.Curve | None) -> list[PointENU]:
    segments = [segment.line_segment for segment in curve.segment] if curve else []
    return [point for segment in segments if segment for point in segment.point]


def from_curve(curve: hdmap_pb.Curve | None) -> Floats:
    return from_points(curve_points(curve))


def heights_of(curve: hdmap_pb.Curve | None, beside: Floats) -> Floats | None:
    """At each point of a line that runs beside the curve. None if the curve is flat at 0."""
    points = curve_points(curve)
    if not any(point.z for point in points):
        return None
    spots = np.array([(point.x, point.y, point.z) for point in points])
    spots = spots[(np.abs(spots) < MAX_COORDINATE).all(axis=1)]
    if not len(spots):
        return None
    along = distances(spots[:, :2])
    marks = distances(beside) * along[-1] / max(length(beside), _SAME_POINT)
    return np.asarray(np.interp(marks, along, spots[:, 2]))


def from_polygon(polygon: hdmap_pb.Polygon | None) -> Floats:
    return from_points(polygon.point if polygon else [])


def area_of(outline: Floats) -> shapely.Polygon | None:
    """The polygon inside an outline, or its hull where it crosses itself. None without area."""
    if len(outline) < 3:
        return None
    polygon = shapely.Polygon(outline)
    polygon = polygon if polygon.is_valid else polygon.convex_hull
    return polygon if polygon.area > 0 else None


def distances(line: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(line, axis=0).T))])


def length(line: Floats) -> float:
    return float(distances(line)[-1])


def points_at(line: Floats, distance: Floats | float) -> Floats:
    along = distances(line)
    return np.stack([np.interp(distance, along, axis) for axis in line.T], axis=-1)


def direction_at(line: Floats, distance: float) -> Floats:
    """The unit vector of the segment that lies `distance` along the line."""
    index = int(np.clip(np.searchsorted(distances(line), distance), 1, len(line) - 1))
    step = line[index] - line[index - 1]
    return np.asarray(step / max(np.hypot(*step), _SAME_POINT))


def project(line: Floats, point: Floats) -> float:
    """How far along the line its nearest point to `point` lies."""
    return float(shapely.LineString(line).project(shapely.Point(point)))


def nearest_point(line: Floats, point: Floats) -> Floats:
    return points_at(line, project(line, point))


def cross(first: Floats, second: Floats) -> float:
    return float(first[0] * second[1] - first[1] * second[0])


def pair_up(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Give two sides equal numbers of points, as CommonRoad needs, without moving either.

    Each side gains a point wherever the other has one, at the same share of its length.
    """
    if len(left) == len(right):
        return left, right
    lengths = [max(length(side), _SAME_POINT) for side in (left, right)]
    shares = np.union1d(distances(left) / lengths[0], distances(right) / lengths[1])
    shares = shares[np.append(np.diff(shares) * max(lengths) > _SAME_POINT, True)]
    return points_at(left, shares * lengths[0]), points_at(right, shares * lengths[1])


def sides_of(area: shapely.Polygon) -> tuple[Floats, Floats]:
    """Cut an outline open at both ends of its long axis, into a left and a right side."""
    ring = np.array(shapely.geometry.polygon.orient(area).exterior.coords)[:-1]
    box = np.array(shapely.Polygon(ring - ring[0]).minimum_rotated_rectangle.exterior.coords)
    axis = max(np.diff(box[:3], axis=0), key=lambda side: np.hypot(*side))
    edge_middles = ((ring + np.roll(ring, -1, axis=0)) / 2 - ring[0]) @ axis
    near_edge, far_edge = int(edge_middles.argmin()), int(edge_middles.argmax())
    # Anticlockwise from the near edge comes the right side, then the left side backwards.
    ring = np.roll(ring, -near_edge - 1, axis=0)
    right_count = (far_edge - near_edge) % len(ring)
    return pair_up(ring[right_count:][::-1], ring[:right_count])
