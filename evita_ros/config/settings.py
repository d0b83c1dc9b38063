"""All settings in one flat list, from a YAML file and the command line."""

import contextlib
import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from apollo_bridge.yaml_text import NO_VALUE
from evita_ros.analysis.settings import APOLLO_DEFAULTS, AnalysisSettings, normalised_oracles
from evita_ros.core.durations import Seconds
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import MOST_VEHICLES, Scenario
from evita_ros.core.settings import STORED, SensorSettings
from evita_ros.core.spelling import did_you_mean
from evita_ros.core.turns_on_red import rule_on
from evita_ros.files.documents import validated
from evita_ros.files.yaml_text import read_yaml
from evita_ros.maps.apollo import BASE_MAPS
from evita_ros.maps.side import side_name, with_side
from evita_ros.planners import APOLLO, PLANNERS
from evita_ros.planners.settings import (
    PlannerSettings,
    names_apollo,
    normalised_planners,
    normalised_pythons,
)
from evita_ros.search import (
    ALGORITHM_DEFAULTS,
    ALGORITHMS,
    DEFAULT_ALGORITHM,
    WITH_PERMISSIVE_TURNS,
)
from evita_ros.search.narrowing import check_odd, narrowed_to_odd
from evita_ros.search.settings import SearchSettings
from evita_ros.simulation.apollo.settings import (
    WAYS_TO_INSTANCES,
    ApolloSettings,
    FleetSettings,
    with_vehicle,
)
from evita_ros.suites.setting import OddSettings, odd_beside

DEFAULT_SCENARIOS = 100
MOST_SCENARIOS = 10_000_000
"""Of one campaign. Shrunk scenarios have the numbers above."""
MACHINE_SETTINGS = frozenset({"backend", *FleetSettings.model_fields})
"""Where a scenario is run, which its file neither says nor may say."""
AS_IN_OLDER_STORES: dict[str, object] = {
    "excuse_unavoidable": False,
    "near_miss_gap": 0.0,
    "permissive_turns": False,
    "traffic_side": "right",
}
"""How a campaign ran that was stored without one of these settings."""
OPTION_PREFIX = "planner_options."
_COMMAND = "command"
LIMITS = frozenset({"scenarios", "budget", "planned_steps", "residual_risk"})
_ONLY_FOR_APOLLO = (*WAYS_TO_INSTANCES, "instances", "apollo_vehicle")
_TOWN_STEPS = 300  # the paper's time-out on its map with lights and signs
# Apollo takes 20 s over a stop sign, and four phases of lights take 80 s. Few runs last so long.
_APOLLO_STEPS = 1200
_APOLLO_ROUTE = 200.0  # m; its steps are dear, and a longer way is mostly driven alone
_JUDGING = 5.0  # s beyond `standstill_time` that the oracles of standing may need
_APOLLO_STANDSTILL = 25.0  # s; its longest wait at a stop sign or a crosswalk is shorter


