"""The instances of a campaign: which still work, and restarting those that fail."""

import contextlib
import filecmp
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from apollo_bridge import ApolloDataError
from apollo_bridge.instances.attached import AttachedInstance
from apollo_bridge.instances.containers import containers
from apollo_bridge.instances.contract import Address, Instance, InstanceError, StartPose
from apollo_bridge.instances.presets import Preset
from apollo_bridge.live.connection import Connection, exchange
from apollo_bridge.live.startup import RUNNING_BRIDGE, no_bridge
from apollo_bridge.schema.channels import POSE
from evita_ros.errors import InputError, SetupError, StoppedError
from evita_ros.formats.apollo_map import BASE_MAPS
from evita_ros.simulation.apollo.settings import FleetSettings

_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)
# An instance is given up at so many in a row. A fault on the way may be the scenario's doing, so
# one that has driven before gets more rope.
_MOST_FAILED_STARTS = 2
_MOST_FAULTS, _MOST_FAULTS_ONCE_PROVEN = 6, 20
_POLL = 0.05  # s; a signal handler sets `stop`, and cannot wake a wait


@dataclass(slots=True)
class _History:
    is_due_to_start: bool = True
    has_driven: bool = False
    faults: int = 0
    faults_in_a_row: int = 0
    failed_starts_in_a_row: int = 0
    cause: str = ""

    @property
    def is_given_up(self) -> bool:
        most = _MOST_FAULTS_ONCE_PROVEN if self.has_driven else _MOST_FAULTS
        return self.failed_starts_in_a_row >= _MOST_FAILED_STARTS or self.faults_in_a_row >= most


class Fleet:
    """`logs` has, by name, what each instance had logged at its latest fault."""

    def __init__(self, instances: Sequence[Instance], stop: threading.Event) -> None:
        self._histories = {each: _History() for each in instances}
        self._pool, self._stop = ThreadPoolExecutor(len(instances), "apollo"), stop
        self.logs: dict[str, str] = {}

    @property
    def working(self) -> list[Instance]:
        return [each for each, history in self._histories.items() if not history.is_given_up]

    @property
    def given_up(self) -> dict[str, str]:
        """The last cause for each, by name."""
        return {each.name: past.cause for each, past in self._histories.items() if past.is_given_up}

    @property
    def notes(self) -> list[str]:
        return [
            f"Instance {each.name} failed {'once' if past.faults == 1 else f'{past.faults} times'}"
            + " and was given up" * past.is_given_up
            + f". The last cause: {past.cause}"
            for each, past in self._histories.items()
            if past.faults
        ]

    def room(self, least: int) -> int:
        count = len(self.working)
        if count < least:
            raise SetupError(
                f"too few Apollo instances: {count} of {len(self._histories)} work, and the "
                f"scenario needs {least}"
                + "".join(f"\n{name}: {cause}" for name, cause in self.given_up.items())
            )
        return count

    def start(self) -> None:
        """Starts those that are new or have failed, until each runs or is given up."""
        while due := [each for each in self.working if self._histories[each].is_due_to_start]:
            for each in due:
                self._histories[each].is_due_to_start = False
            self._in_parallel(due, lambda each: each.start())

    def call_the_roll(self) -> None:
        """Gives up at once each bridge that is not there, and that no reset would bring back."""
        fixed = [each for each in self.working if not each.can_reset]
        calls = {
            each: Connection(each.reset(StartPose(0, 0, 0)), lambda *_: None, reads=[POSE])
            for each in fixed
        }
        deadline = time.monotonic() + RUNNING_BRIDGE
        while not all(call.is_up for call in calls.values()) and time.monotonic() < deadline:
            exchange(calls.values(), time.monotonic() + _POLL)
        for each, call in calls.items():
            if not call.is_up:
                self._histories[each].failed_starts_in_a_row = _MOST_FAILED_STARTS
                self.blame(each, no_bridge(call), came_up=False)
            call.close()

    def reset(self, poses: Mapping[Instance, StartPose]) -> dict[Instance, Address]:
        """Raises the InstanceError of one that failed, which has been blamed."""
        addresses, errors = self._in_parallel(list(poses), lambda each: each.reset(poses[each]))
        if errors:
            raise errors[0]
        return addresses

    def blame(self, instance: Instance, cause: str, *, came_up: bool) -> None:
        past = self._histories[instance]
        past.faults += 1
        past.faults_in_a_row += 1
        past.failed_starts_in_a_row = 0 if came_up else past.failed_starts_in_a_row + 1
        past.cause, past.is_due_to_start = cause, True
        fate = "is given up" if past.is_given_up else "failed, and is tried again"
        _log.warning("Instance %s %s: %s", instance.name, fate, cause)
        # The next reset wipes its log.
        if log := instance.logs():
            self.logs[instance.name] = log
        if past.is_given_up:
            instance.close()

    def note_start(self, instance: Instance) -> None:
        self._histories[instance].failed_starts_in_a_row = 0

    def note_drive(self, instance: Instance) -> None:
        past = self._histories[instance]
        past.has_driven, past.faults_in_a_row, past.failed_starts_in_a_row = True, 0, 0

    def close(self) -> None:
        with _uninterrupted(), ThreadPoolExecutor(len(self._histories)) as closers:
            for each in self._histories:
                closers.submit(each.close)
        self._pool.shutdown()

    def _in_parallel(
        self, instances: Sequence[Instance], action: Callable[[Instance], _Result]
    ) -> tuple[dict[Instance, _Result], list[InstanceError]]:
        futures = {each: self._pool.submit(action, each) for each in instances}
        while wait(futures.values(), _POLL).not_done:
            if self._stop.is_set():
                raise StoppedError
        results, errors = {}, []
        for instance, future in futures.items():
            try:
                results[instance] = future.result()
            except InstanceError as error:
                self.blame(instance, error.cause, came_up=False)
                errors.append(error)
        return results, errors


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """An impatient second Ctrl-C would leave containers behind. Each command has a deadline."""
    is_main = threading.current_thread() is threading.main_thread()
    with contextlib.ExitStack() as restore:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ():
            restore.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield


