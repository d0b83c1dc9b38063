"""Commands as lists of words, run with no shell and under a deadline."""

import os
import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import IO, Any

from apollo_bridge.instances.contract import UPGRADE_STEP
from apollo_bridge.processes import wait_or_kill

_PLACEHOLDER = re.compile(r"(?<![{$])\{(\w+)\}")  # not a Go template's {{end}}, nor ${HOME}
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_SHELL_OPERATOR = re.compile(r"[;&|<>]+")
_MAX_OUTPUT = 2**16  # bytes
_MAX_COMPLAINT = 2000  # bytes
_LEAVING = 10.0  # seconds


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
    if unknown := sorted(set(_PLACEHOLDER.findall(text)).difference(placeholders)):
        if unknown[0] in ("x", "y", "heading"):
            raise ValueError(f"the command has {{{unknown[0]}}}, for a sim control. {UPGRADE_STEP}")
        known = " ".join(f"{{{name}}}" for name in placeholders) or "none"
        raise ValueError(f"the command has {{{unknown[0]}}}, but the placeholders are {known}")
    return tuple(words)


def filled(words: Sequence[str], **values: str) -> list[str]:
    return [_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in words]


class CommandError(Exception):
    """A command could not start, was ended, or failed; then with the tail of its output."""


class Commands:
    """Runs the commands of one instance, so that another thread can end them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_closed = False
        self._running: set[subprocess.Popen[bytes]] = set()

    def run(self, words: Sequence[str], deadline: float) -> str:
        """The end of the standard output."""
        title = shlex.join(words[:2])
        # Files, since a pipe would stay open for as long as a daemon that the command starts.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = self._spawn(words, output, errors)
            is_in_time = wait_or_kill(process, deadline)
            with self._lock:
                self._running.remove(process)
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
            running = list(self._running)
        for process in running:
            wait_or_kill(process, 0)

    def _spawn(
        self, words: Sequence[str], output: IO[bytes], errors: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise CommandError("it is closed")
            process = _popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
            self._running.add(process)
            return process


def _close_input(process: subprocess.Popen[bytes]) -> None:
    if process.stdin:
        process.stdin.close()


class Service:
    """A command that runs until it is stopped. Its input ends when this process does."""

    def __init__(self, stop: Callable[[subprocess.Popen[bytes]], None] = _close_input) -> None:
        self._ask_to_stop, self._lock = stop, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    @property
    def is_running(self) -> bool:
        return (process := self._process) is not None and process.poll() is None

    def start(self, words: Sequence[str], log: Path, **options: Any) -> None:
        with self._lock, log.open("wb") as output:
            if self._is_closed:
                raise CommandError("it is closed")
            streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
            self._process = _popen(words, **streams, **options)

    def stop(self) -> None:
        with self._lock:
            if process := self._process:
                self._ask_to_stop(process)
                wait_or_kill(process, _LEAVING)
                _close_input(process)
                self._process = None

    def close(self) -> None:
        """Stop it, and refuse to start again."""
        self._is_closed = True
        self.stop()


def _popen(words: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    try:
        # In a session of its own, it is out of reach of the terminal's Ctrl-C.
        return subprocess.Popen(words, start_new_session=True, **options)
    except OSError as error:
        raise CommandError(f"cannot run {words[0]}: {error.strerror}") from error


def _tail(file: IO[bytes], size: int) -> str:
    length = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, max(0, length - size)).decode(errors="replace")
