"""Mend what perception gets wrong, so that its noise is not taken for a collision."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from apollo_bridge import Track
from evita_ros.model.geometry import Box, Floats, box_distance, boxes_overlap
from evita_ros.model.vehicle import STEP

Rows = NDArray[np.int64]

_ARRAYS = ("steps", "positions", "headings", "speeds", "accelerations")
_LONGEST_DROPOUT = 15  # steps between a road user's old id and its new one
_LONGEST_HANDOVER = 5  # steps for which it may have both
_HANDOVER_DISTANCE = (1.0, 2.5)  # m; between these, half its length
_HISTORY = 10  # sightings that show how a road user moves
_MIN_APPROACH = 3  # sightings clear of the vehicles, before a contact
_NOISE_MARGIN = 3.0  # standard deviations
_SMALLEST = 0.01  # m


def rows_of(track: Track, rows: Rows | NDArray[np.bool_] | slice) -> Track:
    return replace(track, **{name: getattr(track, name)[rows] for name in _ARRAYS})


def stitched(tracks: Mapping[int, Track]) -> list[tuple[list[int], Track]]:
    """Join tracks of which one begins where another ends. Each result has its pieces' keys."""
    chains: list[list[int]] = []
    open_chains: list[list[int]] = []
    in_order = sorted(tracks, key=lambda key: tracks[key].steps[0])
    ends = {key: int(track.steps[-1]) for key, track in tracks.items()}
    for step, group in itertools.groupby(in_order, lambda key: int(tracks[key].steps[0])):
        newcomers = list(group)
        open_chains = [c for c in open_chains if ends[c[-1]] >= step - _LONGEST_DROPOUT]
        fits = sorted(
            (miss, key, chain[-1], chain)
            for chain in open_chains
            if ends[chain[-1]] < step + _LONGEST_HANDOVER
            for key in newcomers
            if ends[key] > ends[chain[-1]]
            and (miss := _handover_miss(tracks[chain[-1]], tracks[key])) is not None
        )
        for _, key, last, chain in fits:
            if key in newcomers and chain[-1] == last:
                chain.append(key)
                newcomers.remove(key)
        fresh = [[key] for key in newcomers]
        chains += fresh
        open_chains += fresh
    return [(chain, _joined([tracks[key] for key in chain])) for chain in chains]


def _handover_miss(old: Track, new: Track) -> float | None:
    """How far `new` begins from where `old` was heading; None if they are two road users."""
    if old.kind != new.kind and "unknown" not in (old.kind, new.kind):
        return None
    limit = min(max(_HANDOVER_DISTANCE[0], old.length / 2), _HANDOVER_DISTANCE[1])
    travel = old.speeds[-1] * (new.steps[0] - old.steps[-1]) * STEP
    dx, dy = new.positions[0] - old.positions[-1]
    if math.hypot(dx, dy) > abs(travel) + limit:
        return None
    ahead = travel * math.cos(old.headings[-1]), travel * math.sin(old.headings[-1])
    # Perception may report a heading backwards.
    miss = min(math.hypot(dx - sign * ahead[0], dy - sign * ahead[1]) for sign in (1, -1))
    return miss if miss <= limit else None


def _joined(pieces: Sequence[Track]) -> Track:
    if len(pieces) == 1:
        return pieces[0]
    arrays = {name: np.concatenate([getattr(p, name) for p in pieces]) for name in _ARRAYS}
    best = max(pieces, key=lambda piece: (piece.kind != "unknown", len(piece.steps)))
    return rows_of(replace(best, **arrays), np.unique(arrays["steps"], return_index=True)[1])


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
                len(other.steps) >= min_sightings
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
        return any(
            _lies_on(copy, everyone[i]) for i in originals - {contact.vehicle, contact.other}
        )

    repeats = [c for index, c in enumerate(believed) if is_repeat(c, believed[:index])]
    repeats += [contact for contact in doubtful if is_repeat(contact, believed)]
    repeated = set(map(id, repeats))
    return [contact for contact in doubtful if id(contact) not in repeated], repeats


def _box(track: Track, row: int) -> Box:
    x, y = track.positions[row].tolist()
    return x, y, float(track.headings[row]), track.length, track.width


def _shared_rows(first: Track, second: Track) -> tuple[Rows, Rows]:
    found = np.searchsorted(first.steps, second.steps).clip(max=len(first.steps) - 1)
    in_second = np.flatnonzero(first.steps[found] == second.steps)
    return found[in_second], in_second


def _overlaps(own: Track, other: Track) -> Iterator[Rows]:
    """Each unbroken stretch of `other`'s rows at which the outlines meet."""
    in_own, in_other = _shared_rows(own, other)
    reach = (math.hypot(own.length, own.width) + math.hypot(other.length, other.width)) / 2
    is_near = np.hypot(*(own.positions[in_own] - other.positions[in_other]).T) <= reach
    rows = [
        row
        for own_row, row in zip(in_own[is_near], in_other[is_near], strict=True)
        if boxes_overlap(_box(own, own_row), _box(other, row))
    ]
    if rows:
        yield from np.split(np.array(rows), np.flatnonzero(np.diff(rows) > 1) + 1)


def _lies_on(copy: Track, original: Track) -> bool:
    """Whether two tracks take up the same room, as two real things cannot."""
    in_original, in_copy = _shared_rows(original, copy)
    distances = np.hypot(*(original.positions[in_original] - copy.positions[in_copy]).T)
    limit = max(min(copy.width, original.width) / 2, 0.3)
    return bool(len(distances) and np.median(distances) < limit)


def _jitter(track: Track) -> float:
    """The standard deviation of a position's noise, m. A third difference cancels the motion."""
    # Every other step, because resampling blends neighbours and so hides their noise.
    sparse = (track.positions[first::2] for first in (0, 1))
    differences = np.concatenate([np.diff(positions, 3, axis=0) for positions in sparse])
    if not len(differences):
        return 0.0
    return float(np.median(abs(differences), axis=0).max() * 1.4826 / math.sqrt(20))


def _is_real(
    rows: Rows, own: Track, other: Track, is_clear: NDArray[np.bool_], noise: float
) -> bool:
    """Whether `other` was seen coming, and its motion takes it in deeper than its noise."""
    if is_clear[: rows[0]].sum() < _MIN_APPROACH:
        return False
    margin = _NOISE_MARGIN * noise
    for row in rows.tolist():
        x, y, heading = _expected_pose(rows_of(other, slice(max(row + 1 - _HISTORY, 0), row + 1)))
        outline = _box(own, int(np.searchsorted(own.steps, other.steps[row])))
        # The margin is taken off the vehicle, as a pedestrian may be smaller than it.
        core = (*outline[:3], *(max(size - 2 * margin, _SMALLEST) for size in outline[3:]))
        if box_distance(core, (x, y, heading, other.length, other.width)) <= _SMALLEST:
            return True
    return False


def _expected_pose(history: Track) -> tuple[float, float, float]:
    """At the last step, by a Theil-Sen line: a few wild sightings do not move it."""
    times = history.steps - history.steps[-1]
    # A box looks the same backwards, so its heading counts modulo a half turn.
    mean = np.angle(np.exp(2j * history.headings).sum()) / 2
    headings = mean + (history.headings - mean + math.pi / 2) % math.pi - math.pi / 2
    poses: Floats = np.column_stack([history.positions, headings])
    earlier, later = np.triu_indices(len(times), 1)
    rates = (poses[later] - poses[earlier]) / (times[later] - times[earlier])[:, None]
    x, y, heading = np.median(poses - times[:, None] * np.median(rates, axis=0), axis=0).tolist()
    return x, y, heading