@contextlib.contextmanager
def open_fleet(
    settings: FleetSettings, preset: Preset, map_path: Path, stop: threading.Event
) -> Iterator[Fleet]:
    with contextlib.closing(Fleet(_instances(settings, preset, map_path), stop)) as fleet:
        fleet.start()
        yield fleet


def _instances(settings: FleetSettings, preset: Preset, map_path: Path) -> Sequence[Instance]:
    try:
        if settings.apollo:
            addresses = settings.apollo.split(",")[: settings.fleet_size]
            return [AttachedInstance(Address.parse(a), settings.apollo_reset) for a in addresses]
        if settings.apollo_checkout:
            checkout = Path(settings.apollo_checkout)
            return containers(
                preset, checkout, settings.fleet_size, _map_folder(settings, map_path)
            )
    except (ApolloDataError, ValueError) as error:
        raise InputError(str(error)) from error
    raise InputError(
        "the apollo backend needs instances: give running bridges as apollo (HOST:PORT,HOST:PORT), "
        "or a built checkout to start containers from as apollo_checkout"
    )


def _map_folder(settings: FleetSettings, map_path: Path) -> Path:
    """Exports and campaigns have a copy of the map, without the files that routing needs."""
    folder = Path(settings.apollo_map) if settings.apollo_map else map_path.parent
    own = [folder / name for name in BASE_MAPS if (folder / name).is_file()]
    if not any(filecmp.cmp(each, map_path, shallow=False) for each in own):
        cause = f"another map than {map_path}" if own else "no base_map"
        raise InputError(f"{folder} has {cause}; set apollo_map to Apollo's folder of that map")
    return folder
