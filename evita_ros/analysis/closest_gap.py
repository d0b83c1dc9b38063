"""How near the vehicles came to each other, for a search that follows near misses."""

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, box_distance
from evita_ros.core.trace import Trace

_ABSENT = (np.nan,) * 5


def closest_gap(trace: Trace) -> float | None:
    """Between any two outlines; None if no two vehicles were there together."""
    ids = [drive.vehicle for drive in trace.drives]
    if len(ids) < 2 or not trace.frames:
        return None
    scenes = (frame.vehicles for frame in trace.frames)
    boxes = np.array([[scene[i].box if i in scene else _ABSENT for i in ids] for scene in scenes])
    gap = _closest(boxes)
    return gap if gap < np.inf else None


@compiled
def _closest(boxes: Floats) -> float:
    least = np.inf
    for scene in boxes:
        for i in range(len(scene)):
            for j in range(i + 1, len(scene)):
                a, b = scene[i], scene[j]
                if np.hypot(a[0] - b[0], a[1] - b[1]) - a[3] - b[3] < least:  # false if absent
                    gap = box_distance(
                        (a[0], a[1], a[2], a[3], a[4]), (b[0], b[1], b[2], b[3], b[4])
                    )
                    least = min(least, gap)
    return least
