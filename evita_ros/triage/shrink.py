"""Make a scenario as small as its failure allows."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from evita_ros.core.outcome import Finding
from evita_ros.core.scenario import Scenario
from evita_ros.core.vehicle import STEP
from evita_ros.errors import SetupError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Origin, Record
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.run.single import Run
from evita_ros.search.contract import Attempts
from evita_ros.triage.groups import Member
from evita_ros.triage.less_traffic import with_a_car, with_less_traffic
from evita_ros.triage.recurring import finding_with
from evita_ros.triage.runner import Runner
from evita_ros.triage.simpler import (
    numbers_of,
    with_fewer_users,
    with_later_start,
    with_no_common_wait,
    with_protected_turns,
    with_rounder,
)

_AFTERMATH = 10  # steps that are kept after the failure
_LEEWAY = 30  # steps by which it may come later, after a small change or in another run


@dataclass(frozen=True, slots=True, kw_only=True)
class Shrunk:
    """docs/reference.md explains the fields. With no result, `scenario` is None."""

    scenario: int | None = None
    original: int
    signature: str
    vehicles_before: int
    vehicles_after: int | None = None
    pedestrians_before: int
    pedestrians_after: int | None = None
    others_before: int = 0
    others_after: int | None = None
    seconds_before: float
    seconds_after: float | None = None
    is_minimal: bool = False
    failed_runs: int = 0
    runs: int = 0
    simulations: int
    errors: int
    note: str | None = None


class _Shrinker:
    """`best` is the simplest run so far that has the failure. One that `is_minimal` only runs."""

    def __init__(self, runner: Runner, record: Record, signature: str, *, is_minimal: bool) -> None:
        self._runner, self._original, self._signature = runner, record.scenario, signature
        self._record, self._is_minimal = record, is_minimal
        self._refuted: list[Scenario] = []
        self.best: tuple[Run, Finding] | None = None
        self.is_finished = False
        self.simulations, self.errors = 0, list[str]()
        # Where runs repeat, the one that is stored stands for all.
        self.confirmations = [True] if runner.repeats == 1 else []

    def shrink(self) -> "_Shrinker":
        with contextlib.suppress(StoppedError):
            if not self._is_minimal and self._take_first([self._original]):
                self._simplify()
            if self._is_minimal or self._has_gained_nothing:
                self._take_first([self._original], last_step=self._original.max_steps)
            if self.best:
                self._confirm()
            self.is_finished = True
        return self

    @property
    def _has_gained_nothing(self) -> bool:
        """On a shrunk scenario, which need not be stored again with other numbers."""
        before = finding_with(self._record.outcome, self._signature)
        if not (self.best and self._record.origin and before):
            return False
        return _size(self._run.scenario, self._finding) >= _size(self._original, before)

    @property
    def _run(self) -> Run:
        assert self.best
        return self.best[0]

    @property
    def _finding(self) -> Finding:
        assert self.best
        return self.best[1]

    def _simplify(self) -> None:
        self._remove_users()
        least_green = self._runner.settings.min_green_steps
        self._take_first(with_no_common_wait(self._run, least_green))
        later = with_later_start(self._run, self._finding, least_green)
        self._take_first(later, last_step=self._finding.step - 1)
        protected = with_protected_turns(self._runner.road, self._run.scenario)
        self._take_first(protected, last_step=self._finding.step + _LEEWAY)
        for user in self._run.scenario.agents:
            car = with_a_car(self._run.scenario, user)
            self._take_first(car, last_step=self._finding.step + _LEEWAY)
        is_changed = True
        while is_changed:
            for number in list(numbers_of(self._run.scenario)):
                rounder = with_rounder(self._runner.road, self._run.scenario, number)
                self._take_first(rounder, last_step=self._finding.step + _LEEWAY)
            is_changed = self._remove_users()
        margin = _AFTERMATH if self._runner.repeats == 1 else _LEEWAY
        self._take_first([self._run.scenario], last_step=self._finding.step + margin)

    def _remove_users(self) -> bool:
        """With the campaign's whole time, as fewer may fail later."""
        has_removed = False
        while self._take_first(
            chain(
                with_less_traffic(self._run, self._finding),
                with_fewer_users(self._run.scenario, self._finding),
            )
        ):
            has_removed = True
        return has_removed

    def _confirm(self) -> None:
        """The run that it was chosen for would flatter it."""
        for _ in range(self._runner.repeats if self._runner.repeats > 1 else 0):
            if run := self._try(self._run.scenario):
                self.confirmations.append(bool(finding_with(run.outcome, self._signature)))

    def _take_first(self, candidates: Iterable[Scenario], last_step: int | None = None) -> bool:
        longest = self._runner.settings.max_steps
        for offered in candidates:
            candidate = replace(offered, max_steps=min(last_step or longest, longest))
            if candidate in self._refuted or not self._is_fair(candidate):
                continue
            for _ in range(self._runner.repeats):
                run = self._try(candidate)
                if run and (finding := finding_with(run.outcome, self._signature)):
                    self.best = run, finding
                    return True
            self._refuted.append(candidate)
        return False

    def _is_fair(self, candidate: Scenario) -> bool:
        """Or the failure would become ours."""
        broken = self._runner.broken_rules(candidate)
        return not broken or broken.items() <= self._runner.broken_rules(self._original).items()

    def _try(self, scenario: Scenario) -> Run | None:
        try:
            run = self._runner.run(scenario)
        except StoppedError:
            raise
        except SetupError as error:
            self.errors.append(str(error))
            return None
        self.simulations += 1
        return run


