"""What a user must know about analysed logs. The metrics are named as a campaign's are."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict

from evita_ros.analysis.data_faults import FaultKind
from evita_ros.analysis.monitor import NEEDS
from evita_ros.analysis.needs import Need
from evita_ros.analysis.oracles.harsh import HarshBrakingOracle
from evita_ros.analysis.rows import finding_row, interaction_rows
from evita_ros.core.outcome import interaction_map
from evita_ros.core.vehicle import STEP
from evita_ros.logs.judging import DriveResult
from evita_ros.results.summary import State

_LEAST_OVERLAP = 2.0  # s


class Progress(BaseModel):
    """How the latest run over the logs went. `skipped` drives were finished before it."""

    model_config = ConfigDict(frozen=True)

    map: str | None
    state: State
    elapsed_seconds: float
    total_scenarios: int
    skipped_scenarios: int
    warnings: tuple[str, ...]


class LogSummary(Progress):
    """docs/logs.md explains the fields. A scenario is a drive; a count of None was not judged."""

    folder: str | None
    executed_scenarios: int
    valid_scenarios: int
    errors: int
    total_vehicles: int
    vehicle_steps: int
    total_interactions: int | None
    unique_interactions: int | None
    interactions_by_cause: dict[str, int]
    interaction_map: list[list[int]]
    total_findings: int | None
    findings_by_kind: dict[str, int]
    total_groups: int | None
    total_collisions: int | None
    unique_collisions: int | None
    traffic_light_violations: int | None
    stop_sign_violations: int | None
    speeding_violations: int | None
    not_judged: dict[str, str]
    unread_parts: int
    digest: str
    findings: list[dict[str, Any]]
    drives: list[dict[str, Any]]
    interactions: list[dict[str, Any]] | None


def summarise(
    progress: Progress,
    sources: Iterable[tuple[int, list[DriveResult]]],
    folder: Path | None,
    *,
    with_interactions: bool,
) -> LogSummary:
    """`sources` has each finished one with its number, which names a drive that has no other."""
    cells, causes, digests = interaction_map(()), Counter[str](), []
    classes, drives = set(), []
    findings: list[dict[str, Any]] = []
    interactions: list[dict[str, Any]] = []
    numbers, map_names, warnings = set(), set(), list[str]()
    unread_parts = len(progress.warnings)
    for number, result in ((number, result) for number, results in sources for result in results):
        outcome, scenario = result.outcome, result.scenario or number
        numbers.add(number)
        warnings += result.warnings
        unread_parts += _unread_parts(result)
        map_names.add(result.map_name)
        if with_interactions:
            rows = interaction_rows(scenario, outcome)
            interactions += ({**r, "file": result.file_at(r["vehicle"], r["step"])} for r in rows)
        cells += interaction_map(outcome.interactions)
        causes.update(found.cause.kind for found in outcome.interactions)
        classes |= {found.impact.collision_class for found in outcome.findings if found.impact}
        findings += _finding_rows(scenario, result)
        drives.append(_drive_row(scenario, result))
        if not outcome.error:
            digests.append(outcome.digest())
    kinds = Counter(row["kind"] for row in findings)
    read = [drive for drive in drives if not drive["error"]]
    not_judged, judged = _judged_nowhere(read), sum(map(is_judged, read))
    has_result = bool(judged or findings)

    def count(kind: str, value: int | None = None) -> int | None:
        if kind in not_judged or not has_result:
            return None
        return kinds[kind] if value is None else value

    return LogSummary(
        **progress.model_dump(exclude={"warnings", "map", "total_scenarios"}),
        map=progress.map or ", ".join(sorted(filter(None, map_names))) or None,
        # A bag counts as one until it has been read.
        total_scenarios=progress.total_scenarios - len(numbers) + len(drives),
        folder=str(folder) if folder else None,
        executed_scenarios=len(drives),
        valid_scenarios=judged,
        errors=len(drives) - len(read),
        total_vehicles=sum(drive["vehicle_count"] for drive in read),
        vehicle_steps=sum(drive["vehicle_steps"] for drive in read),
        total_interactions=count("interactions", int(cells.sum())),
        unique_interactions=count("interactions", int((cells > 0).sum())),
        interactions_by_cause=dict(causes.most_common()),
        interaction_map=cells.tolist(),
        total_findings=kinds.total() if has_result else None,
        findings_by_kind=dict(kinds.most_common()),
        total_groups=len({row["signature"] for row in findings}) if has_result else None,
        total_collisions=count("collision"),
        unique_collisions=count("collision", len(classes)),
        traffic_light_violations=count("red_light"),
        stop_sign_violations=count("stop_sign"),
        speeding_violations=count("speeding"),
        not_judged=not_judged,
        unread_parts=unread_parts,
        warnings=(*_warnings(read), *warnings, *progress.warnings),
        digest=hashlib.sha256(b"".join(sorted(digests))).hexdigest(),
        findings=findings,
        drives=drives,
        interactions=interactions if with_interactions else None,
    )


def is_judged(drive: dict[str, Any]) -> bool:
    """Whether a vehicle drove, for long enough that any check beyond its first pose was made."""
    if drive["error"] or not drive["vehicle_count"]:
        return False
    is_checked = drive["vehicle_steps"] > 0 and HarshBrakingOracle.kind not in drive["not_judged"]
    return bool(is_checked or drive["finding_count"])


def _unread_parts(result: DriveResult) -> int:
    """A drive warns of what its reader lost, and once of each vehicle's fault of each kind."""
    faults = {(o.vehicle, o.reason) for o in result.left_out if o.reason in get_args(FaultKind)}
    return max(len(result.warnings) - len(faults), 0)


