"""Whole genomes: the vehicles' tasks, the lights' timing and the pedestrians' walks together."""

from dataclasses import replace

import numpy as np

from evita_ros.core.road import RoadMap
from evita_ros.search.contract import Genome
from evita_ros.search.lights import LightGenes
from evita_ros.search.placement import Placer, pick
from evita_ros.search.settings import SearchSettings
from evita_ros.search.variation import cross_tasks, mutate_tasks
from evita_ros.search.walks import WalkGenes


class Breeder:
    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self.settings = settings
        self.placer = Placer(road, settings)
        self.lights = LightGenes(road, self.placer.lanes, settings)
        self.walks = WalkGenes(self.placer)

    def new(self, rng: np.random.Generator) -> Genome:
        tasks = self.placer.new_tasks(rng)
        return Genome(tasks=tasks, lights=self.lights.new(rng), walks=self.walks.new(tasks, rng))

    def crossed(
        self, first: Genome, second: Genome, rng: np.random.Generator
    ) -> tuple[Genome, Genome]:
        """Section 4.4.2: splice the tasks or, as often, swap the lights; likewise the walks."""
        parts = ["tasks"] + ["lights"] * self.lights.can_vary + ["walks"] * self.walks.can_vary
        match pick(parts, rng):
            case "lights":
                return replace(first, lights=second.lights), replace(second, lights=first.lights)
            case "walks":
                return replace(first, walks=second.walks), replace(second, walks=first.walks)
        ones, others = cross_tasks(first.tasks, second.tasks, self.settings, rng)
        return replace(first, tasks=ones), replace(second, tasks=others)

    def mutated(self, genome: Genome, rng: np.random.Generator) -> Genome:
        tasks = mutate_tasks(genome.tasks, self.placer, rng)
        return Genome(
            tasks=tasks,
            lights=self.lights.mutated(genome.lights, rng),
            walks=self.walks.mutated(genome.walks, tasks, rng),
        )

    def repaired(self, genome: Genome, rng: np.random.Generator) -> Genome:
        tasks = self.placer.repaired(genome.tasks, rng)
        return replace(genome, tasks=tasks, walks=self.walks.in_the_way(genome.walks, tasks, rng))

    def with_allowed_counts(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """With fewer road users, or more pedestrians, if the ODD excludes their numbers."""
        domain = self.placer.domain
        if domain.allows_counts(len(genome.tasks), len(genome.walks)):
            return genome
        tasks = genome.tasks[: self.placer.allowed_size(len(genome.tasks))]
        counts = range(self.settings.max_pedestrians + 1)
        count = domain.nearest_count("pedestrians", len(genome.walks), counts)
        walks = self.walks.filled(genome.walks[:count], count, tasks, rng)
        return replace(genome, tasks=tasks, walks=walks)


def from_step_0(genome: Genome) -> Genome:
    """Without the wait that all its vehicles share."""
    first = min((task.start_step for task in genome.tasks), default=0)
    tasks = (replace(task, start_step=task.start_step - first) for task in genome.tasks)
    return replace(genome, tasks=tuple(tasks))
