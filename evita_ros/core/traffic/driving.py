"""One step of all humans: look, claim, steer, and move."""

import math

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import SPACING, row_at
from evita_ros.core.geometry import Floats, wrap_angle
from evita_ros.core.traffic.claims import extend_claim, heed_stranger, wanted_claim, withdraw_claim
from evita_ros.core.traffic.following import (
    FIRM,
    SHORT_OF_LINE,
    is_inside,
    look_ahead,
    next_hold,
    to_stop,
)
from evita_ros.core.traffic.lanes import SAFE, Z
from evita_ros.core.traffic.scene import (
    STRAIGHT,
    WAYS,
    Record,
    Records,
    lateral,
    lay,
    move_of,
    reach_at,
)
from evita_ros.core.traffic.steering import try_change, try_pass
from evita_ros.core.vehicle import STANDING, STEP

# A `request` is a side to change lanes to, or one of these.
RENEW, GIVE_UP, LEAVE = 2, 3, 4
_FULL_STOP, _AT_THE_SIGN = 6, 5.0  # steps, and m
_WAIT_FOR_A_GAP = 70  # steps, while nobody there moves
_GLANCES = 4  # steps between two looks for a gap
_JERK = 5.0  # m/s³, unless it is urgent
_SLOWER = 2.5  # m/s below what a driver would like, at which it wants to get past


@compiled
def put(user: Record, table: Floats) -> None:
    """Sets a human's pose from its place on its course."""
    d, slope = lateral(move_of(user), user.s)
    user.x, user.y, heading, _ = frenet.to_world(table, user.s, d, slope)
    row = min(int(user.s / SPACING), len(table) - 2)
    user.z = table[row, Z] + (user.s / SPACING - row) * (table[row + 1, Z] - table[row, Z])
    user.heading = wrap_angle(heading)


@compiled
def _lay_own(i: int, user: Record, ways: Records, marks: Records, table: Floats) -> None:
    own = i * WAYS
    reach = min(max(reach_at(user.speed), user.claim), user.leave - user.s + 4.0)
    lay(marks[own], ways[own], table, user.s, move_of(user), user.length, reach)
    user.ways, ways[own].claim = 1, user.claim
    if user.is_changing:
        lay(marks[own + 1], ways[own + 1], table, user.s, STRAIGHT, user.length, reach)
        user.ways, ways[own + 1].claim = 2, user.claim
    user.is_inside = is_inside(table, user.s + user.length / 2)
    user.top = table[row_at(table, user.s), SAFE]


@compiled
def _neighbours(users: Records, ways: Records, marks: Records) -> tuple[Records, Records]:
    """For each, those whose ways may touch its own, by the rectangles round them; and how many."""
    count = len(users)
    west, east = np.full(count, math.inf), np.full(count, -math.inf)
    south, north = np.full(count, math.inf), np.full(count, -math.inf)
    for i in range(count):
        user = users[i]
        for index in range(i * WAYS, i * WAYS + user.ways * user.is_present):
            pad = (
                (user.length + user.width) / 2 + 2 * ways[index].spacing + 1.0 + 4 * user.is_asking
            )
            for k in range(0, ways[index].count + 3, 4):
                mark = marks[index, min(k, ways[index].count - 1)]
                west[i], east[i] = min(west[i], mark.x - pad), max(east[i], mark.x + pad)
                south[i], north[i] = min(south[i], mark.y - pad), max(north[i], mark.y + pad)
        user.west, user.east, user.south, user.north = west[i], east[i], south[i], north[i]
    near, counts = np.empty((count, count), np.int32), np.zeros(count, np.int32)
    for i in range(count):
        for j in range(i + 1, count):
            in_x = (west[i] < east[j]) & (west[j] < east[i])
            if in_x & (south[i] < north[j]) & (south[j] < north[i]):
                near[i, counts[i]], near[j, counts[j]] = j, i
                counts[i] += 1
                counts[j] += 1
    return near, counts


@compiled
def _hold(user: Record, table: Floats, lights: Floats, step: int) -> float:
    """The way to where it must wait. Also keeps count of its stops."""
    hold, is_sign = next_hold(user, table, user.s, lights)
    is_standing = user.speed < STANDING / 2
    user.stood = user.stood + 1 if is_standing and (is_sign or hold > _AT_THE_SIGN) else 0
    user.idle = min(user.idle + 1, user.stood)
    if user.speed > 3.0 or (hold <= _AT_THE_SIGN and not is_sign):
        user.arrival = math.inf
    elif user.stood > 2 and user.limit > user.claim + 1.5:
        user.arrival = min(user.arrival, step)
    if is_sign and hold < _AT_THE_SIGN and user.stood >= _FULL_STOP:
        user.signs_passed = user.s + hold + user.length / 2 + SHORT_OF_LINE + 3.0
        user.stood, user.arrival = 1, float(step)
    return hold


