"""A road user's size and state, between our terms and those of `apollo_bridge`."""

from typing import Protocol

from apollo_bridge import VehicleShape
from apollo_bridge.drive.model import TrackKind
from apollo_bridge.drive.sightings import Sighting
from evita_ros.core.vehicle import UserKind, VehicleState

_KINDS: dict[UserKind, TrackKind] = {
    "vehicle": "vehicle",
    "truck": "vehicle",
    "bus": "vehicle",
    "motorcycle": "bicycle",
    "bicycle": "bicycle",
    "pedestrian": "pedestrian",
    "obstacle": "unknown",
}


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
        kind="obstacle" if seen.kind == "unknown" else seen.kind,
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
    )
