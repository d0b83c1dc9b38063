"""The serialized messages of a bag, whatever its storage, its splitting and its compression."""

import contextlib
import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from evita_ros.errors import InputError, SetupError
from evita_ros.logs.bags import mcap_file, sqlite_file, unpacking
from evita_ros.logs.bags.entries import Entry, Outline, Wanted
from evita_ros.logs.log import Parts

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no CDR message starts so


def read_entries(
    parts: Parts, note: Callable[[Path, str], None], wanted: Wanted = lambda _: True
) -> Iterator[tuple[Path, Entry]]:
    """Each with its part. `note` is told what was lost; InputError means that no part opened."""
    return _read(parts, note, wanted, only_first=False)


def first_entries(
    parts: Parts, note: Callable[[Path, str], None], wanted: Wanted
) -> Iterator[Entry]:
    """One of each wanted channel in each part, reading no more than it takes to find them."""
    return (entry for _, entry in _read(parts, note, wanted, only_first=True))


def _read(
    parts: Parts, note: Callable[[Path, str], None], wanted: Wanted, *, only_first: bool
) -> Iterator[tuple[Path, Entry]]:
    failures = []
    for part in parts:
        try:
            with _decompressed(part) as path:
                for entry in _entries(path, functools.partial(note, part), wanted, only_first):
                    yield part, entry
        except (InputError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            failures.append(f"{part}: {cause}")
            note(part, f"{cause}; lost: this part of the bag")
    if len(failures) == len(parts):
        raise InputError(failures[0])


def outline_of_part(part: Path) -> Outline:
    """Empty if it cannot be read."""
    with contextlib.suppress(InputError, OSError), _decompressed(part) as path:
        if _start_of(path) == sqlite_file.MAGIC:
            return sqlite_file.sqlite_outline(path)
        if _start_of(path).startswith(mcap_file.MAGIC):
            with path.open("rb") as stream:
                return mcap_file.McapFile(stream, lambda _: None).outline()
    return Outline({}, None)


def payload(entry: Entry) -> bytes:
    """In CDR. Raises ValueError if it was compressed by itself, and is damaged or too large."""
    is_packed = entry.data.startswith(_ZSTD_MAGIC)
    return unpacking.unpacked(entry.data, "zstd") if is_packed else entry.data


def _start_of(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(len(sqlite_file.MAGIC))


@contextlib.contextmanager
def _decompressed(part: Path) -> Iterator[Path]:
    if not _start_of(part).startswith(_ZSTD_MAGIC):
        yield part
        return
    with tempfile.TemporaryDirectory() as folder, part.open("rb") as packed:
        path, limit = Path(folder, "part"), unpacking.file_limit(part.stat().st_size)
        try:
            # What comes before a damaged block is kept, and then reads as a cut file.
            with path.open("wb") as plain, contextlib.suppress(*unpacking.DAMAGE):
                unpacking.unpack(packed, plain, "zstd", limit)
        except unpacking.TooLargeError as error:
            raise InputError(
                f"unpacked, it is {error} for a file of its size; unpack it with `zstd -d`"
            ) from error
        except OSError as error:
            raise SetupError(f"{part}: cannot be unpacked in {folder}: {error.strerror}") from error
        yield path


def _entries(
    path: Path, note: Callable[[str], None], wanted: Wanted, only_first: bool
) -> Iterator[Entry]:
    start = _start_of(path)
    if start.startswith(mcap_file.MAGIC):
        with path.open("rb") as stream:
            file = mcap_file.McapFile(stream, note)
            yield from file.first_entries(wanted) if only_first else file.entries(wanted)
    elif start == sqlite_file.MAGIC:
        yield from sqlite_file.sqlite_entries(path, note, wanted, only_first=only_first)
    else:
        raise InputError("is neither MCAP nor SQLite" if start else "the file is empty")
