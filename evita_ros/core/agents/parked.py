"""A parked vehicle, or anything else that stands for the whole run."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from evita_ros.core.agents.controller import Controller
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import VehicleState


@dataclass(frozen=True, slots=True, order=True, kw_only=True)
class Parked:
    """Anywhere, in the map's coordinates. It is a car, unless its `AgentSpec` has another type."""

    x: float
    y: float
    heading: float
    kind: Literal["parked"] = field(default="parked", compare=False, repr=False)

    def controller(self, number: int, _road: RoadMap, /) -> Controller:
        car = USER_TYPES["vehicle"]
        return _Standing(
            VehicleState(
                id=number,
                x=self.x,
                y=self.y,
                heading=self.heading,
                speed=0.0,
                length=car.length,
                width=car.width,
            )
        )


@dataclass(frozen=True, slots=True)
class _Standing:
    state: VehicleState

    def state_at(
        self, _step: int, before: VehicleState | None, _vehicles: Collection[VehicleState], /
    ) -> VehicleState:
        return before or self.state