class RunSettings(ApolloSettings, AnalysisSettings, OddSettings):
    """All that decides the outcome of a given scenario."""

    backend: Literal["embedded", "apollo"] = Field(
        "embedded", description="`apollo` is the same as the planner of that name."
    )

    keep_traces: Literal["findings", "all"] = Field(
        "findings", description="Which traces are stored. On Apollo, all are."
    )

    # In a log, what perception missed would look unavoidable.
    excuse_unavoidable: bool = Field(
        True,
        description="Whether to excuse collisions, near misses and brakings that others forced. "
        "For logs, the default is false.",
    )

    @model_validator(mode="before")
    @classmethod
    def _suit_backend(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        planner = values.get("planner", "reference")
        if "backend" not in values and (
            names_apollo(planner) or values.keys() & FleetSettings.model_fields
        ):
            values = {**values, "backend": "apollo"}
        if values.get("backend") != "apollo":
            named = [key for key in _ONLY_FOR_APOLLO if values.get(key)]
            named += ["the planner apollo"] if names_apollo(planner) else []
            if named and values["backend"] == "embedded":
                raise ValueError(f"{named[0]} is given, but backend is embedded")
            return values
        if planner == "reference":
            values = {**values, "planner": APOLLO}
        standstill = _APOLLO_STANDSTILL
        with contextlib.suppress(ValidationError):  # the field's own check says what is wrong
            own = {key: values[key] for key in values.keys() & {"standstill_time"}}
            standstill = max(standstill, AnalysisSettings(**own).standstill_time + 2 * _JUDGING)
        defaults = {"max_standstill": standstill, **APOLLO_DEFAULTS}
        return cls._on_apollo({**defaults, **with_vehicle(values)})

    @classmethod
    def _on_apollo(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values

    @model_validator(mode="after")
    def _check_standstill(self) -> Self:
        least = self.standstill_time + _JUDGING
        if self.max_standstill and self.max_standstill < least:
            raise ValueError(
                f"max_standstill ({self.max_standstill:g}) would end a deadlock before it is "
                f"found: with this standstill_time, it must be at least {least:g}"
            )
        return self

    @model_validator(mode="after")
    def _check_under_test(self) -> Self:
        names = self.planner_names
        for name in self.under_test.split(",") if self.under_test else ():
            if name not in names:
                hint = did_you_mean(name, names)
                raise ValueError(
                    f"under_test: the planners are {', '.join(names)}, not {name}{hint}"
                )
        return self

    @model_validator(mode="after")
    def _check_apollos_planner(self) -> Self:
        choices = [choice for choice in self.planners if choice.source == APOLLO]
        if self.has_apollo and not choices:
            raise ValueError(
                f"backend is apollo, but the planner is {self.planner}; for a mixed fleet, name "
                "apollo among the planners"
            )
        for choice in choices:
            if unknown := choice.options.keys() - SensorSettings.model_fields.keys():
                raise ValueError(
                    f"planner_options: {choice.name} has no option {min(unknown)}; it has "
                    f"{', '.join(SensorSettings.model_fields)}"
                )
        return self

    @property
    def sources(self) -> list[str]:
        """The names of all code that is to be loaded."""
        return [each.source for each in self.planners if each.source != APOLLO] + self.oracles

    @property
    def has_foreign_code(self) -> bool:
        return any(source not in PLANNERS for source in self.sources)

    @property
    def keeps_every_trace(self) -> bool:
        return self.keep_traces == "all" or self.has_apollo

    @property
    def commands(self) -> dict[str, object]:
        """The planners' settings that name a program of this machine, as `--set` names them."""
        python = self.model_dump(include={"planner_python"}, exclude_none=True)
        return commands_in(self.planner_options) | python

    @property
    def has_apollo(self) -> bool:
        return self.backend == "apollo"

    def apollo_vehicles(self, scenario: Scenario) -> list[int]:
        avs = scenario.avs.items()
        return [i for i, av in avs if self.choice_for(av.planner, i).source == APOLLO]

    def fitted(self, scenario: Scenario, instances: int) -> Scenario:
        """Apollo's vehicles beyond so many go to another planner, or else are left out."""
        surplus = self.apollo_vehicles(scenario)[instances:]
        other = next((each.name for each in self.planners if each.source != APOLLO), None)
        if not other:
            return scenario.without(surplus)
        return scenario.with_behaviours(
            {i: replace(scenario.avs[i], planner=other) for i in surplus}
        )

    @property
    def driver(self) -> str:
        """The name of what is under test."""
        return " + ".join(self.planner_names)

    def for_map(self, road: RoadMap) -> Self:
        """With its side of the road, and more time on Apollo and at lights or signs, by default."""
        steps = self._usual_steps(road)
        if self.has_apollo and "max_steps" not in self.model_fields_set:
            steps = _APOLLO_STEPS
        side = self.traffic_side or side_name(road)
        fitted: dict[str, object] = {"max_steps": steps, "traffic_side": side}
        if (rule := rule_on(road, self.right_on_red)) != self.right_on_red:
            fitted["right_on_red"] = rule
        return self.model_copy(update=fitted)

    def _usual_steps(self, road: RoadMap) -> int:
        is_default = "max_steps" not in self.model_fields_set
        return _TOWN_STEPS if is_default and road.stop_lines else self.max_steps

    def with_map_folder(self, map_path: Path) -> Self:
        """So that the routing_map beside the map is found again from the campaign's copy."""
        if self.apollo_map or self.apollo or not (self.has_apollo and map_path.name in BASE_MAPS):
            return self
        return self.model_copy(update={"apollo_map": str(map_path.parent.absolute())})

    def essentials(self) -> dict[str, object]:
        """What another run needs to repeat this one: the planner, and what is not a default."""
        names = RunSettings.model_fields.keys() - MACHINE_SETTINGS - {"planner_python"}
        changed = self.model_dump(include=names, exclude_defaults=True)
        options = changed.pop("planner_options", {})
        for level in (options, *(own for own in options.values() if isinstance(own, dict))):
            level.pop(_COMMAND, None)
        changed |= {"planner_options": options} if options else {}
        planner = {} if self.planner == APOLLO else {"planner": self.planner}
        changed.pop("planner", None)
        return {**planner, "max_steps": self.max_steps, **changed}


# pydantic's plugin leaves a copy of model_construct for each of mypy's passes, and these clash.
class Settings(SearchSettings, RunSettings):  # type: ignore[misc, unused-ignore]
    """Every setting of a campaign. docs/reference.md lists them."""

    algorithm: str = Field(DEFAULT_ALGORITHM, description="The search algorithm.")
    scenarios: int | None = Field(
        None,
        ge=1,
        le=MOST_SCENARIOS,
        description=f"Stop after this many; {DEFAULT_SCENARIOS} if there is no other limit.",
    )
    budget: Seconds | None = Field(
        None, gt=0, description="Stop after this time: seconds, or `90s`, `10m`, `1h30m`."
    )
    planned_steps: int | None = Field(
        None,
        ge=1,
        description="Stop once the planners have planned this many steps, summed over vehicles.",
    )
    residual_risk: float | None = Field(
        None,
        ge=1e-6,
        lt=1,
        description="Stop once the chance that a scenario shows a new cause is at most this, "
        "with 95% confidence: `0.01` or `1%`.",
    )
    explain_time: Seconds = Field(
        20.0, ge=0, description="The time for experiments on causes after a campaign, s."
    )
    max_stored_traces: int = Field(
        1000, ge=0, description="Traces kept for findings. Others are simulated when needed."
    )

    @model_validator(mode="before")
    @classmethod
    def _suit_algorithm(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return ALGORITHM_DEFAULTS.get(str(values.get("algorithm")), {}) | values

    @classmethod
    def _on_apollo(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Each vehicle takes an instance, unless there is another planner for it."""
        values = {"max_route_length": _APOLLO_ROUTE} | values
        with contextlib.suppress(ValidationError):  # the fields' own checks say what is wrong
            if not PlannerSettings.model_validate({"planner": values.get("planner")}).is_all_apollo:
                return values
            own = {key: values[key] for key in FleetSettings.model_fields if key in values}
            size = FleetSettings.model_validate(own, context=STORED).fleet_size
            counts = {key: values[key] for key in ("min_vehicles", "max_vehicles") if key in values}
            asked = SearchSettings(**{"max_vehicles": MOST_VEHICLES, **counts})
            if asked.min_vehicles > size:
                raise ValueError(
                    f"min_vehicles is {asked.min_vehicles}, but each vehicle takes an Apollo "
                    f"instance, and there {'is 1' if size == 1 else f'are {size}'}; "
                    "give more instances, or lower min_vehicles"
                )
            values["max_vehicles"] = min(asked.max_vehicles, size)
        return values

    @field_validator("residual_risk", mode="before")
    @classmethod
    def _read_percent(cls, value: object) -> object:
        if isinstance(value, str) and value.endswith("%"):
            with contextlib.suppress(ValueError):  # the field's own check says what is wrong
                return float(value[:-1]) / 100
        return value

    @field_validator("algorithm")
    @classmethod
    def _check_algorithm(cls, name: str, field: ValidationInfo) -> str:
        if name not in ALGORITHMS and field.context != STORED:
            hint = did_you_mean(name, ALGORITHMS)
            raise ValueError(f"the choices are {', '.join(ALGORITHMS)}{hint}")
        return name

    @model_validator(mode="after")
    def _check_apollos_car(self) -> Self:
        if self.has_apollo and self.av_types != "car":
            raise ValueError(
                f"av_types is {self.av_types}, but Apollo plans for the one car that it was set "
                "up for; apollo_vehicle names another"
            )
        return self

    def for_map(self, road: RoadMap) -> Self:
        """Within the ODD. Unless `latest_start_step` was given, it is half of a usual run."""
        settings = super().for_map(road).model_copy(update=narrowed_to_odd(road, self))
        if "latest_start_step" in self.model_fields_set:
            return settings
        return settings.model_copy(update={"latest_start_step": self._usual_steps(road) // 2})

    def for_search(self, road: RoadMap) -> Self:
        """`for_map`, and unless `max_steps` was given, with routes that most vehicles finish."""
        from evita_ros.search.sizing import sized  # here, as it loads slowly

        settings, given = self.for_map(road), self.model_fields_set
        road = with_side(road, settings.traffic_side)
        check_odd(road, settings)
        if "permissive_turns" not in given and self.algorithm in WITH_PERMISSIVE_TURNS:
            settings = settings.model_copy(update={"permissive_turns": True})
        if "max_steps" in given or self.has_apollo:
            return settings
        may_shorten = "max_route_length" not in given
        return settings.model_copy(update=sized(road, settings, may_shorten=may_shorten))

    @property
    def tested_planners(self) -> list[str]:
        return self.under_test.split(",") if self.under_test else self.planner_names

    @property
    def scenario_limit(self) -> int | None:
        return self.scenarios if any(getattr(self, key) for key in LIMITS) else DEFAULT_SCENARIOS


class Given(NamedTuple):
    """What the user said, read once: a file of settings may be a pipe."""

    config: Path | None
    from_file: Mapping[str, object]
    overrides: Mapping[str, object]

    @classmethod
    def read(cls, config: Path | None, overrides: Mapping[str, object]) -> Self:
        return cls(config, read_config(config) if config else {}, overrides)

    @property
    def source(self) -> str:
        return " and ".join(map(str, filter(None, (self.config, self.overrides and "settings"))))

    @property
    def values(self) -> dict[str, object]:
        return overlaid(self.from_file, self.overrides)

    def settings(self, base: Mapping[str, object] | None = None) -> Settings:
        """The defaults or a resumed campaign's `base`, then the file, then `overrides`."""
        kept = without_replaced(base or {}, {*self.from_file, *self.overrides})
        return validated(
            Settings, overlaid({**kept, **self.from_file}, self.overrides), self.source
        )


def load_settings(config: Path | None, overrides: Mapping[str, object]) -> Settings:
    return Given.read(config, overrides).settings()


def seconds_of(budget: str | None) -> float | None:
    return validated(Settings, {"budget": budget}, "--budget").budget


def read_config(path: Path) -> dict[str, object]:
    return code_beside(read_yaml(path), path.parent)


def without_replaced(stored: Mapping[str, object], given: Collection[str]) -> dict[str, object]:
    """A new limit replaces all old ones, of which one may have been reached. And a new way to
    have Apollo instances replaces the old way."""
    dropped = set(LIMITS if LIMITS.intersection(given) else ())
    ways = {way for way in WAYS_TO_INSTANCES if way in given}
    if ways and not all(stored.get(way) for way in ways):
        dropped |= {*WAYS_TO_INSTANCES, "apollo_reset"}
    if "apollo" in ways:
        dropped.add("instances")
    return {key: value for key, value in stored.items() if key not in dropped}


def overlaid(values: Mapping[str, object], overrides: Mapping[str, object]) -> dict[str, Any]:
    """An empty text takes a value away, and `planner_options.KEY` sets one option."""
    merged: dict[str, Any] = copy.deepcopy(dict(values))
    for key, value in overrides.items():
        *parents, last = key.split(".") if key.startswith(OPTION_PREFIX) else [key]
        level = merged
        for parent in parents:
            if not isinstance(level.get(parent), dict):
                level[parent] = {}
            level = level[parent]
        level[last] = None if value in NO_VALUE else value
        if level[last] is None and (parents or last == "planner_options"):
            del level[last]
    return merged


def with_planner_changes(
    values: Mapping[str, object], overrides: Mapping[str, object]
) -> dict[str, Any]:
    """`overlaid`, but the options and interpreters of some planners are not handed to others."""
    with contextlib.suppress(ValueError):  # the setting's own check says what is wrong
        then = PlannerSettings(planner=values.get("planner", "reference"))
        now = PlannerSettings(planner=overrides.get("planner", then.planner))
        if set(then.planner_names) != set(now.planner_names):
            values = {**values, "under_test": None, "planner_options": {}, "planner_python": None}
    return overlaid(values, overrides)


def code_beside(values: Mapping[str, object], folder: Path) -> dict[str, object]:
    """A file's settings, with the files that they name sought first in its `folder`."""
    found = dict(values)
    for key, normalised in (
        ("planner", normalised_planners),
        ("planner_python", normalised_pythons),
        ("oracle", normalised_oracles),
    ):
        if isinstance(found.get(key), str | list):
            with contextlib.suppress(ValueError):  # the setting's own check says what is wrong
                found[key] = normalised(found[key], folder)
    if isinstance(odd := found.get("odd"), str):
        found["odd"] = odd_beside(odd, folder)
    return found


def commands_in(options: object, prefix: str = OPTION_PREFIX) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in options.items() if isinstance(options, dict) else ():
        found |= {prefix + key: value} if key == _COMMAND else commands_in(value, f"{prefix}{key}.")
    return found
