"""Positions along (s) and left of (d) a reference line.

A line is a table with one row every `SPACING` metres. Past its ends it goes straight on.
"""

import math

from evita_ros.model.compiled import compiled
from evita_ros.model.geometry import Floats

SPACING = 0.5  # m
X, Y, HEADING, CURVATURE, COS, SIN = range(6)


@compiled
def row_at(table: Floats, s: float) -> int:
    """The index of the row nearest to `s`, in a line or in any table that goes with one."""
    return min(max(int(s / SPACING + 0.5), 0), len(table) - 1)


@compiled
def sample(line: Floats, s: float) -> tuple[float, float, float, float]:
    """x, y, heading and curvature at `s`."""
    i = min(max(math.floor(s / SPACING), 0), len(line) - 2)
    u = min(max(s / SPACING - i, 0.0), 1.0)
    beyond = s - (i + u) * SPACING
    # Cubic Hermite weights: a chord would disagree with the heading in tight turns.
    far = u * u * (3 - 2 * u)
    near_slope = u * (1 - u) ** 2 * SPACING + min(beyond, 0.0)
    far_slope = u * u * (u - 1) * SPACING + max(beyond, 0.0)
    x = line[i, X] + far * (line[i + 1, X] - line[i, X])
    y = line[i, Y] + far * (line[i + 1, Y] - line[i, Y])
    return (
        x + near_slope * line[i, COS] + far_slope * line[i + 1, COS],
        y + near_slope * line[i, SIN] + far_slope * line[i + 1, SIN],
        line[i, HEADING] + u * (line[i + 1, HEADING] - line[i, HEADING]),
        line[i, CURVATURE] + u * (line[i + 1, CURVATURE] - line[i, CURVATURE]),
    )


@compiled
def _ahead_of_row(line: Floats, i: int, x: float, y: float) -> float:
    return float((x - line[i, X]) * line[i, COS] + (y - line[i, Y]) * line[i, SIN])


@compiled
def project(line: Floats, x: float, y: float, near: float) -> tuple[float, float]:
    """s and d of a point, searching from s = `near`, since a line can pass a place twice."""
    i = row_at(line, near)
    while i > 0 and _ahead_of_row(line, i, x, y) < 0.0:
        i -= 1
    while i < len(line) - 1 and _ahead_of_row(line, i + 1, x, y) >= 0.0:
        i += 1
    along = _ahead_of_row(line, i, x, y)
    left = (y - line[i, Y]) * line[i, COS] - (x - line[i, X]) * line[i, SIN]
    if along < 0.0 or i == len(line) - 1:
        return i * SPACING + along, left
    passed = SPACING * along / (along - _ahead_of_row(line, i + 1, x, y))
    return i * SPACING + passed, left - line[i, CURVATURE] * passed * (along - passed / 2)


@compiled
def to_world(line: Floats, s: float, d: float, slope: float) -> tuple[float, float, float, float]:
    """x, y and heading at (s, d) with dd/ds = `slope`, and the metres driven for each of s."""
    x, y, heading, curvature = sample(line, s)
    scale = 1.0 - curvature * d
    return (
        x - d * math.sin(heading),
        y + d * math.cos(heading),
        heading + math.atan2(slope, scale),
        math.hypot(slope, scale),
    )
