"""The settings that the search and the simulation must agree on."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from evita_ros.core.durations import Seconds

RightOnRed: TypeAlias = Literal["forbidden", "by_map", "unless_signed", "after_stop"]
STORED = "stored"
"""The context in which a campaign's own settings are read, whose code may be elsewhere."""


class BaseSettings(BaseModel):
    """Settings are frozen, finite, and refuse a key that they do not know."""

    # Most are only the bases of others, and need no validator of their own.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class LawSettings(BaseSettings):
    """What the drivers and their judge must agree on."""

    right_on_red: RightOnRed = Field(
        "forbidden",
        description="Where a vehicle may turn right at a red light, after a stop; left, in "
        "left-hand traffic. `after_stop` excuses that at every light, but tells no driver.",
    )


class DrivingSettings(LawSettings):
    vehicle_length: float = Field(4.508, ge=2, le=8, description="Of every vehicle, m.")
    vehicle_width: float = Field(1.61, ge=1, le=2.6, description="Of every vehicle, m.")
    default_speed_limit: float = Field(
        25.0, gt=0, le=50, description="Holds on lanes with no posted limit, m/s."
    )
    lane_change_room: float = Field(
        25.0, ge=15, le=500, description="Road that a route must leave for each lane change, m."
    )
    max_steps: int = Field(
        200,
        ge=1,
        le=36_000,
        description="A scenario's time-out, in steps. The default is 300 on a map with lights "
        "or signs, and 1200 on Apollo. A campaign raises it where its routes take longer.",
    )
    visibility: float | None = Field(
        None, gt=0, description="No planner perceives a road user or a light beyond this, m."
    )


class SensorSettings(BaseSettings):
    """The options of every planner. The simulator applies them."""

    sensing_range: float | None = Field(None, ge=0)
    reaction_delay: Seconds = Field(0.0, ge=0, le=10)

    def range_or(self, default: float) -> float:
        return default if self.sensing_range is None else self.sensing_range
