"""One life of one worker process, seen from outside."""

import contextlib
import functools
import math
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NamedTuple

from evita_ros import user_code
from evita_ros.errors import StoppedError
from evita_ros.planners import fate
from evita_ros.planners.deadline import LOADING, CallClock, Turn
from evita_ros.run.isolation.journal import CrashDump, Files, last_words
from evita_ros.run.isolation.memory import is_exhausting_memory

_REAPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("reaper.py")))
_POLL_SECONDS = 0.1
_LAST_WORDS_SECONDS = 2.0
_LEAVING_SECONDS = 5.0
_LEAST_LOADING_SECONDS, _LOADING_TIMEOUTS = 60.0, 10
_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP)
STOP_GRACE_SECONDS = 2.0
ONE_THREAD: Mapping[str, str] = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""For workers that already fill the cores."""


class Timeout(NamedTuple):
    """For one call, and what the user sets it by."""

    seconds: float
    setting: str

    def of(self, turn: Turn) -> float:
        loading = max(_LEAST_LOADING_SECONDS, _LOADING_TIMEOUTS * self.seconds)
        return loading if turn.step == LOADING else self.seconds


NO_TIMEOUT = Timeout(math.inf, "")


class DiedError(Exception):
    """`turn` is None outside a user's code. `reason` goes on from that code's name."""

    def __init__(
        self, reason: str, turn: Turn | None, dump: CrashDump, status: int, *, is_late: bool
    ) -> None:
        hint = ", perhaps for lack of memory" if status == -signal.SIGKILL and not is_late else ""
        super().__init__(reason + hint + last_words(dump.printed))
        self.reason, self.turn, self.dump, self.is_late = reason, turn, dump, is_late
        self.may_be_chance = is_late or status in _FROM_OUTSIDE


def giving_up(stop: threading.Event | None, grace: float) -> Callable[[], bool]:
    """For one piece of work: whether it has gone on for `grace` seconds under a stop."""
    deadline = math.inf

    def is_given_up() -> bool:
        nonlocal deadline
        if stop and stop.is_set():
            deadline = min(deadline, time.monotonic() + grace)
        return time.monotonic() >= deadline

    return is_given_up


class WorkerProcess:
    """It runs `serve` of `module`. `defaults` are variables that the environment may overrule."""

    def __init__(self, module: str, defaults: Mapping[str, str]) -> None:
        self._timeout_for: Callable[[Turn], Timeout] = lambda _: NO_TIMEOUT
        self.has_job = self.is_loaded = False
        self._files = Files.create()
        self._clock = CallClock(self._files.clock_memory())
        self._socket, theirs = Pipe()
        self._next_check = 0.0
        descriptors = (theirs.fileno(), *self._files)
        # PYTHONPATH would reach any other Python that a planner starts.
        program = (
            f"import sys; sys.path[:] = {[*map(str, sys.path)]!a}\n"
            "from evita_ros.core.collector import loading\n"
            f"with loading(): from {__package__}.child import main; from {module} import serve\n"
            "main(serve)"
        )
        with theirs:
            self._reaper = subprocess.Popen(
                [*_REAPER, sys.executable, "-P", "-u", "-c", program, *map(str, descriptors)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=descriptors,
                process_group=0,  # deaf to Ctrl-C: the command decides how to stop
                env={"PYTHONBREAKPOINT": "0", **defaults, **os.environ, "PYTHONHASHSEED": "0"},
            )
        assert self._reaper.stdin
        assert self._reaper.stdout
        self._lifeline, self._reports = self._reaper.stdin, self._reaper.stdout
        self._status = 0

    @functools.cached_property
    def _pid(self) -> int | None:
        return int(self._reports.readline() or 0) or None

    @property
    def is_alive(self) -> bool:
        return self._reaper.poll() is None

    def take_output(self) -> bytes:
        return self._files.take_output()

    def assign(self, job: object, timeout_for: Callable[[Turn], Timeout]) -> None:
        """The first message, which it answers once it is loaded."""
        if not self.has_job:
            self.has_job, self._timeout_for = True, timeout_for
            self.send(job)

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` says why
            self._socket.send_bytes(pickle.dumps(message, 5))  # which keeps an array read-only

    def receive(self, is_given_up: Callable[[], bool]) -> Any:
        """Raises DiedError, or StoppedError."""
        with contextlib.suppress(EOFError, OSError):
            while True:
                if is_given_up():
                    raise StoppedError
                self._check()
                if self._socket.poll(_POLL_SECONDS) or not self.is_alive:
                    break
            if self._socket.poll():
                return self._socket.recv()
        raise self._died(late=None)

    def _check(self) -> None:
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + _POLL_SECONDS
        self._files.curb_output()
        if (turn := self._clock.turn) and self._clock.seconds > self._timeout_for(turn).of(turn):
            self._signal(fate.LATE)  # it writes its traceback, and dies
            raise self._died(late=turn)
        if self._pid and is_exhausting_memory(self._pid):
            self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        if self._pid and self.is_alive:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, number)

    def _died(self, late: Turn | None) -> DiedError:
        self._end(_LAST_WORDS_SECONDS)
        status, turn, dump = self._status, self._clock.turn, self._files.crash_dump()
        if late:
            timeout = self._timeout_for(late)
            reason = f"gave no answer within {timeout.of(late):g} s ({timeout.setting})"
            turn = late if turn and turn.who == late.who else None  # it may just have answered
        elif status < 0:
            name = signal.strsignal(-status) or ""
            reason = f"died of signal {-status}, {name.lower()}"
        else:
            reason = f"ended its process with status {status}"
        reason += _place(dump.traceback)
        return DiedError(reason, turn, dump, status, is_late=bool(late))

    def dismiss(self) -> None:
        """An idle one then exits by itself."""
        self._socket.close()

    def close(self, *, at_once: bool) -> None:
        """Returns once it and all that it has started have ended."""
        self.dismiss()
        self._end(0 if at_once or not self.is_loaded else _LEAVING_SECONDS)
        self._files.close()

    def _end(self, patience: float) -> None:
        if self._reports.closed:
            return
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._reaper.wait(patience)
        finally:
            self._lifeline.close()
        self._reaper.wait()
        with self._reports:
            pid, status = self._pid, self._reports.readline()
        self._status = int(status or self._reaper.returncode)
        if pid and not status:  # the reaper was killed
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)


def _place(traceback: str) -> str:
    """From faulthandler's text, which has the innermost call first."""
    stack = traceback.partition("Current thread")[2].partition("\n\n")[0]
    return user_code.blamed(re.findall(r'File "(.*)", line (\d+)', stack))
