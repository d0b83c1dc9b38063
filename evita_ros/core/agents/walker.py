"""A pedestrian who walks anywhere, and does not look before stepping into the road."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from evita_ros.core.agents.controller import Controller
from evita_ros.core.agents.pedestrian import is_in_the_way
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.heights import on_level_of
from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import STEP, VehicleState


@dataclass(frozen=True, slots=True, order=True, kw_only=True)
class Walker:
    """Stands at the first of its `points` until `start_step`, and at the last one for good."""

    points: tuple[tuple[float, float], ...]
    speed: float
    start_step: int = 0
    kind: Literal["walker"] = field(default="walker", compare=False, repr=False)

    def controller(self, number: int, road: RoadMap, /) -> Controller:
        return _Walk(number, self, road)


class _Walk:
    """It halts rather than walk into the side of a vehicle."""

    def __init__(self, number: int, walker: Walker, road: RoadMap) -> None:
        self._number, self._walker, self._road = number, walker, road
        self._ahead = list(walker.points[1:])

    def state_at(
        self, step: int, before: VehicleState | None, vehicles: Collection[VehicleState], /
    ) -> VehicleState:
        if before is None:
            return self._first()
        if step > self._walker.start_step and self._ahead:
            after, reached = self._stride(before)
            if not is_in_the_way(before, after, on_level_of(self._road, before, vehicles)):
                del self._ahead[:reached]
                return after
        return replace(before, speed=0.0) if before.speed else before

    def _first(self) -> VehicleState:
        (x, y), usual = self._walker.points[0], USER_TYPES["pedestrian"]
        to_x, to_y = self._ahead[0] if self._ahead else (x, y)
        return VehicleState(
            id=self._number,
            kind="pedestrian",
            x=x,
            y=y,
            heading=math.atan2(to_y - y, to_x - x),
            speed=0.0 if self._walker.start_step or not self._ahead else self._walker.speed,
            length=usual.length,
            width=usual.width,
        )

    def _stride(self, state: VehicleState) -> tuple[VehicleState, int]:
        """And how many of the points ahead it reaches."""
        x, y, heading, speed = state.x, state.y, state.heading, self._walker.speed
        rest, reached = speed * STEP, 0
        for to_x, to_y in self._ahead:
            if way := math.hypot(to_x - x, to_y - y):
                heading = math.atan2(to_y - y, to_x - x)
            if way > rest:
                x, y = x + rest * math.cos(heading), y + rest * math.sin(heading)
                break
            x, y, rest, reached = to_x, to_y, rest - way, reached + 1
        return replace(state, x=x, y=y, heading=heading, speed=speed), reached
