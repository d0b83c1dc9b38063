"""The genes of the pedestrians, who use only crosswalks that some vehicle's route crosses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.search.placement import Placer, hundredths, pick


class CrossingGenes:
    def __init__(self, placer: Placer) -> None:
        self._settings, self._validator = placer.settings, placer.validator
        self.can_vary = bool(placer.settings.max_pedestrians and placer.road.crosswalks)

    def new(self, avs: Sequence[AV], rng: np.random.Generator) -> tuple[Pedestrian, ...]:
        if not (crosswalks := self._crosswalks(avs)):
            return ()
        count = rng.integers(self._settings.max_pedestrians, endpoint=True)
        return tuple(self.new_pedestrian(crosswalks, rng) for _ in range(count))

    def filled(
        self,
        pedestrians: Sequence[Pedestrian],
        count: int,
        avs: Sequence[AV],
        rng: np.random.Generator,
    ) -> tuple[Pedestrian, ...]:
        """`pedestrians`, and new ones until there are `count`, if a route crosses a crosswalk."""
        crosswalks = self._crosswalks(avs)
        missing = range(count - len(pedestrians) if crosswalks else 0)
        return (*pedestrians, *(self.new_pedestrian(crosswalks, rng) for _ in missing))

    def mutated(
        self, pedestrians: Sequence[Pedestrian], avs: Sequence[AV], rng: np.random.Generator
    ) -> tuple[Pedestrian, ...]:
        """With 1/(n + 1) each, as there may be none: change a walk, add one, remove one."""
        if not (crosswalks := self._crosswalks(avs)):
            return ()
        rate = 1 / (len(pedestrians) + 1)
        found = [
            self._changed(w, crosswalks, rng) if rng.random() < rate else w for w in pedestrians
        ]
        if rng.random() < rate and len(found) < self._settings.max_pedestrians:
            found.append(self.new_pedestrian(crosswalks, rng))
        if rng.random() < rate and pedestrians:
            del found[rng.integers(len(found))]
        return self.in_the_way(found, avs, rng)

    def in_the_way(
        self, pedestrians: Sequence[Pedestrian], avs: Sequence[AV], rng: np.random.Generator
    ) -> tuple[Pedestrian, ...]:
        """Each walk that no route crosses any more moves to a crosswalk that one does."""
        crosswalks = self._crosswalks(avs)
        return tuple(
            pedestrian
            if pedestrian.crosswalk in crosswalks
            else replace(pedestrian, crosswalk=pick(crosswalks, rng))
            for pedestrian in pedestrians
            if crosswalks
        )

    def _crosswalks(self, avs: Sequence[AV]) -> list[int]:
        if not self.can_vary:
            return []
        return sorted({i for av in avs for i in self._validator.crosswalks_on_route(av)})

    def new_pedestrian(self, crosswalks: Sequence[int], rng: np.random.Generator) -> Pedestrian:
        settings = self._settings
        speed = hundredths(rng.uniform(settings.min_walk_speed, settings.max_walk_speed))
        return Pedestrian(
            crosswalk=pick(crosswalks, rng),
            start_step=int(rng.integers(settings.latest_walk_step, endpoint=True)),
            speed=max(speed, settings.min_walk_speed),
            is_reversed=bool(rng.integers(2)),
        )

    def _changed(
        self, pedestrian: Pedestrian, crosswalks: Sequence[int], rng: np.random.Generator
    ) -> Pedestrian:
        """One of its place, its time and its speed is drawn again."""
        new = self.new_pedestrian(crosswalks, rng)
        changes = [
            replace(pedestrian, crosswalk=new.crosswalk, is_reversed=new.is_reversed),
            replace(pedestrian, start_step=new.start_step),
            replace(pedestrian, speed=new.speed),
        ]
        return pick(changes, rng)
