"""The relation `presence`: an inserted object appears, and a removed one goes."""

from collections.abc import Mapping

import numpy as np

from evita_ros.metamorphic.classes import knows
from evita_ros.metamorphic.differences import Difference, Pair, Unmatched, are_near, boxes_of
from evita_ros.metamorphic.samples import Box, Detection, Edit, Output

_INSIDE, _FILLED = 0.9, 0.15
"""A detection is of the object if so much of it is in the object's box, and fills so much of it."""
_WEAK = 0.5  # of the confidence to which a subject is held


def presence_difference(pair: Pair, limits: Mapping[str, float]) -> Difference:
    """`limits` are those for matching detections, and the `speed` within which two are one."""
    edit = pair.follow_up.edit
    assert edit
    if edit.speed is not None:
        return _of_speeds(pair, edit, limits["speed"])
    return _of_added(pair, edit, limits) if edit.is_added else _of_removed(pair, edit, limits)


def _of_added(pair: Pair, edit: Edit, limits: Mapping[str, float]) -> Difference:
    labels = pair.labels or {one.label for one in pair.before.detections or ()}
    is_scan, advice = "distance" in limits, ""
    if edit.original:
        if not _at(pair.before, edit.original, limits["confidence"], limits):
            return _idle("the subject does not find the vehicle that was copied")
    elif is_scan and not labels and edit.what == "vehicle":
        advice = "; if the subject does not know vehicles, give it the attribute `labels`"
    elif not knows(labels, edit.what, by_shape=is_scan):
        return _idle(f"the subject is not known to find a {edit.what}")
    least = _WEAK * limits["confidence"]
    if _at(pair.before, edit.box, least, limits):
        return _idle("the subject already finds something there")
    if _at(pair.after, edit.box, least, limits, inside=0.6):
        return Difference(0)
    return Difference(1, f"the inserted {edit.what} was not found{advice}")


def _of_removed(pair: Pair, edit: Edit, limits: Mapping[str, float]) -> Difference:
    if not (found := _at(pair.before, edit.box, limits["confidence"], limits)):
        return _idle(f"the subject does not find the {edit.what} that was removed")
    left = [
        Unmatched(one, False, np.array(one.box))
        for one in _at(pair.after, edit.box, limits["confidence"], limits)
        if are_near(boxes_of([one]), boxes_of(found), limits).any()
    ]
    detail = f"the removed {edit.what} is still found" if left else ""
    return Difference(float(bool(left)), detail, tuple(left))


def _of_speeds(pair: Pair, edit: Edit, tolerance: float) -> Difference:
    """By size alone, since a subject may count closing as positive."""
    had, has = (
        any(abs(abs(one) - abs(edit.speed or 0)) <= tolerance for one in side.velocities or ())
        for side in (pair.before, pair.after)
    )
    if pair.labels and not knows(pair.labels, edit.what, by_shape=True):
        return _idle(f"the subject is not known to find a {edit.what}")
    if had == edit.is_added:
        return _idle(f"the subject {'already gives' if had else 'does not give'} its speed")
    if has == edit.is_added:
        return Difference(0)
    # With no lead vehicle left, some subjects say 0.
    if not edit.is_added and set(pair.after.velocities or ()) == {0}:
        return _idle("a speed of 0 may stand for none")
    how = "the inserted vehicle was not" if edit.is_added else "the removed vehicle is still"
    return Difference(1, f"the speed of {how} given")


def _at(
    output: Output,
    box: Box,
    confidence: float,
    limits: Mapping[str, float],
    inside: float = _INSIDE,
) -> list[Detection]:
    detections = [one for one in output.detections or () if one.confidence >= confidence]
    boxes, low, high = boxes_of(detections), np.array(box[:2]), np.array(box[2:])
    if "distance" in limits:  # a scan shows only an object's near sides
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        is_there = np.linalg.norm(centres - centres.clip(low, high), axis=1) <= limits["distance"]
    else:
        shared = (np.minimum(boxes[:, 2:], high) - np.maximum(boxes[:, :2], low)).clip(0).prod(1)
        is_there = shared >= inside * (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
        is_there &= shared >= _FILLED * (high - low).prod()
    return [one for one, there in zip(detections, is_there, strict=True) if there]


def _idle(why: str) -> Difference:
    return Difference(0.0, why, is_vacuous=True)
