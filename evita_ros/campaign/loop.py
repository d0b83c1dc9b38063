"""A campaign from its start, or from where it was left, to its end."""

import contextlib
import logging
import math
import operator
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from evita_ros import user_code
from evita_ros.campaign import first_population
from evita_ros.campaign.evolution import evolve, until_an_outage
from evita_ros.campaign.limits import NewRule, StoppingRule, limit_reached, limit_reached_before
from evita_ros.campaign.resume import (
    change_notes,
    check_lock_step,
    check_same,
    check_same_odd,
    warn_of_catching_up,
    warn_of_spent_limits,
)
from evita_ros.campaign.watcher import Watcher
from evita_ros.config.settings import MACHINE_SETTINGS, Settings, without_replaced
from evita_ros.core.collector import sparing_what_is_loaded
from evita_ros.core.road import RoadMap
from evita_ros.core.settings import STORED
from evita_ros.errors import DiskFullError, InputError, SetupError
from evita_ros.files.documents import validated
from evita_ros.files.home import expanded
from evita_ros.maps.reading import MapFile, find_map, read_map_file
from evita_ros.maps.remarks import listing
from evita_ros.maps.side import with_side
from evita_ros.results.campaign_store import CampaignStore, has_started, original_name
from evita_ros.results.counts import State
from evita_ros.results.coverage import EndedBy
from evita_ros.results.folder import check_unused, is_campaign_folder
from evita_ros.results.gaps import loss_notes
from evita_ros.results.map_losses import MapLoss, losses_around
from evita_ros.results.notes import Note, NoteCode, relayed
from evita_ros.results.record import Beginning, Record
from evita_ros.results.summary import Summary, Tally
from evita_ros.results.writing import create_store, reopen_store
from evita_ros.run.capabilities import capabilities_of
from evita_ros.run.execution import Result
from evita_ros.run.isolation.workers import spare_workers
from evita_ros.run.pool import Pool, check_spread, open_pool
from evita_ros.run.recurrence import drives_the_same
from evita_ros.search import ALGORITHMS
from evita_ros.search.contract import Algorithm
from evita_ros.search.domain import Domain
from evita_ros.search.narrowing import odd_notes
from evita_ros.search.region import find_region
from evita_ros.search.settings import WHOLE_MAP

_log = logging.getLogger("evita_ros")


def run_search(
    road: str | Path,
    settings: Settings,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    start_from: Sequence[str | Path] = (),
    resume: bool = False,
    on_progress: Callable[[Summary], None] | None = None,
    stop: threading.Event | None = None,
    watcher: Watcher | None = None,
    new_rule: NewRule | None = None,
) -> Summary:
    """The search of `evita_ros.run_campaign`, which explains the arguments, with no report.

    The setting `residual_risk` needs a `new_rule`.
    """
    started, stop = time.monotonic(), stop or threading.Event()
    folder = expanded(out) if out else None
    if script := user_code.loading.get():  # or each worker would start a campaign of its own
        raise InputError(f'{script}: call run_campaign under `if __name__ == "__main__":`')
    check_spread(settings, workers, scheduler)
    if resume and not folder:
        raise InputError("to resume, name the campaign's folder as out")
    if not (resume and folder and is_campaign_folder(folder)):
        check_unused(folder, "; --resume goes on with it")
    with contextlib.ExitStack() as stack:
        store = None
        if folder and resume and has_started(folder):
            store = stack.enter_context(reopen_store(folder))
            check_lock_step(store)
            given = settings.model_dump(exclude_unset=True)
            kept = without_replaced(store.settings.model_dump(), given)
            settings = validated(Settings, kept | given, "settings", STORED)
            check_same_odd(store, settings)
        _warn_of_unread(settings)
        count = _worker_count(workers, settings)
        spares = stack.enter_context(spare_workers(count if count > 1 and not scheduler else 0))
        map_path = find_map(road)
        map_file = read_map_file(map_path)
        offers = first_population.read(start_from, settings)
        settings = first_population.suited_to(offers, map_file.road, settings)
        settings = suited_to_map(settings, map_path, map_file)
        if store:
            check_same(store, settings, map_path)
            store.require_trust(settings, store.beginning.files)
            if limit := limit_reached_before(store, settings):
                store.change_limits(settings)
                warn_of_spent_limits(store.summary)
                return store.mark("finished", limit)
            warn_of_catching_up(store.summary)
        search = new_search(map_file.road, settings)
        beginning = _begin(search, offers, map_file, settings, store)

        pool = stack.enter_context(
            open_pool(
                map_file.road,
                settings,
                map_path,
                files=beginning.files,
                workers=count,
                spares=spares,
                scheduler=scheduler,
                is_watched=bool(watcher),
                least_instances=settings.min_vehicles if settings.is_all_apollo else 1,
                stop=stop,
            )
        )
        pool.check()
        if (offered := workers or pool.size) > settings.scenarios_at_once:
            _log.warning(settings.advice_for(offered))
        if not store:
            store = stack.enter_context(
                create_store(folder, map_path, settings, beginning, is_restart=resume)
            )
        losses = losses_of_region(map_file, settings)
        campaign = _Campaign(
            store, settings, pool, original_name(map_path), losses, watcher, started
        )
        if watcher:
            watcher.open(map_path, settings)
        seeds = [scenario.seed for scenario in beginning.scenarios]
        results = until_an_outage(evolve(search, pool, settings, store, seeds, watcher), stop)
        stack.enter_context(sparing_what_is_loaded())
        rule = None
        if settings.residual_risk:
            assert new_rule
            rule = new_rule(store, pool, settings.residual_risk, stop)
        return campaign.run(results, rule, on_progress, stop)


