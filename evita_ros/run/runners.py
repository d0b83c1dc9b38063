"""Where scenarios are run: in this process, or in workers if other people's code takes part."""

import contextlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from evita_ros import user_code
from evita_ros.analysis.user_oracles import user_oracles
from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Trace
from evita_ros.errors import StoppedError
from evita_ros.results.trace_quota import ANY_TRACE, TraceQuota
from evita_ros.run.execution import InProcess, Result
from evita_ros.run.isolation.orders import Job
from evita_ros.run.isolation.process import STOP_GRACE_SECONDS
from evita_ros.run.isolation.workers import Workers
from evita_ros.run.simulator import Simulator
from evita_ros.simulation.observer import Observer


class Runner(Protocol):
    """The simulation and the analysis. `run` and `execute` are as in `InProcess`."""

    @property
    def notes(self) -> Sequence[str]:
        """What a user must know about its health so far."""

    @property
    def logs(self) -> Mapping[str, str]:
        """What each of its parts that has failed had logged, by the part's name."""

    def check(self) -> None:
        """Raises an EvitaError if it could not run a campaign."""

    def run(self, scenario: Scenario) -> tuple[Trace, Outcome]: ...

    def execute(
        self, scenario: Scenario, observer: Observer | None = None, quota: TraceQuota = ANY_TRACE
    ) -> Result: ...


@contextlib.contextmanager
def open_runner(
    map_path: Path,
    road: RoadMap,
    settings: RunSettings,
    *,
    files: Mapping[str, bytes] | None = None,
    workers: int = 1,
    debug: bool = False,
    stop: threading.Event | None = None,
) -> Iterator[Runner]:
    """It serves `workers` threads. `files` stand in for the user's. Raises InputError.

    Once `stop` is set, a run in a worker raises StoppedError unless it ends in a moment, and a
    run on Apollo does so at once.
    """
    files = user_code.read_files(settings.sources, files)
    with contextlib.ExitStack() as stack:
        runner: InProcess | Workers
        if not debug and (settings.has_foreign_code or workers > 1):
            grace = 0.0 if settings.has_apollo else STOP_GRACE_SECONDS
            runner = Workers(Job.of(road, settings, files), workers, stop, grace)
            stack.callback(runner.close)
            with contextlib.suppress(StoppedError):  # which its first run then raises
                runner.check()
        else:
            if settings.has_foreign_code:
                stack.enter_context(user_code.provided(files))
            if debug:
                stack.enter_context(user_code.printing_to_stderr())
            user_oracles(settings)
            runner = InProcess(Simulator(road, settings, stop))
        yield stack.enter_context(
            with_fleet(runner, settings, instance_map(map_path, settings), stop)
        )


def instance_map(map_path: Path, settings: RunSettings) -> dict[str, bytes]:
    """The files that instances need, if any take part."""
    if not settings.has_apollo:
        return {}
    from evita_ros.simulation.apollo.apollo_map import map_files

    return map_files(map_path, settings.apollo_map)


@contextlib.contextmanager
def with_fleet(
    runner: InProcess | Workers,
    settings: RunSettings,
    map_files: Mapping[str, bytes],
    stop: threading.Event | None = None,
) -> Iterator[Runner]:
    if not settings.has_apollo:
        yield runner
        return
    # Imported here because it takes a second.
    from evita_ros.run.fleet_runner import FleetRunner
    from evita_ros.simulation.apollo.fleet import open_fleet

    with open_fleet(settings, map_files, stop) as fleet:
        yield FleetRunner(runner, fleet, settings)
