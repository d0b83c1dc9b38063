"""Where two rehearsed drives come together, so that the vehicles must settle who goes first."""

import math

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, box_distance, to_local, wrap_angle
from evita_ros.search.guided.driving import HEADING, LEG, SPEED, X, Y

TRAITS = 10
STEP_OF, PLACE_X, PLACE_Y, CLOSING, ANGLE, SLOWER, CHANGERS, LEAD, MISS, CONTEST = range(TRAITS)
"""The columns of a meeting.

The lead is the slower one's, and the miss the least distance between their centres, in m.
The contest is the steps for which they want the same place.
"""
_TOUCH = 0.6  # m
_IN_LANE, _ALIGNED = 1.5, 0.2  # m and rad
_LONGEST_CONTEST = 40  # steps
_AFTERWARDS = 15  # steps in which their centres may come nearer still


@compiled
def meetings_with(
    drives: Floats,
    counts: Floats,
    sizes: Floats,
    rows: Floats,
    length: float,
    width: float,
    headway: float,
) -> Floats:
    """The first of each of many drives with one other. Its step is -1 where there is none.

    Two that start with less than `headway` meet at step 0.
    """
    found = np.full((len(drives), TRAITS), -1.0)
    for i in range(len(drives)):
        own, last = drives[i], min(int(counts[i]), len(rows))
        reach = (sizes[i, 0] + sizes[i, 1] + length + width) / 2
        a, b, apart = own[0], rows[0], (sizes[i, 0] + length) / 2
        if _is_tailing(a, b, apart, headway) or _is_tailing(b, a, apart, headway):
            found[i, STEP_OF] = 0
            continue
        for step in range(last):
            a, b = own[step], rows[step]
            if abs(a[X] - b[X]) > reach or abs(a[Y] - b[Y]) > reach:
                continue
            box = a[X], a[Y], a[HEADING], sizes[i, 0], sizes[i, 1]
            if box_distance(box, (b[X], b[Y], b[HEADING], length, width)) < _TOUCH:
                _describe(own[step:last], rows[step:last], found[i])
                found[i, STEP_OF] = step
                break
    return found


@compiled
def _is_tailing(one: Floats, other: Floats, apart: float, headway: float) -> bool:
    """Roughly, to spare the rules of validity most of the candidates that break them."""
    ahead, left = to_local(other[X] - one[X], other[Y] - one[Y], one[HEADING])
    is_in_lane = abs(left) < _IN_LANE and abs(wrap_angle(one[HEADING] - other[HEADING])) < _ALIGNED
    return bool(is_in_lane and 0 <= ahead < apart + headway * one[SPEED])


@compiled
def _describe(one: Floats, other: Floats, meeting: Floats) -> None:
    a, b = (one[0], other[0]) if one[0, SPEED] >= other[0, SPEED] else (other[0], one[0])
    angle = abs(wrap_angle(a[HEADING] - b[HEADING]))
    meeting[PLACE_X], meeting[PLACE_Y] = (a[X] + b[X]) / 2, (a[Y] + b[Y]) / 2
    meeting[CLOSING] = math.hypot(a[SPEED] - b[SPEED] * math.cos(angle), b[SPEED] * math.sin(angle))
    meeting[ANGLE], meeting[SLOWER] = angle, b[SPEED]
    meeting[CHANGERS] = int(a[LEG] % 1 > 0) + int(b[LEG] % 1 > 0)
    meeting[LEAD] = to_local(b[X] - a[X], b[Y] - a[Y], a[HEADING])[0]
    apart = np.hypot(one[:, X] - other[:, X], one[:, Y] - other[:, Y])
    meeting[MISS] = apart[:_AFTERWARDS].min()
    meeting[CONTEST] = (apart[:_LONGEST_CONTEST] < apart[0] + _TOUCH).sum()
