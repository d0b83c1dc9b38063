"""One life of one worker process, seen from outside."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from multiprocessing import Pipe
from typing import Any

from evita_ros import user_code
from evita_ros.campaign.isolation.journal import Files, last_words
from evita_ros.campaign.isolation.orders import LOADING, Death, Job
from evita_ros.errors import StoppedError
from evita_ros.planners.deadline import CallClock

_WORK = f"from {__package__}.worker import main; main()"
_POLL_SECONDS = 0.1
_LAST_WORDS_SECONDS = 2.0
_LEAVING_SECONDS = 5.0
_LEAST_LOADING_SECONDS, _LOADING_TIMEOUTS = 60.0, 10
# A thread could not do this while a planner hangs in compiled code. The pipe closes with our
# process, however that ends, and the whole group goes: the worker, and what its planners started.
_UNDERTAKER = ("/bin/sh", "-c", "trap '' INT TERM HUP; read -r line; kill -KILL 0")
_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP)
_DEFAULTS = {
    "OMP_NUM_THREADS": "1",  # the workers already fill the cores
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONBREAKPOINT": "0",
}


class DiedError(Exception):
    """`death` is None outside a planner's call. It `may_be_chance` if the machine could do it."""

    def __init__(self, text: str, death: Death | None, *, may_be_chance: bool) -> None:
        super().__init__(text)
        self.death, self.may_be_chance = death, may_be_chance


class WorkerProcess:
    """A wait for it raises StoppedError once it `is_closing`."""

    def __init__(self, job: Job, is_closing: Callable[[], bool]) -> None:
        self._job, self._is_closing = job, is_closing
        self.is_loaded = False
        self._files = Files.create()
        self._clock = CallClock(self._files.clock_memory())
        self._socket, theirs = Pipe()
        quiet = subprocess.DEVNULL
        # In a group of its own it is deaf to Ctrl-C: the campaign decides how to stop.
        self._undertaker = subprocess.Popen(
            _UNDERTAKER, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
        )
        descriptors = (theirs.fileno(), *self._files)
        # PYTHONPATH would reach any other Python that a planner starts.
        program = f"import sys; sys.path[:] = {[*map(str, sys.path)]!a}; {_WORK}"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", program, *map(str, descriptors)],
                stdin=quiet,
                stdout=quiet,
                pass_fds=descriptors,
                process_group=self._undertaker.pid,
                env={**_DEFAULTS, **os.environ, "PYTHONHASHSEED": "0"},
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` says why
            self._socket.send(message)

    def receive(self) -> Any:
        """Raises DiedError."""
        with contextlib.suppress(EOFError, OSError):
            while not self._socket.poll(_POLL_SECONDS) and self.is_alive:
                if self._is_closing():
                    raise StoppedError
                self._files.curb_output()
                if (vehicle := self._clock.vehicle) and self._clock.seconds > self._limit(vehicle):
                    self._process.send_signal(signal.SIGUSR1)  # it writes its traceback, and dies
                    raise self._died(late=vehicle)
            if self._socket.poll():
                return self._socket.recv()
        raise self._died(late=None)

    def _limit(self, vehicle: int) -> float:
        timeout = self._job.planner_timeout
        loading = max(_LEAST_LOADING_SECONDS, _LOADING_TIMEOUTS * timeout)
        return loading if vehicle == LOADING else timeout

    def _died(self, late: int | None) -> DiedError:
        self._end(_LAST_WORDS_SECONDS)
        status, vehicle, remains = (
            self._process.returncode,
            self._clock.vehicle,
            self._files.remains(),
        )
        if late:
            reason = f"gave no answer within {self._limit(late):g} s (planner_timeout)"
        elif status < 0:
            name = signal.strsignal(-status) or ""
            reason = f"died of signal {-status}, {name.lower()}"
        else:
            reason = f"ended its process with status {status}"
        reason += _place(remains.traceback)
        return DiedError(
            reason + last_words(remains.printed),
            Death(vehicle, reason, remains) if vehicle and late in (None, vehicle) else None,
            may_be_chance=bool(late) or status in _FROM_OUTSIDE,
        )

    def dismiss(self) -> None:
        """An idle one then exits by itself."""
        self._socket.close()

    def close(self, *, at_once: bool) -> None:
        self.dismiss()
        self._end(0 if at_once or not self.is_loaded else _LEAVING_SECONDS)
        self._files.close()

    def _end(self, patience: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        if self._undertaker.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._undertaker.pid, signal.SIGKILL)
            self._undertaker.communicate()
        self._process.kill()  # a planner may have taken it out of the group
        self._process.wait()


def _place(traceback: str) -> str:
    """From faulthandler's text, which has the innermost call first."""
    stack = traceback.partition("Current thread")[2].partition("\n\n")[0]
    return user_code.blamed(re.findall(r'File "(.*)", line (\d+)', stack))
