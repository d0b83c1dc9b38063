"""Where a vehicle began to stray, if it is far from the middle of any lane at a finding."""

from collections.abc import Sequence
from typing import NamedTuple

from evita_ros.analysis.tracks import places_of
from evita_ros.core.geometry import wrap_angle
from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import VehicleState

_ASTRAY = 0.7  # m from the middle
_SETTLED = 10  # steps in the middle; for less, it only passed through
_RECENT = 40  # steps before the finding
_LOOK = 6.0  # m of lane to either side of where it began
_BEND = 0.35  # rad in that stretch


class Straying(NamedTuple):
    """`during` is `turn`, `lane_change` or `straight`. It has lasted so many `steps`."""

    during: str
    steps: int


def straying(
    road: RoadMap, route: Sequence[int], states: Sequence[VehicleState]
) -> Straying | None:
    """`states` end at the finding."""
    began, settled = None, 0
    for back, state in enumerate(reversed(states)):
        if any(abs(place.offset) < _ASTRAY for place in places_of(road, state)):
            settled += 1
            if settled >= (_RECENT if began is None else _SETTLED):
                break
        else:
            began, settled = back, 0
    if began is None:
        return None
    return Straying(_manoeuvre(road, route, states[-1 - began]), began)


def _manoeuvre(road: RoadMap, route: Sequence[int], state: VehicleState) -> str:
    places = sorted(places_of(road, state), key=lambda place: place.lane.id not in route)
    if not places:
        return "straight"
    lane, s, offset = places[0]
    ends = (min(max(s + by, 0.0), lane.length) for by in (-_LOOK, _LOOK))
    first, last = map(lane.heading_at, ends)
    if abs(wrap_angle(last - first)) > _BEND or lane.is_in_junction:
        return "turn"
    return "straight" if (lane.left if offset > 0 else lane.right) is None else "lane_change"
