"""What differs between two runs of a scenario, and which of the two is the better."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, TypeAlias

from evita_ros.core.outcome import Finding

Verdict: TypeAlias = Literal["worse", "not_judged", "better", "same"]

# Weights on the scale of the oracles' severities.
STANDING = 85  # to get stuck or not arrive is graver than any violation, which it would cure
IMPACT = 50
LONG_DELAY = 25  # graver than discomfort, which is otherwise cured by crawling
MEASURE = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """`what` is `failure`, `impact`, `arrival` or a measure's name. `text` is for people.

    A `finding` is the new run's if the change is for the worse, and else the old run's.
    """

    what: str
    is_worse: bool
    weight: int
    vehicles: tuple[int, ...]
    text: str
    before: float | None = None
    after: float | None = None
    finding: Finding | None = None


def weighed(changes: Sequence[Change]) -> tuple[Verdict, list[Change]]:
    """The gravest changes decide, and the others are their price. Those that decide come first.

    A failure that only moves to other vehicles is for the worse. One measure does not make up for
    another, since to drive slowly improves all but the time.
    """
    ranked = sorted(changes, key=lambda change: -change.weight)
    for weight, level in groupby(ranked, key=lambda change: change.weight):
        losses = [change.is_worse for change in level]
        is_worse = any(losses) if weight == MEASURE else 2 * sum(losses) >= len(losses)
        ranked.sort(key=lambda change: change.is_worse != is_worse)
        return "worse" if is_worse else "better", ranked
    return "same", ranked
