"""What the stores of campaigns and of analysed logs share: one SQLite file in one folder."""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

from pydantic import ValidationError

from evita_ros.errors import InputError, SetupError
from evita_ros.files.documents import refuse_newer

FORMAT_VERSION = 3
_PATIENCE = 60  # s; a reader may meet a writer
_OF_THE_MACHINE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)


def connect(file: Path | None) -> contextlib.closing[sqlite3.Connection]:
    """With None, it is kept in memory."""
    return contextlib.closing(sqlite3.connect(file or ":memory:", timeout=_PATIENCE))


def version_of(database: sqlite3.Connection) -> int:
    """0 until it has its tables."""
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def mark_format(database: sqlite3.Connection) -> None:
    """Before an older store is added to, so that the release which made it asks for a newer one."""
    if version_of(database) < FORMAT_VERSION:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


@contextlib.contextmanager
def opened(file: Path | None) -> Iterator[sqlite3.Connection]:
    """Refuses a later format, and names the file if it is damaged."""
    with damage_named(file), connect(file) as database:
        refuse_newer(file and file.parent, version_of(database), FORMAT_VERSION)
        yield database


@contextlib.contextmanager
def damage_named(file: Path | None) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, zlib.error, ValidationError, json.JSONDecodeError, BadZipFile) as error:
        cause = str(error).splitlines()[0]
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _OF_THE_MACHINE:
            raise SetupError(f"{file} cannot be used now: {cause}") from error
        raise InputError(f"{file} is damaged: {cause}") from error
