"""Speeds: behind another road user, and up to a light or a sign."""

import math

from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import SPACING, row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.traffic.courses import STOP_SIGN
from evita_ros.core.traffic.lanes import KEEP_CLEAR, NEXT_STOP, STOP
from evita_ros.core.traffic.scene import PARALLEL, WAYS, Record, Records, gap_to, may_reach
from evita_ros.core.vehicle import STEP

GREEN, YELLOW, RED = 0.0, 1.0, 2.0
GENTLE, FIRM, HARD = 1.8, 3.0, 6.5  # m/s² of braking
SHORT_OF_LINE = 1.0  # m
_OVERRUN = 0.7  # m of that which a driver uses up rather than brake harshly
_COURTEOUS = -1.2  # m/s², to let another in


@compiled
def standstill_gap(user: Record, other: Record) -> float:
    """Behind a stranger there must be room to steer round it."""
    if other.is_driven:
        return 1.8
    return float(6.0 + user.length / 2 if other.is_still else 3.5)


@compiled
def to_follow(user: Record, other: Record, gap: float, cos: float) -> float:
    """The acceleration by Treiber's intelligent driver model, but no harsher than is needed."""
    speed, its_speed = user.speed, max(other.speed * cos, 0.0)
    closing = speed * (speed - its_speed) / (2 * math.sqrt(user.pull * GENTLE))
    wanted = standstill_gap(user, other) + max(speed * user.time_gap + closing, 0.0)
    its_way = its_speed**2 / (2 * max(-other.acceleration, FIRM))
    needed = speed**2 / (2 * max(gap - 0.4 + its_way - speed * STEP, 0.01))
    idm = user.pull * (1 - (wanted / max(gap, 0.01)) ** 2)
    return float(min(max(idm, -max(1.1 * needed, 2.5)), -needed if needed > FIRM else math.inf))


@compiled
def to_stop(speed: float, distance: float) -> float:
    """The acceleration that eases into gentle braking, and halts after `distance`."""
    needed = speed**2 / (2 * max(distance, 0.05))
    if distance < 0.7:
        return -max(needed, 1.0)
    soon = speed**2 / (2 * max(distance - 0.4 * speed, 0.05))
    return 2.5 * max(GENTLE - soon, 0.0) - needed


@compiled
def next_hold(user: Record, table: Floats, s: float, lights: Floats) -> tuple[float, bool]:
    """The way to where a light or a stop sign holds it, and whether that is a sign."""
    front = s + user.length / 2
    row = row_at(table, front + SPACING / 2 - 0.1)
    while row < len(table) and table[row, NEXT_STOP] < math.inf:
        row += int(table[row, NEXT_STOP] / SPACING)
        if row >= len(table):
            break
        stop, rest = table[row, STOP], row * SPACING - front - SHORT_OF_LINE
        colour = RED if stop == STOP_SIGN else lights[int(stop)]
        is_due = row * SPACING > user.signs_passed if stop == STOP_SIGN else colour != GREEN
        braking = FIRM + 0.3 if colour == YELLOW else HARD
        if is_due and user.speed**2 <= 2 * braking * max(rest + _OVERRUN + 0.1, 0.02):
            firm = user.speed**2 / (2 * FIRM)
            return max(min(max(rest, firm), rest + _OVERRUN), 0.0), stop == STOP_SIGN
        row += 1
    return math.inf, False


@compiled
def is_inside(table: Floats, front: float) -> bool:
    """Whether a vehicle has entered a junction, and is at no line there."""
    row = row_at(table, front - 0.7)
    return bool(table[row, KEEP_CLEAR] == 0.0 and table[row, NEXT_STOP] > 3.0)


@compiled
def look_ahead(
    i: int, users: Records, ways: Records, marks: Records, near: Records, follows: Records
) -> None:
    """Notes whose bodies are on the ways of `i`, and the metres at which it `follows` each."""
    user = users[i]
    user.limit = user.escort = user.gap = user.following = math.inf
    user.leader = -1
    for j in near:
        other = users[j]
        pad = other.length / 2 + 4.0 * (other.is_changing or other.is_asking)
        for own in range(i * WAYS, i * WAYS + user.ways * may_reach(user, other.x, other.y, pad)):
            for body in range(2 if other.is_changing or other.is_asking else 1):
                gap, cos = gap_to(marks, own, ways[own], user, marks[j * WAYS + body, 0], other)
                if gap == math.inf:
                    continue
                acceleration = to_follow(user, other, gap, cos)
                if body and other.is_asking:
                    if acceleration > _COURTEOUS and gap > 1.0:
                        user.following = min(user.following, acceleration)
                    continue
                limit = gap - standstill_gap(user, other)
                if cos > PARALLEL:
                    follows[i, j] = min(gap + 1.0, follows[i, j] or 255.0)
                    limit += other.room
                    user.escort = min(user.escort, gap + other.claim)
                if cos > PARALLEL or abs(other.speed) < 1.0:  # one who crosses will soon be gone
                    user.limit = min(user.limit, limit)
                if cos > PARALLEL or gap < user.claim + 1.0:
                    user.following = min(user.following, acceleration)
                if gap < user.gap and (cos > PARALLEL or other.is_still):
                    user.gap, user.leader = gap, j
