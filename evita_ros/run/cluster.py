"""Scenarios on a Dask cluster. Each of its threads supervises a worker process, as ours do."""

import contextlib
import functools
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from evita_ros import __version__
from evita_ros.errors import EvitaError, InputError, SetupError, StoppedError
from evita_ros.extras import install_command
from evita_ros.run.execution import Request, Result, Slots
from evita_ros.run.fleet_plan import FleetPlan, with_fleet
from evita_ros.run.isolation.messages import Job
from evita_ros.run.isolation.workers import Workers
from evita_ros.simulation.observer import Observer

try:
    import distributed
except ImportError:
    raise SetupError(f"a scheduler needs Dask: {install_command('cluster')}") from None

_CONNECT_SECONDS = 30
_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 300.0
_MOST_LOSSES = 5  # each is several of Dask's own tries
_log = logging.getLogger("evita_ros")


def silence_dask() -> None:
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


class _Plugin(distributed.WorkerPlugin):
    """Dask sends this once to each worker, also to one that joins later."""

    def __init__(self, job: Job, fleet: FleetPlan | None) -> None:
        self.name = f"evita-{uuid.uuid4().hex}"
        self._job, self._fleet_plan = job, fleet
        self.version = __version__

    def setup(self, worker: Any) -> None:  # noqa: ARG002 - Dask passes it by name
        self._workers = Workers(self._job)
        self._slots: Slots | None = None
        self._fleet, self._lock = contextlib.ExitStack(), threading.Lock()
        self._users, self._last_used = 0, time.monotonic()
        self._is_over = threading.Event()
        threading.Thread(target=self._look_after, daemon=True).start()

    def teardown(self, worker: Any) -> None:  # noqa: ARG002
        self._is_over.set()

    @contextlib.contextmanager
    def slots(self) -> Iterator[Slots]:
        """With this worker's own Apollo instances, if any take part."""
        with self._lock:
            try:
                slots = self._slots = self._slots or self._fleet.enter_context(
                    with_fleet(self._workers, self._fleet_plan)
                )
            except InputError as error:  # another node may have the Apollo that this one lacks
                raise SetupError(str(error)) from error
            self._users += 1
        try:
            yield slots
        finally:
            with self._lock:
                self._users, self._last_used = self._users - 1, time.monotonic()

    def _look_after(self) -> None:
        """A campaign that was killed cannot ask its processes to go."""
        while not self._is_over.wait(_PATIENCE_SECONDS):
            with self._lock:
                if not self._users and time.monotonic() - self._last_used > _PATIENCE_SECONDS:
                    self._workers.dismiss_idle()
                    self._fleet.close()
                    self._slots = None
        self._workers.close()
        self._fleet.close()


def _on_worker(
    campaign: str, request: Request | None
) -> tuple[str, Result | EvitaError | None, Sequence[str]]:
    """With no request it only loads the planners. Dask would log an error that is raised."""
    worker = distributed.get_worker()
    plugin: Any = worker.plugins.get(campaign)
    try:
        if plugin is None:
            raise StoppedError
        if plugin.version != __version__:
            raise SetupError(f"it has evita_ros {__version__}, not {plugin.version}")
        with plugin.slots() as slots:
            answer = slots.execute(request) if request else slots.check()
        return worker.address, answer, slots.notes
    except EvitaError as error:
        return worker.address, error, ()


@contextlib.contextmanager
def _losing_the_scheduler() -> Iterator[None]:
    """A broken connection is an OSError, which the campaign would take for its folder's."""
    try:
        yield
    except OSError as error:
        raise CancelledError from error


