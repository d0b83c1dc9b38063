"""Run and judge scenarios, in this process or on several."""

import contextlib
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from evita_ros.analysis.monitor import analyse
from evita_ros.campaign.backends import Embedded
from evita_ros.campaign.settings import RunSettings, Settings
from evita_ros.campaign.watcher import Watcher
from evita_ros.errors import EvitaError, SetupError, StoppedError
from evita_ros.formats.trace_arrays import pack_trace
from evita_ros.model.outcome import Outcome
from evita_ros.model.road import RoadMap
from evita_ros.model.scenario import Scenario
from evita_ros.model.trace import Trace
from evita_ros.simulation.backend import Backend
from evita_ros.simulation.observer import Observer

_BATCH_PER_WORKER = 8


class Result(NamedTuple):
    """`scenario` is what was run: a fleet that has shrunk leaves the last vehicles out."""

    scenario: Scenario
    outcome: Outcome
    packed_trace: bytes | None = None  # with a finding, or if the run cannot be repeated
    logs: Mapping[int, str] | None = None


Executor: TypeAlias = Callable[[Sequence[Scenario], int], Iterator[Result]]
"""Takes scenarios and the id of the first, and yields the results in their order."""


def run_scenario(
    road: RoadMap,
    scenario: Scenario,
    settings: RunSettings,
    backend: Backend | None = None,
    observer: Observer | None = None,
) -> tuple[Trace, Outcome]:
    """By default on the embedded simulator."""
    try:
        trace = (backend or Embedded(road, settings)).drive(scenario, observer)
        return trace, analyse(road, trace, settings)
    except EvitaError:
        raise
    except Exception as error:  # a planner may raise anything
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise SetupError(
            f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}: {error}"
        ) from error


def _execute(
    road: RoadMap,
    settings: RunSettings,
    scenario: Scenario,
    backend: Backend | None = None,
    observer: Observer | None = None,
) -> Result:
    try:
        trace, outcome = run_scenario(road, scenario, settings, backend, observer)
    except StoppedError:
        raise
    except EvitaError as error:  # one scenario must not cost the night's campaign
        return Result(scenario, Outcome(error=str(error)))
    is_kept = outcome.findings or not settings.is_repeatable
    return Result(scenario, outcome, pack_trace(trace) if is_kept else None, trace.logs)


_job: tuple[RoadMap, RunSettings]


def _start_worker(road: RoadMap, settings: RunSettings) -> None:
    global _job  # noqa: PLW0603 - a pool's initialiser has no other way to hand over the map
    _job = road, settings
    threading.Thread(target=exit_with_parent, daemon=True).start()


def exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _execute_in_worker(scenario: Scenario) -> Result:
    return _execute(*_job, scenario)


@contextlib.contextmanager
def ctrl_c_held_back() -> Iterator[None]:
    """A worker started here is deaf to Ctrl-C from its birth: the campaign decides how to stop."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def executor(
    road: RoadMap, settings: Settings, backend: Backend, workers: int, watcher: Watcher | None
) -> Iterator[Executor]:
    """Other workers than this process use the embedded simulator."""

    def run_here(scenarios: Sequence[Scenario], first_id: int) -> Iterator[Result]:
        for number, whole in enumerate(scenarios, first_id):
            tasks = islice(whole.tasks.items(), backend.room(settings.min_vehicles))
            scenario = replace(whole, tasks=dict(tasks))
            if watcher:
                watcher.expect(number)
            try:
                result = _execute(road, settings, scenario, backend, watcher)
            except StoppedError as error:
                if watcher:
                    watcher.end(Outcome(error=str(error)))
                raise
            if watcher:
                watcher.end(result.outcome)
            yield result

    if workers == 1:
        yield run_here
        return
    # A fork would copy the threads of a ROS node in whatever state they are in.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (road, settings))

    def run(scenarios: Sequence[Scenario], first_id: int) -> Iterator[Result]:
        watched = scenarios[:1] if watcher else ()
        return chain(run_here(watched, first_id), run_in_pool(scenarios[len(watched) :]))

    def run_in_pool(scenarios: Sequence[Scenario]) -> Iterator[Result]:
        # The largest go first, so that no worker is left alone with one at the generation's end.
        # Only within a batch, or the first result of a large generation might come last.
        batch = _BATCH_PER_WORKER * workers
        order = sorted(range(len(scenarios)), key=lambda i: (i // batch, -len(scenarios[i].tasks)))
        with ctrl_c_held_back():
            futures = {i: pool.submit(_execute_in_worker, scenarios[i]) for i in order}
        return (futures[i].result() for i in range(len(scenarios)))

    try:
        yield run
    except BrokenExecutor as error:
        raise SetupError(
            "a worker process died; the scenarios that were finished are stored. In a script, "
            'call run_campaign under `if __name__ == "__main__":`'
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
