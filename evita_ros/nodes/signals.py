"""Turns Ctrl-C, SIGTERM and the closing of the terminal into a request to stop."""

import os
import signal
import threading
from collections.abc import Callable
from types import FrameType

from evita_ros.nodes.catalog import LAUNCHER_VARIABLE

_LAUNCHER_CHECK_SECONDS = 0.5


def stop_on_signals() -> threading.Event:
    """An event that any of them sets, for the rest of the process's life.

    A launch stops its nodes in order, with SIGTERM, so they ignore the signals that a terminal
    sends to all at once. They also stop when that launch is gone.
    """
    stop = threading.Event()

    def request_stop(_number: int, _frame: FrameType | None) -> None:
        # Ctrl-C can come twice, from the terminal and from the launcher. The second is dropped.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        # The interrupted thread may hold the event's lock, and would wait for itself.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGTERM, request_stop)
    if launcher := os.environ.pop(LAUNCHER_VARIABLE, None):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        threading.Thread(target=_stop_if_orphaned, args=(int(launcher), stop), daemon=True).start()
    else:
        signal.signal(signal.SIGINT, request_stop)
        on_hang_up(request_stop)
    return stop


def on_hang_up(handler: Callable[[int, FrameType | None], object]) -> None:
    """Unless it is ignored, as under nohup."""
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, handler)


def _stop_if_orphaned(launcher: int, stop: threading.Event) -> None:
    while os.getppid() == launcher:
        if stop.wait(_LAUNCHER_CHECK_SECONDS):
            return
    stop.set()
