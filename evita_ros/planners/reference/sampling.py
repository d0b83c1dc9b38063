"""Candidate motions. Each speed profile with each lateral move is one candidate.

Lateral moves are quintics of distance (Werling's low-speed form) at every speed, so braking
never changes the path that the vehicle takes.
"""

import math

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats
from evita_ros.core.vehicle import STEP

HORIZON = 30  # steps

# A speed profile reaches END_SPEED and END_ACCELERATION after DURATION, and holds the latter.
DURATION, END_SPEED, END_ACCELERATION = range(3)
# A lateral move reaches OFFSET, the d of its TARGET, after LENGTH. Its coefficients follow.
TARGET, OFFSET, LENGTH, COEFFICIENTS = range(4)
# The places across the road that a move can aim for. The offside is that of oncoming traffic.
CENTRE, NUDGE_OFFSIDE, NUDGE_NEARSIDE, OFFSIDE_LANE, NEARSIDE_LANE = range(5)
TARGETS = 5

# Fine near the last choice and coarse far from it: a steady plan then changes by little.
_SPEED_CHANGES = (-7, -5, -3.5, -2.2, -1.3, -0.7, -0.3, -0.1, 0, 0.1, 0.3, 0.7, 1.3, 2.2, 3.5, 5)
_QUICK_SPEED_CHANGES = (-5, -3.5, -2, -1, -0.5, -0.2, 0, 0.2, 0.5, 1, 2)
_ACCELERATION_CHANGES = (-1.5, -0.7, -0.3, -0.1, 0, 0.1, 0.3, 0.7, 1.5)
_ACCELERATIONS = (-8.0, -6.5, -5.0, -4.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0)
_RAMP = 0.5  # s to the steady braking for a line
_SETTLING_TIMES = (1.0, 2.0, 3.0)
_SPEED_STEPS, _QUICK_STEPS, _ACCELERATION_STEPS = (
    np.array(steps, dtype=np.float64)
    for steps in (_SPEED_CHANGES, _QUICK_SPEED_CHANGES, _ACCELERATION_CHANGES)
)
PROFILES = (
    1
    + len(_SPEED_CHANGES)
    + len(_QUICK_SPEED_CHANGES)
    + len(_ACCELERATION_CHANGES)
    + len(_ACCELERATIONS)
    + 2 * len(_SETTLING_TIMES)
    + 2
)
_MOVE_TIMES = (1.6, 2.6, 4.0)  # s
_SHORTEST_MOVES = (10.0, 13.0, 17.0)  # m; full lock allows no shorter lane change
_LANE_WIDTH = 3.5  # m
MOVES = 1 + TARGETS * len(_MOVE_TIMES)


@compiled
def _put(rows: Floats, i: int, first: float, second: float, third: float) -> int:
    rows[i, 0], rows[i, 1], rows[i, 2] = first, second, third
    return i + 1


@compiled
def speed_profiles(
    speed: float, acceleration: float, wanted: float, to_stop: float, last: Floats
) -> Floats:
    """The end conditions, shape (PROFILES, 3).

    The first continues the `last` profile. The last two stop after `to_stop` metres.
    """
    rows = np.empty((PROFILES, 3))
    rest = max(last[DURATION] - STEP, 0.3)
    last_speed = last[END_SPEED] + last[END_ACCELERATION] * (rest + STEP - last[DURATION])
    i = _put(rows, 0, rest, last_speed, last[END_ACCELERATION])
    horizon = HORIZON * STEP
    expected = max(last_speed + last[END_ACCELERATION] * (horizon - rest), 0.0)
    for change in _SPEED_STEPS:
        i = _put(rows, i, horizon, max(expected + change, 0.0), 0.0)
    for change in _QUICK_STEPS:
        i = _put(rows, i, 1.5, max(speed + 0.75 * acceleration + change, 0.0), 0.0)
    for change in _ACCELERATION_STEPS:
        i = _put(rows, i, 1.0, speed + acceleration + change / 2, acceleration + change)
    for held in _ACCELERATIONS:
        ramp = 0.3 if held < -4.5 else 0.6  # s that the brakes need to bite
        i = _put(rows, i, ramp, speed + ramp * (acceleration + held) / 2, held)
    for duration in _SETTLING_TIMES:
        i = _put(rows, i, duration, wanted, 0.0)
        i = _put(rows, i, duration, 0.0, 0.0)
    distance = min(max(to_stop, 0.01), 200.0)
    held = -_braking_to_stop(speed, acceleration, distance)
    i = _put(rows, i, _RAMP, speed + _RAMP * (acceleration + held) / 2, held)
    # A quartic that ends at rest after T covers speed T / 2 + acceleration T² / 12.
    root = math.sqrt(max(speed**2 / 4 + acceleration * distance / 3, 0.0))
    _put(rows, i, min(max(2 * distance / max(speed / 2 + root, 0.01), 0.3), 8.0), 0.0, 0.0)
    return rows


