"""Poses and perceived obstacles, resampled onto the drive's steps."""

import statistics
from array import array
from collections import Counter
from collections.abc import Callable

import numpy as np

from apollo_bridge.drive.model import Subtype, Track, TrackKind
from apollo_bridge.drive.sightings import MAX_MAGNITUDE, MIN_SIZE, Sighting
from apollo_bridge.drive.timeline import MAX_DROPOUT, Timeline, split_at_gaps, unit_vectors, wrap
from apollo_bridge.units import STEP, Floats, Steps

_NEAR = 0.6  # steps
_COLUMNS = 8  # time, x, y, heading, speed, acceleration, length, width


class Sightings:
    """The samples of one road user's centre, in any order."""

    def __init__(self) -> None:
        self._rows = array("d")
        self._kinds: Counter[TrackKind] = Counter()
        self._subtypes: Counter[tuple[TrackKind, Subtype | None]] = Counter()

    def add(self, seen: Sighting, time: float) -> None:
        self._rows.extend((time, *seen[1:8]))
        self._kinds[seen.kind] += 1
        self._subtypes[seen.kind, seen.subtype] += 1

    def resample(self, timeline: Timeline) -> Track | None:
        """None if no sample lies within the drive."""
        rows = np.array(self._rows).reshape(-1, _COLUMNS)
        rows[:, 0] -= timeline.start
        rows = rows[(rows[:, 0] > -STEP) & (rows[:, 0] < timeline.num_steps * STEP)]
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        pieces = [
            _resample_piece(rows[piece], timeline)
            for piece in split_at_gaps(rows[:, 0], MAX_DROPOUT)
        ]
        if not any(len(steps) for steps, _ in pieces):
            return None
        states = np.vstack([states for _, states in pieces])
        steps = np.concatenate([steps for steps, _ in pieces])
        # A clock that ticks halfway between two steps measures both.
        after = np.searchsorted(rows[:, 0], (steps - _NEAR) * STEP).clip(max=len(rows) - 1)
        kind = self._kinds.most_common(1)[0][0]
        return Track(
            kind=kind,
            subtype=next(its for (of, its), _ in self._subtypes.most_common() if of == kind),
            length=_typical_size(rows[:, 6]),
            width=_typical_size(rows[:, 7]),
            steps=steps,
            positions=states[:, :2],
            headings=wrap(states[:, 2]),
            speeds=states[:, 3],
            accelerations=states[:, 4],
            is_measured=abs(rows[after, 0] / STEP - steps) <= _NEAR,
        )


def _resample_piece(rows: Floats, timeline: Timeline) -> tuple[Steps, Floats]:
    """Steps, and rows of x, y, heading, speed and acceleration, for samples without a dropout."""
    times = rows[:, 0]
    steps = timeline.steps_within(times[0] - STEP / 2, times[-1] + STEP / 2)
    steps = steps[(steps >= 0) & (steps < timeline.num_steps)]
    at = steps * STEP
    positions = np.column_stack([np.interp(at, times, axis) for axis in rows[:, 1:3].T])
    headings = np.interp(at, times, np.unwrap(rows[:, 3]))

    def reported_or(column: Floats, derive: Callable[[], Floats]) -> Floats:
        is_reported = abs(column) < MAX_MAGNITUDE
        if not is_reported.any():
            return derive()
        return np.asarray(np.interp(at, times[is_reported], column[is_reported]))

    held_at = at.clip(times[0], times[-1])
    speeds = reported_or(
        rows[:, 4], lambda: np.hypot(*(_rate(axis, held_at) for axis in positions.T))
    )
    accelerations = reported_or(rows[:, 5], lambda: _rate(speeds, held_at))
    # The first and last step can lie just outside the samples, where holding would stall the car.
    positions += ((at - held_at) * speeds)[:, None] * unit_vectors(headings)
    return steps, np.column_stack([positions, headings, speeds, accelerations])


def _rate(values: Floats, times: Floats) -> Floats:
    if len(values) < 2 or times[0] == times[-1]:
        return np.zeros(len(values))
    return np.asarray(np.gradient(values, times))


def _typical_size(sizes: Floats) -> float:
    known: list[float] = [size for size in sizes.tolist() if 0 < size < MAX_MAGNITUDE]
    return max(statistics.median(known), MIN_SIZE) if known else MIN_SIZE
