"""What a map's reader left out or found wrong, by the ids of the map's own file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from evita_ros.printable import one_line

# A flaw is a defect that does not change how vehicles drive, so only `evita map` tells of it.
RemarkKind = Literal["left_out", "defect", "flaw"]


@dataclass(frozen=True, slots=True)
class Remark:
    """`text` names the elements in the plural, as in "lanelets with no right bound"."""

    kind: RemarkKind
    text: str
    elements: tuple[str, ...]


def listing(text: str, elements: Sequence[str], most: int = 5) -> str:
    more = f" and {len(elements) - most:,} more" if len(elements) > most else ""
    return one_line(f"{text}: {', '.join(elements[:most])}{more}")


def warnings_of(remarks: Iterable[Remark]) -> tuple[str, ...]:
    """For whoever drives on the map."""
    defects = (remark for remark in remarks if remark.kind == "defect")
    return tuple(f"In the map, {listing(one.text, one.elements)}." for one in defects)


class Remarks:
    """Gathers the elements of which the same is said."""

    def __init__(self) -> None:
        self._elements: dict[tuple[RemarkKind, str], dict[str, None]] = defaultdict(dict)

    def add(self, kind: RemarkKind, text: str, element: object) -> None:
        self._elements[kind, text][str(element)] = None

    def all(self) -> tuple[Remark, ...]:
        return tuple(Remark(*key, tuple(elements)) for key, elements in self._elements.items())
