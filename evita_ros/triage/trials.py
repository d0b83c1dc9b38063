"""One run of a check, and what it shows of the stored failures of its scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evita_ros.core.outcome import Finding
from evita_ros.core.scenario import Scenario
from evita_ros.errors import SetupError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.run.single import Run
from evita_ros.triage.passage import short_of
from evita_ros.triage.recurring import STUCK, finding_with
from evita_ros.triage.runner import Runner
from evita_ros.triage.variants import variant_of

_MORE_STEPS = 1200  # for vehicles that now wait, as at the red light that they ran
_MOST_STEPS = 36_000


class Trial(NamedTuple):
    """A stored scenario, or its near variant of this number."""

    scenario: int
    variant: int | None = None

    def __str__(self) -> str:
        scenario = f"scenario {self.scenario}"
        return f"near variant {self.variant} of {scenario}" if self.variant else scenario


class Setup(NamedTuple):
    """`scenario` is None if there is no fair variant. `failures` are the stored ones to check.

    `known` are the signatures that the stored run had; `end` is where a shrunk one was cut off.
    """

    scenario: Scenario | None
    failures: Sequence[Finding]
    known: frozenset[str]
    end: int | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Rerun:
    """Thousands are kept. `lacked` are those findings that the stored run did not have.

    `passed` are the signatures of the stored failures whose place their vehicles came through.
    `max_steps` is set if it was given more than the campaign's.
    """

    scenario: Scenario | None = None
    findings: tuple[Finding, ...] = ()
    lacked: tuple[Finding, ...] = ()
    excused: tuple[Finding, ...] = ()
    passed: frozenset[str] = frozenset()
    max_steps: int | None = None
    error: str | None = None


def set_up(
    store: CampaignStore, runner: Runner, trial: Trial, failures: Sequence[Finding]
) -> Setup:
    """A shrunk one gets the campaign's whole time: a failure that only comes later is not fixed."""
    record = store.record(trial.scenario)
    stored = [record, store.record(record.origin.scenario)] if record.origin else [record]
    known = frozenset(found.signature for one in stored for found in one.outcome.findings)
    scenario = replace(record.scenario, max_steps=None)
    if trial.variant is None:
        return Setup(scenario, failures, known, record.scenario.max_steps)
    variant = variant_of(runner.road, scenario, trial.variant, runner.broken_rules)
    return Setup(variant, failures, known, None)


def rerun(runner: Runner, setup: Setup, repeats: int) -> list[Rerun]:
    """Fewer than `repeats` if the time runs out."""
    reruns: list[Rerun] = []
    while setup.scenario and len(reruns) < repeats:
        try:
            run, max_steps = runner.run(setup.scenario), None
            if any(_needs_time(run, failure) for failure in setup.failures):
                max_steps = longer_limit(runner.settings.max_steps)
                run = runner.run(replace(setup.scenario, max_steps=max_steps))
            reruns.append(_shown(run, setup, max_steps))
        except StoppedError:
            break
        except SetupError as error:
            reruns.append(Rerun(error=str(error)))
    return reruns


def longer_limit(max_steps: int) -> int:
    return min(max_steps + _MORE_STEPS, _MOST_STEPS)


def _needs_time(run: Run, failure: Finding) -> bool:
    """Whether only the end of the run kept its vehicles from the place."""
    short = short_of(run.trace, failure)
    return (
        bool(short)
        and all(drive.ending == "timed_out" for drive in short)
        and not finding_with(run.outcome, failure.signature)
        and not any(found.kind in STUCK for found in run.outcome.findings)
    )


def _shown(run: Run, setup: Setup, max_steps: int | None) -> Rerun:
    findings, signatures = run.outcome.findings, {one.signature for one in setup.failures}
    lacked = [found for found in findings if found.signature not in setup.known]
    if setup.end and any(found.signature in signatures for found in findings):
        # It fails as it did, and what follows the stored run's end may always have followed.
        lacked = [found for found in lacked if found.step <= setup.end]
    missed = {one.signature for one in setup.failures if short_of(run.trace, one)}
    return Rerun(
        scenario=run.scenario,
        findings=findings,
        lacked=tuple(lacked),
        excused=run.outcome.excused,
        passed=frozenset(signatures - missed),
        max_steps=max_steps,
    )
