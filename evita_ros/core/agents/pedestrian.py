"""Pedestrians on crosswalks. They ignore lights, but never make a collision unavoidable."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from evita_ros.core.agents.controller import Controller
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.geometry import box_distance, to_local
from evita_ros.core.heights import Heights, on_level_of
from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import STEP, VehicleState

_SIZE = USER_TYPES["pedestrian"].width
_REACTION, _BRAKING = 1.0, 3.0  # s and m/s², that a pedestrian allows each driver
_ELBOW_ROOM = 0.4  # m


@dataclass(frozen=True, slots=True, order=True, kw_only=True)
class Pedestrian:
    """Crosses once, at the first gap in the traffic from `start_step` on."""

    crosswalk: int
    start_step: int
    speed: float
    is_reversed: bool = False
    kind: Literal["pedestrian"] = field(default="pedestrian", compare=False, repr=False)

    def controller(self, number: int, road: RoadMap, /) -> Controller:
        return _Crossing(number, self, road)


class _Crossing:
    """Appears at a kerb when all could stop for it, and leaves the scene at the other one."""

    def __init__(self, number: int, pedestrian: Pedestrian, road: RoadMap) -> None:
        crosswalk = road.crosswalks[pedestrian.crosswalk]
        (x, y), (far_x, far_y) = crosswalk.ends[:: -1 if pedestrian.is_reversed else 1].tolist()
        heading = math.atan2(far_y - y, far_x - x)
        self._pedestrian, self._road = pedestrian, road
        self._rest = math.hypot(far_x - x, far_y - y)
        self._way = ((x + far_x) / 2, (y + far_y) / 2, heading, self._rest, _SIZE)
        self._first = VehicleState(
            id=number,
            kind="pedestrian",
            x=x,
            y=y,
            heading=heading,
            speed=pedestrian.speed,
            length=_SIZE,
            width=_SIZE,
        )
        if road.has_heights:
            self._first = Heights(road, {}).placed(self._first)

    def state_at(
        self, step: int, before: VehicleState | None, vehicles: Collection[VehicleState], /
    ) -> VehicleState | None:
        vehicles = list(on_level_of(self._road, before or self._first, vehicles))
        if before:
            return self._stride(before, vehicles)
        is_due = self._rest > 0 and step >= self._pedestrian.start_step
        return self._first if is_due and all(map(self._can_stop, vehicles)) else None

    def _can_stop(self, vehicle: VehicleState) -> bool:
        ahead, _ = to_local(self._way[0] - vehicle.x, self._way[1] - vehicle.y, vehicle.heading)
        speed = vehicle.speed if ahead > -self._way[3] / 2 else 0.0
        return box_distance(self._way, vehicle.box) > room_left_for(speed)

    def _stride(
        self, state: VehicleState, vehicles: Collection[VehicleState]
    ) -> VehicleState | None:
        stride = self._pedestrian.speed * STEP
        after = replace(
            state,
            x=state.x + stride * math.cos(state.heading),
            y=state.y + stride * math.sin(state.heading),
            speed=self._pedestrian.speed,
        )
        if is_in_the_way(state, after, vehicles):
            return replace(state, speed=0.0)
        self._rest -= stride
        return after if self._rest > 0 else None


def room_left_for(speed: float) -> float:
    """The least distance from a vehicle at which a pedestrian steps out."""
    return _ELBOW_ROOM + (speed * _REACTION + speed**2 / (2 * _BRAKING))


def is_in_the_way(
    before: VehicleState, after: VehicleState, vehicles: Iterable[VehicleState]
) -> bool:
    """Whether a stride would take a pedestrian up against one of the vehicles."""
    return any(
        box_distance(after.box, one.box) < min(_ELBOW_ROOM, box_distance(before.box, one.box))
        for one in vehicles
    )
