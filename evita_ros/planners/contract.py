"""What a planner is told, and what it must answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.plan import Plan
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import Route
from evita_ros.core.vehicle import CAR_LIMITS, STEP, Limits, VehicleState

if TYPE_CHECKING:  # it needs apollo_bridge, which another interpreter is not given
    from evita_ros.core.signals import Colour


@dataclass(frozen=True, slots=True, kw_only=True)
class Mission:
    """One vehicle's planning problem. `start` has its id and size; `route` leads to the goal.

    It `has_traffic` if the scenario has more than AVs, scripted ones and pedestrians on crosswalks.
    A plan that asks for more than the `limits` is clamped.
    `turns_on_red` are the ways through junctions, each as its lanes there, that may be taken at a
    red light after a full stop. If it `has_permissive_turns`, a round green light does not keep
    oncoming traffic from a turn across it. On either turn, the vehicle must give way.
    """

    road: RoadMap
    start: VehicleState
    start_position: LanePosition
    goal: LanePosition
    route: Route
    default_speed_limit: float
    seed: int
    has_traffic: bool = False
    limits: Limits = CAR_LIMITS
    turns_on_red: frozenset[tuple[int, ...]] = frozenset()
    has_permissive_turns: bool = False

    def path(self, lanes: Sequence[int]) -> ReferencePath:
        """A smooth line along successive lanes, such as a leg's."""
        return path_along(self.road, tuple(lanes))


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """The vehicle, the road users in its sensing range without their plans, and the lights.

    A light beyond the setting `visibility` is missing.
    """

    step: int
    ego: VehicleState
    others: tuple[VehicleState, ...]
    lights: Mapping[int, Colour] = field(default_factory=dict)

    @property
    def time(self) -> float:
        return self.step * STEP


class Planner(Protocol):
    """Drives one vehicle: `reset` once for each scenario, then `plan` at every step.

    If it has a method `close`, that is called last.
    """

    def reset(self, mission: Mission) -> None: ...

    def plan(self, observation: Observation) -> Plan: ...


class Concurrent(ABC):
    """A planner that works elsewhere, and so can plan while the other vehicles' do."""

    @abstractmethod
    def join(self, run: object) -> None:
        """Called before `reset`, with one object for all vehicles of a run, however late."""

    @abstractmethod
    def observe(self, observation: Observation) -> None:
        """Called for every vehicle before any `plan` of the step."""
