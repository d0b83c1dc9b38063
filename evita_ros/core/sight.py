"""Lines of sight: who lies in a vehicle's field of view, and is not hidden behind another."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, to_local
from evita_ros.core.vehicle import VehicleState

IN_SIGHT, OUT_OF_VIEW = -1, -2
# One hides another that is no taller. Those who are narrow hide nobody.
_STATURE = {"truck": 2.0, "bus": 2.0, "vehicle": 1.0, "obstacle": 1.0}


def hindrances(
    ego: VehicleState, others: Sequence[VehicleState], field_of_view: float, *, occlusion: bool
) -> list[int]:
    """For each of the others: IN_SIGHT, OUT_OF_VIEW, or the index of one that hides it."""
    if not others:
        return []
    boxes = np.array([(*one.box, _STATURE.get(one.kind, 0.0) * occlusion) for one in others])
    found: list[int] = _hindrances(ego.x, ego.y, ego.heading, field_of_view / 2, boxes).tolist()
    return found


@compiled
def _hindrances(
    x: float, y: float, heading: float, half_view: float, boxes: Floats
) -> NDArray[np.int64]:
    """One is seen, from the vehicle's centre, if a corner or the middle of a side is."""
    found = np.full(len(boxes), OUT_OF_VIEW, np.int64)
    for i in range(len(boxes)):
        cos, sin = math.cos(boxes[i, 2]), math.sin(boxes[i, 2])
        for point in range(9):
            along, left = (point // 3 - 1) * boxes[i, 3] / 2, (point % 3 - 1) * boxes[i, 4] / 2
            px, py = boxes[i, 0] + along * cos - left * sin, boxes[i, 1] + along * sin + left * cos
            ahead, aside = to_local(px - x, py - y, heading)
            if abs(math.atan2(aside, ahead)) > half_view:
                continue
            found[i] = IN_SIGHT
            for k in range(len(boxes)):
                if (
                    k != i
                    and boxes[k, 5] >= max(boxes[i, 5], 1.0)
                    and _cuts(boxes[k], x, y, px, py)
                ):
                    found[i] = k
                    break
            if found[i] == IN_SIGHT:
                break
    return found


@compiled
def _cuts(box: Floats, x0: float, y0: float, x1: float, y1: float) -> bool:
    """Whether the box lies on the line between two points."""
    reach = box[3] + box[4]
    if not (min(x0, x1) - reach < box[0] < max(x0, x1) + reach):
        return False
    a0, b0 = to_local(x0 - box[0], y0 - box[1], box[2])
    a1, b1 = to_local(x1 - box[0], y1 - box[1], box[2])
    return bool(
        abs(a0 + a1) < box[3] + abs(a1 - a0)
        and abs(b0 + b1) < box[4] + abs(b1 - b0)
        and 2 * abs(a0 * b1 - a1 * b0) < box[3] * abs(b1 - b0) + box[4] * abs(a1 - a0)
    )
