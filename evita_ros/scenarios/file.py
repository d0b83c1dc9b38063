"""What every scenario format reads into and writes from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from apollo_bridge.mapmodel.remarks import Remark
from evita_ros.core.agents.av import AV
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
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
    map_remarks: tuple[Remark, ...] = ()
    num_lost_obstacles: int = 0


def check_late_starts(avs: Mapping[int, AV], source: Path) -> None:
    for vehicle, av in avs.items():
        if av.start_step and av.speed:
            raise InputError(
                f"{source}: vehicle {vehicle} stands until its start_step, {av.start_step}, "
                f"so its speed must be 0 and not {av.speed:g}"
            )


def refuse_unusual(scenario: Scenario, kinds: tuple[type, ...], form: str) -> None:
    """A file that holds only these behaviours must not lose another road user in silence."""
    for i, agent in scenario.agents.items():
        if not (isinstance(agent.behaviour, kinds) and agent.is_usual):
            raise InputError(
                f"{form} has no place for road user {i}, whose behaviour is "
                f"{agent.behaviour.kind}; OpenSCENARIO, CSV, bags and records hold what it drove"
            )
