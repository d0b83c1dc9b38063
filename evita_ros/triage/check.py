"""Run a campaign's failures against today's planner."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Literal, NamedTuple, TypeAlias

from evita_ros import user_code
from evita_ros.analysis.oracles import ORACLES
from evita_ros.analysis.user_oracles import user_oracles
from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import PLANNER_FAILURE, Finding
from evita_ros.core.scenario import Scenario
from evita_ros.errors import InputError
from evita_ros.files.junit import Result
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.gaps import waiver_for
from evita_ros.run.isolation.oracles import isolated_oracles
from evita_ros.run.replay import vanished_files
from evita_ros.triage.groups import Group, Member
from evita_ros.triage.recurring import FATAL, STUCK
from evita_ros.triage.regressions import are_old
from evita_ros.triage.runner import Runner
from evita_ros.triage.trials import Rerun, Trial, rerun, set_up

State: TypeAlias = Literal["still_failing", "fixed", "not_reproduced"]
Evidence: TypeAlias = Literal["came_through", "other_failure", "fell_short"]
"""What a run says of a failure that it does not have."""
_WEAKEST_FIRST: tuple[Evidence, ...] = ("fell_short", "other_failure", "came_through")
_VARIED_MEMBERS = 5  # a group's simplest
_LARGEST_BATCH = 32


class Occurrence(NamedTuple):
    """`max_steps` is set if it came after the campaign's, and `soaked` if after so many runs."""

    trial: Trial
    finding: Finding
    max_steps: int | None = None
    soaked: int = 0
    scenario: Scenario | None = None


@dataclass(slots=True)
class GroupCheck:
    """`members` and `variants` have an entry for each that ran."""

    group: Group
    members: list[Evidence] = field(default_factory=list)
    variants: list[Evidence] = field(default_factory=list)
    runs: int = 0
    failed_runs: int = 0
    errors: list[str] = field(default_factory=list)
    occurrence: Occurrence | None = None
    is_complete: bool = False
    has_crashed: bool = False

    @property
    def is_settled(self) -> bool:
        """Each further hang or crash would cost seconds, and the check has failed anyway."""
        return bool(self.occurrence) or self.is_complete or self.has_crashed

    @property
    def state(self) -> State:
        if self.occurrence:
            return "still_failing"
        return "not_reproduced" if self.doubt else "fixed"

    @property
    def doubt(self) -> str:
        """Why a failure that did not come again does not count as fixed."""
        if self.errors:
            return f"a run ended in an error: {self.errors[0]}"
        if self.has_crashed:
            return "the planner now fails in a new way, so the rest was not run"
        if not self.is_complete:
            return "the time ran out before all of it was run"
        if "fell_short" in self.members:
            return "its vehicles did not come through the place of the failure"
        if "came_through" not in self.members:
            return "another failure takes its place in every member"
        if not self.variants:
            return "no fair near variant was found"
        if self.variants.count("came_through") < max(self.variants.count("fell_short"), 1):
            return "its vehicles came through the place of the failure in too few near variants"
        return ""


class Check(NamedTuple):
    """`lacked` has, by signature, failures of no checked group that a stored run did not have."""

    groups: list[GroupCheck]
    lacked: dict[str, list[Occurrence]]

    @property
    def new(self) -> list[Occurrence]:
        return [its[0] for its in self.lacked.values() if its]

    def without_old_failures(self, store: CampaignStore, workers: int | None) -> "Check":
        """A near variant has no stored run, and the campaign's planner may fail there too."""
        cases = {
            (signature, one.trial): (one.scenario, one.finding)
            for signature, its in self.lacked.items()
            if all(one.trial.variant for one in its)
            for one in its
            if one.scenario
        }
        old = set(compress(cases, are_old(store, list(cases.values()), workers)))
        lacked = {
            signature: [one for one in its if (signature, one.trial) not in old]
            for signature, its in self.lacked.items()
        }
        return self._replace(lacked=lacked)

    def results(self, accepted: Container[str]) -> dict[str, Result]:
        """By signature, for the exit status and JUnit alike. `accepted` are a baseline's lines."""
        results: dict[str, Result] = {}
        for one in self.groups:
            signature = one.group.signature
            if one.state == "not_reproduced":
                results[signature] = "skipped" if waiver_for(signature) in accepted else "error"
            else:
                results[signature] = "failure" if one.occurrence else "passed"
        for found in (occurrence.finding for occurrence in self.new):
            is_accepted = found.signature in accepted or found.signature_with_folders in accepted
            results[found.signature] = "skipped" if is_accepted else "failure"
        return results


