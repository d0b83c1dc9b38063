"""The relations of a fusion with less to go by: its answer holds, and its doubt does not fall."""

from collections.abc import Mapping

import numpy as np

from evita_ros.metamorphic.differences import (
    NOTHING,
    Difference,
    Pair,
    Unmatched,
    boxes_of,
    gaps_between,
    in_sum,
)
from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.ranging.solids import within
from evita_ros.metamorphic.samples import Box
from evita_ros.printable import counted

_FEWEST_POINTS, _FEWEST_RETURNS = 20, 2
_STANDING = 0.3  # m over the lowest point there
_RADAR_MARGIN = 0.5  # m


def redundancy_difference(pair: Pair, limits: Mapping[str, float]) -> Difference:
    """Confident objects that are lost though a sensor still has them, and confident ghosts.

    Any detection near an object will do, since a radar knows neither its class nor its size.
    """
    before, after = pair.before.detections or (), pair.after.detections or ()
    left = Instant.of(pair.follow_up.data)
    is_near = gaps_between(boxes_of(before), boxes_of(after)) <= limits["distance"]
    confident = [
        (one, bool(near.any()))
        for one, near in zip(before, is_near, strict=True)
        if one.confidence >= limits["confidence"]
    ]
    owed = [(one, is_kept) for one, is_kept in confident if _is_sensed(one.box, left)]
    lost = [Unmatched(one, True, np.array(one.box)) for one, is_kept in owed if not is_kept]
    ghosts = [
        Unmatched(one, False, np.array(one.box))
        for one, near in zip(after, is_near.T, strict=True)
        if one.confidence >= limits["confidence"] and not near.any()
    ]
    difference = in_sum((*lost, *ghosts)) if owed or ghosts else NOTHING
    if not confident:
        return difference
    counts = f"of {counted(len(confident), 'confident object')}, {len(owed):,} owed"
    if excused := len(confident) - len(owed):
        gone = sum(not is_kept for _, is_kept in confident) - len(lost)
        counts += f" and {excused:,} excused ({gone:,} of them lost), as too little shows them"
    return difference._replace(detail="; ".join(filter(None, (difference.detail, counts))))


def uncertainty_difference(pair: Pair, tolerance: float) -> Difference:
    before, after = pair.before.uncertainty, pair.after.uncertainty
    if before <= tolerance:
        return Difference(0.0, "the uncertainty has no room to fall", is_vacuous=True)
    fall = max(before - after, 0.0)
    return Difference(fall, f"it fell from {before:.2f} to {after:.2f}" if fall > tolerance else "")


def _is_sensed(box: Box, instant: Instant) -> bool:
    """By a sensor that measures range. A camera, if there is one, must bear the radar out."""
    if instant.lidar is not None:
        heights = instant.lidar[within(instant.lidar, box), 2]
        if (heights > heights.min(initial=np.inf) + _STANDING).sum() >= _FEWEST_POINTS:
            return True
    if instant.radar is None or within(instant.radar, box, _RADAR_MARGIN).sum() < _FEWEST_RETURNS:
        return False
    return instant.camera is None or bool(instant.is_in_view(np.reshape(box, (2, 2))).all())
