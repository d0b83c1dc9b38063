"""What Apollo's router and planner accept of a lane, as their source has it."""

import math

import numpy as np
import shapely

from apollo_bridge.hdmap import polylines
from apollo_bridge.schema import hdmap_pb
from apollo_bridge.units import Floats

_Paint = hdmap_pb.LaneBoundaryType.Type

_MIN_TURN_RADIUS = 5.05386147161  # m, of Apollo's stock car
_SEPARATION = 0.3  # m by which centre lines may be further apart than their lanes are wide
_SPACING = 2.0  # m


def is_tight_u_turn(lane: hdmap_pb.Lane) -> bool:
    """The router measures the circle through its first, middle and last point."""
    if lane.turn != hdmap_pb.Lane.LaneTurn.U_TURN:
        return False
    points = [(point.x, point.y) for point in polylines.curve_points(lane.central_curve)]
    a, b, c = np.array(points)[[0, len(points) // 2, -1]]
    sides = math.dist(a, b) * math.dist(b, c) * math.dist(c, a)
    return sides < 2 * _MIN_TURN_RADIUS * abs(polylines.cross(b - a, c - a))


def may_cross(boundary: hdmap_pb.LaneBoundary | None) -> bool:
    """Only a line that is dotted throughout, whether or not it is virtual."""
    stretches = boundary.boundary_type if boundary else []
    dotted = (_Paint.DOTTED_WHITE, _Paint.DOTTED_YELLOW)
    return bool(stretches) and all(one.types and one.types[0] in dotted for one in stretches)


def stated_length(lane: hdmap_pb.Lane) -> float | None:
    """The router adds up the segments' lengths, and takes no notice of their points."""
    segments = lane.central_curve.segment if lane.central_curve else []
    lengths = (sum(segment.length for segment in segments), lane.length)
    return next((length for length in lengths if 0 < length < math.inf), None)


def is_apart(
    centre: Floats,
    widths: list[hdmap_pb.LaneSampleAssociation],
    other_centre: Floats,
    other_widths: list[hdmap_pb.LaneSampleAssociation],
) -> bool:
    """Whether a lane lies anywhere beside its neighbour, but too far for planning to change.

    The widths are those on the sides that face each other.
    """
    length = polylines.length(centre)
    count = math.ceil(min(length / _SPACING, 1000))
    along = (np.arange(count) + 0.5) * length / count
    points = shapely.points(polylines.points_at(centre, along))
    other = shapely.LineString(other_centre)
    across = shapely.line_locate_point(other, points)
    reach = _width(widths, along) + _width(other_widths, across) + _SEPARATION
    is_beside = (across > 0) & (across < other.length)  # one of two may begin or end first
    return bool((shapely.distance(points, other) > reach)[is_beside].any())


def _width(samples: list[hdmap_pb.LaneSampleAssociation], along: Floats) -> Floats:
    if not samples:
        return np.zeros(len(along))
    return np.asarray(np.interp(along, [one.s for one in samples], [one.width for one in samples]))
