"""The store of a campaign: its settings, summary, scenarios and traces."""

import contextlib
import json
import os
import sqlite3
import uuid
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import yaml
from pydantic import TypeAdapter

from evita_ros.config.imports import import_hashes, is_library
from evita_ros.config.settings import AS_IN_OLDER_STORES, MOST_SCENARIOS, RunSettings, Settings
from evita_ros.config.trust import Provenance, code_in
from evita_ros.core.needs import Lacks
from evita_ros.core.outcome import Finding
from evita_ros.core.road import RoadMap
from evita_ros.core.settings import STORED
from evita_ros.core.trace import Trace
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.files.own_files import OwnFiles
from evita_ros.files.sealed_files import REPORT_FILE
from evita_ros.files.whole_file import by_its_name, write_whole
from evita_ros.maps.reading import MapFile, map_name, read_map_file, read_map_with
from evita_ros.maps.side import with_side
from evita_ros.results.counts import State
from evita_ros.results.coverage import EndedBy
from evita_ros.results.database import FORMAT_VERSION, mark_format, opened
from evita_ros.results.folder import (
    DATABASE,
    LOGS_FOLDER,
    SETTINGS_FILE,
    is_campaign_folder,
    map_copy,
)
from evita_ros.results.notes import StoredNote
from evita_ros.results.record import RECORD_JSON, Beginning, Record
from evita_ros.results.store import Entry, Store, StoredRun
from evita_ros.results.summary import Summary
from evita_ros.results.trace_arrays import unpack_trace
from evita_ros.results.trace_quota import TraceQuota

_FIELDS_JSON = TypeAdapter(dict[str, object])
_LACKS_JSON = TypeAdapter[Lacks](Lacks)
_NOTES_JSON = TypeAdapter(tuple[StoredNote, ...])
_EXAMPLES = 3  # traces of one signature
_LOG_ROOM = 200_000_000  # bytes; beyond it, only the logs of scenarios with a finding are kept
SCHEMA = f"""
BEGIN;
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS campaign (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS scenarios
    (id INTEGER PRIMARY KEY, findings INTEGER NOT NULL, record BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS traces
    (id INTEGER PRIMARY KEY REFERENCES scenarios, arrays BLOB NOT NULL);
COMMIT;
"""


def has_started(folder: Path) -> bool:
    """A campaign that was killed in its first moments leaves a folder with nothing to keep."""
    if not is_campaign_folder(folder):
        return False
    with open_campaign(folder) as store:
        return store.has_summary


def original_name(map_path: Path) -> str:
    """A campaign's copy of a map goes by the name of the map that it was made from."""
    if map_path == map_copy(map_path.parent):
        with contextlib.suppress(InputError), open_campaign(map_path.parent) as store:
            return store.summary.map
    return map_name(map_path)


