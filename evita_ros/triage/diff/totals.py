"""All pairs together: failures by their root causes, and each measure over all vehicles."""

import math
import operator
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

_CHANCE = 0.05


@dataclass(slots=True)
class CauseChange:
    """Counts of findings. Those of `before` that are neither `fixed` nor `kept` may be either.

    `more_in` and `fewer_in` count the scenarios that have more of its findings, and fewer.
    """

    id: str
    title: str
    before: int = 0
    fixed: int = 0
    kept: int = 0
    new: int = 0
    more_in: int = 0
    fewer_in: int = 0
    scenarios: list[int] = field(default_factory=list)  # with a new finding

    @property
    def state(self) -> str:
        if not self.before:
            return "new"
        if not (self.kept or self.new):
            return "fixed" if self.fixed == self.before else "not_reproduced"
        if _outnumbers(self.more_in, self.fewer_in):
            return "commoner"
        return "rarer" if _outnumbers(self.fewer_in, self.more_in) else "remains"


def _outnumbers(these: int, those: int) -> bool:
    """The sign test, since any change of timing moves a few failures in or out by chance."""
    ways = sum(math.comb(these + those, count) for count in range(those + 1))
    return ways / (1 << (these + those)) <= _CHANCE


class Arrivals(NamedTuple):
    """Of so many vehicles in each version, and the scenarios with more arrivals and with fewer."""

    vehicles: int
    before: int
    after: int
    better: int
    worse: int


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
    stored = {(m.scenario, m.finding): cause.id for cause in causes for m in cause.found}
    likely = defaultdict[str | Mechanism, Counter[str]](Counter)
    for cause in causes:
        for origin in (chain.origin.finding for chain in cause.chains):
            for key in (origin.signature, by_the_finding(origin, "")):
                likely[key][cause.id] += 1
    rows = {cause.id: CauseChange(cause.id, cause.title) for cause in causes}

    def guessed(origin: Finding) -> str:
        mechanism = by_the_finding(origin, "")
        if ids := likely.get(origin.signature) or likely.get(mechanism):
            return ids.most_common(1)[0][0]
        return rows.setdefault(mechanism.id, CauseChange(mechanism.id, mechanism.title)).id

    driven = {pair.scenario for pair in pairs if pair.drives}
    for (scenario, _), name in stored.items():
        rows[name].before += scenario in driven
    for pair in pairs:
        kept, gone, new = pair.findings
        names = {now: stored.get((pair.scenario, then)) for then, now in kept}
        for name in filter(None, names.values()):
            rows[name].kept += 1
        fixed = Counter(stored[pair.scenario, finding] for finding in gone)
        origins = (origin_of(finding, [*names, *new]) for finding in new)
        added = Counter(names.get(origin) or guessed(origin) for origin in origins)
        for name in fixed + added:
            its = rows[name]
            its.fixed += fixed[name]
            its.new += added[name]
            its.more_in += added[name] > fixed[name]
            its.fewer_in += added[name] < fixed[name]
            its.scenarios += [pair.scenario] if added[name] else []
    found = (one for one in rows.values() if one.before or one.new)
    return sorted(found, key=lambda one: one.state != "new")


def arrivals(pairs: Sequence[Pair]) -> Arrivals:
    before = [sum(one.old.ending == "arrived" for one in pair.drives) for pair in pairs]
    after = [sum(one.new.ending == "arrived" for one in pair.drives) for pair in pairs]
    return Arrivals(
        vehicles=sum(len(pair.drives) for pair in pairs),
        before=sum(before),
        after=sum(after),
        better=sum(map(operator.lt, before, after)),
        worse=sum(map(operator.gt, before, after)),
    )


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
