"""One track for each road user, however many records saw it.

A record does not hold the id by which the others know its vehicle, and each perception numbers
its obstacles by itself. So tracks are matched by where they were.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from networkx.utils import UnionFind

from apollo_bridge.drive.model import Track

# Wide enough for a rear axle given as the centre; less than two cars side by side are apart.
_MAX_DISTANCE = 2.0  # m
_MIN_DISTANCE = 0.5  # m
_SHARE_OF_LENGTH = 0.4
_OTHER_ID_PENALTY = 0.05  # m: between road users that stand on one spot, the id decides


def separation(first: Track, second: Track) -> float | None:
    """The typical distance between two tracks, or None if they cannot be one road user."""
    if first.steps[0] > second.steps[-1] or second.steps[0] > first.steps[-1]:
        return None
    if first.kind != second.kind and "unknown" not in (first.kind, second.kind):
        return None
    _, in_first, in_second = np.intersect1d(
        first.steps, second.steps, assume_unique=True, return_indices=True
    )
    if not len(in_first):
        return None
    distances = np.hypot(*(first.positions[in_first] - second.positions[in_second]).T)
    limit = min(first.length, second.length) * _SHARE_OF_LENGTH
    # Not the median: two that wait on one spot for most of the drive and then part are two.
    if np.quantile(distances, 0.9) > np.clip(limit, _MIN_DISTANCE, _MAX_DISTANCE):
        return None
    return float(distances.mean())


class Perception(NamedTuple):
    """What one record saw."""

    own: Track | None
    obstacles: Mapping[int, Track]  # by perception id


class _Piece(NamedTuple):
    record: int
    perception_id: int | None  # None for the recording vehicle
    track: Track


def merge(views: Sequence[Perception]) -> tuple[list[Track], list[dict[int, int]]]:
    """All tracks, the recording vehicles' first; and for each view, each id's index in them."""
    pieces = [_Piece(record, None, view.own) for record, view in enumerate(views) if view.own]
    pieces += [
        _Piece(record, id_, track)
        for record, view in enumerate(views)
        for id_, track in view.obstacles.items()
    ]
    sets = UnionFind(range(len(pieces)))
    members = {index: [piece] for index, piece in enumerate(pieces)}
    for _, first, second in sorted(_matches(pieces)):
        one, other = sets[first], sets[second]
        if one != other and not any(
            itertools.starmap(_are_two, itertools.product(members[one], members[other]))
        ):
            sets.union(one, other)
            members[sets[one]] = members.pop(one) + members.pop(other)

    tracks: list[Track] = []
    track_of_id: list[dict[int, int]] = [{} for _ in views]
    for indices in sorted(map(sorted, sets.to_sets())):
        joined = [pieces[index] for index in indices]
        for piece in joined:
            if piece.perception_id is not None:
                track_of_id[piece.record][piece.perception_id] = len(tracks)
        tracks.append(functools.reduce(_fill_gaps, (piece.track for piece in joined)))
    return tracks, track_of_id


def _matches(pieces: Sequence[_Piece]) -> Iterator[tuple[float, int, int]]:
    """The pairs that may be one road user, each with how badly it fits."""
    records, starts, ends = (
        np.array([(piece.record, *piece.track.steps[[0, -1]]) for piece in pieces]).reshape(-1, 3).T
    )
    last_record = records.max(initial=0)
    for first, one in enumerate(pieces):
        if one.record == last_record:
            continue
        is_candidate = (records > one.record) & (starts <= ends[first]) & (ends >= starts[first])
        for second in np.flatnonzero(is_candidate).tolist():
            other = pieces[second]
            if (distance := separation(one.track, other.track)) is not None:
                penalty = _OTHER_ID_PENALTY * (one.perception_id != other.perception_id)
                yield distance + penalty, first, second


def _are_two(first: _Piece, second: _Piece) -> bool:
    """Whether the records prove them different road users, wherever they were."""
    is_own = (first.perception_id is None, second.perception_id is None)
    if first.record != second.record:
        return all(is_own)
    if any(is_own):
        return True
    # Two things that one record sees at once are two, but an id can change within a step.
    shared = np.intersect1d(first.track.steps, second.track.steps, assume_unique=True)
    return len(shared) >= min(2, len(first.track.steps), len(second.track.steps))


def _fill_gaps(track: Track, other: Track) -> Track:
    """`track`, and `other` at the steps that `track` lacks."""
    steps, rows = np.unique(np.concatenate([track.steps, other.steps]), return_index=True)
    return replace(
        track,
        kind=other.kind if track.kind == "unknown" else track.kind,
        subtype=other.subtype if track.kind == "unknown" else track.subtype,
        steps=steps,
        positions=np.concatenate([track.positions, other.positions])[rows],
        headings=np.concatenate([track.headings, other.headings])[rows],
        speeds=np.concatenate([track.speeds, other.speeds])[rows],
        accelerations=np.concatenate([track.accelerations, other.accelerations])[rows],
        is_measured=np.concatenate([track.is_measured, other.is_measured])[rows],
    )
