"""How near the vehicles came to each other, for a search that follows near misses."""

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, box_distance
from evita_ros.core.levels import HEADROOM
from evita_ros.core.states import FIELDS
from evita_ros.core.trace import Trace

_LENGTH, _WIDTH, _Z = map(FIELDS.index, ("length", "width", "z"))
_STEEPEST = 0.2  # a rise beyond this is no hill between the two, but a bridge


def closest_gap(trace: Trace) -> float | None:
    """Between any two outlines; None if no two vehicles were there together."""
    ids = [drive.vehicle for drive in trace.drives]
    if len(ids) < 2 or not trace.frames:
        return None
    gap = _closest(trace.states.by_step_and_vehicle(ids))
    return gap if gap < np.inf else None


@compiled
def _closest(states: Floats) -> float:
    least = np.inf
    for scene in states:
        for i in range(len(scene)):
            for j in range(i + 1, len(scene)):
                a, b = scene[i], scene[j]
                apart = np.hypot(a[0] - b[0], a[1] - b[1])
                is_near = apart - a[_LENGTH] - b[_LENGTH] < least  # false if absent
                if is_near and abs(a[_Z] - b[_Z]) <= HEADROOM + _STEEPEST * apart:
                    gap = box_distance(
                        (a[0], a[1], a[2], a[_LENGTH], a[_WIDTH]),
                        (b[0], b[1], b[2], b[_LENGTH], b[_WIDTH]),
                    )
                    least = min(least, gap)
    return least
