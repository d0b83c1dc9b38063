"""What a check cannot do without. A check that lacks something is not judged."""

import functools
from enum import Enum

from evita_ros.model.road import RoadMap
from evita_ros.model.trace import Frame


class Need(Enum):
    """The value says that it is missing."""

    VEHICLES = "no vehicle to judge"
    TWO_VEHICLES = "never two judged vehicles at once"
    MOTION = "no vehicle was seen for 0.5 s on end"
    PLANS = "no plans"
    LIGHT_COLOURS = "no light's colour is known"
    MAP = "no map"
    LIGHTS = "the map has no lights"
    STOP_SIGNS = "the map has no stop signs"
    POSTED_LIMITS = "the map posts no speed limits"
    PARALLEL_LANES = "the map has no lanes side by side"
    JUNCTIONS = "the map has no junctions"


OF_FRAMES = frozenset(
    {Need.VEHICLES, Need.TWO_VEHICLES, Need.MOTION, Need.PLANS, Need.LIGHT_COLOURS}
)


@functools.lru_cache(maxsize=8)
def met_by_map(road: RoadMap | None) -> frozenset[Need]:
    if road is None:
        return frozenset()
    lanes, controls = road.lanes.values(), {line.kind for line in road.stop_lines}
    is_met = {
        Need.MAP: True,
        Need.LIGHTS: "light" in controls,
        Need.STOP_SIGNS: "stop_sign" in controls,
        Need.POSTED_LIMITS: any(lane.speed_limit for lane in lanes),
        Need.PARALLEL_LANES: any(lane.alongside and not lane.is_in_junction for lane in lanes),
        Need.JUNCTIONS: any(lane.is_in_junction for lane in lanes),
    }
    return frozenset(need for need in is_met if is_met[need])


def is_met_by_frame(need: Need, frame: Frame, *, has_motion: bool) -> bool:
    match need:
        case Need.VEHICLES:
            return bool(frame.vehicles)
        case Need.TWO_VEHICLES:
            return len(frame.vehicles) > 1
        case Need.PLANS:
            return bool(frame.plans)
        case Need.LIGHT_COLOURS:
            return bool(frame.lights)
        case _:
            return need is Need.MOTION and has_motion
