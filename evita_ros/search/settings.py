"""The paper's Table 1, and the numbers that it leaves open."""

import contextlib
import math
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from evita_ros.core.durations import Seconds
from evita_ros.core.scenario import FASTEST_START, FASTEST_WALK, MOST_PEDESTRIANS, MOST_VEHICLES
from evita_ros.core.settings import DrivingSettings
from evita_ros.core.signals import LONGEST_GREEN
from evita_ros.planners.settings import PlannerSettings
from evita_ros.search.shapes import MOTOR_TYPES, shapes_in
from evita_ros.suites.setting import OddSettings

WHOLE_MAP = "all"
_AHEAD = 4  # scenarios for each worker, so that none waits behind a long one
_TYPES = {
    "av_types": MOTOR_TYPES,
    "human_types": (*MOTOR_TYPES, "bicycle"),
    "parked_types": (*MOTOR_TYPES, "bicycle", "obstacle"),
}
_ORDERED = (
    ("min_vehicles", "max_vehicles"),
    ("min_speed", "max_speed"),
    ("min_speed", "min_start_speed"),
    ("min_start_speed", "max_start_speed"),
    ("max_start_speed", "max_speed"),
    ("min_goal_distance", "max_route_length"),
    ("min_green_steps", "max_green_steps"),
    ("min_walk_speed", "max_walk_speed"),
)


def region_parts(text: str) -> tuple[tuple[str, str] | tuple[float, float], float | None]:
    """A kind of element and its id, or x and y; then the radius, if it is given."""
    kind, colon, rest = text.partition(":")
    name, *numbers = (part.strip() for part in rest.split(","))
    try:
        values = [float(part) for part in (numbers if colon else text.split(","))]
    except ValueError:
        values = [math.nan]
    radii = values if colon else values[2:]
    is_place = kind.strip() in ("junction", "lane") and name if colon else len(values) >= 2
    is_radius = len(radii) <= 1 and all(radius > 0 for radius in radii)
    if not (is_place and is_radius and all(abs(value) < 1e9 for value in values)):
        raise ValueError(
            f"expected {WHOLE_MAP}, or one of X,Y or junction:ID or lane:ID, "
            "which a comma and a radius above 0 may follow"
        )
    return (kind.strip(), name) if colon else (values[0], values[1]), radii[0] if radii else None


