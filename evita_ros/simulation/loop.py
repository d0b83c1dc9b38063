"""The simulation loop: all vehicles plan on the same instant, then all move."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, count

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.geometry import Box
from evita_ros.core.heights import Heights
from evita_ros.core.plan import Plan
from evita_ros.core.road import RoadMap, is_on_road
from evita_ros.core.scenario import Scenario, has_arrived
from evita_ros.core.signals import signal_plan
from evita_ros.core.states import Users
from evita_ros.core.trace import Drive, Ending, Frame, Trace, touching_pairs
from evita_ros.core.traffic.traffic import Traffic
from evita_ros.core.vehicle import STANDING, STEP, VehicleState
from evita_ros.planners.contract import Planner
from evita_ros.planners.loading import LoadedPlanner
from evita_ros.simulation.agents import Agent, PlanFollower
from evita_ros.simulation.drivers import Drivers, PlannerError
from evita_ros.simulation.observer import Observer
from evita_ros.simulation.queues import waiting_at_lights
from evita_ros.simulation.settings import SimulationSettings

_WAITED_FOR = 25.0  # m


def simulate(
    road: RoadMap,
    scenario: Scenario,
    drivers: Drivers,
    settings: SimulationSettings,
    observer: Observer | None = None,
) -> Trace:
    """Run until every AV has arrived, collided or left the road, or the time is up.

    A planner that fails ends the run. With no AV, it lasts while anyone is in the scene.
    """
    followers = {
        i: PlanFollower(road, scenario, i, av, drivers.planners[i], settings)
        for i, av in sorted(scenario.avs.items())
    }
    routes = {i: one.mission.route.lanes for i, one in followers.items()}
    heights = Heights(road, routes) if road.has_heights else None
    avs = {i: Agent(scenario.agents[i], follower, heights) for i, follower in followers.items()}
    npcs = {
        i: Agent(spec, spec.behaviour.controller(i, road), heights)
        for i, spec in sorted(scenario.agents.items())
        if not isinstance(spec.behaviour, AV | Human)
    }
    traffic = Traffic(road, scenario, settings) if scenario.behaviours(Human) else None
    fixed = set(scenario.behaviours(Parked))
    strangers: dict[int, VehicleState] = {}
    agents, signals = avs | npcs, signal_plan(road)
    if observer:
        observer.begin({i: one.mission.start for i, one in followers.items()}, routes)
    frames = []
    tracebacks: dict[int, str] = {}
    last_step = scenario.max_steps or settings.max_steps
    still_since, patience = 0, (settings.max_standstill or math.inf) / STEP
    for step in count():
        scene = {i: state for i, av in avs.items() if (state := av.move_to(step))}
        lights = signals.colours(scenario.lights, step)
        humans = traffic.move_to(step, strangers, fixed, lights) if traffic else {}
        vehicles = [*scene.values(), *humans.values()] if npcs else []
        others = {i: state for i, npc in npcs.items() if (state := npc.move_to(step, vehicles))}
        strangers = scene | others
        others |= humans
        for i in chain(*touching_pairs(scene, others.values())):
            fixed.add(i)
            if i in agents:
                agents[i].ending = agents[i].ending or "collided"
            elif traffic:
                traffic.stop(i)
        everyone = scene | others
        driving, missions, observations, seen = [], {}, {}, {}
        for i, state in scene.items():
            av, follower = avs[i], followers[i]
            observations[i] = follower.sensor.observe(
                step, follower.believed(state), everyone, lights
            )
            seen[i] = observations[i].others
            av.ending = av.ending or _ending(road, state, follower.goal, is_last=step == last_step)
            if av.ending is None:
                driving.append(i)
                if follower.start_step <= step:
                    missions[i] = follower.mission
        plans = {}
        try:
            made = drivers.plans(step, missions, observations) if driving else {}
            for i in driving:
                plan = made[i].with_task() if i in made else Plan.of_state(step, scene[i], "idle")
                plans[i] = followers[i].plan = plan
        except PlannerError as error:
            failed = Plan.of_state(step, scene[error.vehicle], "failed")
            plans = {error.vehicle: replace(failed, reason=error.reason)}
            tracebacks[error.vehicle] = error.traceback
            for i in driving:
                avs[i].ending = "failed" if i == error.vehicle else "interrupted"
        misread = {i: one.lights for i, one in observations.items() if one.lights is not lights}
        frames.append(
            Frame(
                step=step,
                vehicles=scene,
                plans=plans,
                others=others,
                lights=lights,
                seen=seen,
                seen_lights={i: colours for i, colours in misread.items() if colours != lights},
            )
        )
        if observer:
            observer.step(frames[-1], [i for i in scene if avs[i].ending == "arrived"])
        if tracebacks or (not plans if avs else step == last_step or not others):
            break
        if not (settings.max_standstill and avs):
            continue
        if len(missions) < len(driving) or _is_astir(strangers, humans, driving):
            still_since = step
        elif step - still_since >= patience:
            still_since = _last_wait(road, frames, {i: routes[i] for i in driving}, still_since)
            if step - still_since >= patience:
                last_step = step + 1
    timed_out = {i: routes[i] for i, av in avs.items() if av.ending == "timed_out"}
    waiting = waiting_at_lights(road, frames, timed_out)
    drives = tuple(
        Drive(
            vehicle=i,
            ending=av.ending or "timed_out",
            last_step=av.last_step,
            distance=followers[i].distance,
            clamped_steps=followers[i].clamped_steps,
            is_waiting_at_light=i in waiting,
            planner=drivers.planners[i].name,
            traceback=tracebacks.get(i, ""),
        )
        for i, av in avs.items()
    )
    return Trace(frames=frames, drives=drives, routes=routes, is_placed=True)


def drive(
    road: RoadMap,
    scenario: Scenario,
    new_planner: Callable[[], Planner],
    settings: SimulationSettings,
) -> Trace:
    """With planners that have no name in the settings. They are made in the vehicles' order."""
    drivers = Drivers(dict.fromkeys(scenario.avs, LoadedPlanner("", new_planner)))
    return simulate(road, scenario, drivers, settings)


def _is_astir(strangers: Users, humans: Users, driving: list[int]) -> bool:
    """Humans drive on for ever, so they count only where an AV may be waiting for them."""
    if any(state.speed >= STANDING for state in strangers.values()):
        return True
    places = [(strangers[i].x, strangers[i].y) for i in driving]
    moving = ((one.x, one.y) for one in humans.values() if one.speed >= STANDING)
    return any(math.dist(one, place) < _WAITED_FOR for one in moving for place in places)


def _last_wait(
    road: RoadMap, frames: list[Frame], routes: dict[int, tuple[int, ...]], since: int
) -> int:
    """The last step at which a light held one of these vehicles, or else `since`."""
    steps = range(len(frames) - 1, since, -1)
    return next((k for k in steps if waiting_at_lights(road, frames[: k + 1], routes)), since)


def _ending(road: RoadMap, state: VehicleState, goal: Box, *, is_last: bool) -> Ending | None:
    if not is_on_road(road, state.box, state.z):
        return "off_road"
    if has_arrived(state, goal):
        return "arrived"
    return "timed_out" if is_last else None
