"""Drives sources and follow-ups, and maps what was driven back to the source."""

import contextlib
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import PLANNER_FAILURE, Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Ending, Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.metamorphic.driving.changes import Setup
from evita_ros.metamorphic.driving.seeding import with_seeds
from evita_ros.run.pool import Pool, open_pool


class Way(NamedTuple):
    """A vehicle's state at each step, up to that at which its drive ended."""

    states: list[VehicleState]
    ending: Ending


class Failure(NamedTuple):
    vehicle: int | None  # None for one that the source does not have
    step: int
    detail: str


class Obstacle(NamedTuple):
    """`sightings` has, by vehicle, the steps at which its planner was given it."""

    state: VehicleState
    sightings: Mapping[int, list[int]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Driven:
    """In the source's coordinates and by its ids. `findings` counts kinds with their road users."""

    ways: Mapping[int, Way]
    findings: Counter[tuple[str, tuple[int, ...]]]
    failure: Failure | None
    obstacle: Obstacle | None = None


class Driver(contextlib.ExitStack):
    """A pool knows one map, so a moved or extended map has its own."""

    def __init__(
        self, settings: RunSettings, files: Mapping[str, bytes], stop: threading.Event | None = None
    ) -> None:
        super().__init__()
        self._settings, self._files, self._stop = settings, files, stop
        self._kept: dict[RoadMap, Pool] = {}

    def keep_ready(self, road: RoadMap) -> None:
        """For a map that is driven often. Raises InputError if a planner cannot be loaded."""
        self._kept[road] = self.enter_context(self._pool(road, self._settings))

    def drive(self, setup: Setup) -> Driven:
        """Raises EvitaError if the set-up fails. A planner's failure is a result."""
        return _mapped_back(setup, *self._run(setup))

    def _run(self, setup: Setup) -> tuple[Trace, Outcome]:
        settings = with_seeds(self._settings, setup.seeds) if setup.seeds else self._settings
        if setup.road in self._kept and not setup.seeds:
            return self._kept[setup.road].run(setup.scenario)
        with self._pool(setup.road, settings) as pool:
            return pool.run(setup.scenario)

    def _pool(
        self, road: RoadMap, settings: RunSettings
    ) -> contextlib.AbstractContextManager[Pool]:
        # What reseeds a built-in planner is our own code, and needs no worker.
        is_own = settings.has_foreign_code and not self._settings.has_foreign_code
        return open_pool(road, settings, None, files=self._files, debug=is_own, stop=self._stop)


def _mapped_back(setup: Setup, trace: Trace, outcome: Outcome) -> Driven:
    back, old_id = setup.motion.inverse, {new: old for old, new in setup.ids.items()}
    drives = [drive for drive in trace.drives if drive.vehicle in old_id]
    ways = {
        old_id[drive.vehicle]: Way(
            [back.of_state(s) for s in trace.states_of(drive.vehicle)[: drive.last_step + 1]],
            drive.ending,
        )
        for drive in drives
    }
    # An added vehicle may drive on after the others, when the source's run would have ended.
    end = max(drive.last_step for drive in drives)
    added = setup.scenario.avs.keys() - old_id.keys()
    findings, failure = Counter[tuple[str, tuple[int, ...]]](), None
    for found in outcome.findings:
        if found.kind == PLANNER_FAILURE:
            if any(drive.ending in ("failed", "interrupted") for drive in drives):
                failure = Failure(old_id.get(found.vehicles[0]), found.step, found.detail)
        elif found.step <= end and added.isdisjoint(found.vehicles):
            findings[found.kind, tuple(sorted(old_id.get(i, i) for i in found.vehicles))] += 1
    return Driven(
        ways=dict(sorted(ways.items())),
        findings=findings,
        failure=failure,
        obstacle=None if setup.obstacle is None else _obstacle(setup.obstacle, trace),
    )


def _obstacle(number: int, trace: Trace) -> Obstacle:
    state = trace.frames[0].others[number]
    sightings: dict[int, list[int]] = {}
    for frame in trace.frames:
        for vehicle, seen in (frame.seen or {}).items():
            if any(one.id == number for one in seen):
                sightings.setdefault(vehicle, []).append(frame.step)
    return Obstacle(state, sightings)
