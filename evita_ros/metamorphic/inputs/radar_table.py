"""Radar tracks from a CSV file. The rows of one time are one scan."""

import codecs
import csv
import io
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from evita_ros.errors import InputError
from evita_ros.metamorphic.inputs.opening import opened
from evita_ros.metamorphic.samples import Frame

_COLUMNS = ("time", "x", "y", "speed", "id")
_HEAD_BYTES = 4096
MOST_TRACKS = 10_000
_NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def is_radar_table(file: Path) -> bool:
    """One that cannot be read may be, and is reported as damaged."""
    try:
        with file.open("rb") as stream:
            return _header_in(stream.read(_HEAD_BYTES)) is not None
    except OSError:
        return True


def radar_table_frames(file: Path) -> Iterator[Frame]:
    with opened(file) as stream:
        scans = itertools.groupby(_rows(stream), key=lambda row: row[0])
        number = None
        for number, (time, rows) in enumerate(scans):
            tracks = [row[1:] for row in itertools.islice(rows, MOST_TRACKS + 1)]
            if len(tracks) > MOST_TRACKS:
                raise InputError(f"the scan at time {time} has more than {MOST_TRACKS:,} rows")
            yield Frame(number, np.array(tracks, np.float64), time)
    if number is None:
        raise InputError("has no rows under its header")


def _header_in(head: bytes) -> _Header | None:
    """It is found below a title too, and in UTF-16, so that no such file is passed over unsaid."""
    for number, line in enumerate(head.replace(b"\0", b"").splitlines(), 1):
        for delimiter in ",;\t":
            cells = line.decode("ascii", errors="ignore").lower().split(delimiter)
            names = [cell.strip(' \t"') for cell in cells]
            if all(names.count(name) == 1 for name in _COLUMNS):
                return _Header(number, delimiter, names)
    return None


def _rows(stream: IO[bytes]) -> Iterator[list[float]]:
    head = stream.read(_HEAD_BYTES)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in head[:2]:
        raise InputError("is in UTF-16; save it as CSV in UTF-8")
    if not (header := _header_in(head)):
        raise InputError(f"a radar table has the header {','.join(_COLUMNS)}")
    stream.seek(0)
    with io.TextIOWrapper(stream, "utf-8", errors="replace", newline="") as text:
        lines = itertools.islice(text, header.line, None)
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
        # Only beside semicolons is a comma surely no separator of thousands.
        marks = {".", ","} if header.delimiter == ";" else {"."}
        last_time = -math.inf
        try:
            for cells in filter(lambda cells: "".join(cells).strip(), reader):
                row = _numbers(cells, header.names, marks)
                if row[0] < last_time:
                    raise ValueError(f"time goes back from {last_time} to {row[0]}; sort the rows")
                last_time = row[0]
                yield row
        except (ValueError, csv.Error) as error:
            raise InputError(f"line {header.line + reader.line_num}: {error}") from error


def _numbers(cells: list[str], names: list[str], marks: set[str]) -> list[float]:
    """The first decimal mark narrows `marks`: after 0,5, a 1.234 may be a thousand and more."""
    pairs = list(itertools.zip_longest(names, map(str.strip, cells), fillvalue=""))
    if any(cell and not name for name, cell in pairs):
        raise ValueError("has more cells than the header; decimal commas need semicolons between")
    row, numbers = dict(pairs), []
    for name in _COLUMNS:
        cell = row[name]
        number = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
        if not math.isfinite(number):
            raise ValueError(f"{name} is {cell[:40]!r}, which is not a number")
        if used := {".", ","}.intersection(cell):
            if not used <= marks:
                raise ValueError(f"{name} is {cell!r}, but the decimal mark here is {min(marks)!r}")
            marks &= used
        numbers.append(number)
    return numbers
