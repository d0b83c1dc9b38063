"""The parts of which a file's road users are made: places, types and sizes."""

import math
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from evita_ros.core.agents import AgentSpec, Behaviour
from evita_ros.core.road import Lane, LanePosition, RoadMap
from evita_ros.core.settings import BaseSettings
from evita_ros.core.vehicle import UserKind
from evita_ros.errors import InputError
from evita_ros.maps.element_ids import ElementName, element_id

FARTHEST = 1e8  # m from the map's origin
LONGEST = 1000.0  # m, of a wall

MotorType: TypeAlias = Literal["car", "truck", "bus", "motorcycle"]
DriverType: TypeAlias = Literal[MotorType, "bicycle"]
AnyType: TypeAlias = Literal[DriverType, "pedestrian", "obstacle"]
Size: TypeAlias = Annotated[
    list[Annotated[float, Field(gt=0, le=LONGEST)]], Field(min_length=2, max_length=2)
]
"""The length and the width."""


def type_name(kind: UserKind) -> AnyType:
    return "car" if kind == "vehicle" else kind


def kind_of(name: AnyType) -> UserKind:
    return "vehicle" if name == "car" else name


def spec_of(behaviour: Behaviour, name: AnyType | None, size: list[float] | None) -> AgentSpec:
    return AgentSpec(
        behaviour=behaviour,
        type=kind_of(name) if name else None,
        size=(size[0], size[1]) if size else None,
    )


def body_fields(spec: AgentSpec) -> dict[str, Any]:
    """The `type` and `size` of an entry."""
    return {"type": spec.type and type_name(spec.type), "size": spec.size and list(spec.size)}


class LanePlace(BaseSettings):
    lane: ElementName
    s: float = Field(ge=0)

    @classmethod
    def of(cls, position: LanePosition) -> Self:
        return cls(lane=position.lane, s=position.s)

    def for_cars(self, road: RoadMap, subject: str) -> LanePosition:
        lane = element_id(road, "lane", road.lanes, self.lane, f"{subject} is on")
        return self._along(road.lanes[lane], subject)

    def on_any_lane(self, road: RoadMap, subject: str) -> tuple[Lane, LanePosition]:
        lanes = {**road.lanes, **road.other_lanes}
        lane = lanes[element_id(road, "lane", lanes, self.lane, f"{subject} is on")]
        return lane, self._along(lane, subject)

    def _along(self, lane: Lane, subject: str) -> LanePosition:
        if self.s > lane.length + 0.001:
            raise InputError(
                f"{subject} is at s = {self.s:g} m, but lane {self.lane} is "
                f"{lane.length:.2f} m long"
            )
        return LanePosition(lane.id, self.s)


class AnyPlace(BaseSettings):
    """In the map's coordinates, or `offset` metres to the left of a lane's centre."""

    x: float | None = Field(None, ge=-FARTHEST, le=FARTHEST)
    y: float | None = Field(None, ge=-FARTHEST, le=FARTHEST)
    lane: ElementName | None = None
    s: float | None = Field(None, ge=0)
    offset: float | None = Field(None, ge=-100, le=100)

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        given = {key for key, value in self if value is not None}
        if given not in ({"x", "y"}, {"lane", "s"}, {"lane", "s", "offset"}):
            raise ValueError("expected either x and y, or lane, s and perhaps an offset")
        return self

    def pose(self, road: RoadMap, subject: str) -> tuple[float, float, float]:
        """With the lane's direction, or else that of the x axis."""
        if self.lane is None or self.s is None:
            return self.x or 0.0, self.y or 0.0, 0.0
        lane, _ = LanePlace(lane=self.lane, s=self.s).on_any_lane(road, subject)
        (x, y), heading, left = lane.point_at(self.s), lane.heading_at(self.s), self.offset or 0.0
        return x - left * math.sin(heading), y + left * math.cos(heading), heading
