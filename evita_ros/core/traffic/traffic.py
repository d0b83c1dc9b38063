"""The humans of one run."""

from collections.abc import Collection, Mapping

from evita_ros.core.agents.human import Human
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.signals import Colour
from evita_ros.core.traffic.starts import human_state
from evita_ros.core.vehicle import STEP, VehicleState


class Traffic:
    def __init__(self, road: RoadMap, scenario: Scenario, _settings: DrivingSettings) -> None:
        self._road, self._agents, self._humans = road, scenario.agents, scenario.behaviours(Human)

    def move_to(
        self, step: int, _others: Collection[VehicleState], _lights: Mapping[int, Colour]
    ) -> dict[int, VehicleState]:
        return {
            i: human_state(self._road, i, self._agents[i], human.speed * step * STEP)
            for i, human in self._humans.items()
        }
