"""Judge the drives of one source."""

import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import shapely

from apollo_bridge.mapmodel.remarks import Remark
from evita_ros.analysis.data_faults import DataFault, MotionCheck
from evita_ros.analysis.monitor import analyse, with_lacks
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.errors import InputError, SetupError
from evita_ros.logs.clips import Clip, keep_simplest
from evita_ros.logs.formats import LOG_FORMATS
from evita_ros.logs.log import Log, SeparateRunsError
from evita_ros.logs.settings import LogSettings
from evita_ros.logs.sources import Source
from evita_ros.printable import storable
from evita_ros.results.drive import DriveResult, Omission
from evita_ros.results.map_losses import losses_along
from evita_ros.results.notes import Note, NoteCode

_FARTHEST_FROM_MAP = 50.0  # m
_MAP_PROBES = 200


class Judged(NamedTuple):
    """One source's drives, and a clip for each signature in them."""

    drives: list[DriveResult]
    clips: Mapping[str, Clip]


def _files(source: Source) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(map(storable, parts)) for parts in source.recordings)


def failure(source: Source, error: str) -> DriveResult:
    return DriveResult(
        log_format=source.log_format, files=_files(source), outcome=Outcome(error=storable(error))
    )


def judge(
    source: Source, road: RoadMap | None, settings: LogSettings, remarks: Sequence[Remark] = ()
) -> Judged:
    """A fault ends the reading, and is listed after the drives that came before it.

    `remarks` are those on the map of `road`.
    """
    results, clips = [], dict[str, Clip]()
    try:
        for log in LOG_FORMATS[source.log_format].read(source.recordings, road, settings):
            results.append(_judge(source, log, settings, remarks))
            keep_simplest(clips, log, results[-1].outcome)
    except SeparateRunsError as error:
        results.append(replace(failure(source, str(error)), has_separate_runs=True))
    except InputError as error:
        results.append(failure(source, str(error)))
    except Exception as error:  # noqa: BLE001 - one odd log must not cost the other hundreds
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}"
        results.append(failure(source, f"{source.recordings[0][0]}: {where}: {error}"))
    return Judged(results, clips)


def _judge(
    source: Source, log: Log, settings: LogSettings, remarks: Sequence[Remark]
) -> DriveResult:
    notes, warnings = log.notes, log.warnings

    def failed(error: object) -> DriveResult:
        which = f"scenario {log.scenario}: " if log.scenario else ""
        result = failure(source, f"{source.recordings[0][0]}: {which}{error}")
        return replace(
            result,
            scenario=log.scenario,
            notes=notes,
            warnings=warnings,
            unread_parts=len(warnings),
        )

    if log.error:
        return failed(log.error)
    road = log.road
    if road and not log.own_map:
        try:
            check_map(road, log.trace, source.recordings[0][0])
        except InputError as error:  # the source's later drives may be on this map
            return replace(failure(source, str(error)), scenario=log.scenario)
    motion = MotionCheck()
    try:
        thresholds = settings.thresholds_over(log.thresholds)
        outcome = analyse(road, log.trace, thresholds, motion)
    except SetupError as error:
        return replace(failed(error), has_oracle_failed=True)
    if motion.is_mostly_false:
        outcome = replace(outcome, interactions=(), findings=())
    not_judged = with_lacks(outcome.not_judged, log.lacks)
    findings = tuple(found for found in outcome.findings if found.kind not in not_judged)
    involved = {i for found in findings for i in found.vehicles}
    left_out = [*log.left_out, *map(_omission, motion.faults), *_after_collisions(findings, log)]
    if own := log.own_map:
        remarks = own.file().remarks
    return DriveResult(
        log_format=source.log_format,
        files=_files(source),
        outcome=replace(outcome, findings=findings, not_judged=not_judged, checksums=()),
        scenario=log.scenario,
        map_name=own.name if own else None,
        traffic_side=thresholds.traffic_side,
        cause_source=thresholds.cause_source,
        start_time=log.start_time,
        file_steps={storable(file): step for file, step in log.file_steps.items()},
        step_times={f.step: log.step_times[f.step] for f in findings if f.step in log.step_times},
        num_steps=log.trace.frames[-1].step + 1 if log.trace.frames else 0,
        judged_steps=0 if motion.is_mostly_false else log.judged_steps - motion.steps_left_out,
        perceived_ids={i: ids for i, ids in log.perceived_ids.items() if i in involved},
        left_out=tuple(sorted(left_out, key=lambda one: (one.first_step, one.vehicle))),
        unread_parts=len(warnings),
        map_losses=losses_along(remarks, log.trace),
        notes=notes,
        warnings=(*warnings, *_fault_warnings(source, log, motion)),
    )


def _omission(fault: DataFault) -> Omission:
    return Omission(
        reason=fault.kind,
        vehicle=fault.vehicle,
        first_step=fault.first_step,
        last_step=fault.last_step,
    )


def _fault_warnings(source: Source, log: Log, motion: MotionCheck) -> Iterator[Note]:
    """The first of each kind for each vehicle; all are among what was left out."""
    alike = defaultdict[tuple[int, str], list[DataFault]](list)
    for fault in motion.faults:
        alike[fault.vehicle, fault.kind].append(fault)
    files, scenario = _files(source), f", scenario {log.scenario}" if log.scenario else ""
    for first, *rest in alike.values():
        file = files[first.vehicle - 1 if len(files) > 1 else 0][0]
        more = f" (and {len(rest):,} more like it)" if rest else ""
        what = "The drive" if motion.is_mostly_false else "That stretch"
        yield NoteCode.FAULTY_DATA(where=file + scenario, fault=f"{first}{more}", what=what)


def _after_collisions(findings: Sequence[Finding], log: Log) -> Iterator[Omission]:
    """The analysis takes a vehicle that has collided for a wreck, but in a log it may drive on."""
    for drive in log.trace.drives:
        steps = (f.step for f in findings if f.impact and drive.vehicle in f.vehicles)
        if (step := min(steps, default=drive.last_step)) < drive.last_step:
            yield Omission(
                reason="after_collision",
                vehicle=drive.vehicle,
                first_step=step + 1,
                last_step=drive.last_step,
            )


def check_map(road: RoadMap, trace: Trace, source: Path) -> None:
    """Refuses a map that the user gave for a drive somewhere else."""
    frames = trace.frames
    probes = (frames[i] for i in range(0, len(frames), len(frames) // _MAP_PROBES + 1))
    distances = []
    # A vehicle that does not drive itself is among the others.
    for state in (one for frame in probes for one in (frame.vehicles or frame.others).values()):
        lane = road.lanes[road.nearest_lane(state.x, state.y)]
        distances.append(lane.outline.distance(shapely.Point(state.x, state.y)))
        if distances[-1] <= _FARTHEST_FROM_MAP:
            return
    if distances:
        raise InputError(
            f"{source}: was not driven on this map: "
            f"the nearest lane is {min(distances):,.0f} m away"
        )
