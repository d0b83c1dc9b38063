"""What a map's reader left out or found wrong, by the ids of the map's own file."""

from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from typing import Literal, NamedTuple

# A flaw is a defect that does not change how vehicles drive.
RemarkKind = Literal["left_out", "defect", "flaw"]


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

    @property
    def kind(self) -> RemarkKind:
        return self.code.kind

    @property
    def text(self) -> str:
        return self.code.wording.format_map(dict(self.fields))

    @property
    def elements(self) -> tuple[str, ...]:
        return tuple(map(str, self.subjects))


class Remarks:
    """Gathers the elements of which the same is said."""

    def __init__(self) -> None:
        self._subjects: dict[
            tuple[RemarkCode, tuple[tuple[str, object], ...]], dict[str | Link, None]
        ] = defaultdict(dict)

    def add(self, code: RemarkCode, subject: object, **fields: object) -> None:
        named = subject if isinstance(subject, Link) else str(subject)
        self._subjects[code, tuple(fields.items())][named] = None

    def all(self) -> tuple[Remark, ...]:
        return tuple(Remark(*key, tuple(subjects)) for key, subjects in self._subjects.items())
