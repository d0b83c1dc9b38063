"""Read a CommonRoad file's planning problems and obstacles as a scenario."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import explore, find_route
from evita_ros.core.scenario import FASTEST_START, MOST_VEHICLES, Scenario
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.signals import signal_plan
from evita_ros.core.vehicle import STEP
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.maps.commonroad.document import open_tree, read_tree, renumber, take_obstacles
from evita_ros.maps.commonroad.reading import model_of
from evita_ros.maps.commonroad.turns_on_red import with_turns_on_red
from evita_ros.maps.remarks import warnings_of
from evita_ros.maps.road import road_of
from evita_ros.scenarios.entries import spec_of
from evita_ros.scenarios.file import ScenarioFile, check_late_starts
from evita_ros.scenarios.lights import read_lights
from evita_ros.scenarios.obstacles import Clock
from evita_ros.scenarios.poses import DECIMALS, LARGEST_TURN, posed
from evita_ros.scenarios.recorded_traffic import cycles_of, traffic_of
from evita_ros.scenarios.sidecar import SUFFIX, Sidecar, SidecarVehicle, read_sidecar
from evita_ros.scenarios.traffic import check_others, read_traffic

_SHORTEST_STEP, _LONGEST_STEP = 0.001, 10.0  # s
_GOAL_INSET = 10.0  # m before the end of a lane, where a problem names no place in it


def read_commonroad_scenario(path: Path) -> ScenarioFile:
    """One vehicle for each planning problem. The obstacles stand or replay."""
    remarks = Remarks()
    root = read_tree(path, remarks)
    if not 1 <= (count := len(root.findall("planningProblem"))) <= MOST_VEHICLES:
        raise InputError(
            f"{path}: a scenario needs 1 to {MOST_VEHICLES} planning problems, and this file has "
            f"{count:,}; `evita campaign` makes scenarios for a bare map"
        )
    beside = _sidecar_of(path)
    sidecar = read_sidecar(beside) if beside.exists() else Sidecar()
    renumber(root, sidecar.original_ids)
    ours = sidecar.own_obstacles
    obstacles = [one for one in take_obstacles(root) if one.get("id") not in ours]
    check_others(len(obstacles), path)
    scene, problem_set = open_tree(root, path)
    model = with_turns_on_red(model_of(scene.lanelet_network, str(path), remarks), root)
    road = road_of(model, str(path), remarks)
    problems = dict(sorted(problem_set.planning_problem_dict.items()))
    known = {vehicle.planning_problem: vehicle for vehicle in sidecar.vehicles}
    shared = {k: v for k, v in sidecar.settings.items() if k in DrivingSettings.model_fields}
    settings = validated(DrivingSettings, shared, beside)

    agents: dict[int, AgentSpec] = {}
    for number, problem in problems.items():
        vehicle = known.get(number)
        av = _av(road, problem, vehicle, settings, f"{path}: planning problem {number}")
        agents[vehicle.id if vehicle else number] = (
            spec_of(av, vehicle.type, vehicle.size) if vehicle else AgentSpec(behaviour=av)
        )
    if len(agents) < len(problems):
        raise InputError(f"{beside}: two vehicles have the same id")
    others = (sidecar.pedestrians, sidecar.humans, sidecar.parked, sidecar.recorded)
    agents |= read_traffic(others, road, agents, beside)
    lights, notes = read_lights(sidecar.lights, road, beside), list[str]()
    if obstacles:
        clock = _clock(scene, problems, path)
        traffic, notes = traffic_of(obstacles, problems, agents, clock)
        agents |= traffic
        if traffic and not sidecar.lights:
            lights = cycles_of(scene.lanelet_network, road, clock)
    scenario = Scenario(agents=agents, lights=lights, seed=sidecar.seed)
    check_late_starts(scenario.avs, beside)
    if signal_plan(road).groups and not (sidecar.lights or lights.recorded):
        notes.append(
            "The file's light cycles were not used. Each junction's phases take turns, with "
            f"{scenario.lights.green_steps * STEP:g} s of green; `lights` in {beside.name} "
            "changes that."
        )
    return ScenarioFile(
        map_path=path,
        map_content=etree.tostring(root) if sidecar.original_ids else None,
        road=road,
        scenario=scenario,
        settings=sidecar.settings,
        notes=(*warnings_of(remarks.all()), *notes),
        map_remarks=remarks.all(),
    )


def _clock(scene: Any, problems: Mapping[int, Any], path: Path) -> Clock:
    if not _SHORTEST_STEP <= scene.dt <= _LONGEST_STEP:
        raise InputError(
            f"{path}: timeStepSize is {scene.dt:g}: expected {_SHORTEST_STEP:g} to "
            f"{_LONGEST_STEP:g} s"
        )
    starts = [problem.initial_state.time_step for problem in problems.values()]
    return Clock(scene.dt, min((one for one in starts if isinstance(one, int)), default=0))


def _sidecar_of(path: Path) -> Path:
    """Passed over for the case of its ending, it would leave the scenario silently changed."""
    names = [path.with_suffix(ending) for ending in (SUFFIX, SUFFIX.upper(), ".evita.JSON")]
    return next(filter(Path.exists, names), names[0])


def _av(
    road: RoadMap,
    problem: Any,
    known: SidecarVehicle | None,
    settings: DrivingSettings,
    subject: str,
) -> AV:
    initial = problem.initial_state
    exact = (initial.orientation, initial.velocity)
    if not isinstance(initial.position, np.ndarray) or not all(isinstance(v, Real) for v in exact):
        raise InputError(f"{subject} needs an exact initial position, orientation and velocity")
    x, y, heading = float(initial.position[0]), float(initial.position[1]), initial.orientation
    if not np.isfinite([x, y, heading]).all():
        raise InputError(f"{subject}: its position or orientation is not finite")
    if not 0 <= initial.velocity <= FASTEST_START:
        raise InputError(f"{subject}: its speed is not between 0 and {FASTEST_START:g} m/s")
    starts = _preferring(road.locate(x, y, heading), known.start_lane if known else None)
    if not starts:
        raise InputError(f"{subject} does not start on a lane")
    for start in starts:
        goals = _goals(road, problem.goal, start, settings)
        for goal in _preferring(goals, known.goal_lane if known else None):
            if route := find_route(road, start, goal, settings.lane_change_room):
                av = AV(start=start, speed=float(initial.velocity), goal=goal)
                av = posed(road, av, route, (x, y, heading), settings)
                if abs(av.heading_offset) <= LARGEST_TURN:
                    planner, step = (known.planner, known.start_step) if known else ("", 0)
                    return replace(av, planner=planner, start_step=step)
    raise InputError(
        f"{subject} has no route to its goal, in its direction of travel and with "
        f"{settings.lane_change_room:g} m for each lane change"
    )


def _preferring(positions: list[LanePosition], lane: int | None) -> list[LanePosition]:
    rounded = (LanePosition(found.lane, round(found.s, DECIMALS)) for found in positions)
    return sorted(rounded, key=lambda position: position.lane != lane)


def _goals(
    road: RoadMap, region: Any, start: LanePosition, settings: DrivingSettings
) -> list[LanePosition]:
    """The centre of a goal shape; else the end of a goal lanelet, or of the road ahead."""
    if region.lanelets_of_goal_position:
        lanes = [lane for group in region.lanelets_of_goal_position.values() for lane in group]
    elif shapes := [state.position for state in region.state_list if state.has_value("position")]:
        parts = [part for shape in shapes for part in getattr(shape, "occupancies", [shape])]
        return [found for part in parts for found in road.locate(part.center.x, part.center.y)]
    else:
        reached = [reach.position.lane for reach in explore(road, start, settings.lane_change_room)]
        lanes = [lane for lane in reached if not road.lanes[lane].successors] or reached[-1:]
    lengths = {lane: road.lanes[lane].length for lane in lanes if lane in road.lanes}
    return [LanePosition(lane, max(end - _GOAL_INSET, end / 2)) for lane, end in lengths.items()]
