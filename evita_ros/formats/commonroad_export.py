"""Write a driven scenario as CommonRoad XML that the XSD accepts."""

import itertools
import re
import tempfile
from collections.abc import Sequence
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
from commonroad.scenario.trajectory import Trajectory
from lxml import etree

from evita_ros.formats.commonroad_sidecar import SUFFIX, Sidecar, SidecarVehicle
from evita_ros.formats.commonroad_xml import open_tree, quietly, renumber
from evita_ros.formats.commonroad_xsd import conforming, positive_ids
from evita_ros.formats.maps import read_map_document
from evita_ros.formats.scenario_file import ScenarioFile
from evita_ros.model.geometry import Box
from evita_ros.model.scenario import goal_area
from evita_ros.model.trace import Trace
from evita_ros.model.vehicle import STEP, VehicleState


def commonroad_files(
    name: str, source: ScenarioFile, trace: Trace, max_steps: int
) -> dict[str, bytes]:
    """`name`.xml with the map, the planning problems and what was driven, and its sidecar."""
    root = read_map_document(source.map_path).root
    renumbered = positive_ids(root)
    renumber(root, renumbered)
    scene, _ = open_tree(root, source.map_path)
    _retime(scene)
    new_ids = itertools.count(scene.generate_object_id())
    problems, vehicles = [], []
    for vehicle, task in source.scenario.tasks.items():
        states, problem_id, obstacle_id = trace.states_of(vehicle), next(new_ids), next(new_ids)
        goal = goal_area(source.road, task.goal)
        problems.append(planning_problem(problem_id, states[0], goal, max_steps))
        if len(states) > 1:  # the XSD has no obstacle without a trajectory
            scene.add_objects(_obstacle(obstacle_id, states))
        vehicles.append(
            SidecarVehicle(
                id=vehicle,
                planning_problem=problem_id,
                obstacle=obstacle_id if len(states) > 1 else None,
                start_lane=task.start.lane,
                goal_lane=task.goal.lane,
            )
        )
    sidecar = Sidecar(
        seed=source.scenario.seed,
        settings=dict(source.settings),
        original_ids={new: old for old, new in renumbered.items()},
        vehicles=vehicles,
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


def _obstacle(number: int, states: Sequence[VehicleState]) -> Any:
    shape = RectObstacleShape(width=states[0].width, length=states[0].length)
    later = [CustomState(time_step=k, **_motion(state)) for k, state in enumerate(states) if k]
    driven = TrajectoryPrediction(Trajectory(1, later), shape)
    return DynamicObstacle(number, ObstacleType.CAR, shape, _initial_state(states[0]), driven)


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
