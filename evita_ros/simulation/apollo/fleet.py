"""The instances of a campaign: who has which, which still work, and their restarts."""

import contextlib
import logging
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from apollo_bridge.instances.contract import Endpoint, Instance, InstanceError
from evita_ros.errors import SetupError, StoppedError
from evita_ros.simulation.apollo.instances import close_all, open_instances
from evita_ros.simulation.apollo.settings import FleetSettings

_log = logging.getLogger(__name__)
# An instance is given up at so many in a row. One that has driven before gets more rope: a fault on
# the way may be the scenario's doing, and the bridge crashes now and then as it starts.
_MOST_FAILED_STARTS, _MOST_FAILED_STARTS_ONCE_PROVEN = 2, 6
_MOST_FAULTS, _MOST_FAULTS_ONCE_PROVEN = 6, 20
_POLL = 0.05  # s; a signal handler sets `stop`, and cannot wake a wait


@dataclass(slots=True)
class _Member:
    instance: Instance
    restart: Future[Endpoint] | None = None
    has_driven: bool = False
    faults: int = 0
    faults_in_a_row: int = 0
    failed_starts_in_a_row: int = 0
    cause: str = ""

    @property
    def is_given_up(self) -> bool:
        most = _MOST_FAULTS_ONCE_PROVEN if self.has_driven else _MOST_FAULTS
        starts = _MOST_FAILED_STARTS_ONCE_PROVEN if self.has_driven else _MOST_FAILED_STARTS
        return self.failed_starts_in_a_row >= starts or self.faults_in_a_row >= most


class Fleet:
    """For any number of threads. `logs` has what each instance had logged at its latest fault.

    One that is given back restarts at once, while others drive, and goes to the end of the line.
    """

    def __init__(
        self, instances: Sequence[Instance], map_folder: Path, stop: threading.Event
    ) -> None:
        self.map_folder, self.logs = map_folder, dict[str, str]()
        self._members = {each.name: _Member(each) for each in instances}
        self._free = deque(self._members.values())
        self._turns = deque[object]()  # so that a large scenario is not passed over for ever
        self._change, self._is_closed = threading.Condition(), False
        self._pool, self._stop = ThreadPoolExecutor(len(instances), "apollo"), stop

    @property
    def size(self) -> int:
        """How many have not been given up."""
        return sum(not member.is_given_up for member in self._members.values())

    @property
    def is_stopped(self) -> bool:
        return self._is_closed or self._stop.is_set()

    @property
    def notes(self) -> list[str]:
        return [
            f"Instance {name} failed {'once' if past.faults == 1 else f'{past.faults} times'}"
            + (" and was given up" if past.is_given_up else "")
            + f". The last cause: {past.cause}"
            for name, past in self._members.items()
            if past.faults
        ]

    def require(self, count: int) -> None:
        if self.size < count:
            lost = {name: past.cause for name, past in self._members.items() if past.is_given_up}
            raise TooFewInstancesError(
                f"too few Apollo instances: {self.size} of {len(self._members)} work, and the "
                f"scenario needs {count}"
                + "".join(f"\n{name}: {cause}" for name, cause in lost.items())
            )

    @contextlib.contextmanager
    def leased(self, count: int) -> Iterator[list[Endpoint]]:
        """With fresh modules. Raises TooFewInstancesError, or StoppedError."""
        while True:
            members = self._take(count)
            try:
                if (endpoints := self._restarted(members)) is not None:
                    for member in members:
                        member.restart = None
                    yield endpoints
                    return
            finally:
                self._give_back(members)

    def blame(self, name: str, cause: str, log: str = "", *, came_up: bool) -> None:
        past = self._members[name]
        past.faults += 1
        past.faults_in_a_row += 1
        past.failed_starts_in_a_row = 0 if came_up else past.failed_starts_in_a_row + 1
        past.cause = cause
        fate = "is given up" if past.is_given_up else "failed, and is tried again"
        _log.warning("Instance %s %s: %s", name, fate, cause)
        if log:
            self.logs = self.logs | {name: log}  # a new one, as another thread may be reading it

    def give_up(self, name: str, cause: str, log: str = "") -> None:
        self._members[name].failed_starts_in_a_row = _MOST_FAILED_STARTS_ONCE_PROVEN
        self.blame(name, cause, log, came_up=False)

    def note_drive(self, name: str) -> None:
        past = self._members[name]
        past.has_driven, past.faults_in_a_row, past.failed_starts_in_a_row = True, 0, 0

    def close(self, *, at_once: bool) -> None:
        """Unless `at_once`, restarts are finished: a user's command may leave Apollo half way."""
        with self._change:
            self._is_closed = True
        try:
            self._pool.shutdown(wait=not (at_once or self._stop.is_set()), cancel_futures=True)
        finally:
            close_all([member.instance for member in self._members.values()])
            self._pool.shutdown()

    def _take(self, count: int) -> list[_Member]:
        turn = object()
        with self._change:
            self._turns.append(turn)
            try:
                while True:
                    if self.is_stopped:
                        raise StoppedError
                    self.require(count)
                    if self._turns[0] is turn and len(self._free) >= count:
                        return [self._begin_restart(self._free.popleft()) for _ in range(count)]
                    self._change.wait(_POLL)
            finally:
                self._turns.remove(turn)
                self._change.notify_all()

    def _begin_restart(self, member: _Member) -> _Member:
        member.restart = member.restart or self._pool.submit(member.instance.restart)
        return member

    def _restarted(self, members: Sequence[_Member]) -> list[Endpoint] | None:
        """None if one of them failed, which has then been blamed."""
        restarts = [member.restart for member in members if member.restart]
        while wait(restarts, _POLL).not_done or self.is_stopped:
            if self.is_stopped:
                raise StoppedError
        endpoints = []
        for member, restart in zip(members, restarts, strict=True):
            try:
                endpoints.append(restart.result())
            except InstanceError as error:
                member.restart = None
                self.blame(error.name, error.cause, came_up=False)
        return endpoints if len(endpoints) == len(members) else None

    def _give_back(self, members: Sequence[_Member]) -> None:
        with self._change:
            for member in members if not self.is_stopped else ():
                if member.is_given_up:
                    self._pool.submit(member.instance.close)
                else:
                    self._free.append(self._begin_restart(member))
            self._change.notify_all()


class TooFewInstancesError(SetupError):
    """No further try can help."""


@contextlib.contextmanager
def open_fleet(
    settings: FleetSettings, map_files: Mapping[str, bytes], stop: threading.Event | None = None
) -> Iterator[Fleet]:
    """An instance starts when it is first needed. Raises InputError."""
    with open_instances(settings, map_files) as (instances, map_folder):
        fleet = Fleet(instances, map_folder, stop or threading.Event())
        try:
            yield fleet
        except BaseException as error:
            fleet.close(at_once=isinstance(error, KeyboardInterrupt))
            raise
        fleet.close(at_once=False)
