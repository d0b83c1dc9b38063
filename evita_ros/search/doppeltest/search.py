"""The loop, the objectives, and the choice of the section that an operator changes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evita_ros.core.outcome import NEAR_MISS, Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.signals import LightTiming
from evita_ros.search.breeding import Breeder, from_step_0
from evita_ros.search.contract import Fitness, Genome
from evita_ros.search.doppeltest.pedestrians import PedestrianGenes
from evita_ros.search.doppeltest.vehicles import VehicleGenes
from evita_ros.search.nsga2 import Nsga2Search
from evita_ros.search.placement import pick
from evita_ros.search.settings import SearchSettings

_NEVER_MET = 10_000.0  # m


class DoppelTestBreeder(Breeder):
    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        super().__init__(road, settings)
        self.vehicles, self._pedestrians = VehicleGenes(self.placer), PedestrianGenes(self.placer)
        can_vary = {"pedestrians": self._pedestrians.can_vary, "lights": self.lights.can_vary}
        self._others = [part for part in can_vary if can_vary[part]]

    def without_traffic(self, rng: np.random.Generator) -> Genome:
        avs, pedestrians = self.vehicles.new(rng), self._pedestrians.new(rng)
        return from_step_0(Genome(avs=avs, lights=self.lights.new(rng), pedestrians=pedestrians))

    def child(self, own: Genome, mate: Genome, rng: np.random.Generator) -> Genome:
        match pick(["avs"] * 3 + self._others + ["others"] * bool(self.traffic.most), rng):
            case "others":
                return self.traffic.crossed(own, mate)
            case "pedestrians":
                return replace(
                    own,
                    pedestrians=self._pedestrians.crossed(own.pedestrians, mate.pedestrians, rng),
                )
            case "lights":
                return replace(own, lights=_crossed_lights(own.lights, mate.lights, rng))
        return from_step_0(replace(own, avs=self.vehicles.crossed(own.avs, mate.avs, rng)))

    def mutated(self, genome: Genome, rng: np.random.Generator) -> Genome:
        traffic = ["others"] if self.traffic.most or genome.given else []
        match pick(["avs", *self._others, *traffic], rng):
            case "others":
                return self.traffic.mutated(genome, rng)
            case "pedestrians":
                return replace(
                    genome, pedestrians=self._pedestrians.mutated(genome.pedestrians, rng)
                )
            case "lights":
                lights = self.lights.new(rng)
                if rng.random() < 0.3:
                    lights = replace(genome.lights, first_phase=lights.first_phase)
                return replace(genome, lights=lights)
        return from_step_0(replace(genome, avs=self.vehicles.mutated(genome.avs, rng)))

    def repaired(self, genome: Genome, rng: np.random.Generator) -> Genome:
        return from_step_0(replace(genome, avs=self.vehicles.repaired(genome.avs, rng)))


def _crossed_lights(own: LightTiming, mate: LightTiming, rng: np.random.Generator) -> LightTiming:
    if rng.random() < 0.1:
        return mate
    halves = replace(own, first_phase=mate.first_phase), replace(own, green_steps=mate.green_steps)
    return pick(halves, rng)


class DoppelTestSearch(Nsga2Search):
    objective_count = 4

    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self._breeder = DoppelTestBreeder(road, settings)
        super().__init__(self._breeder)

    def offspring(self, rng: np.random.Generator) -> Iterator[Genome]:
        breeder, parents = self._breeder, self.population
        while True:
            drawn = [parents[i] for i in rng.permutation(len(parents))]
            if rng.random() < breeder.settings.crossover_probability:
                yield breeder.child(drawn[0], drawn[-1], rng)
            else:
                yield breeder.mutated(drawn[0], rng)

    def objectives(self, genome: Genome, outcome: Outcome, _fitness: Fitness) -> Sequence[float]:
        closest = _NEVER_MET if outcome.closest_gap is None else outcome.closest_gap
        avs = {drive.vehicle for drive in outcome.drives}
        if any(len(avs.intersection(found.vehicles)) > 1 for found in outcome.excused):
            closest = _NEVER_MET  # or a meeting that does not count would be the best of all
        conflicts = self._breeder.vehicles.conflicts(genome.avs)
        violations = sum(found.kind != NEAR_MISS for found in outcome.findings)  # it knows none
        return closest, -len(outcome.decisions), -conflicts, -violations
