"""Lanes as OpenDRIVE wants them: side by side along a smooth reference line."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from evita_ros.core.geometry import Floats, arc_lengths, nearest_on_polyline, to_local
from evita_ros.core.road import Lane, RoadMap

_SPACING = 2.0  # m between the knots of a reference line, at most
_LARGEST_GAP = 0.8  # m between the corners of two lanes of one road
_LARGEST_SKEW = 1.0  # m by which a lane's end may lie before or after that of its road
_OVERHANG = 5.0  # m by which a bound is drawn out, so that a slanted end has a width
_SAMPLES = 8  # between two knots, to measure the line


@dataclass(frozen=True, eq=False)
class Carriageway:
    """Lanes of one direction, from the left. The first one's centre is the reference line."""

    lanes: tuple[Lane, ...]

    @cached_property
    def spline(self) -> CubicSpline:
        """Of the knots' numbers, so each piece runs from 0 to 1."""
        first = self.lanes[0]
        marks = np.linspace(0, first.length, max(math.ceil(first.length / _SPACING), 2) + 1)
        return CubicSpline(np.arange(len(marks)), [first.point_at(s) for s in marks])

    @cached_property
    def stations(self) -> Floats:
        """The distance along the reference line to each knot."""
        pieces = len(self.spline.x) - 1
        return arc_lengths(self.spline(np.linspace(0, pieces, pieces * _SAMPLES + 1)))[::_SAMPLES]

    @cached_property
    def borders(self) -> Floats:
        """How far to the left each lane's edge lies at each knot, shape (lanes + 1, knots)."""
        bounds = [self.lanes[0].left_bound, *(lane.right_bound for lane in self.lanes)]
        knots = self.spline(self.spline.x)
        lines = map(_drawn_out, bounds)
        found = [[-nearest_on_polyline(line, x, y)[2] for x, y in knots] for line in lines]
        return np.minimum.accumulate(found)

    @cached_property
    def heights(self) -> Floats:
        """Of the reference line, at each knot."""
        return self._heights_of(self.lanes[0])

    @cached_property
    def rolls(self) -> Floats:
        """How the road is banked at each knot, by its outer lanes. Positive falls to the right."""
        across = -(self.borders[-2] + self.borders[-1]) / 2
        fall = self.heights - self._heights_of(self.lanes[-1])
        return np.asarray(np.arctan2(fall, np.maximum(across, 1.0)))

    def _heights_of(self, lane: Lane) -> Floats:
        return np.array(
            [lane.height_at(s) for s in np.linspace(0, lane.length, len(self.stations))]
        )

    def station_of(self, x: float, y: float) -> float:
        first = self.lanes[0]
        return float(nearest_on_polyline(first.centre, x, y)[0] / first.length * self.stations[-1])


def _drawn_out(line: Floats) -> Floats:
    def beyond(points: Floats) -> Floats:
        inner = points[np.argmax(np.hypot(*(points - points[0]).T) > 0.1)]
        outwards = points[0] - inner
        return np.asarray(points[0] + outwards * _OVERHANG / max(math.hypot(*outwards), 0.1))

    return np.vstack([beyond(line), line, beyond(line[::-1])])


def carriageways(road: RoadMap) -> list[Carriageway]:
    """Every lane is in one. Neighbours that do not begin and end together are apart."""
    right_of = {
        lane.id: other
        for lane in road.lanes.values()
        for i in (*lane.alongside, lane.right)
        if i is not None and i != lane.id and _adjoins(lane, other := road.lanes[i])
    }
    inner = {lane.id for lane in right_of.values()}
    found, taken = [], set[int]()
    for first in sorted(road.lanes.values(), key=lambda lane: (lane.id in inner, lane.id)):
        lane: Lane | None = first
        lanes: list[Lane] = []
        while lane and lane.id not in taken:
            if lanes and not _is_level(lanes[0], lane):
                found.append(Carriageway(tuple(lanes)))
                lanes = []
            lanes.append(lane)
            taken.add(lane.id)
            lane = right_of.get(lane.id)
        if lanes:
            found.append(Carriageway(tuple(lanes)))
    return found


def _adjoins(lane: Lane, right: Lane) -> bool:
    return all(math.dist(lane.right_bound[k], right.left_bound[k]) < _LARGEST_GAP for k in (0, -1))


def _is_level(first: Lane, other: Lane) -> bool:
    ends = (
        (other.centre[k] - first.centre[k], first.heading_at(s))
        for k, s in ((0, 0.0), (-1, first.length))
    )
    return all(abs(to_local(x, y, heading)[0]) < _LARGEST_SKEW for (x, y), heading in ends)
