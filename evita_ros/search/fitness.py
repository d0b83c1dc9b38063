"""Section 4.6: the three objectives."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from evita_ros.core.geometry import Floats
from evita_ros.core.outcome import DIRECTIONS, Interaction, Outcome, interaction_map
from evita_ros.search.contract import Fitness
from evita_ros.search.settings import SearchSettings

_UNSORTED = 64  # points that are compared one by one


def direction_counts(interactions: Sequence[Interaction]) -> Floats:
    """The paper's vector [#BL, #L, ..., #FR]."""
    counts = Counter(interaction.direction for interaction in interactions)
    return np.array([counts[direction] for direction in DIRECTIONS], dtype=np.float64)


def _rewarded(outcome: Outcome) -> list[Interaction]:
    """Not those between two whose meeting does not count, or the search would breed such traps."""
    pairs = [set(found.vehicles) for found in outcome.excused]
    return [one for one in outcome.interactions if {one.vehicle, one.cause.id} not in pairs]


class _Archive:
    """Finds the nearest of n points in about log² n steps, however they come in.

    A k-d tree cannot grow, so there are several, and two of one size are merged.
    """

    def __init__(self) -> None:
        self._trees: list[KDTree] = []
        self._latest: list[Floats] = []

    def __bool__(self) -> bool:
        return bool(self._trees or self._latest)

    def distance_to(self, point: Floats) -> float:
        near = [*self._latest, *(tree.data[tree.query(point)[1]] for tree in self._trees)]
        return float(np.linalg.norm(np.array(near) - point, axis=1).min())

    def add(self, point: Floats) -> None:
        self._latest.append(point)
        if len(self._latest) == _UNSORTED:
            points, self._latest = np.array(self._latest), []
            while self._trees and self._trees[-1].n == len(points):
                points = np.concatenate([self._trees.pop().data, points])
            self._trees.append(KDTree(points))


class Scorer:
    """Scores outcomes in order, each against all that came before it."""

    def __init__(self, settings: SearchSettings) -> None:
        self._by_cell = settings.diversity_counts == "cells"
        self._archive = _Archive()

    def _counts(self, interactions: Sequence[Interaction]) -> Floats:
        if self._by_cell:
            return interaction_map(interactions).ravel().astype(np.float64)
        return direction_counts(interactions)

    def score(self, outcome: Outcome) -> Fitness | None:
        if outcome.error is not None:
            return None
        interactions = _rewarded(outcome)
        counts = self._counts(interactions)
        # Equation 4. The first scenario is measured against one with no interaction.
        archive = self._archive
        diversity = archive.distance_to(counts) if archive else float(np.linalg.norm(counts))
        if diversity > 0 or not archive:
            archive.add(counts)
        return Fitness(len(interactions), diversity, len(outcome.drives))
