"""The baseline that learns nothing: valid scenarios, at any valid speed."""

import itertools

import numpy as np

from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.sketch import NO_SKETCH, Sketch
from evita_ros.search.admission import Admission
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Candidate, Fitness, Genome
from evita_ros.search.fitness import Scorer
from evita_ros.search.settings import SearchSettings


class RandomSearch:
    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        breeder = Breeder(road, settings.at_any_speed())
        self._admission, self._scorer = Admission(breeder), Scorer(settings)
        self.learns, self.batch_size = False, settings.population_size
        self._rng = np.random.default_rng(settings.seed)
        self._draws = map(breeder.new, itertools.repeat(self._rng))

    def include(self, genome: Genome) -> str | None:
        return self._admission.include(genome)

    def ask(self) -> list[Candidate]:
        return self._admission.generation(self._draws, self._rng, self.batch_size)

    def tell(self, outcome: Outcome, _sketch: Sketch = NO_SKETCH, /) -> Fitness | None:
        return self._scorer.score(outcome)
