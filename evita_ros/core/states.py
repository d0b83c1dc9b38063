"""Every road user's state at every step, as arrays."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from evita_ros.core.geometry import Floats
from evita_ros.core.vehicle import UserKind, VehicleState

Users: TypeAlias = Mapping[int, VehicleState]
Integers: TypeAlias = NDArray[np.int64]
FIELDS = ("x", "y", "heading", "speed", "acceleration", "curvature", "length", "width", "z")
KINDS: tuple[UserKind, ...] = get_args(UserKind)
_values_of = operator.attrgetter(*FIELDS)


class _Unfrozen:
    """Laid out as a `VehicleState`, whose own `__init__` takes four times as long."""

    __slots__ = VehicleState.__slots__


def states_from(
    labels: Iterable[tuple[int, UserKind]], rows: Iterable[Sequence[float]]
) -> dict[int, VehicleState]:
    """By id, from each one's id and kind, and its values of FIELDS."""
    states = {}
    for (number, kind), row in zip(labels, rows, strict=True):
        s: Any = _Unfrozen()
        s.x, s.y, s.heading, s.speed, s.acceleration, s.curvature, s.length, s.width, s.z = row
        s.id, s.kind, s.__class__ = number, kind, VehicleState
        states[number] = s
    return states


class StateRows(NamedTuple):
    """A row for each state. `kinds` are indices of KINDS, and `values` has a column per field."""

    ids: Integers
    kinds: NDArray[np.int8]
    values: Floats

    @classmethod
    def of(cls, states: Sequence[VehicleState]) -> Self:
        return cls(
            np.array([state.id for state in states], np.int64),
            np.array([KINDS.index(state.kind) for state in states], np.int8),
            np.fromiter(chain.from_iterable(map(_values_of, states)), np.float64).reshape(
                -1, len(FIELDS)
            ),
        )

    def states(self, rows: slice | NDArray[np.bool_] = slice(None)) -> list[VehicleState]:
        return [
            VehicleState(
                id=i,
                x=x,
                y=y,
                heading=heading,
                speed=speed,
                acceleration=acceleration,
                curvature=curvature,
                length=length,
                width=width,
                kind=KINDS[kind],
                z=z,
            )
            for i, kind, (x, y, heading, speed, acceleration, curvature, length, width, z) in zip(
                *(column[rows].tolist() for column in self), strict=True
            )
        ]


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class States:
    """Those of the k-th step that was seen are the `rows` from `starts[k]` to `starts[k + 1]`.

    It has no rows for the absent, as an hour's log has thousands of road users, each for seconds.
    """

    starts: Integers
    rows: StateRows
    is_judged: NDArray[np.bool_]

    @classmethod
    def of(cls, steps: Iterable[tuple[Users, Users]]) -> Self:
        """From the judged vehicles and the others at each step."""
        states: list[VehicleState] = []
        starts, is_judged = [0], []
        for vehicles, others in steps:
            states += vehicles.values()
            states += others.values()
            is_judged += [True] * len(vehicles) + [False] * len(others)
            starts.append(len(states))
        return cls(
            starts=np.array(starts), rows=StateRows.of(states), is_judged=np.array(is_judged, bool)
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def at(self, index: int) -> tuple[Users, Users]:
        """The judged vehicles, and the others."""
        rows = slice(*self.starts[index : index + 2].tolist())
        vehicles: dict[int, VehicleState] = {}
        others: dict[int, VehicleState] = {}
        for state, is_judged in zip(
            self.rows.states(rows), self.is_judged[rows].tolist(), strict=True
        ):
            (vehicles if is_judged else others)[state.id] = state
        return vehicles, others

    @property
    def indices(self) -> Integers:
        """Each row's step, as an index."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def by_step_and_vehicle(self, vehicles: Sequence[int]) -> Floats:
        """Shape (steps, vehicles, fields). NaN where a vehicle is absent or not judged."""
        table, indices = np.full((len(self), len(vehicles), len(FIELDS)), np.nan), self.indices
        for column, vehicle in enumerate(vehicles):
            own = self.is_judged & (self.rows.ids == vehicle)
            table[indices[own], column] = self.rows.values[own]
        return table
