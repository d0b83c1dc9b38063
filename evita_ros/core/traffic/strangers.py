"""What humans expect of the other road users, whose routes they do not know."""

import functools
import math
from collections.abc import Iterator

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, wrap_angle
from evita_ros.core.road import RoadMap, lanes_under
from evita_ros.core.traffic.courses import Course, course_along
from evita_ros.core.traffic.following import FIRM, is_inside, next_hold
from evita_ros.core.traffic.lanes import LIMIT
from evita_ros.core.traffic.scene import WAYS, Records, lay, lay_straight, reach_at
from evita_ros.core.vehicle import STANDING, VehicleState

MARGIN, WIDE_MARGIN = 0.3, 0.6  # m; the second from what is unprotected, or may open a door
_FORESIGHT = 70.0  # m past the end of a stranger's lane
_WALK, _DRIFT = 4.5, 1.2  # s for which a pedestrian, and a vehicle, may go straight on
_ASKEW = 0.7  # rad; a vehicle further off its lane's direction follows none
_STALLED = 80  # steps
_TOWN_SPEED = 14.0  # m/s, where no limit is posted


def place_stranger(
    road: RoadMap,
    i: int,
    state: VehicleState,
    scene: tuple[Records, Records, Records],
    lights: Floats,
    step: int,
    *,
    is_fixed: bool,
) -> None:
    """One that `is_fixed` is plainly parked, or a wreck."""
    keeps_to_lanes = not is_fixed and state.kind not in ("pedestrian", "obstacle")
    margin = MARGIN if keeps_to_lanes and state.is_motor_vehicle else WIDE_MARGIN
    motion = state.x, state.y, state.z, state.heading, state.speed, state.acceleration
    values = *motion, state.length, state.width, margin, _DRIFT if keeps_to_lanes else _WALK
    _place(i, *scene, tuple(map(float, values)), step, is_fixed)
    scene[0][i]["is_cyclist"] = state.kind == "bicycle"
    for at in lanes_under(road, state) if keeps_to_lanes else ():
        for course in _open_courses(road, at.lane):
            _add_way(i, *scene, course.table, at.s, lights)


@functools.lru_cache(maxsize=256)
def _open_courses(road: RoadMap, lane: int) -> tuple[Course, ...]:
    """One through each way out of the next fork."""

    def chains(chain: tuple[int, ...], reach: float, forks: int) -> Iterator[tuple[int, ...]]:
        last = road.lanes[chain[-1]]
        onward = [i for i in last.successors if i not in chain][: None if forks else 1]
        if not onward or (reach <= 0 and not last.is_in_junction):
            yield chain
            return
        for i in onward:
            rest = forks - (len(onward) > 1 and not last.is_in_junction)
            yield from chains((*chain, i), reach - road.lanes[i].length, rest)

    found = zip(chains((lane,), _FORESIGHT, 1), range(WAYS - 1), strict=False)
    return tuple(course_along(road, chain, False) for chain, _ in found)


@compiled
def _place(
    i: int,
    users: Records,
    ways: Records,
    marks: Records,
    values: tuple[float, ...],
    step: int,
    is_fixed: bool,
) -> None:
    user = users[i]
    user.x, user.y, user.z, user.heading, user.speed, user.acceleration = values[:6]
    user.length, user.width, user.margin, seconds = values[6:]
    speed = abs(user.speed)
    is_waiting = user.ways > 1 and (user.free < 25.0 or user.is_inside)
    user.stood = user.idle = user.stood + 1 if speed < STANDING else 0
    user.is_still = is_fixed or (user.stood > _STALLED and not is_waiting)
    if speed > 3.0 or user.stood == 1:
        user.arrival = float(step) if user.stood else math.inf
    user.is_present, user.is_driven, user.is_inside, user.ways = True, False, False, 1
    user.is_changing = user.is_asking = False
    goes_on = speed > 1.0 and user.acceleration > -1.0
    user.room = user.claim = math.inf if goes_on else speed**2 / (2 * FIRM)
    user.free, user.top = 0.0, speed
    lay_straight(marks[i * WAYS], ways[i * WAYS], user, user.speed * seconds)


@compiled
def _add_way(
    i: int,
    users: Records,
    ways: Records,
    marks: Records,
    table: Floats,
    near: float,
    lights: Floats,
) -> None:
    user = users[i]
    s, d = frenet.project(table, user.x, user.y, near)
    turn = wrap_angle(user.heading - frenet.sample(table, s)[2])
    if user.ways == WAYS or abs(turn) > _ASKEW or user.speed < 0.0:
        return
    index, speed = i * WAYS + user.ways, user.speed
    way, straight = ways[index], ways[i * WAYS]
    if user.ways == 1 and abs(math.sin(turn)) * speed < 0.3:  # it follows its lane, bends and all
        straight.count, straight.claim = 1, 0.0
    user.ways += 1
    move = (s, max(3.0 * speed, 15.0), d, 0.0, d if abs(d) < 1.2 else d / 2, math.inf)
    lay(marks[index], way, table, s, move, user.length, reach_at(speed))
    hold, is_sign = next_hold(user, table, s, lights)
    stopping = speed**2 / (2 * FIRM) + 0.3 * speed
    is_held = not is_sign and hold + 2.0 > speed**2 / (2 * FIRM + 2.0)
    way.claim = min(stopping, hold) if is_held else stopping
    user.free = max(user.free, hold if is_held else math.inf)
    user.is_inside |= is_inside(table, s + user.length / 2)
    limit = table[frenet.row_at(table, s), LIMIT]
    user.top = _TOWN_SPEED if math.isnan(limit) else limit
    # One that can no longer stop before a junction will go all the way through it.
    for k in range(1, way.count if speed > 0.5 else 0):
        before = marks[index, k - 1]
        if before.ahead <= way.claim - 1.5 or (k > 1 and before.ahead == way.claim):
            way.claim = way.claim if before.may_stand else max(way.claim, marks[index, k].ahead)
