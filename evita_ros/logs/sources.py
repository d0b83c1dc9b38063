"""Which files make up which drive."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.formats.log import Parts
from evita_ros.logs import LOG_FORMATS


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """One drive: a recording for each of its vehicles. Paths are absolute."""

    log_format: str
    recordings: tuple[Parts, ...]

    @property
    def name(self) -> str:
        return "\n".join(str(parts[0]) for parts in self.recordings)


def find_drives(paths: Sequence[Path], *, merge: bool) -> tuple[list[Source], list[str]]:
    """The drives, and warnings. All files are one drive; a folder has one for each recording.

    With `merge`, recordings that lie in one folder and overlap in time are one drive.
    """
    warnings: list[str] = []
    files = [path for path in paths if not os.path.isdir(path)]  # noqa: PTH112 - it never raises
    sources = [_run_of(files)] if files else []
    for folder in (path for path in paths if path not in files):
        found = list(_drives_in(list(_files_under(folder, warnings)), merge=merge))
        if not found:
            raise InputError("; ".join([f"{folder}: no log in it or below it", *warnings]))
        sources += found
    return list(dict.fromkeys(sources)), warnings


def _absolute(path: Path) -> Path:
    """A link keeps its own name, since the parts of a recording are found by theirs."""
    return Path(os.path.realpath(path.parent), path.name)


def _run_of(files: Sequence[Path]) -> Source:
    claims = (name for name, known in LOG_FORMATS.items() if known.find(files))
    name = next(claims, next(iter(LOG_FORMATS)))
    recordings = (tuple(map(_absolute, LOG_FORMATS[name].parts_of(file))) for file in files)
    return Source(log_format=name, recordings=tuple(dict.fromkeys(recordings)))


def _files_under(folder: Path, warnings: list[str]) -> Iterator[Path]:
    def warn(error: OSError) -> None:
        warnings.append(f"{error.filename} was not searched: {error.strerror}")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=warn, followlinks=True):
        real = Path(os.path.realpath(parent))
        is_new = real not in visited
        visited.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith("."))
        files = (real / name for name in names if is_new and not name.startswith("."))
        # A pipe would block its reader, but a broken link is a log that the user expects.
        yield from (f for f in files if os.path.isfile(f) or not os.path.exists(f))  # noqa: PTH110, PTH113


def _drives_in(files: Sequence[Path], *, merge: bool) -> Iterator[Source]:
    for name, log_format in LOG_FORMATS.items():
        by_folder = defaultdict(list)
        for parts in log_format.find(files):
            by_folder[parts[0].parent].append(parts)
        for recordings in by_folder.values():
            runs = _simultaneous(name, recordings) if merge else [[one] for one in recordings]
            yield from (Source(log_format=name, recordings=tuple(run)) for run in runs)


def _simultaneous(log_format: str, recordings: Sequence[Parts]) -> list[list[Parts]]:
    runs: list[list[Parts]] = []
    unreadable, spans = [], []
    for parts in recordings:
        try:
            spans.append((*LOG_FORMATS[log_format].time_span(parts), parts))
        except InputError:
            unreadable.append([parts])  # alone, so that it is listed and costs no other
    end = -math.inf
    for first, last, parts in sorted(spans):
        if first >= end:
            runs.append([])
        runs[-1].append(parts)
        end = max(end, last)
    return sorted(map(sorted, runs + unreadable))
