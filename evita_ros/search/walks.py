"""The genes of the pedestrians, who use only crosswalks that some vehicle's route crosses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evita_ros.core.scenario import Task, Walk
from evita_ros.search.placement import Placer, hundredths, pick


class WalkGenes:
    def __init__(self, placer: Placer) -> None:
        self._settings, self._validator = placer.settings, placer.validator
        self.can_vary = bool(placer.settings.max_pedestrians and placer.road.crosswalks)

    def new(self, tasks: Sequence[Task], rng: np.random.Generator) -> tuple[Walk, ...]:
        if not (crosswalks := self._crosswalks(tasks)):
            return ()
        count = rng.integers(self._settings.max_pedestrians, endpoint=True)
        return tuple(self.new_walk(crosswalks, rng) for _ in range(count))

    def filled(
        self, walks: Sequence[Walk], count: int, tasks: Sequence[Task], rng: np.random.Generator
    ) -> tuple[Walk, ...]:
        """`walks`, and new ones until there are `count`, if a route crosses a crosswalk."""
        crosswalks = self._crosswalks(tasks)
        missing = range(count - len(walks) if crosswalks else 0)
        return (*walks, *(self.new_walk(crosswalks, rng) for _ in missing))

    def mutated(
        self, walks: Sequence[Walk], tasks: Sequence[Task], rng: np.random.Generator
    ) -> tuple[Walk, ...]:
        """With 1/(n + 1) each, as there may be none: change a walk, add one, remove one."""
        if not (crosswalks := self._crosswalks(tasks)):
            return ()
        rate = 1 / (len(walks) + 1)
        found = [self._changed(w, crosswalks, rng) if rng.random() < rate else w for w in walks]
        if rng.random() < rate and len(found) < self._settings.max_pedestrians:
            found.append(self.new_walk(crosswalks, rng))
        if rng.random() < rate and walks:
            del found[rng.integers(len(found))]
        return self.in_the_way(found, tasks, rng)

    def in_the_way(
        self, walks: Sequence[Walk], tasks: Sequence[Task], rng: np.random.Generator
    ) -> tuple[Walk, ...]:
        """Each walk that no route crosses any more moves to a crosswalk that one does."""
        crosswalks = self._crosswalks(tasks)
        return tuple(
            walk if walk.crosswalk in crosswalks else replace(walk, crosswalk=pick(crosswalks, rng))
            for walk in walks
            if crosswalks
        )

    def _crosswalks(self, tasks: Sequence[Task]) -> list[int]:
        if not self.can_vary:
            return []
        return sorted({i for task in tasks for i in self._validator.crosswalks_on_route(task)})

    def new_walk(self, crosswalks: Sequence[int], rng: np.random.Generator) -> Walk:
        settings = self._settings
        speed = hundredths(rng.uniform(settings.min_walk_speed, settings.max_walk_speed))
        return Walk(
            crosswalk=pick(crosswalks, rng),
            start_step=int(rng.integers(settings.latest_walk_step, endpoint=True)),
            speed=max(speed, settings.min_walk_speed),
            is_reversed=bool(rng.integers(2)),
        )

    def _changed(self, walk: Walk, crosswalks: Sequence[int], rng: np.random.Generator) -> Walk:
        """One of its place, its time and its speed is drawn again."""
        new = self.new_walk(crosswalks, rng)
        changes = [
            replace(walk, crosswalk=new.crosswalk, is_reversed=new.is_reversed),
            replace(walk, start_step=new.start_step),
            replace(walk, speed=new.speed),
        ]
        return pick(changes, rng)
