"""The pedestrians' genes. Any crosswalk will do, whether a vehicle comes by or not."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from evita_ros.core.scenario import Walk
from evita_ros.search.placement import Placer
from evita_ros.search.walks import WalkGenes

Walks: TypeAlias = tuple[Walk, ...]


class PedestrianGenes:
    def __init__(self, placer: Placer) -> None:
        self._walks, self._most = WalkGenes(placer), placer.settings.max_pedestrians
        self._crosswalks = [
            number
            for number, crosswalk in sorted(placer.road.crosswalks.items())
            if placer.region.holds(*crosswalk.ends.mean(axis=0))
        ]
        self.can_vary = bool(self._most and self._crosswalks)

    def new(self, rng: np.random.Generator) -> Walks:
        places = rng.permutation(self._crosswalks)[: rng.integers(self._most, endpoint=True)]
        return tuple(self._walks.new_walk([int(place)], rng) for place in places)

    def mutated(self, walks: Walks, rng: np.random.Generator) -> Walks:
        draw = rng.random()
        if not walks or (0.2 <= draw < 0.4 and len(walks) < self._most):
            return (*walks, self._walks.new_walk(self._crosswalks, rng))
        index = int(rng.integers(len(walks)))
        if draw < 0.2:
            return walks[:index] + walks[index + 1 :]
        new = self._walks.new_walk([walks[index].crosswalk], rng)
        changed = replace(walks[index], speed=new.speed, start_step=new.start_step)
        return (*walks[:index], changed, *walks[index + 1 :])

    def crossed(self, own: Walks, mate: Walks, rng: np.random.Generator) -> Walks:
        if rng.random() < 0.1:
            return mate
        pool = list(dict.fromkeys([*own, *mate]))
        count = rng.integers(min(self._most, len(pool)), endpoint=True)
        return tuple(pool[i] for i in rng.permutation(len(pool))[:count])
