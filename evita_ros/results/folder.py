"""What a folder of results holds, and how a new campaign's is claimed."""

import contextlib
import itertools
import json
import os
import re
import sqlite3
from datetime import datetime
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.files.lock import LOCK_FILE, is_locked
from evita_ros.files.own_files import CHECKSUMS_FILE, OwnFiles
from evita_ros.files.sealed_files import REPORT, REPORT_FILE
from evita_ros.files.whole_file import DRAFT_PREFIX, writing_to
from evita_ros.maps.reading import map_suffix
from evita_ros.results.database import connect

DATABASE = "campaign.sqlite"
LOG_DATABASE = "logs.sqlite"
SETTINGS_FILE = "settings.yaml"
LOGS_FOLDER = "logs"
COPY_STATE = "copy_state"
"""The key for how far judging a campaign again has come; its summary has the original's state."""
_JOURNAL = f"{DATABASE}-journal"
_LOG = re.compile(r"\d+-av\d+\.log")


def contents(folder: Path) -> list[Path]:
    """But for what a full disk or a kill leaves behind, which must not block the next try."""
    return [
        path
        for path in folder.iterdir()
        if path.name not in (LOCK_FILE, CHECKSUMS_FILE) and not path.name.startswith(DRAFT_PREFIX)
    ]


def check_empty(folder: Path, hint: str = "") -> None:
    if folder.exists() and (not folder.is_dir() or contents(folder)):
        raise InputError(
            f"{folder} already exists and is never overwritten; choose a new folder{hint}"
        )


def check_unused(folder: Path | None, hint: str = "") -> None:
    """Whether a new campaign may be stored there. `hint` is for a folder that holds one."""
    if folder and (not is_abandoned(folder) or is_locked(folder)):
        check_empty(folder, hint if is_campaign_folder(folder) else "")


def refuse_link(subfolder: Path) -> None:
    """We write and delete there by name alone, so it must not lead to someone else's files."""
    if subfolder.is_symlink():
        raise InputError(f"{subfolder} is a link, and is never written through; move it away")


def is_abandoned(folder: Path, *, may_have_results: bool = True) -> bool:
    """Whether a command was cut short there, and left only our files and nothing to resume."""
    if not is_campaign_folder(folder) or (folder / DATABASE).is_symlink():
        return False
    others = set(contents(folder)) - {folder / DATABASE, folder / _JOURNAL, *_own_files(folder)}
    if others - {folder / LOGS_FOLDER} or (folder / LOGS_FOLDER).is_symlink():
        return False
    try:
        with connect(folder / DATABASE) as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                return True
            query = "SELECT count(*), max(id) FROM scenarios"
            count, last = database.execute(query).fetchone()
            stored = dict(database.execute("SELECT key, value FROM campaign").fetchall())
        if not count:
            return True
        # A shrunk scenario has a number of its own, and running the command again gives none.
        return bool(
            may_have_results
            and count == last
            and not json.loads(stored["beginning"])["is_search"]
            and stored.get(COPY_STATE, json.loads(stored["summary"])["state"]) != "finished"
        )
    except (sqlite3.Error, ValueError, KeyError, TypeError):
        return False


def clear(folder: Path) -> None:
    """Of one that `is_abandoned`, and whose lock is held. An empty database remains."""
    refuse_link(folder / LOGS_FOLDER)
    (folder / DATABASE).write_bytes(b"")
    logs = [log for log in folder.glob(f"{LOGS_FOLDER}/*") if _LOG.fullmatch(log.name)]
    for path in (folder / _JOURNAL, *_own_files(folder), *logs):
        path.unlink(missing_ok=True)


def discard(folder: Path) -> None:
    """Empties what this command has just stored, so that it can be run again."""
    with contextlib.suppress(OSError, InputError):
        clear(folder)
        for name in (DATABASE, CHECKSUMS_FILE, LOCK_FILE):
            (folder / name).unlink(missing_ok=True)
        (folder / LOGS_FOLDER).rmdir()


def _own_files(folder: Path) -> list[Path]:
    own, report = OwnFiles(folder), folder / REPORT_FILE
    files = [path for path in contents(folder) if path.name != DATABASE and own.is_own(path)]
    return [*files, report] if report.is_file() and REPORT.is_own(report) else files


def is_campaign_folder(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def is_log_folder(folder: Path) -> bool:
    return os.path.isfile(folder / LOG_DATABASE)  # noqa: PTH113 - it never raises


def map_files(folder: Path) -> list[Path]:
    """Any of them would be taken for the folder's map."""
    return [path for path in sorted(folder.glob("map.*")) if path.suffix == map_suffix(path)]


def map_copy(folder: Path) -> Path:
    """The folder's own copy of its map, which keeps the format of the original."""
    return next(iter(map_files(folder)), folder / "map.xml")


def claim(folder: Path | None, map_name: str) -> Path:
    """Creating the database is atomic, so two campaigns never choose the same new folder."""
    stem = f"{map_name.split('.', maxsplit=1)[0]}-{datetime.now().astimezone():%Y%m%d-%H%M%S}"
    names = (Path("campaigns", f"{stem}-{n}" if n > 1 else stem) for n in itertools.count(1))
    check_unused(folder)
    while True:
        candidate = folder or next(name for name in names if not name.exists())
        with writing_to(candidate):
            candidate.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                (candidate / DATABASE).touch(exist_ok=bool(folder))
                return candidate
