"""One track for each road user, however many records saw it.

A record does not hold the id by which the others know its vehicle, and each perception numbers
its obstacles by itself. So tracks are matched by where they were.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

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


class TrackMerger:
    """Takes the recording vehicles' own tracks, then each record's obstacles in turn."""

    def __init__(self, own_tracks: list[Track]) -> None:
        self.tracks = list(own_tracks)
        self._perception_ids: list[set[int]] = [set() for _ in own_tracks]

    def add(self, obstacles: Mapping[int, Track], observer: int | None) -> dict[int, int]:
        """Add one record's obstacles, and return the index of the track that each id became."""
        matches = sorted(
            (distance + _OTHER_ID_PENALTY * (id_ not in self._perception_ids[index]), id_, index)
            for index, track in enumerate(self.tracks)
            if index != observer
            for id_, obstacle in obstacles.items()
            if (distance := separation(track, obstacle)) is not None
        )
        track_of: dict[int, int] = {}
        claimed: dict[int, set[int]] = defaultdict(set)
        for _, id_, index in matches:
            steps = obstacles[id_].steps.tolist()
            # Two things that one record sees at once are two, but an id can change on the way.
            if id_ not in track_of and claimed[index].isdisjoint(steps[1:-1] or steps):
                claimed[index].update(steps)
                track_of[id_] = index
                self.tracks[index] = _fill_gaps(self.tracks[index], obstacles[id_])
        for id_, obstacle in obstacles.items():
            if id_ not in track_of:
                track_of[id_] = len(self.tracks)
                self.tracks.append(obstacle)
                self._perception_ids.append(set())
            self._perception_ids[track_of[id_]].add(id_)
        return track_of


def _fill_gaps(track: Track, other: Track) -> Track:
    """`track`, and `other` at the steps that `track` lacks."""
    steps, rows = np.unique(np.concatenate([track.steps, other.steps]), return_index=True)
    return replace(
        track,
        kind=other.kind if track.kind == "unknown" else track.kind,
        steps=steps,
        positions=np.concatenate([track.positions, other.positions])[rows],
        headings=np.concatenate([track.headings, other.headings])[rows],
        speeds=np.concatenate([track.speeds, other.speeds])[rows],
        accelerations=np.concatenate([track.accelerations, other.accelerations])[rows],
    )
