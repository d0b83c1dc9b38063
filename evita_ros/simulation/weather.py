"""What poor visibility hides from a planner, whatever its sensors."""

import math
from collections.abc import Mapping

from evita_ros.core.road import RoadMap
from evita_ros.core.signals import Colour
from evita_ros.core.vehicle import VehicleState


class Weather:
    """With no `visibility`, it hides nothing."""

    def __init__(self, road: RoadMap, visibility: float | None) -> None:
        self.visibility = visibility or math.inf
        lines = road.stop_lines if visibility else ()
        self._lights = [
            (one.id, road.point_at(one.position)) for one in lines if one.kind == "light"
        ]

    def visible_lights(
        self, ego: VehicleState, lights: Mapping[int, Colour]
    ) -> Mapping[int, Colour]:
        """Those with a stop line in sight of the vehicle's centre."""
        if not self._lights:
            return lights
        here = ego.x, ego.y
        near = {i for i, point in self._lights if math.dist(point, here) <= self.visibility}
        return {i: colour for i, colour in lights.items() if i in near}
