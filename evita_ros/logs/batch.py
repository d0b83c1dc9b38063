"""Judge every drive that is not finished yet, and store each result as it comes."""

import contextlib
import hashlib
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from evita_ros import __version__, user_code
from evita_ros.analysis.user_oracles import code_digest
from evita_ros.logs.formats import LOG_FORMATS
from evita_ros.logs.settings import LogSettings
from evita_ros.logs.sources import Source, find_drives
from evita_ros.logs.store import Inputs, writable_store
from evita_ros.logs.summary import LogSummary, Progress
from evita_ros.logs.workers import judge_all
from evita_ros.maps.reading import find_map, map_name, read_map
from evita_ros.printable import storable
from evita_ros.results.counts import State
from evita_ros.run.capabilities import cores
from evita_ros.run.isolation.oracles import isolated_oracles
from evita_ros.run.pool import check_workers


def analyse_logs(
    paths: Sequence[Path],
    road: str | None,
    settings: LogSettings,
    out: Path | None = None,
    *,
    merge: bool = False,
    workers: int | None = None,
    with_interactions: bool = False,
    on_progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> LogSummary:
    """A KeyboardInterrupt ends it early: the summary then has the state `stopped`."""
    started = time.monotonic()
    check_workers(workers)
    code = user_code.read_files(settings.oracles)  # an edit must not change the check half-way
    with isolated_oracles(settings, code):
        sources, warnings = find_drives(paths, merge=merge)
        map_path = None if road is None else find_map(road)
        road_map = read_map(map_path) if map_path else None
        fingerprints = _fingerprints(sources, map_path, settings)
        inputs, num_skipped = Inputs(map_path, _deciding(settings, sources)), 0

        def progress(state: State) -> Progress:
            return Progress(
                map=storable(map_name(map_path)) if map_path else None,
                state=state,
                elapsed_seconds=round(time.monotonic() - started, 3),
                total_scenarios=len(sources),
                skipped_scenarios=num_skipped,
                warnings=tuple(map(storable, warnings)),
                inputs=inputs.checksums,
            )

        with writable_store(out) as store:
            store.keep_inputs(inputs)
            finished, num_skipped = store.begin(fingerprints, progress("running"))
            waiting = [source for source in sources if source.name not in finished]
            state: State = "stopped"
            with (
                contextlib.suppress(KeyboardInterrupt),
                contextlib.closing(
                    judge_all(waiting, road_map, settings, code, workers or cores())
                ) as judged,
            ):
                on_progress(0, len(waiting))
                for done, (source, result) in enumerate(judged, 1):
                    store.add(source.name, fingerprints[source.name], result, progress("running"))
                    on_progress(done, len(waiting))
                state = "finished"
            store.put(progress(state))
            return store.summary(with_interactions=with_interactions)


def _deciding(settings: LogSettings, sources: Sequence[Source]) -> dict[str, object]:
    """No default is among them where it would pass for an order to ignore a recorded threshold."""
    has_thresholds = any(LOG_FORMATS[source.log_format].has_thresholds for source in sources)
    return settings.given() if has_thresholds else settings.model_dump()


def _fingerprints(
    sources: Sequence[Source], map_path: Path | None, settings: LogSettings
) -> dict[str, str]:
    recipe = hashlib.sha256(__version__.encode())
    recipe.update(map_path.read_bytes() if map_path else b"")
    recipe.update(code_digest(settings).encode())
    return {one.name: _fingerprint(one, recipe.hexdigest(), settings) for one in sources}


def _fingerprint(source: Source, recipe: str, settings: LogSettings) -> str:
    """By size and time of change, since reading a log again is what it is meant to save."""
    marks: list[object] = [recipe, json.dumps(_deciding(settings, [source]), sort_keys=True)]
    for file in (file for parts in source.recordings for file in parts):
        with contextlib.suppress(OSError):  # reading it will say so
            status = file.stat()
            marks.append((file.name, status.st_size, status.st_mtime_ns))
    return hashlib.sha256(ascii(marks).encode()).hexdigest()
