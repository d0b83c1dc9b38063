"""Ending a child process that does not end by itself."""

import contextlib
import os
import signal
import subprocess

_DYING = 5.0  # s; another user's process, as under sudo, cannot be killed at all


def wait_or_kill(process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Whether it ended by itself. If not, it is killed, with its process group if it leads one.

    What it leaves running when it ends by itself is meant to stay, as a reset command's modules.
    """
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            process.kill()
            process.wait(_DYING)
        return False
    return True
