"""Write a driven scenario as CommonRoad XML that the XSD accepts."""

import itertools
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from commonroad.common.file_writer import CommonRoadFileWriter
from commonroad.common.util import FileFormat, Interval
from commonroad.geometry.obstacle_shapes.rect_obstacle_shape import RectObstacleShape
from commonroad.geometry.occupancy.rect_occupancy import RectOccupancy
from commonroad.planning.goal import GoalRegion
from commonroad.planning.planning_problem import PlanningProblem, PlanningProblemSet
from commonroad.prediction.prediction import TrajectoryPrediction
from commonroad.scenario.obstacle import DynamicObstacle, ObstacleType
from commonroad.scenario.state import CustomState, InitialState
from commonroad.scenario.traffic_light import (
    TrafficLightCycle,
    TrafficLightCycleElement,
    TrafficLightState,
)
from commonroad.scenario.trajectory import Trajectory
from lxml import etree

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.geometry import Box
from evita_ros.core.scenario import goal_area
from evita_ros.core.signals import signal_plan
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.maps.commonroad.document import open_tree, quietly, renumber
from evita_ros.maps.commonroad.xsd import conforming, positive_ids
from evita_ros.maps.reading import read_map_document
from evita_ros.scenarios.file import ScenarioFile, refuse_unusual
from evita_ros.scenarios.lights_and_pedestrians import lights_entry, pedestrian_entries
from evita_ros.scenarios.sidecar import SUFFIX, Sidecar, SidecarPedestrian, SidecarVehicle


def commonroad_files(
    name: str, source: ScenarioFile, trace: Trace, max_steps: int
) -> dict[str, bytes]:
    """`name`.xml with the map, the planning problems and what was driven, and its sidecar."""
    refuse_unusual(source.scenario, (AV, Pedestrian), "a CommonRoad scenario")
    root = read_map_document(source.map_path).root
    renumbered = positive_ids(root)
    renumber(root, renumbered)
    scene, _ = open_tree(root, source.map_path)
    _retime(scene)
    _set_cycles(scene, source, renumbered)
    new_ids = itertools.count(scene.generate_object_id())
    problems, vehicles = [], []
    for vehicle, task in source.scenario.avs.items():
        problem_id, start = next(new_ids), trace.frames[0].vehicles[vehicle]
        goal = goal_area(source.road, task.goal)
        problems.append(planning_problem(problem_id, start, goal, max_steps))
        vehicles.append(
            SidecarVehicle(
                id=vehicle,
                planning_problem=problem_id,
                obstacle=_add_obstacle(scene, next(new_ids), trace, vehicle),
                start_lane=task.start.lane,
                goal_lane=task.goal.lane,
                planner=task.planner,
                start_step=task.start_step,
            )
        )
    pedestrians = [
        SidecarPedestrian(**dict(entry), obstacle=_add_obstacle(scene, next(new_ids), trace, user))
        for user, entry in zip(
            source.scenario.pedestrians, pedestrian_entries(source.scenario), strict=True
        )
    ]
    sidecar = Sidecar(
        seed=source.scenario.seed,
        settings=dict(source.settings),
        original_ids={new: old for old, new in renumbered.items()},
        vehicles=vehicles,
        lights=lights_entry(source.road, source.scenario),
        pedestrians=pedestrians,
    )
    credit = (root.get(key) for key in ("author", "affiliation", "source"))
    return {
        # With the map's date, an export is the same on any day.
        f"{name}.xml": valid_xml(scene, problems, *credit, date=root.get("date")),
        name + SUFFIX: sidecar.model_dump_json(indent=2, exclude_none=True).encode(),
    }


def _retime(scene: Any) -> None:
    """A light counts its phases in the file's time steps, which become ours."""
    scale, scene.dt = scene.dt / STEP, STEP
    for light in scene.lanelet_network.traffic_lights:
        cycle = light.traffic_light_cycle
        cycle.time_offset = round(cycle.time_offset * scale)
        for phase in cycle.cycle_elements:
            phase.duration = max(round(phase.duration * scale), 1)


def _set_cycles(scene: Any, source: ScenarioFile, renumbered: Mapping[int, int]) -> None:
    """Each light that holds traffic shows what it did in the run."""
    for number, sequence in signal_plan(source.road).sequences(source.scenario.lights).items():
        light = scene.lanelet_network.find_traffic_light_by_id(renumbered.get(number, number))
        light.traffic_light_cycle = TrafficLightCycle(
            [TrafficLightCycleElement(TrafficLightState(name), steps) for name, steps in sequence]
        )


def planning_problem(number: int, start: VehicleState, goal: Box, max_steps: int) -> Any:
    x, y, heading, length, width = goal
    area = RectOccupancy(shapely.Point(x, y), width=width, length=length, orientation=heading)
    region = GoalRegion([CustomState(time_step=Interval(0, max_steps), position=area)])
    return PlanningProblem(number, _initial_state(start), region)


def _motion(state: VehicleState) -> dict[str, Any]:
    return {
        "position": np.array([state.x, state.y]),
        "orientation": state.heading,
        "velocity": state.speed,
        "acceleration": state.acceleration,
    }


def _initial_state(state: VehicleState) -> Any:
    yaw_rate = state.speed * state.curvature
    return InitialState(time_step=0, yaw_rate=yaw_rate, slip_angle=0.0, **_motion(state))


def _add_obstacle(scene: Any, number: int, trace: Trace, user: int) -> int | None:
    """The XSD wants a state at step 0 and a trajectory, though that may start later."""
    states = {frame.step: state for frame in trace.frames if (state := frame.everyone.get(user))}
    later = [
        CustomState(time_step=step, **_motion(state)) for step, state in states.items() if step
    ]
    if not later:
        return None
    first = states[min(states)]
    shape = RectObstacleShape(width=first.width, length=first.length)
    kind = ObstacleType.PEDESTRIAN if first.kind == "pedestrian" else ObstacleType.CAR
    driven = TrajectoryPrediction(Trajectory(later[0].time_step, later), shape)
    scene.add_objects(DynamicObstacle(number, kind, shape, _initial_state(first), driven))
    return number


def valid_xml(
    scene: Any,
    problems: Sequence[Any],
    author: str,
    affiliation: str,
    source: str,
    *,
    date: str | None = None,
) -> bytes:
    """Every digit of the scene, as XML that the XSD accepts."""
    with tempfile.TemporaryDirectory() as folder, quietly():
        written = Path(folder) / "scene.xml"
        CommonRoadFileWriter(
            scene,
            PlanningProblemSet(list(problems)),
            author=author or "",
            affiliation=affiliation or "",
            source=source or "",
            tags=sorted(scene.tags or (), key=lambda tag: tag.value),
            decimal_precision=30,
            file_format=FileFormat.XML,
        ).write_to_file(str(written))
        root = etree.fromstring(written.read_bytes())
    if date and re.fullmatch(r"\d{4}-\d\d-\d\d", date):
        root.set("date", date)
    return conforming(root)
