"""Findings and root causes as plain records."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Self

from evita_ros.core import outcome
from evita_ros.core.vehicle import STEP
from evita_ros.triage.causes import listing
from evita_ros.triage.groups import Member


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Finding(outcome.Finding):
    """A failure of some `kind` at (`x`, `y`), with its `vehicles`, `signature` and `detail`.

    `scenario` is the number of its scenario or drive in a folder, and `file` the log that has it.
    """

    scenario: int | None = None
    file: str | None = None

    @classmethod
    def of(
        cls, found: outcome.Finding, scenario: int | None = None, file: str | None = None
    ) -> Self:
        values = {field.name: getattr(found, field.name) for field in fields(found)}
        return cls(**values, scenario=scenario, file=file)

    @classmethod
    def of_member(cls, member: Member) -> Self:
        return cls.of(member.finding, member.scenario, member.file)

    @property
    def time(self) -> float:
        return round(self.step * STEP, 1)

    def __repr__(self) -> str:
        where = "" if self.scenario is None else f" in scenario {self.scenario}"
        return f"<{self.signature}{where} at {self.time} s: {self.detail}>"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class RootCause:
    """One bug, as `evita causes` lists it.

    Unless it `is_settled`, experiments may still rename it, part it or join it with another.
    After that, its `id` is the same in any campaign of one planner.
    """

    number: int
    id: str
    title: str
    needs: tuple[str, ...]
    evidence: str
    is_settled: bool
    signatures: tuple[str, ...]
    findings: tuple[Finding, ...]
    smallest: Finding
    worst: Finding

    def __repr__(self) -> str:
        return f"<{self.id}: {self.title}>"


def numbered(causes: list[listing.RootCause]) -> Iterator[RootCause]:
    for number, cause in enumerate(causes, 1):
        yield RootCause(
            number=number,
            id=cause.id,
            title=cause.title,
            needs=tuple(cause.needs),
            evidence=cause.evidence,
            is_settled=cause.is_settled,
            signatures=cause.signatures,
            findings=tuple(map(Finding.of_member, cause.found)),
            smallest=Finding.of_member(cause.smallest),
            worst=Finding.of_member(cause.worst),
        )
