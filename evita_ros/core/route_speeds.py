"""How fast a route may be driven, with the lanes after each lane change in mind."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from evita_ros.core.geometry import Floats
from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import LAST_CHANCE, Leg


def route_speeds(
    road: RoadMap, legs: Sequence[Leg], default_limit: float, deceleration: float
) -> tuple[Floats, Floats]:
    """Safe speeds along the first leg's path: before its lane change, and once that is under way.

    Before it, the vehicle must be able to stop and wait for a gap.
    """
    leg, path = legs[0], path_along(road, legs[0].lanes)
    changing = _free_speeds(path, default_limit, deceleration)
    if not leg.side:
        return changing.copy(), changing.copy()
    end, next_path = path.s_of_end(leg.end), path_along(road, legs[1].lanes)
    first = next_path.s_of(LanePosition(legs[1].lanes[0], 0.0))
    beside = path.s - end + next_path.project(*road.point_at(leg.end), first)[0]
    onward = route_speeds(road, legs[1:], default_limit, deceleration)[0]
    squared = np.interp(np.maximum(beside, first), next_path.s, onward) ** 2
    onward = np.sqrt(squared + 2 * deceleration * np.maximum(first - beside, 0.0))
    changing = np.where(path.s < end, np.minimum(changing, onward), onward)
    waiting = path.safe_speeds(default_limit, deceleration, end - LAST_CHANCE)
    return np.minimum(waiting, changing), changing


@functools.lru_cache(maxsize=512)
def _free_speeds(path: ReferencePath, default_limit: float, deceleration: float) -> Floats:
    speeds = path.safe_speeds(default_limit, deceleration, math.inf)
    speeds.setflags(write=False)
    return speeds
