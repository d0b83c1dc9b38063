"""An object that lives in a worker process, so that its hang or its death is only an error."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from evita_ros import user_code
from evita_ros.core.collector import spare_what_is_loaded
from evita_ros.errors import EvitaError
from evita_ros.run.isolation.child import Supervisor, plain
from evita_ros.run.isolation.process import Timeout, WorkerProcess
from evita_ros.run.isolation.worker_pool import WorkerPool, ended_on_error, new_worker


class Host(WorkerPool):
    """The object is made at the first call, again after a death, and for each call beside another.

    `make` and all arguments must pickle. `files` stand in for the user's. `timeout` holds for
    what the object does under `deadline.timed`. A call ends `grace` seconds after a `stop`.
    """

    def __init__(
        self,
        make: Callable[[], object],
        files: Mapping[str, bytes],
        timeout: Timeout,
        *,
        stop: threading.Event | None = None,
        grace: float = 0.0,
        defaults: Mapping[str, str] = MappingProxyType({}),
    ) -> None:
        start = functools.partial(new_worker, __name__, defaults)
        super().__init__(start, (make, dict(files)), lambda _: timeout, stop, grace)

    @property
    def is_running(self) -> bool:
        return any(worker.is_alive for worker in self._idle)

    def call(self, method: str, *arguments: object) -> Any:
        """Raises the object's EvitaError, or DiedError. What it prints goes to standard error."""
        worker = self._load(self._take(), self._giving_up())
        with ended_on_error(worker):
            worker.send((method, arguments))
            answer = self._receive(worker, self._giving_up())
        self._put_back(worker)
        if isinstance(answer, EvitaError):
            raise answer
        return answer

    def _receive(self, worker: WorkerProcess, is_given_up: Callable[[], bool]) -> Any:
        answer = worker.receive(is_given_up)
        if printed := worker.take_output():
            with contextlib.suppress(OSError):
                print(printed.decode(errors="replace"), end="", file=sys.stderr, flush=True)
        return answer


def serve(supervisor: Supervisor) -> None:
    """The worker's side."""
    make, files = supervisor.receive()
    with user_code.provided(files), contextlib.ExitStack() as stack:
        try:
            guest = make()
            if isinstance(guest, contextlib.AbstractContextManager):
                guest = stack.enter_context(guest)
        except EvitaError as error:
            supervisor.send(plain(error))
            return
        spare_what_is_loaded()
        supervisor.send(None)
        while True:
            method, arguments = supervisor.receive()
            try:
                answer = getattr(guest, method)(*arguments)
            except EvitaError as error:
                answer = plain(error)
            supervisor.send(answer)
