"""The short scenario format, which a person can edit."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.scenario import FASTEST_START, MOST_PEDESTRIANS, MOST_VEHICLES, Scenario
from evita_ros.core.settings import BaseSettings
from evita_ros.errors import InputError
from evita_ros.files.documents import refuse_newer, validated
from evita_ros.files.yaml_text import read_yaml
from evita_ros.maps.element_ids import ElementName, element_id
from evita_ros.maps.reading import find_map, read_map_file
from evita_ros.scenarios.file import ScenarioFile, check_late_starts, refuse_unusual
from evita_ros.scenarios.lights_and_pedestrians import (
    LightsEntry,
    PedestrianEntry,
    lights_entry,
    pedestrian_entries,
    read_lights,
    read_pedestrians,
)

_FORMAT = 1
_HEADER = "# Run with `evita simulate`. s is metres along the lane, speed is m/s.\n"


class _Place(BaseSettings):
    lane: ElementName
    s: float = Field(ge=0)


class _Vehicle(BaseSettings):
    id: int | None = Field(None, ge=1, lt=2**31)
    start: _Place
    speed: float = Field(ge=0, le=FASTEST_START)
    goal: _Place
    offset: float = Field(0.0, ge=-10, le=10)
    heading_offset: float = Field(0.0, ge=-1.2, le=1.2)
    planner: str = ""
    start_step: int = Field(0, ge=0, lt=2**31)


class _Document(BaseSettings):
    format: int = Field(_FORMAT, ge=1, le=_FORMAT)
    map: str
    seed: int = Field(0, ge=0, lt=2**63)
    settings: dict[str, Any] | None = None
    vehicles: list[_Vehicle] = Field(min_length=1, max_length=MOST_VEHICLES)
    lights: LightsEntry | None = None
    pedestrians: list[PedestrianEntry] | None = Field(None, max_length=MOST_PEDESTRIANS)


def read_yaml_scenario(path: Path) -> ScenarioFile:
    content = read_yaml(path)
    refuse_newer(path, content.get("format"), _FORMAT)
    document = validated(_Document, content, path)
    try:
        map_path = find_map(document.map, path.parent)
    except InputError as error:
        raise InputError(f"{path}: map {error}") from error
    map_file = read_map_file(map_path)
    road = map_file.road
    avs: dict[int, AV] = {}
    highest = max(vehicle.id or 0 for vehicle in document.vehicles)
    for vehicle in document.vehicles:
        number = vehicle.id or max(highest, *avs, 0) + 1
        if number in avs:
            raise InputError(f"{path}: two vehicles have the id {number}")
        avs[number] = AV(
            start=_on_map(vehicle.start, road, f"{path}: the start of vehicle {number}"),
            speed=vehicle.speed,
            goal=_on_map(vehicle.goal, road, f"{path}: the goal of vehicle {number}"),
            offset=vehicle.offset,
            heading_offset=vehicle.heading_offset,
            planner=vehicle.planner,
            start_step=vehicle.start_step,
        )
    check_late_starts(avs, path)
    scenario = Scenario.of(
        avs,
        read_pedestrians(document.pedestrians or (), road, avs, path),
        lights=read_lights(document.lights, road, path),
        seed=document.seed,
    )
    return ScenarioFile(
        map_path=map_path,
        road=road,
        scenario=scenario,
        settings=document.settings or {},
        notes=map_file.notes,
        map_remarks=map_file.remarks,
    )


def _on_map(place: _Place, road: RoadMap, subject: str) -> LanePosition:
    lane = element_id(road, "lane", road.lanes, place.lane, f"{subject} is on")
    if place.s > (length := road.lanes[lane].length) + 0.001:
        raise InputError(
            f"{subject} is at s = {place.s:g} m, but lane {place.lane} is {length:.2f} m long"
        )
    return LanePosition(lane, place.s)


def yaml_files(name: str, source: ScenarioFile) -> dict[str, bytes]:
    """`name`.yaml and the map that it refers to."""
    refuse_unusual(source.scenario, (AV, Pedestrian), "a YAML scenario")
    vehicles = [
        _Vehicle(
            id=number,
            start=_Place(lane=av.start.lane, s=av.start.s),
            speed=av.speed,
            goal=_Place(lane=av.goal.lane, s=av.goal.s),
            offset=av.offset,
            heading_offset=av.heading_offset,
            planner=av.planner,
            start_step=av.start_step,
        ).model_dump(exclude_defaults=True)
        for number, av in source.scenario.avs.items()
    ]
    document = {
        "format": _FORMAT,
        "map": source.map_path.name,
        "seed": source.scenario.seed,
        "settings": dict(source.settings),
        "vehicles": vehicles,
    }
    if lights := lights_entry(source.road, source.scenario):
        document["lights"] = lights.model_dump()
    if pedestrians := pedestrian_entries(source.scenario):
        document["pedestrians"] = [entry.model_dump() for entry in pedestrians]
    text = _HEADER + yaml.safe_dump(document, sort_keys=False, default_flow_style=None)
    return {f"{name}.yaml": text.encode(), source.map_path.name: source.map_path.read_bytes()}
