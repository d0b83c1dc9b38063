"""The worker processes of one job, whether that is scenarios, logs, an oracle or a subject."""

import contextlib
import os
import resource
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from evita_ros.errors import SetupError, StoppedError
from evita_ros.planners.deadline import Turn
from evita_ros.run.isolation.process import Timeout, WorkerProcess, giving_up

_FILES_FOR_EACH = 10


class WorkerPool:
    """For any number of threads: each call has a process to itself, which `start` gives it.

    Once `stop` is set, a call that goes on for `grace` seconds raises StoppedError.
    """

    _must_clear_up = True  # else an idle process is not waited for

    def __init__(
        self,
        start: Callable[[], WorkerProcess],
        job: object,
        timeout_for: Callable[[Turn], Timeout],
        stop: threading.Event | None,
        grace: float,
        idle: Iterable[WorkerProcess] = (),
    ) -> None:
        self._start, self._assignment = start, (job, timeout_for)
        self._stop, self._grace = stop, grace
        self._idle, self._closing, self._lock = list(idle), threading.Event(), threading.Lock()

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
            worker.close(at_once=not self._must_clear_up)

    def _giving_up(self) -> Callable[[], bool]:
        is_stopped = giving_up(self._stop, self._grace)
        return lambda: self._closing.is_set() or is_stopped()

    def _take(self) -> WorkerProcess:
        with self._lock:
            if self._closing.is_set():
                raise StoppedError
            if self._idle:
                return self._idle.pop()
        return self._start()

    def _load(self, worker: WorkerProcess, is_given_up: Callable[[], bool]) -> WorkerProcess:
        """Raises what it refuses the job with, or DiedError."""
        if not worker.is_loaded:
            with ended_on_error(worker):
                worker.assign(*self._assignment)
                if refusal := self._receive(worker, is_given_up):
                    raise refusal
            worker.is_loaded = True
        return worker

    def _receive(self, worker: WorkerProcess, is_given_up: Callable[[], bool]) -> Any:
        return worker.receive(is_given_up)

    def _put_back(self, worker: WorkerProcess) -> None:
        with self._lock:
            if not self._closing.is_set():
                self._idle.append(worker)
                return
        worker.close(at_once=False)


@contextlib.contextmanager
def ended_on_error(worker: WorkerProcess) -> Iterator[None]:
    try:
        yield
    except BaseException:
        worker.close(at_once=True)
        raise


def new_worker(module: str, defaults: Mapping[str, str]) -> WorkerProcess:
    try:
        return WorkerProcess(module, defaults)
    except OSError as error:
        raise SetupError(f"a worker could not start: {error}; try fewer workers") from error


def allow_open_files(workers: int) -> None:
    """The usual limit of 1024 would end at some 140 workers."""
    count = _FILES_FOR_EACH * max(workers, os.cpu_count() or 1)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < 2 * count:
        with contextlib.suppress(ValueError, OSError):
            wanted = 2 * count if hard < 0 else min(2 * count, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
