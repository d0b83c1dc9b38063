"""comparison.json, which has all that a comparison's table and report need."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, model_validator

from evita_ros.core.outcome import MAP_SIZE
from evita_ros.errors import InputError
from evita_ros.files.documents import refuse_newer, validated
from evita_ros.files.whole_file import write_whole

RECORD_FILE = "comparison.json"
FORMAT_VERSION = 1


class RunSummary(BaseModel):
    """One finished campaign. A field that `Summary` has too means the same here.

    `vehicle_counts` has the scenarios for each number of vehicles, `collision_classes` the
    collisions for each "point speed_bin angle_bin", and `groups_found_at` each group's first
    scenario. The lists that end in `_after` have the planned steps until each was first found.
    Earlier releases kept none of these, and causes are kept only if they were examined.
    """

    seed: int
    version: str
    digest: str
    elapsed_seconds: float = Field(ge=0, allow_inf_nan=False)
    total_scenarios: PositiveInt
    valid_scenarios: NonNegativeInt
    repaired_scenarios: NonNegativeInt
    executed_scenarios: NonNegativeInt
    errors: NonNegativeInt
    total_vehicles: NonNegativeInt
    total_interactions: NonNegativeInt | None
    unique_interactions: NonNegativeInt | None
    total_findings: NonNegativeInt
    total_groups: NonNegativeInt
    total_collisions: NonNegativeInt | None
    unique_collisions: NonNegativeInt | None
    pedestrian_collisions: NonNegativeInt
    wreck_collisions: NonNegativeInt
    unique_vehicle_collisions: NonNegativeInt
    traffic_light_violations: NonNegativeInt | None
    stop_sign_violations: NonNegativeInt | None
    speeding_violations: NonNegativeInt | None
    findings_by_kind: dict[str, NonNegativeInt]
    vehicle_counts: dict[NonNegativeInt, PositiveInt]
    collision_classes: dict[str, NonNegativeInt]
    groups_found_at: list[NonNegativeInt]
    planned_steps: NonNegativeInt | None = None
    unfair_collisions: NonNegativeInt | None = None
    groups_after: list[NonNegativeInt] | None = None
    classes_after: list[NonNegativeInt] | None = None
    vehicle_classes_after: list[NonNegativeInt] | None = None
    causes_after: dict[str, NonNegativeInt] | None = None
    interaction_map: list[list[NonNegativeInt]]
    warnings: list[str]

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.errors >= self.executed_scenarios:
            raise ValueError("executed_scenarios must exceed errors")
        if [len(row) for row in self.interaction_map] != [MAP_SIZE] * MAP_SIZE:
            raise ValueError(f"interaction_map must be {MAP_SIZE} by {MAP_SIZE}")
        return self


class Series(BaseModel):
    """One algorithm's runs on one map. `settings` are those that differ from the comparison's."""

    map: str
    map_sha256: str
    algorithm: str
    settings: dict[str, Any]
    repetitions: int
    runs: list[RunSummary] = Field(default_factory=list)


class Comparison(BaseModel):
    """`seed` is that of the first repetition."""

    format: int = FORMAT_VERSION
    planner: str
    seed: int
    settings: dict[str, Any]
    series: list[Series]

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        limits = [self.settings.get(key) for key in ("scenarios", "budget", "planned_steps")]
        if not any(limits) or not all(isinstance(one, int | float | None) for one in limits):
            raise ValueError("settings needs a number for scenarios, budget or planned_steps")
        return self

    @model_validator(mode="after")
    def _check_no_repeats(self) -> Self:
        """A run that was pasted in twice would count as a repetition."""
        names = [f"{one.algorithm} on {one.map}" for one in self.series]
        runs = [
            f"{name}, seed {run.seed},"
            for name, one in zip(names, self.series, strict=True)
            for run in one.runs
        ]
        if repeated := [name for name, count in Counter(names + runs).items() if count > 1]:
            raise ValueError(f"{repeated[0]} is listed twice")
        return self

    @property
    def maps(self) -> list[str]:
        """Those with a finished run."""
        return list(dict.fromkeys(one.map for one in self.series if one.runs))

    @property
    def algorithms(self) -> list[str]:
        """Those with a finished run."""
        return list(dict.fromkeys(one.algorithm for one in self.series if one.runs))

    @property
    def finished_runs(self) -> int:
        return sum(len(one.runs) for one in self.series)

    @property
    def planned_runs(self) -> int:
        return sum(one.repetitions for one in self.series)

    def find(self, map_name: str, algorithm: str) -> Series | None:
        wanted = map_name, algorithm
        return next((one for one in self.series if (one.map, one.algorithm) == wanted), None)

    def runs(self, map_name: str, algorithm: str) -> list[RunSummary]:
        series = self.find(map_name, algorithm)
        return series.runs if series else []


def write_comparison(folder: Path, comparison: Comparison) -> None:
    text = json.dumps(comparison.model_dump(), separators=(",", ":"))
    # With a line for each run, two versions of the file can be compared.
    lines = text.replace('{"seed":', '\n{"seed":') + "\n"
    write_whole(folder / RECORD_FILE, lines.encode(), _is_comparison)


def _is_comparison(path: Path) -> bool:
    """An edited one too: it has been read, and what it says is carried on."""
    return bool(read_comparison(path.parent))


def read_comparison(folder: Path) -> Comparison:
    path = folder / RECORD_FILE
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if isinstance(content, dict):
        refuse_newer(path, content.get("format"), FORMAT_VERSION)
    return validated(Comparison, content, f"{path} is damaged")
