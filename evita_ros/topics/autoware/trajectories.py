"""A trajectory in time. Its own `time_from_start` is from before its speeds were smoothed."""

import numpy as np

from apollo_bridge.units import MAX_COORDINATE
from evita_ros.core.geometry import Floats, arc_lengths, nearest_on_polyline
from evita_ros.core.vehicle import STEP

HORIZON = 8.0  # s, as Apollo's, for whose plans the thresholds were chosen
_TIMES = np.arange(round(HORIZON / STEP) + 1) * STEP
_STOPPED = 1e-3  # m/s, as in Autoware
_PASSED = 1e-3  # m
_START, _BESIDE = 50.0, 3.0  # m; a vehicle is this near the first stretch, whatever comes later


class Way:
    """A trajectory, from the place on it of the rear axle at `x`, `y`. Raises ValueError."""

    def __init__(self, rows: Floats, x: float, y: float) -> None:
        if not (len(rows) and (abs(rows) < MAX_COORDINATE).all()):
            raise ValueError("it has no point, or one that is not finite")
        self._rows, self._points = rows, np.ascontiguousarray(rows[:, :2])
        self._along = arc_lengths(self._points)
        first = self._points[: self._along.searchsorted(_START) + 1]
        self._here, _, offset = nearest_on_polyline(first, x, y)
        if abs(offset) > _BESIDE:
            self._here = nearest_on_polyline(self._points, x, y)[0]

    @property
    def length(self) -> float:
        return float(self._along[-1] - self._here)

    def place(self, x: float, y: float) -> tuple[float, float]:
        """How far ahead a point is, and how far aside."""
        along, _, offset = nearest_on_polyline(self._points, x, y)
        return along - self._here, abs(offset)

    def timed(self) -> Floats:
        """Rows of time, x, y, heading and speed. It stays at the first stop, as Autoware does.

        Between two points the acceleration is constant.
        """
        along, (x, y, headings, signed) = self._along, self._rows.T
        is_ahead = along > self._here + _PASSED
        marks = np.r_[self._here, along[is_ahead]]
        speeds = np.r_[np.sqrt(np.interp(self._here, along, signed**2)), abs(signed[is_ahead])]
        stops = np.flatnonzero(speeds[1:] < _STOPPED) + 1
        end = stops[0] + 1 if len(stops) else len(speeds)
        if end == 2 and max(speeds[:2]) < _STOPPED:
            end = 1
        marks, speeds = marks[:end], speeds[:end]
        means = np.maximum(speeds[1:] + speeds[:-1], _STOPPED) / 2
        passed = np.r_[0.0, np.cumsum(np.diff(marks) / means)]
        times = _TIMES if speeds[-1] < _STOPPED else _TIMES[: _TIMES.searchsorted(passed[-1]) or 1]
        before, held = passed.searchsorted(times, "right") - 1, np.minimum(times, passed[-1])
        now = np.interp(held, passed, speeds)
        at = marks[before] + (held - passed[before]) * (speeds[before] + now) / 2
        direction = -1.0 if signed[is_ahead][: end - 1].sum() < 0 else 1.0
        poses = (np.interp(at, along, column) for column in (x, y, np.unwrap(headings)))
        return np.column_stack([times, *poses, direction * now])
