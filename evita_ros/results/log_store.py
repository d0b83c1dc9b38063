"""The store of analysed logs: each log's drives, and the seconds around their failures."""

import contextlib
import zlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from evita_ros.core.outcome import Finding
from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError
from evita_ros.files.yaml_text import read_yaml
from evita_ros.maps.reading import read_map
from evita_ros.maps.side import with_side
from evita_ros.results.database import FORMAT_VERSION, opened
from evita_ros.results.drive import RESULTS_JSON, DriveResult
from evita_ros.results.folder import LOG_DATABASE, SETTINGS_FILE, map_copy
from evita_ros.results.log_summary import LogSummary, Progress, summarise
from evita_ros.results.store import Entry, Store, StoredRun
from evita_ros.results.trace_arrays import unpack_trace
from evita_ros.topics.facts import MapData

SCHEMA = f"""
BEGIN;
CREATE TABLE progress (id INTEGER PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE drives (
    id INTEGER PRIMARY KEY,
    name BLOB NOT NULL UNIQUE,
    fingerprint TEXT,  -- of the files, map and settings that gave the result; none after an error
    is_current INTEGER NOT NULL DEFAULT 0,  -- whether the result belongs to the latest run
    result BLOB  -- a list, since a bag may hold many scenarios
);
CREATE TABLE maps (sha256 TEXT PRIMARY KEY, suffix TEXT NOT NULL, content BLOB NOT NULL);
CREATE TABLE clips (
    drive INTEGER NOT NULL REFERENCES drives,
    signature TEXT NOT NULL,
    arrays BLOB NOT NULL,
    map TEXT REFERENCES maps,  -- a bag's own
    PRIMARY KEY (drive, signature)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class LogStore(Store):
    """A drive keeps its number for good, and its result until there is a newer one."""

    def find(self, key: str) -> None:
        """Triage keeps nothing beside logs."""

    def _progress(self) -> Progress | None:
        row = self._database.execute("SELECT value FROM progress").fetchone()
        return Progress.model_validate_json(row[0]) if row else None

    @property
    def summary(self) -> LogSummary:
        if not (progress := self._progress()):
            raise InputError(f"{self.folder}: the analysis ended before it had started")
        return summarise(progress, self._results(), self.folder, more=list(self._not_shown()))

    def _not_shown(self) -> Iterator[str]:
        query = "SELECT result FROM drives WHERE NOT is_current AND fingerprint IS NOT NULL"
        if rows := self._database.execute(query).fetchall():
            stored = (RESULTS_JSON.validate_json(zlib.decompress(packed)) for (packed,) in rows)
            results = [result for results in stored for result in results]
            findings = sum(len(result.outcome.findings) for result in results)
            yield (
                f"{self.folder} has earlier results that are not shown (drives: {len(results):,}, "
                f"findings: {findings:,}). Only those of the latest `evita analyze` are; "
                "run it on all the logs to see all."
            )

    def entries(self, *, only_findings: bool) -> Iterator[Entry]:
        return (one for one in self._entries if one.outcome.findings or not only_findings)

    @cached_property
    def _entries(self) -> list[Entry]:
        return [
            Entry(one.scenario or source, one.outcome, source=source, drive=one)
            for source, drives in self._results()
            for one in drives
        ]

    def _results(self) -> Iterator[tuple[int, list[DriveResult]]]:
        # The rows are fetched at once: an open query would lock a running analysis out.
        query = "SELECT id, result FROM drives WHERE is_current ORDER BY id"
        for number, packed in self._database.execute(query).fetchall():
            yield number, RESULTS_JSON.validate_json(zlib.decompress(packed))

    def stored_run(self, scenario: int, finding: Finding, source: int | None) -> StoredRun | None:
        row = self._database.execute(
            "SELECT arrays, suffix, content FROM clips LEFT JOIN maps ON map = sha256 "
            "WHERE drive = ? AND signature = ?",
            [source, finding.signature],
        ).fetchone()
        if not row:
            return None
        named = (e.drive for e in self._entries if (e.source, e.scenario) == (source, scenario))
        drive = next(one for one in named if one and finding in one.outcome.findings)
        road = _road_of(*row[1:]) if row[1] else self.road if finding.place else None
        trace = unpack_trace(row[0], drive.outcome.drives)
        return StoredRun(road and with_side(road, drive.traffic_side), trace, drive.outcome)

    @property
    def shown_settings(self) -> Mapping[str, object]:
        return read_yaml(self.folder / SETTINGS_FILE)

    @cached_property
    def road(self) -> RoadMap | None:
        if (given := map_copy(self.folder)).is_file():
            return read_map(given)
        own = self._own_maps()
        return _road_of(*own[0]) if len(own) == 1 else None

    def roads(self) -> list[RoadMap]:
        return super().roads() or [_road_of(*own) for own in self._own_maps()]

    def _own_maps(self) -> list[tuple[str, bytes]]:
        """Of the current bags that have a finding."""
        return self._database.execute(
            "SELECT suffix, content FROM maps WHERE sha256 IN "
            "(SELECT map FROM clips JOIN drives ON drive = id WHERE is_current)"
        ).fetchall()


def _road_of(suffix: str, content: bytes) -> RoadMap:
    return MapData(name="of a bag", suffix=suffix, data=content).road()


@contextlib.contextmanager
def open_logs(folder: Path) -> Iterator[LogStore]:
    with opened(folder / LOG_DATABASE) as database:
        yield LogStore(folder, database)