@compiled
def _braking_to_stop(speed: float, acceleration: float, distance: float) -> float:
    """The steady deceleration after a ramp to it, by bisection."""
    low, high = 0.0, 8.0
    for _ in range(16):
        braking = (low + high) / 2
        after_ramp = max(speed + _RAMP * (acceleration - braking) / 2, 0.0)
        in_ramp = _RAMP * (speed + _RAMP * (2 * acceleration - braking) / 6)
        if in_ramp + after_ramp**2 / (2 * braking) > distance:
            low = braking
        else:
            high = braking
    return high


@compiled
def roll_out(profiles: Floats, s: float, speed: float, acceleration: float) -> Floats:
    """s, speed and acceleration of each quartic at each step, shape (HORIZON + 1, 3, n).

    The profiles come last, so that a loop over them works on several in one instruction.
    """
    count = len(profiles)
    motions = np.empty((HORIZON + 1, 3, count))
    durations, cubics, quartics = np.empty(count), np.empty(count), np.empty(count)
    for i in range(count):
        duration = durations[i] = profiles[i, DURATION]
        gain = profiles[i, END_SPEED] - speed - acceleration * duration
        change = profiles[i, END_ACCELERATION] - acceleration
        cubics[i] = (3 * gain - change * duration) / (3 * duration**2)
        quartics[i] = (change * duration - 2 * gain) / (4 * duration**3)
        motions[0, 0, i], motions[0, 1, i], motions[0, 2, i] = s, speed, acceleration
    for k in range(1, HORIZON + 1):
        before, now = motions[k - 1], motions[k]
        for i in range(count):
            t, c3, c4 = min(k * STEP, durations[i]), cubics[i], quartics[i]
            held = k * STEP - t
            a = acceleration + t * (6 * c3 + 12 * c4 * t)
            v = speed + t * (acceleration + t * (3 * c3 + 4 * c4 * t))
            driven = t * (speed + t * (acceleration / 2 + t * (c3 + c4 * t)))
            # Brakes hold a car; they do not reverse it.
            is_stopped = (v + a * held < 1e-3) | ((k > 1) & (before[1, i] == 0.0))
            at_rest = before[0, i] + before[1, i] * STEP / 2
            now[0, i] = at_rest if is_stopped else s + driven + held * (v + a * held / 2)
            now[1, i] = 0.0 if is_stopped else v + a * held
            now[2, i] = 0.0 if is_stopped else a
    return motions


@compiled
def _fit_quintic(move: Floats, d: float, slope: float, bend: float) -> None:
    length = move[LENGTH]
    rise = move[OFFSET] - d - slope * length - bend * length**2 / 2
    tilt, flex = -(slope + bend * length) * length, -bend * length**2
    _put(move[COEFFICIENTS:].reshape(2, 3), 0, d, slope, bend / 2)
    move[COEFFICIENTS + 3] = (10 * rise - 4 * tilt + flex / 2) / length**3
    move[COEFFICIENTS + 4] = (-15 * rise + 7 * tilt - flex) / length**4
    move[COEFFICIENTS + 5] = (6 * rise - 3 * tilt + flex / 2) / length**5


@compiled
def lateral_moves(
    d: float, slope: float, bend: float, speed: float, offsets: Floats, room: Floats, last: Floats
) -> Floats:
    """Quintics to each target's offset within its `room`. The first continues the `last` move."""
    moves = np.empty((MOVES, COEFFICIENTS + 6))
    # A nearly finished move is stretched: a short quintic would magnify any rounding.
    rest = last[LENGTH] if last[LENGTH] > max(0.2 * speed, 1.0) else max(speed, 5.0)
    i = _put(moves, 0, last[TARGET], offsets[int(last[TARGET])], rest)
    for target in range(TARGETS):
        share = min(max(math.sqrt(abs(offsets[target] - d) / _LANE_WIDTH), 0.5), 1.0)
        for j in range(len(_MOVE_TIMES)):
            length = min(speed * _MOVE_TIMES[j], room[target])
            shortest = _SHORTEST_MOVES[j if length < room[target] else 0] * share
            i = _put(moves, i, float(target), offsets[target], max(length, shortest))
    for i in range(MOVES):
        _fit_quintic(moves[i], d, slope, bend)
    return moves


@compiled
def lateral_state(move: Floats, driven: float) -> tuple[float, float, float]:
    """d and its first two derivatives by s, after `driven` metres of a move."""
    if driven >= move[LENGTH]:
        return move[OFFSET], 0.0, 0.0
    u, c = driven, COEFFICIENTS
    c0, c1, c2, c3, c4, c5 = (
        move[c],
        move[c + 1],
        move[c + 2],
        move[c + 3],
        move[c + 4],
        move[c + 5],
    )
    return (
        c0 + u * (c1 + u * (c2 + u * (c3 + u * (c4 + u * c5)))),
        c1 + u * (2 * c2 + u * (3 * c3 + u * (4 * c4 + u * 5 * c5))),
        2 * c2 + u * (6 * c3 + u * (12 * c4 + u * 20 * c5)),
    )
