"""Where triage runs its scenarios: within a budget, and several times if runs do not repeat."""

import contextlib
import copy
import math
import threading
import time
from collections.abc import Iterator
from itertools import islice

from evita_ros import user_code
from evita_ros.config.settings import RunSettings
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Trace
from evita_ros.errors import InputError, SetupError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Record
from evita_ros.run.capabilities import capabilities_of
from evita_ros.run.pool import Pool, check_workers, open_pool
from evita_ros.run.recurrence import USUAL_REPEATS, drives_the_same
from evita_ros.run.replay import vanished_files
from evita_ros.run.sameness import step_driven_differently
from evita_ros.run.single import Run
from evita_ros.search.fairness import fairness_of
from evita_ros.simulation.replanning import Showing

_PROBES = 30  # scenarios, of which the smallest shows whether runs repeat


class Runner:
    """Its threads may use all of it, unlike the store that it was opened for."""

    def __init__(
        self,
        store: CampaignStore,
        pool: Pool,
        *,
        repeats: int,
        deadline: float,
        stop: threading.Event,
    ) -> None:
        self.road, self.settings, self.repeats = store.road, store.settings, repeats
        self.broken_rules = fairness_of(store.road, store.settings)
        self.pool, self._deadline, self._stop = pool, deadline, stop

    @property
    def is_over(self) -> bool:
        return self._stop.is_set() or time.monotonic() >= self._deadline

    def until(self, deadline: float) -> "Runner":
        """The same planners, for a time of their own."""
        other = copy.copy(self)
        other._deadline = deadline
        return other

    @property
    def can_experiment(self) -> bool:
        """Not on instances that were seen not to repeat. Any other planner's runs will tell."""
        return self.repeats == 1 or not capabilities_of(self.settings).needs_instances

    def run(self, scenario: Scenario) -> Run:
        """Raises StoppedError once it `is_over`, and SetupError for a run that did not end."""
        if self.is_over:
            raise StoppedError
        trace, outcome = self.pool.run(scenario)
        return Run(road=self.road, scenario=scenario, trace=trace, outcome=outcome)

    def replan(self, scenario: Scenario, showing: Showing) -> Trace:
        """Raises as `run` does."""
        if self.is_over:
            raise StoppedError
        return self.pool.run(scenario, showing)[0]

    def trace_of(self, record: Record) -> Trace:
        """Of a scenario whose trace was not stored."""
        run = self.run(record.scenario)
        if step_driven_differently(record.outcome, run.outcome) is not None:
            raise SetupError("it has no stored trace, and now runs differently; see keep_traces")
        return run.trace


def _todays_files(store: CampaignStore, settings: RunSettings) -> dict[str, bytes]:
    """An oracle's copy may stand in for it, but an old planner must not pass for today's."""
    vanished = vanished_files(store)
    planners = user_code.read_files(set(settings.sources) - set(settings.oracles), vanished)
    if gone := planners.keys() & vanished.keys():
        raise InputError(f"{min(gone)} is no longer there; name today's planner with --planner")
    return vanished


def _is_repeatable(store: CampaignStore, settings: RunSettings, pool: Pool) -> bool:
    """Measured on today's instances, which need not be those of the campaign."""
    if (known := capabilities_of(settings).is_repeatable) is not None:
        return known
    first = islice(store.records(only_findings=False), _PROBES)
    sound = (one for one in first if not (one.outcome.error or one.has_failed_planner))
    record = min(sound, key=lambda one: len(one.scenario.avs), default=None)
    return bool(record and drives_the_same(pool, record, reruns=2))


@contextlib.contextmanager
def open_runner(
    store: CampaignStore,
    settings: RunSettings,
    *,
    is_today: bool = False,
    workers: int | None = 1,
    repeats: int | None = None,
    budget: float | None = None,
    stop: threading.Event | None = None,
) -> Iterator[Runner]:
    """The planners are those that the campaign was driven with, or with `is_today` their files."""
    check_workers(workers)
    deadline, stop = time.monotonic() + (budget or math.inf), stop or threading.Event()
    workers = workers or capabilities_of(settings).usual_workers
    files = _todays_files(store, settings) if is_today else store.beginning.files
    store.require_trust(settings, files)
    with open_pool(
        store.road, settings, store.map_path, files=files, workers=workers, stop=stop
    ) as pool:
        repeats = repeats or (1 if _is_repeatable(store, settings, pool) else USUAL_REPEATS)
        yield Runner(store, pool, repeats=repeats, deadline=deadline, stop=stop)
