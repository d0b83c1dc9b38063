"""What a replay plays: the scenarios of bags, records, a campaign or a scenario file."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.needs import Need
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STEP
from evita_ros.errors import InputError
from evita_ros.logs.bags.scenarios import read_scenarios
from evita_ros.logs.formats import LOG_FORMATS
from evita_ros.logs.judging import check_map
from evita_ros.logs.settings import LogSettings
from evita_ros.logs.sources import Source, find_drives
from evita_ros.maps.reading import find_map
from evita_ros.results.campaign_store import CampaignStore, open_campaign
from evita_ros.results.folder import is_campaign_folder
from evita_ros.results.map_losses import losses_along
from evita_ros.run.pool import open_pool
from evita_ros.run.replay import Replayer
from evita_ros.run.single import SCENARIO_READERS, open_scenario
from evita_ros.topics.facts import MapData


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Piece:
    """One scenario to play, and the thresholds to judge it by."""

    number: int
    map_file: MapData | None
    thresholds: AnalysisSettings
    trace: Trace
    notes: tuple[str, ...] = ()
    lacks: Mapping[Need, str] = field(default_factory=dict)


def playlist(
    paths: Sequence[Path],
    settings: LogSettings,
    *,
    road: str | None = None,
    scenario: int | None = None,
    start: float = 0.0,
    stop: threading.Event | None = None,
) -> Iterator[Piece]:
    """Each is read when it is asked for, and the numbers rise. `start` seconds are skipped.

    After a `stop`, one that a slow planner is still driving raises StoppedError.
    """
    to_skip, last_number, seconds = round(start / STEP), 0, 0.0
    for piece in _pieces(paths, settings, road, scenario, stop):
        frames = piece.trace.frames
        seconds += len(frames) * STEP
        if to_skip >= len(frames):
            to_skip -= len(frames)
            continue
        trace = replace(piece.trace, frames=frames[to_skip:]) if to_skip else piece.trace
        number, notes = max(piece.number, last_number + 1), piece.notes
        if number != piece.number > 0:
            notes += (f"scenario {piece.number} of another run is played as {number}",)
        yield replace(piece, number=number, trace=trace, notes=notes)
        to_skip, last_number = 0, number
    if seconds and not last_number:
        raise InputError(f"start is {start:g} s, but there are only {seconds:.1f} s of driving")
    if not last_number:
        raise InputError(
            f"{paths[0]} has no scenario {'to play' if scenario is None else scenario}"
        )


def _pieces(
    paths: Sequence[Path],
    settings: LogSettings,
    road: str | None,
    scenario: int | None,
    stop: threading.Event | None,
) -> Iterator[Piece]:
    path = paths[0]
    if not os.path.lexists(path):
        raise InputError(f"{path}: no such file or folder")
    is_file = path.suffix.lower() in SCENARIO_READERS and not LOG_FORMATS["bag"].find([path])
    if not (is_file or is_campaign_folder(path)):
        return _from_logs(paths, settings, road, scenario)
    if len(paths) > 1:
        raise InputError(f"{path} can only be played alone")
    pieces = (
        _from_file(path, settings, stop)
        if is_file
        else _from_campaign(path, settings, scenario, stop)
    )
    other_map = MapData.read(find_map(road)) if road else None
    chosen = (piece for piece in pieces if scenario in (None, piece.number))
    return (_on_map(other_map, piece, path) for piece in chosen)


def _on_map(map_file: MapData | None, piece: Piece, source: Path) -> Piece:
    """The user's map takes the place of the piece's own, if the piece was driven on it."""
    if map_file is None:
        return piece
    check_map(map_file.road(), piece.trace, source)
    return replace(piece, map_file=map_file)


def _from_file(path: Path, settings: LogSettings, stop: threading.Event | None) -> Iterator[Piece]:
    source, own = open_scenario(path, {})
    map_file = MapData.read(source.map_path)
    with open_pool(source.road, own, source.map_path, stop=stop) as pool:
        trace, _ = pool.run(source.scenario)
    losses = losses_along(source.map_remarks, trace)
    yield Piece(
        number=1,
        map_file=replace(map_file, data=source.map_content or map_file.data),
        thresholds=settings.thresholds_over(own.model_dump()),
        trace=trace,
        notes=(*source.notes, *(f"In the map, {loss}." for loss in losses)),
    )


def _from_campaign(
    folder: Path, settings: LogSettings, scenario: int | None, stop: threading.Event | None
) -> Iterator[Piece]:
    with open_campaign(folder) as store, Replayer(store, stop=stop) as replayer:
        piece_of = piece_maker(store)
        thresholds = settings.thresholds_over(store.settings.model_dump())
        if scenario is None and not store.summary.total_findings:
            raise InputError(f"{folder} has no finding; choose a scenario, such as scenario:=1")
        records = (
            store.records(only_findings=True) if scenario is None else [store.record(scenario)]
        )
        for record in records:
            piece = piece_of(record.id, replayer.trace_of(record, exact=True))
            yield replace(piece, thresholds=thresholds)


def piece_maker(store: CampaignStore) -> Callable[[int, Trace], Piece]:
    """For a campaign's scenarios, with its own thresholds and its map, which is read once."""
    map_file, settings = (
        replace(MapData.read(store.map_path), name=store.summary.map),
        store.settings,
    )
    return lambda number, trace: Piece(
        number=number,
        map_file=map_file,
        thresholds=settings,
        trace=trace.with_perception(settings.sight),
    )


def _from_logs(
    paths: Sequence[Path], settings: LogSettings, road: str | None, scenario: int | None
) -> Iterator[Piece]:
    sources, warnings = find_drives(paths, merge=True, remap=settings.remap)
    for piece in _from_sources(sources, settings, road, scenario):
        yield replace(piece, notes=(*map(str, warnings), *piece.notes))
        warnings = []


def _from_sources(
    sources: Sequence[Source], settings: LogSettings, road: str | None, scenario: int | None
) -> Iterator[Piece]:
    map_file = MapData.read(find_map(road)) if road else None
    for number, source in enumerate(sources, 1):
        path = source.recordings[0][0]
        if source.log_format == "bag":
            yield from (_on_map(map_file, p, path) for p in _from_bag(source, settings, scenario))
        elif scenario in (None, number):
            read = LOG_FORMATS[source.log_format].read
            for log in read(source.recordings, map_file.road() if map_file else None, settings):
                piece = Piece(
                    number=number,
                    map_file=None,
                    thresholds=settings.thresholds_over(log.thresholds),
                    trace=log.trace,
                    notes=tuple(map(str, (*log.warnings, *log.notes))),
                    lacks=log.lacks,
                )
                yield _on_map(map_file, piece, path)


def _from_bag(source: Source, settings: LogSettings, scenario: int | None) -> Iterator[Piece]:
    for recorded in read_scenarios(source.recordings[0], settings.remap, scenario):
        yield Piece(
            number=recorded.info.number,
            map_file=recorded.map_file,
            thresholds=settings.thresholds_over(recorded.info.settings),
            trace=recorded.trace,
            notes=tuple(map(str, (*recorded.warnings, *recorded.notes))),
            lacks=recorded.info.lacks,
        )
