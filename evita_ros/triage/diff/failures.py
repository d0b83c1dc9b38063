"""Which failures two runs of a scenario share, and which only one of them has."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evita_ros.analysis.oracles import oracle_of
from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import STEP
from evita_ros.triage.diff.change import IMPACT, STANDING, Change

_HARDER = 2.0  # m/s at the impact


class Matching(NamedTuple):
    """`kept` has each old finding with the new one that stands for it."""

    kept: list[tuple[Finding, Finding]]
    gone: list[Finding]
    new: list[Finding]


def is_alike(first: Finding, second: Finding) -> bool:
    """A failure that comes later, or further on, is not fixed."""
    is_theirs = bool(first.fault) or set(first.vehicles) == set(second.vehicles)
    return is_theirs and (first.kind, first.fault) == (second.kind, second.fault)


def matched(old: Sequence[Finding], new: Sequence[Finding]) -> Matching:
    """The nearest first, so that of two red lights the right one is told to be gone."""
    alike = [(a, b) for a in old for b in new if is_alike(a, b)]
    alike.sort(key=lambda pair: (pair[0].x - pair[1].x) ** 2 + (pair[0].y - pair[1].y) ** 2)
    matching = Matching([], list(old), list(new))
    for before, after in alike:
        if before in matching.gone and after in matching.new:
            matching.kept.append((before, after))
            matching.gone.remove(before)
            matching.new.remove(after)
    return matching


def failure_changes(matching: Matching, unproven: Collection[Finding]) -> Iterator[Change]:
    for finding in matching.new:
        yield _of_failure(finding, is_new=True)
    for finding in matching.gone:
        if finding not in unproven:
            yield _of_failure(finding, is_new=False)
    for old, new in matching.kept:
        if old.impact and new.impact and abs(new.impact.speed - old.impact.speed) > _HARDER:
            before, after = old.impact.speed, new.impact.speed
            yield Change(
                what="impact",
                is_worse=after > before,
                weight=IMPACT,
                vehicles=new.vehicles,
                text=f"the {in_words(new)} is at {after:.1f} m/s, and was at {before:.1f} m/s",
                before=before,
                after=after,
                finding=new if after > before else old,
            )


def in_words(finding: Finding) -> str:
    whose = "vehicles" if finding.vehicles[1:] else "vehicle"
    return f"{finding.kind.replace('_', ' ')} of {whose} {' and '.join(map(str, finding.vehicles))}"


def _of_failure(finding: Finding, *, is_new: bool) -> Change:
    oracle = oracle_of(finding.kind)
    return Change(
        what="failure",
        is_worse=is_new,
        weight=STANDING if is_new and oracle.effect == "stuck" else max(oracle.severity, 1),
        vehicles=finding.vehicles,
        text=f"{'new' if is_new else 'fixed'}: {in_words(finding)} at {finding.step * STEP:.1f} s",
        finding=finding,
    )
