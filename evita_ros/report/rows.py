"""The groups in the report's order, and which of them get its limited room."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from evita_ros.analysis.oracles import oracle_of
from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import UserKind
from evita_ros.report.anchors import anchor_of
from evita_ros.triage.groups import Group


@dataclass(frozen=True)
class Row:
    """`number` is its rank in one report, from 1. Its `anchor` is the same in any."""

    number: int
    group: Group
    is_new: bool

    @cached_property
    def anchor(self) -> str:
        return anchor_of(self.group.signature)

    @cached_property
    def impact_speed(self) -> float | None:
        """Of its hardest collision."""
        impact = self.group.worst.finding.impact
        return impact.speed if impact else None

    @property
    def kind(self) -> str:
        return self.group.first.finding.kind

    @property
    def gravity(self) -> Literal["fatal", "violation", "discomfort"]:
        effect = oracle_of(self.kind).effect
        return effect if effect in ("fatal", "discomfort") else "violation"

    @cached_property
    def count(self) -> int:
        return len(self.group.found)

    @property
    def is_later_impact(self) -> bool:
        return self.group.first.finding.is_later_impact

    @property
    def is_shrunk(self) -> bool:
        return self.count < len(self.group.members)


def detail_of(finding: Finding) -> str:
    """With whose it is, which a sentence such as "Crossed the line at red" leaves out."""
    if not finding.vehicles:
        return finding.detail
    own, kinds = finding.vehicles[0], "|".join(get_args(UserKind))
    is_named = re.search(rf"(?i)\b(?:{kinds})s? {own}\b", finding.detail)
    return finding.detail if is_named else f"Vehicle {own}: {finding.detail}"


def rows_of(groups: Sequence[Group], known: Collection[str] | None) -> list[Row]:
    return [
        Row(number, group, is_new=known is not None and not group.is_among(known))
        for number, group in enumerate(groups, 1)
    ]


def by_claim(rows: Sequence[Row]) -> list[Row]:
    """New groups first. The kinds take turns, so that a hundred of one cannot crowd out another."""
    seen, turns = Counter[tuple[bool, str]](), {}
    for row in rows:
        seen[row.is_new, row.kind] += 1
        turns[row.number] = seen[row.is_new, row.kind]
    return sorted(rows, key=lambda row: (not row.is_new, row.is_later_impact, turns[row.number]))
