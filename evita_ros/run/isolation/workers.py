"""Runs scenarios on worker processes, and says what a death means."""

import contextlib
import os
import resource
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evita_ros.analysis.oracle_calls import died_in
from evita_ros.core.outcome import Outcome
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Trace
from evita_ros.errors import EvitaError, InputError, SetupError, StoppedError
from evita_ros.results.trace_quota import ANY_TRACE, TraceQuota
from evita_ros.run.execution import Result
from evita_ros.run.isolation.orders import ALL_PLANNERS, Death, Job, Order, Sighting
from evita_ros.run.isolation.process import (
    ONE_THREAD,
    STOP_GRACE_SECONDS,
    DiedError,
    WorkerProcess,
    giving_up,
)
from evita_ros.simulation.apollo.lease import NO_LEASES, Leases, SpentLeasesError
from evita_ros.simulation.observer import Observer

_FILES_FOR_EACH = 10
_WORKER = f"{__package__}.worker"


class _LostError(SetupError):
    """A scenario's worker died, and no planner was to blame."""


class _Audience:
    """Passes sightings on, but not those that a run from the journal repeats."""

    def __init__(self, observer: Observer | None) -> None:
        self._observer = observer
        self._heard = self._told = 0

    def rewind(self) -> None:
        self._heard = 0

    def hear(self, sighting: Sighting) -> None:
        self._heard += 1
        if self._heard > self._told:
            self._told += 1
            getattr(self._observer, sighting.method)(*sighting.arguments)

    def abandon(self, error: str) -> None:
        self._told = 0
        if self._observer:
            self._observer.abandon(error)


class Workers:
    """A `Runner` for any number of threads: each call has a process to itself."""

    notes: Sequence[str] = ()

    def __init__(
        self,
        job: Job,
        count: int = 0,
        stop: threading.Event | None = None,
        grace: float = STOP_GRACE_SECONDS,
    ) -> None:
        """Once `stop` is set, a call that goes on for `grace` seconds raises StoppedError."""
        self._job, self._closing, self._lock = job, threading.Event(), threading.Lock()
        self._stop, self._grace = stop, grace
        _allow_open_files(_FILES_FOR_EACH * max(count, os.cpu_count() or 1))
        self._idle = [self._new() for _ in range(count)]
        self.logs: Mapping[str, str] = {}

    def check(self) -> None:
        """Raises InputError if a planner or an oracle cannot be loaded."""
        self._put_back(self._loaded(self._giving_up()))

    def run(self, scenario: Scenario, leases: Leases = NO_LEASES) -> tuple[Trace, Outcome]:
        order = Order(scenario, wants_trace=True, leases=dict(leases))
        trace, outcome = self._carry_out(order, None)
        return trace, outcome

    def execute(
        self,
        scenario: Scenario,
        observer: Observer | None = None,
        quota: TraceQuota = ANY_TRACE,
        leases: Leases = NO_LEASES,
    ) -> Result:
        order = Order(scenario, is_watched=bool(observer), quota=quota, leases=dict(leases))
        try:
            return Result(*self._carry_out(order, observer))
        except _LostError as error:
            return Result(scenario, Outcome(error=str(error)))

    def close(self) -> None:
        """Calls that are under way raise StoppedError."""
        self._closing.set()
        self.dismiss_idle()

    def dismiss_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.dismiss()
        for worker in idle:
            worker.close(at_once=False)

    def _giving_up(self) -> Callable[[], bool]:
        is_stopped = giving_up(self._stop, self._grace)
        return lambda: self._closing.is_set() or is_stopped()

    def _carry_out(self, order: Order, observer: Observer | None) -> Any:
        audience, is_given_up = _Audience(observer), self._giving_up()
        is_retry = any(lease.has_lost_worker for lease in (order.leases or {}).values())
        while True:
            try:
                return self._ask(order, audience, is_given_up)
            except DiedError as error:
                is_certain = is_retry or not error.may_be_chance
                oracle = self._job.oracle_of(error.turn)
                # An error blames no planner, so a hang is not waited for a second time.
                if oracle and (is_certain or error.is_late):
                    raise _LostError(died_in(oracle, error.turn, str(error))) from None
                if error.turn and is_certain:
                    death = Death(error.turn.who, error.reason, error.remains)
                    order = order._replace(death=death)
                elif is_retry:
                    raise _LostError(f"its worker {error}, outside any planner") from None
                elif order.leases:
                    raise SpentLeasesError(f"its worker {error}") from None
                else:
                    audience.abandon(f"its worker {error}")
                    order, is_retry = order._replace(death=None), True

    def _ask(self, order: Order, audience: _Audience, is_given_up: Callable[[], bool]) -> Any:
        try:
            worker = self._loaded(is_given_up)
        except InputError as error:  # it passed the check, so something has changed since
            raise SetupError(
                f"a new worker could not load what the first one did: {error}"
            ) from error
        audience.rewind()
        try:
            worker.send(order)
            while isinstance(answer := worker.receive(is_given_up), Sighting):
                audience.hear(answer)
        except BaseException:
            worker.close(at_once=True)
            raise
        if answer.is_spent:
            worker.close(at_once=True)
        else:
            self._put_back(worker)
        if isinstance(answer.value, EvitaError):
            raise answer.value
        return answer.value

    def _loaded(self, is_given_up: Callable[[], bool], *, is_retry: bool = False) -> WorkerProcess:
        worker = self._take()
        if worker.is_loaded:
            return worker
        try:
            worker.send(self._job)
            if refusal := worker.receive(is_given_up):
                raise refusal
        except BaseException as error:
            worker.close(at_once=not isinstance(error, InputError))
            if not isinstance(error, DiedError):
                raise
            oracle = self._job.oracle_of(error.turn)
            if error.may_be_chance and not is_retry and not (oracle and error.is_late):
                return self._loaded(is_given_up, is_retry=True)
            if oracle:
                raise InputError(died_in(oracle, error.turn, str(error))) from None
            if error.turn and error.turn.who == ALL_PLANNERS:
                raise InputError(f"a planner cannot be loaded: it {error}") from None
            raise SetupError(f"a worker could not start: it {error}") from None
        worker.is_loaded = True
        return worker

    def _take(self) -> WorkerProcess:
        with self._lock:
            if self._closing.is_set():
                raise StoppedError
            while self._idle:
                if (worker := self._idle.pop()).is_alive:
                    return worker
                worker.close(at_once=True)
        return self._new()

    def _new(self) -> WorkerProcess:
        try:
            return WorkerProcess(_WORKER, self._job.timeout_for, ONE_THREAD)
        except OSError as error:
            raise SetupError(f"a worker could not start: {error}; try fewer workers") from error

    def _put_back(self, worker: WorkerProcess) -> None:
        with self._lock:
            if not self._closing.is_set():
                self._idle.append(worker)
                return
        worker.close(at_once=False)


def _allow_open_files(count: int) -> None:
    """The usual limit of 1024 would end at some 140 workers."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < 2 * count:
        with contextlib.suppress(ValueError, OSError):
            wanted = 2 * count if hard < 0 else min(2 * count, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
