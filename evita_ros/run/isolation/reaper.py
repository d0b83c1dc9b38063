"""Runs a worker, and leaves nothing of it behind: `python THIS_FILE WORD...`.

Whatever the worker starts falls to this process when it is orphaned, also from a session of its
own. All is ended once the worker has ended, or standard input has, which it does with the
supervisor's process however that ends. A thread could not do this while compiled code hangs.

It writes two lines: the worker's pid, and at the very end its status. The descriptors that it
inherits are the worker's. It needs only the standard library.
"""

import contextlib
import ctypes
import os
import select
import signal
import sys
import time
from pathlib import Path

_SET_CHILD_SUBREAPER = 36
_POLL = 0.01  # s
_GRACE = 1.0  # s in which a ROS 2 planner's reaper removes its node's shared memory
_KILLING = 5.0  # s; another user's process, as under sudo, cannot be killed at all


def adopt_orphans() -> None:
    """And outlive the signals that end them. A handler, unlike a mask, is not inherited."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def descendants(parent: int | None = None) -> list[int]:
    """By default, this process's."""
    found = [parent or os.getpid()]
    for pid in found:
        with contextlib.suppress(OSError):  # it has just ended
            for thread in Path(f"/proc/{pid}/task").iterdir():
                with contextlib.suppress(OSError):
                    found += map(int, (thread / "children").read_bytes().split())
    return found[1:]


def end_descendants(request: int, grace: float) -> None:
    """They get the signal `request`, and are killed after `grace` seconds."""
    _signal_all(request if grace else signal.SIGKILL)
    deadline = time.monotonic() + grace
    while _has_children() and time.monotonic() < deadline + _KILLING:
        time.sleep(_POLL)
        if time.monotonic() > deadline:
            _signal_all(signal.SIGKILL)


def _has_children() -> bool:
    """Reaps those that have ended."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _signal_all(number: int) -> None:
    for pid in descendants():
        with contextlib.suppress(OSError):
            os.kill(pid, number)


def _report(number: int) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(1, b"%d\n" % number)


def _start(words: list[str]) -> int:
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1)]
    worker = os.posix_spawn(words[0], words, os.environ, file_actions=quiet, setpgroup=0)
    for word in filter(str.isdecimal, words):  # or the supervisor would not see its socket close
        os.close(int(word))
    return worker


def _status_of(worker: int) -> int | None:
    """None if the supervisor lets go first. Orphans that end meanwhile are reaped."""
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == worker:
            return status
        if not pid:
            if 0 in select.select([0, woken], [], [])[0]:
                return None
            os.read(woken, 4096)


def main(words: list[str]) -> None:
    adopt_orphans()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, no status would be kept
    worker = _start(words)
    _report(worker)
    status = _status_of(worker)
    with contextlib.suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    if status is None:
        os.kill(worker, signal.SIGKILL)  # a planner may have taken it out of its group
        status = os.waitpid(worker, 0)[1]
    end_descendants(signal.SIGTERM, _GRACE)
    _report(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    main(sys.argv[1:])
