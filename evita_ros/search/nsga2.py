"""pymoo's NSGA-II, for searches that bring their own individuals, operators and objectives."""

import itertools
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2, binary_tournament
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.operators.selection.tournament import TournamentSelection

from evita_ros.core.outcome import Outcome
from evita_ros.core.sketch import NO_SKETCH, Sketch
from evita_ros.search.admission import Admission
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Candidate, Fitness, Genome
from evita_ros.search.fitness import Scorer
from evita_ros.search.survival import StableSurvival


class Revision(NamedTuple):
    """Objectives as of now, and from 0 to 1, how far their owner falls short of being a parent."""

    objectives: Sequence[float]
    shortfall: float = 0.0


class _Nsga2(NSGA2):  # type: ignore[misc]
    """pymoo selects and ranks. Breeding is ours, since individuals vary in length."""

    def __init__(self, size: int, breed: Callable[[], list[Candidate]]) -> None:
        super().__init__(pop_size=size, survival=StableSurvival(), eliminate_duplicates=False)
        self._breed = breed

    def _infill(self) -> Any:
        candidates = self._breed()
        population = Population.empty(len(candidates))
        for individual, candidate in zip(population, candidates, strict=True):
            individual.set("candidate", candidate)
        return population

    _initialize_infill = _infill


class Nsga2Search(ABC):
    objective_count: ClassVar[int]

    def __init__(self, breeder: Breeder, survivors: int | None = None) -> None:
        settings = breeder.settings
        self._new, self._admission = breeder.new, Admission(breeder)
        self.learns, self.batch_size = False, settings.population_size
        self._scorer = Scorer(settings)
        self._nsga2 = _Nsga2(survivors or settings.population_size, self._breed)
        # The one constraint is "ended without an error", so that errors rank last.
        problem = Problem(n_var=1, n_obj=self.objective_count, n_ieq_constr=1)
        self._nsga2.setup(problem, seed=settings.seed, termination=NoTermination())
        self._generations = deque[Any]()  # those that have not been told to their end
        self._told = 0

    @abstractmethod
    def offspring(self, rng: np.random.Generator) -> Iterator[Genome]:
        """Without end. They may need repair."""

    @abstractmethod
    def objectives(self, genome: Genome, outcome: Outcome, fitness: Fitness) -> Sequence[float]:
        """All are minimised."""

    def founders(self, rng: np.random.Generator) -> Iterator[Genome]:
        """Without end, while there is no population."""
        return map(self._new, itertools.repeat(rng))

    def revised(self, scored: Sequence[tuple[Genome, Sequence[float]]]) -> Iterator[Revision]:
        """For each survivor and newcomer, which comes with its objectives so far."""
        return (Revision(old) for _, old in scored)

    @property
    def population(self) -> list[Genome]:
        return [individual.get("candidate").genome for individual in self._survivors]

    @property
    def _survivors(self) -> Any:
        return self._nsga2.pop if self._nsga2.is_initialized else []

    def tournament_pairs(self, rng: np.random.Generator) -> Iterator[list[Genome]]:
        nsga2, select = self._nsga2, TournamentSelection(func_comp=binary_tournament)
        matings = (nsga2.pop_size + 1) // 2
        while True:
            for pair in select(
                nsga2.problem, nsga2.pop, matings, 2, algorithm=nsga2, random_state=rng
            ):
                yield [parent.get("candidate").genome for parent in pair]

    def _breed(self) -> list[Candidate]:
        rng = self._nsga2.random_state
        born = self.offspring(rng) if self._nsga2.is_initialized else self.founders(rng)
        return self._admission.generation(born, rng, self.batch_size)

    def include(self, genome: Genome) -> str | None:
        return self._admission.include(genome)

    def ask(self) -> list[Candidate]:
        if len(generation := self._nsga2.ask()):
            self._generations.append(generation)
        return [individual.get("candidate") for individual in generation]

    def tell(self, outcome: Outcome, _sketch: Sketch = NO_SKETCH, /) -> Fitness | None:
        fitness = self._scorer.score(outcome)
        individual = self._generations[0][self._told]
        individual.F = np.zeros(self.objective_count)
        if fitness:
            individual.F[:] = self.objectives(individual.get("candidate").genome, outcome, fitness)
        individual.G = np.array([float(fitness is None)])
        self._told += 1
        if self._told == len(self._generations[0]):
            everyone = (*self._survivors, *self._generations[0])
            revised = self.revised([(one.get("candidate").genome, one.F) for one in everyone])
            for one, (objectives, shortfall) in zip(everyone, revised, strict=True):
                one.F[:], one.CV = objectives, np.maximum(one.G, shortfall)
            self._nsga2.tell(infills=self._generations.popleft())
            self._told = 0
        return fitness
