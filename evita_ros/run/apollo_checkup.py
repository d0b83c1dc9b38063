"""Takes Apollo instances through the start of a scenario, and tells of each step."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from apollo_bridge.instances.contract import UPGRADE_STEP, Endpoint, InstanceError
from apollo_bridge.live.session import Check, SessionError
from evita_ros.config.settings import Settings
from evita_ros.core.road import RoadMap
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import Scenario
from evita_ros.errors import InputError
from evita_ros.maps.reading import read_map
from evita_ros.run.fleet_slots import warm_up
from evita_ros.run.simulator import Simulator
from evita_ros.search.placement import Placer
from evita_ros.simulation.apollo.apollo_map import map_files
from evita_ros.simulation.apollo.instances import open_instances
from evita_ros.simulation.apollo.lease import InstanceFaultError, Lease

_DRAWS = 20
_STEPS = 40
_MOVED = 0.2  # m
_PASSED: dict[Check, str] = {
    "connection": "the bridge accepts a connection",
    "planning": "planning publishes plans",
    "clock": "the modules take their time from us",
    "prediction": "our obstacles reach prediction",
    "sim control": "nothing else publishes poses",
    "frames": "the bridge carries plans of any size",
    "route": "routing finds a route, on lanes that our map has",
    "drive": "it plans each step from that step's inputs, and the car drives",
}


class CheckResult(NamedTuple):
    """`subject` is an instance's name, or the machine."""

    subject: str
    check: str
    state: Literal["ok", "missing", "skipped", "warning", "failed"]
    detail: str


def check_instances(map_path: Path | None, settings: Settings) -> Iterator[CheckResult]:
    if map_path is None and not settings.apollo:
        raise InputError("an instance cannot be started without a map: add --map")
    files = map_files(map_path, settings.apollo_map) if map_path else {}
    trial = _Trial(read_map(map_path), settings) if map_path else None
    with open_instances(settings, files) as (instances, map_folder):
        for instance in instances:
            name, endpoint = instance.name, None
            try:
                endpoint = instance.restart()
                yield from _warm_up(endpoint, settings)
                if trial is None:
                    yield CheckResult(name, "route", "skipped", "--map checks routing and driving")
                    continue
                endpoint = instance.restart()
                first = trial.drive(Lease(endpoint, map_folder))
                yield from (
                    CheckResult(name, key, "ok", _PASSED[key]) for key in ("route", "drive")
                )
                endpoint = instance.restart()
                yield _repeats(endpoint, is_equal=trial.drive(Lease(endpoint, map_folder)) == first)
            except (InstanceError, InstanceFaultError) as error:
                check = getattr(error, "check", "start")
                cause = "\n".join(filter(None, [error.cause, endpoint and endpoint.log()]))
                yield CheckResult(name, check, "failed", cause)


def _warm_up(endpoint: Endpoint, settings: Settings) -> Iterator[CheckResult]:
    passed = set()
    for check in warm_up(endpoint, settings):
        passed.add(check)
        yield CheckResult(endpoint.name, check, "ok", _PASSED[check])
    if "frames" not in passed:
        risk = f"its bridge may damage a plan of over 64 kB, so one ends its use. {UPGRADE_STEP}"
        yield CheckResult(endpoint.name, "frames", "warning", risk)


def _repeats(endpoint: Endpoint, *, is_equal: bool) -> CheckResult:
    if is_equal:
        return CheckResult(endpoint.name, "repeat", "ok", "a second run is the same, bit for bit")
    advice = "start it through lockstep/run.sh" if endpoint.is_fresh else "give it apollo_reset"
    detail = "a second run differs, so failures will be counted over several runs"
    return CheckResult(
        endpoint.name, "repeat", "warning", detail + (f"; {advice}" if endpoint.is_attached else "")
    )


class _Trial:
    """One car from rest, on a route that any router should manage."""

    def __init__(self, road: RoadMap, settings: Settings) -> None:
        placer, rng, ranked = Placer(road, settings), np.random.default_rng(0), {}
        for av in filter(None, (placer.new_av((), rng) for _ in range(_DRAWS))):
            if route := find_route(road, av.start, av.goal, settings.lane_change_room):
                room = road.lanes[av.start.lane].length - av.start.s
                ranked[replace(av, speed=0.0, planner="")] = route.lane_changes, -room
        if not ranked:
            raise InputError("the map has no drivable route")
        self._scenario = Scenario.of({1: min(ranked, key=ranked.__getitem__)}, max_steps=_STEPS)
        alone = settings.model_copy(update={"planner": "apollo", "planner_options": {}})
        self._simulator = Simulator(road, alone)

    def drive(self, lease: Lease) -> list[int]:
        """The checksum of each step."""
        trace, name = self._simulator.drive(self._scenario, None, {1: lease}), lease.endpoint.name
        plans = [frame.plans[1] for frame in trace.frames if frame.plans]
        if plans[-1].status == "failed":
            raise SessionError(name, "drive", "lost", f"it {plans[-1].reason}")
        if plans[0].status == "no_route":
            raise SessionError(name, "route", "refused", "routing finds no way: has it our map?")
        if trace.drives[0].distance < _MOVED:
            raise SessionError(name, "drive", "refused", "its car does not move")
        return [frame.checksum() for frame in trace.frames]
