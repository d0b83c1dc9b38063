"""Predicted objects as sightings."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from apollo_bridge.drive.model import Subtype, TrackKind
from apollo_bridge.drive.sightings import MAX_MAGNITUDE, Sighting
from apollo_bridge.units import MAX_COORDINATE
from evita_ros.core.geometry import Box, Floats, boxes_overlap, to_local
from evita_ros.topics.autoware.footprints import boxes_of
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
_PARTS = 1 << 160  # between the keys of one polygon's boxes
_WIDEST_SQUARE = 1.0  # m; the corners of a box around a wider cylinder stick out by over 0.2 m
_ANGLES = np.linspace(0, math.tau, 12, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SAME_BOX = 0.5  # m by which its ends may be from where they were expected
_PERIOD = 0.1  # s between perception's messages
_MOVING = 0.5  # m/s


def shown(uuid: int) -> str:
    return f"{uuid % _UUIDS:032x}"


class ObjectReader:
    """Of one car's messages in turn. A polygon may be several boxes, whose keys show one UUID."""

    def __init__(self) -> None:
        self._before: dict[int, dict[int, Sighting]] = {}
        self._parts = itertools.count(_PARTS, _PARTS)

    def sightings(
        self, objects: Iterable[Object], east: float, north: float
    ) -> dict[int, Sighting]:
        """By UUID, and moved by so much. One with no usable place is left out."""
        now: dict[int, dict[int, Sighting]] = {}
        for one in objects:
            key = one.uuid
            while key in now:  # a simulator may leave them all unset
                key += _UUIDS
            if one.label in _DRIVABLE or not (seen := _sighting(one, east, north)):
                continue
            if (footprint := _footprint(one)) is None:
                now[key] = {key: seen}
            elif (abs(footprint) < MAX_MAGNITUDE).all():
                boxes = [_placed(b, seen.x, seen.y, one.pose.heading) for b in boxes_of(footprint)]
                now[key] = self._keyed(key, seen.repaired(), boxes)
        self._before = now
        return {key: seen for its in now.values() for key, seen in its.items()}

    def _keyed(self, uuid: int, whole: Sighting, boxes: Sequence[Box]) -> dict[int, Sighting]:
        """A box keeps its key and its front, as a track is filled in between its sightings."""
        before, keyed = dict(self._before.get(uuid, {})), dict[int, Sighting]()
        earlier = list(before.values())
        is_new, is_whole = not before, len(boxes) == len(before) == 1
        for box in boxes:
            for key, old in before.items():
                seen = _facing(old.heading, box, whole)
                due = old.after(_PERIOD)
                if _is_same(due, seen) or (is_whole and boxes_overlap((*due[1:4], *due[6:8]), box)):
                    keyed[key] = seen
                    del before[key]
                    break
            else:
                key = uuid if is_new and not keyed else uuid + next(self._parts)
                wish = whole.heading if abs(whole.speed) > _MOVING else _lengthwise(box, earlier)
                keyed[key] = _facing(wish, box, whole)
        return keyed


def _sighting(one: Object, east: float, north: float) -> Sighting | None:
    (x, y, heading), speed, length, width = one.pose, one.speed, one.length, one.width
    if not (abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE and math.isfinite(heading)):
        return None
    if one.shape == _CYLINDER:
        width = length
    # It has no front, so it may be said to move sideways.
    if one.shape in (_CYLINDER, _POLYGON) and abs(speed) < abs(one.sideways_speed) < MAX_MAGNITUDE:
        heading += math.atan2(one.sideways_speed, speed)
        speed = math.hypot(speed, one.sideways_speed)
    kind, subtype = _KINDS.get(one.label, ("unknown", None))
    return Sighting(
        kind, x + east, y + north, heading, speed, one.acceleration, length, width, subtype
    )


def _footprint(one: Object) -> Floats | None:
    if one.shape == _CYLINDER and _WIDEST_SQUARE < one.length < MAX_MAGNITUDE:
        return np.asarray(_CIRCLE * (one.length / 2))
    return one.footprint if one.shape == _POLYGON and len(one.footprint) else None


def _placed(box: Box, x: float, y: float, heading: float) -> Box:
    dx, dy = to_local(box[0], box[1], -heading)
    return x + dx, y + dy, heading + box[2], box[3], box[4]


def _lengthwise(box: Box, earlier: Iterable[Sighting]) -> float:
    """Its heading, or the opposite: as the nearest box had it, whose track it may be joined to."""
    x, y, heading, _, _ = box
    nearest = min(earlier, key=lambda one: math.hypot(one.x - x, one.y - y), default=None)
    return heading + math.pi if nearest and math.cos(nearest.heading - heading) < 0 else heading


def _facing(wish: float, box: Box, whole: Sighting) -> Sighting:
    """With the side for its front that is nearest to that heading."""
    x, y, heading, length, width = box
    quarters = round((wish - heading) / (math.pi / 2))
    heading = math.remainder(heading + quarters * math.pi / 2, math.tau)
    length, width = (width, length) if quarters % 2 else (length, width)
    share = math.cos(heading - whole.heading)
    speed, acceleration = whole.speed * share, whole.acceleration * share
    return Sighting(whole.kind, x, y, heading, speed, acceleration, length, width, whole.subtype)


def _is_same(old: Sighting, new: Sighting) -> bool:
    turn = abs(math.remainder(new.heading - old.heading, math.tau))
    growth = abs(new.length - old.length) + abs(new.width - old.width)
    shift = math.hypot(new.x - old.x, new.y - old.y)
    return shift + (growth + turn * max(new.length, new.width)) / 2 < _SAME_BOX
