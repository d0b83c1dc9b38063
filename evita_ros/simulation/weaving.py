"""The tracking error: a vehicle weaves about the way that it believes itself to be on."""

import math
from dataclasses import replace

import numpy as np

from evita_ros.core.geometry import wrap_angle
from evita_ros.core.vehicle import VehicleState

_WAVELENGTHS = (50.0, 80.0, 130.0)  # m, each varied by up to a fifth
_ONSET = 20.0  # m, over which it leaves the place where the scenario put it
_STREAM = 2  # of the vehicle's seed; its detector has the first two


class Weaving:
    """It goes by the distance driven, so a standing vehicle stands."""

    def __init__(self, deviation: float, seed: int) -> None:
        rng = np.random.default_rng([seed, _STREAM])
        self._amplitude = deviation * math.sqrt(2 / len(_WAVELENGTHS))
        self._waves = [
            (math.tau / (length * rng.uniform(0.8, 1.2)), rng.uniform(0.0, math.tau))
            for length in _WAVELENGTHS
        ]

    def offset(self, distance: float) -> float:
        """To the left."""
        onset = math.sin(math.pi / 2 * min(distance / _ONSET, 1.0)) ** 2
        return onset * self._amplitude * sum(math.sin(k * distance + at) for k, at in self._waves)

    def true_state(self, believed: VehicleState, distance: float) -> VehicleState:
        left, heading = self.offset(distance), believed.heading
        slope = self.offset(distance + 0.5) - self.offset(max(distance - 0.5, 0.0))
        return replace(
            believed,
            x=believed.x - left * math.sin(heading),
            y=believed.y + left * math.cos(heading),
            heading=wrap_angle(heading + math.atan(slope)) if distance else heading,
        )
