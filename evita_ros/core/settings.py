"""The settings that the search and the simulation must agree on."""

from pydantic import BaseModel, ConfigDict, Field

STORED = "stored"
"""The context in which a campaign's own settings are read, whose code may be elsewhere."""


class BaseSettings(BaseModel):
    """Settings are frozen, finite, and refuse a key that they do not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class DrivingSettings(BaseSettings):
    vehicle_length: float = Field(4.508, ge=2, le=8, description="Of every vehicle, m.")
    vehicle_width: float = Field(1.61, ge=1, le=2.6, description="Of every vehicle, m.")
    default_speed_limit: float = Field(
        25.0, gt=0, le=50, description="Holds on lanes with no posted limit, m/s."
    )
    lane_change_room: float = Field(
        25.0, ge=15, le=500, description="Road that a route must leave for each lane change, m."
    )
    max_steps: int = Field(200, ge=1, le=36_000, description="A scenario's time-out, in 0.1 s.")
    visibility: float | None = Field(
        None, gt=0, description="No planner perceives a road user or a light beyond this, m."
    )
