"""Which findings to examine: a few of each signature, and more where those disagree."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import Finding
from evita_ros.core.trace import Trace
from evita_ros.errors import SetupError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Record
from evita_ros.results.store import Entry, Store, StoredRun
from evita_ros.triage.causes.blindness import Vigilance
from evita_ros.triage.causes.diagnosis import Examiner
from evita_ros.triage.causes.listing import (
    DIAGNOSES_JSON,
    DIAGNOSES_KEY,
    Chain,
    Diagnoses,
    RootCause,
    alike,
    chains_of,
    root_causes,
    stored_diagnoses,
)
from evita_ros.triage.causes.mechanism import Diagnosis, needs_examining
from evita_ros.triage.causes.vigilance import vigilance_of
from evita_ros.triage.coverage.risk import risk_of
from evita_ros.triage.groups import Member
from evita_ros.triage.reasons import Reasons
from evita_ros.triage.runner import Runner, open_runner
from evita_ros.triage.shrink import shrink

_log = logging.getLogger("evita_ros")
_ROUNDS = (1, 3, 8, 20)  # how many of a signature are examined by the end of each
_ALWAYS = 3
_BATCH = 16  # scenarios, whose traces are in memory together


class _Case(NamedTuple):
    record: Record
    trace: Trace | None
    findings: dict[str, Finding]


def causes_of(store: Store, entries: Sequence[Entry] | None = None) -> list[RootCause]:
    """Nothing is driven: a campaign's are from its stored experiments, and logs' from decisions.

    `entries` are the store's that have findings, if they have been read already.
    """
    chains = chains_of(store, entries)
    if isinstance(store, CampaignStore):
        return root_causes(chains, stored_diagnoses(store))
    return root_causes(chains, dict(_of_logs(store, chains)))


def _of_logs(store: Store, chains: Sequence[Chain]) -> Iterator[tuple[str, Diagnosis]]:
    """Only the seconds around each signature's simplest finding are kept of a log."""
    for chain, *_ in alike(chains):
        origin = chain.origin
        if needs_examining(origin.finding):
            run = store.stored_run(origin.scenario, origin.finding, origin.source)
            if run and (found := Examiner(run, None, {}).diagnose(origin.finding)).evidence:
                yield chain.key, found


def wanted(chains: Sequence[Chain], diagnoses: Diagnoses, most: int) -> list[Chain]:
    """Spread over each signature's findings, since the simplest may all be of one kind."""
    chosen = []
    for stratum in alike([chain for chain in chains if needs_examining(chain.origin.finding)]):
        known = [diagnoses[chain.key].mechanism for chain in stratum if chain.key in diagnoses]
        always = max(_ALWAYS, len(stratum).bit_length())
        room = (most if len(set(known)) > 1 else min(most, always)) - len(known)
        rest = [chain for chain in stratum if chain.key not in diagnoses]
        if room > 0 and rest:
            stride = max(len(rest) // room, 1)
            chosen += rest[stride // 2 if known else 0 :: stride][:room]
    return chosen


def has_more_to_examine(chains: Sequence[Chain], diagnoses: Diagnoses) -> bool:
    return bool(wanted(chains, diagnoses, _ROUNDS[-1]))


def investigate(
    store: CampaignStore,
    runner: Runner,
    chains: Sequence[Chain],
    on_progress: Callable[[int, int], None] = lambda *_: None,
    heeded: Diagnoses | None = None,
) -> Diagnoses:
    """Until the runner is over. What it learns is stored, and is not examined again.

    With `heeded`, it chooses and answers as if only those had been examined before.
    """
    stored = stored_diagnoses(store)
    diagnoses = dict(stored if heeded is None else heeded)
    problems: dict[str, int] = {}
    failed, done = set[str](), 0
    vigilance = vigilance_of(store, runner, wanted(chains, diagnoses, _ROUNDS[-1]))
    for most in _ROUNDS:
        by_scenario = defaultdict[int, dict[str, Finding]](dict)
        for chain in wanted([c for c in chains if c.key not in failed], diagnoses, most):
            if chain.key in stored:
                diagnoses[chain.key] = stored[chain.key]
            else:
                by_scenario[chain.origin.scenario][chain.key] = chain.origin.finding
        numbers, total = list(by_scenario), done + len(by_scenario)
        for start in range(0, len(numbers), _BATCH):
            if runner.is_over:
                break
            records = map(store.record, numbers[start : start + _BATCH])
            cases = [_Case(r, store.stored_trace(r), by_scenario[r.id]) for r in records]
            answers = runner.pool.map(lambda case: _examined(runner, case, vigilance), cases)
            for case, (found, problem) in zip(cases, answers, strict=True):
                diagnoses |= found
                if problem:
                    problems.setdefault(problem, case.record.id)
                    failed |= case.findings.keys() - found.keys()
                on_progress(done := done + 1, total)
            if store.is_writable:
                store.put(**{DIAGNOSES_KEY: DIAGNOSES_JSON.dump_json(stored | diagnoses).decode()})
    for problem, number in problems.items():
        _log.warning(f"Scenario {number} was not examined in full: {problem}")
    return diagnoses


def settle(
    store: CampaignStore,
    settings: RunSettings,
    *,
    workers: int | None = None,
    budget: float | None = None,
    stop: threading.Event | None = None,
    on_progress: Callable[[int, int], None] = lambda *_: None,
    shrinks: bool = True,
) -> list[RootCause]:
    """Examines what is left to examine, and shrinks each cause's smallest scenario.

    The planners are loaded only if there is such work.
    """
    chains, diagnoses = chains_of(store), stored_diagnoses(store)
    found = root_causes(chains, diagnoses)
    shrinks = shrinks and store.is_writable
    if has_more_to_examine(chains, diagnoses) or (shrinks and _unshrunk(found)):
        store.require_own_imports()
        with open_runner(store, settings, workers=workers, budget=budget, stop=stop) as runner:
            diagnoses = investigate(store, runner, chains, on_progress)
            if shrinks and (large := _unshrunk(root_causes(chains, diagnoses))):
                list(shrink(store, runner, large))
                chains = chains_of(store)
        found = root_causes(chains, diagnoses)
    announce(store, found)
    return found


def announce(store: CampaignStore, found: Sequence[RootCause]) -> None:
    """In the summary, which must be read without a look at any scenario."""
    if store.is_writable:
        summary = store.summary
        risk = risk_of(found, summary.executed_scenarios, summary.errors)
        store.amend(causes=tuple(cause.count for cause in found), residual_risk=risk)


def _unshrunk(found: Sequence[RootCause]) -> list[Member]:
    """A planner that hangs or crashes is not made to do so again unasked."""
    smallest = (cause.smallest for cause in found if cause.is_settled)
    return [one for one in smallest if not (one.shrunk_from or one.finding.fault)]


def _examined(
    runner: Runner, case: _Case, vigilance: Mapping[str, Vigilance]
) -> tuple[Diagnoses, str | None]:
    record, found = case.record, Diagnoses()
    try:
        trace = case.trace or runner.trace_of(record)
        reasons = Reasons(runner, record.scenario, trace) if runner.can_experiment else None
        examiner = Examiner(StoredRun(runner.road, trace, record.outcome), reasons, vigilance)
        for key, finding in case.findings.items():
            found[key] = examiner.diagnose(finding)
    except StoppedError:
        pass
    except SetupError as error:
        return found, str(error)
    return found, None
