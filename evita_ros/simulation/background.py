"""The road users that no planner drives: pedestrians, and cars that follow a script."""

from collections.abc import Collection
from dataclasses import replace
from typing import Protocol

from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario, Script
from evita_ros.core.vehicle import VehicleState
from evita_ros.simulation.pedestrians import Pedestrian


class Extra(Protocol):
    """`state` is None while it is not in the scene."""

    state: VehicleState | None
    is_struck: bool

    def move_to(self, step: int, vehicles: Collection[VehicleState], /) -> None: ...


class _ScriptedCar:
    """It reacts to nothing but a collision."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self.state: VehicleState | None = None
        self.is_struck = False

    def move_to(self, step: int, _vehicles: Collection[VehicleState], /) -> None:
        if self.is_struck and self.state:
            self.state = replace(self.state, speed=0.0, acceleration=0.0)
        else:
            self.state = self._script[step] if step < len(self._script) else None


def extras_of(road: RoadMap, scenario: Scenario) -> dict[int, Extra]:
    extras: dict[int, Extra] = {i: _ScriptedCar(one) for i, one in sorted(scenario.scripts.items())}
    for i, walk in sorted(scenario.walks.items()):
        extras[i] = Pedestrian(i, walk, road.crosswalks[walk.crosswalk])
    return extras
