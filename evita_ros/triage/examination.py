"""All that can be said of one finding: its explanation, and the scripted-car test."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evita_ros.config.trust import UntrustedError
from evita_ros.errors import EvitaError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.store import StoredRun
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.triage.evidence import Evidence, evidence_of, evidence_with, keep_reasons, keep_test
from evita_ros.triage.explanation import Explanation, explain
from evita_ros.triage.groups import Member
from evita_ros.triage.reasons import Reasons
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.runner import Runner
from evita_ros.triage.scripted import scripted_test, vehicles_to_test
from evita_ros.triage.withholding import InconclusiveError

_log = logging.getLogger("evita_ros")


class Examined(NamedTuple):
    evidence: Evidence
    explanation: Explanation


def examined(evidence: Evidence, rss: RssSettings) -> Examined:
    finding, reasons = evidence.member.finding, evidence.reasons or {}
    run = evidence.road, evidence.trace, evidence.outcome
    return Examined(evidence, explain(*run, finding, rss, lambda one: reasons.get(one.key)))


class LazyRunner(contextlib.ExitStack):
    """Planners are loaded only if something has to be run, and only one attempt is made."""

    def __init__(self, opened: Callable[[], contextlib.AbstractContextManager[Runner]]) -> None:
        super().__init__()
        self._opened = opened
        self._runner: Runner | EvitaError | None = None

    def get(self) -> Runner:
        if self._runner is None:
            try:
                self._runner = self.enter_context(self._opened())
            except EvitaError as error:
                self._runner = error
        if isinstance(self._runner, EvitaError):
            raise self._runner
        return self._runner


def examine(
    store: CampaignStore,
    members: Sequence[Member],
    opened: Callable[[], contextlib.AbstractContextManager[Runner]],
    rss: RssSettings,
    *,
    afresh: bool = False,
) -> Iterator[Examined]:
    """What had to be run is stored for the report. What cannot be run gives a warning.

    Code that is not trusted is refused at the end, after all that can be said without it.
    """
    refusal: UntrustedError | None = None
    problems: dict[str, int] = {}
    with LazyRunner(opened) as runner:
        for member in members:
            found = None
            try:
                evidence = evidence_of(store, member) or _driven_again(store, member, runner.get())
                found = examined(evidence, rss)
                if evidence.reasons is None and found.explanation.chain:
                    evidence = _with_reasons(store, evidence, runner.get())
                    found = examined(evidence, rss)
                scenario, test = store.record(member.scenario).scenario, evidence.scripted
                tested = vehicles_to_test(scenario, member.finding, found.explanation.blamed)
                if afresh or not test or test.vehicles != tested:
                    test = scripted_test(runner.get(), scenario, member.finding, tested)
                    found = found._replace(evidence=replace(evidence, scripted=test))
                    if store.is_writable:
                        keep_test(store, member, test)
            except StoppedError:
                pass
            except UntrustedError as error:
                refusal = error
            except EvitaError as error:
                problems.setdefault(str(error), member.scenario)
            if found:
                yield found
    for problem, number in problems.items():
        _log.warning(f"Scenario {number} was not examined in full: {problem}")
    if refusal:
        raise refusal


def _driven_again(store: CampaignStore, member: Member, runner: Runner) -> Evidence:
    record = store.record(member.scenario)
    trace = runner.trace_of(record)
    if store.settings.max_stored_traces and store.is_writable:
        store.keep_trace(record, pack_trace(trace))
    return evidence_with(store, member, StoredRun(store.road, trace, record.outcome))


def _with_reasons(store: CampaignStore, evidence: Evidence, runner: Runner) -> Evidence:
    member, trace = evidence.member, evidence.trace
    if not runner.can_experiment:
        return evidence
    reasons = Reasons(runner, store.record(member.scenario).scenario, trace)
    with contextlib.suppress(InconclusiveError):  # then the chain names no more than decisions do
        explain(evidence.road, trace, evidence.outcome, member.finding, RssSettings(), reasons.of)
    if store.is_writable:
        keep_reasons(store, member, reasons.found)
    return replace(evidence, reasons=reasons.found)
