"""The pedestrians' genes. Any crosswalk will do, whether a vehicle comes by or not."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.search.pedestrians import CrossingGenes
from evita_ros.search.placement import Placer

Pedestrians: TypeAlias = tuple[Pedestrian, ...]


class PedestrianGenes:
    def __init__(self, placer: Placer) -> None:
        self._on_routes, self._most = CrossingGenes(placer), placer.settings.max_pedestrians
        self._crosswalks = [
            number
            for number, crosswalk in sorted(placer.road.crosswalks.items())
            if placer.region.holds(*crosswalk.ends.mean(axis=0))
        ]
        self.can_vary = bool(self._most and self._crosswalks)

    def new(self, rng: np.random.Generator) -> Pedestrians:
        places = rng.permutation(self._crosswalks)[: rng.integers(self._most, endpoint=True)]
        return tuple(self._on_routes.new_pedestrian([int(place)], rng) for place in places)

    def mutated(self, pedestrians: Pedestrians, rng: np.random.Generator) -> Pedestrians:
        draw = rng.random()
        if not pedestrians or (0.2 <= draw < 0.4 and len(pedestrians) < self._most):
            return (*pedestrians, self._on_routes.new_pedestrian(self._crosswalks, rng))
        index = int(rng.integers(len(pedestrians)))
        if draw < 0.2:
            return pedestrians[:index] + pedestrians[index + 1 :]
        new = self._on_routes.new_pedestrian([pedestrians[index].crosswalk], rng)
        changed = replace(pedestrians[index], speed=new.speed, start_step=new.start_step)
        return (*pedestrians[:index], changed, *pedestrians[index + 1 :])

    def crossed(self, own: Pedestrians, mate: Pedestrians, rng: np.random.Generator) -> Pedestrians:
        if rng.random() < 0.1:
            return mate
        pool = list(dict.fromkeys([*own, *mate]))
        count = rng.integers(min(self._most, len(pool)), endpoint=True)
        return tuple(pool[i] for i in rng.permutation(len(pool))[:count])
