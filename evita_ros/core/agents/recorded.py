"""A road user that replays what was driven before, such as a scripted car."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from evita_ros.core.agents.controller import Controller
from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import VehicleState


@dataclass(frozen=True, slots=True)
class RecordedTrajectory:
    """A state for each step from `first_step` until it leaves. It reacts only to a collision."""

    states: tuple[VehicleState, ...]
    first_step: int = 0
    kind: Literal["recorded"] = field(default="recorded", compare=False, repr=False)

    def controller(self, _number: int, _road: RoadMap, /) -> Controller:
        return self

    def state_at(
        self, step: int, _before: VehicleState | None, _vehicles: Collection[VehicleState], /
    ) -> VehicleState | None:
        index = step - self.first_step
        return self.states[index] if 0 <= index < len(self.states) else None
