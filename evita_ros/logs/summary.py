"""What a user must know about analysed logs. The metrics are named as a campaign's are."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from evita_ros.analysis.oracles.harsh import HarshBrakingOracle
from evita_ros.analysis.oracles.off_road import OffRoadOracle
from evita_ros.analysis.rows import finding_row, interaction_rows
from evita_ros.core.needs import Lack, Need, in_words
from evita_ros.core.vehicle import STEP
from evita_ros.logs.result import DriveResult
from evita_ros.results.counts import Counts, State, Totals

_LEAST_OVERLAP = 2.0  # s


class Progress(BaseModel):
    """How the latest run over the logs went. `skipped` drives were finished before it.

    `inputs` has the SHA-256 of each file that it put into the folder.
    """

    model_config = ConfigDict(frozen=True)

    map: str | None
    state: State
    elapsed_seconds: float
    total_scenarios: int
    skipped_scenarios: int
    warnings: tuple[str, ...]
    inputs: dict[str, str] = {}


class LogSummary(Totals):
    """The totals of analysed logs, where a scenario is a drive, and their rows."""

    skipped_scenarios: int = Field(description="Drives that an earlier command had finished.")
    unread_parts: int = Field(description="Files and stretches that could not be read.")
    findings: list[dict[str, Any]] = Field(description="Every finding.")
    drives: list[dict[str, Any]] = Field(description="Every drive.")
    interactions: list[dict[str, Any]] | None = Field(
        description="Every interaction, with `--interactions`."
    )
    results: list[DriveResult] = Field(exclude=True, repr=False)  # what each of `drives` words


def summarise(
    progress: Progress,
    sources: Iterable[tuple[int, list[DriveResult]]],
    folder: Path | None,
    *,
    with_interactions: bool,
) -> LogSummary:
    """`sources` has each finished one with its number, which names a drive that has no other."""
    counts, digests, drives = Counts("no drive was read"), [], []
    unjudged: list[tuple[int, DriveResult]] = []
    all_results: list[DriveResult] = []
    findings: list[dict[str, Any]] = []
    interactions: list[dict[str, Any]] = []
    numbers, map_names, warnings = set(), set(), list[str]()
    unread_parts = len(progress.warnings)
    for number, result in ((number, result) for number, results in sources for result in results):
        outcome, scenario = result.outcome, result.scenario or number
        numbers.add(number)
        warnings += result.warnings
        unread_parts += result.unread_parts
        map_names.add(result.map_name)
        if with_interactions:
            rows = interaction_rows(scenario, outcome)
            interactions += ({**r, "file": result.file_at(r["vehicle"], r["step"])} for r in rows)
        counts.add(outcome)
        findings += _finding_rows(scenario, result)
        drives.append(_drive_row(scenario, result))
        all_results.append(replace(result, outcome=replace(outcome, interactions=())))
        if not outcome.error:
            digests.append(outcome.digest())
            if not result.is_judged:
                unjudged.append((scenario, result))
    read = [drive for drive in drives if not drive["error"]]
    judged = len(read) - len(unjudged)
    return LogSummary(
        **progress.model_dump(include={"state", "elapsed_seconds", "skipped_scenarios"}),
        **counts.totals(has_result=bool(judged or findings)),
        map=progress.map or ", ".join(sorted(filter(None, map_names))) or None,
        # A bag counts as one until it has been read.
        total_scenarios=progress.total_scenarios - len(numbers) + len(drives),
        folder=str(folder) if folder else None,
        valid_scenarios=judged,
        vehicle_steps=sum(drive["vehicle_steps"] for drive in read),
        unread_parts=unread_parts,
        warnings=(
            *_nothing_judged(unjudged, read),
            *_overlaps(read),
            *warnings,
            *progress.warnings,
        ),
        digest=hashlib.sha256(b"".join(sorted(digests))).hexdigest(),
        findings=findings,
        drives=drives,
        results=all_results,
        interactions=interactions if with_interactions else None,
    )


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
        "not_judged": in_words(outcome.not_judged),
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
        "notes": tuple(map(str, result.notes)),
    }
    return row if result.is_judged else row | {"finding_count": None, "interaction_count": None}


def _nothing_judged(
    unjudged: Sequence[tuple[int, DriveResult]], drives: Sequence[dict[str, Any]]
) -> Iterator[str]:
    if not unjudged:
        return
    number, first = unjudged[0]
    which, reasons = first.files[0][0], first.outcome.not_judged
    if sum(drive["files"] == first.files for drive in drives) > 1:
        which = f"scenario {number} of {which}"
    if len(unjudged) > 1:
        which = f"{len(unjudged)} drives, such as {which}"
    # A log's reader names the channel that it lacks, and the analysis only what follows.
    if (of_every_check := reasons.get(OffRoadOracle.kind)) and of_every_check.channels:
        cause = f"every check {of_every_check}"
    else:
        cause = str(reasons.get(HarshBrakingOracle.kind, Lack(Need.MOTION)))
    yield f"NOTHING WAS JUDGED in {which}: {cause}."


def _overlaps(drives: Sequence[dict[str, Any]]) -> Iterator[str]:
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
