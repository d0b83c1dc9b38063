"""One track for each road user, though perception changes, doubles and reuses its ids."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from apollo_bridge import Track
from apollo_bridge.drive.sightings import MIN_SIZE
from evita_ros.core.vehicle import STEP

Rows = NDArray[np.int64]

_ARRAYS = ("steps", "positions", "headings", "speeds", "accelerations", "is_measured")
_LONGEST_DROPOUT = 20  # steps
_HANDOVER_DISTANCE = (1.0, 2.5)  # m; between these, half its length
_SAME_PLACE = 0.3  # m, or half the width
_SAME_SIZE = 0.2  # m


class Piece(NamedTuple):
    """The track `key`, from `first` to `last` step, with no long dropout."""

    first: int
    last: int
    key: int
    track: Track
    middle: Sequence[float]
    reach: float  # m from the middle, within which a sequel must begin


def rows_of(track: Track, rows: Rows | slice | NDArray[np.bool_]) -> Track:
    return replace(track, **{name: getattr(track, name)[rows] for name in _ARRAYS})


def shared_rows(first: Track, second: Track) -> tuple[Rows, Rows]:
    """The rows of each at the steps that both have."""
    found = np.searchsorted(first.steps, second.steps).clip(max=len(first.steps) - 1)
    in_second = np.flatnonzero(first.steps[found] == second.steps)
    return found[in_second], in_second


def lies_on(copy: Track, original: Track) -> bool:
    """Whether two tracks take up the same room, as two real things cannot."""
    in_original, in_copy = shared_rows(original, copy)
    distances = np.hypot(*(original.positions[in_original] - copy.positions[in_copy]).T)
    limit = max(min(copy.width, original.width) / 2, _SAME_PLACE)
    return bool(len(distances) and np.median(distances) < limit)


def stitched(tracks: Mapping[int, Track]) -> list[tuple[list[Piece], Track]]:
    """Each road user's pieces and its whole track."""
    pieces = [piece for key, track in tracks.items() for piece in _pieces(key, track)]
    users: list[list[Piece]] = []
    latest: dict[int, Piece] = {}  # of each user that was seen lately, the piece that lasts longest
    for new in sorted(pieces, key=attrgetter("first")):
        latest = {i: old for i, old in latest.items() if old.last >= new.first - _LONGEST_DROPOUT}
        x, y = new.track.positions[0].tolist()
        near = (i for i, old in latest.items() if math.dist((x, y), old.middle) <= old.reach)
        fits = ((miss, i) for i in near if (miss := _miss(latest[i].track, new)) is not None)
        _, user = min(fits, default=(0.0, len(users)))
        if user == len(users):
            users.append([])
        users[user].append(new)
        latest[user] = max(latest.get(user, new), new, key=attrgetter("last"))
    return [(user, _joined([piece.track for piece in user])) for user in users]


def _pieces(key: int, track: Track) -> Iterator[Piece]:
    starts = (np.flatnonzero(np.diff(track.steps) > _LONGEST_DROPOUT) + 1).tolist()
    for first, end in itertools.pairwise([0, *starts, len(track.steps)]):
        part = rows_of(track, slice(first, end)) if starts else track
        low, high = part.positions.min(axis=0), part.positions.max(axis=0)
        onward = abs(part.speeds).max() * _LONGEST_DROPOUT * STEP + _HANDOVER_DISTANCE[1]
        middle, reach = ((low + high) / 2).tolist(), math.dist(low, high) / 2 + float(onward)
        yield Piece(int(part.steps[0]), int(part.steps[-1]), key, part, middle, reach)


def _miss(old: Track, new: Piece) -> float | None:
    """How far `new` begins from where a road user should be; None if it is another."""
    if old.kind != new.track.kind and "unknown" not in (old.kind, new.track.kind):
        return None
    # A joined track has one size, with which a polygon's side would reach beyond the polygon.
    sizes = [(track.length, track.width) for track in (old, new.track)]
    if any(min(size) <= MIN_SIZE < max(size) for size in sizes) and math.dist(*sizes) > _SAME_SIZE:
        return None
    row = max(int(old.steps.searchsorted(new.first, "right")) - 1, 0)
    travel = old.speeds.item(row) * (new.first - old.steps.item(row)) * STEP
    heading = old.headings.item(row)
    dx, dy = (new.track.positions[0] - old.positions[row]).tolist()
    ahead = travel * math.cos(heading), travel * math.sin(heading)
    # Perception may report a heading backwards.
    miss = min(math.dist((dx, dy), ahead), math.dist((-dx, -dy), ahead))
    if miss > min(max(_HANDOVER_DISTANCE[0], old.length / 2), _HANDOVER_DISTANCE[1]):
        return None
    if not len(shared_rows(old, new.track)[0]):
        return miss
    return 0.0 if lies_on(new.track, old) else None


def _joined(pieces: Sequence[Track]) -> Track:
    """Where pieces overlap, a sighting counts before a guess, and then the older piece."""
    if len(pieces) == 1:
        return pieces[0]
    arrays: dict[str, Any] = {n: np.concatenate([getattr(p, n) for p in pieces]) for n in _ARRAYS}
    best = max(pieces, key=lambda piece: (piece.kind != "unknown", len(piece.steps)))
    order = np.argsort(~arrays["is_measured"], kind="stable")
    rows = order[np.unique(arrays["steps"][order], return_index=True)[1]]
    return rows_of(replace(best, **arrays), rows)
