"""Claiming the road ahead, and giving way."""

import math

from evita_ros.core.compiled import compiled
from evita_ros.core.precedence import has_precedence, time_to
from evita_ros.core.traffic.following import FIRM, GENTLE
from evita_ros.core.traffic.scene import PARALLEL, WAYS, Record, Records, first_touch, may_reach

FREE, CROSSED, REFUSED = range(3)  # CROSSED is free now, but no place to stand
NOBODY, BY_RIGHT, ALL = range(3)  # to whom a driver gives way
_SPARE_TIME = 2.0  # s between our leaving a place and the arrival of one who has precedence
_BRISK = 2.0  # m/s²
_PATIENCE = 40  # steps that we wait for a vehicle which does not take its turn
_LEEWAY = 0.8  # m of its margins that a driver gives up rather than brake harshly
_ROUND_A_RING = 20  # m, at least, to one ahead who may come round to where we are
_STRANGERS_TIME = 1.2  # s; one who gets to a place so long after we have left it is no danger


@compiled
def wanted_claim(speed: float) -> float:
    return speed * speed / (2 * GENTLE) + 0.7 * speed + 3.0


@compiled
def _goes_first(other: Record, its: Record, user: Record, mark: Record, side: int) -> bool:
    if other.is_inside != user.is_inside:
        return bool(other.is_inside)
    return has_precedence(
        (its.rank, other.arrival, its.entry, its.turn, its.ahead, other.id),
        (mark.rank, user.arrival, mark.entry, mark.turn, mark.ahead, user.id),
        side,
    )


@compiled
def verdict_on(
    mark: Record,
    user: Record,
    j: int,
    other: Record,
    ways: Records,
    marks: Records,
    yields_to: int,
    side: int,
    until: float,
) -> int:
    """Whether `j`, in its next `until` metres, leaves this one free to drive to `mark`."""
    verdict, margin = FREE, max(user.margin, other.margin)
    for index in range(j * WAYS, j * WAYS + other.ways):
        k = first_touch(marks, index, ways[index], other, mark, user, margin)
        if k < 0 or marks[index, k].ahead > until:
            continue
        its = marks[index, k]
        if its.ahead <= ways[index].claim + 0.5:
            return REFUSED
        is_across = its.cos * mark.cos + its.sin * mark.sin < PARALLEL
        verdict = CROSSED if is_across else verdict
        if yields_to == NOBODY or its.ahead > other.free:
            continue
        if yields_to == ALL:
            is_first = is_across
        else:
            is_first = other.idle < _PATIENCE and _goes_first(other, its, user, mark, side)
        if is_first:
            own = time_to(mark.ahead + 1.0, user.speed, 0.7 * user.pull, max(user.top, 2.0))
            its_time = time_to(its.ahead, other.speed, _BRISK, max(other.top, other.speed))
            if its_time < own + _SPARE_TIME:
                return REFUSED
    return verdict


@compiled
def _apart(gap: int) -> float:
    """How much of a follower's way can conflict with its leader's. The rest they share."""
    if not gap:
        return math.inf
    return gap - 8.0 if gap > _ROUND_A_RING else 0.0


@compiled
def extend_claim(
    i: int,
    users: Records,
    ways: Records,
    marks: Records,
    near: Records,
    follows: Records,
    hold: float,
    side: int,
) -> None:
    """To a place where it may stand, as far as a gentle stop needs and the others allow."""
    user, own = users[i], i * WAYS
    wanted, end, count = wanted_claim(user.speed), min(hold, user.limit), ways[own].count
    is_entering, is_clear, is_passing = False, True, user.move_back < math.inf
    for k in range(1, count):
        mark = marks[own, k]
        if mark.ahead <= user.claim + 1e-6:
            continue
        if user.claim >= wanted:
            return
        is_at_line = mark.ahead > end and hold <= user.limit and is_clear
        if mark.ahead > end and not is_at_line and (is_entering or not mark.may_stand):
            user.free = min(user.free, user.claim)  # it would block the junction
            return
        if not (mark.may_stand or is_entering or user.is_inside) and mark.ahead > user.escort:
            return  # whoever is ahead asks for the junction first
        # One mark further, so that it never waits with its nose at another's way.
        verdict, onward = FREE, mark if mark.ahead > end else marks[own, min(k + 1, count - 1)]
        for j in near:
            is_near = may_reach(users[j], onward.x, onward.y, user.length / 2)
            until = _apart(follows[j, i])
            # Short of its leader, a follower must still keep clear of a tail that swings out.
            is_apart = not follows[i, j] or onward.ahead < follows[i, j] - 1.5 - ways[own].spacing
            if is_near and verdict != REFUSED and until and is_apart:
                found = verdict_on(onward, user, j, users[j], ways, marks, BY_RIGHT, side, until)
                verdict = max(verdict, found)
                if found == REFUSED and (users[j].speed > 0.0 or users[j].acceleration > 0.0):
                    user.idle = 0
        if verdict == REFUSED:
            return
        if mark.ahead > end:  # a line may lie where nobody should stand, and is driven up to
            user.claim = max(user.claim, end)
            return
        is_clear = verdict == FREE
        is_entering = not (is_clear and mark.may_stand)
        if not is_entering or user.is_inside or is_passing:
            user.claim = mark.ahead
    last = marks[own, count - 1].ahead
    user.claim = max(user.claim, wanted if user.s + last >= user.leave - 1.0 else 0.0, last)
    user.claim = min(user.claim, hold)


@compiled
def withdraw_claim(user: Record, marks: Records, own: int, count: int, before: float) -> bool:
    """To the last place `before` so many metres where it may stand, if it can stop there."""
    for k in range(count - 1, -1, -1):
        mark = marks[own, k]
        if mark.ahead <= before and mark.may_stand:
            if mark.ahead + 0.01 < user.speed**2 / (2 * FIRM):
                break
            user.claim = min(user.claim, mark.ahead)
            return True
    return False


@compiled
def heed_stranger(i: int, j: int, users: Records, ways: Records, marks: Records) -> None:
    """Gives up a claim that a stranger is about to cross, as strangers ask for none."""
    user, other, own = users[i], users[j], i * WAYS
    margin, speed = max(user.margin, other.margin), max(abs(other.speed), 0.1)
    first, reach = -1, 0.0
    for index in range(j * WAYS, j * WAYS + other.ways):
        reach = max(reach, ways[index].claim + other.length + user.length + 2.0)
    if math.hypot(other.x - user.x, other.y - user.y) > reach + user.claim:
        return
    for k in range(ways[own].count):
        mark = marks[own, k]
        if mark.ahead > user.claim:
            return
        is_near = abs(mark.x - other.x) < reach and abs(mark.y - other.y) < reach
        for index in range(j * WAYS, j * WAYS + other.ways * is_near):
            at = first_touch(marks, index, ways[index], other, mark, user, margin)
            if at < 0 or marks[index, at].ahead > ways[index].claim:
                continue
            if k == 0:  # it is in the stranger's way already, and does best to go on
                return
            first = k if first < 0 else first
            own_time = time_to(mark.ahead + 1.0, user.speed, 0.5 * user.pull, user.top)
            if marks[index, at].ahead / speed < own_time + _STRANGERS_TIME:
                before = max(marks[own, first - 1].ahead - 0.5, 0.0)
                if not withdraw_claim(user, marks, own, first, before):
                    can_stop = user.speed**2 < 2 * user.braking * (before + 1.0)
                    firm = min(user.speed**2 / (2 * FIRM), before + _LEEWAY, user.claim)
                    user.claim = max(before, firm) if can_stop or speed < 5.0 else user.claim
                return
