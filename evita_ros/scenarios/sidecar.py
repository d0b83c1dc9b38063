"""ID.evita.json beside an exported ID.xml: what CommonRoad has no place for."""

from pathlib import Path
from typing import Any

from pydantic import Field

from evita_ros.core.scenario import MOST_PEDESTRIANS, MOST_VEHICLES
from evita_ros.core.settings import BaseSettings
from evita_ros.files.documents import refuse_newer, validated
from evita_ros.files.yaml_text import read_yaml
from evita_ros.scenarios.lights_and_pedestrians import LightsEntry, PedestrianEntry

_FORMAT = 1
SUFFIX = ".evita.json"


class SidecarVehicle(BaseSettings):
    """The lanes tell overlapping lanelets apart, at a fork or a merge."""

    id: int = Field(ge=1, lt=2**31)
    planning_problem: int
    obstacle: int | None = None
    start_lane: int
    goal_lane: int
    planner: str = ""
    start_step: int = Field(0, ge=0, lt=2**31)


class SidecarPedestrian(PedestrianEntry):
    obstacle: int | None = None


class Sidecar(BaseSettings):
    """`original_ids` holds the map's own id for each one that had to change in the file."""

    format: int = Field(_FORMAT, ge=1, le=_FORMAT)
    seed: int = Field(0, ge=0, lt=2**63)
    settings: dict[str, Any] = Field(default_factory=dict)
    original_ids: dict[int, int] = Field(default_factory=dict)
    vehicles: list[SidecarVehicle] = Field(default_factory=list, max_length=MOST_VEHICLES)
    lights: LightsEntry | None = None
    pedestrians: list[SidecarPedestrian] = Field(default_factory=list, max_length=MOST_PEDESTRIANS)


def read_sidecar(path: Path) -> Sidecar:
    content = read_yaml(path)
    refuse_newer(path, content.get("format"), _FORMAT)
    return validated(Sidecar, content, path)
