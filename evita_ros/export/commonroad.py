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
from lxml import etree

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.geometry import Box
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import goal_area
from evita_ros.core.signals import signal_plan
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.export.commonroad_map import CommonRoadMap
from evita_ros.scenarios.file import ScenarioFile, refuse_unusual
from evita_ros.scenarios.lights_and_pedestrians import lights_entry, pedestrian_entries
from evita_ros.scenarios.sidecar import SUFFIX, Sidecar, SidecarPedestrian, SidecarVehicle

# As text, since commonroad-io's objects and writer take several times as long for each state.
_OBSTACLE = (
    '<dynamicObstacle id="{id}"><type>{type}</type><shape><rectangle><length>{length}</length>'
    "<width>{width}</width><originXShift>0.0</originXShift></rectangle></shape>"
    "<initialState>{start}<yawRate><exact>{yaw_rate}</exact></yawRate>"
    "<slipAngle><exact>0.0</exact></slipAngle></initialState>"
    "<trajectory>{later}</trajectory></dynamicObstacle>"
)
_MOTION = (
    "<time><exact>{}</exact></time><position><point><x>{}</x><y>{}</y></point></position>"
    "<orientation><exact>{}</exact></orientation><velocity><exact>{}</exact></velocity>"
    "<acceleration><exact>{}</exact></acceleration>"
)


def commonroad_files(
    name: str, source: ScenarioFile, trace: Trace, max_steps: int
) -> dict[str, bytes]:
    """`name`.xml with the map, the planning problems and what was driven, and its sidecar."""
    refuse_unusual(source.scenario, (AV, Pedestrian), "a CommonRoad scenario")
    road = _prepared(source.map_path, source.road)
    new_ids, obstacles = itertools.count(road.first_free_id), list[Any]()
    problems, vehicles = [], []
    for vehicle, task in source.scenario.avs.items():
        problem_id, start = next(new_ids), trace.frames[0].vehicles[vehicle]
        goal = goal_area(source.road, task.goal)
        problems.append(planning_problem(problem_id, start, goal, max_steps))
        vehicles.append(
            SidecarVehicle(
                id=vehicle,
                planning_problem=problem_id,
                obstacle=_add_obstacle(obstacles, next(new_ids), trace, vehicle),
                start_lane=task.start.lane,
                goal_lane=task.goal.lane,
                planner=task.planner,
                start_step=task.start_step,
            )
        )
    pedestrians = [
        SidecarPedestrian(
            **dict(entry), obstacle=_add_obstacle(obstacles, next(new_ids), trace, user)
        )
        for user, entry in zip(
            source.scenario.pedestrians, pedestrian_entries(source.scenario), strict=True
        )
    ]
    sidecar = Sidecar(
        seed=source.scenario.seed,
        settings=dict(source.settings),
        original_ids={new: old for old, new in road.renumbered.items()},
        vehicles=vehicles,
        lights=lights_entry(source.road, source.scenario),
        pedestrians=pedestrians,
    )
    lights = signal_plan(source.road).sequences(source.scenario.lights)
    return {
        f"{name}.xml": road.xml(problems, obstacles, lights),
        name + SUFFIX: sidecar.model_dump_json(indent=2, exclude_none=True).encode(),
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


def _add_obstacle(obstacles: list[Any], number: int, trace: Trace, user: int) -> int | None:
    """The XSD wants a state at step 0 and a trajectory, though that may start later."""
    states = {frame.step: state for frame in trace.frames if (state := frame.everyone.get(user))}
    later = "".join(f"<state>{_motion(step, one)}</state>" for step, one in states.items() if step)
    if not later:
        return None
    first = states[min(states)]
    obstacle = _OBSTACLE.format(
        id=number,
        type="pedestrian" if first.kind == "pedestrian" else "car",
        length=_decimal(first.length),
        width=_decimal(first.width),
        start=_motion(0, first),
        yaw_rate=_decimal(first.speed * first.curvature),
        later=later,
    )
    obstacles.append(etree.fromstring(obstacle))
    return number


def _motion(step: int, state: VehicleState) -> str:
    values = (state.x, state.y, state.heading, state.speed, state.acceleration)
    return _MOTION.format(step, *map(_decimal, values))


def _decimal(value: float) -> str:
    """With every digit, and no exponent, which the XSD refuses."""
    text = repr(float(value))
    return f"{value:.30f}" if "e" in text else text
