"""When a node stops: on a signal of its own, or with the launch that started it."""

import os
import signal
import threading
from types import FrameType

from evita_ros.interrupts import take_signals
from evita_ros.nodes.catalog import LAUNCHER_VARIABLE

_LAUNCHER_CHECK_SECONDS = 0.5


def stop_on_signals() -> threading.Event:
    """An event that a signal sets, for the rest of the process's life.

    A launch stops its nodes in order, with SIGTERM, so they ignore the signals that a terminal
    sends to all at once. They also stop when that launch is gone.
    """
    stop = threading.Event()

    def request_stop(_number: int, _frame: FrameType | None) -> None:
        # Ctrl-C can come twice, from the terminal and from the launcher. The second is dropped.
        take_signals(signal.SIG_IGN, [signal.SIGINT])
        # The interrupted thread may hold the event's lock, and would wait for itself.
        threading.Thread(target=stop.set).start()

    if launcher := os.environ.pop(LAUNCHER_VARIABLE, None):
        take_signals(request_stop, [signal.SIGTERM])
        take_signals(signal.SIG_IGN, [signal.SIGINT, signal.SIGHUP])
        threading.Thread(target=_stop_if_orphaned, args=(int(launcher), stop), daemon=True).start()
    else:
        take_signals(request_stop)
    return stop


def _stop_if_orphaned(launcher: int, stop: threading.Event) -> None:
    while os.getppid() == launcher:
        if stop.wait(_LAUNCHER_CHECK_SECONDS):
            return
    stop.set()
