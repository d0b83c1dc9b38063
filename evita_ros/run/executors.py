"""Spread a campaign's scenarios over this machine's workers or a cluster's."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

from evita_ros.config.settings import RunSettings, Settings
from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.errors import InputError, StoppedError
from evita_ros.results.trace_quota import ANY_TRACE, TraceQuota
from evita_ros.run.execution import Result
from evita_ros.run.runners import Runner, instance_map, open_runner
from evita_ros.run.watcher import Watcher

Pending: TypeAlias = Callable[[], Result]
"""Waits for a result."""
_BATCH = 64


def cores() -> int:
    # A container or a batch job may own only some of the machine's cores.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usual_workers(settings: RunSettings) -> int:
    """On Apollo, as many scenarios as the instances allow."""
    return max(settings.fleet_size // 2, 1) if settings.has_apollo else cores()


def check_spread(settings: Settings, workers: int | None, scheduler: str | None) -> None:
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}: it must be at least 1")
    if scheduler and workers:
        raise InputError("workers is for this machine; a scheduler uses all that its cluster has")
    if scheduler and settings.apollo:
        raise InputError(
            "a cluster's workers cannot share the bridges in apollo; with apollo_local or "
            "apollo_checkout, each starts instances of its own"
        )


class Executor:
    """With no `send`, a scenario is run by `runner` when its result is asked for."""

    def __init__(
        self,
        runner: Runner | None,
        send: Callable[[Scenario, TraceQuota], Pending] | None,
        watcher: Watcher | None,
        cluster_notes: Mapping[str, Sequence[str]],
    ) -> None:
        self._cluster_notes = cluster_notes
        self._runner, self._send, self._watcher = runner, send, watcher

    @property
    def notes(self) -> Sequence[str]:
        remote = self._cluster_notes.items()
        own = self._runner.notes if self._runner else ()
        return [
            *own,
            *(f"On the worker {name}: {note}" for name, notes in remote for note in notes),
        ]

    @property
    def logs(self) -> Mapping[str, str]:
        return self._runner.logs if self._runner else {}

    def rerun(self, scenario: Scenario) -> Result:
        """At once, and not for the watcher."""
        if self._send and not self._runner:
            return self._send(scenario, ANY_TRACE)()
        assert self._runner
        return self._runner.execute(scenario)

    def submit(
        self, scenarios: Mapping[int, Scenario], quota: TraceQuota = ANY_TRACE
    ) -> dict[int, Pending]:
        """By their ids. The first is the watcher's."""
        pending: dict[int, Pending] = {}
        if self._send:
            sent = list(scenarios)[bool(self._watcher) :]
            # The largest go first, so that no worker is left alone with one at the end. Only
            # within a batch, or the first result of a large generation might come last.
            sent.sort(key=lambda i: ((i - min(scenarios)) // _BATCH, -len(scenarios[i].tasks)))
            pending = {number: self._send(scenarios[number], quota) for number in sent}
        return {
            number: pending.get(number)
            or functools.partial(self._run_here, number, scenario, quota)
            for number, scenario in scenarios.items()
        }

    def _run_here(self, number: int, scenario: Scenario, quota: TraceQuota) -> Result:
        runner, watcher = self._runner, self._watcher
        assert runner  # only a cluster with no watcher has none, and it is sent everything
        if watcher:
            watcher.expect(number)
        try:
            result = runner.execute(scenario, watcher, quota)
        except StoppedError as error:
            if watcher:
                watcher.end(Outcome(error=str(error)))
            raise
        if watcher:
            watcher.end(result.outcome)
        return result


@contextlib.contextmanager
def open_executor(
    map_path: Path,
    road: RoadMap,
    settings: Settings,
    files: Mapping[str, bytes],
    *,
    workers: int,
    scheduler: str | None = None,
    watcher: Watcher | None = None,
    stop: threading.Event | None = None,
) -> Iterator[Executor]:
    """Raises InputError if a planner or an oracle cannot be loaded where it is to run."""
    workers = 1 if scheduler else workers
    with contextlib.ExitStack() as stack:
        # Entered first, so that its threads are joined once their processes are gone.
        threads = stack.enter_context(ThreadPoolExecutor(workers))
        runner = None
        send: Callable[[Scenario, TraceQuota], Pending] | None = None
        cluster_notes: Mapping[str, Sequence[str]] = {}
        if watcher or not scheduler:
            runner = stack.enter_context(
                open_runner(map_path, road, settings, files=files, workers=workers, stop=stop)
            )
            with contextlib.suppress(StoppedError):  # the campaign then ends with no scenario
                runner.check()
        if scheduler:
            from evita_ros.run.cluster import open_cluster  # needs an extra

            map_files = instance_map(map_path, settings)
            cluster = stack.enter_context(
                open_cluster(scheduler, road, settings, files, map_files, stop)
            )
            send, cluster_notes = cluster.send, cluster.notes
        elif runner and workers > 1:
            stack.callback(threads.shutdown, wait=False, cancel_futures=True)

            def send(scenario: Scenario, quota: TraceQuota) -> Pending:
                return threads.submit(runner.execute, scenario, None, quota).result

        yield Executor(runner, send, watcher, cluster_notes)
