"""What Responsibility-Sensitive Safety assumes of road users, and demands of them."""

from typing import Self

from pydantic import Field, model_validator

from evita_ros.core.durations import Seconds
from evita_ros.core.settings import BaseSettings
from evita_ros.core.vehicle import MAX_DECELERATION


class RssSettings(BaseSettings):
    rss_response_time: Seconds = Field(
        0.5, ge=0, le=10, description="From the danger's start until a response is due, s."
    )
    rss_max_acceleration: float = Field(
        3.5, ge=0, le=20, description="A vehicle may speed up by this until it responds, m/s²."
    )
    rss_min_braking: float = Field(
        4.0, ge=0.1, le=20, description="A proper response brakes at least this hard, m/s²."
    )
    rss_max_braking: float = Field(
        MAX_DECELERATION, ge=0.1, le=20, description="A leader brakes at most this hard, m/s²."
    )
    rss_min_braking_in_own_lane: float = Field(
        3.0, ge=0.1, le=20, description="Suffices against one that comes the wrong way, m/s²."
    )
    rss_sideways_acceleration: float = Field(
        0.2, ge=0, le=20, description="A vehicle may drift by this until it responds, m/s²."
    )
    rss_sideways_braking: float = Field(
        0.8, ge=0.1, le=20, description="A proper response ends a drift at this rate, m/s²."
    )
    rss_sideways_margin: float = Field(
        0.1, ge=0, le=2, description="The sideways gap that must be left in the end, m."
    )
    rss_settling_time: Seconds = Field(
        3.0, ge=0, le=20, description="This long after a cut-in, the gap is the follower's, s."
    )
    rss_slack: float = Field(
        0.1,
        ge=0,
        le=0.5,
        description="A gap counts as too short once it lacks this share of the safe distance.",
    )

    @model_validator(mode="after")
    def _check_braking(self) -> Self:
        if self.rss_min_braking > self.rss_max_braking:
            raise ValueError("rss_min_braking must not exceed rss_max_braking")
        return self
