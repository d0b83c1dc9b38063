"""The genes of the traffic lights: how long green lasts, who shares it, and who has it first."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from evita_ros.core.road import RoadMap
from evita_ros.core.signals import Cycle, LightTiming, signal_plan
from evita_ros.search.placement import pick
from evita_ros.search.settings import SearchSettings


class _Phases:
    """The first phases that differ in these cycles."""

    def __init__(self, cycles: Collection[Cycle]) -> None:
        sizes = {len(cycle) for cycle in cycles}
        self.count = int(np.lcm.reduce([1, *sizes]))
        # Only these give every junction another first phase.
        self.shifts = [n for n in range(self.count) if all(n % size for size in sizes)]


class LightGenes:
    """They vary only if a light stands on one of `lanes`: elsewhere they would change nothing."""

    def __init__(self, road: RoadMap, lanes: Collection[int], settings: SearchSettings) -> None:
        near = {line.id for line in road.stop_lines if line.position.lane in lanes}
        protected, permissive = (
            [
                cycle
                for cycle in signal_plan(road).cycles_of(is_permissive)
                if any(near.intersection(group) for phase in cycle for group in phase)
            ]
            for is_permissive in (False, True)
        )
        self.can_vary = bool(protected)
        self.can_be_permissive = settings.permissive_turns and permissive != protected
        self._greens = range(settings.min_green_steps, settings.max_green_steps + 1)
        self._phases = {False: _Phases(protected), True: _Phases(permissive)}

    def new(self, rng: np.random.Generator) -> LightTiming:
        if not self.can_vary:
            return LightTiming()
        is_permissive = self.can_be_permissive and rng.random() < 1 / 2
        green, phase = pick(self._greens, rng), pick(range(self._phases[is_permissive].count), rng)
        return LightTiming(green_steps=green, first_phase=phase, is_permissive=is_permissive)

    def mutated(self, timing: LightTiming, rng: np.random.Generator) -> LightTiming:
        """Section 4.4.1, with 1/2 each: a new green time, other first colours.

        Our own change of plan is rarer, since it gives most ways their green at another time.
        """
        if self.can_be_permissive and rng.random() < 1 / 5:
            phase = timing.first_phase % self._phases[not timing.is_permissive].count
            timing = replace(timing, first_phase=phase, is_permissive=not timing.is_permissive)
        if self.can_vary and rng.random() < 1 / 2:
            timing = replace(timing, green_steps=pick(self._greens, rng))
        if self.can_vary and rng.random() < 1 / 2:
            phases = self._phases[timing.is_permissive]
            phase = timing.first_phase + pick(phases.shifts, rng)
            timing = replace(timing, first_phase=phase % phases.count)
        return timing
