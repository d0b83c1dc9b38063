"""What an AV perceives. Its planner is shown this, and the trace keeps it."""

import functools
import math
from collections import deque
from collections.abc import Mapping
from dataclasses import replace

from evita_ros.core.heights import on_level_of
from evita_ros.core.road import RoadMap
from evita_ros.core.settings import SensorSettings
from evita_ros.core.sight import IN_SIGHT, hindrances
from evita_ros.core.signals import Colour
from evita_ros.core.states import Users
from evita_ros.core.trace import perceived
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.planners.contract import Observation
from evita_ros.simulation.detection import Detector
from evita_ros.simulation.settings import SimulationSettings


class Sensor:
    """One vehicle's, for one run. Poor visibility hides road users and lights from any sensor."""

    def __init__(
        self, road: RoadMap, own: SensorSettings, settings: SimulationSettings, seed: int
    ) -> None:
        self._road, self._visibility = road, settings.visibility or math.inf
        self._reach = min(own.range_or(settings.sensing_range), self._visibility)
        self._lights = _places_of_lights(road) if settings.visibility else ()
        errors = self._errors = settings.imperfections
        self._is_hindered = errors.occlusion or errors.field_of_view < 360
        self._detector = None if errors.detects_exactly else Detector(errors, seed)
        delay = round((own.reaction_delay + errors.sensing_delay) / STEP)
        self._past = deque[tuple[VehicleState, Users, Mapping[int, Colour]]](maxlen=delay + 1)

    def observe(
        self, step: int, ego: VehicleState, everyone: Users, lights: Mapping[int, Colour]
    ) -> Observation:
        """To be called at every step. `ego` is as the vehicle believes itself to be."""
        self._past.append((everyone[ego.id], everyone, lights))
        then, everyone, lights = self._past[0]
        others = perceived(then, everyone.values(), self._reach)
        if self._road.levels:
            others = tuple(on_level_of(self._road, then, others))
        if self._is_hindered:
            view, occlusion = math.radians(self._errors.field_of_view), self._errors.occlusion
            found = zip(others, hindrances(then, others, view, occlusion=occlusion), strict=True)
            others = tuple(other for other, hindrance in found if hindrance == IN_SIGHT)
        if self._lights:
            here = then.x, then.y
            near = {i for i, point in self._lights if math.dist(point, here) <= self._visibility}
            lights = {i: colour for i, colour in lights.items() if i in near}
        if self._detector:
            others = tuple(self._detector.detected(step, then, others))
        if age := len(self._past) - 1:
            others = tuple(_carried_on(other, age * STEP) for other in others)
        return Observation(step=step, ego=ego, others=others, lights=lights)


@functools.lru_cache(maxsize=8)
def _places_of_lights(road: RoadMap) -> tuple[tuple[int, tuple[float, float]], ...]:
    """A light is seen with any of its stop lines."""
    lines = (line for line in road.stop_lines if line.kind == "light")
    return tuple((line.id, road.point_at(line.position)) for line in lines)


def _carried_on(state: VehicleState, seconds: float) -> VehicleState:
    """Who reacts late still expects the others to have moved."""
    along_x, along_y = state.velocity
    return replace(state, x=state.x + along_x * seconds, y=state.y + along_y * seconds)
