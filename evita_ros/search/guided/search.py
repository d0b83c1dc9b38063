"""Stage new meetings, and vary the scenarios that showed a rare failure."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.search.admission import Admission
from evita_ros.search.breeding import Breeder, from_step_0
from evita_ros.search.contract import Candidate, Fitness, Genome
from evita_ros.search.fitness import Scorer
from evita_ros.search.guided.archive import Archive, Failure
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Rehearsal
from evita_ros.search.guided.staging import Stager
from evita_ros.search.placement import pick
from evita_ros.search.settings import SearchSettings

_FRESH = 0.5  # share of the scenarios that have no parent
_SIZE = 1 / 3  # of the way from min_vehicles to max_vehicles, on average
_BYSTANDERS = 0.3  # share of those that stay in a failure's child


class GuidedSearch:
    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self._settings, self._breeder = settings, Breeder(road, settings.at_any_speed())
        self._admission, self._scorer = Admission(self._breeder), Scorer(settings)
        self._rehearsal, self._prospects = Rehearsal(road, settings), Prospects()
        self._stager = Stager(self._breeder.placer, self._rehearsal, self._prospects)
        self._archive = Archive()
        self._rng = np.random.default_rng(settings.seed)
        self._under_way = deque[Genome]()

    def include(self, genome: Genome) -> str | None:
        return self._admission.include(genome)

    def ask(self) -> list[Candidate]:
        candidates = self._admission.generation(self._offspring(), self._rng)
        self._under_way += (candidate.genome for candidate in candidates)
        return candidates

    def tell(self, outcome: Outcome) -> Fitness | None:
        genome = self._under_way.popleft()
        for failure in self._archive.add(genome, outcome):
            involved, bystanders = _split(genome, failure)
            if len(involved) == 1:  # whoever it was to meet may have had a part
                meetings = self._rehearsal.meetings(involved[0], bystanders)
            else:
                meetings = self._rehearsal.meetings_among(involved)
            self._prospects.gained(meetings, failure.worth)
        return self._scorer.score(outcome)

    def _offspring(self) -> Iterator[Genome]:
        rng, least, most = self._rng, self._settings.min_vehicles, self._settings.max_vehicles
        breeder = self._breeder
        while True:
            size = least + int((most - least) * _SIZE + rng.random())
            has_parent = self._archive and rng.random() >= _FRESH
            if has_parent:
                genome = breeder.traffic.mutated(from_step_0(self._child(size)), rng)
            elif breeder.origins:
                genome = breeder.new(rng)
            else:
                genome = breeder.traffic.new(from_step_0(self._fresh(size)), rng)
            # Counted before it has run, or a generation would try one meeting over and over.
            self._prospects.tried(self._rehearsal.meetings_among(genome.avs))
            yield genome

    def _fresh(self, size: int) -> Genome:
        rng, breeder = self._rng, self._breeder
        avs = self._stager.filled((), size, rng)
        pedestrians = breeder.pedestrians.new(avs, rng)
        return Genome(avs=avs, lights=breeder.lights.new(rng), pedestrians=pedestrians)

    def _child(self, size: int) -> Genome:
        rng = self._rng
        parent, failure = self._archive.parent(rng)
        involved, bystanders = _split(parent, failure)
        kept = involved + [av for av in bystanders if rng.random() < _BYSTANDERS]
        index = pick(range(len(involved)), rng)
        kept[index] = self._stager.nudged(kept[index], kept[:index] + kept[index + 1 :], rng)
        avs = self._stager.filled(kept, size, rng)
        pedestrians = self._breeder.pedestrians.mutated(parent.pedestrians, avs, rng)
        return replace(parent, avs=avs, pedestrians=pedestrians)


def _split(genome: Genome, failure: Failure) -> tuple[list[AV], list[AV]]:
    """The AVs of the failure's parties, and the others. With no such party, all are involved."""
    involved = [av for i, av in enumerate(genome.avs, 1) if i in failure.parties]
    involved = involved or list(genome.avs)
    return involved, [av for av in genome.avs if av not in involved]