def _judged_nowhere(drives: Sequence[dict[str, Any]]) -> dict[str, str]:
    """Each with its commonest reason."""
    if not drives:
        return dict.fromkeys(NEEDS, "no drive was read")
    return {
        kind: Counter(drive["not_judged"][kind] for drive in drives).most_common(1)[0][0]
        for kind in drives[0]["not_judged"]
        if all(kind in drive["not_judged"] for drive in drives)
    }


def _seconds(step: int) -> float:
    return round(step * STEP, 1)


def _clock(result: DriveResult, step: int) -> str | None:
    if result.start_time is None:
        return None
    seconds = result.step_times.get(step, result.start_time + step * STEP)
    moment = datetime.fromtimestamp(round(seconds, 3), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _finding_rows(number: int, result: DriveResult) -> Iterator[dict[str, Any]]:
    for finding in result.outcome.findings:
        # The recording vehicles have the lowest ids.
        vehicle = min(finding.vehicles)
        yield {
            **finding_row(number, result.outcome, finding),
            "file": result.file_at(vehicle, finding.step),
            "utc": _clock(result, finding.step),
            "perceived_ids": [i for v in finding.vehicles for i in result.perceived_ids.get(v, ())],
        }


def _drive_row(number: int, result: DriveResult) -> dict[str, Any]:
    outcome = result.outcome
    is_counted = not outcome.error and "interactions" not in outcome.not_judged
    row = {
        "scenario": number,
        "format": result.log_format,
        "files": result.files,
        "error": outcome.error,
        "oracle_failed": result.has_oracle_failed,
        "utc": _clock(result, 0),
        "start_time": result.start_time,
        "duration": _seconds(max(result.num_steps - 1, 0)),
        "vehicle_count": len(outcome.drives),
        "vehicle_steps": result.judged_steps,
        "distance": round(sum(drive.distance for drive in outcome.drives), 1),
        "interaction_count": len(outcome.interactions) if is_counted else None,
        "finding_count": len(outcome.findings),
        "not_judged": outcome.not_judged,
        "left_out": [
            {
                "reason": omission.reason,
                "vehicle": omission.vehicle,
                "file": result.file_at(omission.vehicle, omission.first_step),
                "from_seconds": _seconds(omission.first_step),
                "to_seconds": _seconds(omission.last_step + 1),
                "utc": _clock(result, omission.first_step),
            }
            for omission in result.left_out
        ],
        "notes": result.notes,
    }
    return row if is_judged(row) else row | {"finding_count": None, "interaction_count": None}


def _warnings(drives: Sequence[dict[str, Any]]) -> Iterator[str]:
    if unjudged := [drive for drive in drives if not is_judged(drive)]:
        first = unjudged[0]
        which = first["files"][0][0]
        if sum(drive["files"] == first["files"] for drive in drives) > 1:
            which = f"scenario {first['scenario']} of {which}"
        lead = f"{len(unjudged)} drives, such as " * (len(unjudged) > 1)
        reason = first["not_judged"].get("off_road", "")
        # A log's reader names the channel that it lacks, and the analysis only what follows.
        own = first["not_judged"].get(HarshBrakingOracle.kind, Need.MOTION.value)
        cause = f"every check {reason}" if reason.startswith("needs ") else own
        yield f"NOTHING WAS JUDGED in {lead}{which}: {cause}."
    in_order = sorted(
        (Path(drive["files"][0][0]).parent, drive["start_time"], drive["duration"], drive["files"])
        for drive in drives
        if drive["format"] == "cyber"
    )
    for (folder, start, seconds, one), (other_folder, later, _, other) in pairwise(in_order):
        if folder == other_folder and later < start + seconds - _LEAST_OVERLAP:
            yield (
                f"Some drives were recorded at the same time, such as {one[0][0]} and "
                f"{Path(other[0][0]).name}. If they are vehicles of one run, --merge joins them; "
                "apart, a collision between them counts twice."
            )
            break
