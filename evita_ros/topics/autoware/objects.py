"""Predicted objects as sightings."""

import math
from collections.abc import Iterable

from apollo_bridge.drive.model import Subtype, TrackKind
from apollo_bridge.drive.sightings import MAX_MAGNITUDE, Sighting
from apollo_bridge.units import MAX_COORDINATE
from evita_ros.topics.autoware.layouts import Object

_KINDS: dict[int, tuple[TrackKind, Subtype | None]] = {
    1: ("vehicle", None),
    2: ("vehicle", "truck"),
    3: ("vehicle", "bus"),
    4: ("vehicle", "truck"),  # a trailer
    5: ("bicycle", "motorcycle"),
    6: ("bicycle", None),
    7: ("pedestrian", None),
}
_DRIVABLE = (10, 11)  # over, as a leaf is, and under, as a bridge
_CYLINDER, _POLYGON = 1, 2
_UUIDS = 1 << 128


def shown(uuid: int) -> str:
    return f"{uuid % _UUIDS:032x}"


def sightings_of(objects: Iterable[Object], east: float, north: float) -> dict[int, Sighting]:
    """By UUID, and moved by so much. One with no usable place is left out."""
    sightings: dict[int, Sighting] = {}
    for one in objects:
        seen, key = _sighting(one, east, north), one.uuid
        while key in sightings:  # a simulator may leave them all unset
            key += _UUIDS
        if seen and one.label not in _DRIVABLE:
            sightings[key] = seen
    return sightings


def _sighting(one: Object, east: float, north: float) -> Sighting | None:
    (x, y, heading), speed, length, width = one.pose, one.speed, one.length, one.width
    if not (abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE and math.isfinite(heading)):
        return None
    if one.shape == _POLYGON and len(one.footprint):
        if not (abs(one.footprint) < MAX_MAGNITUDE).all():
            return None
        low, high = one.footprint.min(axis=0), one.footprint.max(axis=0)
        (ahead, left), (length, width) = ((low + high) / 2).tolist(), (high - low).tolist()
        x += ahead * math.cos(heading) - left * math.sin(heading)
        y += ahead * math.sin(heading) + left * math.cos(heading)
    elif one.shape == _CYLINDER:
        width = length
        # It has no front, so it may be said to move sideways.
        if abs(speed) < abs(one.sideways_speed) < MAX_MAGNITUDE:
            heading += math.atan2(one.sideways_speed, speed)
            speed = math.hypot(speed, one.sideways_speed)
    kind, subtype = _KINDS.get(one.label, ("unknown", None))
    return Sighting(
        kind, x + east, y + north, heading, speed, one.acceleration, length, width, subtype
    )
