"""A drive's frames, as a view of its tracks."""

import bisect
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from apollo_bridge import Track
from evita_ros.core.geometry import Floats
from evita_ros.core.plan import Plan
from evita_ros.core.signals import Colour
from evita_ros.core.states import FIELDS, KINDS, StateRows, States, Users
from evita_ros.core.trace import Frame, FrameView
from evita_ros.core.vehicle import VehicleState
from evita_ros.simulation.apollo.states import kind_of


def frames_of(
    *,
    num_steps: int,
    tracks: Mapping[int, Track],
    is_judged: Mapping[int, NDArray[np.bool_]],
    plan_at: Callable[[int, VehicleState], Plan | None],
    lights: Sequence[tuple[int, Mapping[int, Colour]]],
) -> FrameView:
    """A recording vehicle is one of the others at the steps at which it is not judged."""

    def frame_of(step: int, vehicles: Users, others: Users) -> Frame:
        plans = {i: plan for i, state in vehicles.items() if (plan := plan_at(step, state))}
        _, colours = lights[bisect.bisect(lights, step, key=itemgetter(0)) - 1]
        return Frame(step=step, vehicles=vehicles, plans=plans, others=others, lights=colours)

    steps = np.concatenate([np.empty(0, np.int64), *(t.steps for t in tracks.values())])
    starts, size = np.cumsum([0, *np.bincount(steps, minlength=num_steps)]), len(steps)
    rows = StateRows(
        np.empty(size, np.int64), np.empty(size, np.int8), np.empty((size, len(FIELDS)))
    )
    judged, free = np.zeros(size, bool), starts.copy()
    for i, track in tracks.items():
        own = free[track.steps]
        free[track.steps] += 1
        rows.ids[own], rows.values[own] = i, _values(track, is_own=i in is_judged)
        rows.kinds[own] = KINDS.index(kind_of(track.kind, track.subtype))
        if i in is_judged:
            judged[own] = is_judged[i][track.steps]
    return FrameView(States(starts=starts, rows=rows, is_judged=judged), frame_of)


def _values(track: Track, *, is_own: bool) -> Floats:
    """A track has no curvature and no height."""
    speeds = _without_spikes(track) if is_own else track.speeds
    rest = np.broadcast_to([0.0, track.length, track.width, 0.0], (len(speeds), 4))
    return np.column_stack([track.positions, track.headings, speeds, track.accelerations, rest])


def _without_spikes(track: Track) -> Floats:
    """One wrong speed would be harsh braking and harsh acceleration. A median keeps true jumps."""
    speeds = track.speeds.copy()
    for rows in np.split(np.arange(len(speeds)), np.flatnonzero(np.diff(track.steps) > 1) + 1):
        measured = rows[track.is_measured[rows]]
        if len(measured) >= 3:
            medians = np.median(sliding_window_view(speeds[measured], 3), axis=1)
            speeds[rows] = np.interp(rows, measured[1:-1], medians)
    return speeds
