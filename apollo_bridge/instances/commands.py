"""Commands as lists of words, run with no shell and under a deadline."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Collection, Mapping, Sequence
from typing import IO

from apollo_bridge.instances.contract import StartPose

_PLACEHOLDER = re.compile(r"(?<![{$])\{(\w+)\}")  # not a Go template's {{end}}, nor ${HOME}
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_SHELL_OPERATOR = re.compile(r"[;&|<>]+")
_MAX_OUTPUT = 2**16  # bytes
_MAX_COMPLAINT = 2000  # bytes


def split_command(text: str, placeholders: Collection[str]) -> tuple[str, ...]:
    """The words of a command that a user typed, or a `ValueError`."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise ValueError(f"the command cannot be split into words: {str(error).lower()}") from error
    if not words:
        raise ValueError("the command is empty")
    for word in words:
        if not word.replace("\n", "").replace("\t", "").isprintable():
            raise ValueError(f"the command has an invisible character in {word!r}: retype that")
    if operator := _SHELL_OPERATOR.search(_QUOTED.sub("", text)):
        raise ValueError(f"the command has {operator[0]}, but no shell runs it: put it in a script")
    if unknown := sorted(placeholders_in(text).difference(placeholders)):
        known = " ".join(f"{{{name}}}" for name in placeholders)
        raise ValueError(f"the command has {{{unknown[0]}}}, but the placeholders are {known}")
    return tuple(words)


def placeholders_in(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))


def filled(words: Sequence[str], pose: StartPose, **others: str) -> list[str]:
    # No exponents: given a number too small for a C float, sim control ignores the whole pose.
    values: Mapping[str, str] = {k: f"{v:.9f}" for k, v in pose._asdict().items()} | others
    return [_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in words]


class CommandError(Exception):
    """A command could not start, was ended, or failed; then with the tail of its output."""


class Commands:
    """Runs the commands of one instance, so that another thread can end them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_closed = False
        self._patience: dict[subprocess.Popen[bytes], float] = {}  # seconds that `close` waits

    def run(self, words: Sequence[str], deadline: float, *, must_finish: bool = False) -> str:
        """The end of the standard output. With `must_finish`, only the deadline ends it early."""
        title = shlex.join(words[:2])
        # Files, since a pipe would stay open for as long as a daemon that the command starts.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = self._spawn(words, output, errors, deadline if must_finish else 0)
            is_in_time = _wait_or_kill(process, deadline)
            with self._lock:
                del self._patience[process]
            if process.returncode == 0:
                return _tail(output, _MAX_OUTPUT)
            if self._is_closed:
                raise CommandError("it is closed")
            said = _tail(errors, _MAX_COMPLAINT).strip() or _tail(output, _MAX_COMPLAINT).strip()
        ending = (
            f"ended with status {process.returncode}"
            if is_in_time
            else f"did not end within {deadline:g} s"
        )
        raise CommandError(f"`{title}` {ending}" + (f": {said}" if said else ""))

    def close(self) -> None:
        """End the running commands, and refuse new ones."""
        with self._lock:
            self._is_closed = True
            running = list(self._patience.items())
        for process, patience in running:
            _wait_or_kill(process, patience)

    def _spawn(
        self, words: Sequence[str], output: IO[bytes], errors: IO[bytes], patience: float
    ) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise CommandError("it is closed")
            try:
                process = subprocess.Popen(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,  # out of reach of the terminal's Ctrl-C
                )
            except OSError as error:
                raise CommandError(f"cannot run {words[0]}: {error.strerror}") from error
            self._patience[process] = patience
            return process


def _wait_or_kill(process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Whether it ended by itself. If not, its children are killed with it."""
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGKILL)
            process.wait(5)
        return False
    return True


def _tail(file: IO[bytes], size: int) -> str:
    length = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, max(0, length - size)).decode(errors="replace")
