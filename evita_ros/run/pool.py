"""The one pool that runs scenarios, whatever its slots are."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from evita_ros import user_code
from evita_ros.analysis.user_oracles import user_oracles
from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Trace
from evita_ros.errors import InputError, StoppedError
from evita_ros.results.trace_quota import ANY_TRACE, TraceQuota
from evita_ros.run.capabilities import capabilities_of
from evita_ros.run.execution import InProcess, Request, Result, Slots
from evita_ros.run.fleet_plan import FleetPlan, plan_fleet, with_fleet
from evita_ros.run.isolation.messages import Job
from evita_ros.run.isolation.process import STOP_GRACE_SECONDS, WorkerProcess
from evita_ros.run.isolation.workers import Workers
from evita_ros.run.simulator import Simulator
from evita_ros.simulation.observer import Observer
from evita_ros.simulation.replanning import Showing

if TYPE_CHECKING:
    from evita_ros.run.cluster import Cluster

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")


class Deferred(Future[Result]):
    """Whoever asks for the result does the `work`, so a lone slot needs no thread."""

    def __init__(self, work: Callable[[], Result]) -> None:
        super().__init__()
        self._work = work

    def result(self, timeout: float | None = None) -> Result:
        if not self.done():
            self.set_result(self._work())
        return super().result(timeout)


class Pool:
    """Get one from `open_pool`. It runs `size` scenarios at once."""

    def __init__(
        self,
        slots: Slots,
        size: int = 1,
        threads: ThreadPoolExecutor | None = None,
        cluster: "Cluster | None" = None,
    ) -> None:
        self._slots, self.size, self._threads, self._cluster = slots, size, threads, cluster

    @property
    def is_parallel(self) -> bool:
        """If not, what is submitted runs only when its result is asked for."""
        return bool(self._threads or self._cluster)

    @property
    def notes(self) -> Sequence[str]:
        every = dict.fromkeys(filter(None, (self._slots, self._cluster)))
        return [note for slots in every for note in slots.notes]

    @property
    def logs(self) -> Mapping[str, str]:
        return self._slots.logs

    def check(self) -> None:
        """Raises an EvitaError if it could not run a campaign. That may start instances."""
        with contextlib.suppress(StoppedError):  # which the first run then raises
            self._slots.check()

    def submit(self, scenario: Scenario, quota: TraceQuota = ANY_TRACE) -> Future[Result]:
        request = Request(scenario, quota)
        if self._cluster:
            return Deferred(self._cluster.send(request))
        if self._threads:
            return self._threads.submit(self._slots.execute, request)
        return Deferred(functools.partial(self._slots.execute, request))

    def execute(
        self, scenario: Scenario, quota: TraceQuota = ANY_TRACE, observer: Observer | None = None
    ) -> Result:
        """At once, ahead of what was submitted."""
        return self._slots.execute(Request(scenario, quota), observer)

    def run(self, scenario: Scenario, showing: Showing | None = None) -> tuple[Trace, Outcome]:
        """As `execute`, for whoever looks into the trace. Every error is raised."""
        return self._slots.execute(Request(scenario, wants_trace=True, showing=showing)).whole()

    def map(self, work: Callable[[_Item], _Answer], items: Iterable[_Item]) -> Iterator[_Answer]:
        """For `work` that calls `run` again and again: in order, with each slot on one item."""
        return self._threads.map(work, items) if self._threads else map(work, items)


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}: it must be at least 1")


def check_spread(settings: RunSettings, workers: int | None, scheduler: str | None) -> None:
    check_workers(workers)
    if scheduler and workers:
        raise InputError("workers is for this machine; a scheduler uses all that its cluster has")
    if scheduler and settings.apollo:
        raise InputError(
            "a cluster's workers cannot share the bridges in apollo; with apollo_local or "
            "apollo_checkout, each starts instances of its own"
        )


@contextlib.contextmanager
def open_pool(
    road: RoadMap,
    settings: RunSettings,
    map_path: Path | None,
    *,
    files: Mapping[str, bytes] | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    is_watched: bool = False,
    least_instances: int = 1,
    spares: list[WorkerProcess] | None = None,
    debug: bool = False,
    stop: threading.Event | None = None,
) -> Iterator[Pool]:
    """Raises InputError if a planner or an oracle cannot be loaded where it is to run.

    Only instances need `map_path`. `files` stand in for the user's. With a `scheduler`, this
    machine has a slot only if the pool `is_watched`. With `debug`, all runs in this process.
    `spares` are from `spare_workers`.
    Once `stop` is set, a run in a worker raises StoppedError unless it ends in a moment, and a
    run on instances does so at once.
    """
    files = user_code.read_files(settings.sources, files)
    workers = 1 if scheduler else workers
    with contextlib.ExitStack() as stack:
        # Entered first, so that its threads are joined once their processes are gone.
        threads = stack.enter_context(ThreadPoolExecutor(workers)) if workers > 1 else None
        local = cluster = None
        fleet = plan_fleet(settings, map_path, least_instances)
        if is_watched or not scheduler:
            local = stack.enter_context(
                _local_slots(road, settings, files, fleet, workers, stop, spares, debug=debug)
            )
        if scheduler:
            from evita_ros.run.cluster import open_cluster  # needs an extra

            job = Job.of(road, settings, files)
            cluster = stack.enter_context(open_cluster(scheduler, job, fleet, stop))
        if threads:
            stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        slots = local or cluster
        assert slots
        yield Pool(slots, cluster.size if cluster else workers, threads, cluster)


@contextlib.contextmanager
def _local_slots(
    road: RoadMap,
    settings: RunSettings,
    files: Mapping[str, bytes],
    fleet: FleetPlan | None,
    count: int,
    stop: threading.Event | None,
    spares: list[WorkerProcess] | None,
    *,
    debug: bool,
) -> Iterator[Slots]:
    needs_process = capabilities_of(settings).needs_process
    with contextlib.ExitStack() as stack:
        slots: Slots
        if not debug and (needs_process or count > 1):
            grace = 0.0 if fleet else STOP_GRACE_SECONDS
            workers = Workers(Job.of(road, settings, files), count, stop, grace, spares)
            slots = stack.enter_context(contextlib.closing(workers))
            with contextlib.suppress(StoppedError):  # which the first run then raises
                slots.check()
        else:
            if needs_process:
                stack.enter_context(user_code.provided(files))
            if debug:
                stack.enter_context(user_code.printing_to_stderr())
            user_oracles(settings)
            slots = InProcess(Simulator(road, settings, stop))
        yield stack.enter_context(with_fleet(slots, fleet, stop))
