"""The short scenario format, which a person can edit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import FASTEST_START, MOST_VEHICLES, Scenario
from evita_ros.core.settings import BaseSettings
from evita_ros.errors import InputError
from evita_ros.files.documents import refuse_newer, validated
from evita_ros.maps.reading import find_map, read_map_file
from evita_ros.scenarios.entries import LanePlace, MotorType, Size, body_fields, spec_of
from evita_ros.scenarios.file import ScenarioFile, check_late_starts, read_scenario_text, readable
from evita_ros.scenarios.lights import LightsEntry, lights_entry, read_lights
from evita_ros.scenarios.poses import LARGEST_TURN
from evita_ros.scenarios.starts import check_lanes
from evita_ros.scenarios.traffic import TrafficEntries, read_traffic, traffic_entries

_FORMAT = 1
_HEADER = "# Run with `evita simulate`. s is metres along the lane, speed is m/s.\n"


class _Dumper(yaml.SafeDumper):
    """Writes a table of states line by line."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


class _Vehicle(BaseSettings):
    id: int | None = Field(None, ge=1, lt=2**31)
    type: MotorType | None = None
    size: Size | None = None
    start: LanePlace
    speed: float = Field(ge=0, le=FASTEST_START)
    goal: LanePlace
    offset: float = Field(0.0, ge=-10, le=10)
    heading_offset: float = Field(0.0, ge=-LARGEST_TURN, le=LARGEST_TURN)
    planner: str = ""
    start_step: int = Field(0, ge=0, lt=2**31)


class _Document(TrafficEntries):
    format: int = Field(_FORMAT, ge=1, le=_FORMAT)
    map: str
    seed: int = Field(0, ge=0, lt=2**63)
    settings: dict[str, Any] | None = None
    vehicles: list[_Vehicle] = Field(min_length=1, max_length=MOST_VEHICLES)
    lights: LightsEntry | None = None


def read_yaml_scenario(path: Path) -> ScenarioFile:
    content = read_scenario_text(path)
    refuse_newer(path, content.get("format"), _FORMAT)
    document = validated(_Document, content, path)
    try:
        map_path = find_map(document.map, path.parent)
    except InputError as error:
        raise InputError(f"{path}: map {error}") from error
    map_file = read_map_file(map_path)
    road = map_file.road
    agents: dict[int, AgentSpec] = {}
    highest = max(vehicle.id or 0 for vehicle in document.vehicles)
    for vehicle in document.vehicles:
        number = vehicle.id or max(highest, *agents, 0) + 1
        if number in agents:
            raise InputError(f"{path}: two vehicles have the id {number}")
        av = AV(
            start=vehicle.start.for_cars(road, f"{path}: the start of vehicle {number}"),
            speed=vehicle.speed,
            goal=vehicle.goal.for_cars(road, f"{path}: the goal of vehicle {number}"),
            offset=vehicle.offset,
            heading_offset=vehicle.heading_offset,
            planner=vehicle.planner,
            start_step=vehicle.start_step,
        )
        agents[number] = spec_of(av, vehicle.type, vehicle.size)
    others = (document.pedestrians, document.humans, document.parked, document.recorded)
    scenario = Scenario(
        agents=agents | read_traffic(others, road, agents, path),
        lights=read_lights(document.lights, road, path),
        seed=document.seed,
    )
    check_late_starts(scenario.avs, path)
    check_lanes(road, scenario, path)
    return ScenarioFile(
        map_path=map_path,
        road=road,
        scenario=scenario,
        settings=document.settings or {},
        notes=map_file.notes,
        map_remarks=map_file.remarks,
    )


def yaml_files(name: str, source: ScenarioFile) -> dict[str, bytes]:
    """`name`.yaml and the map that it refers to."""
    text = yaml_text(source.scenario, source.road, source.map_path.name, source.settings)
    return {f"{name}.yaml": text, source.map_path.name: source.map_path.read_bytes()}


def yaml_text(
    scenario: Scenario, road: RoadMap, map_name: str, settings: Mapping[str, object]
) -> bytes:
    traffic = traffic_entries(scenario)
    vehicles = [
        _Vehicle(
            id=number,
            **body_fields(scenario.agents[number]),
            start=LanePlace.of(av.start),
            speed=av.speed,
            goal=LanePlace.of(av.goal),
            offset=av.offset,
            heading_offset=av.heading_offset,
            planner=av.planner,
            start_step=av.start_step,
        ).model_dump(exclude_defaults=True)
        for number, av in scenario.avs.items()
    ]
    document = {
        "format": _FORMAT,
        "map": map_name,
        "seed": scenario.seed,
        "settings": dict(settings),
        "vehicles": vehicles,
    }
    if lights := lights_entry(road, scenario):
        document["lights"] = lights.model_dump(exclude_none=True)
    crossing = scenario.pedestrians  # these show all that can be changed about them
    for key, entries in traffic:
        if entries:
            document[key] = [
                one.model_dump(exclude_none=True, exclude_defaults=one.id not in crossing)
                for one in entries
            ]
    text = _HEADER + yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None)
    return readable(text.encode())
