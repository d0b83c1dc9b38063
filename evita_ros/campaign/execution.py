"""Run and judge scenarios, in this process or on several."""

import contextlib
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import NamedTuple, TypeAlias

from evita_ros.analysis.monitor import analyse
from evita_ros.campaign.settings import RunSettings
from evita_ros.errors import SetupError
from evita_ros.formats.trace_arrays import pack_trace
from evita_ros.model.outcome import Outcome
from evita_ros.model.road import RoadMap
from evita_ros.model.scenario import Scenario
from evita_ros.model.trace import Trace
from evita_ros.planners import PLANNERS
from evita_ros.simulation.lockstep import drive


class Result(NamedTuple):
    outcome: Outcome
    packed_trace: bytes | None  # only with a finding


Executor: TypeAlias = Callable[[Sequence[Scenario]], Iterator[Result]]
"""Yields the results in the order of the scenarios."""


def run_scenario(road: RoadMap, scenario: Scenario, settings: RunSettings) -> tuple[Trace, Outcome]:
    trace = drive(road, scenario, PLANNERS[settings.planner], settings)
    return trace, analyse(road, trace, settings)


def _execute(road: RoadMap, settings: RunSettings, scenario: Scenario) -> Result:
    try:
        trace, outcome = run_scenario(road, scenario, settings)
    except Exception as error:  # noqa: BLE001 - one scenario must not cost the night's campaign
        return Result(Outcome(error="".join(traceback.format_exception_only(error)).strip()), None)
    return Result(outcome, pack_trace(trace) if outcome.findings else None)


_job: tuple[RoadMap, RunSettings]


def _start_worker(road: RoadMap, settings: RunSettings) -> None:
    global _job  # noqa: PLW0603 - a pool's initialiser has no other way to hand over the map
    _job = road, settings
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the campaign decides how to stop
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _execute_in_worker(scenario: Scenario) -> Result:
    return _execute(*_job, scenario)


@contextlib.contextmanager
def executor(road: RoadMap, settings: RunSettings, workers: int) -> Iterator[Executor]:
    if workers == 1:
        yield lambda scenarios: (_execute(road, settings, scenario) for scenario in scenarios)
        return
    # A fork would copy the threads of a ROS node in whatever state they are in.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (road, settings))

    def run(scenarios: Sequence[Scenario]) -> Iterator[Result]:
        # The largest go first, so that no worker is left alone with one at the generation's end.
        order = sorted(range(len(scenarios)), key=lambda i: -len(scenarios[i].tasks))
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
