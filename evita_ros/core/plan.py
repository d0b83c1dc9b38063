"""What a planner intends to drive."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, wrap_angle
from evita_ros.core.road import ControlKind
from evita_ros.core.vehicle import STEP, UserKind, VehicleState

if TYPE_CHECKING:  # a planner's own interpreter may be Python 3.10
    from typing import Self

Action: TypeAlias = Literal["stop", "follow", "yield", "overtake", "nudge", "cruise"]
ElementKind: TypeAlias = UserKind | ControlKind | Literal["crosswalk", "route"]
PlanStatus: TypeAlias = Literal["driving", "emergency_stop", "no_route", "idle", "failed"]
"""An idle planner has no task: it waits for one, or has completed it.

A simulated vehicle has a task from its start until it leaves, whatever its planner says.
The simulation makes the `failed` plan, in the name of a planner that gave none.
"""


class Decision(NamedTuple):
    """What a planner does about one element. An id is text only in a log read without its map."""

    action: Action
    kind: ElementKind
    id: int | str


CRUISE = Decision("cruise", "route", 0)
"""Nothing holds the vehicle. This tells a planner with a free road from one that states nothing."""

_STATUSES = get_args(PlanStatus)
_COLUMNS = ("times", "x", "y", "heading", "speed")
TIME, X, Y, HEADING, SPEED = range(5)
_assign = object.__setattr__  # a plan is frozen once it is made


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Plan:
    """Timed states of the vehicle's centre, as float64 arrays of one length.

    `times` rise, on any grid, and count seconds from the start of the scenario.
    Raises ValueError if the arrays are empty, differ in length or are not finite.
    """

    times: Floats
    x: Floats
    y: Floats
    heading: Floats
    speed: Floats
    decisions: tuple[Decision, ...] = ()
    status: PlanStatus = "driving"
    reason: str = ""  # why it `failed`, going on from "The planner"
    columns: Floats = field(init=False, repr=False)  # the five arrays as one, shape (5, n)

    def __post_init__(self) -> None:
        # Compiled code reads these unchecked. They are copied, as a planner may reuse its arrays.
        try:
            table = np.array((self.times, self.x, self.y, self.heading, self.speed), np.float64)
        except ValueError:
            shapes = ", ".join(f"{name} {_shape(getattr(self, name))}" for name in _COLUMNS)
            problem = f"a plan's arrays must hold numbers and be of one length, but are {shapes}"
            raise ValueError(problem) from None
        self._adopt(table)

    def _adopt(self, table: Floats) -> None:
        if table.ndim != 2 or not table.size:
            raise ValueError("a plan's arrays must be flat and hold at least one state")
        is_finite, is_rising = _check(table)
        if not is_finite:
            raise ValueError("a plan must not hold NaN, infinity or a number beyond 1e12")
        if not is_rising:
            raise ValueError("a plan's times must rise")
        if self.status not in _STATUSES:
            raise ValueError(
                f"a plan's status must be one of {', '.join(_STATUSES)}, not {self.status!r}"
            )
        table.setflags(write=False)
        _assign(self, "columns", table)
        for index, name in enumerate(_COLUMNS):
            _assign(self, name, table[index])

    @classmethod
    def of_columns(
        cls, columns: Floats, decisions: tuple[Decision, ...], status: PlanStatus, reason: str = ""
    ) -> Self:
        """It keeps `columns` itself, where it can, so nobody else may hold that array."""
        plan = cls.__new__(cls)
        _assign(plan, "decisions", decisions)
        _assign(plan, "status", status)
        _assign(plan, "reason", reason)
        if len(columns) != len(_COLUMNS):
            raise ValueError(f"a plan's columns are {', '.join(_COLUMNS)}")
        plan._adopt(np.ascontiguousarray(columns, np.float64))
        return plan

    @classmethod
    def of_state(
        cls,
        step: int,
        state: VehicleState,
        status: PlanStatus,
        decisions: tuple[Decision, ...] = (),
    ) -> Self:
        """A single state, which shares no time with any other plan."""
        row = [step * STEP, state.x, state.y, state.heading, state.speed]
        return cls.of_columns(np.array([row]).T, decisions, status)

    def with_task(self) -> Self:
        """As the plan of a vehicle that is known to have a task."""
        return replace(self, status="driving") if self.status == "idle" else self

    def at(self, time: float) -> tuple[float, float, float, float]:
        """x, y, heading and speed at `time`; outside the plan, those of its nearer end."""
        return interpolate(self.columns, time)


def _shape(column: object) -> tuple[int, ...]:
    return np.array(column, dtype=object).shape


@compiled
def _check(table: Floats) -> tuple[bool, bool]:
    # With no loop, as under another interpreter this is not compiled.
    is_finite, is_rising = np.abs(table) <= 1e12, table[TIME, 1:] > table[TIME, :-1]
    return bool(is_finite.all()), bool(is_rising.all())


@compiled
def interpolate(columns: Floats, time: float) -> tuple[float, float, float, float]:
    before, after, share = bracket(columns, time, 0)
    turn = wrap_angle(columns[HEADING, after] - columns[HEADING, before])
    return (
        between(columns, X, before, after, share),
        between(columns, Y, before, after, share),
        columns[HEADING, before] + share * turn,
        between(columns, SPEED, before, after, share),
    )


@compiled
def bracket(columns: Floats, time: float, first: int) -> tuple[int, int, float]:
    """The states before and after `time`, sought from `first` on, and the share of the way."""
    before, last = first, columns.shape[1] - 1
    while before < last and columns[TIME, before + 1] <= time:
        before += 1
    start = columns[TIME, before]
    if before == last or time <= start:
        return before, before, 0.0
    return before, before + 1, (time - start) / (columns[TIME, before + 1] - start)


@compiled
def between(columns: Floats, column: int, before: int, after: int, share: float) -> float:
    start = columns[column, before]
    return float(start + share * (columns[column, after] - start))
