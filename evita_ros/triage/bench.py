"""Where triage runs its scenarios: within a budget, and several times if runs do not repeat."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from evita_ros import user_code
from evita_ros.config.settings import RunSettings
from evita_ros.core.scenario import Scenario
from evita_ros.errors import InputError, StoppedError
from evita_ros.results.store import Store
from evita_ros.run.executors import check_spread, usual_workers
from evita_ros.run.recurrence import USUAL_REPEATS
from evita_ros.run.replay import vanished_files
from evita_ros.run.runners import Runner, open_runner
from evita_ros.run.single import Run
from evita_ros.search.validity import fairness_of

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_PROBES = 30  # scenarios, of which the smallest shows whether runs repeat


class Bench:
    """Its threads may use all of it, unlike the store that it was opened for."""

    def __init__(
        self,
        store: Store,
        runner: Runner,
        threads: ThreadPoolExecutor | None,
        *,
        repeats: int,
        deadline: float,
        stop: threading.Event,
    ) -> None:
        self.road, self.settings, self.repeats = store.road, store.settings, repeats
        self.broken_rules = fairness_of(store.road, store.settings)
        self._runner, self._threads, self._deadline, self._stop = runner, threads, deadline, stop

    @property
    def is_over(self) -> bool:
        return self._stop.is_set() or time.monotonic() >= self._deadline

    def run(self, scenario: Scenario) -> Run:
        """Raises StoppedError once it `is_over`, and SetupError for a run that did not end."""
        if self.is_over:
            raise StoppedError
        trace, outcome = self._runner.run(scenario)
        return Run(road=self.road, scenario=scenario, trace=trace, outcome=outcome)

    def map(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """In order, with each worker on one item."""
        return self._threads.map(work, items) if self._threads else map(work, items)


def _todays_files(store: Store, settings: RunSettings) -> dict[str, bytes]:
    """An oracle's copy may stand in for it, but an old planner must not pass for today's."""
    vanished = vanished_files(store)
    planners = user_code.read_files(set(settings.sources) - set(settings.oracles), vanished)
    if gone := planners.keys() & vanished.keys():
        raise InputError(f"{min(gone)} is no longer there; name today's planner with --planner")
    return vanished


def _repeats(store: Store, runner: Runner) -> bool:
    """Measured on today's instances, which need not be those of the campaign."""
    first = islice(store.records(only_findings=False), _PROBES)
    sound = (one for one in first if not (one.outcome.error or one.has_failed_planner))
    record = min(sound, key=lambda one: len(one.scenario.tasks), default=None)
    if record is None:
        return False
    checksums = runner.run(record.scenario)[1].checksums
    is_as_stored = checksums == record.outcome.checksums
    return is_as_stored or checksums == runner.run(record.scenario)[1].checksums


@contextlib.contextmanager
def open_bench(
    store: Store,
    settings: RunSettings,
    *,
    is_today: bool = False,
    workers: int | None = 1,
    repeats: int | None = None,
    budget: float | None = None,
    stop: threading.Event | None = None,
) -> Iterator[Bench]:
    """The planners are those that the campaign was driven with, or with `is_today` their files."""
    check_spread(store.settings, workers, None)
    deadline, stop = time.monotonic() + (budget or math.inf), stop or threading.Event()
    workers = workers or usual_workers(settings)
    files = _todays_files(store, settings) if is_today else store.beginning.files
    store.require_trust(settings, files)
    with contextlib.ExitStack() as stack:
        # Entered first, so that its threads are joined once their processes are gone.
        threads = stack.enter_context(ThreadPoolExecutor(workers)) if workers > 1 else None
        runner = stack.enter_context(
            open_runner(
                store.map_path, store.road, settings, files=files, workers=workers, stop=stop
            )
        )
        if not repeats:
            is_exact = (
                _repeats(store, runner) if settings.has_apollo else settings.keep_traces != "all"
            )
            repeats = 1 if is_exact else USUAL_REPEATS
        yield Bench(store, runner, threads, repeats=repeats, deadline=deadline, stop=stop)
