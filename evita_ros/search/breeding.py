"""Whole genomes: the AVs, the lights' timing, the pedestrians and the traffic together."""

from dataclasses import replace

import numpy as np

from evita_ros.core.road import RoadMap
from evita_ros.search.contract import Genome
from evita_ros.search.lights import LightGenes
from evita_ros.search.pedestrians import CrossingGenes
from evita_ros.search.placement import Placer, pick
from evita_ros.search.settings import SearchSettings
from evita_ros.search.traffic.genes import TrafficGenes
from evita_ros.search.variation import avs_near, cross_avs, mutate_avs


class Breeder:
    """`origins` are the given scenarios that have traffic. New ones are then drawn near those."""

    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self.settings = settings
        self.placer = Placer(road, settings)
        self.lights = LightGenes(road, self.placer.lanes, settings)
        self.pedestrians = CrossingGenes(self.placer)
        self.traffic = TrafficGenes(self.placer)
        self.origins: list[Genome] = []

    def new(self, rng: np.random.Generator) -> Genome:
        if not self.origins:
            return self.traffic.new(self.without_traffic(rng), rng)
        origin = pick(self.origins, rng)
        near = replace(origin, avs=avs_near(origin.avs, self.placer, rng))
        return self.traffic.mutated(self.traffic.new(near, rng), rng)

    def without_traffic(self, rng: np.random.Generator) -> Genome:
        avs = self.placer.new_avs(rng)
        return Genome(
            avs=avs, lights=self.lights.new(rng), pedestrians=self.pedestrians.new(avs, rng)
        )

    def crossed(
        self, first: Genome, second: Genome, rng: np.random.Generator
    ) -> tuple[Genome, Genome]:
        """Section 4.4.2: splice the AVs or, as often, swap the lights; likewise the pedestrians."""
        parts = ["avs"]
        if self.lights.can_vary:
            parts.append("lights")
        if self.pedestrians.can_vary:
            parts.append("pedestrians")
        if self.traffic.most:
            parts.append("others")
        match pick(parts, rng):
            case "others":
                return self.traffic.crossed(first, second), self.traffic.crossed(second, first)
            case "lights":
                return replace(first, lights=second.lights), replace(second, lights=first.lights)
            case "pedestrians":
                return replace(first, pedestrians=second.pedestrians), replace(
                    second, pedestrians=first.pedestrians
                )
        ones, others = cross_avs(first.avs, second.avs, self.settings, rng)
        return replace(first, avs=ones), replace(second, avs=others)

    def mutated(self, genome: Genome, rng: np.random.Generator) -> Genome:
        avs = mutate_avs(genome.avs, self.placer, rng)
        mutant = replace(
            genome,
            avs=avs,
            lights=self.lights.mutated(genome.lights, rng),
            pedestrians=self.pedestrians.mutated(genome.pedestrians, avs, rng),
        )
        return self.traffic.mutated(mutant, rng)

    def repaired(self, genome: Genome, rng: np.random.Generator) -> Genome:
        avs = self.placer.repaired(genome.avs, rng)
        return replace(
            genome, avs=avs, pedestrians=self.pedestrians.in_the_way(genome.pedestrians, avs, rng)
        )

    def with_one_under_test(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """Or nothing in its run would count."""
        tested, (first, *others) = self.settings.tested_planners, genome.avs
        if any(not av.planner or av.planner in tested for av in genome.avs):
            return genome
        return replace(genome, avs=(replace(first, planner=pick(tested, rng)), *others))

    def with_allowed_counts(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """With fewer road users, or more pedestrians, if the ODD excludes their numbers."""
        domain = self.placer.domain
        if genome.given or domain.allows_counts(genome.scenario(0)):
            return genome
        avs = genome.avs[: self.placer.allowed_size(len(genome.avs))]
        counts = range(self.settings.max_pedestrians + 1)
        walkers = self.settings.max_walkers
        count = domain.nearest_count("pedestrians", len(genome.pedestrians), counts, walkers)
        pedestrians = self.pedestrians.filled(genome.pedestrians[:count], count, avs, rng)
        return replace(genome, avs=avs, pedestrians=pedestrians)


def from_step_0(genome: Genome) -> Genome:
    """Without the wait that all its vehicles share."""
    first = min((av.start_step for av in genome.avs), default=0)
    avs = (replace(av, start_step=av.start_step - first) for av in genome.avs)
    return replace(genome, avs=tuple(avs))
