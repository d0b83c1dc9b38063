"""The campaign's loop: ask the search, run, tell it, store."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from evita_ros.campaign.backends import open_backend
from evita_ros.campaign.execution import Executor, Result, executor
from evita_ros.campaign.record import Record
from evita_ros.campaign.settings import Settings
from evita_ros.campaign.store import Store, check_unused, create_store, original_name
from evita_ros.campaign.summary import State, Summary, Tally
from evita_ros.campaign.watcher import Watcher
from evita_ros.errors import InputError, SetupError
from evita_ros.formats.maps import find_map, read_map_file
from evita_ros.model.road import RoadMap
from evita_ros.search import ALGORITHMS
from evita_ros.search.contract import Algorithm
from evita_ros.search.region import EVERYWHERE, find_region
from evita_ros.search.settings import WHOLE_MAP
from evita_ros.simulation.backend import Backend


def run_campaign(
    road: str | Path,
    settings: Settings,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    on_progress: Callable[[Summary], None] | None = None,
    stop: threading.Event | None = None,
    watcher: Watcher | None = None,
) -> Summary:
    """Search on `road`, a map file or a bundled map's name, and store it all in the folder `out`.

    By default `out` is a new folder in ./campaigns, and `workers` is one for each core.
    `on_progress` hears of every scenario. Setting `stop` ends the campaign after the next one,
    or on Apollo at once.
    """
    started = time.monotonic()

    def elapsed() -> float:
        return time.monotonic() - started - (watcher.paused_seconds if watcher else 0.0)

    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}: it must be at least 1")
    folder = Path(out).expanduser() if out else None
    check_unused(folder)
    map_path = find_map(road)
    map_file = read_map_file(map_path)
    road_map = map_file.road
    region = find_region(road_map, settings, map_file.junctions)
    settings = settings.for_map(road_map).model_copy(update={"region": str(region)})
    search = _new_search(road_map, settings)
    workers = min(workers or cores(), settings.population_size, settings.scenario_limit or 10**9)
    if not settings.is_repeatable:
        workers, settings = 1, settings.with_map_folder(map_path)

    with (
        open_backend(map_path, road_map, settings, stop) as backend,
        _created_store(backend, folder, map_path, settings) as store,
    ):
        tally = Tally(
            folder=str(store.folder), map_name=original_name(map_path), planner=settings.driver
        )
        tally.region = None if region == EVERYWHERE else str(region)
        notes = list(map_file.notes)
        if settings.max_pedestrians and not road_map.crosswalks:
            notes.append("There are no pedestrians, as the map has no crosswalk.")

        def summarise(state: State) -> Summary:
            tally.notes = [*notes, *backend.notes]
            return tally.summary(state, elapsed())

        store.put(summary=summarise("running").model_dump_json())
        state: State = "stopped"
        with (
            store.stopped_on_error(),
            _forgiving(stop),
            executor(road_map, settings, backend, workers, watcher) as run,
        ):
            if watcher:
                watcher.open(map_path, settings)
            for record, result in _evolve(search, run, settings):
                tally.add(record)
                summary = summarise("running")
                store.add_logs(record.id, result.logs or {}, backend.logs)
                store.add(record, result.packed_trace, summary)
                if on_progress:
                    on_progress(summary)
                is_out_of_time = summary.elapsed_seconds >= (settings.budget or math.inf)
                if is_out_of_time or record.id == settings.scenario_limit:
                    state = "finished"
                    break
                if stop and stop.is_set():
                    break
            else:
                state = "finished"
                notes.append("The search ended early: it found no new valid scenario.")
            backend.room(settings.min_vehicles)
        summary = summarise(state)
        store.put(summary=summary.model_dump_json())
        return summary


def _created_store(
    backend: Backend, folder: Path | None, map_path: Path, settings: Settings
) -> contextlib.AbstractContextManager[Store]:
    """A fleet that never came up leaves no folder."""
    backend.room(settings.min_vehicles)
    return create_store(folder, map_path, settings)


def _new_search(road: RoadMap, settings: Settings) -> Algorithm:
    algorithm = ALGORITHMS[settings.algorithm]
    try:
        return algorithm(road, settings)
    except InputError as error:
        if settings.region == WHOLE_MAP:
            raise
        # If the map or another setting is to blame, this raises and says so.
        algorithm(road, settings.model_copy(update={"region": WHOLE_MAP}))
        raise InputError(
            f"region {settings.region} (x, y and radius, m) has too little road for "
            f"{settings.min_vehicles} vehicles and their routes; widen it or move it"
        ) from error


@contextlib.contextmanager
def _forgiving(stop: threading.Event | None) -> Iterator[None]:
    """`timeout` and batch systems send SIGTERM to the workers too. That is a stop, not a fault."""
    try:
        yield
    except SetupError:
        if not (stop and stop.is_set()):
            raise


def cores() -> int:
    # A container or a batch job may own only some of the machine's cores.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _evolve(
    search: Algorithm, run: Executor, settings: Settings
) -> Iterator[tuple[Record, Result]]:
    """Results come in the order of the search, whichever worker finishes first."""
    executed = 0
    while candidates := search.ask():
        if settings.scenario_limit:
            del candidates[settings.scenario_limit - executed :]
        scenarios = [
            genome.scenario(_scenario_seed(settings.seed, number))
            for number, (genome, _) in enumerate(candidates, executed + 1)
        ]
        results = run(scenarios, executed + 1)
        for candidate, result in zip(candidates, results, strict=True):
            executed += 1
            record = Record(
                id=executed,
                scenario=result.scenario,
                attempts=candidate.attempts,
                outcome=result.outcome,
                fitness=search.tell(result.outcome),
            )
            yield record, result


def _scenario_seed(campaign_seed: int, number: int) -> int:
    return int(np.random.SeedSequence([campaign_seed, number]).generate_state(1)[0])
