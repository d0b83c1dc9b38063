"""NSGA-II with one offspring at a time, which is the best of many that were rehearsed."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.sketch import NO_SKETCH, Sketch
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Candidate, Fitness, Genome
from evita_ros.search.guided.directing import Director
from evita_ros.search.guided.leads import Lead, Leads, lead_of_given
from evita_ros.search.guided.meetings import STEP_OF
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Rehearsal
from evita_ros.search.nsga2 import Nsga2Search, Revision
from evita_ros.search.settings import SearchSettings

_SURVIVORS = 30
_MOST_CHILDREN = 0.8  # share of the scenarios
_EVEN_ODDS = 0.25  # the promise at which a lead is followed half as often as it can be
_SPENT = 0.35  # of the best promise; a parent with less ranks last
_DROUGHT, _UNAIMED = 40, 0.5  # runs with nothing new; the share that is then drawn at random
_RAMP = 3  # outcomes for each further scenario that may be under way


class GuidedSearch(Nsga2Search):
    """Its objectives are the paper's three, and the promise of a scenario's best lead."""

    objective_count = 4

    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        breeder = Breeder(road, settings.at_any_speed())
        super().__init__(breeder, _SURVIVORS)
        self.learns, self.batch_size = True, 1
        self._rehearsal, self._prospects = Rehearsal(breeder.placer), Prospects()
        self._director = Director(breeder, self._rehearsal, self._prospects)
        self._finder, self._leads = Leads(), dict[Genome, list[Lead]]()
        self._followed: Lead | None = None
        self._under_way = deque[tuple[Genome, Lead | None]]()
        self._given = set[Genome]()
        self._first_width, self._heard = max(settings.scenarios_at_once // 10, 1), 0

    def include(self, genome: Genome) -> str | None:
        self._given.add(genome)
        return super().include(genome)

    def ask(self) -> list[Candidate]:
        """At first few run at once, since each outcome then teaches much."""
        if len(self._under_way) >= self._first_width + math.ceil(self._heard / _RAMP):
            return []
        self._followed = None
        candidates = super().ask()
        self._under_way += ((one.genome, self._followed) for one in candidates)
        return candidates

    def tell(self, outcome: Outcome, sketch: Sketch = NO_SKETCH, /) -> Fitness | None:
        genome, parent = self._under_way.popleft()
        self._heard += 1
        leads = self._finder.of(genome, outcome, sketch, parent)
        if genome in self._given and not outcome.findings:
            leads.append(lead_of_given(genome, outcome, sketch))
        if not self._told:  # scenarios that the user gave are one generation
            self._leads = {one: self._leads[one] for one in self.population}
        self._leads[genome] = leads
        self._rehearsal.learn(genome, sketch)
        for i, j, meeting in self._rehearsal.meetings(self._rehearsal.of(genome)):
            if not outcome.error and meeting[STEP_OF] < (genome.max_steps or np.inf):
                own = (lead.worth for lead in leads if lead.parties == {i + 1, j + 1})
                self._prospects.judged(meeting, max(own, default=0.0))
        self._director.has_seen_a_crash |= any(found.impact for found in outcome.findings)
        return super().tell(outcome)

    def objectives(self, genome: Genome, _outcome: Outcome, fitness: Fitness) -> Sequence[float]:
        return -fitness.interactions, -fitness.diversity, fitness.vehicles, -self._promise(genome)

    def revised(self, scored: Sequence[tuple[Genome, Sequence[float]]]) -> Iterator[Revision]:
        """A promise fades with each child, so it is scored anew."""
        best = max(map(self._promise, self._leads))
        for genome, objectives in scored:
            promise = self._promise(genome)
            yield Revision((*objectives[:-1], -promise), max(_SPENT * best - promise, 0.0))

    def founders(self, rng: np.random.Generator) -> Iterator[Genome]:
        while True:
            yield self._director.new(rng)

    def offspring(self, rng: np.random.Generator) -> Iterator[Genome]:
        """In a drought, what is left may lie where the model foresees nothing."""
        while True:
            if self._finder.drought >= _DROUGHT and rng.random() < _UNAIMED:
                genome, lead = self._new(rng), None
            elif lead := self._lead(rng):
                genome = self._director.child(lead, rng)
                lead.spend(len(genome.avs))
            else:
                genome = self._director.new(rng)
            self._followed = lead
            yield genome

    def _promise(self, genome: Genome) -> float:
        return max((lead.promise for lead in self._leads[genome]), default=0.0)

    def _lead(self, rng: np.random.Generator) -> Lead | None:
        """Of the first parent that wins a tournament and is not spent; or None, to stage anew."""
        best = max(map(self._promise, self.population))
        if rng.random() >= _MOST_CHILDREN * best**2 / (best**2 + _EVEN_ODDS**2):
            return None
        winners = chain.from_iterable(self.tournament_pairs(rng))
        for parent in islice(winners, 2 * len(self._leads)):
            if self._promise(parent) >= _SPENT * best:
                weights = np.array([lead.promise / best for lead in self._leads[parent]]) ** 3
                return self._leads[parent][rng.choice(len(weights), p=weights / weights.sum())]
        return None
