"""What a check cannot do without. A check that lacks something is not judged."""

import functools
from collections.abc import Callable, Collection, Mapping
from enum import Enum

from evita_ros.analysis.tracks import WINDOW, VehicleTrack
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame


class Need(Enum):
    """The value says that it is missing."""

    VEHICLES = "no vehicle to judge"
    DRIVING = "no vehicle was whole and on the road"
    TWO_VEHICLES = "never two judged vehicles at once"
    OTHERS = "no perception, and never two judged vehicles at once"
    PERCEPTION = "no perception"
    MOTION = "no vehicle was seen for 0.5 s on end"
    PLANS = "no plans"
    LIGHT_COLOURS = "no light's colour is known"
    MAP = "no map"
    LIGHTS = "the map has no lights"
    STOP_SIGNS = "the map has no stop signs"
    POSTED_LIMITS = "the map posts no speed limits"
    PARALLEL_LANES = "the map has no lanes side by side"
    JUNCTIONS = "the map has no junctions"


NOTHING_TO_VIOLATE = frozenset(
    {
        Need.TWO_VEHICLES,
        Need.LIGHTS,
        Need.STOP_SIGNS,
        Need.POSTED_LIMITS,
        Need.PARALLEL_LANES,
        Need.JUNCTIONS,
    }
)
"""Without these a failure cannot happen. Without any other, it would go unseen."""

MET_BY_STEP: Mapping[Need, Callable[[Frame, Collection[VehicleTrack]], bool]] = {
    Need.VEHICLES: lambda frame, _: bool(frame.vehicles),
    Need.DRIVING: lambda _, tracks: bool(tracks),
    Need.TWO_VEHICLES: lambda _, tracks: len(tracks) > 1,
    Need.OTHERS: lambda frame, _: frame.has_perception or len(frame.everyone) > 1,
    Need.PERCEPTION: lambda frame, _: frame.has_perception,
    Need.MOTION: lambda _, tracks: any(track.age >= WINDOW for track in tracks),
    Need.PLANS: lambda _, tracks: any(track.plan for track in tracks),
    Need.LIGHT_COLOURS: lambda frame, _: bool(frame.lights),
}
"""One step, with the tracks of the vehicles that are judged in it, is enough for each of these."""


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
