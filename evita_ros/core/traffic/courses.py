"""A course: a table with a row every 0.5 m along a chain of lanes, and all that holds there.

It is joined from the lanes' own tables. A `ReferencePath` for each chain that some human happens
to choose would cost more than all their driving.
"""

import functools
import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import COS, CURVATURE, HEADING, SIN, SPACING, X, Y, row_at
from evita_ros.core.geometry import Floats, interp, wrap_angle
from evita_ros.core.landmarks import movement_at
from evita_ros.core.precedence import RANKS, rank_of
from evita_ros.core.road import RoadMap
from evita_ros.core.traffic.lanes import (
    ALONG,
    ENTRY,
    KEEP_CLEAR,
    LIMIT,
    NEXT_STOP,
    RANK,
    SAFE,
    STOP,
    TURN,
    Z,
    lane_of,
    stop_lines_of,
    table_of,
)

NO_STOP, STOP_SIGN = 0.0, -1.0  # in the column STOP; a light is its index there, from 1
_SIGN_REACH = 30.0  # m after a sign that stands at no junction, for which it ranks its lane
_JOINT = 16  # rows on each side, over which a step between two lanes' lines is spread
_BLUR = np.exp(-((np.arange(-8, 9) / 3.0) ** 2) / 2)
_BEND_ACCELERATION = 2.2  # m/s², sideways
_EASING_OFF = 1.4  # m/s², for a limit or a bend
_SPEED_AT_LIGHTS, _LIGHT_APPROACH = 14.0, 45.0  # m/s and m; any yellow then allows a stop or a pass
_AROUND = 5  # rows before and after, whose limit and bend hold too


class Course(NamedTuple):
    """In the finished table, KEEP_CLEAR and NEXT_STOP are the metres to the next such row."""

    lanes: tuple[int, ...]
    starts: tuple[float, ...]  # of the lanes, and their end, in the column ALONG
    table: Floats

    def s_on(self, index: int, s: float) -> float:
        return _s_at(self.table, self.starts[index] + s)

    def along_at(self, s: float) -> float:
        row = min(int(s / SPACING), len(self.table) - 2)
        here, onward = self.table[row : row + 2, ALONG].tolist()
        return float(here + (s / SPACING - row) * (onward - here))


@functools.lru_cache(maxsize=8)
def lights_of(road: RoadMap) -> dict[int, int]:
    """Each light's index, from 1."""
    lights = sorted({line.id for line in road.stop_lines if line.kind == "light"})
    return {light: index for index, light in enumerate(lights, 1)}


@functools.lru_cache(maxsize=512)
def course_along(road: RoadMap, lanes: tuple[int, ...], is_cyclist: bool) -> Course:
    tables = [table_of(road, lane, is_cyclist) for lane in lanes]
    starts = tuple(accumulate((lane_of(road, lane).length for lane in lanes), initial=0.0))
    ends = np.array(list(accumulate(map(len, tables))), np.float64)
    course = Course(lanes, starts, _joined(np.concatenate(tables), ends, np.array(starts)))
    table = course.table

    def row(index: int, s: float) -> int:
        return row_at(table, course.s_on(index, s))

    for index, lane in enumerate(lanes):
        for line in stop_lines_of(road, lane):
            if line.holds(lanes[index + 1] if index + 1 < len(lanes) else None):
                at = row(index, line.position.s)
                table[at : at + round(_SIGN_REACH / SPACING), RANK] = RANKS[line.kind]
                if line.kind != "yield_sign":
                    table[at, STOP] = (
                        lights_of(road)[line.id] if line.kind == "light" else STOP_SIGN
                    )
    for index, lane in enumerate(lanes):
        if lane_of(road, lane).is_in_junction and (way := movement_at(road, lanes, index)):
            rows = table[row(index, min(way.waiting_line, 0.0)) : row(index, way.length) + 1]
            rows[:, KEEP_CLEAR], rows[:, RANK], rows[:, ENTRY] = (
                1.0,
                rank_of(way),
                way.entry_heading,
            )
            rows[:, TURN] = way.is_offside_turn(road.side)
            table[row(index, 0.0) : row(index, way.waiting_line), KEEP_CLEAR] = 0.0
    _look_ahead(table)
    return course


@compiled
def _s_at(table: Floats, along: float) -> float:
    low, high = 0, len(table) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table[middle, ALONG] <= along else (low, middle)
    span = max(table[high, ALONG] - table[low, ALONG], 1e-9)
    return float((low + min(max((along - table[low, ALONG]) / span, 0.0), 1.0)) * SPACING)


@compiled
def _blurred(values: Floats) -> Floats:
    """Beyond its ends the line is mirrored, and so stays straight there."""
    last, reach = len(values) - 1, len(_BLUR) // 2
    blurred, weights = np.empty(len(values)), 0.0
    for weight in _BLUR:
        weights += weight
    for i in range(len(values)):
        total = 0.0
        for k in range(i - reach, i + reach + 1):
            value = values[min(max(k, 0), last)]
            if k < 0 or k > last:
                value = 2 * value - values[min(-k, last) if k < 0 else max(2 * last - k, 0)]
            total += _BLUR[k - i + reach] * value
        blurred[i] = total / weights
    return blurred


