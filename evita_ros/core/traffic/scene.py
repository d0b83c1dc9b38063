"""Everyone at one step, as arrays, with the ways that each may take.

A way is a row of marks: where the centre will be every few metres, and how it will be headed.
Distances along a way count from where its road user is now.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import COS, CURVATURE, SIN, SPACING, X, Y, row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.levels import HEADROOM
from evita_ros.core.states import FIELDS
from evita_ros.core.traffic.lanes import ENTRY, KEEP_CLEAR, RANK, TURN, Z

Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
Move: TypeAlias = tuple[float, float, float, float, float, float]
"""From an s, over a length, from a d and slope, to a d; and the s from which it goes back to 0."""

MARKS, WAYS = 64, 6  # of each way, and of each road user
PARALLEL = 0.5  # the cosine of the angle within which one follows another
LONGEST_REACH = 450.0  # m
STRAIGHT: Move = (0.0, 1.0, 0.0, 0.0, 0.0, math.inf)


def _record(floats: str, integers: str = "", flags: str = "") -> np.dtype[np.void]:
    groups = ((floats, "f8"), (integers, "i8"), (flags, "?"))
    return np.dtype([(name, kind) for names, kind in groups for name in names.split()], align=True)


MARK = _record("x y z cos sin ahead rank entry turn", flags="may_stand")
WAY = _record("spacing claim", "count")
USER = _record(
    f"{' '.join(FIELDS)} "
    "margin "  # that others keep from it
    "top "  # the speed that it would like here
    "limit "  # the way that the bodies ahead leave it, once those have gone as far as they can
    "free "  # the same, with its lights and signs
    "room "  # the same, with a claim that was refused
    "escort "  # how far those ahead have claimed
    "west east south north "  # of the rectangle round its ways
    "arrival "  # the step at which it stopped to give way
    # The rest is of humans alone. `pull` is the acceleration that it likes.
    "pull braking time_gap s claim gap following "
    "move_from move_length move_d move_slope move_to move_back "
    "change_to wait leave renew signs_passed",
    "id ways rows stood idle leader side request pause",
    "is_present is_driven is_still is_inside is_changing is_asking is_cyclist",
)


@compiled
def reach_at(speed: float) -> float:
    """How far a driver looks ahead."""
    return min(60.0 + speed * speed / 3.5, LONGEST_REACH)


def shortest_move(length: float) -> float:
    """The road that a vehicle of this length needs to change lanes from a standstill."""
    return MOVE_BASE + MOVE_PER_METRE * length


MOVE_BASE, MOVE_PER_METRE = 8.0, 1.2


@compiled
def move_of(user: Record) -> Move:
    return (
        user.move_from,
        user.move_length,
        user.move_d,
        user.move_slope,
        user.move_to,
        user.move_back,
    )


@compiled
def lateral(move: Move, s: float) -> tuple[float, float]:
    """d and its slope."""
    start, length, d, slope, to, back = move
    if s >= back:
        start, d, slope, to = back, to, 0.0, 0.0
    u = max((s - start) / length, 0.0)
    if u >= 1.0:
        return to, 0.0
    rise = to - d
    return (
        d + rise * u * u * (3 - 2 * u) + slope * length * u * (1 - u) ** 2,
        rise * 6 * u * (1 - u) / length + slope * (1 - u) * (1 - 3 * u),
    )


@compiled
def lay(
    marks: Records, way: Record, table: Floats, s: float, move: Move, length: float, reach: float
) -> None:
    """All marks but the first lie on rows, so that they stay put while the vehicle moves."""
    spacing = way.spacing = float(max(math.ceil(reach / (MARKS - 1)), 1))
    way.count = 0
    for k in range(MARKS):
        at = (math.floor(s / spacing) + k) * spacing if k else s
        if k and (at > (len(table) - 1) * SPACING or at - s > reach + spacing):
            break
        row = row_at(table, at)
        x, y, cos, sin = table[row, X], table[row, Y], table[row, COS], table[row, SIN]
        if not k:
            x, y, heading, _ = frenet.sample(table, s)
            cos, sin = math.cos(heading), math.sin(heading)
        d, slope = lateral(move, at)
        mark = marks[k]
        mark.x, mark.y, mark.z, mark.ahead = x - d * sin, y + d * cos, table[row, Z], at - s
        if slope:
            scale = 1.0 - table[row, CURVATURE] * d
            stretch = math.sqrt(scale * scale + slope * slope)
            cos, sin = (cos * scale - sin * slope) / stretch, (sin * scale + cos * slope) / stretch
        mark.cos, mark.sin = cos, sin
        front = row_at(table, at + length / 2 + 1.0)
        facts = front if table[front, KEEP_CLEAR] == 0.0 else row
        mark.rank, mark.entry, mark.turn = (
            table[facts, RANK],
            table[facts, ENTRY],
            table[facts, TURN],
        )
        mark.may_stand = table[row_at(table, at - length / 2), KEEP_CLEAR] > length + 0.6
        way.count = k + 1


@compiled
def lay_straight(marks: Records, way: Record, user: Record, reach: float) -> None:
    cos, sin = math.cos(user.heading), math.sin(user.heading)
    way.count = min(math.ceil(abs(reach) / max(user.length / 2, 0.5)), MARKS - 1) + 1
    step = reach / max(way.count - 1, 1)
    way.spacing, way.claim = max(abs(step), 0.1), abs(reach)
    for k in range(way.count):
        mark = marks[k]
        mark.x, mark.y, mark.z = user.x + k * step * cos, user.y + k * step * sin, user.z
        mark.cos, mark.sin, mark.ahead, mark.may_stand = cos, sin, k * abs(step), True


@compiled
def may_reach(user: Record, x: float, y: float, pad: float) -> bool:
    """Whether a point may be within `pad` of a road user's ways."""
    return bool(user.west - pad < x < user.east + pad and user.south - pad < y < user.north + pad)


