"""Opens a campaign's folder for writing: its lock, its first files, and what a full disk leaves."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from evita_ros import __version__
from evita_ros.config.settings import Settings
from evita_ros.errors import DiskFullError, InputError, SetupError
from evita_ros.files.lock import locked
from evita_ros.files.own_files import OwnFiles
from evita_ros.files.sealed_files import REPORT, REPORT_FILE
from evita_ros.maps.reading import map_suffix
from evita_ros.results.campaign_store import (
    SCHEMA,
    CampaignStore,
    has_started,
    original_name,
    settings_as_yaml,
)
from evita_ros.results.database import connect, damage_named
from evita_ros.results.folder import (
    DATABASE,
    LOGS_FOLDER,
    SETTINGS_FILE,
    claim,
    clear,
    discard,
    is_abandoned,
    is_campaign_folder,
    refuse_link,
)
from evita_ros.results.record import Beginning


@contextlib.contextmanager
def _writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """The caller holds the lock."""
    refuse_link(folder / LOGS_FOLDER)
    try:
        with connect(folder / DATABASE) as database:
            yield database
    except (OSError, sqlite3.Error, DiskFullError) as error:
        if is_abandoned(folder):
            advice = "The same command can be run again"
        else:
            advice = "What was stored is kept for --resume"
        is_full = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL
        failure = DiskFullError if is_full or isinstance(error, DiskFullError) else SetupError
        raise failure(f"{folder}: the campaign could not go on: {error}. {advice}") from error


@contextlib.contextmanager
def create_store(
    folder: Path | None,
    map_path: Path,
    settings: Settings,
    beginning: Beginning,
    *,
    map_content: bytes | None = None,
    is_restart: bool = False,
) -> Iterator[CampaignStore]:
    """A new campaign folder; with `folder` None, a new one in ./campaigns.

    Its code is noted as the user's own, so the caller must have been allowed to run all of it.
    `is_restart` allows the folder of a campaign that has not started.
    """
    map_file, content = f"map{map_suffix(map_path)}", map_content or map_path.read_bytes()
    if not (is_restart and folder and is_campaign_folder(folder)):
        folder = claim(folder, original_name(map_path))
    with _begun(folder, map_path, beginning, is_restart=is_restart), _writing(folder) as database:
        store = CampaignStore(folder, database)
        own = OwnFiles(folder, lambda: (map_file, SETTINGS_FILE))
        own.write(folder / map_file, content)
        own.write(folder / SETTINGS_FILE, settings_as_yaml(settings.model_dump_json()))
        database.executescript(SCHEMA)
        store.put(
            settings=settings.model_dump_json(),
            beginning=beginning.model_dump_json(),
            map_file=map_file,
            version=__version__,
        )
        if beginning.is_search:
            store.note_imports()
        store.note_as_own()
        yield store


@contextlib.contextmanager
def _begun(
    folder: Path, map_path: Path, beginning: Beginning, *, is_restart: bool
) -> Iterator[None]:
    """Holds the lock of a folder that has no results. If none come, a full disk leaves it empty."""
    is_own_input = map_path.resolve().parent == folder.resolve()
    with locked(folder):
        if is_abandoned(folder, may_have_results=not (beginning.is_search or is_own_input)):
            if not is_own_input:
                clear(folder)
        elif not is_restart or has_started(folder):
            raise InputError(f"{folder} holds another campaign; choose a new folder")
        try:
            yield
        except SetupError as error:
            is_full = isinstance(error, DiskFullError)
            if is_full and not is_own_input and is_abandoned(folder, may_have_results=False):
                discard(folder)
            raise


@contextlib.contextmanager
def reopen_store(folder: Path) -> Iterator[CampaignStore]:
    """To add to a campaign that `has_started`."""
    REPORT.check(folder / REPORT_FILE)
    with locked(folder), _writing(folder) as database:
        store = CampaignStore(folder, database)
        with damage_named(folder / DATABASE):
            store.take_stock()
        yield store
