"""Equation 13: how far the means of two runs of w outputs are apart."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from evita_ros.metamorphic.differences import (
    NOTHING,
    Difference,
    Pair,
    detection_difference,
    paths_of,
    velocities_of,
)
from evita_ros.metamorphic.fairness import is_comparable
from evita_ros.metamorphic.mapping import Points

_ROWS = 32


def mean_path_difference(pairs: Sequence[Pair]) -> Difference:
    """The largest gap between the mean paths, over the frames and rows in which both have one."""
    height, width = pairs[0].follow_up.data.shape[:2]
    paths = [(pair, *paths_of(pair)) for pair in pairs if pair.before.path and pair.after.path]
    if not paths:
        return NOTHING
    reach = np.concatenate([before[:, 1] for _, before, _ in paths]).clip(0, height)
    rows = np.linspace(reach.min(), reach.max(), _ROWS)
    gaps = np.zeros((len(paths), _ROWS))
    for gap, (pair, before, after) in zip(gaps, paths, strict=True):
        x = _at(rows, before)
        gap[:] = _at(rows, after) - x
        gap[~is_comparable(np.column_stack([np.nan_to_num(x), rows]), pair.follow_up)] = np.nan
    # One frame that reaches farther than the others is no mean.
    is_mean = 2 * np.isfinite(gaps).sum(axis=0) > len(paths)
    if not is_mean.any():
        return NOTHING
    return Difference(float(np.abs(np.nanmean(gaps[:, is_mean], axis=0)).max()) / width)


def _at(rows: Points, path: Points) -> Points:
    x, y = path[np.argsort(path[:, 1])].T
    return np.asarray(np.interp(rows, y, x, left=np.nan, right=np.nan))


def mean_velocity_difference(pairs: Sequence[Pair]) -> Difference:
    """Over the velocities that both sides have."""
    gaps: dict[int, list[float]] = {}
    for pair in pairs:
        both = zip(*velocities_of(pair), strict=False)
        for place, (before, after) in enumerate(both):
            gaps.setdefault(place, []).append(after - before)
    means = [statistics.fmean(gap) for gap in gaps.values()]
    return Difference(float(np.linalg.norm(means))) if means else NOTHING


def mean_count_difference(pairs: Sequence[Pair], limits: Mapping[str, float]) -> Difference:
    """Of paths and velocities, or of one label's detections: whichever differs most."""
    gains = Counter[str | None]()
    differing, is_vacuous = 0, True
    for pair in pairs:
        boxes = detection_difference(pair, limits)
        sides = zip((pair.before, pair.after), velocities_of(pair), strict=True)
        found = [bool(side.path) + len(speeds) for side, speeds in sides]
        gains[None] += found[1] - found[0]
        for one in boxes.unmatched:
            gains[one.detection.label] += -1 if one.is_lost else 1
        differing += bool(boxes.unmatched) or found[0] != found[1]
        is_vacuous &= boxes.is_vacuous and not any(found)
    if is_vacuous:
        return NOTHING
    detail = f"it differs in {differing} of {len(pairs)} frames" if differing else ""
    return Difference(max(map(abs, gains.values())) / len(pairs), detail)
