"""Smooth reference paths along chains of lanes, with the road's room and speeds beside them."""

import bisect
import functools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import COS, CURVATURE, SIN, SPACING, X, Y
from evita_ros.core.geometry import (
    Floats,
    arc_lengths,
    interp,
    nearest_on_polyline,
    thinned,
    wrap_angle,
)
from evita_ros.core.lazy import shapely
from evita_ros.core.road import LEFT, RIGHT, LanePosition, RoadMap
from evita_ros.core.smoothing import smooth_curve
from evita_ros.core.vehicle import VehicleState

_BEHIND, _AHEAD = 30.0, 120.0  # m of further lanes that a path takes in
_WIDEST = 12.0  # m; room beyond this is not measured
_RAGGED_END = 3.0  # m at a map's edge, which is often cut at a slant
# On a map with round numbers, rows fall on the ends of lanes and crosswalks. The smoothing's last
# digits differ between CPUs, and must not decide on which side.
TIE = 1e-5  # m
_BEND_ACCELERATION = 2.5  # m/s², sideways
_GENTLE_BRAKING = 2.0  # m/s²


class ReferencePath:
    """A smooth line along successive lanes. s is metres along it, and d metres to its left.

    `project`, `poses`, `steer`, `allowed_speed`, `s_of` and `s_of_end` are public. The rest is
    internal, such as the arrays, which have a row every 0.5 m of s.
    """

    def __init__(self, road: RoadMap, lanes: tuple[int, ...]) -> None:
        self._road = road
        self._allowed_speeds: dict[float, Floats] = {}
        before = _straightest(road, lanes[0], _BEHIND, forwards=False)[::-1]
        self.lanes = (*before, *lanes, *_straightest(road, lanes[-1], _AHEAD, forwards=True))
        self._first, self._last = len(before), len(before) + len(lanes) - 1
        centres = [road.lanes[lane].centre for lane in self.lanes]
        points = np.concatenate(centres)
        distances = arc_lengths(points)
        self._lane_starts = distances[np.cumsum([0, *map(len, centres[:-1])])].tolist()

        spaced = thinned(points, 0.2)
        curve = smooth_curve(spaced)
        fine = np.linspace(0.0, curve.x[-1], 8 * len(curve.x))
        driven = arc_lengths(curve(fine))
        self.length = float(driven[-1])
        rows = max(math.floor((self.length + TIE) / SPACING), 1) + 1
        self.s: Floats = np.arange(rows, dtype=np.float64) * SPACING
        at = np.interp(self.s, driven, fine)
        self._surveyed = at * distances[-1] / curve.x[-1]
        (dx, dy), (ddx, ddy) = curve(at, 1).T, curve(at, 2).T
        heading = np.unwrap(np.arctan2(dy, dx))
        curvature = (dx * ddy - dy * ddx) / np.hypot(dx, dy) ** 3
        self.line: Floats = np.column_stack(
            [curve(at), heading, curvature, np.cos(heading), np.sin(heading)]
        )

    def s_of(self, position: LanePosition) -> float:
        """s of a position on the first of the lanes that the path was asked for."""
        return self.s_on(self._first, position.s)

    def s_of_end(self, position: LanePosition) -> float:
        """s of a position on the last of them, which on a loop is the same lane again."""
        return self.s_on(self._last, position.s)

    def s_on(self, index: int, s: float) -> float:
        """s of the point `s` metres along `lanes[index]`."""
        return interp(self._lane_starts[index] + s, self._surveyed, self.s)

    def position_at(self, s: float) -> LanePosition:
        surveyed = interp(s, self.s, self._surveyed)
        index = max(bisect.bisect_right(self._lane_starts, surveyed) - 1, 0)
        return LanePosition(self.lanes[index], surveyed - self._lane_starts[index])

    @cached_property
    def _lane_indices(self) -> Floats:
        return np.asarray(np.searchsorted(self._lane_starts, self._surveyed + TIE) - 1)

    @cached_property
    def room(self) -> Floats:
        """The least road to the left and to the right within 1.5 m of each row, shape (n, 2)."""
        kerbs = self._road.kerbs_near(self.line[:, [X, Y]], _WIDEST)
        room = _cast_rays(self.line, kerbs)
        room[~shapely.contains_xy(self._road.drivable_area, *self.line[:, [X, Y]].T)] = 0.0
        ragged = min(round(_RAGGED_END / SPACING), len(room) // 2)
        room[:ragged], room[-ragged:] = room[ragged], room[-ragged - 1]
        return np.asarray(_windows(room, 3).min(axis=-1))

    @cached_property
    def neighbour_offsets(self) -> dict[int, Floats]:
        """For each side, d of the lane that one may change into; NaN where there is none."""
        offsets = {side: np.full(len(self.s), np.nan) for side in (LEFT, RIGHT)}
        for index, lane in enumerate(self.lanes):
            rows = self._lane_indices == index
            for side, found in offsets.items():
                if (neighbour := self._road.lanes[lane].neighbour(side)) is not None:
                    centre = self._road.lanes[neighbour].centre
                    found[rows] = side * _distances_to(centre, self.line[rows])
        return offsets

    @cached_property
    def _limits_and_bend_speeds(self) -> tuple[Floats, Floats]:
        posted = np.array([self._road.lanes[lane].speed_limit or np.nan for lane in self.lanes])
        sharpest = _windows(np.abs(self.line[:, CURVATURE]), 4).max(axis=-1)
        bend_speeds = np.sqrt(_BEND_ACCELERATION / np.maximum(sharpest, 1e-9))
        return posted[self._lane_indices.astype(int)], bend_speeds

    def speed_limits(self, default_limit: float) -> Floats:
        posted = self._limits_and_bend_speeds[0]
        return np.where(np.isnan(posted), default_limit, posted)

    def safe_speeds(self, default_limit: float, deceleration: float, stop: float) -> Floats:
        """The speeds from which braking at `deceleration` meets each limit, bend and the `stop`."""
        allowed = np.minimum(self.speed_limits(default_limit), self._limits_and_bend_speeds[1])
        allowed[self.s + TIE >= stop] = 0.0
        braked = 2 * deceleration * self.s
        least_ahead = np.minimum.accumulate((allowed**2 + braked)[::-1])[::-1]
        return np.asarray(np.sqrt(np.maximum(least_ahead - braked, 0.0)))

    def allowed_speed(self, s: float, default_limit: float) -> float:
        """The speed at `s` from which gentle braking meets each limit and bend that follows."""
        if (speeds := self._allowed_speeds.get(default_limit)) is None:
            speeds = self.safe_speeds(default_limit, _GENTLE_BRAKING, math.inf)
            self._allowed_speeds[default_limit] = speeds
        return float(speeds[frenet.row_at(speeds, s)])

    def project(self, x: float, y: float, near: float | None = None) -> tuple[float, float]:
        """s and d of a point. Where the path passes it twice, `near` is an s of the right pass."""
        if near is None:
            return frenet.project_anywhere(self.line, x, y)
        return frenet.project(self.line, x, y, near)

    def poses(
        self, s: ArrayLike, d: ArrayLike = 0.0, slope: ArrayLike = 0.0
    ) -> tuple[Floats, Floats, Floats]:
        """x, y and heading at each s and d, where d grows by `slope` for each metre of s."""
        table = np.empty((3, np.size(s)))
        table[0], table[1], table[2] = s, d, slope
        poses = frenet.all_to_world(self.line, table)
        return poses[0], poses[1], poses[2]

    def steer(
        self, state: VehicleState, distances: ArrayLike, within: float, near: float | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """x, y and heading after each of the rising `distances` from `state`.

        The vehicle steers smoothly onto the path, and is on it `within` so many metres.
        """
        if not within > 0:
            raise ValueError(f"within is {within}: it must be above 0")
        start = *self.project(state.x, state.y, near), state.heading, state.curvature
        poses = frenet.steer(self.line, start, np.array(distances, float, ndmin=1), float(within))
        return poses[0], poses[1], poses[2]


@functools.lru_cache(maxsize=512)
def path_along(road: RoadMap, lanes: tuple[int, ...]) -> ReferencePath:
    """The path along successive `lanes`, continued before and after by the straightest ones."""
    return ReferencePath(road, lanes)


def _windows(table: Floats, reach: int) -> Floats:
    """For each row, along a new last axis, the rows within `reach` of it."""
    rows = np.arange(len(table))[:, None] + np.arange(-reach, reach + 1)
    return np.moveaxis(table.take(rows, axis=0, mode="clip"), 1, -1)


def _straightest(road: RoadMap, first: int, distance: float, *, forwards: bool) -> Sequence[int]:
    chain = [first]
    while distance > 0:
        lane = road.lanes[chain[-1]]
        links = lane.successors if forwards else road.predecessors[lane.id]
        options = [road.lanes[link] for link in links if link not in chain]
        if not options:
            break
        heading = lane.heading_at(lane.length if forwards else 0.0)
        far_headings = [option.heading_at(option.length * forwards) for option in options]
        best = options[int(np.argmin([abs(wrap_angle(far - heading)) for far in far_headings]))]
        chain.append(best.id)
        distance -= best.length
    return chain[1:]


@compiled
def _cast_rays(line: Floats, kerbs: Floats) -> Floats:
    room = np.full((len(line), 2), _WIDEST)
    for i in range(len(line)):
        x, y, cos, sin = line[i, X], line[i, Y], line[i, COS], line[i, SIN]
        for k in range(len(kerbs)):
            x0, y0 = kerbs[k, 0, 0] - x, kerbs[k, 0, 1] - y
            x1, y1 = kerbs[k, 1, 0] - x, kerbs[k, 1, 1] - y
            ahead0, ahead1 = x0 * cos + y0 * sin, x1 * cos + y1 * sin
            if (ahead0 < 0.0) != (ahead1 < 0.0):
                left0, left1 = y0 * cos - x0 * sin, y1 * cos - x1 * sin
                left = left0 + (left1 - left0) * ahead0 / (ahead0 - ahead1)
                column = 0 if left > 0.0 else 1
                room[i, column] = min(room[i, column], abs(left))
    return room


@compiled
def _distances_to(points: Floats, line: Floats) -> Floats:
    distances = np.empty(len(line))
    for i in range(len(line)):
        distances[i] = abs(nearest_on_polyline(points, line[i, X], line[i, Y])[2])
    return distances
