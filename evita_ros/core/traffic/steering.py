"""Changing lanes, and passing within the lane or across its offside edge."""

import math

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import CURVATURE, HEADING, SPACING, row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.levels import HEADROOM
from evita_ros.core.traffic.claims import ALL, NOBODY, REFUSED, verdict_on
from evita_ros.core.traffic.following import FIRM, to_follow
from evita_ros.core.traffic.lanes import BESIDE, KEEP_CLEAR, PASSING_ROOM, ROOM, SAFE, Z
from evita_ros.core.traffic.scene import (
    MOVE_BASE,
    MOVE_PER_METRE,
    PARALLEL,
    WAYS,
    Move,
    Record,
    Records,
    first_touch,
    gap_to,
    lateral,
    lay,
    reach_at,
)
from evita_ros.core.vehicle import STANDING

_TRIAL, _TARGET = 2, 1  # among a human's ways. The second is the lane that it changes into
_CHANGE_TIME, _QUICKEST_CHANGE = 3.5, 2.3  # s
_WORTH_A_CHANGE = 60.0  # m side by side, to get past one who moves
_IMPOSITION = -1.5  # m/s², the braking that a change may ask of anyone
_DRIFT = 0.3  # m/s sideways that gives a lane change away
_CLEARANCE, _CYCLISTS_CLEARANCE = 0.8, 1.2  # m
_FURTHEST_OUT, _LONGEST_PASS = 4.2, 150.0  # m


@compiled
def _has_room(table: Floats, column: int, user: Record, move: Move, until: float) -> bool:
    for row in range(row_at(table, user.s), row_at(table, until) + 1):
        d, slope = lateral(move, row * SPACING)
        overhang = abs(table[row, CURVATURE]) * user.length**2 / 8
        for half in (-0.5, 0.5):
            at = row_at(table, row * SPACING + half * user.length)
            middle, reach = d + half * user.length * slope, user.width / 2 + overhang
            if middle + reach > table[at, column] or reach - middle > table[at, column + 1]:
                return False
    return True


@compiled
def try_change(
    i: int,
    side: int,
    users: Records,
    ways: Records,
    marks: Records,
    table: Floats,
    follows: Records,
    hold: float,
) -> None:
    """Sets `request`, if the lane on that side has a gap; or else asks for one, if it must go."""
    user, column = users[i], BESIDE + (side < 0)
    s, speed, is_needed = user.s, user.speed, side == user.side
    row = first = row_at(table, s)
    while row < min(len(table), first + 300) and abs(table[row, column]) > user.width:
        row += 1
    clear = table[row_at(table, s - user.length / 2), KEEP_CLEAR] - user.length - 1.0
    room = min((row - first) * SPACING, clear, hold)
    shortest = max(MOVE_BASE + MOVE_PER_METRE * user.length, _QUICKEST_CHANGE * speed)
    claim = min(user.claim, speed**2 / (2 * FIRM) + 2.0)
    is_optional = not is_needed and not users[user.leader].is_still
    if room < max(shortest - 2.0, _WORTH_A_CHANGE * is_optional) or clear < claim:
        return
    length = max(min(_CHANGE_TIME * speed, room), shortest)
    offset = table[row_at(table, s + min(length, room - 1.0)), column]
    move = (s, length, 0.0, 0.0, offset, math.inf)
    if not _has_room(table, ROOM, user, move, s + length):
        return
    trial, target, reach = i * WAYS + _TRIAL, i * WAYS + _TARGET, reach_at(speed)
    lay(marks[trial], ways[trial], table, s, move, user.length, reach)
    beside = (s, length, table[first, column], 0.0, offset, math.inf)
    lay(marks[target], ways[target], table, s, beside, user.length, reach)
    user.is_asking = is_needed
    least = _IMPOSITION if is_needed else max(min(user.following + 0.3, 0.5), _IMPOSITION)
    for j in range(len(users)):
        other = users[j]
        is_far = abs(other.x - user.x) + abs(other.y - user.y) > 1.5 * reach + 100.0
        if j == i or not other.is_present or is_far:
            continue
        if _may_take_the_gap(other, user, table, offset, length) or not _leaves_a_gap(
            i, j, users, ways, marks, follows, length, claim, least, is_needed
        ):
            user.idle *= other.speed < STANDING
            return
    user.request, user.move_length, user.claim = side, length, claim
    user.change_to, user.move_from = offset, -math.inf  # or its last move would take that length
    user.is_changing, user.is_asking, user.ways = True, False, 2
    ways[target].claim = claim


@compiled
def _may_take_the_gap(
    other: Record, user: Record, table: Floats, offset: float, length: float
) -> bool:
    """Whether a stranger beyond the lane at `offset` is too close for both to change into it.

    It must be right beside, or be seen to steer that way.
    """
    if other.is_driven or other.speed < 1.0 or abs(other.z - user.z) > HEADROOM:
        return False
    at, d = frenet.project(table, other.x, other.y, user.s)
    turn = other.heading - table[row_at(table, at), HEADING]
    side, cos = math.copysign(1.0, offset), math.cos(turn)
    beyond, drift = side * (d - offset), -side * math.sin(turn) * other.speed
    seconds = min(length / max(user.speed, 0.1), _CHANGE_TIME)
    if cos < PARALLEL or not 0.0 < beyond < max(1.5 * abs(offset), drift * seconds):
        return False
    gap = abs(at - user.s) - (user.length + other.length) / 2
    if gap < 1.0 or drift < _DRIFT:
        return bool(gap < 1.0)
    rear, front = (user, other) if at > user.s else (other, user)
    return to_follow(rear, front, gap, cos) < _IMPOSITION


