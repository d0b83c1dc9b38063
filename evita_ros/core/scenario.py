"""What is to be driven: the road users and the lights."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from evita_ros.core import frenet
from evita_ros.core.agents import AgentSpec, Behaviour
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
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

_Kind = TypeVar("_Kind", bound=Behaviour)


@dataclass(frozen=True, slots=True, kw_only=True)
class Scenario:
    """The road users by their ids, and the seed of the planners' own seeds.

    `max_steps` replaces the setting in one that was shrunk, or that a search cut short.
    """

    agents: dict[int, AgentSpec]
    lights: LightTiming = field(default_factory=LightTiming)
    seed: int = 0
    max_steps: int | None = None

    @classmethod
    def of(cls, *behaviours: Mapping[int, Behaviour], **fields: Any) -> Self:
        """With road users of the usual type and size."""
        agents = {i: AgentSpec(behaviour=one) for some in behaviours for i, one in some.items()}
        return cls(agents=agents, **fields)

    def behaviours(self, kind: type[_Kind]) -> dict[int, _Kind]:
        return {i: a.behaviour for i, a in self.agents.items() if isinstance(a.behaviour, kind)}

    @property
    def avs(self) -> dict[int, AV]:
        return self.behaviours(AV)

    @property
    def pedestrians(self) -> dict[int, Pedestrian]:
        return self.behaviours(Pedestrian)

    @property
    def others(self) -> dict[int, AgentSpec]:
        """The traffic: all but the AVs and the pedestrians on crosswalks."""
        agents = self.agents.items()
        return {i: one for i, one in agents if not isinstance(one.behaviour, AV | Pedestrian)}

    def with_behaviours(self, behaviours: Mapping[int, Behaviour]) -> Self:
        """These road users keep all else that they have. A new id adds one."""
        changed = {
            i: replace(self.agents.get(i) or AgentSpec(behaviour=one), behaviour=one)
            for i, one in behaviours.items()
        }
        return replace(self, agents=self.agents | changed)

    def without(self, ids: Collection[int]) -> Self:
        """The other ids stay, as each planner's seed comes from its vehicle's."""
        return replace(self, agents={i: one for i, one in self.agents.items() if i not in ids})


def start_state(
    road: RoadMap, vehicle: int, av: AV, route: Route, settings: DrivingSettings
) -> VehicleState:
    """The vehicle at step 0, headed and steered as its route goes."""
    path = path_along(road, route.legs[0].lanes)
    _, _, heading, curvature = frenet.sample(path.line, path.s_of(av.start))
    x, y = road.point_at(av.start)
    across = road.lanes[av.start.lane].heading_at(av.start.s) + math.pi / 2
    return VehicleState(
        id=vehicle,
        x=x + av.offset * math.cos(across),
        y=y + av.offset * math.sin(across),
        heading=wrap_angle(heading + av.heading_offset),
        speed=float(av.speed),
        curvature=curvature,
        length=settings.vehicle_length,
        width=settings.vehicle_width,
        z=road.lanes[av.start.lane].height_at(av.start.s),
    )


def goal_area(road: RoadMap, goal: LanePosition) -> Box:
    """The rectangle, as wide as its lane, that a vehicle's centre has to enter."""
    lane = road.lanes[goal.lane]
    return *lane.point_at(goal.s), lane.heading_at(goal.s), _GOAL_LENGTH, lane.width_at(goal.s)


def has_arrived(state: VehicleState, area: Box) -> bool:
    along, left = to_local(state.x - area[0], state.y - area[1], area[2])
    return abs(along) <= area[3] / 2 and abs(left) <= area[4] / 2
