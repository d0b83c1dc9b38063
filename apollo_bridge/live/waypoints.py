"""Points on Apollo's own centre lines, along which its router measures."""

import math
from collections.abc import Iterable

import numpy as np

from apollo_bridge.hdmap import polylines
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.live.messages import Waypoint

# Apollo's lengths are single precision in places, and it finds no route from beyond a lane's end.
_INSET = 0.01  # m


def waypoint_at(hd_map: HdMap, lane: str, share: float) -> Waypoint:
    return _along(hd_map, lane, share * polylines.length(hd_map.centre_lines[lane]))


def waypoint_near(hd_map: HdMap, lanes: Iterable[str], x: float, y: float) -> Waypoint:
    """On the nearest of `lanes`; of equally near ones, the first."""
    point = np.array([x, y])
    found = (_along(hd_map, i, polylines.project(hd_map.centre_lines[i], point)) for i in lanes)
    return min(found, key=lambda near: round(math.hypot(near.x - x, near.y - y), 2))


def _along(hd_map: HdMap, lane: str, s: float) -> Waypoint:
    line = hd_map.centre_lines[lane]
    s = max(min(s, min(polylines.length(line), hd_map.stated_lengths[lane]) - _INSET), 0.0)
    (x, y), (east, north) = polylines.points_at(line, s), polylines.direction_at(line, s)
    return Waypoint(lane, s, float(x), float(y), math.atan2(north, east))
