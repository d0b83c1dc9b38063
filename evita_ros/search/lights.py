"""The genes of the traffic lights: how long green lasts, and which phase comes first."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from evita_ros.core.road import RoadMap
from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.search.placement import pick
from evita_ros.search.settings import SearchSettings


class LightGenes:
    """They vary only if a light stands on one of `lanes`: elsewhere they would change nothing."""

    def __init__(self, road: RoadMap, lanes: Collection[int], settings: SearchSettings) -> None:
        near = {line.id for line in road.stop_lines if line.position.lane in lanes}
        sizes = {
            len(cycle)
            for cycle in signal_plan(road).cycles
            if any(near.intersection(group) for phase in cycle for group in phase)
        }
        self.can_vary = bool(sizes)
        self._greens = range(settings.min_green_steps, settings.max_green_steps + 1)
        self._phases = int(np.lcm.reduce([1, *sizes]))
        # Only these give every junction another first phase.
        self._shifts = [n for n in range(self._phases) if all(n % size for size in sizes)]

    def new(self, rng: np.random.Generator) -> LightTiming:
        if not self.can_vary:
            return LightTiming()
        green, phase = pick(self._greens, rng), pick(range(self._phases), rng)
        return LightTiming(green_steps=green, first_phase=phase)

    def mutated(self, timing: LightTiming, rng: np.random.Generator) -> LightTiming:
        """Section 4.4.1, with 1/2 each: a new green time, other first colours."""
        if self.can_vary and rng.random() < 1 / 2:
            timing = replace(timing, green_steps=pick(self._greens, rng))
        if self.can_vary and rng.random() < 1 / 2:
            phase = timing.first_phase + pick(self._shifts, rng)
            timing = replace(timing, first_phase=phase % self._phases)
        return timing
