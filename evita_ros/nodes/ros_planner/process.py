"""A planner node's process: what it prints, and how it ended."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from evita_ros.errors import SetupError

_REAPER = str(Path(__file__).with_name("node_reaper.py"))
_CHUNK = 1 << 20  # bytes; more than a pipe holds
_TAIL_BYTES, _TAIL_LINES = 4000, 20
_PLAIN_AND_AT_ONCE = {"PYTHONUNBUFFERED": "1", "RCUTILS_COLORIZED_OUTPUT": "0"}


class NodeProcess:
    def __init__(self, words: Sequence[str], environment: Mapping[str, str]) -> None:
        self._output, theirs = os.pipe()
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", _REAPER, *words],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=theirs,
            env={**environment, **_PLAIN_AND_AT_ONCE},
        )
        os.close(theirs)
        assert self._reaper.stdin
        assert self._reaper.stdout
        self._requests, self._reports = self._reaper.stdin, self._reaper.stdout
        self._tail = b""
        self._ending: str | None = None
        report = json.loads(self._reports.readline() or '{"error": "it was killed"}')
        if "error" in report:
            self.close()
            raise SetupError(
                f"{words[0]} cannot be started: {report['error']}. The command is run from "
                f"{Path.cwd()} with no shell, so it must begin with a program, such as python3"
            )
        self.pid: int = report["pid"]
        os.set_blocking(self._output, False)
        os.set_blocking(self._reports.fileno(), False)

    def ending(self) -> str | None:
        """How it ended, in words that are the same each time; None while it runs."""
        if self._ending is None and (line := self._reports.read(_CHUNK)) is not None:
            self._ending = _in_words(json.loads(line)["status"]) if line else "was killed"
        return self._ending

    def read(self) -> bytes:
        """What it has printed since the last call."""
        try:
            printed = os.read(self._output, _CHUNK)
        except BlockingIOError:
            return b""
        self._tail = (self._tail + printed)[-_TAIL_BYTES:]
        return printed

    def last_output(self) -> str:
        self.read()
        lines = self._tail.decode(errors="replace").rstrip().splitlines()[-_TAIL_LINES:]
        return "\n  ".join(["Its last output:", *lines]) if lines else "It printed nothing."

    def ask_to_stop(self) -> None:
        if not self._requests.closed:
            with contextlib.suppress(BrokenPipeError):
                self._requests.write(b"\n")
            self._requests.close()

    def close(self) -> None:
        """Returns once it and all its children have ended."""
        self.ask_to_stop()
        self._reaper.wait()
        self._reports.close()
        os.close(self._output)


def _in_words(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    # `ros2 run` hands on the -N of a signal as its own status.
    if 256 - status in {signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV}:
        return f"exited with status {status} ({signal.strsignal(256 - status)})"
    return f"exited with status {status}"
