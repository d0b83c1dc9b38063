"""A scenario's lights, which the YAML format and the CommonRoad sidecar write alike."""

from typing import Annotated, TypeAlias

from pydantic import Field

from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import BaseSettings
from evita_ros.core.signals import LONGEST_GREEN, Colour, LightTiming, recorded_colours, signal_plan
from evita_ros.errors import InputError
from evita_ros.maps.element_ids import ElementName, element_id

_Step: TypeAlias = Annotated[int, Field(ge=0, lt=2**31)]
_Changes: TypeAlias = Annotated[dict[_Step, Colour], Field(min_length=1)]


class LightsEntry(BaseSettings):
    """`recorded` has, for some lights, the colour from each step on."""

    green_steps: int = Field(LightTiming().green_steps, ge=1, le=LONGEST_GREEN)
    first_phase: int = Field(LightTiming().first_phase, ge=0, lt=2**31)
    permissive: bool | None = None
    recorded: dict[ElementName, _Changes] | None = None


def lights_entry(road: RoadMap, scenario: Scenario) -> LightsEntry | None:
    if not signal_plan(road).groups:
        return None
    timing = scenario.lights
    return LightsEntry(
        green_steps=timing.green_steps,
        first_phase=timing.first_phase,
        permissive=timing.is_permissive or None,
        recorded={light: dict(changes) for light, changes in timing.recorded} or None,
    )


def read_lights(entry: LightsEntry | None, road: RoadMap, source: object) -> LightTiming:
    if not entry:
        return LightTiming()
    if not (known := signal_plan(road).lights):
        raise InputError(f"{source}: lights are given, but the map has none")
    recorded: dict[int, dict[int, Colour]] = {}
    for name, changes in (entry.recorded or {}).items():
        light = element_id(road, "light", known, name, f"{source}: colours are given for")
        if light in recorded:
            raise InputError(f"{source}: colours are given twice for light {light}")
        if 0 not in changes:
            raise InputError(f"{source}: light {name} has no colour at step 0")
        recorded[light] = changes
    return LightTiming(
        green_steps=entry.green_steps,
        first_phase=entry.first_phase,
        is_permissive=bool(entry.permissive),
        recorded=recorded_colours(recorded),
    )
