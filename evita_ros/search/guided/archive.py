"""As in MAP-Elites: one scenario for each failure group and collision class that was seen."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evita_ros.core.outcome import Outcome
from evita_ros.search.contract import Genome

_CLASS_WORTH, _GROUP_WORTH = 4, 2


class Failure(NamedTuple):
    """`worth` is what the first in a `niche` gains. `parties` are road users' ids."""

    niche: Hashable
    worth: int
    parties: frozenset[int]


@dataclass(slots=True)
class _Elite:
    genome: Genome
    failure: Failure
    uses: int = 0  # the scenarios that showed it, and those that were made from it


class Archive:
    def __init__(self) -> None:
        self._elites: dict[Hashable, _Elite] = {}

    def __bool__(self) -> bool:
        return bool(self._elites)

    def add(self, genome: Genome, outcome: Outcome) -> list[Failure]:
        """Returns the failures that are new. A niche keeps the latest of its smallest."""
        failures = {failure.niche: failure for failure in _failures(outcome)}
        new = [failure for niche, failure in failures.items() if niche not in self._elites]
        for niche, failure in failures.items():
            elite = self._elites.setdefault(niche, _Elite(genome, failure))
            elite.uses += 1
            if len(genome.avs) <= len(elite.genome.avs):
                elite.genome, elite.failure = genome, failure
        return new

    def parent(self, rng: np.random.Generator) -> tuple[Genome, Failure]:
        """Most often one that is rare, and has had few children."""
        elites = list(self._elites.values())
        weights = np.array([elite.failure.worth / elite.uses for elite in elites]) ** 2
        elite = elites[rng.choice(len(elites), p=weights / weights.sum())]
        elite.uses += 1
        return elite.genome, elite.failure


def _failures(outcome: Outcome) -> Iterator[Failure]:
    for finding in outcome.findings:
        parties = frozenset(finding.parties or finding.vehicles)
        yield Failure(finding.signature, _GROUP_WORTH, parties)
        if finding.impact:
            yield Failure(finding.impact.collision_class, _CLASS_WORTH, parties)