class CampaignStore(Store):
    """Get one from `open_campaign`, or from `results.writing` to add to it."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        super().__init__(folder, database)
        self._traces = 0
        self._traced = Counter[str]()
        self._log_bytes = 0

    def find(self, key: str) -> str | None:
        if not self._database.execute("SELECT 1 FROM sqlite_master").fetchone():
            return None
        row = self._database.execute("SELECT value FROM campaign WHERE key = ?", [key]).fetchone()
        return str(row[0]) if row else None

    def _get(self, key: str) -> str:
        if (value := self.find(key)) is None:
            raise InputError(f"{self.folder}: the campaign ended before it had started")
        return value

    def put(self, **values: str) -> None:
        """Store `values`, and with them whatever was added since the last call."""
        with self._database:
            self._database.executemany("REPLACE INTO campaign VALUES (?, ?)", values.items())

    @cached_property
    def settings(self) -> Settings:
        stored = AS_IN_OLDER_STORES | json.loads(self._get("settings"))
        return validated(Settings, stored, f"{self.folder}: its settings", STORED)

    @property
    def was_driven_in_real_time(self) -> bool:
        """As release 0.1.0 drove Apollo. It did not yet name Apollo as the planner."""
        stored = json.loads(self._get("settings"))
        return (stored.get("backend"), stored.get("planner")) == ("apollo", "reference")

    def change_limits(self, settings: Settings) -> None:
        """A settings.yaml that the user has edited is theirs, and nothing reads it."""
        if settings != self.settings:
            own, path = OwnFiles(self.folder, self._unedited), self.folder / SETTINGS_FILE
            if own.is_own(path) or not os.path.lexists(path):
                own.write(path, settings_as_yaml(settings.model_dump_json()))
            self.put(settings=settings.model_dump_json())
            self.settings = settings
            self.note_as_own()

    def _unedited(self) -> Iterator[str]:
        with contextlib.suppress(OSError):
            if (self.folder / SETTINGS_FILE).read_bytes() == settings_as_yaml(
                self._get("settings")
            ):
                yield SETTINGS_FILE

    @cached_property
    def beginning(self) -> Beginning:
        return Beginning.model_validate_json(self.find("beginning") or "{}")

    @property
    def provenance(self) -> Provenance:
        scope = self.find("id") or ""
        return Provenance(self.folder, scope, code_in(self.settings), self.beginning.files)

    def require_trust(self, settings: RunSettings, files: Mapping[str, bytes]) -> None:
        """Before anything is run with settings or files from here. Raises UntrustedError."""
        self.provenance.require_trust(code_in(settings), files)

    def note_imports(self) -> None:
        """For a folder whose scenarios are driven now."""
        self.put(imports=json.dumps(import_hashes(self.settings, self.beginning.files)))

    def changed_imports(self) -> list[str]:
        """What its planners import, and is no longer as it was. Release 0.1.0 stored no hashes."""
        then = json.loads(self.find("imports") or "{}")
        now = import_hashes(self.settings, self.beginning.files) if then else {}
        return [name for name in then if then[name] != now.get(name)]

    def require_own_imports(self) -> None:
        """For what is to be told of the planner that drove the campaign, and not of today's."""
        if changed := [name for name in self.changed_imports() if not is_library(name)]:
            raise InputError(
                f"the planner of {self.folder} imports {', '.join(changed)}, which has changed or "
                "is gone, and of which the folder has no copy. Put it back as it was; "
                "`evita check` and `evita diff` run today's"
            )

    def note_as_own(self) -> None:
        """Later commands of this user then run its code unasked."""
        self.put(id=self.find("id") or uuid.uuid4().hex)
        self.provenance.note_as_own()

    @property
    def version(self) -> str:
        """Of the evita_ros that began it."""
        return self._get("version")

    @property
    def is_writable(self) -> bool:
        return all(os.access(path, os.W_OK) for path in (self.folder, self.folder / DATABASE))

    @property
    def has_summary(self) -> bool:
        return self.find("summary") is not None

    def put_summary(self, summary: Summary, **values: str) -> None:
        """With codes in the place of its sentences, and without the folder, which may move."""
        mark_format(self._database)
        self.put(
            summary=summary.model_dump_json(exclude={"folder", "warnings"}),
            lacks=_LACKS_JSON.dump_json(summary.lacks).decode(),
            notes=_NOTES_JSON.dump_json(summary.notes).decode(),
            **values,
        )

    def amend(self, **fields: object) -> None:
        """Of its summary, unless it still runs, and would have others a moment later."""
        summary = self.summary
        if summary.state != "running" and (new := summary.model_copy(update=fields)) != summary:
            self.put_summary(new)

    def mark(self, state: State, ended_by: EndedBy | None = None) -> Summary:
        summary = self.summary.model_copy(update={"state": state, "ended_by": ended_by})
        self.put_summary(summary)
        return summary

    def take_stock(self) -> None:
        """So that the limits on traces and logs hold across a resumption."""
        for (number,) in self._database.execute("SELECT id FROM traces").fetchall():
            self._traces += 1
            self._traced.update({found.signature for found in self.record(number).outcome.findings})
        self._log_bytes = sum(log.stat().st_size for log in self.folder.glob(f"{LOGS_FOLDER}/*"))

    @property
    def map_path(self) -> Path:
        return self.folder / self._get("map_file")

    @cached_property
    def map_file(self) -> MapFile:
        return read_map_file(self.map_path)

    @cached_property
    def road(self) -> RoadMap:
        road = self.map_file.road
        if self.version == "0.1.0" and road.other_lanes:  # which put cars on shoulders and the like
            avs = (
                av for one in self.records(only_findings=False) for av in one.scenario.avs.values()
            )
            named = {at.lane for av in avs for at in (av.start, av.goal)}
            if uses := {road.other_lanes[i].use for i in named & road.other_lanes.keys()}:
                road = read_map_with(self.map_path, uses)
        return with_side(road, self.settings.traffic_side)

    @property
    def shown_settings(self) -> Mapping[str, object]:
        return self.settings.model_dump(exclude_none=True)

    @property
    def summary(self) -> Summary:
        fields = _FIELDS_JSON.validate_json(self._get("summary"))
        # Older stores have only the sentences.
        notes = _NOTES_JSON.validate_json(
            self.find("notes") or json.dumps(fields.get("warnings", []))
        )
        fields |= {"folder": "", "notes": notes, "warnings": tuple(map(str, notes))}
        if "cause_source" not in fields:
            fields["cause_source"] = json.loads(self._get("settings"))["cause_source"]
        stored = Summary.model_validate(fields)
        if stored.errors == stored.executed_scenarios:  # release 0.1.0 stored 0
            stored = stored.model_copy(update=dict.fromkeys(("total_findings", "total_groups")))
        else:
            lacks = _LACKS_JSON.validate_json(self.find("lacks") or json.dumps(stored.not_judged))
            stored = stored.model_copy(update={"lacks": lacks})
        return stored.model_copy(update={"folder": str(self.folder)})

    def add(self, record: Record, packed_trace: bytes | None, summary: Summary) -> None:
        """One transaction, so the summary always tells of just the scenarios that are stored."""
        signatures = {finding.signature for finding in record.outcome.findings}
        has_room = self.settings.keeps_every_trace or self.trace_quota.takes(record.outcome)
        with self._database:
            self._insert(record)
            if packed_trace and has_room:
                self._database.execute(
                    "INSERT INTO traces VALUES (?, ?)", [record.id, packed_trace]
                )
                self._traces += 1
                self._traced.update(signatures)
            self.put_summary(summary)

    def add_logs(
        self, record: Record, printed: Mapping[int, str], parts: Mapping[str, str]
    ) -> None:
        """Of a scenario's planners, and of Apollo's instances that have failed."""
        logs = dict(parts)
        if record.outcome.findings or self._log_bytes < _LOG_ROOM:
            for drive in record.outcome.drives:
                if text := printed.get(drive.vehicle, "") + drive.traceback:
                    logs[f"{record.id}-av{drive.vehicle}"] = text
                    self._log_bytes += len(text)
        for name, text in logs.items():
            path = self.folder / LOGS_FOLDER / f"{name}.log"
            write_whole(path, text.encode(errors="replace"), by_its_name)

    @property
    def trace_quota(self) -> TraceQuota:
        """Half of the room is kept for new kinds of failure, which may come late in the night."""
        most = self.settings.max_stored_traces
        if not most / 2 <= self._traces < most:
            return TraceQuota(is_full=self._traces >= most)
        known = (signature for signature, count in self._traced.items() if count >= _EXAMPLES)
        return TraceQuota(known=frozenset(known))

    @contextlib.contextmanager
    def stopped_on_error(self) -> Iterator[None]:
        """A campaign that an exception ends, such as a second Ctrl-C, is not left as running."""
        try:
            yield
        except BaseException:
            with contextlib.suppress(sqlite3.Error):  # the first error says more
                if self.summary.state == "running":
                    self.mark("stopped")
            raise

    def add_shrunk(self, record: Record, packed_trace: bytes) -> Record:
        """Under the next free number, or under its own if it is there already."""
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")  # two may shrink at once
            shrunk = list(self.shrunk_records())
            for known in shrunk:
                if (known.scenario, known.origin) == (record.scenario, record.origin):
                    return known
            record = replace(record, id=MOST_SCENARIOS + len(shrunk) + 1)
            self._insert(record)
            self.keep_trace(record, packed_trace)
        return record

    def _insert(self, record: Record) -> None:
        mark_format(self._database)
        packed = zlib.compress(RECORD_JSON.dump_json(record), 1)
        row = record.id, len(record.outcome.findings), packed
        self._database.execute("INSERT INTO scenarios VALUES (?, ?, ?)", row)

    def keep_trace(self, record: Record, packed_trace: bytes) -> None:
        """Whatever room is left."""
        with self._database:
            self._database.execute("REPLACE INTO traces VALUES (?, ?)", [record.id, packed_trace])

    def record(self, scenario: int) -> Record:
        row = None
        if 0 < scenario < 2 * MOST_SCENARIOS:
            query = "SELECT record FROM scenarios WHERE id = ?"
            row = self._database.execute(query, [scenario]).fetchone()
        if not row:
            last = len(self._numbers("id <= ?", MOST_SCENARIOS))
            shrunk = self._numbers("id > ?", MOST_SCENARIOS)
            raise InputError(
                f"{self.folder} has no scenario {scenario}; it has {last}, counted from 1"
                + (f", and {len(shrunk)} shrunk, from {MOST_SCENARIOS + 1}" if shrunk else "")
            )
        return RECORD_JSON.validate_json(zlib.decompress(row[0]))

    def records(self, *, only_findings: bool) -> Iterator[Record]:
        """Those of the search."""
        numbers = self._numbers("id <= ? AND findings >= ?", MOST_SCENARIOS, only_findings)
        return map(self.record, numbers)

    def shrunk_records(self) -> Iterator[Record]:
        return map(self.record, self._numbers("id > ?", MOST_SCENARIOS))

    def entries(self, *, only_findings: bool) -> Iterator[Entry]:
        records = chain(self.records(only_findings=only_findings), self.shrunk_records())
        return map(Entry.of_record, records)

    def stored_run(self, scenario: int, finding: Finding, source: int | None) -> StoredRun | None:  # noqa: ARG002
        record = self.record(scenario) if self.has_trace(scenario) else None
        if record and (trace := self.stored_trace(record)):
            return StoredRun(self.road, trace, record.outcome)
        return None

    def _numbers(self, condition: str, *values: int) -> list[int]:
        # They are fetched at once: an open query would lock a running campaign out.
        query = f"SELECT id FROM scenarios WHERE {condition} ORDER BY id"
        return [number for (number,) in self._database.execute(query, values).fetchall()]

    def has_trace(self, scenario: int) -> bool:
        query = "SELECT 1 FROM traces WHERE id = ?"
        return bool(self._database.execute(query, [scenario]).fetchone())

    def stored_trace(self, record: Record) -> Trace | None:
        row = self._database.execute(
            "SELECT arrays FROM traces WHERE id = ?", [record.id]
        ).fetchone()
        return unpack_trace(row[0], record.outcome.drives) if row else None


def settings_as_yaml(settings: str) -> bytes:
    given = {key: value for key, value in json.loads(settings).items() if value is not None}
    return yaml.safe_dump(given).encode()


@contextlib.contextmanager
def open_campaign(folder: Path) -> Iterator[CampaignStore]:
    if not folder.exists():
        raise InputError(f"{folder}: no such folder")
    if not folder.is_dir():
        hint = f": {folder.parent}" if (folder.parent / SETTINGS_FILE).is_file() else ""
        raise InputError(f"{folder} is a file; name a folder{hint}")
    if not is_campaign_folder(folder):
        report = folder / REPORT_FILE  # of a comparison or of metamorphic tests
        hint = f"; its results are in {report}" if report.is_file() else ""
        raise InputError(f"{folder} is not a campaign folder: it has no {DATABASE}{hint}")
    with opened(folder / DATABASE) as database:
        yield CampaignStore(folder, database)
