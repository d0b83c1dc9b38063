"""Pedestrians on crosswalks. They ignore lights, but never make a collision unavoidable."""

import math
from collections.abc import Collection
from dataclasses import replace

from evita_ros.core.geometry import box_distance, to_local
from evita_ros.core.road import Crosswalk
from evita_ros.core.scenario import Walk
from evita_ros.core.vehicle import STEP, VehicleState

_SIZE = 0.5  # m
_REACTION, _BRAKING = 1.0, 3.0  # s and m/s², that a pedestrian allows each driver
_ELBOW_ROOM = 0.4  # m


class Pedestrian:
    """Appears at a kerb when all could stop for it, and leaves the scene at the other one."""

    def __init__(self, number: int, walk: Walk, crosswalk: Crosswalk) -> None:
        (x, y), (far_x, far_y) = crosswalk.ends[:: -1 if walk.is_reversed else 1].tolist()
        heading = math.atan2(far_y - y, far_x - x)
        self._walk = walk
        self._rest = math.hypot(far_x - x, far_y - y)
        self._way = ((x + far_x) / 2, (y + far_y) / 2, heading, self._rest, _SIZE)
        self._first = VehicleState(
            id=number,
            kind="pedestrian",
            x=x,
            y=y,
            heading=heading,
            speed=walk.speed,
            length=_SIZE,
            width=_SIZE,
        )
        self.state: VehicleState | None = None
        self.is_struck = False

    def move_to(self, step: int, vehicles: Collection[VehicleState]) -> None:
        if self.state is None:
            is_due = self._rest > 0 and step >= self._walk.start_step
            if is_due and all(map(self._can_stop, vehicles)):
                self.state = self._first
        elif self.is_struck:
            self.state = replace(self.state, speed=0.0)
        else:
            self.state = self._stride(self.state, vehicles)

    def _can_stop(self, vehicle: VehicleState) -> bool:
        ahead, _ = to_local(self._way[0] - vehicle.x, self._way[1] - vehicle.y, vehicle.heading)
        speed = vehicle.speed if ahead > -self._way[3] / 2 else 0.0
        needed = speed * _REACTION + speed**2 / (2 * _BRAKING)
        return box_distance(self._way, vehicle.box) > _ELBOW_ROOM + needed

    def _stride(
        self, state: VehicleState, vehicles: Collection[VehicleState]
    ) -> VehicleState | None:
        stride = self._walk.speed * STEP
        after = replace(
            state,
            x=state.x + stride * math.cos(state.heading),
            y=state.y + stride * math.sin(state.heading),
            speed=self._walk.speed,
        )
        for vehicle in vehicles:
            gap = box_distance(after.box, vehicle.box)
            if gap < _ELBOW_ROOM and gap < box_distance(state.box, vehicle.box):
                return replace(state, speed=0.0)
        self._rest -= stride
        return after if self._rest > 0 else None
