"""How near the vehicles came to each other, for a search that follows near misses."""

import math

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, box_distance
from evita_ros.core.levels import HEADROOM
from evita_ros.core.sketch import STRIDE, Approach, Sketch
from evita_ros.core.states import FIELDS
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STANDING, STEP

_SPEED, _LENGTH, _WIDTH, _Z = map(FIELDS.index, ("speed", "length", "width", "z"))
_STEEPEST = 0.2  # a rise beyond this is no hill between the two, but a bridge
_NEAR = 10.0  # m
_ASKEW = 0.1  # rad; two that stand in line, or abreast at a light, wait for something else
_AMPLE = 9.0  # s


def closest_gap(trace: Trace) -> float | None:
    """Between any two outlines; None if no two vehicles were there together."""
    ids = [drive.vehicle for drive in trace.drives]
    if len(ids) < 2 or not trace.frames:
        return None
    gap = float(_approaches(trace.states.by_step_and_vehicle(ids))[:, :, 1].min())
    return gap if gap < np.inf else None


def sketch_of(trace: Trace) -> Sketch:
    """Of a simulation, whose first step is 0."""
    ids = [drive.vehicle for drive in trace.drives]
    states = trace.states.by_step_and_vehicle(ids)
    tracks = {
        drive.vehicle: states[: drive.last_step + 1 : STRIDE, column, :2].round(1).tolist()
        for column, drive in enumerate(trace.drives)
    }
    approaches, near = _approaches(states).round(2), []
    for i, j in np.argwhere(approaches[:, :, 1] < _NEAR).tolist():
        step, *measures = approaches[i, j].tolist()
        near.append((ids[i], ids[j], Approach(int(step), *measures)))
    return Sketch(
        tracks={i: tuple(map(tuple, track)) for i, track in tracks.items()}, approaches=tuple(near)
    )


@compiled
def _approaches(states: Floats) -> Floats:
    """The fields of `Approach` for each vehicle and each later one."""
    count = states.shape[1]
    found = np.full((count, count, 4), np.inf)
    for i in range(count):
        for j in range(i + 1, count):
            nearest, least, time_left, before, stood, standoff = 0, np.inf, _AMPLE, 0.0, 0, 0
            for step in range(len(states)):
                a, b, gap = states[step, i], states[step, j], np.nan
                apart = np.hypot(a[0] - b[0], a[1] - b[1])
                is_near = apart - a[_LENGTH] - b[_LENGTH] < max(least, _NEAR)  # false if absent
                if is_near and abs(a[_Z] - b[_Z]) <= HEADROOM + _STEEPEST * apart:
                    gap = box_distance(
                        (a[0], a[1], a[2], a[_LENGTH], a[_WIDTH]),
                        (b[0], b[1], b[2], b[_LENGTH], b[_WIDTH]),
                    )
                if gap < least:
                    nearest, least = step, gap
                if gap < before:
                    time_left = min(time_left, gap * STEP / (before - gap))
                is_still = max(a[_SPEED], b[_SPEED]) < STANDING and 0 < gap < _NEAR
                stood = stood + 1 if is_still and abs(math.sin(a[2] - b[2])) > _ASKEW else 0
                before, standoff = gap, max(standoff, stood)
            found[i, j] = float(nearest), least, time_left, standoff * STEP
    return found
