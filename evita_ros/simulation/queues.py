"""Who was waiting at a light when a run ended, which explains most time-outs in town."""

import math
from collections.abc import Mapping, Sequence
from itertools import takewhile, zip_longest

from evita_ros.core.geometry import to_local
from evita_ros.core.road import RoadMap, lanes_under
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import VehicleState

_WAITING_SPEED = 1.0  # m/s
_GAP = 10.0  # m before a vehicle's front, to the line or to the vehicle ahead
_HALF_LANE = 2.5  # m
_MISSED_GREEN = 50  # steps; who stood through so many is not held by the light


def waiting_at_lights(
    road: RoadMap, frames: Sequence[Frame], routes: Mapping[int, tuple[int, ...]]
) -> set[int]:
    """Of the vehicles with these `routes`, those at a red or yellow light, and their queues."""
    if not routes:
        return set()
    scene = frames[-1].everyone
    others = [
        i for i, one in frames[-1].others.items() if one.kind not in ("pedestrian", "obstacle")
    ]
    slow = [i for i in (*routes, *others) if scene[i].speed < _WAITING_SPEED]
    ways = {i: routes.get(i) or _next_lanes(road, scene[i]) for i in slow}
    waiting = [i for i in slow if _is_held(road, frames, i, ways[i])]
    for leader in (scene[i] for i in waiting):  # the list grows meanwhile
        waiting += [i for i in slow if i not in waiting and _follows(scene[i], leader)]
    return routes.keys() & waiting


def _next_lanes(road: RoadMap, state: VehicleState) -> tuple[int, ...]:
    """For one whose route is not known: its lane, and one that follows."""
    under = (road.lanes[at.lane] for at in lanes_under(road, state))
    return next(((lane.id, *lane.successors[:1]) for lane in under), ())


def _is_held(road: RoadMap, frames: Sequence[Frame], vehicle: int, route: tuple[int, ...]) -> bool:
    state = frames[-1].everyone[vehicle]
    lights = [
        line.id
        for lane, after in zip_longest(route, route[1:])
        for line in road.lanes[lane].stop_lines
        if line.kind == "light"
        and line.holds(after)
        and _is_just_ahead(state, *road.point_at(line.position), _GAP)
    ]

    def is_green(frame: Frame) -> bool:
        return all(frame.lights[light] == "green" for light in lights)

    def has_stood(frame: Frame) -> bool:
        then = frame.vehicles.get(vehicle) or frame.others.get(vehicle)
        return then is not None and then.speed < _WAITING_SPEED

    stood = takewhile(has_stood, reversed(frames))
    return not is_green(frames[-1]) and sum(map(is_green, stood)) < _MISSED_GREEN


def _follows(state: VehicleState, leader: VehicleState) -> bool:
    is_same_way = math.cos(state.heading - leader.heading) > 0
    return is_same_way and _is_just_ahead(state, leader.x, leader.y, _GAP + leader.length / 2)


def _is_just_ahead(state: VehicleState, x: float, y: float, gap: float) -> bool:
    ahead, left = to_local(x - state.x, y - state.y, state.heading)
    return 0 < ahead < state.length / 2 + gap and abs(left) < _HALF_LANE
