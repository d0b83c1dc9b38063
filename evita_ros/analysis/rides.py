"""How smoothly each vehicle drove, and how much room it kept. No oracle has a part in it."""

from typing import NamedTuple

import numpy as np

from evita_ros.analysis.tracks import WINDOW
from evita_ros.core.geometry import Floats, box_distance
from evita_ros.core.levels import HEADROOM
from evita_ros.core.outcome import Ride
from evita_ros.core.states import FIELDS, Integers, StateRows
from evita_ros.core.trace import Drive, Trace
from evita_ros.core.vehicle import STEP

_X, _Y, _HEADING, _SPEED, _LENGTH, _WIDTH, _Z = map(
    FIELDS.index, ("x", "y", "heading", "speed", "length", "width", "z")
)
_BOX = [_X, _Y, _HEADING, _LENGTH, _WIDTH]
_LEAST_SPEED = 2.0  # m/s; below it, a headway in seconds says little
_SAME_WAY = 0.9  # the cosine of the angle between two headings
_DIGITS = 3


class Extreme(NamedTuple):
    """A measure of a `Ride`, and the rows of the trace's states at which it shows most."""

    value: float
    own: int
    other: int | None = None


def rides_of(trace: Trace) -> tuple[Ride, ...]:
    """In the order of its drives."""
    return tuple(
        Ride(
            drive.vehicle,
            **{name: round(one.value, _DIGITS) for name, one in extremes_of(trace, drive).items()},
        )
        for drive in trace.drives
    )


def extremes_of(trace: Trace, drive: Drive) -> dict[str, Extreme]:
    """By the fields of `Ride`. A wreck's standing is no part of a ride."""
    rows, indices = trace.states.rows, trace.states.indices
    is_driving = indices <= drive.last_step - trace.frames[0].step
    own = np.flatnonzero(is_driving & (rows.ids == drive.vehicle))
    others = np.flatnonzero(is_driving & (rows.ids != drive.vehicle))
    row_at = np.full(len(trace.states), -1)
    row_at[indices[own]] = own
    return _comfort(rows, own) | _room(rows, row_at[indices[others]], others)


def _comfort(rows: StateRows, own: Integers) -> dict[str, Extreme]:
    """From speeds and headings, since a plan may state any acceleration."""
    if len(own) < WINDOW + 2:
        return {}
    speed, turns = rows.values[own, _SPEED], np.diff(rows.values[own, _HEADING])
    turns = (turns + np.pi) % (2 * np.pi) - np.pi
    changes = np.diff(speed) + 1j * speed[1:] * turns  # along its way, and across it
    mean = np.convolve(changes, np.ones(WINDOW), "valid") / (WINDOW * STEP)
    acceleration, jerk = np.abs(mean), np.abs(np.diff(mean)) / STEP
    return {
        "acceleration": Extreme(float(acceleration.max()), own[acceleration.argmax() + WINDOW]),
        "jerk": Extreme(float(np.sqrt(np.mean(jerk**2))), own[jerk.argmax() + WINDOW]),
        "speed": Extreme(float(speed.max()), own[speed.argmax()]),
    }


def _room(rows: StateRows, own: Integers, others: Integers) -> dict[str, Extreme]:
    """For each of the `others`, `own` has the vehicle's row at that step, or -1."""
    is_pair = (own >= 0) & (np.abs(rows.values[own, _Z] - rows.values[others, _Z]) <= HEADROOM)
    own, others = own[is_pair], others[is_pair]
    if not len(own):
        return {}
    ego, other = rows.values[own].T, rows.values[others].T
    offset = (other[_X] - ego[_X] + 1j * (other[_Y] - ego[_Y])) * np.exp(-1j * ego[_HEADING])
    turn = np.exp(1j * (other[_HEADING] - ego[_HEADING]))
    cos, sin = np.abs(turn.real), np.abs(turn.imag)
    along = np.abs(offset.real) - (ego[_LENGTH] + other[_LENGTH] * cos + other[_WIDTH] * sin) / 2
    aside = np.abs(offset.imag) - (ego[_WIDTH] + other[_LENGTH] * sin + other[_WIDTH] * cos) / 2
    along = np.maximum(along, 0.0)

    gap, k = _least_gap(ego, other, np.hypot(along, np.maximum(aside, 0.0)))
    found = {"gap": Extreme(gap, own[k], others[k])}
    follows = (offset.real > 0) & (aside < 0) & (turn.real > _SAME_WAY)
    if len(behind := np.flatnonzero(follows & (ego[_SPEED] > _LEAST_SPEED))):
        headways = along[behind] / ego[_SPEED, behind]
        k = behind[headways.argmin()]
        found["headway"] = Extreme(float(headways.min()), own[k], others[k])
    return found


def _least_gap(ego: Floats, other: Floats, at_least: Floats) -> tuple[float, int]:
    """Few of the pairs need their exact distance."""
    least = np.inf, 0
    for k in np.argsort(at_least).tolist():
        if at_least[k] > least[0] - 10**-_DIGITS:
            break
        boxes = (tuple(states[_BOX, k].tolist()) for states in (ego, other))
        least = min(least, (box_distance(*boxes), k))
    return least
