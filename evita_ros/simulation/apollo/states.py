"""A road user's size and state, between our terms and those of `apollo_bridge`."""

import math
from collections.abc import Iterable
from typing import Protocol

from apollo_bridge import VehicleShape
from apollo_bridge.drive.model import Subtype, TrackKind
from apollo_bridge.drive.sightings import Sighting
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.scenario import Scenario
from evita_ros.core.vehicle import UserKind, VehicleState
from evita_ros.errors import InputError

_KINDS: dict[UserKind, TrackKind] = {
    "vehicle": "vehicle",
    "truck": "vehicle",
    "bus": "vehicle",
    "motorcycle": "bicycle",
    "bicycle": "bicycle",
    "pedestrian": "pedestrian",
    "obstacle": "unknown",
}
_SUBTYPES: dict[UserKind, Subtype] = {"truck": "truck", "bus": "bus", "motorcycle": "motorcycle"}
_SAME_SIZE = 0.01  # m


class Sized(Protocol):
    """The settings that give a vehicle's size."""

    @property
    def vehicle_length(self) -> float: ...
    @property
    def vehicle_width(self) -> float: ...
    @property
    def rear_overhang(self) -> float: ...


def shape_of(settings: Sized) -> VehicleShape:
    return VehicleShape(
        length=settings.vehicle_length,
        width=settings.vehicle_width,
        rear_overhang=settings.rear_overhang,
    )


def check_sizes(scenario: Scenario, vehicles: Iterable[int], settings: Sized) -> None:
    """Apollo plans for the one vehicle that its instance was started with."""
    own = settings.vehicle_length, settings.vehicle_width
    for i, spec in ((i, scenario.agents[i]) for i in vehicles):
        size = spec.size or (USER_TYPES[spec.type][:2] if spec.type else own)
        if math.dist(size, own) > _SAME_SIZE:
            raise InputError(
                f"vehicle {i} is {size[0]:g} by {size[1]:g} m, but Apollo's instances drive one of "
                f"{own[0]:g} by {own[1]:g} m; remove its type and size, give it another planner, "
                "or name its vehicle_param file in apollo_vehicle"
            )


def kind_of(kind: TrackKind, subtype: Subtype | None) -> UserKind:
    return subtype or ("obstacle" if kind == "unknown" else kind)


def state_of(number: int, seen: Sighting) -> VehicleState:
    return VehicleState(
        id=number,
        x=seen.x,
        y=seen.y,
        heading=seen.heading,
        speed=seen.speed,
        acceleration=seen.acceleration,
        length=seen.length,
        width=seen.width,
        kind=kind_of(seen.kind, seen.subtype),
    )


def sighting_of(state: VehicleState) -> Sighting:
    return Sighting(
        _KINDS[state.kind],
        state.x,
        state.y,
        state.heading,
        state.speed,
        state.acceleration,
        state.length,
        state.width,
        _SUBTYPES.get(state.kind),
    )