class Cluster(Slots):
    """It had `size` threads when its first worker was ready."""

    def __init__(self, client: Any, campaign: str, stop: threading.Event) -> None:
        self._client, self._campaign, self._stop = client, campaign, stop
        self._sent = 0
        self._notes: dict[str, Sequence[str]] = {}  # on the instances of each worker
        self._unfit: set[str] = set()
        self.send(None)()
        self.size: int = sum(client.nthreads().values())

    @property
    def notes(self) -> Sequence[str]:
        return [f"On the worker {name}: {n}" for name, its in self._notes.items() for n in its]

    def check(self) -> None:
        """A worker was checked when this was made."""

    def execute(self, request: Request, observer: Observer | None = None) -> Result:
        assert not observer  # only a slot of this machine can be watched
        result: Result = self.send(request)()
        return result

    def send(self, request: Request | None) -> Callable[[], Any]:
        """Returns what waits for the result."""
        self._sent += 1
        # The earliest is needed first, also when it has to be run again.
        submit = functools.partial(self._submit, request, -self._sent)
        return functools.partial(self._result, submit(), submit)

    @_losing_the_scheduler()
    def _submit(self, request: Request | None, priority: int) -> Any:
        fit = self._fit_workers() if self._unfit else None
        return self._client.submit(
            _on_worker,
            self._campaign,
            request,
            pure=False,
            priority=priority,
            workers=fit,
            allow_other_workers=bool(fit),
        )

    def _fit_workers(self) -> list[str]:
        return [address for address in self._client.nthreads() if address not in self._unfit]

    @_losing_the_scheduler()
    def _result(self, future: Any, submit: Callable[[], Any]) -> Any:
        for _ in range(_MOST_LOSSES):
            with contextlib.suppress(distributed.KilledWorker):
                address, answer, notes = self._awaited(future)
                self._notes[address] = notes or self._notes.get(address, ())
                if not isinstance(answer, EvitaError):
                    return answer
                if not isinstance(answer, StoppedError):  # as when its worker is shut down
                    self._shun(address, answer)
            future = submit()
        raise SetupError("the cluster lost one scenario again and again; see its workers' logs")

    def _shun(self, address: str, error: EvitaError) -> None:
        """One node that lacks something must not end the night, as long as there are others."""
        is_news = address not in self._unfit
        self._unfit.add(address)
        if isinstance(error, InputError) or not self._fit_workers():
            raise type(error)(f"on the worker {address}: {error}")
        if is_news:
            _log.warning("The worker %s is passed over: %s", address, error)

    def _awaited(self, future: Any) -> Any:
        # A time-out on `result` would break off the fetching of a large one too.
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not (done.wait(_POLL_SECONDS) or future.done()):
            if self._stop.is_set():
                raise StoppedError
        return future.result()


@contextlib.contextmanager
def open_cluster(
    address: str, job: Job, fleet: FleetPlan | None, stop: threading.Event | None
) -> Iterator[Cluster]:
    """`address` is the scheduler's, or its `--scheduler-file`. Waits for a first worker."""
    plugin = _Plugin(job, fleet)
    with _connected(address, stop or threading.Event()) as client:
        try:
            client.register_plugin(plugin)
        except (ImportError, RuntimeError) as error:
            raise SetupError(
                f"{address} needs the same evita_ros as this machine: {error}"
            ) from error
        try:
            if not client.nthreads():
                _log.warning("Waiting for a worker to join %s.", address)
            yield Cluster(client, plugin.name, stop or threading.Event())
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise SetupError(f"the scheduler {address} was lost; --resume goes on") from error
        finally:
            with contextlib.suppress(Exception):  # a lost scheduler fails in many ways
                if client.status == "running":
                    client.unregister_worker_plugin(plugin.name)


def _connected(address: str, stop: threading.Event) -> Any:
    is_file = address.endswith(".json")
    if is_file:
        _wait_for_file(Path(address), stop)
    try:
        where = {"scheduler_file" if is_file else "address": address}
        return distributed.Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError as error:
        raise SetupError(f"no Dask scheduler answers at {address}") from error
    except ValueError as error:
        raise InputError(f"scheduler {address}: expected tcp://HOST:PORT or FILE.json") from error


def _wait_for_file(path: Path, stop: threading.Event) -> None:
    """Dask would wait for ever, and a scheduler that was just started needs a moment."""
    deadline = time.monotonic() + _CONNECT_SECONDS
    while not path.is_file():
        if stop.wait(_POLL_SECONDS) or time.monotonic() > deadline:
            raise SetupError(f"no Dask scheduler has written {path}")