def check(
    store: CampaignStore,
    runner: Runner,
    groups: Sequence[Group],
    variants: int,
    on_progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> Check:
    """The groups take turns, so that a budget is spread over all. One ends at its first failure."""
    checker = _Checker(store, runner, groups)
    checker.try_each(variants, on_progress)
    checker.soak()
    return Check(list(checker.checks.values()), checker.lacked)


def require_oracles(store: CampaignStore, settings: RunSettings, groups: Sequence[Group]) -> None:
    """The failures of a user's check would seem fixed if it were left out, or renamed."""
    if not (kinds := {group.first.finding.kind for group in groups} - ORACLES.keys()):
        return
    copies = vanished_files(store)
    files = user_code.read_files(settings.oracles, copies)
    store.require_trust(settings, copies)
    with isolated_oracles(settings, files):
        kinds -= {oracle.kind for oracle in user_oracles(settings)}
    if kinds:
        raise InputError(f"no oracle has the kind {min(kinds)}, so its failures cannot be checked")


class _Checker:
    def __init__(self, store: CampaignStore, runner: Runner, groups: Sequence[Group]) -> None:
        self._store, self._runner = store, runner
        self.checks = {group.signature: GroupCheck(group) for group in groups}
        self.lacked: dict[str, list[Occurrence]] = {}
        self._failures = defaultdict[int, list[Finding]](list)
        for member in (member for group in groups for member in group.members):
            self._failures[member.scenario].append(member.finding)

    def try_each(self, variants: int, on_progress: Callable[[int, int], None]) -> None:
        runner, checks = self._runner, self.checks
        waiting = {key: _trials(one.group, variants) for key, one in checks.items()}
        reruns: dict[Trial, list[Rerun]] = {}
        size = 1
        while waiting and not runner.is_over:
            turn = {key: list(islice(trials, size)) for key, trials in waiting.items()}
            fresh = list({t: None for its in turn.values() for t, _ in its if t not in reruns})
            setups = [set_up(self._store, runner, t, self._failures[t.scenario]) for t in fresh]
            done = runner.pool.map(lambda setup: rerun(runner, setup, runner.repeats), setups)
            reruns |= zip(fresh, done, strict=True)
            is_whole = not runner.is_over
            for key, trials in turn.items():
                for trial, member in trials:
                    self._count(checks[key], trial, member.finding, reruns[trial])
                checks[key].is_complete = is_whole and len(trials) < size
            for trial in fresh:
                for run in reruns[trial]:
                    self._note(trial, run)
            waiting = {key: trials for key, trials in waiting.items() if not checks[key].is_settled}
            size = min(2 * size, _LARGEST_BATCH)
            on_progress(len(checks) - len(waiting), len(checks))

    def soak(self) -> None:
        """A planner that leaks fails in no scenario alone. So one process drives what went before.

        Apollo's planning starts anew for each scenario.
        """
        runner, fixed = self._runner, (one for one in self.checks.values() if one.state == "fixed")
        crashes = [one for one in fixed if one.group.first.finding.kind == PLANNER_FAILURE]
        if not crashes or runner.settings.is_all_apollo:
            return
        last = max(min(member.scenario for member in one.group.found) for one in crashes)
        for count, trial in enumerate(map(Trial, range(1, last + 1))):
            runs = rerun(runner, set_up(self._store, runner, trial, ()), 1)
            for run in runs:
                self._note(trial, run, soaked=count)
            for one in crashes:
                one.is_complete = bool(runs)
                one.errors += [run.error for run in runs if run.error]
                one.has_crashed = any(map(self._is_new_crash, runs))
            if all(one.state != "fixed" for one in crashes):
                break

    def _count(self, tally: GroupCheck, trial: Trial, stored: Finding, runs: list[Rerun]) -> None:
        tally.errors += [run.error for run in runs if run.error]
        judged = [run for run in runs if not run.error]
        for run in judged:
            tally.runs += 1
            if again := next((f for f in run.findings if f.signature == stored.signature), None):
                tally.failed_runs += 1
                tally.occurrence = tally.occurrence or self._occurrence(trial, run, again)
            tally.has_crashed |= self._is_new_crash(run)
        if shown := {_evidence(run, stored) for run in judged}:
            counts = tally.members if trial.variant is None else tally.variants
            counts.append(min(shown, key=_WEAKEST_FIRST.index))

    def _is_new_crash(self, run: Rerun) -> bool:
        return any(f.kind == PLANNER_FAILURE and f.signature not in self.checks for f in run.lacked)

    def _note(self, trial: Trial, run: Rerun, soaked: int = 0) -> None:
        """A failure is not fixed if another group's scenario shows it."""
        for finding in run.findings:
            occurrence = self._occurrence(trial, run, finding, soaked)
            if group := self.checks.get(finding.signature):
                group.occurrence = group.occurrence or occurrence
            elif finding in run.lacked:
                earlier = self.lacked.setdefault(finding.signature, [])
                if all(one.trial != trial for one in earlier):
                    earlier.append(occurrence)

    def _occurrence(
        self, trial: Trial, run: Rerun, finding: Finding, soaked: int = 0
    ) -> Occurrence:
        max_steps = run.max_steps if finding.step >= self._runner.settings.max_steps else None
        soaked = soaked if finding.kind == PLANNER_FAILURE else 0
        return Occurrence(trial, finding, max_steps, soaked, run.scenario)


def _trials(group: Group, variants: int) -> Iterator[tuple[Trial, Member]]:
    members = list({member.scenario: member for member in reversed(group.members)}.values())
    members.sort(key=lambda member: member.rank)
    yield from ((Trial(member.scenario), member) for member in members)
    varied = members[:_VARIED_MEMBERS]
    for count in range(variants):
        number, index = divmod(count, len(varied))
        yield Trial(varied[index].scenario, number + 1), varied[index]


def _evidence(run: Rerun, stored: Finding) -> Evidence:
    if any(_takes_the_place_of(found, stored) for found in (*run.lacked, *run.excused)):
        return "other_failure"
    if stored.signature in run.passed:
        return "came_through"
    is_explained = any(found.kind in FATAL | STUCK for found in run.findings)
    return "other_failure" if is_explained else "fell_short"


def _takes_the_place_of(found: Finding, stored: Finding) -> bool:
    """The same failure elsewhere, a crash of the planner, or a fix that keeps from driving."""
    is_moved = (found.kind, found.vehicles) == (stored.kind, stored.vehicles)
    is_stuck = found.kind in STUCK and not set(found.vehicles).isdisjoint(stored.vehicles)
    return is_moved or is_stuck or found.kind == PLANNER_FAILURE
