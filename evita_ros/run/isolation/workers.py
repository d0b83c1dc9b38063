"""Runs scenarios on worker processes, and says what a crash means."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator

from evita_ros.analysis.oracle_calls import died_in
from evita_ros.errors import EvitaError, InputError, SetupError
from evita_ros.run.execution import Request, Result, Slots
from evita_ros.run.isolation.messages import ALL_PLANNERS, Crash, Job, ObserverCall, WorkerRequest
from evita_ros.run.isolation.process import ONE_THREAD, STOP_GRACE_SECONDS, DiedError, WorkerProcess
from evita_ros.run.isolation.worker_pool import (
    WorkerPool,
    allow_open_files,
    ended_on_error,
    new_worker,
)
from evita_ros.simulation.apollo.lease import SpentLeasesError
from evita_ros.simulation.observer import Observer

_new_worker = functools.partial(new_worker, f"{__package__}.worker", ONE_THREAD)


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


class Workers(WorkerPool, Slots):
    def __init__(
        self,
        job: Job,
        count: int = 0,
        stop: threading.Event | None = None,
        grace: float = STOP_GRACE_SECONDS,
        spares: list[WorkerProcess] | None = None,
    ) -> None:
        """It takes its processes out of `spares`, as far as they go."""
        allow_open_files(count)
        idle = [spares.pop() if spares else _new_worker() for _ in range(count)]
        super().__init__(_new_worker, job, job.timeout_for, stop, grace, idle)
        self._job, self._must_clear_up = job, job.has_foreign_code

    def check(self) -> None:
        """Raises InputError if a planner or an oracle cannot be loaded."""
        if not self._job.has_foreign_code:  # which is tried on one worker first
            for worker in list(self._idle):
                worker.assign(*self._assignment)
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
        with ended_on_error(worker):
            worker.send(message)
            while isinstance(answer := worker.receive(is_given_up), ObserverCall):
                relay.hear(answer)
        if answer.is_spent:
            worker.close(at_once=True)
        else:
            self._put_back(worker)
        value: Result | EvitaError = answer.value
        if isinstance(value, EvitaError):
            raise value
        return value

    def _loaded(self, is_given_up: Callable[[], bool], *, is_retry: bool = False) -> WorkerProcess:
        while (worker := self._take()).is_loaded and not worker.is_alive:
            worker.close(at_once=True)
        try:
            return self._load(worker, is_given_up)
        except DiedError as error:
            oracle = self._job.oracle_of(error.turn)
            if error.may_be_chance and not is_retry and not (oracle and error.is_late):
                return self._loaded(is_given_up, is_retry=True)
            if oracle:
                raise InputError(died_in(oracle, error.turn, str(error))) from None
            if error.turn and error.turn.who == ALL_PLANNERS:
                raise InputError(f"a planner cannot be loaded: it {error}") from None
            raise SetupError(f"a worker could not start: it {error}") from None


@contextlib.contextmanager
def spare_workers(count: int) -> Iterator[list[WorkerProcess]]:
    """Processes with no job yet, whose imports go on while the caller prepares one."""
    allow_open_files(count)
    spares: list[WorkerProcess] = []
    try:
        spares.extend(_new_worker() for _ in range(count))
        yield spares
    finally:
        for worker in spares:
            worker.close(at_once=True)
