"""One scenario under both versions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.outcome import Outcome
from evita_ros.results.gaps import is_missed
from evita_ros.triage.diff.attempt import Attempt
from evita_ros.triage.diff.change import MEASURE, Change, Verdict, weighed
from evita_ros.triage.diff.failures import Matching, failure_changes, in_words, matched
from evita_ros.triage.diff.measures import (
    Drives,
    Reading,
    arrival_changes,
    measure_changes,
    readings_of,
)
from evita_ros.triage.diff.settings import DiffSettings

_ORDER: tuple[Verdict, ...] = ("worse", "better", "not_judged", "same")


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair:
    """Thousands are kept, so it has no trace. `doubts` say what could not be judged.

    `drives` are those of the vehicles under test. It `is_identical` if all drove just as before.
    """

    scenario: int
    verdict: Verdict
    changes: Sequence[Change] = ()
    doubts: Sequence[str] = ()
    is_identical: bool = False
    is_price_of_lights: bool = False
    findings: Matching = field(default_factory=lambda: Matching([], [], []))
    drives: Sequence[Drives] = ()
    readings: Sequence[Reading] = ()
    max_steps: int | None = None

    @classmethod
    def unjudged(cls, scenario: int, why: str) -> Self:
        return cls(scenario=scenario, verdict="not_judged", doubts=(why,))

    @property
    def reason(self) -> str:
        if self.verdict == "not_judged":
            return self.doubts[0]
        if self.is_price_of_lights:
            return "it slows for a red or yellow light, as the fix of the red lights requires"
        if self.changes:
            return self.changes[0].text
        return "it drives just as before" if self.is_identical else "all is within the tolerances"

    @property
    def has_lesser_failure(self) -> bool:
        """Whether it is better though it has a new failure."""
        return self.verdict == "better" and bool(self.findings.new)

    @property
    def urgency(self) -> tuple[int, int, float, int]:
        """The least is the one to look at first."""
        weight, share = 0, 0.0
        for change in self.changes[:1]:
            before, after = change.before or 0.0, change.after or 0.0
            weight, share = change.weight, abs(after - before) / (max(before, after) or 1.0)
        return _ORDER.index(self.verdict), -weight, -share, self.scenario


def paired(
    scenario: int,
    old: Outcome,
    new: Attempt,
    analysis: AnalysisSettings,
    tolerances: DiffSettings,
    *,
    is_identical: bool,
) -> Pair:
    planners = {drive.vehicle: drive.planner for drive in old.drives}
    untested = analysis.for_fleet(planners).untested_vehicles
    both = map(Drives, old.drives, new.outcome.drives)
    drives = [one for one in both if one.old.vehicle not in untested]
    findings = matched(old.findings, new.outcome.findings)
    readings = list(readings_of(drives, old, new.outcome))
    changes = [*failure_changes(findings, new.unproven), *arrival_changes(drives)]
    verdict, changes = weighed([*changes, *measure_changes(readings, tolerances)])
    doubts = list(_doubts(old, new))
    is_fixed = verdict == "better" and changes[0].weight > MEASURE
    return Pair(
        scenario=scenario,
        verdict="not_judged" if doubts and verdict != "worse" and not is_fixed else verdict,
        changes=changes,
        doubts=doubts,
        is_identical=is_identical,
        findings=findings._replace(gone=[one for one in findings.gone if one not in new.unproven]),
        drives=drives,
        readings=readings,
        max_steps=new.max_steps,
    )


def _doubts(old: Outcome, new: Attempt) -> Iterator[str]:
    lacks = {kind: lack for kind, lack in new.outcome.not_judged.items() if is_missed(kind, lack)}
    if lost := [kind for kind in lacks if kind not in old.not_judged]:
        yield f"{', '.join(lost)} can no longer be judged: {lacks[lost[0]]}"
    for finding in new.unproven:
        yield f"the {in_words(finding)} is gone, but the new run does not show that it is fixed"
    if not old.rides:
        yield "the old run's comfort and gaps are not stored, and it could not be driven again"


def agreed(runs: Sequence[Pair]) -> Pair:
    """Where runs do not repeat, a verdict must hold in each."""
    first = min(runs, key=lambda pair: pair.urgency)
    if len({pair.verdict for pair in runs}) == 1:
        return first
    count = sum(pair.verdict == first.verdict for pair in runs)
    doubt = f"its runs differ, and {count} of {len(runs)} are {first.verdict.replace('_', ' ')}"
    return replace(first, verdict="not_judged", doubts=(doubt, *first.doubts))
