"""Drive a campaign's scenarios with the new planner, and set each run against the stored one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from evita_ros import __version__
from evita_ros.analysis.rides import rides_of
from evita_ros.config.trust import oracles_in
from evita_ros.core.outcome import Outcome
from evita_ros.core.trace import Trace
from evita_ros.errors import DiskFullError, InputError, SetupError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Record
from evita_ros.run.sameness import step_driven_differently
from evita_ros.triage.diff.attempt import Attempt, attempt
from evita_ros.triage.diff.lights import is_worse_by_measures, slows_for_a_light, with_lights_heeded
from evita_ros.triage.diff.old_runs import OldRuns
from evita_ros.triage.diff.pair import Pair, agreed, paired
from evita_ros.triage.diff.settings import DiffSettings
from evita_ros.triage.runner import Runner

MOST_SHOWN = 12  # pairs of each verdict whose runs are kept
_FEW = 3  # of so few scenarios, even those that are the same are shown
_BATCH = 8  # scenarios for each worker, whose traces are in memory together
_NOT_RUN = "it was not run, as the time ran out or a stop was asked for"


class Side(NamedTuple):
    trace: Trace
    outcome: Outcome


@dataclass(slots=True)
class Diff:
    """`pairs` are in the campaign's order. `old` and `new` have the runs of the most urgent."""

    pairs: list[Pair] = field(default_factory=list)
    old: dict[int, Side] = field(default_factory=dict)
    new: dict[int, Side] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def diff(
    store: CampaignStore,
    scenarios: Sequence[int],
    runner: Runner,
    old_runs: OldRuns,
    tolerances: DiffSettings,
    on_progress: Callable[[int, int], None] = lambda *_: None,
) -> Diff:
    result = Diff(warnings=list(_other_judges(store)))
    shown, slowing, is_probed = list[Pair](), set[int](), runner.repeats > 1
    for record, attempts in _tried(store, scenarios, runner, old_runs, on_progress):
        if isinstance(attempts, str):
            result.pairs.append(Pair.unjudged(record.id, attempts))
            continue
        pairs = [_pair(store, record, one, tolerances) for one in attempts]
        result.pairs.append(pair := agreed(pairs))
        run = attempts[pairs.index(min(pairs, key=lambda one: one.urgency))]
        if is_worse_by_measures(pair) and slows_for_a_light(store.road, run.trace):
            slowing.add(record.id)
        if pair.verdict != "same" or len(scenarios) <= _FEW:
            runs = result.new | {record.id: Side(run.trace, run.outcome)}
            shown = _most_urgent([*shown, pair])
            result.new = {one.scenario: runs[one.scenario] for one in shown}
        if not (is_probed or pair.is_identical):
            is_probed = True
            result.warnings += _unless_repeatable(runner, record, run)
    result.pairs = with_lights_heeded(result.pairs, slowing)
    result.old = {one.scenario: result.new[one.scenario] for one in shown if one.is_identical}
    records = [store.record(one.scenario) for one in shown if not one.is_identical]
    traces = old_runs.traces(records)
    result.old |= {r.id: Side(traces[r.id], r.outcome) for r in records if r.id in traces}
    if old_runs.problem:
        result.warnings.append(f"Some old runs could not be driven again: {old_runs.problem}")
    return result


def _tried(
    store: CampaignStore,
    scenarios: Sequence[int],
    runner: Runner,
    old_runs: OldRuns,
    on_progress: Callable[[int, int], None],
) -> Iterator[tuple[Record, list[Attempt] | str]]:
    size = _BATCH * runner.pool.size
    for start in range(0, len(scenarios), size):
        records, tried = list(map(store.record, scenarios[start : start + size])), []
        for attempts in runner.pool.map(lambda record: _attempts(runner, record), records):
            tried.append(attempts)
            on_progress(start + len(tried), len(scenarios))
        yield from zip(_with_rides(records, tried, old_runs), tried, strict=True)


def _other_judges(store: CampaignStore) -> Iterator[str]:
    """The stored runs keep the findings that they had."""
    then, files = store.beginning.files, {one.file for one in oracles_in(store.settings)}
    for name in sorted(then.keys() & files):
        if Path(name).is_file() and Path(name).read_bytes() != then[name]:
            yield f"{name} has been edited. If its oracle has changed, findings may differ by that."
    if store.version != __version__:
        yield (
            f"evita_ros {store.version} judged the old runs, and {__version__} the new ones. "
            "Findings may differ by that."
        )


def _attempts(runner: Runner, record: Record) -> list[Attempt] | str:
    """Or why there are none. Two that are equal show that more would be too."""
    if record.outcome.error:
        return f"the old run ended in an error: {record.outcome.error}"
    attempts, before = list[Attempt](), record.outcome
    try:
        while len(attempts) < runner.repeats:
            attempts.append(attempt(runner, record))
            if attempts[-1].outcome.checksums == before.checksums:
                break
            before = attempts[-1].outcome
    except StoppedError:
        return _NOT_RUN
    except DiskFullError:
        raise
    except (SetupError, InputError) as error:
        return f"the new run ended in an error: {error}"
    return attempts


def _is_identical(record: Record, new: Attempt) -> bool:
    return step_driven_differently(record.outcome, new.outcome) is None


def _with_rides(
    records: Sequence[Record], tried: Sequence[list[Attempt] | str], old_runs: OldRuns
) -> Iterator[Record]:
    """Release 0.1.0 stored none."""
    lacking = [
        record
        for record, attempts in zip(records, tried, strict=True)
        if not (record.outcome.rides or isinstance(attempts, str))
        and not all(_is_identical(record, one) for one in attempts)
    ]
    rides = {number: rides_of(trace) for number, trace in old_runs.traces(lacking).items()}
    for record in records:
        outcome = replace(record.outcome, rides=rides.get(record.id, record.outcome.rides))
        yield replace(record, outcome=outcome)


def _pair(store: CampaignStore, record: Record, new: Attempt, tolerances: DiffSettings) -> Pair:
    old, is_identical = record.outcome, _is_identical(record, new)
    if is_identical and store.version != __version__:  # then only the oracles have changed
        old, new = new.outcome, new._replace(unproven=())
    elif is_identical:
        old = replace(old, rides=new.outcome.rides)
    return paired(record.id, old, new, store.settings, tolerances, is_identical=is_identical)


def _unless_repeatable(runner: Runner, record: Record, first: Attempt) -> Iterator[str]:
    try:
        again = runner.run(record.scenario).outcome
    except SetupError:
        return
    if again.checksums != first.outcome.checksums:
        yield (
            f"The new planner drove scenario {record.id} in two different ways, so a change may be "
            "chance. With --repeats N, a verdict must hold in each of N runs."
        )


def _most_urgent(pairs: Iterable[Pair]) -> list[Pair]:
    ranked = sorted(pairs, key=lambda pair: pair.urgency)
    return [
        pair
        for verdict in dict.fromkeys(pair.verdict for pair in ranked)
        for pair in [one for one in ranked if one.verdict == verdict][:MOST_SHOWN]
    ]
