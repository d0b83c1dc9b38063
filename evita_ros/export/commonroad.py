"""Write a driven scenario as CommonRoad XML that the XSD accepts."""

import functools
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from commonroad.common.util import Interval
from commonroad.geometry.occupancy.rect_occupancy import RectOccupancy
from commonroad.planning.goal import GoalRegion
from commonroad.planning.planning_problem import PlanningProblem
from commonroad.scenario.state import CustomState, InitialState

from evita_ros.core.geometry import Box
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import goal_area
from evita_ros.core.signals import signal_plan
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.export.commonroad_map import CommonRoadMap
from evita_ros.export.commonroad_obstacles import Obstacles
from evita_ros.scenarios.entries import body_fields
from evita_ros.scenarios.file import ScenarioFile, readable
from evita_ros.scenarios.lights import lights_entry
from evita_ros.scenarios.sidecar import SUFFIX, Sidecar, SidecarPedestrian, SidecarVehicle
from evita_ros.scenarios.traffic import traffic_entries


def commonroad_files(
    name: str, source: ScenarioFile, trace: Trace, max_steps: int
) -> dict[str, bytes]:
    """`name`.xml with the map, the planning problems and what was driven, and its sidecar."""
    traffic = traffic_entries(source.scenario)
    road = _prepared(source.map_path, source.road)
    new_ids = itertools.count(road.first_free_id)
    obstacles = Obstacles(source.scenario, trace, new_ids)
    problems, vehicles = [], []
    for vehicle, task in source.scenario.avs.items():
        problem_id, start = next(new_ids), trace.frames[0].vehicles[vehicle]
        goal = goal_area(source.road, task.goal)
        problems.append(planning_problem(problem_id, start, goal, max_steps))
        vehicles.append(
            SidecarVehicle(
                id=vehicle,
                planning_problem=problem_id,
                obstacle=obstacles.add(vehicle),
                start_lane=task.start.lane,
                goal_lane=task.goal.lane,
                planner=task.planner,
                start_step=task.start_step,
                **body_fields(source.scenario.agents[vehicle]),
            )
        )
    pedestrians = [
        SidecarPedestrian(**dict(entry), obstacle=obstacles.add(entry.id or 0))
        for entry in traffic.pedestrians or ()
    ]
    others = (
        source.scenario.agents.keys() - source.scenario.avs.keys() - {p.id for p in pedestrians}
    )
    shown = {user: number for user in sorted(others) if (number := obstacles.add(user))}
    sidecar = Sidecar(
        seed=source.scenario.seed,
        settings=dict(source.settings),
        original_ids={new: old for old, new in road.renumbered.items()},
        vehicles=vehicles,
        lights=lights_entry(source.road, source.scenario),
        pedestrians=pedestrians,
        humans=traffic.humans,
        parked=traffic.parked,
        recorded=traffic.recorded,
        obstacles=shown or None,
    )
    lights = signal_plan(source.road).sequences(source.scenario.lights, max_steps + 1)
    return {
        f"{name}.xml": road.xml(problems, obstacles.elements, lights),
        name + SUFFIX: readable(sidecar.model_dump_json(indent=2, exclude_none=True).encode()),
    }


@functools.lru_cache(maxsize=1)
def _prepared(path: Path, _road: RoadMap) -> CommonRoadMap:
    """Once for each reading of the map, which the road stands for."""
    return CommonRoadMap.of_file(path)


def planning_problem(number: int, start: VehicleState, goal: Box, max_steps: int) -> Any:
    x, y, heading, length, width = goal
    area = RectOccupancy(shapely.Point(x, y), width=width, length=length, orientation=heading)
    region = GoalRegion([CustomState(time_step=Interval(0, max_steps), position=area)])
    initial = InitialState(
        time_step=0,
        position=np.array([start.x, start.y]),
        orientation=start.heading,
        velocity=start.speed,
        acceleration=start.acceleration,
        yaw_rate=start.speed * start.curvature,
        slip_angle=0.0,
    )
    return PlanningProblem(number, initial, region)
