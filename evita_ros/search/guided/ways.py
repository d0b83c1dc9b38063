"""A vehicle's route as a table with a row for each metre, which a rehearsal drives along."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.geometry import Floats
from evita_ros.core.landmarks import landmarks_on
from evita_ros.core.paths import path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import Route
from evita_ros.core.signals import signal_plan

SIGN = -1  # in place of a light's index
_BEYOND = 30  # m after the goal, whose limits and bends are braked for
_USUAL_CHANGE = 60.0  # m


class Way(NamedTuple):
    """Distances count from the start.

    Attributes:
        points: x and y of each leg at each metre, also where the vehicle is on another leg.
        rules: The speed limit and the curvature at each metre.
        changes: For each lane change, where it may begin and where it must have ended.
        stops: For each line, where the front is at it, and its light's index or `SIGN`.
        length: To the goal.
    """

    points: Floats
    rules: Floats
    changes: Floats
    stops: Floats
    length: float


class Course(NamedTuple):
    """A route, its way, and what to add to a distance for the s on each leg's path."""

    route: Route
    way: Way
    shifts: list[float]


def course_of(
    road: RoadMap, start: LanePosition, route: Route, default_limit: float, length: float
) -> Course:
    """For a vehicle of that `length`."""
    paths = [path_along(road, leg.lanes) for leg in route.legs]
    shifts, changes = [paths[0].s_of(start)], []
    for (path, leg), (onward, following) in pairwise(zip(paths, route.legs, strict=True)):
        entry, end = LanePosition(following.lanes[0], 0.0), path.s_of_end(leg.end)
        beside = path.project(*road.point_at(entry), end)[0]
        first = max(beside, shifts[-1])
        middle = (first + min(end, first + _USUAL_CHANGE)) / 2
        x, y, _, _ = frenet.sample(path.line, middle)
        changes.append((first - shifts[-1], end - shifts[-1]))
        there = onward.project(x, y, onward.s_of(entry) + middle - beside)[0]
        shifts.append(there - (middle - shifts[-1]))
    goal = paths[-1].s_of_end(route.legs[-1].end) - shifts[-1]
    metres = np.arange(max(math.ceil(goal), 0) + _BEYOND, dtype=np.float64)
    points, rules = np.empty((len(paths), len(metres), 2)), np.empty((len(metres), 2))
    stops, lights = {}, signal_plan(road).lights
    begins = [0.0, *(first for first, _ in changes)]
    for leg_index, (path, shift, begin) in enumerate(zip(paths, shifts, begins, strict=True)):
        rows = np.clip(np.rint((metres + shift) / frenet.SPACING).astype(int), 0, len(path.s) - 1)
        points[leg_index] = path.line[rows, :2]
        own = metres >= begin
        rules[own, 0] = path.speed_limits(default_limit)[rows[own]]
        rules[own, 1] = np.abs(path.line[rows[own], frenet.CURVATURE])
        end = changes[leg_index][1] if leg_index < len(changes) else goal
        for s, line in landmarks_on(road, path).stops:
            if begin <= (at := s - shift - length / 2) < end and line.kind != "yield_sign":
                # Several lights may share a line, and the lanes of a change may share a sign.
                stops[round(at / 4)] = at, lights.index(line.id) if line.kind == "light" else SIGN
    lines = np.array(sorted(stops.values()), np.float64).reshape(-1, 2)
    way = Way(points, rules, np.array(changes, np.float64).reshape(-1, 2), lines, float(goal))
    return Course(route, way, shifts)


def position_on(road: RoadMap, course: Course, leg: int, distance: float) -> LanePosition:
    path = path_along(road, course.route.legs[leg].lanes)
    return path.position_at(distance + course.shifts[leg])
