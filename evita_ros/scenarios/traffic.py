"""The road users beside the AVs, which the YAML format and the CommonRoad sidecar write alike."""

from collections.abc import Collection, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.agents.walker import Walker
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.scenario import FASTEST_START, FASTEST_WALK, FIRST_PEDESTRIAN, Scenario
from evita_ros.core.settings import BaseSettings
from evita_ros.errors import InputError
from evita_ros.maps.element_ids import ElementName, element_id
from evita_ros.scenarios.entries import (
    AnyPlace,
    AnyType,
    DriverType,
    LanePlace,
    Size,
    body_fields,
    kind_of,
    spec_of,
    type_name,
)
from evita_ros.scenarios.state_table import read_table, table_of

MOST_OTHERS = 2000
_MOST_POINTS = 1000
_TURN = 7.0  # rad; a larger heading is likely in degrees


class _Entry(BaseSettings):
    id: int | None = Field(None, ge=1, lt=2**31)

    def spec(self, number: int, road: RoadMap, source: object) -> AgentSpec:
        raise NotImplementedError


class PedestrianEntry(_Entry):
    crosswalk: ElementName | None = None
    path: list[AnyPlace] | None = Field(None, min_length=1, max_length=_MOST_POINTS)
    start_step: int = Field(0, ge=0, lt=2**31)
    speed: float = Field(1.4, gt=0, le=FASTEST_WALK)
    reversed: bool = False
    type: AnyType | None = None
    size: Size | None = None

    @model_validator(mode="after")
    def _check_way(self) -> Self:
        if (self.crosswalk is None) == (self.path is None):
            raise ValueError("a pedestrian needs either a crosswalk or a path")
        if self.path and self.reversed:
            raise ValueError("reversed is for a crosswalk; write the path in the other order")
        return self

    def spec(self, number: int, road: RoadMap, source: object) -> AgentSpec:
        walk: Pedestrian | Walker
        if self.crosswalk is None:
            subject = f"{source}: the path of pedestrian {number}"
            points = tuple(place.pose(road, subject)[:2] for place in self.path or ())
            walk = Walker(points=points, speed=self.speed, start_step=self.start_step)
        else:
            subject = f"{source}: pedestrian {number} is on"
            walk = Pedestrian(
                crosswalk=element_id(road, "crosswalk", road.crosswalks, self.crosswalk, subject),
                start_step=self.start_step,
                speed=self.speed,
                is_reversed=self.reversed,
            )
        return spec_of(walk, self.type, self.size)


class HumanEntry(_Entry):
    type: DriverType | None = None
    size: Size | None = None
    start: LanePlace
    speed: float = Field(ge=0, le=FASTEST_START)
    goal: LanePlace | None = None
    offset: float = Field(0.0, ge=-10, le=10)
    eagerness: float = Field(1.0, gt=0, le=3)
    time_gap: float = Field(1.5, gt=0, le=10)

    def spec(self, number: int, road: RoadMap, source: object) -> AgentSpec:
        def position(place: LanePlace, part: str) -> LanePosition:
            return place.on_any_lane(road, f"{source}: the {part} of human {number}")[1]

        human = Human(
            start=position(self.start, "start"),
            speed=self.speed,
            goal=position(self.goal, "goal") if self.goal else None,
            offset=self.offset,
            eagerness=self.eagerness,
            time_gap=self.time_gap,
        )
        return spec_of(human, self.type, self.size)


class ParkedEntry(_Entry):
    """`heading` counts from the lane's direction, if it is `at` a lane."""

    type: AnyType | None = None
    size: Size | None = None
    at: AnyPlace
    heading: float = Field(0.0, ge=-_TURN, le=_TURN)

    def spec(self, number: int, road: RoadMap, source: object) -> AgentSpec:
        x, y, ahead = self.at.pose(road, f"{source}: the parked road user {number}")
        return spec_of(Parked(x=x, y=y, heading=ahead + self.heading), self.type, self.size)