class SearchSettings(DrivingSettings, PlannerSettings, OddSettings):
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed gives the same campaign.")
    population_size: int = Field(10, ge=2, le=10_000, description="Scenarios in a generation.")
    parallel_scenarios: int | None = Field(
        None,
        ge=1,
        le=100_000,
        description="Scenarios in flight at once, if more than a generation.",
    )
    min_vehicles: int = Field(
        2, ge=1, le=MOST_VEHICLES, description="The fewest AVs in a scenario."
    )
    max_vehicles: int = Field(8, ge=1, le=MOST_VEHICLES, description="The most AVs in a scenario.")
    av_types: str = Field(
        "car",
        description="What an AV may be: a list of `car`, `truck`, `bus` and `motorcycle`. "
        "A size may follow, as in `truck:9x2.5`.",
    )
    max_humans: int = Field(
        0, ge=0, le=400, description="The most human drivers and cyclists in a scenario."
    )
    human_types: str = Field(
        "car,car,car,car,truck,bus,motorcycle,bicycle",
        description="What they ride. A type that is named twice is drawn twice as often.",
    )
    max_parked: int = Field(
        0, ge=0, le=64, description="The most parked vehicles and obstacles in a scenario."
    )
    parked_types: str = Field(
        "car,car,truck,obstacle", description="What they may be. A size may follow each."
    )
    block_lanes: bool = Field(
        False, description="Whether what is parked may shut an AV's only way, or stand on its goal."
    )
    max_walkers: int = Field(
        0,
        ge=0,
        le=MOST_PEDESTRIANS,
        description="The most pedestrians who cross anywhere, and without looking.",
    )
    min_start_speed: float = Field(
        5.0, ge=0, description="The least speed that `evita` draws for a new vehicle, m/s."
    )
    max_start_speed: float = Field(
        10.0, ge=0, description="The greatest speed that `evita` draws for a new vehicle, m/s."
    )
    min_speed: float = Field(0.0, ge=0, description="The least valid start speed, m/s.")
    max_speed: float = Field(
        25.0, ge=0, le=FASTEST_START, description="The greatest valid start speed, m/s."
    )
    speed_mutation: float = Field(
        10.0, ge=0, description="The most that `evita` mutates a speed, m/s."
    )
    position_mutation: float = Field(
        50.0, ge=0, le=10_000, description="The furthest that `evita` moves a start, m."
    )
    crossover_probability: float = Field(
        0.9, ge=0, le=1, description="The chance that `evita` or `doppeltest` crosses two parents."
    )
    goal_distance_to_end: float = Field(
        10.0, ge=5, description="From a goal to the end of its road, m."
    )
    min_goal_distance: float = Field(
        20.0,
        ge=5,
        description="The least distance to a goal, besides the room for lane changes, m.",
    )
    max_route_length: float = Field(
        600.0,
        description="The greatest distance to a goal, m. The default is 200 on Apollo, and less "
        "than 600 where that would take long to drive.",
    )
    region: str | None = Field(
        None, description="Where starts and goals lie: `all`, `X,Y`, `junction:ID` or `lane:ID`."
    )
    min_green_steps: int = Field(
        50, ge=1, le=LONGEST_GREEN, description="The shortest green phase, in steps."
    )
    max_green_steps: int = Field(
        150, ge=1, le=LONGEST_GREEN, description="The longest green phase, in steps."
    )
    permissive_turns: bool = Field(
        False,
        description="Whether, in half of the scenarios, a turn across oncoming traffic shares its "
        "green with that traffic. The default is true for `guided`.",
    )
    max_pedestrians: int = Field(
        0,
        ge=0,
        le=MOST_PEDESTRIANS,
        description="The most pedestrians on crosswalks in a scenario.",
    )
    min_walk_speed: float = Field(0.8, gt=0, description="A pedestrian's least speed, m/s.")
    max_walk_speed: float = Field(
        1.8, gt=0, le=FASTEST_WALK, description="A pedestrian's greatest speed, m/s."
    )
    latest_walk_step: int = Field(
        150, ge=0, le=36_000, description="By this step, every pedestrian wants to cross."
    )
    latest_start_step: int = Field(
        100,
        ge=0,
        le=36_000,
        description="Waiting vehicles set off by this step; by default half of `max_steps`.",
    )
    max_start_delay: int = Field(
        0,
        ge=0,
        le=36_000,
        description="`evita` holds each new vehicle back for up to this many steps.",
    )
    fair_start: bool = Field(
        True,
        description="If false, starts keep only the paper's rules, and the collisions that come "
        "from unfair ones are counted apart.",
    )
    start_headway: Seconds = Field(
        2.0, ge=0, description="The least time gap between two starts in one lane, s."
    )
    fair_deceleration: float = Field(
        3.0,
        gt=0,
        le=9,
        description="Braking that must do for the first bend, lane change or stop, m/s².",
    )
    fair_emergency_deceleration: float = Field(
        6.0, gt=0, le=9, description="If all brake this hard at the start, none may touch, m/s²."
    )
    diversity_counts: Literal["directions", "cells"] = Field(
        "directions", description="Whether diversity compares the eight directions or all cells."
    )

    @property
    def scenarios_at_once(self) -> int:
        generations = math.ceil((self.parallel_scenarios or 1) / self.population_size)
        return generations * self.population_size

    @property
    def tested_planners(self) -> list[str]:
        return self.planner_names

    def at_any_speed(self) -> Self:
        """New vehicles then start at any valid speed."""
        whole = {"min_start_speed": self.min_speed, "max_start_speed": self.max_speed}
        return self.model_copy(update=whole | {"max_start_delay": 0})

    @property
    def given_for_the_papers_search(self) -> list[str]:
        """The given settings that `guided` does not read. It starts at any valid speed anyway."""
        valid = self.min_speed, self.max_speed
        keys = [k for k in ("min_start_speed", "max_start_speed") if getattr(self, k) not in valid]
        keys += "speed_mutation", "position_mutation", "crossover_probability", "max_start_delay"
        return [key for key in keys if key in self.model_fields_set]

    def advice_for(self, workers: int) -> str:
        return (
            f"Only {self.scenarios_at_once} of {workers} workers can be busy. "
            f"A campaign with --set parallel_scenarios={_AHEAD * workers} feeds them all."
        )

    @model_validator(mode="before")
    @classmethod
    def _keep_default_speeds_valid(cls, values: Any) -> Any:
        """So `max_speed=0` alone starts all at rest."""
        if not isinstance(values, dict):
            return values
        fitted = {}
        for bound, fit in (("min_speed", max), ("max_speed", min)):
            with contextlib.suppress(KeyError, TypeError, ValueError):  # its field says why
                limit = max(float(values[bound]), 0.0)
                for name in ("min_start_speed", "max_start_speed"):
                    default = cls.model_fields[name].default
                    if fit(default, limit) != default:
                        fitted[name] = limit
        return fitted | values

    @model_validator(mode="before")
    @classmethod
    def _allow_one_vehicle(cls, values: Any) -> Any:
        """So `max_vehicles=1` is enough for a single AV in traffic."""
        is_single = isinstance(values, dict) and str(values.get("max_vehicles")) == "1"
        has_traffic = is_single and values.keys() & {"max_humans", "max_parked", "max_walkers"}
        return {"min_vehicles": 1} | values if has_traffic else values

    @field_validator(*_TYPES, mode="before")
    @classmethod
    def _check_types(cls, value: object, field: ValidationInfo) -> object:
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        if not isinstance(text, str):
            return text
        shapes = shapes_in(text, _TYPES[str(field.field_name)])
        if field.field_name == "human_types" and any(shape.size for shape in shapes):
            raise ValueError("a search gives humans the usual size of their type")
        return ",".join(map(str, shapes))

    @field_validator("region", mode="before")
    @classmethod
    def _check_region(cls, value: object) -> object:
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        if isinstance(text, str) and text != WHOLE_MAP:
            region_parts(text)
        return text

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for low, high in _ORDERED:
            if getattr(self, low) > getattr(self, high):
                raise ValueError(
                    f"{low} ({getattr(self, low)}) must not exceed {high} ({getattr(self, high)})"
                )
        return self
