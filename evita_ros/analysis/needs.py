"""Which needs a step or a map meets. A check that lacks something is not judged."""

import functools
from collections.abc import Callable, Collection, Mapping

from evita_ros.analysis.tracks import WINDOW, VehicleTrack
from evita_ros.core.needs import Need
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame

MET_BY_STEP: Mapping[Need, Callable[[Frame, Collection[VehicleTrack]], bool]] = {
    Need.VEHICLES: lambda frame, _: bool(frame.vehicles),
    Need.DRIVING: lambda _, tracks: bool(tracks),
    Need.TWO_VEHICLES: lambda _, tracks: len(tracks) > 1,
    Need.OTHERS: lambda frame, _: frame.has_perception or len(frame.everyone) > 1,
    Need.PERCEPTION: lambda frame, _: frame.has_perception,
    Need.MOTION: lambda _, tracks: any(track.age >= WINDOW for track in tracks),
    Need.PLANS: lambda _, tracks: any(track.plan for track in tracks),
    # Only a log's reader can tell that plans came without these two.
    Need.ROUTING: lambda _, tracks: any(track.plan for track in tracks),
    Need.EMERGENCIES: lambda _, tracks: any(track.plan for track in tracks),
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
