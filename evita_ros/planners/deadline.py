"""The clock that users' code is timed on, in memory that a supervisor can share."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

SIZE = 24  # bytes
LOADING = -1
"""In a step's place, while code is imported and its objects are made."""
_WHO, _SINCE, _STEP = range(3)


class Turn(NamedTuple):
    """`who` is a vehicle's id for its planner. Other code has another number that is not 0."""

    who: int
    step: int


class CallClock:
    """Whose code is being called, and since when."""

    def __init__(self, memory: Any) -> None:
        self._slots = memoryview(memory).cast("d")
        self._pauses = 0

    def start(self, who: int, step: int = 0) -> None:
        self._slots[_SINCE] = time.monotonic()
        self._slots[_STEP] = step
        self._slots[_WHO] = who

    def stop(self) -> None:
        self._slots[_WHO] = 0

    def pause(self) -> None:
        self._pauses += 1
        self._slots[_SINCE] = math.inf

    def restart(self) -> None:
        self._pauses -= 1
        if not self._pauses:
            self._slots[_SINCE] = time.monotonic()

    @property
    def turn(self) -> Turn | None:
        who = int(self._slots[_WHO])
        return Turn(who, int(self._slots[_STEP])) if who else None

    @property
    def seconds(self) -> float:
        return max(time.monotonic() - self._slots[_SINCE], 0.0) if self.turn else 0.0


_clock = CallClock(bytearray(SIZE))


def share_clock(memory: Any) -> CallClock:
    """From now on this process's clock. numba's compiling, ours or a planner's, does not count."""
    global _clock  # noqa: PLW0603 - a planner's code has no other way to reach it
    from numba.core import event

    class PausedWhileCompiling(event.Listener):
        def on_start(self, _event: object) -> None:
            _clock.pause()

        def on_end(self, _event: object) -> None:
            _clock.restart()

    _clock = CallClock(memory)
    event.register("numba:compiler_lock", PausedWhileCompiling())  # type: ignore[no-untyped-call]
    return _clock


def is_timed() -> bool:
    """Whether the present call has a deadline, which with --debug none has."""
    return _clock.turn is not None


@contextlib.contextmanager
def timed(who: int, step: int) -> Iterator[None]:
    _clock.start(who, step)
    try:
        yield
    finally:
        _clock.stop()


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """For slow set-up with a limit of its own. The call's time starts anew afterwards."""
    _clock.pause()
    try:
        yield
    finally:
        _clock.restart()
