"""The folder of analysed logs: a SQLite store, a copy of the map, and the settings to read."""

import contextlib
import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import yaml

from evita_ros.core.outcome import Finding
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.errors import InputError, SetupError
from evita_ros.files.lock import locked
from evita_ros.files.own_files import OwnFiles
from evita_ros.files.sealed_files import REPORT, REPORT_FILE
from evita_ros.files.whole_file import writing_to
from evita_ros.files.yaml_text import read_yaml
from evita_ros.logs.clips import Clip
from evita_ros.logs.result import RESULTS_JSON, DriveResult, Judged
from evita_ros.logs.settings import load_log_settings
from evita_ros.logs.summary import LogSummary, Progress, summarise
from evita_ros.maps.reading import map_suffix, read_map
from evita_ros.maps.side import with_side
from evita_ros.results.database import mark_format, opened, version_of
from evita_ros.results.folder import SETTINGS_FILE, contents, map_copy
from evita_ros.results.trace_arrays import unpack_trace
from evita_ros.topics.facts import MapData

FORMAT_VERSION = 2
_DATABASE = "logs.sqlite"
_SCHEMA = f"""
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


class Inputs:
    """The `files` that show what decided the results: the settings, and the map if one is given."""

    def __init__(self, map_path: Path | None, settings: Mapping[str, object]) -> None:
        self._settings = settings
        self.files = {f"map{map_suffix(map_path)}": map_path.read_bytes()} if map_path else {}
        self.files[SETTINGS_FILE] = _as_yaml(settings)
        self.checksums = {name: hashlib.sha256(its).hexdigest() for name, its in self.files.items()}

    def covers_settings(self, content: bytes) -> bool:
        """Whether that file is in the form that we write, with only today's values and defaults."""
        try:
            values = yaml.safe_load(content)
        except (yaml.YAMLError, ValueError):
            return False
        if not isinstance(values, dict) or _as_yaml(values) != content:
            return False
        known = [*self._settings.items(), *load_log_settings(None, {}).model_dump().items()]
        return all(item in known for item in values.items())


def _as_yaml(settings: Mapping[str, object]) -> bytes:
    return yaml.safe_dump(dict(settings)).encode()


