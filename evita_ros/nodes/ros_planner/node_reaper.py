"""Runs a planner node's command, and leaves nothing of it behind: `python THIS_FILE WORD...`.

The command runs in the caller's process group. This script steps out of that group, so that it
can still clear up once the group has been killed. It needs only the standard library.

It writes JSON lines: `pid` or `error`, and then `status` when the command has ended. What the
command prints goes to standard error. A byte on standard input, or its end, stops the command.
"""

import contextlib
import fcntl
import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3]))  # as a script, it runs with no site-packages
from evita_ros.run.isolation import reaper

_POLL = 0.05  # s
_GRACE = 2.0  # s, from SIGINT to SIGKILL
_SHARED_MEMORY = Path("/dev/shm")
_SEGMENT_LOCK = re.compile(r"/dev/shm/fast(dds|rtps)_\w+_el")


def _report(**facts: object) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(1, json.dumps(facts).encode() + b"\n")


class _Segments:
    """Fast DDS gives each process a file of shared memory, which stays if that is killed."""

    def __init__(self, caller: int) -> None:
        self._locks: set[Path] = set()
        self._changed: int | None = None
        self._note_those_of(caller)

    def note(self) -> None:
        with contextlib.suppress(OSError):
            changed = _SHARED_MEMORY.stat().st_mtime_ns
            # Two changes within one tick of the kernel's clock get the same time.
            is_settled = time.time_ns() - changed > _POLL / 5 * 1e9
            if changed != self._changed:
                self._changed = changed if is_settled else None
                for pid in reaper.descendants():
                    self._note_those_of(pid)

    def _note_those_of(self, pid: int) -> None:
        with contextlib.suppress(OSError):
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if _SEGMENT_LOCK.fullmatch(str(file := descriptor.readlink())):
                        self._locks.add(file)

    def remove_abandoned(self) -> None:
        for lock in self._locks:
            with contextlib.suppress(OSError), lock.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # a living owner holds it
                name = lock.name.removesuffix("_el")
                for each in (name, f"sem.{name}_mutex", lock.name):
                    (_SHARED_MEMORY / each).unlink(missing_ok=True)


def _start(words: list[str]) -> "subprocess.Popen[bytes]":
    group = os.getpgrp()
    os.setpgid(0, 0)
    reaper.adopt_orphans()  # `ros2 run` and `ros2 launch` have children
    return subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=2, process_group=group)


def main(words: list[str]) -> None:
    caller = os.getppid()
    try:
        command = _start(words)
    except OSError as error:
        _report(error=error.strerror)
        return
    _report(pid=command.pid)
    segments = _Segments(caller)
    while not select.select([0], [], [], _POLL)[0]:
        segments.note()
        if command.returncode is None and command.poll() is not None:
            reaper.end_descendants(signal.SIGINT, 0.0)
            segments.remove_abandoned()
            _report(status=command.returncode)
    segments.note()
    is_asked = bool(os.read(0, 1))
    reaper.end_descendants(signal.SIGINT, _GRACE if is_asked else 0.0)
    deadline = time.monotonic() + _GRACE
    while not is_asked and os.getppid() == caller and time.monotonic() < deadline:
        time.sleep(_POLL / 5)  # the caller is dying, and may still hold its own segment
    segments.remove_abandoned()


if __name__ == "__main__":
    main(sys.argv[1:])
