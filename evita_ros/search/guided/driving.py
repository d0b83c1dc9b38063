"""A model of a planner that is alone on the road. It drives a way in some microseconds."""

import math
from typing import NamedTuple

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats
from evita_ros.core.vehicle import MAX_DECELERATION, STEP

X, Y, HEADING, SPEED, DISTANCE, LEG = range(6)
"""The columns of a drive. The leg has a fraction during a lane change."""
GREEN, YELLOW, RED = range(3)
_LAST_BRAKING = 4.0  # m/s² that it will use to stop for a yellow light
_SHORTEST_CHANGE = 10.0  # m
_AT_GOAL = 3.0  # m
_AT_LINE = 0.5  # m


class Habits(NamedTuple):
    """How a planner drives, in metres and seconds. The defaults are those of a careful driver.

    Attributes:
        response: The time in which it would make up a lack of speed.
        limit_share: Its speed on a free road, over the limit.
        bend: Its sideways acceleration.
        arrival_time: If above 0, it aims to be at its goal then, and not for the limit.
        sign_wait: How long it stands at a stop sign. Below 0, it does not stop.
        creep_length: For how far beyond a stop sign it keeps to `creep_speed`.
        short_of_line: How far before a line it stops.
        heeds_red: 1 or 0.
        lag: Until it moves off, at its start and on green.
        hesitation: Until it begins a lane change.
        change_length: That of a lane change, to which its speed times `change_time` is added.
    """

    acceleration: float = 2.0
    response: float = 0.6
    arrival_time: float = 0.0
    limit_share: float = 1.0
    top_speed: float = 50.0
    bend: float = 2.5
    braking: float = 2.0
    sign_wait: float = 1.0
    creep_length: float = 0.0
    creep_speed: float = 2.0
    short_of_line: float = 1.0
    heeds_red: float = 1.0
    lag: float = 0.0
    hesitation: float = 0.0
    change_length: float = 10.0
    change_time: float = 2.5


@compiled
def drive(
    way: tuple[Floats, Floats, Floats, Floats, float],
    habits: Habits,
    colours: Floats,
    speed: float,
    wait: int,
    rows: Floats,
) -> int:
    """Fills a row for each step, and says how many until the goal. `colours` is by light, step."""
    points, rules, changes, stops, length = way
    allowed = _allowed_speeds(rules, habits)
    at, stop, stood, creep_until = 0.0, 0, 0.0, -1.0
    leg, free_since, begun_at, within = 0, wait * STEP, -1.0, 1.0
    held_until = wait * STEP + (habits.lag if speed == 0 else 0.0)
    for step in range(len(rows)):
        time = step * STEP
        if begun_at >= 0 and at >= begun_at + within:
            leg, free_since, begun_at = leg + 1, time, -1.0
        if leg < len(changes) and begun_at < 0 and at >= changes[leg, 0]:
            room = _room(changes, leg, at)
            if time >= free_since + habits.hesitation or room < 2 * _SHORTEST_CHANGE:
                wanted = habits.change_length + habits.change_time * speed
                begun_at, within = at, max(min(wanted, room), _SHORTEST_CHANGE)
        x, y = _point(points, leg, at, begun_at, within)
        next_x, next_y = _point(points, leg, at + 1.0, begun_at, within)
        rows[step, X], rows[step, Y] = x, y
        rows[step, HEADING] = math.atan2(next_y - y, next_x - x)
        rows[step, SPEED], rows[step, DISTANCE] = speed, at
        rows[step, LEG] = leg + ((at - begun_at) / within if begun_at >= 0 else 0.0)
        if at >= length - _AT_GOAL:
            return step + 1

        most = allowed[min(int(at), len(allowed) - 1)]
        wanted = min(most, habits.creep_speed) if at < creep_until else most
        if habits.arrival_time > 0:
            time_left, most = habits.arrival_time - time, habits.top_speed
            wanted = (length - at) / time_left if time_left > STEP else speed
        if stop < len(stops):
            ahead, light = stops[stop, 0] - habits.short_of_line - at, int(stops[stop, 1])
            if light < 0:
                must_stop = stood < habits.sign_wait + STEP / 2 and habits.sign_wait >= 0
                stood += STEP if ahead < _AT_LINE and speed < _AT_LINE else 0.0
            else:
                can_stop = speed**2 <= 2 * _LAST_BRAKING * (ahead + habits.short_of_line)
                must_stop = habits.heeds_red > 0 and colours[light, step] != GREEN and can_stop
                if must_stop and speed < _AT_LINE and ahead < _AT_LINE:
                    held_until = time + STEP + habits.lag
            if must_stop:
                most = min(most, math.sqrt(2 * habits.braking * max(ahead - speed * STEP, 0.0)))
            elif at > stops[stop, 0] or stood:
                creep_until = stops[stop, 0] + habits.creep_length if stood else creep_until
                stop, stood = stop + 1, 0.0
        gain = min((wanted - speed) / max(habits.response, STEP), habits.acceleration)
        later = 0.0 if time < held_until - STEP / 2 else min(speed + gain * STEP, most)
        later = max(later, speed - MAX_DECELERATION / 2 * STEP, 0.0)
        at, speed = at + (speed + later) / 2 * STEP, later
    return len(rows)


@compiled
def _allowed_speeds(rules: Floats, habits: Habits) -> Floats:
    allowed, squared = np.empty(len(rules)), np.inf
    for metre in range(len(rules) - 1, -1, -1):
        limit = min(habits.limit_share * rules[metre, 0], habits.top_speed)
        squared = min(squared + 2 * habits.braking, limit**2, habits.bend / rules[metre, 1])
        allowed[metre] = math.sqrt(squared)
    return allowed


@compiled
def _room(changes: Floats, leg: int, at: float) -> float:
    """For this lane change, if the later ones get as much."""
    room = np.inf
    for later in range(leg, len(changes)):
        room = min(room, (changes[later, 1] - at) / (later - leg + 1))
    return room


@compiled
def _point(
    points: Floats, leg: int, at: float, begun_at: float, within: float
) -> tuple[float, float]:
    row = min(int(at), points.shape[1] - 2)
    part = at - row
    x = points[leg, row, 0] + part * (points[leg, row + 1, 0] - points[leg, row, 0])
    y = points[leg, row, 1] + part * (points[leg, row + 1, 1] - points[leg, row, 1])
    if begun_at < 0:
        return x, y
    u = min((at - begun_at) / within, 1.0)
    share, on = u**3 * (10 - 15 * u + 6 * u**2), leg + 1
    its_x = points[on, row, 0] + part * (points[on, row + 1, 0] - points[on, row, 0])
    its_y = points[on, row, 1] + part * (points[on, row + 1, 1] - points[on, row, 1])
    return x + share * (its_x - x), y + share * (its_y - y)


@compiled
def misfit(rows: Floats, count: int, track: Floats, stride: int) -> float:
    """Between a drive and a real track. It grows slowly, as others may have disturbed that."""
    total = 0.0
    for sample in range(1, len(track)):
        row = rows[min(sample * stride, count - 1)]
        dx, dy = track[sample, 0] - row[X], track[sample, 1] - row[Y]
        along = dx * math.cos(row[HEADING]) + dy * math.sin(row[HEADING])
        across = dx**2 + dy**2 - along**2
        total += math.log1p(along**2 / 4) + math.log1p(4 * min(across, 16.0))
    return total
