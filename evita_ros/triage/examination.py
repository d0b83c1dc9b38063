"""All that can be said of one finding: its explanation, and the scripted-car test."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evita_ros.config.trust import UntrustedError
from evita_ros.errors import EvitaError, SetupError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.run.sameness import step_driven_differently
from evita_ros.triage.evidence import Evidence, evidence_of, keep_test, stored_test
from evita_ros.triage.explanation import Explanation, explain
from evita_ros.triage.groups import Member
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.runner import Runner
from evita_ros.triage.scripted import scripted_test, vehicles_to_test

_log = logging.getLogger("evita_ros")


class Examined(NamedTuple):
    evidence: Evidence
    explanation: Explanation


def examined(evidence: Evidence, rss: RssSettings) -> Examined:
    finding = evidence.member.finding
    return Examined(
        evidence, explain(evidence.road, evidence.trace, evidence.outcome, finding, rss)
    )


class _LazyRunner(contextlib.ExitStack):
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
    with _LazyRunner(opened) as runner:
        for member in members:
            found = None
            try:
                evidence = evidence_of(store, member) or _driven_again(store, member, runner.get())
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
    run = runner.run(record.scenario)
    if step_driven_differently(record.outcome, run.outcome) is not None:
        raise SetupError("it has no stored trace, and now runs differently; see keep_traces")
    if store.settings.max_stored_traces and store.is_writable:
        store.keep_trace(record, pack_trace(run.trace))
    return Evidence(member, store.road, run.trace, record.outcome, stored_test(store, member))
