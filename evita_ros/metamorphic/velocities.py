"""Which of a follow-up's velocities stands for which of the source's.

By their places in the list, unless it is a list of the scan's tracks.
"""

from collections.abc import Sequence

import numpy as np

from evita_ros.metamorphic.ranging.tracks import lead_track
from evita_ros.metamorphic.samples import Data, FollowUp

_SPEED, _ID = 2, 3  # a radar scan's columns
_ROUNDING = 0.06  # m/s by which a subject may round a track's speed
_LIKE_SPEED = 0.5  # m/s; a track is dropped only if a neighbour is as near in speed


def paired(
    before: Sequence[float], after: Sequence[float], source: Data, follow_up: FollowUp
) -> tuple[list[float], list[float]]:
    """The follow-up's are less the speed that was added, which a subject may count either way."""
    sign = -1 if (sum(after) - sum(before)) * follow_up.speed_gain < 0 else 1
    old, new = list(before), [one - sign * follow_up.speed_gain for one in after]
    if len(old) < 2 or not new or source.ndim != 2:
        return old, new
    sides = (before, source), (after, follow_up.data)
    fixed: int | None = None
    if all(_follows_the_tracks(*side) for side in sides):
        fixed = 0
    elif all(len(speeds) == len(scan) for speeds, scan in sides):
        # Whoever reads a list that begins with the lead vehicle relies on that.
        lead = lead_track(source)
        fixed = int(lead is not None and _is_of(old[0], lead[_SPEED]))
    if fixed is not None:
        old, new = (side[:fixed] + sorted(side[fixed:]) for side in (old, new))
    return _without_dropped(old, new, source, follow_up.data), new


def _is_of(speed: float, track: float) -> bool:
    """By size alone, since a subject may count closing as positive."""
    return abs(abs(speed) - abs(track)) <= _ROUNDING


def _follows_the_tracks(speeds: Sequence[float], scan: Data) -> bool:
    """All of them or some, in the order of their rows or of their ids, which means nothing."""
    orders = (iter(rows[:, _SPEED].tolist()) for rows in (scan, scan[scan[:, _ID].argsort()]))
    return any(all(any(_is_of(one, it) for it in rest) for one in speeds) for rest in orders)


def _without_dropped(old: list[float], new: list[float], source: Data, left: Data) -> list[float]:
    """A dropped track is not owed, but its vehicle is: a like speed must stay."""
    spare = min(len(old) - len(new), len(source) - len(left))
    dropped = source[~np.isin(source[:, _ID], left[:, _ID]), _SPEED].tolist()
    kept: list[float] = []
    for speed in old:
        is_next = len(kept) < len(new) and np.isclose(speed, new[len(kept)])
        is_gone = spare > 0 and not is_next and any(_is_of(speed, track) for track in dropped)
        if is_gone and any(abs(speed - one) <= _LIKE_SPEED + 2 * _ROUNDING for one in new):
            spare -= 1
        else:
            kept.append(speed)
    return kept