@compiled
def _steer(
    i: int,
    users: Records,
    ways: Records,
    marks: Records,
    table: Floats,
    follows: Records,
    hold: float,
    side: int,
) -> None:
    user = users[i]
    user.is_asking = False
    is_due = user.side != 0 and user.wait - user.s < max(120.0, 12.0 * user.speed)
    if is_due:
        try_change(i, user.side, users, ways, marks, table, follows, hold)
    if user.leader < 0 or user.is_changing or user.gap > 20.0 + 3.5 * user.speed:
        return
    leader = users[user.leader]
    is_slow = leader.speed < user.top - _SLOWER and leader.acceleration < 0.3 and leader.room > 40.0
    if not (leader.is_still or (is_slow and not is_due and not user.is_cyclist)):
        return
    # What stands may be passed on either side, and within the lane rather than in another.
    for attempt in range(4 if leader.is_still else 2):
        if user.is_changing or user.is_asking or user.move_back < math.inf:
            break
        to = -side if attempt < 2 else side
        if attempt % 2:
            try_change(i, to, users, ways, marks, table, follows, hold)
        else:
            try_pass(i, to, users, ways, marks, table, follows, hold)


@compiled
def _accelerate(user: Record, table: Floats, hold: float) -> None:
    speed = user.speed
    wanted = max(table[row_at(table, user.s + speed * 0.3), SAFE], 0.1)
    free = user.pull * (1 - (speed / wanted) ** 4)
    if speed > wanted:
        free = max((wanted - speed) / 0.3, -2.5)
    aim = min(free, user.following, to_stop(speed, hold))
    if user.claim < wanted_claim(speed):
        aim = min(aim, to_stop(speed, user.claim))
    if aim > user.acceleration:
        aim = min(aim, max(user.acceleration, -1.0 if speed > 1.0 else 0.0) + _JERK * STEP)
    elif aim > -2.2 and min(user.claim, user.gap) > 3.0:
        aim = max(aim, user.acceleration - _JERK * STEP)
    if speed < 0.05 and aim < 0.2:  # nobody creeps for the last inches
        aim = -speed / STEP
    user.acceleration = max(aim, -user.braking, -speed / STEP)


@compiled
def _move(user: Record, table: Floats) -> None:
    speed = max(user.speed + user.acceleration * STEP, 0.0)
    driven, heading = (user.speed + speed) / 2 * STEP, user.heading
    d, slope = lateral(move_of(user), user.s)
    along = driven / max(frenet.to_world(table, user.s, d, slope)[3], 0.3)
    user.s, user.claim, user.speed = user.s + along, max(user.claim - along, 0.0), speed
    if user.s >= user.move_back + user.move_length:
        user.move_d = user.move_to = 0.0
        user.move_back = math.inf
    put(user, table)
    if driven > 1e-3:
        user.curvature = wrap_angle(user.heading - heading) / driven
    if user.request:
        return
    user.is_changing &= user.s < user.move_from + user.move_length
    is_stranded = (
        user.idle > (_WAIT_FOR_A_GAP if user.is_asking else 2 * _GLANCES)
        and user.s > user.wait - 3.0
    )
    if user.s >= user.leave:
        user.request = LEAVE
    elif user.s + max(reach_at(speed), user.claim) > user.renew:
        user.request = RENEW
    elif not user.is_changing and (is_stranded or user.s > user.wait + 3.0):
        user.request = GIVE_UP


@compiled
def drive(
    step: int,
    users: Records,
    ways: Records,
    marks: Records,
    tables: Floats,
    lights: Floats,
    side: int,
) -> None:
    """Moves the humans, who come first among the `users`. The strangers' ways have been laid."""
    for i in range(len(tables)):
        if users[i].is_driven:
            _lay_own(i, users[i], ways, marks, tables[i, : users[i].rows])
    near, counts = _neighbours(users, ways, marks)
    follows = np.zeros((len(users), len(users)), np.uint8)
    for i in range(len(users)):
        user = users[i]
        if user.is_present and (user.is_driven or user.ways > 1):
            look_ahead(i, users, ways, marks, near[i, : counts[i]], follows)
            if not user.is_driven:
                user.free, user.room = min(user.free, user.limit), min(user.room, user.limit)
                user.room = max(user.room, user.speed**2 / (4 * FIRM))
    for i in range(len(tables)):
        user, own = users[i], i * WAYS
        if not user.is_driven:
            continue
        table, others = tables[i, : user.rows], near[i, : counts[i]]
        hold = _hold(user, table, lights, step)
        is_settled = user.s >= user.move_from + user.move_length and user.move_back == math.inf
        user.pause = max(user.pause - 1, 0)
        is_glancing, was_free = (step + user.id) % _GLANCES == 0, user.free
        if is_glancing and is_settled and not user.pause:
            _steer(i, users, ways, marks, table, follows, hold, side)
        to_wait = user.wait - user.s
        if user.move_back == math.inf and user.speed**2 < 2 * FIRM * (to_wait + 2.0):
            hold = min(hold, max(to_wait, user.speed**2 / (2 * FIRM)))
        user.claim, user.free = min(user.claim, hold), max(min(hold, user.limit), 0.0)
        if user.claim > user.limit + 2.5 and user.move_back == math.inf:
            withdraw_claim(user, marks, own, ways[own].count, user.limit)
        for j in others:
            if not (users[j].is_driven or users[j].is_still or follows[i, j] or follows[j, i]):
                heed_stranger(i, j, users, ways, marks)
        if user.stood < _GLANCES or user.acceleration > 0.0 or is_glancing:
            extend_claim(i, users, ways, marks, others, follows, hold, side)
        else:
            user.free = min(user.free, was_free)
        ways[own].claim = user.claim
        user.room = user.claim if user.claim < wanted_claim(user.speed) else user.free
    for i in range(len(tables)):
        user = users[i]
        if user.is_driven:
            table = tables[i, : user.rows]
            _accelerate(user, table, next_hold(user, table, user.s, lights)[0])
            _move(user, table)