class _Campaign:
    """Adds up and stores what comes in, until a limit is reached."""

    def __init__(
        self,
        store: CampaignStore,
        settings: Settings,
        pool: Pool,
        map_name: str,
        losses: tuple[MapLoss, ...],
        watcher: Watcher | None,
        started: float,
    ) -> None:
        self._store, self._pool, self._watcher = store, pool, watcher
        self._settings = settings
        self._must_measure = capabilities_of(settings).is_repeatable is None
        of_today = _said_now([*loss_notes(losses, has_region=True), *change_notes(store)])
        self._notes = [*store.beginning.notes, *of_today]
        self._tally = Tally(folder=str(store.folder), map_name=map_name, planner=settings.driver)
        self._tally.region = None if settings.region == WHOLE_MAP else settings.region
        self._tally.map_losses, self._tally.cause_source = losses, settings.cause_source
        self._started = started
        if not store.has_summary:
            store.put_summary(self._summary("running"))
        self._stored = store.summary
        # That earlier instances repeated says nothing of others.
        fleets = (
            each.model_dump(include=set(MACHINE_SETTINGS)) for each in (settings, store.settings)
        )
        if operator.eq(*fleets) or not self._stored.has_repeated:
            self._tally.reruns = self._stored.reruns
            self._tally.equal_reruns = self._stored.equal_reruns

    def _summary(self, state: State) -> Summary:
        paused = self._watcher.paused_seconds if self._watcher else 0.0
        self._tally.notes = [*self._notes, *relayed(self._pool.notes)]
        return self._tally.summary(state, time.monotonic() - self._started - paused)

    def _take_over(self) -> None:
        """Only once all checks have passed, so that a refusal changes nothing."""
        self._store.change_limits(self._settings)
        self._store.mark("running")

    def _rerun_if_due(self, record: Record, stop: threading.Event) -> None:
        """Whether runs repeat is measured at the first scenario, the tenth, the hundredth..."""
        tally = self._tally
        if self._must_measure and tally.reruns < len(str(record.id)):
            with _forgiving(stop):
                if (is_same := drives_the_same(self._pool, record)) is not None:
                    tally.reruns += 1
                    tally.equal_reruns += is_same

    def _is_risk_low(self, rule: StoppingRule | None, scenarios: int) -> bool:
        if not (rule and rule.is_due(scenarios)):
            return False
        summary, settings = self._summary("running"), self._settings
        left = (settings.budget or math.inf) - summary.elapsed_seconds
        risk = self._tally.risk = rule.look(summary, time.monotonic() + left)
        return bool(risk and risk.upper_bound <= (settings.residual_risk or 0))

    def run(
        self,
        results: Iterator[tuple[Record, Result | None]],
        rule: StoppingRule | None,
        on_progress: Callable[[Summary], None] | None,
        stop: threading.Event,
    ) -> Summary:
        store, done = self._store, self._stored.executed_scenarios
        limit: EndedBy | None = None
        if not done:
            self._take_over()
        with store.stopped_on_error(), _forgiving(stop):
            for record, result in results:
                # A batch system's SIGTERM reaches a planner's own processes too.
                is_in_doubt = record.has_failed_planner or record.outcome.error
                if stop.is_set() and (result is None or is_in_doubt):
                    break
                self._tally.add(record)
                if result is None:
                    self._started = time.monotonic() - self._stored.elapsed_seconds
                    if record.id == done:
                        self._take_over()
                else:
                    summary = self._summary("running")
                    store.add_logs(record, result.logs or {}, self._pool.logs)
                    store.add(record, result.packed_trace, summary)
                    if on_progress:
                        on_progress(summary)
                    self._rerun_if_due(record, stop)
                    limit = limit_reached(summary, self._settings)
                # The rule also looks while a resumed campaign catches up, to take the same course.
                if not limit and self._is_risk_low(rule, record.id) and record.id >= done:
                    limit = "residual_risk"
                if limit or stop.is_set():
                    break
            else:
                limit = "exhausted"
                self._notes.append(NoteCode.EXHAUSTED())
        self._tally.ended_by = limit
        summary = self._summary("finished" if limit else "stopped")
        if summary.executed_scenarios < done:  # stopped while it caught up
            self._take_over()
            return store.mark("stopped")
        store.put_summary(summary)
        return summary


