"""Runs scenarios on worker processes, and says what a crash means."""

import contextlib
import os
import resource
import threading
from collections.abc import Callable, Iterator

from evita_ros.analysis.oracle_calls import died_in
from evita_ros.errors import EvitaError, InputError, SetupError, StoppedError
from evita_ros.run.execution import Request, Result, Slots
from evita_ros.run.isolation.messages import ALL_PLANNERS, Crash, Job, ObserverCall, WorkerRequest
from evita_ros.run.isolation.process import (
    ONE_THREAD,
    STOP_GRACE_SECONDS,
    DiedError,
    WorkerProcess,
    giving_up,
)
from evita_ros.simulation.apollo.lease import SpentLeasesError
from evita_ros.simulation.observer import Observer

_FILES_FOR_EACH = 10
_WORKER = f"{__package__}.worker"


class _Relay:
    """Passes calls on to an observer, but not those that a run from the journal repeats."""

    def __init__(self, observer: Observer | None) -> None:
        self._observer = observer
        self._heard = self._told = 0

    def rewind(self) -> None:
        self._heard = 0

    def hear(self, call: ObserverCall) -> None:
        self._heard += 1
        if self._heard > self._told:
            self._told += 1
            getattr(self._observer, call.method)(*call.arguments)

    def abandon(self, error: str) -> None:
        self._told = 0
        if self._observer:
            self._observer.abandon(error)


class Workers(Slots):
    """For any number of threads: each call has a process to itself."""

    def __init__(
        self,
        job: Job,
        count: int = 0,
        stop: threading.Event | None = None,
        grace: float = STOP_GRACE_SECONDS,
        spares: list[WorkerProcess] | None = None,
    ) -> None:
        """Once `stop` is set, a call that goes on for `grace` seconds raises StoppedError.

        It takes its processes out of `spares`, as far as they go.
        """
        self._job, self._closing, self._lock = job, threading.Event(), threading.Lock()
        self._stop, self._grace = stop, grace
        _allow_open_files(count)
        self._idle = [spares.pop() if spares else _new_worker() for _ in range(count)]

    def check(self) -> None:
        """Raises InputError if a planner or an oracle cannot be loaded."""
        if not self._job.has_foreign_code:  # which is tried on one worker first
            for worker in list(self._idle):
                worker.assign(self._job, self._job.timeout_for)
        self._put_back(self._loaded(self._giving_up()))

    def execute(self, request: Request, observer: Observer | None = None) -> Result:
        message, relay = WorkerRequest(request, bool(observer)), _Relay(observer)
        is_given_up = self._giving_up()
        is_retry = any(lease.has_lost_worker for lease in (request.leases or {}).values())
        while True:
            try:
                return self._ask(message, relay, is_given_up)
            except DiedError as error:
                is_certain = is_retry or not error.may_be_chance
                oracle = self._job.oracle_of(error.turn)
                # An error blames no planner, so a hang is not waited for a second time.
                if oracle and (is_certain or error.is_late):
                    cause = died_in(oracle, error.turn, str(error))
                    return Result.of_error(request.scenario, SetupError(cause))
                if error.turn and is_certain:
                    crash = Crash(error.turn.who, error.reason, error.dump)
                    message = message._replace(crash=crash)
                elif is_retry:
                    cause = f"its worker {error}, outside any planner"
                    return Result.of_error(request.scenario, SetupError(cause))
                elif request.leases:
                    raise SpentLeasesError(f"its worker {error}") from None
                else:
                    relay.abandon(f"its worker {error}")
                    message, is_retry = message._replace(crash=None), True

    def close(self) -> None:
        """Calls that are under way raise StoppedError."""
        self._closing.set()
        self.dismiss_idle()

    def dismiss_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.dismiss()
        for worker in idle:  # our own planners have nothing to clear up
            worker.close(at_once=not self._job.has_foreign_code)

    def _giving_up(self) -> Callable[[], bool]:
        is_stopped = giving_up(self._stop, self._grace)
        return lambda: self._closing.is_set() or is_stopped()

    def _ask(
        self, message: WorkerRequest, relay: _Relay, is_given_up: Callable[[], bool]
    ) -> Result:
        try:
            worker = self._loaded(is_given_up)
        except InputError as error:  # it passed the check, so something has changed since
            raise SetupError(
                f"a new worker could not load what the first one did: {error}"
            ) from error
        relay.rewind()
        try:
            worker.send(message)
            while isinstance(answer := worker.receive(is_given_up), ObserverCall):
                relay.hear(answer)
        except BaseException:
            worker.close(at_once=True)
            raise
        if answer.is_spent:
            worker.close(at_once=True)
        else:
            self._put_back(worker)
        value: Result | EvitaError = answer.value
        if isinstance(value, EvitaError):
            raise value
        return value

    def _loaded(self, is_given_up: Callable[[], bool], *, is_retry: bool = False) -> WorkerProcess:
        worker = self._take()
        if worker.is_loaded:
            return worker
        try:
            worker.assign(self._job, self._job.timeout_for)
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
        return _new_worker()

    def _put_back(self, worker: WorkerProcess) -> None:
        with self._lock:
            if not self._closing.is_set():
                self._idle.append(worker)
                return
        worker.close(at_once=False)


@contextlib.contextmanager
def spare_workers(count: int) -> Iterator[list[WorkerProcess]]:
    """Processes with no job yet, whose imports go on while the caller prepares one."""
    _allow_open_files(count)
    spares: list[WorkerProcess] = []
    try:
        spares.extend(_new_worker() for _ in range(count))
        yield spares
    finally:
        for worker in spares:
            worker.close(at_once=True)


def _new_worker() -> WorkerProcess:
    try:
        return WorkerProcess(_WORKER, ONE_THREAD)
    except OSError as error:
        raise SetupError(f"a worker could not start: {error}; try fewer workers") from error


def _allow_open_files(workers: int) -> None:
    """The usual limit of 1024 would end at some 140 workers."""
    count = _FILES_FOR_EACH * max(workers, os.cpu_count() or 1)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < 2 * count:
        with contextlib.suppress(ValueError, OSError):
            wanted = 2 * count if hard < 0 else min(2 * count, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
