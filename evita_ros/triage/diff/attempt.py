"""A stored scenario as the new planner drives it, with more time where it needs that."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.trace import Trace
from evita_ros.results.record import Record
from evita_ros.run.single import Run
from evita_ros.triage.diff.failures import is_alike, matched
from evita_ros.triage.passage import short_of
from evita_ros.triage.recurring import FATAL, STUCK
from evita_ros.triage.runner import Runner
from evita_ros.triage.trials import longer_limit

_AS_FAR = 10.0  # m


class Attempt(NamedTuple):
    """`unproven` are stored findings that it lacks, but perhaps only as it did not get there.

    `max_steps` is set if it was given more than the campaign's.
    """

    trace: Trace
    outcome: Outcome
    unproven: tuple[Finding, ...]
    max_steps: int | None = None


def attempt(runner: Runner, record: Record) -> Attempt:
    """Raises as `Runner.run` does."""
    old, run = record.outcome, runner.run(record.scenario)
    outcome, max_steps = run.outcome, None
    stuck = {i for found in outcome.findings if found.kind in STUCK for i in found.vehicles}
    if (late := _late_vehicles(old, run)) - stuck:
        max_steps = longer_limit(runner.settings.max_steps)
        run = runner.run(replace(record.scenario, max_steps=max_steps))
        outcome = _joined(old, outcome, run.outcome, late)
    unproven = tuple(_unproven(old, outcome, run.trace))
    return Attempt(run.trace, outcome, unproven, max_steps)


def _late_vehicles(old: Outcome, run: Run) -> set[int]:
    """Those that the run's end found short of a goal that they had reached, or of a failure."""
    gone = matched(old.findings, run.outcome.findings).gone
    wanted = {drive.vehicle for drive in old.drives if drive.ending == "arrived"}
    wanted.update(drive.vehicle for finding in gone for drive in short_of(run.trace, finding))
    return {drive.vehicle for drive in run.outcome.drives if drive.ending == "timed_out"} & wanted


def _joined(old: Outcome, first: Outcome, longer: Outcome, late: Collection[int]) -> Outcome:
    """Of the extra time, only that counts which the old run can be set against."""
    end = len(first.checksums) - 1
    arrived = {d.vehicle for d in old.drives if d.ending == "arrived" and d.vehicle in late}

    def counts(finding: Finding) -> bool:
        if finding.step < end or finding in first.findings:
            return False
        is_stuck = finding.kind in STUCK and any(i in late for i in finding.vehicles)
        is_again = any(is_alike(gone, finding) for gone in lacking)
        return is_stuck or is_again or not arrived.isdisjoint(finding.vehicles)

    lacking = matched(old.findings, first.findings).gone
    drives = zip(first.drives, longer.drives, strict=True)
    rides = zip(first.rides, longer.rides, strict=True)
    return replace(
        first,
        findings=(*first.findings, *filter(counts, longer.findings)),
        excused=longer.excused,
        drives=tuple(later if one.vehicle in arrived else one for one, later in drives),
        rides=tuple(later if one.vehicle in arrived else one for one, later in rides),
    )


def _unproven(old: Outcome, new: Outcome, trace: Trace) -> Iterator[Finding]:
    before = {drive.vehicle: drive for drive in old.drives}
    for finding in matched(old.findings, new.findings).gone:
        short = short_of(trace, finding)
        if finding.kind not in FATAL | STUCK:  # a crash that remains may end the drive just there
            short = [
                drive
                for drive in short
                if drive.ending == "timed_out"
                or drive.ending != before[drive.vehicle].ending
                or drive.distance < before[drive.vehicle].distance - _AS_FAR
            ]
        is_unseen = finding.kind in new.not_judged and not new.not_judged[finding.kind].is_harmless
        if short or is_unseen or any(is_alike(finding, one) for one in new.excused):
            yield finding
