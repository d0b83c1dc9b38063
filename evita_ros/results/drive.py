"""What is kept of a drive that was judged."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import BeforeValidator, TypeAdapter

from apollo_bridge.mapmodel.model import Side
from evita_ros.analysis.data_faults import FaultKind
from evita_ros.analysis.oracles.harsh import HarshBrakingOracle
from evita_ros.analysis.settings import CauseSource
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.vehicle import STEP
from evita_ros.results.map_losses import MapLoss
from evita_ros.results.notes import StoredNote

Reason: TypeAlias = Literal[
    "manual_driving", "no_pose", "pose_jump", "false_speed", "doubtful_contact", "after_collision"
]


@dataclass(frozen=True, slots=True, kw_only=True)
class Omission:
    """Something about `vehicle` was left out, from `first_step` to `last_step` inclusive."""

    reason: Reason
    vehicle: int
    first_step: int
    last_step: int


@dataclass(frozen=True, slots=True, kw_only=True)
class DriveResult:
    """One drive, as its folder keeps it. If it could not be judged, `outcome.error` says why.

    Attributes:
        files: The files that each recording vehicle wrote; vehicle 1 is first.
        scenario: Its number in a bag.
        map_name: Of the bag's own map, if it was judged on that.
        traffic_side: By which it was judged, if that was set or recorded.
        cause_source: How its interactions were found; a bag brings its own setting.
        start_time: Of step 0, in seconds since 1970.
        file_steps: The step at which each file begins, where that is known.
        step_times: When the step of each finding was recorded, if that may differ.
        judged_steps: The steps at which a vehicle was judged, summed over the vehicles.
        perceived_ids: For each other road user in a finding, its ids in the log.
        has_oracle_failed: Whether the error is that of a user's oracle.
        has_separate_runs: Whether the error is that its recordings do not fit together.
        unread_parts: How many parts of its files its reader lost.
    """

    log_format: str
    files: tuple[tuple[str, ...], ...]
    outcome: Outcome
    scenario: int | None = None
    map_name: str | None = None
    traffic_side: Side | None = None
    cause_source: CauseSource | None = None
    start_time: float | None = None
    file_steps: dict[str, int] = field(default_factory=dict)
    step_times: dict[int, float] = field(default_factory=dict)
    num_steps: int = 0
    judged_steps: int = 0
    perceived_ids: dict[int, tuple[int | str, ...]] = field(default_factory=dict)
    left_out: tuple[Omission, ...] = ()
    notes: tuple[StoredNote, ...] = ()
    warnings: tuple[StoredNote, ...] = ()
    map_losses: tuple[MapLoss, ...] = ()
    has_oracle_failed: bool = False
    has_separate_runs: bool = False
    unread_parts: int = 0

    @property
    def is_judged(self) -> bool:
        """Whether a vehicle drove, for long enough that a check beyond its first pose was made."""
        outcome = self.outcome
        if outcome.error or not outcome.drives:
            return False
        is_checked = self.judged_steps > 0 and HarshBrakingOracle.kind not in outcome.not_judged
        return bool(is_checked or outcome.findings)

    def file_at(self, vehicle: int, step: int) -> str:
        """The part of a recording vehicle's log that holds a step."""
        parts = self.files[vehicle - 1 if len(self.files) > 1 else 0]
        begun = (part for part in reversed(parts) if self.file_steps.get(part, math.inf) <= step)
        return next(begun, parts[0])

    def file_of(self, finding: Finding) -> str:
        return self.file_at(min(finding.vehicles), finding.step)  # recorders have the lowest ids

    def utc_at(self, step: int) -> str | None:
        if self.start_time is None:
            return None
        seconds = self.step_times.get(step, self.start_time + step * STEP)
        moment = datetime.fromtimestamp(round(seconds, 3), UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _from_release_0_1(stored: Any) -> Any:
    """It had a warning for each part that was lost, and one for a vehicle's faults of one kind."""
    if not isinstance(stored, dict) or "unread_parts" in stored:
        return stored
    left_out = {(one["vehicle"], one["reason"]) for one in stored.get("left_out", ())}
    faults = sum(reason in get_args(FaultKind) for _, reason in left_out)
    notes = (line.partition(": ") for line in stored.get("notes", ()))
    return stored | {
        "unread_parts": max(len(stored.get("warnings", ())) - faults, 0),
        "notes": [{"file": file, "text": text} for file, _, text in notes],
    }


RESULTS_JSON = TypeAdapter(list[Annotated[DriveResult, BeforeValidator(_from_release_0_1)]])
