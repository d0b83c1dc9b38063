"""A drive's frames, each made when it is asked for: an hour has a million states."""

import bisect
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import overload

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from apollo_bridge import Track
from evita_ros.core.geometry import Floats
from evita_ros.core.plan import Plan
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import UserKind, VehicleState


class Frames(Sequence[Frame]):
    """A recording vehicle is one of the others at the steps at which it is not judged."""

    def __init__(
        self,
        *,
        num_steps: int,
        tracks: Mapping[int, Track],
        is_judged: Mapping[int, NDArray[np.bool_]],
        plan_at: Callable[[int, VehicleState], Plan | None],
        lights: Sequence[tuple[int, Mapping[int, Colour]]],
    ) -> None:
        self._is_judged, self._plan_at, self._lights = is_judged, plan_at, lights
        self._shapes: dict[int, tuple[float, float, UserKind]] = {
            i: (track.length, track.width, "obstacle" if track.kind == "unknown" else track.kind)
            for i, track in tracks.items()
        }
        steps = np.concatenate([np.empty(0, np.int64), *(t.steps for t in tracks.values())])
        self._starts = np.cumsum([0, *np.bincount(steps, minlength=num_steps)])
        self._states, free = np.empty((len(steps), 6)), self._starts.copy()
        for i, track in tracks.items():
            self._states[free[track.steps]] = _table(i, track, is_own=i in is_judged)
            free[track.steps] += 1

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        steps = range(len(self))[index]
        return self._frame(steps) if isinstance(steps, int) else list(map(self._frame, steps))

    def _frame(self, step: int) -> Frame:
        vehicles: dict[int, VehicleState] = {}
        others: dict[int, VehicleState] = {}
        rows = self._states[self._starts[step] : self._starts[step + 1]].tolist()
        for number, x, y, heading, speed, acceleration in rows:
            i = int(number)
            length, width, kind = self._shapes[i]
            is_judged = i in self._is_judged and self._is_judged[i][step]
            (vehicles if is_judged else others)[i] = VehicleState(
                id=i,
                x=x,
                y=y,
                heading=heading,
                speed=speed,
                acceleration=acceleration,
                length=length,
                width=width,
                kind=kind,
            )
        plans = {i: plan for i, state in vehicles.items() if (plan := self._plan_at(step, state))}
        _, lights = self._lights[bisect.bisect(self._lights, step, key=itemgetter(0)) - 1]
        return Frame(step=step, vehicles=vehicles, plans=plans, others=others, lights=lights)


def _table(number: int, track: Track, *, is_own: bool) -> Floats:
    """Rows of id, x, y, heading, speed and acceleration."""
    speeds = _without_spikes(track) if is_own else track.speeds
    numbers = np.full(len(speeds), number)
    return np.column_stack([numbers, track.positions, track.headings, speeds, track.accelerations])


def _without_spikes(track: Track) -> Floats:
    """One wrong speed would be harsh braking and harsh acceleration. A median keeps true jumps."""
    speeds = track.speeds.copy()
    for rows in np.split(np.arange(len(speeds)), np.flatnonzero(np.diff(track.steps) > 1) + 1):
        measured = rows[track.is_measured[rows]]
        if len(measured) >= 3:
            medians = np.median(sliding_window_view(speeds[measured], 3), axis=1)
            speeds[rows] = np.interp(rows, measured[1:-1], medians)
    return speeds
