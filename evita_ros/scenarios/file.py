"""What every scenario format reads into and writes from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario, Task
from evita_ros.errors import InputError


@dataclass(frozen=True, slots=True, kw_only=True)
class ScenarioFile:
    """A scenario, its map, and the settings that it is to be run with.

    `map_content` stands in for the file at `map_path`, if that has other ids than `road`.
    `num_lost_obstacles` are in the file, but not in `scenario`.
    """

    map_path: Path
    map_content: bytes | None = None
    road: RoadMap
    scenario: Scenario
    settings: Mapping[str, object]
    notes: tuple[str, ...] = ()
    num_lost_obstacles: int = 0


def check_late_starts(tasks: Mapping[int, Task], source: Path) -> None:
    for vehicle, task in tasks.items():
        if task.start_step and task.speed:
            raise InputError(
                f"{source}: vehicle {vehicle} stands until its start_step, {task.start_step}, "
                f"so its speed must be 0 and not {task.speed:g}"
            )
