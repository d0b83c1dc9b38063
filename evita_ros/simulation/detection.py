"""The errors of a detector: noise in position and speed, and misses."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.simulation.imperfections import Imperfections

_BLOCK = 64  # steps that are drawn at once
_NOISE, _MISSES, _REACH, _DISTANCE = range(4)


class Detector:
    """An error depends on the seed, the other's id, the step and the distance alone.

    So leaving a road user out, as shrinking does, changes nothing in how the rest are seen.
    """

    def __init__(self, errors: Imperfections, seed: int) -> None:
        self._errors, self._seed = errors, seed
        self._miss_steps = round(errors.miss_time / STEP)
        self._curve = np.transpose(errors.miss_rate_by_distance or [(0.0, 0.0)])
        self._blocks: dict[tuple[int, int], tuple[int, list[list[float]]]] = {}

    def detected(
        self, step: int, ego: VehicleState, others: Iterable[VehicleState]
    ) -> Iterator[VehicleState]:
        errors = self._errors
        if errors.miss_rate_by_distance or errors.distance_error:
            others = self._by_distance(ego, others)
        for other in others:
            # Shifted by the id, or all long misses would begin together.
            turn = (step + 7 * abs(other.id)) // self._miss_steps
            if errors.miss_rate and self._drawn(_MISSES, other.id, turn)[0] < errors.miss_rate:
                continue
            if not (errors.position_noise or errors.speed_noise):
                yield other
                continue
            dx, dy, dv = self._drawn(_NOISE, other.id, step)
            yield replace(
                other,
                x=other.x + errors.position_noise * dx,
                y=other.y + errors.position_noise * dy,
                speed=max(other.speed + errors.speed_noise * dv, min(other.speed, 0.0)),
            )

    def _by_distance(
        self, ego: VehicleState, others: Iterable[VehicleState]
    ) -> Iterator[VehicleState]:
        """Drawn once for each road user: one that fog hides does not flicker, but shows late."""
        for other in others:
            dx, dy = other.x - ego.x, other.y - ego.y
            rate = np.interp(math.hypot(dx, dy), *self._curve)
            if self._drawn(_REACH, other.id, 0)[0] >= rate:
                error = self._errors.distance_error * self._drawn(_DISTANCE, other.id, 0)[0]
                stretch = math.exp(error)  # never through the vehicle itself
                yield replace(other, x=ego.x + stretch * dx, y=ego.y + stretch * dy)

    def _drawn(self, purpose: int, user: int, index: int) -> list[float]:
        block, row = divmod(index, _BLOCK)
        latest = self._blocks.get((purpose, user))
        if latest is None or latest[0] != block:
            rng = np.random.default_rng([self._seed, purpose, abs(user), block])
            is_normal = purpose in (_NOISE, _DISTANCE)
            rows = rng.normal(size=(_BLOCK, 3)) if is_normal else rng.random((_BLOCK, 1))
            latest = self._blocks[purpose, user] = block, rows.tolist()
        return latest[1][row]
