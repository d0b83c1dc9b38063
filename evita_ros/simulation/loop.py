"""The simulation loop: all vehicles plan on the same instant, then all move."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from evita_ros.core.geometry import Box
from evita_ros.core.plan import Plan
from evita_ros.core.road import RoadMap, is_on_road
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import Scenario, goal_area, has_arrived, start_state
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.signals import signal_plan
from evita_ros.core.trace import Drive, Ending, Frame, Trace, touching_pairs
from evita_ros.core.vehicle import STANDING, STEP, Tracking, VehicleState
from evita_ros.errors import InputError
from evita_ros.planners.contract import Mission, Planner
from evita_ros.planners.loading import LoadedPlanner
from evita_ros.simulation.background import extras_of
from evita_ros.simulation.drivers import Crew, PlannerError, PlanSource
from evita_ros.simulation.dynamics import advance
from evita_ros.simulation.observer import Observer
from evita_ros.simulation.queues import waiting_at_lights
from evita_ros.simulation.settings import SimulationSettings
from evita_ros.simulation.weather import Weather


@dataclass(slots=True)
class _Vehicle:
    state: VehicleState
    mission: Mission
    goal: Box
    route: tuple[int, ...]
    ending: Ending | None = None
    last_step: int = 0
    distance: float = 0.0
    clamped_steps: int = 0

    def follow(self, plan: Plan, step: int, tracking: Tracking) -> None:
        before = self.state
        self.state, was_clamped = advance(before, plan, step * STEP, tracking)
        self.last_step = step
        self.distance += math.hypot(self.state.x - before.x, self.state.y - before.y)
        self.clamped_steps += was_clamped


def drive_crew(
    road: RoadMap,
    scenario: Scenario,
    crew: PlanSource,
    settings: SimulationSettings,
    observer: Observer | None = None,
) -> Trace:
    """Run until every vehicle has arrived, collided or left the road, or the time is up.

    A vehicle that arrives leaves the scene. One that fails stays where it is, as an obstacle.
    A planner that fails ends the run.
    """
    fleet = {i: _enter(road, scenario, i, settings) for i in sorted(scenario.tasks)}
    extras = extras_of(road, scenario)
    routes = {i: vehicle.route for i, vehicle in fleet.items()}
    if observer:
        observer.begin({i: vehicle.state for i, vehicle in fleet.items()}, routes)
    frames = []
    tracebacks: dict[int, str] = {}
    last_step = scenario.max_steps or settings.max_steps
    still_since, patience = 0, (settings.max_standstill or math.inf) / STEP
    for step in count():
        scene = {i: vehicle.state for i, vehicle in fleet.items() if vehicle.ending != "arrived"}
        for extra in extras.values():
            extra.move_to(step, scene.values())
        others = {i: extra.state for i, extra in extras.items() if extra.state}
        touching = {i for pair in touching_pairs(scene, others.values()) for i in pair}
        for i in touching & extras.keys():
            extras[i].is_struck = True
        _end_drives(road, fleet, touching, is_last=step == last_step)
        lights, everyone = signal_plan(road).colours(scenario.lights, step), scene | others
        driving = [i for i, vehicle in fleet.items() if vehicle.ending is None]
        missions = {i: fleet[i].mission for i in driving if scenario.tasks[i].start_step <= step}
        try:
            made = crew.plans(step, missions, everyone, lights) if driving else {}
            plans = {
                i: made[i].with_task() if i in made else Plan.of_state(step, scene[i], "idle")
                for i in driving
            }
        except PlannerError as error:
            failed = Plan.of_state(step, scene[error.vehicle], "failed")
            plans = {error.vehicle: replace(failed, reason=error.reason)}
            tracebacks[error.vehicle] = error.traceback
            for i in driving:
                fleet[i].ending = "failed" if i == error.vehicle else "interrupted"
        frames.append(Frame(step=step, vehicles=scene, plans=plans, others=others, lights=lights))
        if observer:
            observer.step(frames[-1], [i for i in scene if fleet[i].ending == "arrived"])
        if tracebacks or not plans:
            break
        if len(missions) < len(driving) or any(s.speed >= STANDING for s in everyone.values()):
            still_since = step
        elif step - still_since >= patience:
            still_since = _last_wait(road, frames, {i: routes[i] for i in driving}, still_since)
            if step - still_since >= patience:
                last_step = step + 1
        for i, vehicle in fleet.items():
            if i in plans:
                vehicle.follow(plans[i], step + 1, crew.tracking_of(i))
            elif vehicle.state.speed or vehicle.state.acceleration:
                vehicle.state = replace(vehicle.state, speed=0.0, acceleration=0.0)
    timed_out = {i: vehicle.route for i, vehicle in fleet.items() if vehicle.ending == "timed_out"}
    waiting = waiting_at_lights(road, frames, timed_out)
    drives = tuple(
        Drive(
            vehicle=i,
            ending=vehicle.ending or "timed_out",
            last_step=vehicle.last_step,
            distance=vehicle.distance,
            clamped_steps=vehicle.clamped_steps,
            is_waiting_at_light=i in waiting,
            planner=crew.name_of(i),
            traceback=tracebacks.get(i, ""),
        )
        for i, vehicle in fleet.items()
    )
    return Trace(frames=frames, drives=drives, routes=routes)


def drive(
    road: RoadMap,
    scenario: Scenario,
    new_planner: Callable[[], Planner],
    settings: SimulationSettings,
) -> Trace:
    """With planners that have no name in the settings. They are made in the vehicles' order."""
    seats = dict.fromkeys(scenario.tasks, LoadedPlanner("", new_planner))
    crew = Crew(seats, settings.sensing_range, Weather(road, settings.visibility))
    return drive_crew(road, scenario, crew, settings)


def mission_seed(scenario: Scenario, vehicle: int) -> int:
    return int(np.random.SeedSequence([scenario.seed, vehicle]).generate_state(1)[0])


def _enter(road: RoadMap, scenario: Scenario, vehicle: int, settings: DrivingSettings) -> _Vehicle:
    task = scenario.tasks[vehicle]
    route = find_route(road, task.start, task.goal, settings.lane_change_room)
    if route is None:
        raise InputError(f"vehicle {vehicle} has no route to its goal")
    start = start_state(road, vehicle, task, route, settings)
    mission = Mission(
        road=road,
        start=start,
        start_position=task.start,
        goal=task.goal,
        route=route,
        default_speed_limit=settings.default_speed_limit,
        seed=mission_seed(scenario, vehicle),
    )
    return _Vehicle(start, mission, goal_area(road, task.goal), route.lanes)


def _last_wait(
    road: RoadMap, frames: list[Frame], routes: dict[int, tuple[int, ...]], since: int
) -> int:
    """The last step at which a light held one of these vehicles, or else `since`."""
    steps = range(len(frames) - 1, since, -1)
    return next((k for k in steps if waiting_at_lights(road, frames[: k + 1], routes)), since)


def _end_drives(
    road: RoadMap, fleet: dict[int, _Vehicle], touching: set[int], *, is_last: bool
) -> None:
    for i, vehicle in fleet.items():
        if vehicle.ending:
            continue
        if i in touching:
            vehicle.ending = "collided"
        elif not is_on_road(road, vehicle.state.box):
            vehicle.ending = "off_road"
        elif has_arrived(vehicle.state, vehicle.goal):
            vehicle.ending = "arrived"
        elif is_last:
            vehicle.ending = "timed_out"