class RecordedEntry(_Entry):
    type: AnyType = "car"
    size: Size | None = None
    first_step: int = Field(0, ge=0, lt=2**31)
    states: str

    def spec(self, number: int, _road: RoadMap, source: object) -> AgentSpec:
        """Its states have its type and size."""
        kind, subject = kind_of(self.type), f"{source}: the recorded road user {number}"
        length, width = self.size or USER_TYPES[kind][:2]
        states = read_table(self.states, number, kind, (length, width), subject)
        return AgentSpec(behaviour=RecordedTrajectory(states, self.first_step))


class TrafficEntries(BaseSettings):
    pedestrians: list[PedestrianEntry] | None = Field(None, max_length=MOST_OTHERS)
    humans: list[HumanEntry] | None = Field(None, max_length=MOST_OTHERS)
    parked: list[ParkedEntry] | None = Field(None, max_length=MOST_OTHERS)
    recorded: list[RecordedEntry] | None = Field(None, max_length=MOST_OTHERS)


def check_others(count: int, source: object) -> None:
    if count > MOST_OTHERS:
        raise InputError(
            f"{source} has {count:,} road users beside its AVs; the limit is {MOST_OTHERS:,}"
        )


def read_traffic(
    lists: Sequence[Sequence[_Entry] | None],
    road: RoadMap,
    vehicles: Collection[int],
    source: object,
) -> dict[int, AgentSpec]:
    """One with no id gets the next above all others."""
    entries = [entry for some in lists for entry in some or ()]
    check_others(len(entries), source)
    agents: dict[int, AgentSpec] = {}
    highest = max([FIRST_PEDESTRIAN - 1, *vehicles, *(entry.id or 0 for entry in entries)])
    for entry in entries:
        number = entry.id or (highest := highest + 1)
        if number in vehicles or number in agents:
            who = "a vehicle and another road user" if number in vehicles else "two road users"
            raise InputError(f"{source}: {who} have the id {number}")
        agents[number] = entry.spec(number, road, source)
    return agents


def traffic_entries(scenario: Scenario) -> TrafficEntries:
    """Raises InputError for a road user that a file would lose a part of."""
    check_others(len(scenario.agents) - len(scenario.avs), "the scenario")
    lists: dict[str, list[Any]] = {}
    for i, spec in scenario.agents.items():
        if spec.sensor or spec.dynamics:
            raise InputError(
                f"a scenario's file has no place for the own sensor or dynamics of vehicle {i}"
            )
        if not isinstance(spec.behaviour, AV):
            key, fields = _fields_of(i, spec)
            lists.setdefault(key, []).append({"id": i, **body_fields(spec), **fields})
    return TrafficEntries(**lists)


def _fields_of(number: int, spec: AgentSpec) -> tuple[str, dict[str, Any]]:
    match one := spec.behaviour:
        case Pedestrian():
            way = {"crosswalk": one.crosswalk, "reversed": one.is_reversed}
            return "pedestrians", {"start_step": one.start_step, "speed": one.speed, **way}
        case Walker():
            path = [AnyPlace(x=x, y=y) for x, y in one.points]
            return "pedestrians", {"start_step": one.start_step, "speed": one.speed, "path": path}
        case Human():
            return "humans", {
                "start": LanePlace.of(one.start),
                "goal": one.goal and LanePlace.of(one.goal),
                **{key: getattr(one, key) for key in ("speed", "offset", "eagerness", "time_gap")},
            }
        case Parked():
            return "parked", {"at": AnyPlace(x=one.x, y=one.y), "heading": one.heading}
        case RecordedTrajectory(states=(_, *_)):
            states = [spec.shaped(state) for state in one.states]
            kind, size = states[0].kind, (states[0].length, states[0].width)
            is_own = min(size) > 0 and size != USER_TYPES[kind][:2]
            return "recorded", {
                "type": type_name(kind),
                "size": list(size) if is_own else None,
                "first_step": one.first_step,
                "states": table_of(states, size if is_own else USER_TYPES[kind][:2]),
            }
    raise InputError(
        f"a scenario's file has no place for road user {number}, whose behaviour is {one.kind}; "
        "OpenSCENARIO, CSV, bags and records hold what it drove"
    )