@compiled
def _leaves_a_gap(
    i: int,
    j: int,
    users: Records,
    ways: Records,
    marks: Records,
    follows: Records,
    length: float,
    claim: float,
    least: float,
    is_needed: bool,
) -> bool:
    user, other = users[i], users[j]
    trial, target = i * WAYS + _TRIAL, i * WAYS + _TARGET
    is_in_line = bool(follows[i, j] or follows[j, i])
    for body in range(2 if other.is_changing else 1):
        place = marks[j * WAYS + body, 0]
        if first_touch(marks, target, ways[target], user, place, other, 0.4) == 0:
            return False
        gap, cos = gap_to(marks, target, ways[target], user, place, other)
        if gap < math.inf:
            is_in_line |= cos > PARALLEL
            blocks = gap + other.room < length + 2.0 or (other.speed < 1.0 and gap < length + 2.0)
            is_no_better = not is_needed and gap < user.gap + 30.0 and other.is_still
            if blocks or is_no_better or gap < 1.0 or to_follow(user, other, gap, cos) < least:
                return False
        gap, cos = gap_to(marks, trial, ways[trial], user, place, other)
        if gap < length and (other.speed < 2.0 or to_follow(user, other, gap, cos) < _IMPOSITION):
            return False
    for index in range(j * WAYS, j * WAYS + other.ways):
        gap, cos = gap_to(marks, index, ways[index], other, marks[target, 0], user)
        if gap < math.inf:
            is_in_line |= cos > PARALLEL
            if gap < 1.0 or to_follow(other, user, gap, cos) < _IMPOSITION:
                return False
    for k in range(0 if is_in_line else ways[trial].count):
        mark = marks[trial, k]
        if mark.ahead > max(claim, length):
            break
        if verdict_on(mark, user, j, other, ways, marks, NOBODY, 0, math.inf) == REFUSED:
            return False
    return True


@compiled
def _pass_for(user: Record, users: Records, table: Floats, side: int) -> Move:
    """Round the one ahead and all that stand too close behind each other; of length 0 if none."""
    s, speed = user.s, user.speed
    out, back, shortest = 0.0, s + user.gap, MOVE_BASE + MOVE_PER_METRE * user.length
    pace = table[row_at(table, s), SAFE]
    for _ in range(8):
        before = back
        for j in range(len(users)):
            other = users[j]
            is_far = abs(other.x - user.x) + abs(other.y - user.y) > 1.5 * _LONGEST_PASS
            if is_far or not (other.is_present and (other.is_still or j == user.leader)):
                continue
            at, d = frenet.project(table, other.x, other.y, s)
            row = row_at(table, at)
            turn = other.heading - table[row, HEADING]
            cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
            along = (other.length * cos + other.width * sin + user.length) / 2
            across = (other.length * sin + other.width * cos + user.width) / 2
            is_in_way = abs(d) < across + other.margin and abs(other.z - table[row, Z]) < HEADROOM
            if not is_in_way or at < s or at - along > back + shortest + user.length + 6.0:
                continue
            clearance = _CLEARANCE if other.is_still else _CYCLISTS_CLEARANCE
            out = max(out, side * d + across + clearance)
            end = at + along
            if not other.is_still:
                if pace < other.speed + 3.0:
                    return s, 0.0, 0.0, 0.0, 0.0, s
                run_up = max(pace - speed, 0.0) ** 2 / (1.2 * user.pull)
                end += other.speed * (end - s + 2.0 + run_up) / (pace - other.speed) + 2.0
            back = max(back, end)
        if back == before:
            break
    length = max(shortest, _QUICKEST_CHANGE * speed) * min(max(math.sqrt(out / 3.5), 0.75), 1.0)
    is_possible = 0.0 < out < _FURTHEST_OUT and back + length - s < _LONGEST_PASS
    return s, length if is_possible else 0.0, 0.0, 0.0, side * out, max(back, s + length)


@compiled
def try_pass(
    i: int,
    side: int,
    users: Records,
    ways: Records,
    marks: Records,
    table: Floats,
    follows: Records,
    hold: float,
) -> None:
    """Begins to pass on that side, if it can claim the whole way back into its lane.

    Motor vehicles that drive are passed only in a lane of our own.
    """
    user, trial = users[i], i * WAYS + _TRIAL
    leader = users[user.leader]
    if not (leader.is_still or leader.is_cyclist):
        return
    move = _pass_for(user, users, table, side)
    _, length, _, _, out, back = move
    whole = back + length - user.s
    clear = table[row_at(table, user.s + user.length / 2), KEEP_CLEAR]
    room = min(hold, clear, user.leave - user.s, len(table) * SPACING - user.s - 5.0)
    if not length or whole > room or not _has_room(table, PASSING_ROOM, user, move, back + length):
        return
    lay(marks[trial], ways[trial], table, user.s, move, user.length, whole + 3.0)
    for j in range(len(users)):
        other = users[j]
        if j == i or not other.is_present or follows[j, i]:
            continue
        for k in range(ways[trial].count):
            if (
                verdict_on(marks[trial, k], user, j, other, ways, marks, ALL, 0, math.inf)
                == REFUSED
            ):
                return
    user.move_from, user.move_length, user.move_d, user.move_slope = user.s, length, 0.0, 0.0
    user.move_to, user.move_back, user.claim = out, back, whole
    lay(marks[i * WAYS], ways[i * WAYS], table, user.s, move, user.length, whole + 3.0)
    ways[i * WAYS].claim = whole
