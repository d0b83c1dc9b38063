"""All settings in one flat list, from a YAML file and the command line."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationInfo, field_validator

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.formats.documents import NO_VALUE, read_yaml, validated
from evita_ros.model.road import RoadMap
from evita_ros.planners import PLANNERS
from evita_ros.search import ALGORITHMS
from evita_ros.search.settings import SearchSettings
from evita_ros.simulation.lockstep import SimulationSettings

STORED = "stored"
DEFAULT_SCENARIOS = 100
_TOWN_STEPS = 300  # the paper's time-out on its map with lights and signs
_DURATION = re.compile(r"(?:([\d.]+)h)?(?:([\d.]+)m(?:in)?)?(?:([\d.]+)s)?")


class RunSettings(SimulationSettings, AnalysisSettings):
    """All that decides the outcome of a given scenario."""

    planner: str = Field("reference", description="Drives every vehicle.")

    @field_validator("planner", "algorithm", check_fields=False)
    @classmethod
    def _check_name(cls, name: str, field: ValidationInfo) -> str:
        known = PLANNERS if field.field_name == "planner" else ALGORITHMS
        # A stored campaign opens also where its planner is not installed.
        if name not in known and field.context != STORED:
            raise ValueError(f"the choices are {', '.join(known)}")
        return name

    def for_map(self, road: RoadMap) -> Self:
        """With more time where there are lights or signs, unless `max_steps` was given."""
        is_default = "max_steps" not in self.model_fields_set
        steps = _TOWN_STEPS if is_default and road.stop_lines else self.max_steps
        return self.model_copy(update={"max_steps": steps})

    def essentials(self) -> dict[str, object]:
        """What another run needs to repeat this one: the planner, and what is not a default."""
        changed = self.model_dump(include=set(RunSettings.model_fields), exclude_defaults=True)
        return {"planner": self.planner, "max_steps": self.max_steps, **changed}


class Settings(SearchSettings, RunSettings):
    """Every setting of a campaign. docs/settings.md lists them."""

    algorithm: str = Field("evita", description="The search.")
    scenarios: int | None = Field(
        None, ge=1, description=f"Stop after this many; {DEFAULT_SCENARIOS} if there is no budget."
    )
    budget: float | None = Field(
        None, gt=0, description="Stop after this time: seconds, or `90s`, `10m`, `1h30m`."
    )
    max_stored_traces: int = Field(
        1000, ge=0, description="Traces kept for findings. Others are simulated when needed."
    )

    @field_validator("budget", mode="before")
    @classmethod
    def _read_duration(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        text = value.lower().replace(" ", "")
        try:
            if text and (parts := _DURATION.fullmatch(text)):
                hours, minutes, seconds = (float(part or 0) for part in parts.groups())
                return 3600 * hours + 60 * minutes + seconds
            return float(text)
        except ValueError:
            raise ValueError("expected a time such as 90s, 10m or 1h30m") from None

    @property
    def scenario_limit(self) -> int | None:
        return self.scenarios or (None if self.budget else DEFAULT_SCENARIOS)


def load_settings(config: Path | None, overrides: Mapping[str, object]) -> Settings:
    """The defaults, then the file, then `overrides`, where an empty text takes a limit away."""
    overrides = {key: None if value in NO_VALUE else value for key, value in overrides.items()}
    from_file = read_yaml(config) if config else {}
    source = " and ".join([str(config)] * bool(config) + ["settings"] * bool(overrides))
    return validated(Settings, {**from_file, **overrides}, source)
