"""What is to be driven: a task for each vehicle."""

import math
from dataclasses import dataclass, field
from typing import TypeAlias

from evita_ros.core import frenet
from evita_ros.core.geometry import Box, to_local, wrap_angle
from evita_ros.core.paths import path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import Route
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.signals import LightTiming
from evita_ros.core.vehicle import VehicleState

MOST_VEHICLES = 64
FASTEST_START = 50.0  # m/s
FIRST_PEDESTRIAN = 101  # above the id of any vehicle of a campaign
MOST_PEDESTRIANS = 64
FASTEST_WALK = 5.0  # m/s
_GOAL_LENGTH = 6.0  # m; more than a step's travel at any allowed speed

Script: TypeAlias = tuple[VehicleState, ...]
"""A state for each step from 0. After the last, the car has left."""


@dataclass(frozen=True, slots=True, order=True, kw_only=True)
class Task:
    """One planning problem. The offsets are to the left of the lane's centre and direction.

    `planner` names the one of a mixed fleet that drives; by default the first does.
    A vehicle with a `start_step` stands there from step 0, and its planner takes over then.
    """

    start: LanePosition
    speed: float
    goal: LanePosition
    offset: float = 0.0
    heading_offset: float = 0.0
    planner: str = ""
    start_step: int = 0


@dataclass(frozen=True, slots=True, order=True, kw_only=True)
class Walk:
    """A pedestrian crosses once, at the first gap in the traffic from `start_step` on."""

    crosswalk: int
    start_step: int
    speed: float
    is_reversed: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Scenario:
    """Tasks and walks by their road users' ids, and the seed of the planners' own seeds.

    `max_steps` replaces the setting in a shrunk one. `scripts` are cars that no planner drives.
    """

    tasks: dict[int, Task]
    walks: dict[int, Walk] = field(default_factory=dict)
    lights: LightTiming = field(default_factory=LightTiming)
    seed: int = 0
    max_steps: int | None = None
    scripts: dict[int, Script] = field(default_factory=dict)


def start_state(
    road: RoadMap, vehicle: int, task: Task, route: Route, settings: DrivingSettings
) -> VehicleState:
    """The vehicle at step 0, headed and steered as its route goes."""
    path = path_along(road, route.legs[0].lanes)
    _, _, heading, curvature = frenet.sample(path.line, path.s_of(task.start))
    x, y = road.point_at(task.start)
    across = road.lanes[task.start.lane].heading_at(task.start.s) + math.pi / 2
    return VehicleState(
        id=vehicle,
        x=x + task.offset * math.cos(across),
        y=y + task.offset * math.sin(across),
        heading=wrap_angle(heading + task.heading_offset),
        speed=float(task.speed),
        curvature=curvature,
        length=settings.vehicle_length,
        width=settings.vehicle_width,
    )


def goal_area(road: RoadMap, goal: LanePosition) -> Box:
    """The rectangle, as wide as its lane, that a vehicle's centre has to enter."""
    lane = road.lanes[goal.lane]
    return *lane.point_at(goal.s), lane.heading_at(goal.s), _GOAL_LENGTH, lane.width_at(goal.s)


def has_arrived(state: VehicleState, area: Box) -> bool:
    along, left = to_local(state.x - area[0], state.y - area[1], area[2])
    return abs(along) <= area[3] / 2 and abs(left) <= area[4] / 2
