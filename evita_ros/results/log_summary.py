"""What a user must know about analysed logs. The metrics are named as a campaign's are."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from evita_ros.analysis.oracles.harsh import HarshBrakingOracle
from evita_ros.analysis.oracles.off_road import OffRoadOracle
from evita_ros.analysis.rows import finding_row
from evita_ros.core.needs import Lack, Need, in_words
from evita_ros.core.outcome import PLANNER_FAILURE
from evita_ros.core.vehicle import STEP
from evita_ros.results.counts import Counts, State, Totals
from evita_ros.results.drive import DriveResult
from evita_ros.results.gaps import Gap, cut_short, is_missed, loss_notes, waiver_for
from evita_ros.results.map_losses import joined
from evita_ros.results.notes import StoredNote

_LEAST_OVERLAP = 2.0  # s
_ANY_CHECK = HarshBrakingOracle.kind  # it needs the least
_NOT_THE_PLANNERS = ("manual_driving", "after_collision")
_LEAST_WAY = 1.0  # m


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
    warnings: tuple[StoredNote, ...]
    inputs: dict[str, str] = {}


class LogSummary(Totals):
    """The totals of analysed logs, where a scenario is a drive, and their rows."""

    is_campaign = False

    skipped_scenarios: int = Field(description="Drives that an earlier command had finished.")
    unread_parts: int = Field(description="Files and stretches that could not be read.")
    findings: list[dict[str, Any]] = Field(description="Every finding.")
    drives: list[dict[str, Any]] = Field(description="Every drive.")
    interactions: list[dict[str, Any]] | None = Field(
        description="Every interaction, with `--interactions`."
    )
    results: list[DriveResult] = Field(exclude=True, repr=False)  # what each of `drives` words

    def _own_gaps(self) -> Iterator[Gap]:
        total, judged = self.executed_scenarios, [one for one in self.results if one.is_judged]
        if not judged:
            outcomes = (one.outcome for one in self.results)
            causes = (one.error or one.not_judged.get(_ANY_CHECK) for one in outcomes)
            yield Gap(None, f"no drive was judged: {next(filter(None, causes), 'none has a step')}")
            return
        failed = self.findings_by_kind.get(PLANNER_FAILURE, 0)
        yield from cut_short(self.errors, failed, total, "drives")
        rows = zip(self.results, self.drives, strict=True)
        driven = sum(row["distance"] >= _LEAST_WAY for one, row in rows if one.is_judged)
        if empty := total - self.errors - driven:
            text = f"{empty:,} of {total:,} drives have no driving to judge"
            yield Gap(waiver_for("empty_drives") if driven else None, text)
        lacks = (item for one in judged for item in one.outcome.not_judged.items())
        missed = [item for item in lacks if is_missed(*item)]
        reasons = dict(reversed(missed))
        for kind, count in Counter(kind for kind, _ in missed).items():
            text = f"{kind} was not judged in {count:,} of {total:,} drives: {reasons[kind]}"
            yield Gap(waiver_for(kind), text)
        spans = Counter(span.reason for one in judged for span in one.left_out)
        for reason, count in spans.items():
            if reason not in _NOT_THE_PLANNERS:
                yield Gap(waiver_for(reason), f"stretches left out as {reason}: {count:,}")
        if self.unread_parts:
            text = f"parts of the logs could not be read: {self.unread_parts:,}; see the warnings"
            yield Gap(waiver_for("unread_parts"), text)


def summarise(
    progress: Progress,
    sources: Iterable[tuple[int, list[DriveResult]]],
    folder: Path,
    *,
    more: Sequence[str],
) -> LogSummary:
    """`sources` has each finished one with its number, which names a drive that has no other.

    `more` are further warnings, each of which counts as a part that was not read.
    """
    counts, digests, drives = Counts("no drive was read"), [], []
    unjudged: list[tuple[int, DriveResult]] = []
    all_results: list[DriveResult] = []
    findings: list[dict[str, Any]] = []
    numbers, map_names, warnings = set(), set(), list[str]()
    unread_parts = len(progress.warnings) + len(more)
    for number, result in ((number, result) for number, results in sources for result in results):
        outcome, scenario = result.outcome, result.scenario or number
        numbers.add(number)
        warnings += map(str, result.warnings)
        unread_parts += result.unread_parts
        map_names.add(result.map_name)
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
    losses = joined(loss for result in all_results for loss in result.map_losses)
    return LogSummary(
        **progress.model_dump(include={"state", "elapsed_seconds", "skipped_scenarios"}),
        **counts.totals(has_result=bool(judged or findings)),
        map=progress.map or ", ".join(sorted(filter(None, map_names))) or None,
        # A bag counts as one until it has been read.
        total_scenarios=progress.total_scenarios - len(numbers) + len(drives),
        folder=str(folder),
        valid_scenarios=judged,
        vehicle_steps=sum(drive["vehicle_steps"] for drive in read),
        unread_parts=unread_parts,
        map_losses=losses,
        warnings=(
            *_nothing_judged(unjudged, read),
            *_overlaps(read),
            *map(str, loss_notes(losses, has_region=False)),
            *warnings,
            *map(str, progress.warnings),
            *more,
        ),
        digest=hashlib.sha256(b"".join(sorted(digests))).hexdigest(),
        findings=findings,
        drives=drives,
        results=all_results,
        interactions=None,
    )


def _seconds(step: int) -> float:
    return round(step * STEP, 1)


def _finding_rows(number: int, result: DriveResult) -> Iterator[dict[str, Any]]:
    for finding in result.outcome.findings:
        yield {
            **finding_row(number, result.outcome, finding),
            "file": result.file_of(finding),
            "utc": result.utc_at(finding.step),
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
        "utc": result.utc_at(0),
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
                "utc": result.utc_at(omission.first_step),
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
        cause = str(reasons.get(_ANY_CHECK, Lack(Need.MOTION)))
    yield f"NOTHING WAS JUDGED in {which}: {cause}."


def _overlaps(drives: Sequence[dict[str, Any]]) -> Iterator[str]:
    def folder_of(drive: dict[str, Any]) -> Path:
        """A bag usually has one of its own."""
        parent = Path(drive["files"][0][0]).parent
        return parent if drive["format"] == "cyber" else parent.parent

    in_order = sorted(
        (folder_of(drive), drive["start_time"], drive["duration"], drive["files"])
        for drive in drives
        if drive["format"] != "bag"
    )
    for (folder, start, seconds, one), (other_folder, later, _, other) in pairwise(in_order):
        if folder == other_folder and later < start + seconds - _LEAST_OVERLAP:
            yield (
                f"Some drives were recorded at the same time, such as {one[0][0]} and "
                f"{Path(other[0][0]).name}. If they are vehicles of one run, --merge joins them; "
                "apart, a collision between them counts twice."
            )
            break
