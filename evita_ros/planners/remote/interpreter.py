"""A guest process, seen from home."""

import contextlib
import faulthandler
import os
import pickle
import resource
import signal
import subprocess
import weakref
from pathlib import Path
from typing import Any, NoReturn

from evita_ros.core.paths import path_along
from evita_ros.errors import InputError
from evita_ros.planners import fate
from evita_ros.planners.calls import CallError
from evita_ros.planners.remote.environment import environment_for
from evita_ros.planners.remote.wire import RAISED, RETURNED, Channel

OLDEST_PYTHON = (3, 10)
_LEAVING_SECONDS = 3.0
# Any Python can run this, and so say which it is. A file in the user's folder must hide no module.
_PROGRAM = f"""\
import sys
sys.path[:] = filter(None, sys.path)
import os, runpy
os.write(int(sys.argv[2]), bytearray(sys.version_info[:2]))
if sys.version_info >= {OLDEST_PYTHON}:
    runpy.run_path({str(Path(__file__).with_name("boot.py"))!a}, run_name="__main__")
"""
_running = weakref.WeakValueDictionary[str, "Interpreter"]()
_shared: list[int] = []


def share_fate(clock: int, traceback: int) -> None:
    """For a worker, with its descriptors. It then dies as a guest does, and with that one's stack.

    So its supervisor treats a guest's crash, kill or hang like those of any planner.
    """
    _shared[:] = clock, traceback


def interpreter_at(python: str) -> "Interpreter":
    """One for all planners that name it, for as long as any is loaded. Raises InputError."""
    if not (found := _running.get(python)) or found.has_ended:
        found = _running[python] = Interpreter(python)
    return found


def seed_guests(seed: int) -> None:
    for interpreter in _running.values():
        interpreter.seed = seed


class Interpreter:
    """`seed` is for its global generators, and goes with the next planner that it makes."""

    def __init__(self, python: str) -> None:
        self.seed: int | None = None
        self.is_busy = False
        (incoming, its_outgoing), (its_incoming, outgoing) = os.pipe(), os.pipe()
        self._channel = Channel(incoming, outgoing)
        descriptors = its_incoming, its_outgoing, *_shared
        try:
            self.process = subprocess.Popen(
                [python, "-u", "-c", _PROGRAM, *map(str, descriptors)],
                pass_fds=descriptors,
                env=environment_for(python),
            )
        except (OSError, ValueError) as error:
            self._channel.close()
            raise InputError(f"planner_python: {python} {_why_not(python, error)}") from error
        finally:
            os.close(its_incoming)
            os.close(its_outgoing)
        end = weakref.finalize(self, _end, self.process, self._channel)
        if problem := self._problem():
            end()
            raise InputError(f"planner_python: {python} {problem}")
        if _shared:
            _pass_on_lateness()

    def _problem(self) -> str | None:
        reader = self._channel.reader
        if len(version := tuple(reader.read(2))) < 2:
            return f"is no Python that works: it ended with status {self.process.wait()}"
        if version < OLDEST_PYTHON:
            found, oldest = (".".join(map(str, each)) for each in (version, OLDEST_PYTHON))
            return f"is Python {found}, but a planner needs {oldest} or newer"
        if cause := reader.readline().decode().strip():
            return f"cannot import numpy, which a planner needs there ({cause})"
        try:
            self._channel.receive()
        except EOFError:
            return f"could not start: it ended with status {self.process.wait()}"
        return None

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def call(self, *message: object) -> Any:
        """Answers the guest's queries until it returns. Raises CallError, or what it raised."""
        channel, data = self._channel, self._channel.encoded(message)
        if self.is_busy:  # a call was interrupted, and its answer would be taken for this one's
            self.process.kill()
            self._follow()
        self.is_busy = True
        while True:
            try:
                data = channel.exchange(data)
            except EOFError:
                self._follow()
            try:
                name, *arguments = pickle.loads(data)
                if name in (RETURNED, RAISED):
                    break
                data = channel.encoded((RETURNED, getattr(self, f"_on_{name}")(*arguments)))
            except Exception as error:  # noqa: BLE001 - the planner gets it, as it would at home
                data = channel.encoded((RAISED, error))
        self.is_busy = False
        if name == RAISED:
            raise arguments[0]
        return arguments[0]

    def _on_call(self, handle: int, method: str, arguments: Any, options: Any) -> object:
        return getattr(self._channel.lent[handle], method)(*arguments, **options)

    def _on_get(self, handle: int, member: str) -> object:
        return getattr(self._channel.lent[handle], member)

    def _on_path(self, road: int, lanes: tuple[int, ...]) -> object:
        return path_along(self._channel.lent[road], lanes)

    def _on_keep(self, handles: list[int]) -> None:
        self._channel.lent = {handle: self._channel.lent[handle] for handle in handles}

    def _follow(self) -> NoReturn:
        status = self.process.wait()
        if not _shared:
            cause = f"its interpreter ended with status {status}"
            raise CallError(f"gave no answer, as {cause}", cause)
        if status < 0:
            _die_of(-status)
        os._exit(status)


def _why_not(python: str, error: Exception) -> str:
    if os.path.isdir(python):  # noqa: PTH112 - Path's may raise
        return "is a folder; name the interpreter in it, such as bin/python"
    return f"cannot be run: {getattr(error, 'strerror', error)}"


def _end(process: subprocess.Popen[bytes], channel: Channel) -> None:
    channel.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_LEAVING_SECONDS)
    process.kill()
    process.wait()


def _die_of(number: int) -> None:
    """With neither a stack nor a core of its own, as the guest's are the ones that tell."""
    faulthandler.disable()
    faulthandler.unregister(fate.LATE)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _pass_on_lateness() -> None:
    """This process still writes its own stack first, as a planner at home may be the late one."""
    traceback = _shared[1]

    def pass_on(*_: object) -> None:
        if not (busy := [each for each in _running.values() if each.is_busy]):
            _die_of(fate.LATE)
        os.ftruncate(traceback, 0)
        busy[0].process.send_signal(fate.LATE)

    faulthandler.unregister(fate.LATE)
    signal.signal(fate.LATE, pass_on)
    fate.trace_deaths(traceback)
