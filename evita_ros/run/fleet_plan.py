"""The Apollo fleet that a pool needs, if any. Only with one is Apollo's code imported."""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from evita_ros.config.settings import RunSettings
from evita_ros.run.capabilities import capabilities_of
from evita_ros.run.execution import Slots


class FleetPlan(NamedTuple):
    """All that it takes to start one on any machine. With fewer than `least`, it gives up."""

    settings: RunSettings
    map_files: Mapping[str, bytes]
    least: int


def plan_fleet(settings: RunSettings, map_path: Path | None, least: int = 1) -> FleetPlan | None:
    if not capabilities_of(settings).needs_instances:
        return None
    from evita_ros.simulation.apollo.apollo_map import map_files

    assert map_path
    return FleetPlan(settings, map_files(map_path, settings.apollo_map), least)


@contextlib.contextmanager
def with_fleet(
    slots: Slots, plan: FleetPlan | None, stop: threading.Event | None = None
) -> Iterator[Slots]:
    if not plan:
        yield slots
        return
    from evita_ros.run.fleet_slots import FleetSlots
    from evita_ros.simulation.apollo.fleet import open_fleet

    with open_fleet(plan.settings, plan.map_files, stop) as fleet:
        yield FleetSlots(slots, fleet, plan.settings, plan.least)
