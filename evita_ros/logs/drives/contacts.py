"""Tell a collision from a perceived box that only noise puts inside a recording vehicle."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from apollo_bridge import Track
from evita_ros.core.geometry import Box, Floats, box_distance, boxes_overlap
from evita_ros.logs.drives.tracks import Rows, lies_on, rows_of, shared_rows

_HISTORY = 10  # steps that show how a road user moves
_MIN_HISTORY = 4  # sightings in them
_AGREEMENT = 0.8  # the share of those that must fit one motion
_MIN_APPROACH = 4  # sightings clear of the vehicles, before a contact
_NOISE_MARGIN = 3.0  # standard deviations
_UNKNOWN_JITTER = 0.15  # m, for a track that is too short to tell
_MAD_TO_DEVIATION = 1.4826
_LARGEST_SURPRISE = 0.7  # m; hard braking takes a car this far from a line through its history
_SMALLEST = 0.01  # m


@dataclass(frozen=True, slots=True, kw_only=True)
class Contact:
    """The perceived road user `other` overlaps a recording vehicle at these rows of its track."""

    vehicle: int
    other: int
    rows: Rows


def false_contacts(
    vehicles: Mapping[int, Track], others: Mapping[int, Track], min_sightings: int
) -> tuple[list[Contact], list[Contact]]:
    """The overlaps that may be noise, and those that only repeat a collision with another id."""
    doubtful: list[Contact] = []
    believed: list[Contact] = []
    for i, other in others.items():
        contacts = [
            Contact(vehicle=vehicle, other=i, rows=rows)
            for vehicle, own in vehicles.items()
            for rows in _overlaps(own, other)
        ]
        is_clear = np.ones(len(other.steps), dtype=np.bool_)
        for contact in contacts:
            is_clear[contact.rows] = False
        struck: set[int] = set()
        noise = _jitter(other) if contacts else 0.0
        for contact in contacts:
            if contact.vehicle in struck or (
                other.is_measured.sum() >= min_sightings
                and _is_real(contact.rows, vehicles[contact.vehicle], other, is_clear, noise)
            ):
                struck.add(contact.vehicle)
                believed.append(contact)
            else:
                doubtful.append(contact)

    believed.sort(key=lambda contact: (-len(others[contact.other].steps), contact.other))
    everyone = {**vehicles, **others}

    def is_repeat(contact: Contact, real: Sequence[Contact]) -> bool:
        originals = {c.other for c in real if c.vehicle == contact.vehicle} | vehicles.keys()
        copy = rows_of(others[contact.other], contact.rows)
        return any(lies_on(copy, everyone[i]) for i in originals - {contact.vehicle, contact.other})

    repeats = [c for index, c in enumerate(believed) if is_repeat(c, believed[:index])]
    repeats += [contact for contact in doubtful if is_repeat(contact, believed)]
    repeated = set(map(id, repeats))
    return [contact for contact in doubtful if id(contact) not in repeated], repeats


def _box(track: Track, row: int) -> Box:
    x, y = track.positions[row].tolist()
    return x, y, float(track.headings[row]), track.length, track.width


def _overlaps(own: Track, other: Track) -> Iterator[Rows]:
    """Each unbroken stretch of `other`'s rows at which the outlines meet."""
    in_own, in_other = shared_rows(own, other)
    reach = (math.hypot(own.length, own.width) + math.hypot(other.length, other.width)) / 2
    is_near = np.hypot(*(own.positions[in_own] - other.positions[in_other]).T) <= reach
    rows = [
        row
        for own_row, row in zip(in_own[is_near], in_other[is_near], strict=True)
        if boxes_overlap(_box(own, own_row), _box(other, row))
    ]
    if rows:
        yield from np.split(np.array(rows), np.flatnonzero(np.diff(rows) > 1) + 1)


def _jitter(track: Track) -> float:
    """The standard deviation of a position's noise, m. A third difference cancels the motion."""
    seen = rows_of(track, track.is_measured)
    if len(seen.steps) < 7:
        return _UNKNOWN_JITTER
    # Every other sighting, because resampling blends neighbours and so hides their noise.
    times, places = (
        sliding_window_view(a, 7, axis=0)[..., ::2] for a in (seen.steps, seen.positions)
    )
    gaps = times[:, :, None] - times[:, None, :] + np.eye(4)
    weights = 1 / gaps.prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    differences = ((places - places[..., :1]) * weights[:, None]).sum(axis=2)
    return float(np.median(abs(differences), axis=0).max() * _MAD_TO_DEVIATION)


def _is_real(
    rows: Rows, own: Track, other: Track, is_clear: NDArray[np.bool_], noise: float
) -> bool:
    """Whether `other` was seen coming, and its motion takes it in deeper than its noise."""
    # Before a vehicle's record begins, another may see that very vehicle in its place.
    was_coming = is_clear & other.is_measured & np.isin(other.steps, own.steps)
    if was_coming[: rows[0]].sum() < _MIN_APPROACH:
        return False
    # The margin is taken off the vehicle, as a pedestrian may be smaller than it.
    length, width = (max(s - 2 * _NOISE_MARGIN * noise, _SMALLEST) for s in (own.length, own.width))
    seen = rows_of(other, other.is_measured)
    for step in other.steps[rows[other.is_measured[rows]]].tolist():
        history = rows_of(seen, slice(*seen.steps.searchsorted([step - _HISTORY, step + 1])))
        if expected := _expected_box(history, _LARGEST_SURPRISE + _NOISE_MARGIN * noise):
            x, y, heading, _, _ = _box(own, int(own.steps.searchsorted(step)))
            if box_distance((x, y, heading, length, width), expected) <= _SMALLEST:
                return True
    return False


def _expected_box(history: Track, tolerance: float) -> Box | None:
    """Where the earlier sightings put the last one; None unless nearly all of them agree."""
    if len(history.steps) <= _MIN_HISTORY:
        return None
    times = history.steps - history.steps[-1]
    # A box looks the same backwards, so its heading counts modulo a half turn.
    mean = np.angle(np.exp(2j * history.headings).sum()) / 2
    headings = mean + (history.headings - mean + math.pi / 2) % math.pi - math.pi / 2
    poses: Floats = np.column_stack([history.positions, headings])
    # A Theil-Sen line, which a few wild sightings do not move.
    earlier, later = np.triu_indices(len(times) - 1, 1)
    rates = (poses[later] - poses[earlier]) / (times[later] - times[earlier])[:, None]
    foretold = poses - times[:, None] * np.median(rates, axis=0)
    pose = np.median(foretold[:-1], axis=0)
    agrees = np.hypot(*(foretold - pose)[:, :2].T) <= tolerance
    if not agrees[-2:].all() or agrees.mean() < _AGREEMENT:
        return None
    x, y, heading = pose.tolist()
    return x, y, heading, history.length, history.width
