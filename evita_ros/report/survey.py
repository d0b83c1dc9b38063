"""All that the report needs of every scenario, gathered in one pass."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from evita_ros.core.needs import in_words
from evita_ros.results.store import Entry
from evita_ros.search.contract import Fitness
from evita_ros.triage.groups import Member, members_of


class Scored(NamedTuple):
    scenario: int
    fitness: Fitness
    has_failed: bool


class Survey:
    """`cells` and `groups` have how many were known after each scenario.

    `not_judged` counts the scenarios for each check and what it lacked. Of logs, `files` has
    all of them, and `left_out` counts the stretches for each reason.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.members: list[Member] = []
        self.scored: list[Scored] = []
        self.cells: list[int] = []
        self.groups: list[int] = []
        self.errors: list[tuple[int, str]] = []
        self.not_judged = Counter[tuple[str, str]]()
        self.files: list[str] = []
        self.left_out = Counter[str]()
        self.failed = self.judged = 0
        self._cells: set[tuple[int, int]] = set()
        self._signatures: set[str] = set()
        for entry in entries:
            self.members += members_of(entry)
            if not entry.origin:
                self._add(entry)

    def _add(self, entry: Entry) -> None:
        outcome = entry.outcome
        self._cells.update([found.cell for found in outcome.interactions])
        self._signatures.update(finding.signature for finding in outcome.findings)
        self.cells.append(len(self._cells))
        self.groups.append(len(self._signatures))
        if entry.drive:
            self.files += (file for parts in entry.drive.files for file in parts)
            self.left_out.update(span.reason for span in entry.drive.left_out)
        if outcome.error:
            self.errors.append((entry.scenario, outcome.error))
            return
        self.judged += bool(outcome.drives)
        self.failed += bool(outcome.findings)
        self.not_judged.update(in_words(outcome.not_judged).items())
        if entry.fitness:
            self.scored.append(Scored(entry.scenario, entry.fitness, bool(outcome.findings)))