def _said_now(notes: list[Note]) -> list[Note]:
    """They are among the summary's warnings too, but that may be a night away."""
    for note in notes:
        _log.warning(str(note))
    return notes


def suited_to_map(settings: Settings, map_path: Path, map_file: MapFile) -> Settings:
    settings = settings.for_search(map_file.road)
    settings = settings.model_copy(update={"region": str(find_region(map_file.road, settings))})
    return settings.with_map_folder(map_path)


def losses_of_region(map_file: MapFile, settings: Settings) -> tuple[MapLoss, ...]:
    x, y, radius = find_region(map_file.road, settings)
    return losses_around(map_file.remarks, [(x, y)], radius)


def _warn_of_unread(settings: Settings) -> None:
    keys = settings.given_for_the_papers_search
    if keys and "algorithm" not in settings.model_fields_set:
        _log.warning(
            f"The default search, {settings.algorithm}, does not read {', '.join(keys)}. "
            "The paper's does: give --algorithm evita."
        )


def _worker_count(asked: int | None, settings: Settings) -> int:
    most = settings.scenarios_at_once
    return min(
        asked or capabilities_of(settings).usual_workers, most, settings.scenario_limit or most
    )


def _begin(
    search: Algorithm,
    offers: Sequence[first_population.Offer],
    map_file: MapFile,
    settings: Settings,
    store: CampaignStore | None,
) -> Beginning:
    """Gives the search its first scenarios."""
    scenarios, notes = first_population.gather(offers, search, map_file.road, settings)
    if store:
        if offers and scenarios != store.beginning.scenarios:
            raise InputError(f"{store.folder} cannot be resumed with other scenarios in --from")
        for scenario in store.beginning.scenarios[len(scenarios) :]:
            first_population.include(search, scenario, settings)
        return store.beginning
    notes += relayed(odd_notes(with_side(map_file.road, settings.traffic_side), settings))
    _said_now(notes)
    if settings.max_pedestrians and not map_file.road.crosswalks:
        notes.append(NoteCode.NO_CROSSWALK())
    defects = (
        NoteCode.MAP_DEFECT(remark=one.code.name, what=listing(one.text, one.elements))
        for one in map_file.remarks
        if one.kind == "defect"
    )
    return Beginning(
        is_search=True,
        scenarios=scenarios,
        notes=[*defects, *notes],
        files=user_code.read_files(settings.sources),
    )


def new_search(road: RoadMap, settings: Settings) -> Algorithm:
    algorithm, road = ALGORITHMS[settings.algorithm], with_side(road, settings.traffic_side)
    try:
        return algorithm(road, settings)
    except InputError as error:
        if settings.region == WHOLE_MAP:
            raise
        # If the map or another setting is to blame, this raises and says so.
        algorithm(road, settings.model_copy(update={"region": WHOLE_MAP}))
        raise InputError(
            f"region {settings.region} (x, y and radius, m) has too little road for "
            f"{settings.min_vehicles} vehicles and their routes"
            f"{Domain(road, settings.suite.odd).in_words}; widen it or move it"
        ) from error


@contextlib.contextmanager
def _forgiving(stop: threading.Event) -> Iterator[None]:
    """`timeout` and batch systems send SIGTERM to the workers too. That is a stop, not a fault."""
    try:
        yield
    except SetupError as error:
        if not stop.is_set() or isinstance(error, DiskFullError):
            raise