@compiled
def _smooth(rows: Floats, count: int, column: int) -> None:
    """What the blur takes away is blurred and put back, which leaves arcs as they are."""
    values = np.empty(count)
    for i in range(count):
        values[i] = rows[i, column]
    once = _blurred(values)
    twice = _blurred(once)
    for i in range(count):
        rows[i, column] = 2 * once[i] - twice[i]


@compiled
def _joined(rows: Floats, ends: Floats, starts: Floats) -> Floats:
    """One table from the lanes' `rows`, which it spoils. Each lane's stop before its `ends`."""
    count = 0
    for lane in range(len(ends)):
        first = int(ends[lane - 1]) if lane else 0
        for column in (X, Y) if lane else (Z, Z):
            step = rows[first, column] - rows[count - 1, column] if lane else 0.0
            behind, ahead = min(_JOINT, count), min(_JOINT, int(ends[lane]) - first - 1)
            for k in range(1 - behind, ahead):
                u = (k + behind) / (behind + ahead)
                share = u * u * (3 - 2 * u)
                if k <= 0:
                    rows[count - 1 + k, column] += step * share
                else:
                    rows[first + k, column] -= step * (1 - share)
        for i in range(first + (lane > 0), int(ends[lane])):
            for column in range(rows.shape[1]):
                rows[count, column] = rows[i, column]
            rows[count, ALONG] += starts[lane]
            count += 1
    _smooth(rows, count, X)
    _smooth(rows, count, Y)
    driven, numbers = np.zeros(count), np.zeros(count)
    for i in range(1, count):
        dx, dy = rows[i, X] - rows[i - 1, X], rows[i, Y] - rows[i - 1, Y]
        driven[i], numbers[i] = driven[i - 1] + max(math.sqrt(dx * dx + dy * dy), 1e-9), i
    table = np.empty((max(int(driven[-1] / SPACING) + 1, 2), rows.shape[1]))
    for i in range(len(table)):
        at = min(interp(i * SPACING, driven, numbers), count - 1.000001)
        k = int(at)
        for column in range(rows.shape[1]):
            table[i, column] = rows[int(at + 0.5), column]
        for column in (X, Y, Z, ALONG):
            table[i, column] = rows[k, column] + (at - k) * (rows[k + 1, column] - rows[k, column])
    _add_directions(table)
    return table


@compiled
def _add_directions(table: Floats) -> None:
    last = len(table) - 1
    for i in range(len(table)):
        before, after = max(i - 1, 0), min(i + 1, last)
        dx, dy = table[after, X] - table[before, X], table[after, Y] - table[before, Y]
        heading, length = math.atan2(dy, dx), max(math.sqrt(dx * dx + dy * dy), 1e-9)
        if i:
            heading = table[before, HEADING] + wrap_angle(heading - table[before, HEADING])
        table[i, HEADING] = table[i, ENTRY] = heading
        table[i, COS], table[i, SIN] = dx / length, dy / length
    for i in range(len(table)):
        before, after = max(i - 2, 0), min(i + 2, last)
        turn = table[after, HEADING] - table[before, HEADING]
        table[i, CURVATURE] = turn / ((after - before) * SPACING)


@compiled
def _look_ahead(table: Floats) -> None:
    to_clear = to_stop = math.inf
    for i in range(len(table) - 1, -1, -1):
        to_clear = 0.0 if table[i, KEEP_CLEAR] else to_clear + SPACING
        to_stop = 0.0 if table[i, STOP] != NO_STOP else to_stop + SPACING
        table[i, KEEP_CLEAR], table[i, NEXT_STOP] = to_clear, to_stop


@compiled
def set_speeds(table: Floats, default_limit: float, eagerness: float, top_speed: float) -> None:
    """Fills the column SAFE, from which easing off meets each limit, bend and light."""
    wanted, light = np.empty(len(table)), math.inf
    for i in range(len(table) - 1, -1, -1):
        limit = default_limit if math.isnan(table[i, LIMIT]) else table[i, LIMIT]
        bend = math.sqrt(_BEND_ACCELERATION / max(abs(table[i, CURVATURE]), 1e-9))
        light = 0.0 if table[i, STOP] > 0 else light + SPACING
        wanted[i] = min(limit * eagerness, top_speed, bend)
        if light < _LIGHT_APPROACH:
            wanted[i] = min(wanted[i], _SPEED_AT_LIGHTS)
    speed = math.inf
    for i in range(len(table) - 1, -1, -1):
        speed = math.sqrt(speed * speed + 2 * _EASING_OFF * SPACING)
        for k in range(max(i - _AROUND, 0), min(i + _AROUND + 1, len(table))):
            speed = min(speed, wanted[k])
        table[i, SAFE] = speed
