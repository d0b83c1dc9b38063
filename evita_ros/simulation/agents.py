"""A road user while it is simulated, and the controller that makes an AV of one."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.controller import Controller
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.types import limits_of
from evita_ros.core.heights import Heights
from evita_ros.core.plan import Plan
from evita_ros.core.road import RoadMap
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import Scenario, goal_area, start_state
from evita_ros.core.signals import signal_plan
from evita_ros.core.trace import Ending
from evita_ros.core.turns_on_red import turns_on_red
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.errors import InputError
from evita_ros.planners.contract import Mission
from evita_ros.planners.loading import LoadedPlanner
from evita_ros.simulation.dynamics import advance
from evita_ros.simulation.sensors import Sensor
from evita_ros.simulation.settings import SimulationSettings
from evita_ros.simulation.weaving import Weaving


@dataclass(slots=True)
class Agent:
    """`state` is None while it is not in the scene. `last_step` is the latest that it moved to."""

    spec: AgentSpec
    controller: Controller
    heights: Heights | None = None  # on a map that has any
    state: VehicleState | None = None
    ending: Ending | None = None
    last_step: int = 0

    def move_to(self, step: int, vehicles: Collection[VehicleState] = ()) -> VehicleState | None:
        """One that has arrived leaves. After any other ending it stays, as an obstacle."""
        state = self.state
        if self.ending is None:
            state, self.last_step = self.controller.state_at(step, state, vehicles), step
            state = state and self.spec.shaped(state)
        elif self.ending == "arrived":
            state = None
        elif state and (state.speed or state.acceleration):
            state = replace(state, speed=0.0, acceleration=0.0)
        self.state = state = self.heights.placed(state) if state and self.heights else state
        return state


class PlanFollower:
    """The controller of an AV. The loop shows its planner what `sensor` sees, and sets `plan`."""

    plan: Plan

    def __init__(
        self,
        road: RoadMap,
        scenario: Scenario,
        vehicle: int,
        av: AV,
        planner: LoadedPlanner,
        settings: SimulationSettings,
    ) -> None:
        route = find_route(road, av.start, av.goal, settings.lane_change_room)
        if route is None:
            raise InputError(f"vehicle {vehicle} has no route to its goal")
        spec = scenario.agents[vehicle]
        self.mission = Mission(
            road=road,
            start=spec.shaped(start_state(road, vehicle, av, route, settings)),
            start_position=av.start,
            goal=av.goal,
            route=route,
            default_speed_limit=settings.default_speed_limit,
            seed=mission_seed(scenario, vehicle),
            has_traffic=not all(map(_is_scripted_av, scenario.others.values())),
            limits=limits_of(spec.type or "vehicle"),
            turns_on_red=turns_on_red(road, settings.right_on_red),
            has_permissive_turns=signal_plan(road).is_permissive(scenario.lights),
        )
        self.start_step, self.goal = av.start_step, goal_area(road, av.goal)
        self.sensor = Sensor(road, spec.sensor or planner.sensor, settings, self.mission.seed)
        errors = settings.imperfections
        self._tracking, self._lag = spec.dynamics or planner.tracking, errors.control_lag
        deviation = errors.tracking_error
        self._weaving = Weaving(deviation, self.mission.seed) if deviation else None
        self._believed = self.mission.start
        self.distance, self.clamped_steps = 0.0, 0

    def believed(self, state: VehicleState) -> VehicleState:
        """Its present state as its planner is told it, which knows of no tracking error."""
        return replace(self._believed, z=state.z) if self._weaving else state

    def state_at(
        self, step: int, before: VehicleState | None, _vehicles: Collection[VehicleState], /
    ) -> VehicleState:
        if before is None:
            return self.mission.start
        before = self._believed
        state, was_clamped = advance(
            before, self.plan, step * STEP, self._tracking, self._lag, self.mission.limits
        )
        self._believed = state
        self.distance += math.hypot(state.x - before.x, state.y - before.y)
        self.clamped_steps += was_clamped
        return self._weaving.true_state(state, self.distance) if self._weaving else state


def _is_scripted_av(spec: AgentSpec) -> bool:
    """An explanation replaces an AV by what it drove, and the others must then plan as before."""
    driven = spec.behaviour
    return isinstance(driven, RecordedTrajectory) and not driven.first_step and not spec.type


def mission_seed(scenario: Scenario, vehicle: int) -> int:
    return int(np.random.SeedSequence([scenario.seed, vehicle]).generate_state(1)[0])
