"""How far sensing and control fall short, as settings and as named profiles of them."""

import functools
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, field_validator

from evita_ros.core.durations import Seconds
from evita_ros.core.settings import BaseSettings

_Distance: TypeAlias = Annotated[float, Field(ge=0, le=10_000)]
_Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
_Curve: TypeAlias = tuple[tuple[_Distance, _Share], ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Imperfections:
    occlusion: bool = False
    field_of_view: float = 360.0
    position_noise: float = 0.0
    speed_noise: float = 0.0
    miss_rate: float = 0.0
    miss_time: float = 0.1
    miss_rate_by_distance: _Curve = ()
    distance_error: float = 0.0
    sensing_delay: float = 0.0
    control_lag: float = 0.0
    tracking_error: float = 0.0

    @property
    def detects_exactly(self) -> bool:
        by_distance = self.miss_rate_by_distance or self.distance_error
        return not (self.miss_rate or self.position_noise or self.speed_noise or by_distance)


# Stored campaigns name these, so their numbers must never change. docs/traffic.md has the sources.
PROFILES = {
    "ideal": Imperfections(),
    "realistic": Imperfections(
        occlusion=True,
        position_noise=0.23,
        speed_noise=0.17,
        miss_rate=0.2,
        sensing_delay=0.1,
        control_lag=0.2,
        tracking_error=0.15,
    ),
}
_NAMES = tuple(field.name for field in fields(Imperfections))


class ImperfectionSettings(BaseSettings):
    sensing_profile: Literal["ideal", "realistic"] = Field(
        "ideal", description="The values of the next eleven settings, where they are not given."
    )
    occlusion: bool | None = Field(
        None, description="Whether vehicles and obstacles hide what is behind them."
    )
    field_of_view: float | None = Field(
        None, ge=10, le=360, description="The angle ahead within which a vehicle sees, degrees."
    )
    position_noise: float | None = Field(
        None, ge=0, le=10, description="The standard deviation of a perceived x and y, m."
    )
    speed_noise: float | None = Field(
        None, ge=0, le=10, description="The standard deviation of a perceived speed, m/s."
    )
    miss_rate: float | None = Field(
        None, ge=0, le=1, description="The share of the time for which a road user goes unseen."
    )
    miss_time: Seconds | None = Field(None, ge=0.1, le=60, description="One miss lasts so long, s.")
    miss_rate_by_distance: _Curve | None = Field(
        None,
        max_length=100,
        description="Pairs of a distance in m, and the share of road users that go unseen there.",
    )
    distance_error: float | None = Field(
        None, ge=0, le=1, description="The standard deviation of a perceived distance, as a share."
    )
    sensing_delay: Seconds | None = Field(
        None, ge=0, le=10, description="What a vehicle perceives is this old, s."
    )
    control_lag: Seconds | None = Field(
        None, ge=0, le=2, description="The time constant of the brakes, throttle and steering, s."
    )
    tracking_error: float | None = Field(
        None, ge=0, le=1, description="The standard deviation of a vehicle beside its plan, m."
    )

    @field_validator("miss_rate_by_distance")
    @classmethod
    def _rises(cls, curve: _Curve | None) -> _Curve | None:
        if any(near >= far for (near, _), (far, _) in pairwise(curve or ())):
            raise ValueError("the distances must rise")
        return curve

    @property
    def imperfections(self) -> Imperfections:
        return _overlaid(self.sensing_profile, tuple(getattr(self, name) for name in _NAMES))


@functools.lru_cache(maxsize=16)
def _overlaid(profile: str, values: tuple[object, ...]) -> Imperfections:
    given = {name: value for name, value in zip(_NAMES, values, strict=True) if value is not None}
    return replace(PROFILES[profile], **given)  # type: ignore[arg-type]
