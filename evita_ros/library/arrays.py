"""A trace as numpy arrays with named fields."""

from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evita_ros.core import trace
from evita_ros.core.states import FIELDS, KINDS
from evita_ros.core.vehicle import STEP
from evita_ros.errors import InputError

Table: TypeAlias = NDArray[np.void]
_PLANNED = ("time", "x", "y", "heading", "speed")
_MOST_NAMED = 20


class Trace:
    """What was driven. Each table is a read-only structured array, in the order of its steps."""

    def __init__(self, driven: trace.Trace) -> None:
        self._driven = driven

    @cached_property
    def states(self) -> Table:
        """A row for each road user at each step at which it is there.

        The fields are step, time, id, kind, is_av, x, y, heading, speed, acceleration, curvature,
        length, width and z.
        """
        states = self._driven.states
        steps = np.array([frame.step for frame in self._driven.frames], np.int64)[states.indices]
        ids, kinds, values = states.rows
        return _table(
            step=steps,
            time=np.round(steps * STEP, 1),
            id=ids,
            kind=np.array(KINDS)[kinds],
            is_av=states.is_judged,
            **dict(zip(FIELDS, values.T, strict=True)),
        )

    @cached_property
    def plans(self) -> Table:
        """A row for each point of the plan that vehicle `id` made at `step`.

        The fields are step, id, time, x, y, heading and speed.
        """
        plans = [(f.step, i, plan) for f in self._driven.frames for i, plan in f.plans.items()]
        labels = np.array([(step, i) for step, i, _ in plans], np.int64).reshape(-1, 2)
        steps, ids = np.repeat(labels, [len(plan.times) for _, _, plan in plans], axis=0).T
        points = np.hstack([np.empty((len(_PLANNED), 0)), *(plan.columns for _, _, plan in plans)])
        return _table(step=steps, id=ids, **dict(zip(_PLANNED, points, strict=True)))

    @cached_property
    def lights(self) -> Table:
        """A row for each light and step at which its colour is known: step, time, id, colour."""
        rows = [(f.step, i, colour) for f in self._driven.frames for i, colour in f.lights.items()]
        steps, ids = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2).T
        colours = np.array([colour for _, _, colour in rows], "U6")
        return _table(step=steps, time=np.round(steps * STEP, 1), id=ids, colour=colours)

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(np.unique(self.states["id"]).tolist())

    def of(self, user: int) -> Table:
        """The `states` of one road user. Raises InputError if it was never there."""
        rows: Table = self.states[self.states["id"] == user]
        if not rows.size:
            known = ", ".join(map(str, self.ids[:_MOST_NAMED])) or "none"
            more = ", …" if self.ids[_MOST_NAMED:] else ""
            raise InputError(f"the trace has no road user {user!r}; it has {known}{more}")
        return rows

    def __repr__(self) -> str:
        return f"<Trace of {len(self._driven.frames)} steps>"


def _table(**columns: ArrayLike) -> Table:
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    table = np.empty(len(arrays["step"]), [(name, one.dtype) for name, one in arrays.items()])
    for name, column in arrays.items():
        table[name] = column
    table.setflags(write=False)
    return table
