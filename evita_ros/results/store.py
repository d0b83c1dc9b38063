"""A folder of results as triage, the report and the gate read it, be it a campaign's or of logs.

Reading runs no code of a user's. The two kinds differ in how they are written: a campaign appends
scenarios in the search's order, and an analysis replaces the drives of each log that has changed.
"""

import abc
import contextlib
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from evita_ros.analysis.rows import interaction_rows
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.results.counts import Totals
from evita_ros.results.drive import DriveResult
from evita_ros.results.folder import is_log_folder
from evita_ros.results.record import Origin, Record
from evita_ros.search.contract import Fitness


class Entry(NamedTuple):
    """A scenario, or a `drive` of the log with the number `source`.

    One with an `origin` was shrunk, and is no part of the counts.
    """

    scenario: int
    outcome: Outcome
    pedestrians: int = 0
    fitness: Fitness | None = None
    origin: Origin | None = None
    source: int | None = None
    drive: DriveResult | None = None
    others: int = 0

    @classmethod
    def of_record(cls, record: Record) -> Self:
        pedestrians, others = len(record.scenario.pedestrians), len(record.scenario.others)
        return cls(
            record.id, record.outcome, pedestrians, record.fitness, record.origin, others=others
        )


class StoredRun(NamedTuple):
    """Of a log, the trace has only the seconds around a finding."""

    road: RoadMap | None
    trace: Trace
    outcome: Outcome


class Store(abc.ABC):
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database

    @abc.abstractmethod
    def find(self, key: str) -> str | None:
        """What triage has put there, such as a baseline."""

    @property
    @abc.abstractmethod
    def summary(self) -> Totals:
        """As it is now; its command may still be running."""

    @property
    @abc.abstractmethod
    def shown_settings(self) -> Mapping[str, object]: ...

    @property
    @abc.abstractmethod
    def road(self) -> RoadMap | None:
        """The map that all were driven on, if there is one."""

    def roads(self) -> list[RoadMap]:
        """The maps whose places its signatures may name."""
        return [self.road] if self.road else []

    @abc.abstractmethod
    def entries(self, *, only_findings: bool) -> Iterator[Entry]: ...

    @abc.abstractmethod
    def stored_run(self, scenario: int, finding: Finding, source: int | None) -> StoredRun | None:
        """Of logs, ask for a signature's simplest finding first: no other's is kept."""

    def interactions(self) -> list[dict[str, Any]]:
        rows = []
        for entry in (one for one in self.entries(only_findings=False) if not one.origin):
            for row in interaction_rows(entry.scenario, entry.outcome):
                if entry.drive:
                    row["file"] = entry.drive.file_at(row["vehicle"], row["step"])
                rows.append(row)
        return rows


def open_store(folder: Path) -> contextlib.AbstractContextManager[Store]:
    # Each kind is imported only if it is read, since commands that only read must start quickly.
    if is_log_folder(folder):
        from evita_ros.results.log_store import open_logs

        return open_logs(folder)
    from evita_ros.results.campaign_store import open_campaign

    return open_campaign(folder)
