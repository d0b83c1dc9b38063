"""The one line that FrenetiX follows: a whole route, with its lane changes blended in."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from evita_ros.core import frenet
from evita_ros.core.frenet import CURVATURE, SPACING
from evita_ros.core.geometry import Floats, arc_lengths
from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import LAST_CHANCE, Leg, Route
from evita_ros.planners.contract import Mission

_BEHIND, _BEYOND = 20.0, 250.0  # m of line before the start and after the goal
_CHANGE_TIME = 5.0  # s at the speed limit, for a lane change that has the room
_USUAL_ROOM = 25.0  # m
_DECELERATION = 2.0  # m/s², for limits and bends ahead
_CHANGE_ACCELERATION = 3.0  # m/s², sideways


class Course(NamedTuple):
    """`line` is a table as in `model.frenet`, and `speeds` has a safe speed for each row."""

    line: Floats
    speeds: Floats
    start: float
    goal: float  # infinite with no route


def course_from(mission: Mission, position: LanePosition, route: Route | None) -> Course:
    """With no route, it follows the lane and stops before the lane ends."""
    road = mission.road
    legs = route.legs if route else (Leg((position.lane,), 0, position),)
    last = path_along(road, legs[-1].lanes)
    end = last.s_of_end(legs[-1].end) if route else last.length
    rows = np.array(list(_rows(road, legs, position, end, mission.default_speed_limit)))
    driven = arc_lengths(rows[:, :2])
    s = np.arange(0.0, driven[-1], SPACING)
    curve = CubicSpline(driven, rows[:, :2])
    (dx, dy), (ddx, ddy) = curve(s, 1).T, curve(s, 2).T
    heading = np.unwrap(np.arctan2(dy, dx))
    line = np.column_stack(
        [curve(s), heading, dx * ddy - dy * ddx, np.cos(heading), np.sin(heading)]
    )

    bend_speeds = np.sqrt(_CHANGE_ACCELERATION / np.maximum(np.abs(line[:, CURVATURE]), 1e-9))
    allowed = np.minimum(np.interp(s, driven, rows[:, 2]), bend_speeds)
    goal = driven[-1] - _BEYOND
    if route is None:
        allowed[s >= goal - LAST_CHANCE] = 0.0
    braked = 2 * _DECELERATION * s
    least_ahead = np.minimum.accumulate((allowed**2 + braked)[::-1])[::-1]
    speeds = np.sqrt(np.maximum(least_ahead - braked, 0.0))
    return Course(line, speeds, _BEHIND, goal if route else math.inf)


def _rows(
    road: RoadMap, legs: Sequence[Leg], position: LanePosition, end: float, default_limit: float
) -> Iterator[tuple[float, float, float]]:
    """x, y and the lane's safe speed, about every metre. Each lane change begins when it can."""
    paths = [path_along(road, leg.lanes) for leg in legs]
    speeds = [path.safe_speeds(default_limit, _DECELERATION, math.inf) for path in paths]

    def row(leg: int, s: float) -> tuple[float, float, float]:
        x, y, _, _ = frenet.sample(paths[leg].line, s)
        return x, y, speeds[leg][frenet.row_at(speeds[leg], s)]

    earliest = paths[0].s_of(position)
    done = earliest - _BEHIND
    for i, (path, onward) in enumerate(itertools.pairwise(paths)):
        entry = LanePosition(legs[i + 1].lanes[0], 0.0)
        beside = path.project(*road.point_at(entry), path.s_of_end(legs[i].end))[0]
        begin = max(earliest, beside)
        limit = path.speed_limits(default_limit)[frenet.row_at(path.line, begin)]
        room = _room_to_change(road, path, legs[i:-1], begin)
        length = max(min(room, _CHANGE_TIME * limit), LAST_CHANCE)
        earliest = onward.s_of(entry)
        for s in _metres(done, begin + length):
            here = row(i, s)
            if s <= begin:
                yield here
                continue
            earliest = onward.project(here[0], here[1], earliest)[0]
            there, u = row(i + 1, earliest), (s - begin) / length
            share = u**3 * (10 - 15 * u + 6 * u**2)
            x, y = (here[k] + share * (there[k] - here[k]) for k in (0, 1))
            yield x, y, min(here[2], there[2])
        done = earliest = onward.project(*row(i, begin + length)[:2], earliest)[0]
    for s in (*_metres(done, end + _BEYOND), end + _BEYOND):
        yield row(len(legs) - 1, s)


def _room_to_change(road: RoadMap, path: ReferencePath, legs: Sequence[Leg], begin: float) -> float:
    """The metres from `begin` for the first leg's lane change, when later ones get as many."""
    end = path.s_of_end(legs[0].end)
    shares = (
        (path.project(*road.point_at(leg.end), end)[0] - begin) / changes
        for changes, leg in enumerate(legs, 1)
    )
    return min(end - begin, max(min(shares), _USUAL_ROOM))


def _metres(first: float, last: float) -> Floats:
    """Even steps of about a metre, without the `last`."""
    return np.linspace(first, last, max(round(last - first), 1), endpoint=False)
