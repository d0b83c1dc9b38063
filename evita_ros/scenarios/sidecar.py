"""ID.evita.json beside an exported ID.xml: what CommonRoad has no place for."""

from pathlib import Path
from typing import Any

from pydantic import Field

from evita_ros.core.scenario import MOST_VEHICLES
from evita_ros.core.settings import BaseSettings
from evita_ros.files.documents import refuse_newer, validated
from evita_ros.scenarios.entries import MotorType, Size
from evita_ros.scenarios.file import read_scenario_text
from evita_ros.scenarios.lights import LightsEntry
from evita_ros.scenarios.traffic import (
    MOST_OTHERS,
    HumanEntry,
    ParkedEntry,
    PedestrianEntry,
    RecordedEntry,
)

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
    type: MotorType | None = None
    size: Size | None = None


class SidecarPedestrian(PedestrianEntry):
    obstacle: int | None = None


class Sidecar(BaseSettings):
    """`original_ids` holds the map's own id for each one that had to change in the file.

    `obstacles` has the one that shows each of the `humans`, the `parked` and the `recorded`.
    """

    format: int = Field(_FORMAT, ge=1, le=_FORMAT)
    seed: int = Field(0, ge=0, lt=2**63)
    settings: dict[str, Any] = Field(default_factory=dict)
    original_ids: dict[int, int] = Field(default_factory=dict)
    vehicles: list[SidecarVehicle] = Field(default_factory=list, max_length=MOST_VEHICLES)
    lights: LightsEntry | None = None
    pedestrians: list[SidecarPedestrian] = Field(default_factory=list, max_length=MOST_OTHERS)
    humans: list[HumanEntry] | None = Field(None, max_length=MOST_OTHERS)
    parked: list[ParkedEntry] | None = Field(None, max_length=MOST_OTHERS)
    recorded: list[RecordedEntry] | None = Field(None, max_length=MOST_OTHERS)
    obstacles: dict[int, int] | None = None

    @property
    def own_obstacles(self) -> set[str]:
        """The ids of those that only show what its road users drove."""
        users: list[SidecarVehicle | SidecarPedestrian] = [*self.vehicles, *self.pedestrians]
        return set(map(str, [*(one.obstacle for one in users), *(self.obstacles or {}).values()]))


def read_sidecar(path: Path) -> Sidecar:
    content = read_scenario_text(path)
    refuse_newer(path, content.get("format"), _FORMAT)
    return validated(Sidecar, content, path)
