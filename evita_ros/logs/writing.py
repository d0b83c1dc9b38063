"""Adds to a folder of analysed logs: its copies of the map and the settings, and each result."""

import contextlib
import hashlib
import os
import re
import sqlite3
import zlib
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

import yaml

from evita_ros.errors import InputError, SetupError
from evita_ros.files.lock import locked
from evita_ros.files.own_files import OwnFiles
from evita_ros.files.sealed_files import REPORT, REPORT_FILE
from evita_ros.files.whole_file import writing_to
from evita_ros.logs.clips import Clip
from evita_ros.logs.judging import Judged
from evita_ros.logs.settings import load_log_settings
from evita_ros.maps.reading import map_suffix
from evita_ros.results.database import mark_format, opened, version_of
from evita_ros.results.drive import RESULTS_JSON
from evita_ros.results.folder import LOG_DATABASE, SETTINGS_FILE, contents, is_log_folder, map_files
from evita_ros.results.log_store import SCHEMA, LogStore
from evita_ros.results.log_summary import Progress


class Inputs:
    """The `files` that show what decided the results: the settings, and the map if one is given."""

    def __init__(self, map_path: Path | None, settings: Mapping[str, object]) -> None:
        self._settings = settings
        self.files = {f"map{map_suffix(map_path)}": map_path.read_bytes()} if map_path else {}
        self.files[SETTINGS_FILE] = _as_yaml(settings)
        self.checksums = {name: hashlib.sha256(its).hexdigest() for name, its in self.files.items()}

    def covers_settings(self, content: bytes) -> bool:
        """Whether that file is in the form that we write, with only today's values and defaults."""
        known = [*self._settings.items(), *load_log_settings(None, {}).model_dump().items()]
        written = {_as_yaml({key: value}) for key, value in known} | {_as_yaml({})}
        return bool(content) and written >= set(filter(None, re.split(rb"(?m)^(?=\w)", content)))


def _as_yaml(settings: Mapping[str, object]) -> bytes:
    return yaml.safe_dump(dict(settings)).encode()


class LogWriter(LogStore):
    def keep_inputs(self, inputs: Inputs) -> None:
        """Raises InputError, before anything has changed, if a user's file would be in the way."""
        folder = self.folder
        own = OwnFiles(folder, lambda: self._replaceable(folder, inputs))
        own.check([folder / SETTINGS_FILE, *map_files(folder)])
        REPORT.check(folder / REPORT_FILE)
        for name, content in inputs.files.items():
            own.write(folder / name, content)
        own.remove(path for path in map_files(folder) if path.name not in inputs.files)

    def _replaceable(self, folder: Path, inputs: Inputs) -> Iterator[str]:
        """With no list of checksums: what the store knows, or what holds nothing of the user's."""
        if not (progress := self._progress()):
            return
        for path in filter(Path.is_file, (folder / SETTINGS_FILE, *map_files(folder))):
            content = path.read_bytes()
            is_known = hashlib.sha256(content).hexdigest() == progress.inputs.get(path.name)
            is_plain = path.name == SETTINGS_FILE and inputs.covers_settings(content)
            if is_known or is_plain or content == inputs.files.get(path.name):
                yield path.name

    def begin(self, fingerprints: Mapping[str, str], progress: Progress) -> tuple[set[str], int]:
        """Make these sources current. Returns the finished ones, and how many drives they have."""
        finished = set()
        with self._database:
            self._database.execute("UPDATE drives SET is_current = 0")
            gone = self._gone(fingerprints)
            for name, fingerprint in fingerprints.items():
                key = os.fsencode(name)
                if moved := gone.pop(fingerprint, None):  # its result names the old place
                    rename = "UPDATE OR IGNORE drives SET name = ?, fingerprint = NULL WHERE id = ?"
                    self._database.execute(rename, [key, moved])
                self._database.execute("INSERT OR IGNORE INTO drives (name) VALUES (?)", [key])
                keep = "UPDATE drives SET is_current = 1 WHERE name = ? AND fingerprint = ?"
                if self._database.execute(keep, [key, fingerprint]).rowcount:
                    finished.add(name)
            num_skipped = sum(len(results) for _, results in self._results())
            self.put(progress.model_copy(update={"skipped_scenarios": num_skipped}))
        return finished, num_skipped

    def _gone(self, present: Container[str]) -> dict[str, int]:
        """The numbers of the logs that are no longer where they were, by their fingerprints."""
        rows = self._database.execute("SELECT id, name, fingerprint FROM drives").fetchall()
        return {
            fingerprint: number
            for number, name, fingerprint in rows
            if os.fsdecode(name) not in present and not os.path.lexists(name.split(b"\n")[0])
        }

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
            key = own_map.sha256 if own_map else None
            if own_map:
                row = key, own_map.suffix, own_map.data
                execute("INSERT OR IGNORE INTO maps VALUES (?, ?, ?)", row)
            execute("INSERT INTO clips VALUES (?, ?, ?, ?)", [drive, signature, packed, key])


@contextlib.contextmanager
def writable_store(folder: Path | None) -> Iterator[LogWriter]:
    """A new folder, or one from an earlier run. With None, the results are kept in memory."""
    with contextlib.ExitStack() as stack:
        if folder:
            _claim(folder)
            stack.enter_context(locked(folder))
        database = stack.enter_context(opened(folder and folder / LOG_DATABASE))
        try:
            if not version_of(database):
                database.executescript(SCHEMA)
            mark_format(database)
            yield LogWriter(folder or Path(), database)
        except (OSError, sqlite3.OperationalError) as error:
            raise SetupError(f"{folder}: the analysis could not go on: {error}") from error


def _claim(folder: Path) -> None:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if contents(folder) and not is_log_folder(folder):
            raise InputError(f"{folder} holds other files than analysed logs; choose a new folder")
