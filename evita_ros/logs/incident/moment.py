"""From a user's ID, time and signature to one moment of one drive, read again from its files."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from evita_ros.analysis.settings import APOLLO_DEFAULTS, THRESHOLDS, AnalysisSettings
from evita_ros.core.durations import seconds_in
from evita_ros.core.heights import with_heights
from evita_ros.core.outcome import Finding
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.spelling import did_you_mean
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STEP
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.logs.formats import LOG_FORMATS
from evita_ros.logs.log import Log, ReadingSettings
from evita_ros.maps.side import with_side
from evita_ros.results.drive import DriveResult
from evita_ros.results.folder import SETTINGS_FILE, map_copy
from evita_ros.results.log_store import LogStore
from evita_ros.topics.facts import MapData

# A scenario has its own time and sizes, and its planner decides how interactions are found.
_NOT_CARRIED = {"max_steps", "vehicle_length", "vehicle_width", *APOLLO_DEFAULTS}


@dataclass(frozen=True, slots=True, kw_only=True)
class Moment:
    """`destinations` are those of the routes that held then.

    `settings` are the thresholds by which its drive was judged, where those are not usual.
    """

    number: int
    step: int
    finding: Finding | None
    drive: DriveResult
    trace: Trace
    map_file: MapData
    road: RoadMap
    destinations: Mapping[int, LanePosition]
    settings: Mapping[str, object]


def moment_of(
    store: LogStore, number: int | None, at: str | None, signature: str | None, file: Path | None
) -> Moment:
    """With neither `at` nor a `signature`, it is the drive's first finding."""
    if at is not None and signature is not None:
        raise InputError("--at and --signature each choose the moment; give one of them")
    drives = _drives(store, number, file)
    if signature is not None:
        drives = _with_signature(drives, signature, store.folder)[:1]
    if len(drives) > 1:
        raise InputError(
            f"{store.folder} has {len(drives):,} drives; name one by its ID, or give --signature"
            if number is None
            else f"{len(drives)} logs have a scenario {number}; choose one with --log, such as "
            f"{drives[0][1].files[0][0]}"
        )
    number, drive = drives[0]
    if drive.outcome.error:
        raise InputError(f"drive {number} could not be judged: {drive.outcome.error}")
    finding = None
    if at is not None:
        step = _step_at(at, drive, number)
    elif finding := next((f for f in drive.outcome.findings if _is_named(f, signature)), None):
        step = finding.step
    else:
        raise InputError(f"drive {number} has no finding; choose a moment with --at SECONDS")
    given = map_copy(store.folder)
    map_file = MapData.read(given) if given.is_file() else None
    log = _read_again(store, drive, map_file) if map_file or drive.map_name else None
    if not log or not (map_file := map_file or log.own_map):
        raise InputError(
            f"drive {number} was analysed with no map, and a scenario needs one; run "
            "`evita analyze` again with --map"
        )
    road = with_side(map_file.road(), drive.traffic_side)
    return Moment(
        number=number,
        step=step,
        finding=finding,
        drive=drive,
        trace=with_heights(road, log.trace),
        map_file=map_file,
        road=road,
        destinations={
            i: since[max((k for k in since if k <= step), default=min(since))]
            for i, since in log.destinations.items()
            if since
        },
        settings=_unusual({**(log.thresholds or {}), **store.shown_settings}, store.folder),
    )


def drive_read_again(store: LogStore, number: int, file: Path | None) -> Log:
    """The whole of it. `file` chooses among bags that have a scenario of that number."""
    (_, drive), *others = _drives(store, number, file)
    if others:
        raise InputError(f"several logs have a scenario {number}; give one of its findings")
    if drive.outcome.error:
        raise InputError(f"drive {number} could not be judged: {drive.outcome.error}")
    given = map_copy(store.folder)
    return _read_again(store, drive, MapData.read(given) if given.is_file() else None)


def _drives(
    store: LogStore, number: int | None, file: Path | None
) -> list[tuple[int, DriveResult]]:
    entries = store.entries(only_findings=False)
    drives = [(one.scenario, one.drive) for one in entries if one.drive]
    if file:
        drives = [(i, drive) for i, drive in drives if _is_from(drive, file.resolve())]
    if not (drives := [(i, drive) for i, drive in drives if number in (None, i)]):
        which = ("" if number is None else f" {number}") + (f" from {file}" if file else "")
        raise InputError(f"{store.folder} has no drive{which}; `evita show --json` lists them")
    return drives


def _is_from(drive: DriveResult, path: Path) -> bool:
    return any(Path(part).resolve().is_relative_to(path) for parts in drive.files for part in parts)


def _is_named(finding: Finding, signature: str | None) -> bool:
    return signature in (None, finding.signature, finding.kind)


def _with_signature(
    drives: list[tuple[int, DriveResult]], signature: str, folder: Path
) -> list[tuple[int, DriveResult]]:
    """The simplest first, as in a group."""
    findings = [(found, one) for one in drives for found in one[1].outcome.findings]
    if not (named := [(found, one) for found, one in findings if _is_named(found, signature)]):
        known = (name for found, _ in findings for name in (found.signature, found.kind))
        raise InputError(
            f"{folder} has no such failure with the signature or kind {signature}"
            f"{did_you_mean(signature, known)}; see `evita groups`"
        )
    named.sort(key=lambda pair: (len(pair[1][1].outcome.drives), pair[0].step))
    return [one for _, one in named]


def _step_at(text: str, drive: DriveResult, number: int) -> int:
    """Seconds into the drive or a UTC time, as `evita findings` shows them."""
    seconds, last = None, (drive.num_steps - 1) * STEP
    with contextlib.suppress(ValueError):
        seconds = seconds_in(text)
    if seconds is None and drive.start_time is not None:
        with contextlib.suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(text)
            seconds = time.replace(tzinfo=time.tzinfo or UTC).timestamp() - drive.start_time
    if seconds is None:
        raise InputError(
            f"--at is {text!r:.40}: expected seconds into the drive, such as 12.5 or 3m20s, or a "
            f"time such as {drive.utc_at(0)}"
        )
    if not -STEP / 2 < seconds < last + STEP / 2:
        raise InputError(
            f"--at is {text:.40}, but drive {number} lasts {last:.1f} s from {drive.utc_at(0)}"
        )
    return round(seconds / STEP)


def _read_again(store: LogStore, drive: DriveResult, map_file: MapData | None) -> Log:
    """The folder keeps only some seconds around some findings."""
    recordings = [tuple(map(Path, parts)) for parts in drive.files]
    for part in (part for parts in recordings for part in parts if not part.is_file()):
        raise InputError(f"{part} is no longer there; analyse the logs where they are now")
    own = {k: v for k, v in store.shown_settings.items() if k in ReadingSettings.model_fields}
    settings = validated(ReadingSettings, own, store.folder / SETTINGS_FILE)
    road = map_file.road() if map_file else None
    for log in LOG_FORMATS[drive.log_format].read(recordings, road, settings):
        if (log.scenario, log.start_time) == (drive.scenario, drive.start_time) and not log.error:
            return log
    raise InputError(f"{recordings[0][0]} has changed since it was analysed; analyse it again")


def _unusual(values: Mapping[str, object], source: Path) -> dict[str, object]:
    carried = {key: values[key] for key in sorted(THRESHOLDS - _NOT_CARRIED) if key in values}
    return validated(AnalysisSettings, carried, source).model_dump(exclude_defaults=True)
