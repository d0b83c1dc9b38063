"""Judge every drive that is not finished yet, and store each result as it comes."""

import contextlib
import functools
import hashlib
import json
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from types import SimpleNamespace

from evita_ros import __version__, user_code
from evita_ros.analysis.user_oracles import code_digest
from evita_ros.errors import InputError, SetupError
from evita_ros.logs.formats import LOG_FORMATS
from evita_ros.logs.judging import Judged, failure, judge
from evita_ros.logs.settings import LogSettings
from evita_ros.logs.sources import Source, find_drives
from evita_ros.logs.writing import Inputs, writable_store
from evita_ros.maps.reading import MapFile, find_map, map_name, read_map_file
from evita_ros.printable import storable
from evita_ros.results.counts import State
from evita_ros.results.database import FORMAT_VERSION
from evita_ros.results.log_summary import LogSummary, Progress
from evita_ros.run.capabilities import cores
from evita_ros.run.isolation.host import Host
from evita_ros.run.isolation.oracles import isolated_oracles
from evita_ros.run.isolation.process import NO_TIMEOUT, ONE_THREAD, DiedError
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
        sources, warnings = find_drives(paths, merge=merge, remap=settings.remap)
        map_path = None if road is None else find_map(road)
        map_file = read_map_file(map_path) if map_path else None
        fingerprints = _fingerprints(sources, map_path, settings)
        inputs, num_skipped = Inputs(map_path, _deciding(settings, sources)), 0

        def progress(state: State) -> Progress:
            return Progress(
                map=storable(map_name(map_path)) if map_path else None,
                state=state,
                elapsed_seconds=round(time.monotonic() - started, 3),
                total_scenarios=len(sources),
                skipped_scenarios=num_skipped,
                warnings=tuple(warnings),
                inputs=inputs.checksums,
            )

        with writable_store(out) as store:
            if out:
                store.keep_inputs(inputs)
            finished, num_skipped = store.begin(fingerprints, progress("running"))
            waiting = [source for source in sources if source.name not in finished]
            state: State = "stopped"
            with (
                contextlib.suppress(KeyboardInterrupt),
                contextlib.closing(
                    _judged(waiting, map_file, settings, code, workers or cores())
                ) as judged,
            ):
                on_progress(0, len(waiting))
                for done, (source, result) in enumerate(judged, 1):
                    store.add(source.name, fingerprints[source.name], result, progress("running"))
                    on_progress(done, len(waiting))
                state = "finished"
            store.put(progress(state))
            interactions = store.interactions() if with_interactions else None
            changes = {"folder": out and str(out), "interactions": interactions}
            return store.summary.model_copy(update=changes)


def _judged(
    sources: Sequence[Source],
    map_file: MapFile | None,
    settings: LogSettings,
    files: Mapping[str, bytes],
    workers: int,
) -> Generator[tuple[Source, Judged], None, None]:
    """In the order in which they finish. Closing the generator ends the workers at once."""
    road, remarks = (map_file.road, map_file.remarks) if map_file else (None, ())
    work = functools.partial(judge, road=road, settings=settings, remarks=remarks)
    if workers == 1 or len(sources) < 2:
        yield from ((source, work(source)) for source in sources)
        return
    make, suspects = functools.partial(_guest, work, settings, files), []
    host = Host(make, {}, NO_TIMEOUT, defaults=ONE_THREAD)  # a log may have any length
    with ThreadPoolExecutor(workers) as threads, contextlib.closing(host):
        pending = {threads.submit(_ask, host, source): source for source in sources}
        for future in as_completed(pending):
            source = pending.pop(future)
            try:
                yield source, future.result()
            except DiedError:
                suspects.append(source)
        # The others may have taken the memory. Only one that kills its worker alone is to blame.
        host.dismiss_idle()
        for source in suspects:
            try:
                yield source, _ask(host, source)
            except DiedError as error:
                cause = f"{source.recordings[0][0]}: the process that read it {error}"
                yield source, Judged([failure(source, cause)], {})


def _ask(host: Host, source: Source) -> Judged:
    try:
        judged: Judged = host.call("judge", source)
    except InputError as error:  # it passed the check, so something has changed since
        raise SetupError(f"a worker could not load what the command did: {error}") from error
    return judged


@contextlib.contextmanager
def _guest(
    work: Callable[[Source], Judged], settings: LogSettings, files: Mapping[str, bytes]
) -> Iterator[object]:
    with isolated_oracles(settings, files):
        yield SimpleNamespace(judge=work)


def _deciding(settings: LogSettings, sources: Sequence[Source]) -> dict[str, object]:
    """No default is among them where it would pass for an order to ignore a recorded threshold."""
    has_thresholds = any(LOG_FORMATS[source.log_format].has_thresholds for source in sources)
    return settings.given() if has_thresholds else settings.model_dump()


def _fingerprints(
    sources: Sequence[Source], map_path: Path | None, settings: LogSettings
) -> dict[str, str]:
    recipe = hashlib.sha256(f"{__version__} {FORMAT_VERSION}".encode())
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