@compiled
def _overlap(
    dx: float, dy: float, one: Record, other: Record, halves: tuple[float, float, float, float]
) -> bool:
    length, width, its_length, its_width = halves
    cos = abs(one.cos * other.cos + one.sin * other.sin)
    sin = abs(one.cos * other.sin - one.sin * other.cos)
    return bool(
        abs(dy * one.cos - dx * one.sin) < width + its_length * sin + its_width * cos
        and abs(dx * one.cos + dy * one.sin) < length + its_length * cos + its_width * sin
        and abs(dy * other.cos - dx * other.sin) < its_width + length * sin + width * cos
        and abs(dx * other.cos + dy * other.sin) < its_length + length * cos + width * sin
        and abs(one.z - other.z) <= HEADROOM
    )


@compiled
def _halves(
    way: Record, user: Record, other: Record, margin: float
) -> tuple[float, float, float, float]:
    length = max(user.length, way.spacing) / 2 + margin
    return length, user.width / 2 + margin, other.length / 2, other.width / 2


@compiled
def first_touch(
    marks: Records,
    index: int,
    way: Record,
    user: Record,
    place: Record,
    other: Record,
    margin: float,
) -> int:
    """The first mark of way `index` at which `user` is within `margin` of `other` at `place`."""
    halves = _halves(way, user, other, margin)
    radius, per_metre = halves[0] + halves[2] + (halves[1] + halves[3]) * 0.7, 0.75 / way.spacing
    k = 0
    while k < way.count:
        mark = marks[index, k]
        dx, dy = place.x - mark.x, place.y - mark.y
        apart = dx * dx + dy * dy
        if apart > radius * radius:
            k += int((math.sqrt(apart) - radius) * per_metre)
        elif _overlap(dx, dy, mark, place, halves):
            return k
        k += 1
    return -1


@compiled
def gap_to(
    marks: Records, index: int, way: Record, user: Record, place: Record, other: Record
) -> tuple[float, float]:
    """How far `user` gets before it is up against `other`, and the cosine between the two."""
    margin = max(user.margin, other.margin) - 0.05  # less than claims keep, or those would jam
    k, now = first_touch(marks, index, way, user, place, other, margin), marks[index, 0]
    is_behind = (place.x - now.x) * now.cos + (place.y - now.y) * now.sin < 0.0
    # One who is that near already, or beside its tail, must not keep the two from parting.
    if k == 0 or (k > 0 and is_behind and marks[index, k].ahead < user.length):
        margin = 0.05
        k = first_touch(marks, index, way, user, place, other, margin)
    if k < 0:
        return math.inf, 0.0
    before, mark = marks[index, max(k - 1, 0)], marks[index, k]
    if k == 0 and is_behind:
        return math.inf, 0.0
    low, high, halves = 0.0, 1.0, _halves(way, user, other, margin)
    for _ in range(6):
        u = (low + high) / 2
        x, y = before.x + u * (mark.x - before.x), before.y + u * (mark.y - before.y)
        low, high = (
            (low, u) if _overlap(place.x - x, place.y - y, mark, place, halves) else (u, high)
        )
    gap = before.ahead + low * (mark.ahead - before.ahead)
    return gap, mark.cos * place.cos + mark.sin * place.sin
