"""All pairs together: failures by their root causes, and each measure over all vehicles."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evita_ros.core.outcome import Finding
from evita_ros.triage.causes.listing import RootCause
from evita_ros.triage.causes.mechanism import Mechanism, by_the_finding
from evita_ros.triage.causes.origins import origin_of
from evita_ros.triage.diff.measures import MEASURES, Measure
from evita_ros.triage.diff.pair import Pair


@dataclass(slots=True)
class CauseChange:
    """Counts of findings. Those of `before` that are neither `fixed` nor `kept` may be either."""

    title: str
    before: int = 0
    fixed: int = 0
    kept: int = 0
    new: int = 0
    scenarios: list[int] = field(default_factory=list)  # with a new finding

    @property
    def state(self) -> str:
        if not self.before:
            return "new"
        if self.kept or self.new:
            is_alike = self.fixed == self.new
            return "remains" if is_alike else "rarer" if self.fixed > self.new else "commoner"
        return "fixed" if self.fixed == self.before else "not_reproduced"


class Total(NamedTuple):
    """Means over so many vehicles, and the scenarios in which it changed."""

    measure: Measure
    vehicles: int
    before: float
    after: float
    better: int
    worse: int


def cause_changes(causes: Sequence[RootCause], pairs: Sequence[Pair]) -> list[CauseChange]:
    """No experiment is made on the new planner: a new finding gets the cause that its like had."""
    stored = {(m.scenario, m.finding): cause.title for cause in causes for m in cause.found}
    likely = defaultdict[str | Mechanism, Counter[str]](Counter)
    for cause in causes:
        for origin in (chain.origin.finding for chain in cause.chains):
            for key in (origin.signature, by_the_finding(origin, "")):
                likely[key][cause.title] += 1
    rows = {cause.title: CauseChange(cause.title) for cause in causes}

    def guessed(origin: Finding) -> str:
        mechanism = by_the_finding(origin, "")
        titles = likely.get(origin.signature) or likely.get(mechanism)
        return titles.most_common(1)[0][0] if titles else mechanism.title

    def row(title: str) -> CauseChange:
        return rows.setdefault(title, CauseChange(title))

    judged = {pair.scenario for pair in pairs}
    for (scenario, _), title in stored.items():
        row(title).before += scenario in judged
    for pair in pairs:
        kept, gone, new = pair.findings
        titles = {now: stored.get((pair.scenario, then)) for then, now in kept}
        for title in filter(None, titles.values()):
            row(title).kept += 1
        for finding in gone:
            row(stored[pair.scenario, finding]).fixed += 1
        for finding in new:
            origin = origin_of(finding, [*titles, *new])
            its = row(titles.get(origin) or guessed(origin))
            its.new += 1
            its.scenarios += [pair.scenario] if pair.scenario not in its.scenarios[-1:] else []
    found = (one for one in rows.values() if one.before or one.new)
    return sorted(found, key=lambda one: one.state != "new")


def arrivals(pairs: Sequence[Pair]) -> tuple[int, int, int]:
    """The vehicles that were compared, and how many of them arrived in each version."""
    drives = [one for pair in pairs for one in pair.drives]
    before = sum(one.old.ending == "arrived" for one in drives)
    return len(drives), before, sum(one.new.ending == "arrived" for one in drives)


def totals(pairs: Sequence[Pair]) -> Iterator[Total]:
    changes = Counter((one.what, one.is_worse) for pair in pairs for one in pair.changes)
    for measure in MEASURES:
        if readings := [one for pair in pairs for one in pair.readings if one.measure is measure]:
            yield Total(
                measure,
                len(readings),
                statistics.fmean(one.before for one in readings),
                statistics.fmean(one.after for one in readings),
                changes[measure.name, False],
                changes[measure.name, True],
            )
