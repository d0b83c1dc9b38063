"""What every scenario format reads into and writes from."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apollo_bridge.mapmodel.remarks import Remark
from evita_ros.core.agents.av import AV
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.errors import InputError
from evita_ros.files.yaml_text import LARGEST_FILE, read_yaml

_WRITTEN_BY_HAND = 30_000  # bytes


@dataclass(frozen=True, slots=True, kw_only=True)
class ScenarioFile:
    """A scenario, its map, and the settings that it is to be run with.

    `map_content` stands in for the file at `map_path`, if that has other ids than `road`.
    """

    map_path: Path
    map_content: bytes | None = None
    road: RoadMap
    scenario: Scenario
    settings: Mapping[str, object]
    notes: tuple[str, ...] = ()
    map_remarks: tuple[Remark, ...] = ()


def check_late_starts(avs: Mapping[int, AV], source: Path) -> None:
    for vehicle, av in avs.items():
        if av.start_step and av.speed:
            raise InputError(
                f"{source}: vehicle {vehicle} stands until its start_step, {av.start_step}, "
                f"so its speed must be 0 and not {av.speed:g}"
            )


def read_scenario_text(path: Path) -> dict[str, Any]:
    """A large file was written by a program, and so can be read fast."""
    with contextlib.suppress(OSError):  # reading it will say so
        if path.stat().st_size > _WRITTEN_BY_HAND:
            return read_yaml(path, fast=True)
    return read_yaml(path)


def readable(content: bytes) -> bytes:
    """No file is written that could not be read again."""
    if len(content) > LARGEST_FILE:
        raise InputError(
            f"the scenario's road users take {len(content) / 1e6:.1f} MB, and its file may have "
            f"{LARGEST_FILE / 1e6:g} MB"
        )
    return content
