"""The one place that takes Ctrl-C, SIGTERM and the closing of the terminal."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FrameType
from typing import TypeAlias

Handler: TypeAlias = Callable[[int, FrameType | None], object] | int | None
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def take_signals(handler: Handler, numbers: Iterable[int] = _STOPPING) -> dict[int, Handler]:
    """Returns the handlers that it replaced.

    Only the main thread can replace any. A hang-up that is ignored, as under nohup, stays so.
    """
    if threading.current_thread() is not threading.main_thread():
        return {}
    is_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    taken = (number for number in numbers if not (is_nohup and number == signal.SIGHUP))
    return {number: signal.signal(number, handler) for number in taken}


def _restore(handlers: Mapping[int, Handler]) -> None:
    for number, handler in handlers.items():
        signal.signal(number, handler)


@contextlib.contextmanager
def _on_first_signal(action: Callable[[], None]) -> Iterator[None]:
    """A second signal is not caught."""
    previous: dict[int, Handler] = {}

    def act(*_: object) -> None:
        # A closed terminal sends SIGHUP twice, by the shell and by the kernel, with no impatience.
        _restore(previous | {signal.SIGHUP: signal.SIG_IGN})
        action()

    try:
        previous |= take_signals(act)
        yield
    finally:
        _restore(previous)


@contextlib.contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """The first signal asks for a clean stop."""
    stop = threading.Event()
    with _on_first_signal(stop.set):
        yield stop


def interrupt_on_signal() -> contextlib.AbstractContextManager[None]:
    """Every signal acts as Ctrl-C, so that workers and containers are ended on the way out."""

    def interrupt() -> None:
        raise KeyboardInterrupt

    return _on_first_signal(interrupt)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """For clearing up that has a deadline, which an impatient second Ctrl-C must not cut short."""
    previous = take_signals(signal.SIG_IGN)
    try:
        yield
    finally:
        _restore(previous)
