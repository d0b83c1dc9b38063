"""A recorded trajectory as a table of text, which reads far faster than a list for each state."""

import math
import re
from collections.abc import Sequence

from evita_ros.core.spelling import did_you_mean
from evita_ros.core.states import FIELDS
from evita_ros.core.vehicle import UserKind, VehicleState
from evita_ros.errors import InputError
from evita_ros.scenarios.entries import FARTHEST, LONGEST

_NEEDED = ("x", "y", "heading", "speed")
_LARGEST = dict.fromkeys(FIELDS, 1e6) | {
    "x": FARTHEST,
    "y": FARTHEST,
    "speed": 1000.0,
    "length": LONGEST,
    "width": LONGEST,
}
_BETWEEN = re.compile(r"\s*[,;]\s*|\s+")


def table_of(states: Sequence[VehicleState], size: tuple[float, float]) -> str:
    """With every digit. A column is left out where reading would fill it in."""
    usual = dict.fromkeys(FIELDS, 0.0) | {"length": size[0], "width": size[1]}
    columns = [
        name
        for name in FIELDS
        if name in _NEEDED or any(getattr(state, name) != usual[name] for state in states)
    ]
    rows = ([repr(float(getattr(state, name))) for name in columns] for state in states)
    return "".join(", ".join(row) + "\n" for row in (columns, *rows))


def read_table(
    text: str, number: int, kind: UserKind, size: tuple[float, float], subject: str
) -> tuple[VehicleState, ...]:
    """A line of the columns' names, and then a line for each step."""
    lines = [_BETWEEN.split(line.strip()) for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        raise InputError(
            f"{subject}: write `states: |`, and below it the line `{', '.join(_NEEDED)}` and a "
            "line for each step"
        )
    columns, *rows = lines
    _check_columns(columns, subject)
    states = []
    for index, row in enumerate(rows, 1):
        where = f"{subject}, state {index}"
        if len(row) != len(columns):
            raise InputError(
                f"{where}: it has {len(row)} values for {len(columns)} columns; a number needs a "
                "decimal point"
            )
        values = {"length": size[0], "width": size[1]}
        values |= {
            name: _number(name, cell, where) for name, cell in zip(columns, row, strict=True)
        }
        states.append(VehicleState(id=number, kind=kind, **values))
    return tuple(states)


def _check_columns(columns: Sequence[str], subject: str) -> None:
    for name in columns:
        if name not in FIELDS:
            raise InputError(
                f"{subject}: its first line must name columns among {', '.join(FIELDS)}, not "
                f"{name!r:.40}{did_you_mean(name[:40], FIELDS)}"
            )
        if columns.count(name) > 1:
            raise InputError(f"{subject}: the column {name} is given twice")
    if missing := [name for name in _NEEDED if name not in columns]:
        raise InputError(f"{subject}: the column {missing[0]} is missing")


def _number(name: str, cell: str, where: str) -> float:
    try:
        value = float(cell)
    except ValueError:
        value = math.nan
    most = _LARGEST[name]
    least = 0.0 if name in ("length", "width") else -most
    if not least <= value <= most:
        raise InputError(
            f"{where}: {name} is {cell!r:.40}: expected a number from {least:g} to {most:g}"
        )
    return value
