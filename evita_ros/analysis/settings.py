"""The thresholds of the analysis."""

from typing import Literal

from pydantic import Field

from evita_ros.model.settings import BaseSettings


class AnalysisSettings(BaseSettings):
    replan_measure: Literal["cumulative", "largest"] = Field(
        "cumulative", description="C1 sums the distances between two plans, or takes the largest."
    )
    cumulative_threshold: float = Field(10.0, ge=0, description="The paper's Th_ED, m.")
    largest_threshold: float = Field(1.0, ge=0, description="C1's threshold for `largest`, m.")
    vehicle_cause_range: float = Field(
        10.0, ge=0, description="C2 holds if another vehicle's outline is this near, m."
    )
    map_forward_range: float = Field(
        4.5, gt=0, description="The interaction map's inner bins span this, both ways, m."
    )
    map_sideways_range: float = Field(3.7, gt=0, description="The same, to the sides, m.")
