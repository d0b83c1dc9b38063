"""What a reader or a writer left out or found wrong, by the ids of the file itself."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal, NamedTuple

# A flaw is a defect that does not change how vehicles drive. A loss is one that changes verdicts:
# a light, sign, limit, lane or link for cars that the file has and that was not understood.
RemarkKind = Literal["left_out", "loss", "defect", "flaw"]
Point = tuple[float, float]


class RemarkCode(Enum):
    """A reader lists its remarks in a subclass, each as its kind and its wording.

    The wording names the elements in the plural, and has the remark's fields in braces.
    """

    def __init__(self, kind: RemarkKind, wording: str) -> None:
        self.kind, self.wording = kind, wording


class Link(NamedTuple):
    """From the end of one lane to the start of another."""

    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.before} to {self.after}"


@dataclass(frozen=True, slots=True)
class Remark:
    code: RemarkCode
    fields: tuple[tuple[str, object], ...]
    subjects: tuple[str | Link, ...]
    places: tuple[Point | None, ...]  # of each subject, where known

    @property
    def kind(self) -> RemarkKind:
        return self.code.kind

    @property
    def text(self) -> str:
        return self.code.wording.format_map(dict(self.fields))

    @property
    def elements(self) -> tuple[str, ...]:
        return tuple(map(str, self.subjects))

    def __str__(self) -> str:
        return listed(self.text, self.elements) if self.subjects else self.text


def listed(text: str, elements: Sequence[str], most: int = 5) -> str:
    more = f" and {len(elements) - most:,} more" if len(elements) > most else ""
    return f"{text}: {', '.join(elements[:most])}{more}"


class Remarks:
    """Gathers the elements of which the same is said."""

    def __init__(self) -> None:
        self._subjects: dict[
            tuple[RemarkCode, tuple[tuple[str, object], ...]], dict[str | Link, Point | None]
        ] = defaultdict(dict)

    def add(
        self, code: RemarkCode, subject: object, at: Iterable[float] | None = None, **fields: object
    ) -> None:
        """A loss counts for the region that it is `at`, and without that for every region."""
        named = subject if isinstance(subject, Link) else str(subject)
        self._subjects[code, tuple(fields.items())][named] = None if at is None else _point(*at)

    def add_whole(self, code: RemarkCode, **fields: object) -> None:
        """One that is about no element, but about the whole file."""
        self._subjects.setdefault((code, tuple(fields.items())), {})

    def extend(self, remarks: Iterable[Remark]) -> None:
        for remark in remarks:
            placed = zip(remark.subjects, remark.places, strict=True)
            self._subjects[remark.code, remark.fields].update(placed)

    def all(self) -> tuple[Remark, ...]:
        return tuple(
            Remark(*key, tuple(subjects), tuple(subjects.values()))
            for key, subjects in self._subjects.items()
        )


def _point(x: float, y: float) -> Point:
    return float(x), float(y)
