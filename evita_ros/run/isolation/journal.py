"""What a worker leaves for its supervisor: whose turn it was, the plans, what was printed."""

import fcntl
import io
import mmap
import os
import pickle
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from evita_ros.core.plan import Plan
from evita_ros.planners import deadline

LONGEST_LOG = 64_000  # bytes of one vehicle in one scenario
_LONGEST_PRINT = 16_000  # bytes of one call
_FLOOD = 16_000_000  # bytes


class CrashDump(NamedTuple):
    """Of a worker that has died. `printed` is from the call that never returned."""

    journal: bytes
    printed: bytes
    traceback: str


class Files(NamedTuple):
    """Descriptors of files that have no name, so that a killed campaign leaves none behind."""

    clock: int
    journal: int
    output: int
    traceback: int

    @classmethod
    def create(cls) -> Self:
        files = cls(*map(_nameless, cls._fields))
        os.write(files.clock, bytes(deadline.SIZE))
        return files

    def clock_memory(self) -> mmap.mmap:
        return mmap.mmap(self.clock, deadline.SIZE)

    def take_output(self) -> bytes:
        """The end of what was printed since this was last called."""
        if not (size := os.lseek(self.output, 0, os.SEEK_END)):
            return b""
        skipped = max(size - _LONGEST_PRINT, 0)
        printed = os.pread(self.output, _LONGEST_PRINT, skipped)
        os.ftruncate(self.output, 0)
        return b"[%d bytes left out]\n" % skipped + printed if skipped else printed

    def curb_output(self) -> None:
        """A call that prints without end must not fill the memory before its time is up."""
        if os.fstat(self.output).st_size > _FLOOD:
            os.write(self.output, self.take_output())

    def clear_journal(self) -> None:
        os.ftruncate(self.journal, 0)

    def note_print(self, vehicle: int, printed: bytes) -> None:
        self._note((vehicle, printed))

    def note_plans(self, plans: Mapping[int, Plan]) -> None:
        # Pickling the arrays themselves takes ten times as long.
        self._note({i: (p.columns.tobytes(), p.decisions, p.status) for i, p in plans.items()})

    def _note(self, entry: object) -> None:
        data = pickle.dumps(entry)
        while data:
            data = data[os.write(self.journal, data) :]

    def crash_dump(self) -> CrashDump:
        traceback = _whole(self.traceback).decode(errors="replace")
        return CrashDump(_whole(self.journal), self.take_output(), traceback)

    def close(self) -> None:
        for descriptor in self:
            os.close(descriptor)


def last_words(printed: bytes) -> str:
    """For the end of a message."""
    line = printed.decode(errors="replace").strip().rpartition("\n")[2]
    return f"; it last printed: {line:.300}" if line else ""


def read_journal(journal: bytes) -> tuple[list[dict[int, Plan]], list[tuple[int, bytes]]]:
    """Each step's plans, and each vehicle's prints."""
    entries = list(_entries(journal))
    steps = (entry for entry in entries if isinstance(entry, dict))
    plans = [{i: _plan(*parts) for i, parts in step.items()} for step in steps]
    return plans, [entry for entry in entries if isinstance(entry, tuple)]


def _entries(journal: bytes) -> Iterator[Any]:
    stream = io.BytesIO(journal)
    while stream.tell() < len(journal):
        yield pickle.load(stream)


def _plan(table: bytes, decisions: Any, status: Any) -> Plan:
    return Plan.of_columns(np.frombuffer(table).reshape(5, -1).copy(), decisions, status)


def _nameless(purpose: str) -> int:
    """In memory where the system can: on a full disk, a planner's print would fail."""
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create(f"evita-{purpose}")
    else:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
    return descriptor


def _whole(descriptor: int) -> bytes:
    with open(descriptor, "rb", closefd=False) as file:
        file.seek(0)
        return file.read()
