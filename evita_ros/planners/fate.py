"""How a process that runs users' code ends: with its parent, and saying where it was."""

import ctypes
import faulthandler
import signal
import sys

_SET_PARENT_DEATH_SIGNAL = 1
LATE = signal.SIGUSR1
"""Sent to a process whose call has passed its deadline."""


def end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)


def trace_deaths(descriptor: int) -> None:
    """Of a crash, and of LATE, the stack is written there."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.enable(descriptor)
    faulthandler.register(LATE, descriptor, chain=True)