def _size(scenario: Scenario, finding: Finding) -> tuple[int, ...]:
    users = len(scenario.avs), len(scenario.pedestrians), len(scenario.others)
    return *users, finding.step, scenario.max_steps or 0


def shrink(store: CampaignStore, runner: Runner, members: Sequence[Member]) -> Iterator[Shrunk]:
    """Each result is stored as it comes."""
    shrinkers = []
    for member in members:
        minimal = store.find(_key_of_minimal(_origin(member)))
        record, signature = store.record(int(minimal or member.scenario)), member.finding.signature
        shrinkers.append(_Shrinker(runner, record, signature, is_minimal=bool(minimal)))
    for member, shrinker in zip(members, runner.pool.map(_Shrinker.shrink, shrinkers), strict=True):
        yield _stored(store, member, shrinker)


def _origin(member: Member) -> Origin:
    scenario = member.shrunk_from or member.scenario
    return Origin(scenario=scenario, signature=member.finding.signature)


def _key_of_minimal(origin: Origin) -> str:
    return f"minimal {origin.scenario} {origin.signature}"


def _stored(store: CampaignStore, member: Member, shrinker: _Shrinker) -> Shrunk:
    result = Shrunk(
        original=member.scenario,
        signature=member.finding.signature,
        vehicles_before=member.vehicles,
        pedestrians_before=member.pedestrians,
        others_before=member.others,
        seconds_before=round(member.finding.step * STEP, 1),
        simulations=shrinker.simulations,
        errors=len(shrinker.errors),
        note=_note(shrinker),
    )
    if not shrinker.best:
        return replace(result, runs=shrinker.simulations)
    run, finding = shrinker.best
    record = Record(
        id=0,
        scenario=run.scenario,
        attempts=Attempts(),
        outcome=run.outcome,
        fitness=None,
        origin=_origin(member),
    )
    number = store.add_shrunk(record, pack_trace(run.trace)).id
    if is_minimal := shrinker.is_finished and not shrinker.errors:
        store.put(**{_key_of_minimal(_origin(member)): str(number)})
    confirmations = shrinker.confirmations
    return replace(
        result,
        scenario=number,
        vehicles_after=len(run.scenario.avs),
        pedestrians_after=len(run.scenario.pedestrians),
        others_after=len(run.scenario.others),
        seconds_after=round(finding.step * STEP, 1),
        is_minimal=is_minimal,
        failed_runs=sum(confirmations),
        runs=len(confirmations),
    )


def _note(shrinker: _Shrinker) -> str | None:
    if shrinker.errors:
        return (
            f"runs that ended in an error: {len(shrinker.errors)}; the first: {shrinker.errors[0]}"
        )
    if not shrinker.is_finished:
        return "cut short; shrink it to go on" if shrinker.best else "stopped before it was tried"
    if not shrinker.best:
        return f"not reproduced: the failure came in 0 of {shrinker.simulations} runs"
    return None
