"""What a user's oracle is shown, and what it must answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from evita_ros.core.plan import Plan
from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import STEP, VehicleState

if TYPE_CHECKING:  # a file with a planner and an oracle imports this under planner_python too
    from evita_ros.core.signals import Colour


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Snapshot:
    """One step, by id. `vehicles` are those that are judged, and `plans` what they planned now.

    `others` are all other road users, among them wrecks and vehicles that are off the road.
    """

    step: int
    vehicles: Mapping[int, VehicleState]
    plans: Mapping[int, Plan] = field(default_factory=dict)
    others: Mapping[int, VehicleState] = field(default_factory=dict)
    lights: Mapping[int, Colour] = field(default_factory=dict)
    road: RoadMap | None = None

    @property
    def time(self) -> float:
        return self.step * STEP


class UserOracle(Protocol):
    """Judges one scenario or drive. An attribute `kind` names its findings; else its class does."""

    def judge(self, snapshot: Snapshot) -> Mapping[Any, str] | Iterable[tuple[Any, str]] | None:
        """Who is at fault now, and why.

        A key is a vehicle's id, or a tuple of that and the ids of whoever else is involved.
        """
