"""An object that lives in a worker process, so that its hang or its death is only an error."""

import contextlib
import gc
import sys
import threading
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from evita_ros import user_code
from evita_ros.errors import EvitaError, SetupError
from evita_ros.run.isolation.child import Supervisor, plain
from evita_ros.run.isolation.process import Timeout, WorkerProcess, giving_up


class Host:
    """For one thread. The object is made at the first call, and again after a death.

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
        self._job, self._timeout, self._defaults = (make, dict(files)), timeout, defaults
        self._stop, self._grace = stop, grace
        self._worker: WorkerProcess | None = None

    @property
    def is_running(self) -> bool:
        return self._worker is not None and self._worker.is_alive

    def call(self, method: str, *arguments: object) -> Any:
        """Raises the object's EvitaError, or DiedError. What it prints goes to standard error."""
        if not self._worker:
            try:
                self._worker = WorkerProcess(__name__, self._defaults)
            except OSError as error:
                raise SetupError(f"a worker could not start: {error}") from error
            try:
                self._ask(self._worker, self._job)
            except EvitaError:
                self.close()
                raise
            self._worker.is_loaded = True
        return self._ask(self._worker, (method, arguments))

    def _ask(self, worker: WorkerProcess, message: object) -> Any:
        try:
            if worker.has_job:
                worker.send(message)
            else:
                worker.assign(message, lambda _: self._timeout)
            answer = worker.receive(giving_up(self._stop, self._grace))
        except BaseException:
            self._worker = None
            worker.close(at_once=True)
            raise
        if printed := worker.take_output():
            with contextlib.suppress(OSError):
                print(printed.decode(errors="replace"), end="", file=sys.stderr, flush=True)
        if isinstance(answer, EvitaError):
            raise answer
        return answer

    def close(self) -> None:
        if worker := self._worker:
            self._worker = None
            worker.close(at_once=False)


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
        gc.freeze()  # or each full collection would walk through all that was imported
        supervisor.send(None)
        while True:
            method, arguments = supervisor.receive()
            try:
                answer = getattr(guest, method)(*arguments)
            except EvitaError as error:
                answer = plain(error)
            supervisor.send(answer)
