"""All that the report needs of every scenario, gathered in one pass."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from evita_ros.core.needs import in_words
from evita_ros.report.unjudged import Unjudged, unjudged_of
from evita_ros.results.store import Entry
from evita_ros.search.contract import Fitness
from evita_ros.triage.groups import Member, members_of

MOST_VISITS = 100  # of one cell


class Visit(NamedTuple):
    """A scenario's first interaction in a cell."""

    scenario: int
    source: int | None
    vehicle: int
    step: int
    file: str | None


class Scored(NamedTuple):
    scenario: int
    fitness: Fitness
    has_failed: bool


class Survey:
    """`cells` and `groups` have how many were known after each scenario.

    `cell_counts` counts each cell's scenarios, and `cell_visits` has the earliest of them.
    `failures` are the entries that have findings, without their interactions.
    `not_judged` counts the scenarios for each check and what it lacked. Of logs, `files` has
    all of them, and `cause_sources` the ways in which their interactions were found.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.members: list[Member] = []
        self.scored: list[Scored] = []
        self.cells: list[int] = []
        self.groups: list[int] = []
        self.errors: list[tuple[int, str]] = []
        self.not_judged = Counter[tuple[str, str]]()
        self.files: list[str] = []
        self.unjudged: list[Unjudged] = []
        self.cause_sources: set[str] = set()
        self.failures: list[Entry] = []
        self.cell_counts = Counter[tuple[int, int]]()
        self.cell_visits = defaultdict[tuple[int, int], list[Visit]](list)
        self.failed = self.judged = 0
        self._numbers: set[int] = set()
        self._signatures: set[str] = set()
        for entry in entries:
            self.members += members_of(entry)
            if entry.outcome.findings:
                outcome = replace(entry.outcome, interactions=(), checksums=())
                self.failures.append(entry._replace(outcome=outcome))
            if not entry.origin:
                self._add(entry)

    @property
    def last_number(self) -> int:
        return max(self._numbers, default=0)

    @property
    def has_namesakes(self) -> bool:
        """Whether two drives have one number."""
        return len(self._numbers) < len(self.cells)

    def _add(self, entry: Entry) -> None:
        outcome = entry.outcome
        self._numbers.add(entry.scenario)
        self._add_visits(entry)
        self._signatures.update(finding.signature for finding in outcome.findings)
        self.cells.append(len(self.cell_counts))
        self.groups.append(len(self._signatures))
        if entry.drive:
            self.files += (file for parts in entry.drive.files for file in parts)
            self.unjudged += unjudged_of(entry.scenario, entry.drive)
            if entry.drive.cause_source:
                self.cause_sources.add(entry.drive.cause_source)
            elif outcome.interactions:  # release 0.1.0 did not store it, so it may be either
                self.cause_sources |= {"ground_truth", "decisions"}
        if outcome.error:
            self.errors.append((entry.scenario, outcome.error))
            return
        self.judged += entry.drive.is_judged if entry.drive else bool(outcome.drives)
        self.failed += bool(outcome.findings)
        self.not_judged.update(in_words(outcome.not_judged).items())
        if entry.fitness:
            self.scored.append(Scored(entry.scenario, entry.fitness, bool(outcome.findings)))

    def _add_visits(self, entry: Entry) -> None:
        firsts = {found.cell: found for found in reversed(entry.outcome.interactions)}
        self.cell_counts.update(firsts.keys())
        for cell, found in firsts.items():
            if len(visits := self.cell_visits[cell]) < MOST_VISITS:
                file = entry.drive.file_at(found.vehicle, found.step) if entry.drive else None
                visits.append(Visit(entry.scenario, entry.source, found.vehicle, found.step, file))
