"""By how much two runs may differ, and still be the same."""

from pydantic import Field

from evita_ros.core.settings import BaseSettings


class DiffSettings(BaseSettings):
    diff_time_tolerance: float = Field(
        0.02, ge=0, le=1000, description="A vehicle's travel time may change by this share."
    )
    diff_comfort_tolerance: float = Field(
        0.15, ge=0, le=1000, description="Peak acceleration and jerk may change by this share."
    )
    diff_gap_tolerance: float = Field(
        0.1, ge=0, le=1000, description="The least gap and headway may change by this share."
    )
