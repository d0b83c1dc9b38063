"""The paper's Table 1, and the numbers that it leaves open."""

from typing import Literal, Self

from pydantic import Field, model_validator

from evita_ros.model.scenario import FASTEST_START, MOST_VEHICLES
from evita_ros.model.settings import DrivingSettings

_ORDERED = (
    ("min_vehicles", "max_vehicles"),
    ("min_speed", "min_start_speed"),
    ("min_start_speed", "max_start_speed"),
    ("max_start_speed", "max_speed"),
    ("min_goal_distance", "max_route_length"),
)


class SearchSettings(DrivingSettings):
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed gives the same campaign.")
    population_size: int = Field(10, ge=2, le=10_000, description="Scenarios in a generation.")
    min_vehicles: int = Field(2, ge=1, le=MOST_VEHICLES, description="In a scenario.")
    max_vehicles: int = Field(8, ge=1, le=MOST_VEHICLES, description="In a scenario.")
    min_start_speed: float = Field(5.0, ge=0, description="A new vehicle's speed, m/s.")
    max_start_speed: float = Field(10.0, ge=0, description="A new vehicle's speed, m/s.")
    min_speed: float = Field(0.0, ge=0, description="The least valid start speed, m/s.")
    max_speed: float = Field(
        25.0, ge=0, le=FASTEST_START, description="The greatest valid start speed, m/s."
    )
    speed_mutation: float = Field(
        10.0, ge=0, description="The most that a mutation adds or takes, m/s."
    )
    position_mutation: float = Field(
        50.0, ge=0, le=10_000, description="The furthest that a mutation moves a start, m."
    )
    crossover_probability: float = Field(0.9, ge=0, le=1, description="For each two parents.")
    goal_distance_to_end: float = Field(
        10.0, ge=5, description="From a goal to the end of its road, m."
    )
    min_goal_distance: float = Field(
        20.0, ge=5, description="From a start to its goal, besides the lane changes' room, m."
    )
    max_route_length: float = Field(
        600.0, description="Goals are sought no further than this from a start, m."
    )
    start_headway: float = Field(2.0, ge=0, description="Between starts in one lane, s.")
    fair_deceleration: float = Field(
        3.0, gt=0, le=9, description="Braking that must do for the first bend or lane change, m/s²."
    )
    fair_emergency_deceleration: float = Field(
        6.0, gt=0, le=9, description="If all brake this hard at the start, none may touch, m/s²."
    )
    diversity_counts: Literal["directions", "cells"] = Field(
        "directions", description="Equation 4 compares the eight directions, or the whole map."
    )

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for low, high in _ORDERED:
            if getattr(self, low) > getattr(self, high):
                raise ValueError(
                    f"{low} ({getattr(self, low)}) must not exceed {high} ({getattr(self, high)})"
                )
        return self
