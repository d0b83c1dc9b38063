"""The steps of 0.1 s that a drive is sampled on."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from apollo_bridge.units import STEP, Floats, Steps

MAX_DROPOUT = 1.0  # s: a longer silence is not bridged

# Header times are seconds since 1970 in a double, exact to a quarter of a microsecond.
_ROUNDING = 1e-4  # steps

_Value = TypeVar("_Value")


@dataclass
class Spell(Generic[_Value]):
    """A time during which messages kept reporting one value."""

    value: _Value
    first: float
    last: float


def observe(spells: list[Spell[_Value]], value: _Value, time: float) -> None:
    if spells and spells[-1].value == value and 0 <= time - spells[-1].last <= MAX_DROPOUT:
        spells[-1].last = time
    else:
        spells.append(Spell(value, time, time))


@dataclass(frozen=True)
class Timeline:
    start: float
    num_steps: int

    def step_at(self, time: float) -> int:
        """The step that was running at this time."""
        return math.floor((time - self.start) / STEP + _ROUNDING)

    def nearest_step(self, time: float) -> int:
        return round((time - self.start) / STEP)

    def steps_within(self, first: float, last: float) -> Steps:
        """The steps between two times that count from the start."""
        return np.arange(
            math.ceil(first / STEP - _ROUNDING), math.floor(last / STEP + _ROUNDING) + 1
        )

    def hold(self, spells: Iterable[Spell[int]], duration: float) -> Steps:
        """The value at each step, kept for `duration` after its last report; 0 where none is."""
        values = np.zeros(self.num_steps, dtype=np.int64)
        for spell in sorted(spells, key=lambda spell: spell.first):
            first, last = self.nearest_step(spell.first), self.nearest_step(spell.last + duration)
            values[max(first, 0) : max(last + 1, 0)] = spell.value
        return values


def runs(values: Steps) -> list[tuple[range, int]]:
    """Each stretch of equal values, with that value."""
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return [(range(first, end), int(values[first])) for first, end in itertools.pairwise(edges)]


def split_at_gaps(times: Floats, longest_gap: float) -> Sequence[slice]:
    """The stretches of ascending times that no longer gap interrupts."""
    edges = [0, *(np.flatnonzero(np.diff(times) > longest_gap) + 1).tolist(), len(times)]
    return [slice(first, end) for first, end in itertools.pairwise(edges) if end > first]


def wrap(angles: Floats) -> Floats:
    return np.asarray((angles + np.pi) % (2 * np.pi) - np.pi)


def unit_vectors(headings: Floats) -> Floats:
    return np.column_stack([np.cos(headings), np.sin(headings)])
