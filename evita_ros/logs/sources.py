"""Which files make up which drive."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evita_ros.errors import InputError
from evita_ros.files.openscenario import refuse_openscenario
from evita_ros.logs.autoware import is_autoware, time_span
from evita_ros.logs.bags.parts import METADATA_FILE
from evita_ros.logs.formats import LOG_FORMATS
from evita_ros.logs.log import Parts
from evita_ros.results.notes import Note, NoteCode

_UNREAD = {
    re.compile(r"(?i)\.bag(\.active)?$"): "convert a ROS 1 bag first, as with rosbags-convert",
    re.compile(r"(?i)(\.(zip|tar|tgz|gz|bz2|xz|zst|7z))+$"): "unpack it if it holds logs",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """A recording for each vehicle of a drive, or one bag of many drives. Paths are absolute."""

    log_format: str
    recordings: tuple[Parts, ...]

    @property
    def name(self) -> str:
        return "\n".join(str(parts[0]) for parts in self.recordings)


def find_drives(
    paths: Sequence[Path], *, merge: bool, remap: Mapping[str, str] | None = None
) -> tuple[list[Source], list[Note]]:
    """The drives, and warnings. All files are one drive; a folder has one for each recording.

    With `merge`, recordings that lie in one folder and overlap in time are one drive.
    A bag of ours always stands alone. Autoware's are one drive if they overlap in time and were
    named, be it by their own folders.
    """
    warnings: list[Note] = []
    files = [path for path in paths if not os.path.isdir(path)]  # noqa: PTH112 - it never raises
    sources = list(_named(files))
    for folder in (path for path in paths if path not in files):
        within = list(_files_under(folder, warnings))
        found = list(_drives_in(within, merge=merge))
        known = {file for source in found for parts in source.recordings for file in parts}
        warnings += _unread_logs([file for file in within if file not in known])
        if not found:
            causes = "".join(f"; {warning}" for warning in warnings)
            raise InputError(f"{folder}: no log in it or below it{causes}")
        sources += found
    return _with_autoware(list(dict.fromkeys(sources)), paths, merge, remap or {}), warnings


def _with_autoware(
    sources: Sequence[Source], paths: Sequence[Path], merge: bool, remap: Mapping[str, str]
) -> list[Source]:
    """The bags that are Autoware's become drives of that format, where their first one stood."""
    given = {_absolute(path): place for place, path in enumerate(paths)}
    given |= {Path(os.path.realpath(path)): place for place, path in enumerate(paths)}
    bags = [one.recordings[0] for one in sources if one.log_format == "bag"]
    bags_in = Counter(parts[0].parent for parts in bags)
    groups, places = defaultdict[object, list[Parts]](list), dict[Parts, int]()
    for parts in (parts for parts in bags if is_autoware(parts, remap)):
        folder = parts[0].parent
        has_own_folder = bags_in[folder] == 1
        names = [*parts, *([folder, folder / METADATA_FILE] if has_own_folder else [])]
        if named := [given[name] for name in names if name in given]:
            groups[None].append(parts)
        else:
            groups[(folder.parent if has_own_folder else folder) if merge else parts].append(parts)
        places[parts] = min(named, default=0)
    runs = [run for group in groups.values() for run in _simultaneous(time_span, group)]
    drives = {
        parts: Source(log_format="autoware", recordings=tuple(sorted(run, key=places.__getitem__)))
        for run in runs
        for parts in run
    }
    return list(dict.fromkeys(drives.get(one.recordings[0], one) for one in sources))


def _absolute(path: Path) -> Path:
    """A link keeps its own name, since the parts of a recording are found by theirs."""
    return Path(os.path.realpath(path.parent), path.name)


def _named(files: Sequence[Path]) -> Iterator[Source]:
    recordings = defaultdict(list)
    for file in files:
        refuse_openscenario(file)
        claims = (name for name, known in LOG_FORMATS.items() if known.find([file]))
        name = next(claims, next(iter(LOG_FORMATS)))
        recordings[name].append(tuple(map(_absolute, LOG_FORMATS[name].parts_of(file))))
    for name, found in recordings.items():
        distinct = tuple(dict.fromkeys(found))
        runs = [distinct] if LOG_FORMATS[name].time_span else [(one,) for one in distinct]
        yield from (Source(log_format=name, recordings=run) for run in runs)


def _files_under(folder: Path, warnings: list[Note]) -> Iterator[Path]:
    def warn(error: OSError) -> None:
        warnings.append(NoteCode.NOT_SEARCHED(folder=error.filename, cause=error.strerror))

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=warn, followlinks=True):
        real = Path(os.path.realpath(parent))
        is_new = real not in visited
        visited.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith("."))
        files = (real / name for name in names if is_new and not name.startswith("."))
        # A pipe would block its reader, but a broken link is a log that the user expects.
        yield from (f for f in files if os.path.isfile(f) or not os.path.exists(f))  # noqa: PTH110, PTH113


def _unread_logs(files: Sequence[Path]) -> Iterator[Note]:
    """One that lies beside a file or folder of its name has been unpacked or converted."""
    for pattern, remedy in _UNREAD.items():
        packed = (file for file in files if pattern.search(file.name))
        unpacked = {file: file.with_name(pattern.sub("", file.name)) for file in packed}
        if found := sorted(file for file in unpacked if not os.path.lexists(unpacked[file])):
            which = f"{found[0]} and {len(found) - 1:,} more" if found[1:] else found[0]
            yield NoteCode.PASSED_OVER(which=which, remedy=remedy)


def _drives_in(files: Sequence[Path], *, merge: bool) -> Iterator[Source]:
    for name, log_format in LOG_FORMATS.items():
        by_folder = defaultdict(list)
        for parts in log_format.find(files):
            by_folder[parts[0].parent].append(parts)
        for recordings in by_folder.values():
            span = log_format.time_span if merge else None
            runs = _simultaneous(span, recordings) if span else [[one] for one in recordings]
            yield from (Source(log_format=name, recordings=tuple(run)) for run in runs)


def _simultaneous(
    span_of: Callable[[Parts], tuple[float, float]], recordings: Sequence[Parts]
) -> list[list[Parts]]:
    runs: list[list[Parts]] = []
    unreadable, spans = [], []
    for parts in recordings:
        try:
            spans.append((*span_of(parts), parts))
        except InputError:
            unreadable.append([parts])  # alone, so that it is listed and costs no other
    end = -math.inf
    for first, last, parts in sorted(spans):
        if first >= end:
            runs.append([])
        runs[-1].append(parts)
        end = max(end, last)
    return sorted(map(sorted, runs + unreadable))
