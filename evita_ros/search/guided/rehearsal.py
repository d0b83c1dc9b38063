"""A cheap stand-in for a run: each vehicle drives its route as if it were alone."""

import cmath
import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents.av import AV
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, boxes_overlap, wrap_angle
from evita_ros.core.paths import path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.route_speeds import route_speeds
from evita_ros.core.routes import Route, find_route, pass_on_one_level
from evita_ros.core.scenario import start_state
from evita_ros.core.vehicle import STEP
from evita_ros.search.settings import SearchSettings
from evita_ros.search.shapes import av_spec

Size: TypeAlias = tuple[float, float]
X, Y, HEADING, SPEED, IS_CHANGING = range(5)
_MOST_STEPS = 120
_ACCELERATION, _BRAKING = 2.0, 2.0  # m/s²
_CHANGE_TIME, _SHORTEST_CHANGE = 3.0, 15.0  # s and m for a lane change


class Meeting(NamedTuple):
    """Two rehearsed vehicles touch. `speed` and `angle` are relative; `slower` is one's speed."""

    x: float
    y: float
    speed: float
    angle: float
    slower: float
    lane_changers: int


class Rehearsal:
    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self._road, self._settings = road, settings
        self.steps = min(_MOST_STEPS, settings.max_steps)
        self._route = functools.lru_cache(maxsize=1024)(self._route)  # type: ignore[method-assign]
        self._course = functools.lru_cache(maxsize=1024)(self._course)  # type: ignore[method-assign]

    def meetings(self, av: AV, others: Iterable[AV]) -> list[Meeting]:
        """Where it first touches each of those that it does. All the AVs are valid."""
        return [meeting for other in others if (meeting := self._meeting(av, other))]

    def meetings_among(self, avs: Sequence[AV]) -> list[Meeting]:
        return [met for i, av in enumerate(avs) for met in self.meetings(av, avs[:i])]

    def _meeting(self, one: AV, other: AV) -> Meeting | None:
        (first, size), (second, its_size) = self._course(one), self._course(other)
        step = _first_touch(first, second, size, its_size)
        if step < 0:
            return None
        a, b = first[step].tolist(), second[step].tolist()
        own, theirs = self._route(one).lanes, self._route(other).lanes
        if not pass_on_one_level(self._road, own, theirs, a[X], a[Y]):
            return None
        return Meeting(
            x=(a[X] + b[X]) / 2,
            y=(a[Y] + b[Y]) / 2,
            speed=abs(cmath.rect(a[SPEED], a[HEADING]) - cmath.rect(b[SPEED], b[HEADING])),
            angle=abs(wrap_angle(a[HEADING] - b[HEADING])),
            slower=min(a[SPEED], b[SPEED]),
            lane_changers=int(a[IS_CHANGING] + b[IS_CHANGING]),
        )

    def _route(self, av: AV) -> Route:
        route = find_route(self._road, av.start, av.goal, self._settings.lane_change_room)
        assert route  # only valid AVs are rehearsed
        return route

    def _course(self, av: AV) -> tuple[Floats, Size]:
        """A row for each step, until the goal. It changes lanes early, and stops for nothing."""
        road, settings, route = self._road, self._settings, self._route(av)
        state = av_spec(av).shaped(start_state(road, 0, av, route, settings))
        path = path_along(road, route.legs[0].lanes)
        limits = route_speeds(road, route.legs, settings.default_speed_limit, _BRAKING)[1]
        s = path.s_of(av.start)
        driven, speeds = _pace(limits, s, av.speed, av.start_step, route.length, self.steps)
        poses = path.steer(state, driven, _SHORTEST_CHANGE, s)
        course = np.column_stack([*poses, speeds, np.zeros_like(speeds)])
        free_from = 0.0
        for leg in route.legs[1:]:
            path = path_along(road, leg.lanes)
            begin = path.s_of(LanePosition(leg.lanes[0], 0.0))
            k, s = _beside(path.line, begin, course, int(np.searchsorted(driven, free_from)))
            if k == len(course):
                break
            x, y, heading, speed = course[k, :IS_CHANGING].tolist()
            within = max(_CHANGE_TIME * speed, _SHORTEST_CHANGE)
            there = replace(state, x=x, y=y, heading=heading)
            course[k:, :SPEED] = np.transpose(path.steer(there, driven[k:] - driven[k], within, s))
            course[k:, IS_CHANGING] = driven[k:] < driven[k] + within
            free_from = driven[k] + 0.8 * within
        return course, (float(state.length), float(state.width))


@compiled
def _pace(limits: Floats, s: float, speed: float, delay: int, length: float, steps: int) -> Floats:
    rows, driven = np.empty((2, steps)), 0.0
    for k in range(steps):
        rows[0, k], rows[1, k] = driven, speed
        if driven >= length:
            return rows[:, : k + 1].copy()
        limit = limits[frenet.row_at(limits, s + driven)] if k >= delay else 0.0
        speed = max(min(speed + _ACCELERATION * STEP, limit), speed - 2 * _BRAKING * STEP, 0.0)
        driven += speed * STEP
    return rows


@compiled
def _beside(line: Floats, begin: float, course: Floats, first: int) -> tuple[int, float]:
    """The first step, from `first` on, at which a course is past `begin` of `line`; and its s."""
    for k in range(first, len(course)):
        s, _ = frenet.project(line, course[k, X], course[k, Y], begin)
        if s >= begin:
            return k, s
    return len(course), begin


@compiled
def _first_touch(one: Floats, other: Floats, size: Size, its: Size) -> int:
    reach = (size[0] + size[1] + its[0] + its[1]) / 2
    for k in range(min(len(one), len(other))):
        a, b = one[k], other[k]
        if math.hypot(a[X] - b[X], a[Y] - b[Y]) < reach and boxes_overlap(
            (a[X], a[Y], a[HEADING], size[0], size[1]), (b[X], b[Y], b[HEADING], its[0], its[1])
        ):
            return k
    return -1