class LogStore:
    """A drive keeps its number for good, and its result until there is a newer one."""

    def __init__(self, folder: Path | None, database: sqlite3.Connection) -> None:
        self._folder, self._database = folder, database

    def keep_inputs(self, inputs: Inputs) -> None:
        """Raises InputError, before anything has changed, if a user's file would be in the way."""
        if (folder := self._folder) is None:
            return
        own = OwnFiles(folder, lambda: self._replaceable(folder, inputs))
        own.check([folder / SETTINGS_FILE, *_map_files(folder)])
        REPORT.check(folder / REPORT_FILE)
        for name, content in inputs.files.items():
            own.write(folder / name, content)
        own.remove(path for path in _map_files(folder) if path.name not in inputs.files)

    def _replaceable(self, folder: Path, inputs: Inputs) -> Iterator[str]:
        """With no list of checksums: what the store knows, or what holds nothing of the user's."""
        if not (progress := self._progress()):
            return
        for path in filter(Path.is_file, (folder / SETTINGS_FILE, *_map_files(folder))):
            content = path.read_bytes()
            is_known = hashlib.sha256(content).hexdigest() == progress.inputs.get(path.name)
            is_plain = path.name == SETTINGS_FILE and inputs.covers_settings(content)
            if is_known or is_plain or content == inputs.files.get(path.name):
                yield path.name

    def _progress(self) -> Progress | None:
        row = self._database.execute("SELECT value FROM progress").fetchone()
        return Progress.model_validate_json(row[0]) if row else None

    def begin(self, fingerprints: Mapping[str, str], progress: Progress) -> tuple[set[str], int]:
        """Make these sources current. Returns the finished ones, and how many drives they have."""
        finished = set()
        with self._database:
            self._database.execute("UPDATE drives SET is_current = 0")
            for name, fingerprint in fingerprints.items():
                key = os.fsencode(name)
                self._database.execute("INSERT OR IGNORE INTO drives (name) VALUES (?)", [key])
                keep = "UPDATE drives SET is_current = 1 WHERE name = ? AND fingerprint = ?"
                if self._database.execute(keep, [key, fingerprint]).rowcount:
                    finished.add(name)
            num_skipped = sum(len(results) for _, results in self._results())
            self.put(progress.model_copy(update={"skipped_scenarios": num_skipped}))
        return finished, num_skipped

    def put(self, progress: Progress) -> None:
        with self._database:
            row = [progress.model_dump_json()]
            self._database.execute("REPLACE INTO progress VALUES (1, ?)", row)

    def add(self, name: str, fingerprint: str, judged: Judged, progress: Progress) -> None:
        """A drive that failed is tried again by the next run: the fault may have passed."""
        results = judged.drives
        has_failed = any(
            one.has_oracle_failed or (one.outcome.error and one.scenario is None) for one in results
        )
        row = (
            None if has_failed else fingerprint,
            zlib.compress(RESULTS_JSON.dump_json(results), 1),
            os.fsencode(name),
        )
        with self._database:
            self._database.execute(
                "UPDATE drives SET fingerprint = ?, result = ?, is_current = 1 WHERE name = ?", row
            )
            self._replace_clips(os.fsencode(name), judged.clips)
            self.put(progress)

    def _replace_clips(self, name: bytes, clips: Mapping[str, Clip]) -> None:
        execute = self._database.execute
        (drive,) = execute("SELECT id FROM drives WHERE name = ?", [name]).fetchone()
        execute("DELETE FROM clips WHERE drive = ?", [drive])
        for signature, (_, packed, own_map) in clips.items():
            key = hashlib.sha256(own_map[1]).hexdigest() if own_map else None
            if own_map:
                execute("INSERT OR IGNORE INTO maps VALUES (?, ?, ?)", [key, *own_map])
            execute("INSERT INTO clips VALUES (?, ?, ?, ?)", [drive, signature, packed, key])

    def clip(
        self, source: int, scenario: int, finding: Finding
    ) -> tuple[DriveResult, Trace, RoadMap | None] | None:
        """The drive of the simplest finding of a signature, the seconds around it, and its map."""
        row = self._database.execute(
            "SELECT arrays, suffix, content FROM clips LEFT JOIN maps ON map = sha256 "
            "WHERE drive = ? AND signature = ?",
            [source, finding.signature],
        ).fetchone()
        if not row:
            return None
        named = (one for *name, one in self.drives if name == [source, scenario])
        drive = next(one for one in named if finding in one.outcome.findings)
        road = _road_of(*row[1:]) if row[1] else self.road if finding.place else None
        road = road and with_side(road, drive.traffic_side)
        return drive, unpack_trace(row[0], drive.outcome.drives), road

    @property
    def shown_settings(self) -> Mapping[str, object]:
        return read_yaml(self._folder / SETTINGS_FILE) if self._folder else {}

    @cached_property
    def road(self) -> RoadMap | None:
        """The map that all were driven on, if there is one."""
        if self._folder and (given := map_copy(self._folder)).is_file():
            return read_map(given)
        own = self._own_maps()
        return _road_of(*own[0]) if len(own) == 1 else None

    def roads(self) -> list[RoadMap]:
        """The maps whose places its signatures may name. Bags bring their own."""
        return [self.road] if self.road else [_road_of(*own) for own in self._own_maps()]

    def _own_maps(self) -> list[tuple[str, bytes]]:
        """Of the current bags that have a finding."""
        return self._database.execute(
            "SELECT suffix, content FROM maps WHERE sha256 IN "
            "(SELECT map FROM clips JOIN drives ON drive = id WHERE is_current)"
        ).fetchall()

    @cached_property
    def drives(self) -> list[tuple[int, int, DriveResult]]:
        """Each with the number of its source, and its own."""
        return [(n, one.scenario or n, one) for n, its in self._results() for one in its]

    def _results(self) -> Iterator[tuple[int, list[DriveResult]]]:
        # The rows are fetched at once: an open query would lock a running analysis out.
        query = "SELECT id, result FROM drives WHERE is_current ORDER BY id"
        for number, packed in self._database.execute(query).fetchall():
            yield number, RESULTS_JSON.validate_json(zlib.decompress(packed))

    def summary(self, *, with_interactions: bool = False) -> LogSummary:
        if not (progress := self._progress()):
            raise InputError(f"{self._folder}: the analysis ended before it had started")
        warnings = (*progress.warnings, *self._not_shown())
        progress = progress.model_copy(update={"warnings": warnings})
        return summarise(
            progress, self._results(), self._folder, with_interactions=with_interactions
        )

    def _not_shown(self) -> Iterator[str]:
        query = "SELECT result FROM drives WHERE NOT is_current AND fingerprint IS NOT NULL"
        if rows := self._database.execute(query).fetchall():
            stored = (RESULTS_JSON.validate_json(zlib.decompress(packed)) for (packed,) in rows)
            results = [result for results in stored for result in results]
            findings = sum(len(result.outcome.findings) for result in results)
            yield (
                f"{self._folder} has earlier results that are not shown (drives: {len(results):,}, "
                f"findings: {findings:,}). Only those of the latest `evita analyze` are; "
                "run it on all the logs to see all."
            )


def _road_of(suffix: str, content: bytes) -> RoadMap:
    return MapData(name="of a bag", suffix=suffix, data=content).road()


def _map_files(folder: Path) -> list[Path]:
    """Any of them would be taken for the map of the logs."""
    return [path for path in folder.glob("map.*") if path.suffix == map_suffix(path)]


def is_log_folder(folder: Path) -> bool:
    return os.path.isfile(folder / _DATABASE)  # noqa: PTH113 - it never raises


@contextlib.contextmanager
def open_log_store(folder: Path) -> Iterator[LogStore]:
    if not is_log_folder(folder):
        raise InputError(f"{folder} holds no analysed logs: it has no {_DATABASE}")
    with opened(folder / _DATABASE, FORMAT_VERSION) as database:
        yield LogStore(folder, database)


def read_summary(folder: Path, *, with_interactions: bool = False) -> LogSummary:
    with open_log_store(folder) as store:
        return store.summary(with_interactions=with_interactions)


@contextlib.contextmanager
def writable_store(folder: Path | None) -> Iterator[LogStore]:
    """A new folder, or one from an earlier run. With None, the results are kept in memory."""
    with contextlib.ExitStack() as stack:
        if folder:
            _claim(folder)
            stack.enter_context(locked(folder))
        database = stack.enter_context(opened(folder and folder / _DATABASE, FORMAT_VERSION))
        try:
            if not version_of(database):
                database.executescript(_SCHEMA)
            mark_format(database, FORMAT_VERSION)
            yield LogStore(folder, database)
        except (OSError, sqlite3.OperationalError) as error:
            raise SetupError(f"{folder}: the analysis could not go on: {error}") from error


def _claim(folder: Path) -> None:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if contents(folder) and not is_log_folder(folder):
            raise InputError(f"{folder} holds other files than analysed logs; choose a new folder")
