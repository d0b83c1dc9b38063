"""How far a campaign's vehicles go and how long they are given, so that most of them arrive."""

import math

import numpy as np

from apollo_bridge.mapmodel.signals import ALL_RED_STEPS, YELLOW_STEPS
from evita_ros.core.frenet import SPACING
from evita_ros.core.landmarks import landmarks_on
from evita_ros.core.paths import path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.route_speeds import route_speeds
from evita_ros.core.routes import Route, find_route
from evita_ros.core.signals import signal_plan
from evita_ros.core.vehicle import STEP
from evita_ros.search.placement import Placer, pick
from evita_ros.search.settings import SearchSettings

_DRAWS = 24
_MOST = 0.75  # of the routes
_SHORTER_ROUTES = (400.0, 300.0, 200.0, 150.0, 100.0)  # m
_LONGEST_DRIVE = 40.0  # s on a free road; by then the vehicles have parted
_LONGEST_RUN, _ROUND = 1200, 100  # steps
_ACCELERATION = 1.5  # m/s², and as much for braking
_SLOWEST = 1.0  # m/s
_IN_TRAFFIC = 1.2  # times the time on a free road
_STOP, _GIVING_WAY = 6.0, 3.0  # s lost at a line, and in a junction
_RED_SHARE = 0.7  # of a light's red time, which few have to wait out in full


def sized(road: RoadMap, settings: SearchSettings, *, may_shorten: bool) -> dict[str, float]:
    """What must change for most routes to be driven in time: `max_steps`, and the routes' length.

    It is reckoned from the map alone, so that every planner gets the same.
    """
    changes: dict[str, float] = {}
    driving, needed = _usual_times(road, settings)
    for length in _SHORTER_ROUTES if may_shorten else ():
        if driving > _LONGEST_DRIVE and length >= 2 * settings.min_goal_distance:
            changes = {"max_route_length": length}
            driving, needed = _usual_times(road, settings.model_copy(update=changes))
    steps = min(math.ceil(needed / STEP / _ROUND) * _ROUND, _LONGEST_RUN)
    return changes | {"max_steps": max(steps, settings.max_steps)}


def _usual_times(road: RoadMap, settings: SearchSettings) -> tuple[float, float]:
    """The seconds within which most routes are driven on a free road, and with all waits."""
    placer, rng, times = Placer(road, settings), np.random.default_rng(0), []
    for _ in range(_DRAWS):
        start = placer.random_position(rng)
        goal = pick(placer.goals_from(start), rng)
        route = find_route(road, start, goal, settings.lane_change_room)
        if route and route.length >= settings.min_goal_distance:
            driving, waiting = _times(road, settings, start, route)
            times.append((driving, _IN_TRAFFIC * driving + waiting))
    driving, needed = np.quantile(times or [(0.0, 0.0)], _MOST, axis=0).tolist()
    return driving, needed


def _times(
    road: RoadMap, settings: SearchSettings, start: LanePosition, route: Route
) -> tuple[float, float]:
    """Of driving it on a free road, and of waiting on it."""
    limits, waiting = [], 0.0
    for i, leg in enumerate(route.legs):
        path = path_along(road, leg.lanes)
        first = path.s_of(LanePosition(leg.lanes[0], 0.0) if i else start)
        if i:
            first = path.project(*road.point_at(route.legs[i - 1].end), first)[0]
        last = path.s_of_end(leg.end)
        _, speeds = route_speeds(road, route.legs[i:], settings.default_speed_limit, _ACCELERATION)
        limits.append(speeds[(first <= path.s) & (path.s < last)])
        marks = landmarks_on(road, path)
        # Several lights may share a line.
        lines = {round(s): line for s, line in marks.stops if first <= s < last}.values()
        waiting += _STOP * sum(line.kind != "yield_sign" for line in lines)
        waiting += sum(_red_time(road, settings, on.id) for on in lines if on.kind == "light")
        waiting += _GIVING_WAY * sum(first <= s < last for s, _ in marks.passages)
    allowed = np.concatenate([[settings.min_start_speed], *limits])
    gain = 2 * _ACCELERATION * SPACING * np.arange(len(allowed))
    speeds = np.sqrt(np.maximum(np.minimum.accumulate(allowed**2 - gain) + gain, _SLOWEST**2))
    return float((SPACING / speeds).sum()), waiting


def _red_time(road: RoadMap, settings: SearchSettings, light: int) -> float:
    cycles = signal_plan(road).cycles
    phases = next(len(one) for one in cycles if any(light in g for phase in one for g in phase))
    green = (settings.min_green_steps + settings.max_green_steps) / 2
    return _RED_SHARE * (phases * (green + YELLOW_STEPS + ALL_RED_STEPS) - green) * STEP
