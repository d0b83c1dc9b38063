"""The paper's search (section 4.1)."""

from collections.abc import Iterator, Sequence

import numpy as np

from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Fitness, Genome
from evita_ros.search.nsga2 import Nsga2Search
from evita_ros.search.settings import SearchSettings


class EvitaSearch(Nsga2Search):
    objective_count = 3

    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self._breeder = Breeder(road, settings)
        super().__init__(self._breeder)

    def offspring(self, rng: np.random.Generator) -> Iterator[Genome]:
        breeder = self._breeder
        for pair in self.tournament_pairs(rng):
            first, second = pair
            if rng.random() < breeder.settings.crossover_probability:
                first, second = breeder.crossed(first, second, rng)
            yield breeder.mutated(first, rng)
            yield breeder.mutated(second, rng)

    def objectives(self, _genome: Genome, _outcome: Outcome, fitness: Fitness) -> Sequence[float]:
        return -fitness.interactions, -fitness.diversity, fitness.vehicles
