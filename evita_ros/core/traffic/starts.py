"""Where humans begin: their first states, whether those are fair, and drawing fair ones."""

import enum
import math
from collections.abc import Mapping, Sequence

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.geometry import wrap_angle
from evita_ros.core.paths import path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.vehicle import UserKind, VehicleState


class Unfair(enum.StrEnum):
    """The ways for a human's start to be unfair."""

    GAP_TOO_SHORT = "gap_too_short"


def human_state(road: RoadMap, number: int, spec: AgentSpec, driven: float = 0.0) -> VehicleState:
    """A human at step 0."""
    human, car = spec.behaviour, USER_TYPES["vehicle"]
    assert isinstance(human, Human)
    path = path_along(road, (human.start.lane,))
    s = min(path.s_of(human.start) + driven, path.length)
    x, y, heading, _ = frenet.to_world(path.line, s, float(human.offset), 0.0)
    size = {"length": car.length, "width": car.width}
    return spec.shaped(
        VehicleState(id=number, x=x, y=y, heading=wrap_angle(heading), speed=human.speed, **size)  # type: ignore[arg-type]
    )


def unfair_humans(
    road: RoadMap, scenario: Scenario, settings: DrivingSettings
) -> dict[int, Unfair]:
    """The humans whose starts are unfair, by themselves or beside the others."""
    places = [road.point_at(av.start) for av in scenario.avs.values()]
    found = {}
    for i, human in scenario.behaviours(Human).items():
        here = road.point_at(human.start)
        if any(math.dist(here, place) < 3 * settings.vehicle_length for place in places):
            found[i] = Unfair.GAP_TOO_SHORT
        else:
            places.append(here)
    return found


def draw_humans(
    road: RoadMap,
    scenario: Scenario,
    settings: DrivingSettings,
    rng: np.random.Generator,
    types: Mapping[int, UserKind],
    stretches: Sequence[tuple[int, float, float]] | None = None,
) -> dict[int, AgentSpec]:
    """Fair humans to add to a scenario, by id. One that finds no room is missing."""
    stretches = stretches or [(i, 0.0, lane.length) for i, lane in road.lanes.items()]
    drawn = {}
    for i, kind in types.items():
        lane, start, end = stretches[rng.integers(len(stretches))]
        human = Human(start=LanePosition(lane, float(rng.uniform(start, end))), speed=3.0)
        drawn[i] = AgentSpec(behaviour=human, type=None if kind == "vehicle" else kind)
    unfair = unfair_humans(road, Scenario(agents=scenario.agents | drawn), settings)
    return {i: one for i, one in drawn.items() if i not in unfair}
