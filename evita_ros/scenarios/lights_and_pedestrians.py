"""Lights and pedestrians, which the YAML format and the CommonRoad sidecar write alike."""

from collections.abc import Collection, Sequence

from pydantic import Field

from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import FASTEST_WALK, FIRST_PEDESTRIAN, Scenario
from evita_ros.core.settings import BaseSettings
from evita_ros.core.signals import LONGEST_GREEN, LightTiming, signal_plan
from evita_ros.errors import InputError
from evita_ros.maps.element_ids import ElementName, element_id


class LightsEntry(BaseSettings):
    green_steps: int = Field(LightTiming().green_steps, ge=1, le=LONGEST_GREEN)
    first_phase: int = Field(LightTiming().first_phase, ge=0, lt=2**31)


class PedestrianEntry(BaseSettings):
    id: int | None = Field(None, ge=1, lt=2**31)
    crosswalk: ElementName
    start_step: int = Field(0, ge=0, lt=2**31)
    speed: float = Field(1.4, gt=0, le=FASTEST_WALK)
    reversed: bool = False


def lights_entry(road: RoadMap, scenario: Scenario) -> LightsEntry | None:
    if not signal_plan(road).groups:
        return None
    timing = scenario.lights
    return LightsEntry(green_steps=timing.green_steps, first_phase=timing.first_phase)


def read_lights(entry: LightsEntry | None, road: RoadMap, source: object) -> LightTiming:
    if entry and not signal_plan(road).groups:
        raise InputError(f"{source}: lights are given, but the map has none")
    return LightTiming(**entry.model_dump()) if entry else LightTiming()


def pedestrian_entries(scenario: Scenario) -> list[PedestrianEntry]:
    return [
        PedestrianEntry(
            id=number,
            crosswalk=pedestrian.crosswalk,
            start_step=pedestrian.start_step,
            speed=pedestrian.speed,
            reversed=pedestrian.is_reversed,
        )
        for number, pedestrian in scenario.pedestrians.items()
    ]


def read_pedestrians(
    entries: Sequence[PedestrianEntry], road: RoadMap, vehicles: Collection[int], source: object
) -> dict[int, Pedestrian]:
    pedestrians: dict[int, Pedestrian] = {}
    highest = max([FIRST_PEDESTRIAN - 1, *vehicles, *(entry.id or 0 for entry in entries)])
    for entry in entries:
        number = entry.id or max([highest, *pedestrians]) + 1
        if number in vehicles or number in pedestrians:
            who = "a vehicle and a pedestrian" if number in vehicles else "two pedestrians"
            raise InputError(f"{source}: {who} have the id {number}")
        subject = f"{source}: pedestrian {number} is on"
        pedestrians[number] = Pedestrian(
            crosswalk=element_id(road, "crosswalk", road.crosswalks, entry.crosswalk, subject),
            start_step=entry.start_step,
            speed=entry.speed,
            is_reversed=entry.reversed,
        )
    return pedestrians
