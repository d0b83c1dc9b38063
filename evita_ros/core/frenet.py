"""Positions along (s) and left of (d) a reference line.

A line is a table with one row every `SPACING` metres. Past its ends it goes straight on.
"""

import math

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, wrap_angle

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
def project_anywhere(line: Floats, x: float, y: float) -> tuple[float, float]:
    """s and d of a point, where the line comes nearest to it."""
    least, nearest = math.inf, 0
    for i in range(len(line)):
        squared = (x - line[i, X]) ** 2 + (y - line[i, Y]) ** 2
        if squared < least:
            least, nearest = squared, i
    return project(line, x, y, nearest * SPACING)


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


@compiled
def all_to_world(line: Floats, table: Floats) -> Floats:
    """Rows of x, y and heading, from rows of s, d and dd/ds."""
    s, d, slope = table[0], table[1], table[2]
    poses = np.empty_like(table)
    for i in range(len(s)):
        x, y, heading, _ = to_world(line, s[i], d[i], slope[i])
        poses[0, i], poses[1, i], poses[2, i] = x, y, wrap_angle(heading)
    return poses


@compiled
def lateral_of(
    line: Floats, s: float, d: float, heading: float, curvature: float
) -> tuple[float, float, float]:
    """dd/ds, d²d/ds² and the metres driven for each of s, of a vehicle at (s, d)."""
    _, _, line_heading, line_curvature = sample(line, s)
    scale = max(1.0 - line_curvature * d, 0.1)
    slope = scale * math.tan(min(max(wrap_angle(heading - line_heading), -1.2), 1.2))
    stretch = math.hypot(scale, slope)
    bend = (curvature * stretch**3 - line_curvature * (stretch**2 + slope**2)) / scale
    return slope, bend, stretch


@compiled
def steer(
    line: Floats,
    start: tuple[float, float, float, float],
    distances: Floats,
    length: float,
) -> Floats:
    """Rows of x, y and heading after each distance, on a quintic that is on the line in `length`.

    `start` is s, d, the heading and the curvature.
    """
    s, d, heading, curvature = start
    slope, bend, stretch = lateral_of(line, s, d, heading, curvature)
    # d = (1 - u)³ (a + b u + c u²), where u is the share of `length` that has been passed.
    a, b = d, 3 * d + slope * length
    c = bend * length**2 / 2 + 3 * b - 3 * a
    poses, passed, driven = np.empty((3, len(distances))), 0.0, 0.0
    for i in range(len(distances)):
        passed += (distances[i] - driven) / stretch
        driven, u = distances[i], min(passed / length, 1.0)
        rest, part = 1 - u, a + u * (b + u * c)
        slope = rest**2 * (rest * (b + 2 * c * u) - 3 * part) / length
        x, y, heading, stretch = to_world(line, s + passed, rest**3 * part, slope)
        poses[0, i], poses[1, i], poses[2, i] = x, y, wrap_angle(heading)
    return poses
