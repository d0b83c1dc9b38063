"""The thresholds of the analysis, and the user's own oracles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from pydantic import Field, ValidationInfo, field_validator

from evita_ros import user_code
from evita_ros.core.durations import Seconds
from evita_ros.core.settings import STORED, LawSettings

CauseSource: TypeAlias = Literal["ground_truth", "decisions", "new_decisions", "changed_decisions"]


class AnalysisSettings(LawSettings):
    replan_measure: Literal["cumulative", "largest"] = Field(
        "cumulative",
        description="Whether two plans differ by the sum of their distances or by the largest.",
    )
    cumulative_threshold: float = Field(
        10.0, ge=0, description="The sum that counts as replanning (the paper's Th_ED), m."
    )
    largest_threshold: float = Field(
        1.0, ge=0, description="The largest distance that counts as replanning, m."
    )
    cause_source: CauseSource = Field(
        "ground_truth",
        description="How an interaction's element is found. `ground_truth` is nearness.",
    )
    vehicle_cause_range: float = Field(
        10.0, ge=0, description="Nearness takes a road user whose outline is this near, m."
    )
    light_cause_range: float = Field(
        100.0, ge=0, le=1000, description="Nearness takes a light this far ahead, m."
    )
    sign_cause_range: float = Field(
        75.0, ge=0, le=1000, description="Nearness takes a stop or yield sign this far ahead, m."
    )
    interaction_forward_range: float = Field(
        4.5,
        gt=0,
        description="The interaction map's inner bins reach this far forward and back, m.",
    )
    interaction_sideways_range: float = Field(
        3.7, gt=0, description="The interaction map's inner bins reach this far to each side, m."
    )
    position_tolerance: float = Field(
        0.0,
        ge=0,
        le=0.4,
        description="An outline may reach this much further off the road than 0.2 m, or this far "
        "into a road user that is not judged, m.",
    )
    traffic_side: Literal["left", "right"] | None = Field(
        None,
        description="The side of the road to which traffic keeps. By default as the map's file "
        "says, or as its opposing lanes show.",
    )
    stop_sign_zone: float = Field(
        8.0, gt=0, le=30, description="A stop counts if the front is this near the sign's line, m."
    )
    speeding_factor: float = Field(
        1.05, ge=1, description="Speeding is more than this times the posted limit."
    )
    speeding_time: Seconds = Field(
        0.5, ge=0, description="Speeding counts once it has lasted this long, s."
    )
    harsh_acceleration: float = Field(
        4.0, gt=0, description="The limit for acceleration, as a mean over 0.5 s, m/s²."
    )
    harsh_braking: float = Field(
        4.0, gt=0, description="The limit for braking, as a mean over 0.5 s, m/s²."
    )
    near_miss_gap: float = Field(
        0.5, ge=0, le=2, description="Passing another road user closer than this is a near miss, m."
    )
    near_miss_speed: float = Field(
        3.0, ge=0, description="A near miss needs this speed, of either or between the two, m/s."
    )
    straddling_time: Seconds = Field(
        5.0, gt=0, description="A vehicle may drive on the line between two lanes this long, s."
    )
    standstill_time: Seconds = Field(
        10.0, gt=0, description="A vehicle may stand or crawl this long with no excuse, s."
    )
    crawl_speed: float = Field(
        2.0, ge=0, description="A vehicle that is slower than this is crawling, m/s."
    )
    no_route_time: Seconds = Field(
        3.0, ge=0, description="A planner may lack a route this long, s."
    )
    under_test: str | None = Field(
        None, description="The planners of a mixed fleet whose findings count; by default all."
    )
    untested_vehicles: tuple[int, ...] = Field(
        (), description="The ids of vehicles whose findings do not count."
    )
    excuse_unavoidable: bool = Field(
        False,
        description="Whether to excuse collisions, near misses and brakings that others forced.",
    )
    oracle: str | None = Field(
        None, description="Your own checks, as `file.py:Class` or `package.module:Class`."
    )
    oracle_timeout: Seconds = Field(
        10.0, ge=0.01, le=86_400, description="Your own check may take this long for one step, s."
    )

    @field_validator("oracle", mode="before")
    @classmethod
    def _read_oracles(cls, value: object, field: ValidationInfo) -> object:
        if field.context == STORED or not isinstance(value, str | list | tuple):
            return value
        return normalised_oracles(value)

    @field_validator("under_test", mode="before")
    @classmethod
    def _read_names(cls, value: object) -> object:
        if isinstance(value, str | list | tuple):
            return ",".join(user_code.listed(value)) or None
        return value

    @field_validator("untested_vehicles", mode="before")
    @classmethod
    def _read_ids(cls, value: object) -> object:
        if isinstance(value, str | int):
            return user_code.listed(str(value).strip("[]"))
        return value

    def for_fleet(self, planners: Mapping[int, str]) -> Self:
        """With the vehicles, of these by their planners' names, that `under_test` leaves out."""
        if not self.under_test:
            return self
        tested = {"", *self.under_test.split(",")}
        untested = {*self.untested_vehicles, *(i for i in planners if planners[i] not in tested)}
        return self.model_copy(update={"untested_vehicles": tuple(sorted(untested))})

    @property
    def oracles(self) -> list[str]:
        return self.oracle.split(",") if self.oracle else []


def normalised_oracles(value: Any, folder: Path | None = None) -> str | None:
    """Of a list, or of a text with commas. Files are sought first in `folder`.

    Raises ValueError.
    """
    sources = dict.fromkeys(
        user_code.normalised(entry, folder) for entry in user_code.listed(value)
    )
    for source in sources:
        if "," in source:
            raise ValueError(f"the path of {source} has a comma, which separates oracles")
    return ",".join(sources) or None


THRESHOLDS = frozenset(AnalysisSettings.model_fields) - {"oracle", "oracle_timeout"}
"""What is published with a scenario, and taken from a recording. That must never name code."""

APOLLO_DEFAULTS: Mapping[str, object] = {
    "replan_measure": "largest",
    "largest_threshold": 1.5,
    "cause_source": "changed_decisions",
}
"""C1 as the paper's authors measure it on Apollo, and a C2 that its jitter does not meet."""
