"""Judge a stored campaign again, by other thresholds or with more oracles."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import cast

from evita_ros import user_code
from evita_ros.analysis.coverage.reached import reached_in
from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings, normalised_oracles
from evita_ros.campaign.loop import losses_of_region
from evita_ros.config.settings import Settings, overlaid
from evita_ros.config.trust import code_in, oracles_in
from evita_ros.core.outcome import Outcome
from evita_ros.core.settings import STORED, RightOnRed
from evita_ros.core.trace import Frame
from evita_ros.core.turns_on_red import rule_on
from evita_ros.errors import InputError, SetupError
from evita_ros.files.documents import validated
from evita_ros.results.campaign_store import CampaignStore, open_campaign
from evita_ros.results.counts import State
from evita_ros.results.folder import COPY_STATE, check_unused
from evita_ros.results.gaps import loss_notes
from evita_ros.results.record import Beginning, Record
from evita_ros.results.summary import Summary, Tally
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.results.writing import create_store
from evita_ros.run.capabilities import cores
from evita_ros.run.execution import Result
from evita_ros.run.isolation.oracles import isolated_oracles
from evita_ros.run.pool import Pool, check_workers, open_pool
from evita_ros.run.replay import vanished_files
from evita_ros.run.sameness import step_driven_differently

_AHEAD = 4  # scenarios for each worker


def rejudge(
    store: CampaignStore,
    given: Mapping[str, object],
    out: Path | None,
    workers: int | None,
    on_record: Callable[[Record], None],
) -> Summary:
    """`store` is left as it is. With `out`, the new results are a campaign folder there."""
    started, old = time.monotonic(), store.summary
    check_unused(out)
    settings = _settings(store, given)
    check_workers(workers)
    # The planners as they drove, and the oracles as they are today.
    files = store.beginning.files | user_code.read_files(settings.oracles, vanished_files(store))
    is_driven = not settings.keeps_every_trace
    # The copy becomes the user's own, and what follows it may run its planners.
    code = code_in(settings) if is_driven or out else oracles_in(settings)
    store.provenance.require_trust(code, files)
    tally = Tally(folder=str(out or ""), map_name=old.map, planner=old.planner)
    tally.region, tally.reruns, tally.equal_reruns = old.region, old.reruns, old.equal_reruns
    tally.map_losses, tally.cause_source = old.map_losses, settings.cause_source
    if is_search := store.beginning.is_search:  # an older store has none noted
        tally.map_losses = losses_of_region(store.map_file, settings)
    tally.notes = loss_notes(tally.map_losses, has_region=is_search)
    with contextlib.ExitStack() as stack:
        stack.enter_context(isolated_oracles(settings, files))
        workers, pool, copy = workers or cores(), None, None
        if is_driven:
            pool = stack.enter_context(
                open_pool(store.road, settings, store.map_path, files=files, workers=workers)
            )
        if out:
            copy = stack.enter_context(
                create_store(out, store.map_path, settings, Beginning(files=files))
            )
            stack.enter_context(copy.stopped_on_error())
            begun = tally.summary("running", 0.0)
            copy.put_summary(begun, **{COPY_STATE: "running"})
        for stored, driven in _driven_again(store, pool, _AHEAD * workers):
            result = _judged(store, stored, driven, settings)
            record = replace(stored, outcome=result.outcome, reached=result.reached)
            tally.add(record)
            if copy:
                copy.add_logs(record, result.logs or {}, {})
                summary = tally.summary("running", time.monotonic() - started)
                copy.add(record, result.packed_trace, summary)
            on_record(record)
        # Or a campaign that was stopped would pass a gate once it is judged again.
        state: State = "finished" if old.state == "finished" else "stopped"
        summary = tally.summary(state, time.monotonic() - started)
        if copy:
            copy.put_summary(summary)
        return summary


def finish_copy(out: Path) -> None:
    """Until then, as before its report is written, the same command may begin it anew."""
    with open_campaign(out) as copy:
        copy.put(**{COPY_STATE: "finished"})


def _settings(store: CampaignStore, given: Mapping[str, object]) -> Settings:
    """Oracles that are given join the campaign's own."""
    stored = store.settings.model_dump()
    own = {key: value for key, value in given.items() if key in AnalysisSettings.model_fields}
    # A campaign's own file of settings may be given, as long as only the analysis differs.
    others = {key: value for key, value in given.items() if key not in own}
    whole = validated(Settings, overlaid(stored, others), "settings", STORED).model_dump()
    whole["traffic_side"] = own.pop("traffic_side", None) or stored["traffic_side"]
    asked = cast(RightOnRed, own.get("right_on_red") or stored["right_on_red"])  # checked below
    law = rule_on(store.road, asked)
    if own.get("right_on_red"):
        own["right_on_red"] = law
    if {law, stored["right_on_red"]} - {"forbidden", "after_stop"}:  # those two only judge
        whole["right_on_red"] = law
    if changed := [key for key in stored if whole[key] != stored[key]]:
        raise InputError(f"{changed[0]} has a part in the driving, which an analysis cannot change")
    changes = validated(AnalysisSettings, overlaid({}, own), "settings")
    oracle = normalised_oracles([*store.settings.oracles, *changes.oracles])
    values = stored | changes.model_dump(exclude_unset=True) | {"oracle": oracle}
    return validated(Settings, values, "settings", STORED)


def _driven_again(
    store: CampaignStore, pool: Pool | None, ahead: int
) -> Iterator[tuple[Record, Future[Result] | None]]:
    """A failed planner is not made to fail again where its trace is there."""
    waiting = deque[tuple[Record, Future[Result] | None]]()
    for record in store.records(only_findings=False):
        pending = None
        is_spared = record.outcome.error or (
            record.has_failed_planner and store.has_trace(record.id)
        )
        if pool and not is_spared:
            pending = pool.submit(record.scenario)
        waiting.append((record, pending))
        if len(waiting) > ahead:
            yield waiting.popleft()
    yield from waiting


def _judged(
    store: CampaignStore, record: Record, driven: Future[Result] | None, settings: Settings
) -> Result:
    then = record.outcome
    if then.error:
        return Result(record.scenario, then)
    if driven:
        result = driven.result()
        if result.outcome.error or result.outcome.checksums == then.checksums:
            return result
    if not (trace := store.stored_trace(record)):
        if driven and step_driven_differently(then, result.outcome) is None:
            return result._replace(outcome=replace(result.outcome, checksums=then.checksums))
        why = "it has no stored trace, and its planner now drives differently; see keep_traces"
        return Result(record.scenario, Outcome(error=why))
    trace = replace(trace, frames=[_with_tasks(frame, record) for frame in trace.frames])
    try:
        # The stored plans are rounded, so their checksums are not those of the run.
        outcome = replace(analyse(store.road, trace, settings), checksums=then.checksums)
    except SetupError as error:
        return Result(record.scenario, Outcome(error=str(error)))
    reached = reached_in(store.road, trace, settings)
    return Result(record.scenario, outcome, pack_trace(trace), reached=reached)


def _with_tasks(frame: Frame, record: Record) -> Frame:
    """Release 0.1.0 stored a planner's word that it had none."""
    started = {i for i, task in record.scenario.avs.items() if task.start_step <= frame.step}
    plans = {i: plan.with_task() if i in started else plan for i, plan in frame.plans.items()}
    return replace(frame, plans=plans)
