"""Where the failures happened, as the data of the page's map."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from evita_ros.core.outcome import Finding
from evita_ros.report.rows import Row, by_claim

_MOST_SPOTS = 8_000
_MOST_PINS = 30
_GRID = 2  # m; a group's findings in one square are one spot


def square_of(finding: Finding) -> tuple[int, int]:
    return round(finding.x / _GRID) * _GRID, round(finding.y / _GRID) * _GRID


def places_data(rows: Sequence[Row]) -> dict[str, Any]:
    """A spot is x, y and its number of findings. A group's pin is at its busiest."""
    rows = by_claim(rows)[:_MOST_SPOTS]
    groups = []
    for row in rows:
        findings = (member.finding for member in row.group.found or row.group.members)
        squares = Counter(map(square_of, findings))
        spots = squares.most_common(_MOST_SPOTS // len(rows))
        groups.append(
            {
                "number": row.number,
                "gravity": row.gravity,
                "spots": [[x, y, count] for (x, y), count in spots],
            }
        )
    return {"groups": groups, "pins": _MOST_PINS}
