"""What the simulation loop is told."""

import math

from pydantic import Field

from evita_ros.core.durations import Seconds
from evita_ros.core.settings import DrivingSettings
from evita_ros.simulation.imperfections import ImperfectionSettings


class SimulationSettings(ImperfectionSettings, DrivingSettings):
    sensing_range: float = Field(
        100.0, ge=0, description="How far a vehicle sees, from centre to centre, m."
    )
    max_standstill: Seconds | None = Field(
        None,
        gt=0,
        description="A run ends when all have stood this long, none at a red light (25 on "
        "Apollo), s.",
    )

    @property
    def sight(self) -> float:
        """How far a vehicle sees road users in this visibility, m."""
        return min(self.sensing_range, self.visibility or math.inf)
