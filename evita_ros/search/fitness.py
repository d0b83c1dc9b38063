"""Section 4.6: the three objectives."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from evita_ros.model.geometry import Floats
from evita_ros.model.outcome import DIRECTIONS, Interaction, Outcome, interaction_map
from evita_ros.search.contract import Fitness
from evita_ros.search.settings import SearchSettings


def direction_counts(interactions: Sequence[Interaction]) -> Floats:
    """The paper's vector [#BL, #L, ..., #FR]."""
    counts = Counter(interaction.direction for interaction in interactions)
    return np.array([counts[direction] for direction in DIRECTIONS], dtype=np.float64)


class Scorer:
    """Scores outcomes in order, each against all that came before it."""

    def __init__(self, settings: SearchSettings) -> None:
        self._by_cell = settings.diversity_counts == "cells"
        self._archive = np.zeros((1, len(self._counts(()))))
        self._size = 0

    def _counts(self, interactions: Sequence[Interaction]) -> Floats:
        if self._by_cell:
            return interaction_map(interactions).ravel().astype(np.float64)
        return direction_counts(interactions)

    def score(self, outcome: Outcome) -> Fitness:
        counts = self._counts(outcome.interactions)
        # Equation 4. The first scenario is measured against the zeros of the empty archive.
        earlier = self._archive[: max(self._size, 1)]
        diversity = float(np.linalg.norm(earlier - counts, axis=1).min())
        if diversity > 0 or self._size == 0:
            if self._size == len(self._archive):
                self._archive = np.concatenate([self._archive, np.zeros_like(self._archive)])
            self._archive[self._size] = counts
            self._size += 1
        return Fitness(len(outcome.interactions), diversity, len(outcome.drives))
