"""Turns Ctrl-C and SIGTERM into a request to stop."""

import signal
import threading
from types import FrameType


def stop_on_signals() -> threading.Event:
    """An event that either signal sets, for the rest of the process's life."""
    stop = threading.Event()

    def request_stop(_number: int, _frame: FrameType | None) -> None:
        # Ctrl-C can come twice, from the terminal and from the launcher. The second is dropped.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        stop.set()

    signal.signal(signal.SIGINT, request_stop)
    signal.signal(signal.SIGTERM, request_stop)
    return stop
