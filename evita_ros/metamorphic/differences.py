"""How far two outputs are apart, once the follow-up's is mapped back (Equations 12 to 15)."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from evita_ros.metamorphic.fairness import is_comparable, is_settled, must_be_old, must_stay
from evita_ros.metamorphic.mapping import Points, densified, mapped, mapped_box
from evita_ros.metamorphic.samples import Data, Detection, FollowUp, Output
from evita_ros.metamorphic.velocities import paired

_LEAST_REACH = 1 / 3  # of the rows that the source's path covers


class Pair(NamedTuple):
    before: Output
    after: Output
    source: Data
    follow_up: FollowUp
    labels: frozenset[str] | None = None
    """The classes that the subject says it knows."""


class Unmatched(NamedTuple):
    detection: Detection
    is_lost: bool
    box: Points
    """In the source's coordinates."""


class Difference(NamedTuple):
    """The distance is infinite where one side has something and the other nothing."""

    distance: float
    detail: str = ""
    unmatched: tuple[Unmatched, ...] = ()
    is_vacuous: bool = False


NOTHING = Difference(0.0, "there was nothing to compare", is_vacuous=True)


def paths_of(pair: Pair) -> tuple[Points, Points]:
    """Both in the source's pixels."""
    before = mapped(pair.before.path or (), np.eye(3))
    return before, pair.follow_up.path_back(pair.after.path or ())


def path_difference(pair: Pair) -> Difference:
    """MR1, and MR3 too: to map a mirrored path back is to negate it about the picture's middle.

    The largest gap, as a share of the width, over the rows that both paths reach.
    """
    before, after = paths_of(pair)
    if not (len(before) and len(after)):
        return _absence(len(before), len(after), "the path")
    low = max(before[:, 1].min(), after[:, 1].min())
    high = min(before[:, 1].max(), after[:, 1].max())
    shown = [
        points[is_comparable(points, pair.follow_up)] for points in map(densified, (before, after))
    ]
    if not len(shown[0]):
        return NOTHING
    rows = shown[0][:, 1]
    if max(min(high, rows.max()) - max(low, rows.min()), 0) < _LEAST_REACH * np.ptp(rows):
        return Difference(math.inf, "most of the path was lost")
    lines = [shapely.LineString([*path, path[-1]]) for path in (before, after)]
    gaps = [lines[0].distance(lines[1])]
    for points, other in zip(shown, reversed(lines), strict=True):
        shared = points[(low <= points[:, 1]) & (points[:, 1] <= high)]
        gaps += shapely.distance(shapely.points(shared), other).tolist()
    return Difference(max(gaps) / pair.follow_up.data.shape[1])


def velocities_of(pair: Pair) -> tuple[list[float], list[float]]:
    """Both as the source should give them, place by place."""
    before, after = pair.before.velocities or (), pair.after.velocities or ()
    return paired(before, after, pair.source, pair.follow_up)


def velocity_difference(pair: Pair) -> Difference:
    """Equation 15."""
    before, after = velocities_of(pair)
    if len(before) != len(after) or not before:
        return _absence(len(before), len(after), "a velocity")
    is_shuffled = not np.allclose(before, after) and np.allclose(sorted(before), sorted(after))
    detail = "the same velocities came in another order" if is_shuffled else ""
    return Difference(math.dist(before, after), detail)


def _absence(before: int, after: int, thing: str) -> Difference:
    if before == after:
        return NOTHING
    return Difference(math.inf, f"{thing} {'was lost' if after < before else 'appeared'}")


def detection_difference(pair: Pair, limits: Mapping[str, float]) -> Difference:
    """MR2 and Equation 14: the confident detections that a one-to-one matching leaves over.

    A weak detection can be a partner, so one that only slips under `confidence` is not lost.
    """
    if pair.follow_up.slide is not None:  # it shears all that stands on the road
        return NOTHING
    before, after = pair.before.detections or (), pair.after.detections or ()
    old, new = boxes_of(before), boxes_of(after, pair.follow_up.to_source)
    is_held_old = _held(before, old, pair, limits, must_stay)
    is_held_new = _held(after, new, pair, limits, must_be_old)
    if not (is_held_old.any() or is_held_new.any()):
        return NOTHING
    labels = [np.array([each.label for each in side], object) for side in (before, after)]
    can_match = are_near(old, new, limits) & np.equal.outer(*labels).astype(bool)
    gains = can_match * np.add.outer(is_held_old * 1, is_held_new * 1)
    for row, column in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
        if can_match[row, column]:
            is_held_old[row] = is_held_new[column] = False
    lost = (Unmatched(before[i], True, old[i]) for i in np.flatnonzero(is_held_old))
    gained = (Unmatched(after[i], False, new[i]) for i in np.flatnonzero(is_held_new))
    return in_sum((*lost, *gained))


def in_sum(unmatched: tuple[Unmatched, ...]) -> Difference:
    counts = Counter(("lost" if one.is_lost else "new", one.detection.label) for one in unmatched)
    detail = ", ".join(f"{count} {label} {how}" for (how, label), count in counts.items())
    return Difference(len(unmatched), detail, unmatched)


def are_near(some: Points, others: Points, limits: Mapping[str, float]) -> NDArray[np.bool_]:
    """Of each two boxes: by the distance of their centres in a scan, by overlap in a picture."""
    one, other = some[:, None], others[None]
    if "distance" in limits:
        apart = (one[..., :2] + one[..., 2:] - other[..., :2] - other[..., 2:]) / 2
        return np.asarray(np.linalg.norm(apart, axis=-1) <= limits["distance"])
    sides = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    is_enough = shared >= limits["overlap"] * (_area(one) + _area(other) - shared)
    return np.asarray(is_enough & (sides >= 0).all(axis=-1))


def gaps_between(some: Points, others: Points) -> Points:
    """Of each two boxes, from edge to edge."""
    one, other = some[:, None], others[None]
    apart = np.maximum(one[..., :2], other[..., :2]) - np.minimum(one[..., 2:], other[..., 2:])
    return np.asarray(np.linalg.norm(apart.clip(0), axis=-1))


def _area(boxes: Points) -> Points:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).prod(axis=-1))


def boxes_of(detections: Sequence[Detection], homography: Points | None = None) -> Points:
    homography = np.eye(3) if homography is None else homography
    return np.reshape([mapped_box(each.box, homography) for each in detections], (-1, 4))


def _held(
    detections: Sequence[Detection],
    boxes: Points,
    pair: Pair,
    limits: Mapping[str, float],
    is_fair: Callable[[Points, Data, FollowUp], bool],
) -> NDArray[np.bool_]:
    """Those that the subject must find on both sides."""
    is_held = np.array([each.confidence >= limits["confidence"] for each in detections], bool)
    if "smallest" in limits:
        sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
        is_held &= sizes >= limits["smallest"] * pair.source.shape[1]
        is_held[is_held] = [is_fair(box, pair.source, pair.follow_up) for box in boxes[is_held]]
    return np.asarray(is_held & is_settled(boxes, pair.follow_up))
