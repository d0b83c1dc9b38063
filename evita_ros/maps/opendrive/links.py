"""Which lanes of an OpenDRIVE map lead to which. The file only says which ends touch."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.maps.opendrive.curves import word
from evita_ros.maps.opendrive.lanes import Road, Stretch
from evita_ros.maps.opendrive.remarks import OpenDriveRemark

_CLOSED = 1.0  # m; the width of a lane's end that nothing drives through
_SIDES = {"predecessor": 0, "successor": -1}  # as indexes, of stretches and of points


class _End(NamedTuple):
    stretch: Stretch
    side: int

    @property
    def is_exit(self) -> bool:
        return self.stretch.is_forward == (self.side == -1)

    @property
    def is_closed(self) -> bool:
        lane, k = self.stretch.lane, -self.is_exit
        return "car" in lane.users and math.dist(lane.left[k], lane.right[k]) < _CLOSED

    @property
    def place(self) -> Floats:
        place: Floats = self.stretch.middle[self.side]
        return place


_Joint = tuple[_End | None, _End | None]


def successors(root: Any, roads: Mapping[str, Road], remarks: Remarks) -> dict[str, list[str]]:
    """A link of a two-way lane says only that the two join."""
    following: dict[str, list[str]] = defaultdict(list)
    loose: list[_End] = []
    joints = itertools.chain(
        *(_along(road, roads, remarks) for road in roads.values()),
        *(_through(one, roads, remarks) for one in root.iterfind("junction/connection")),
    )
    for first, second in joints:
        if first and not second:
            loose.append(first)
        # A lane that opens or closes is entered or left by a lane change.
        if not first or not second or first.is_closed != second.is_closed:
            continue
        one, other = first.stretch, second.stretch
        shared = one.lane.users & other.lane.users
        if not shared and one.lane.use != other.lane.use:
            continue
        if first.is_exit != second.is_exit or one.is_two_way or other.is_two_way:
            before, after = (one, other) if first.is_exit else (other, one)
            following[before.name].append(after.name)
        elif "car" in shared:
            remarks.add(OpenDriveRemark.OPPOSED_LINK, " and ".join(sorted((one.name, other.name))))
    for end in loose:
        is_driven = end.is_exit and not end.is_closed and "car" in end.stretch.lane.users
        if is_driven and not following[end.stretch.name]:
            remarks.add(OpenDriveRemark.ABSENT_LANE, end.stretch.name, end.place)
    return following


def _end(road: Road, border: int, lane: str | None, side: int) -> _End | None:
    """Of the lane that begins or ends at the `border` before that section. None if none is kept."""
    for section, lanes in road.parts.items():
        if border == (section.until if side else section.index):
            for i, stretches in lanes.items():
                if _is_named(i, lane):
                    return _End(stretches[side], side)
    return None


def _has_lane(road: Road, border: int, lane: str | None, side: int) -> bool:
    """Of any type."""
    there = (one for one in road.parts if border == (one.until if side else one.index))
    return any(_is_named(i, lane) for section in there for i in section.lanes)


def _is_named(i: int, lane: str | None) -> bool:
    return str(i) == str(lane).strip().removeprefix("+")


def _road_end(road: Road, lane: str | None, side: int) -> _End | None:
    return _end(road, road.section_count if side else 0, lane, side)


def _contact(link: Any, road: Road, near: Floats) -> int:
    """The end of `road` that a link names, or without that the nearer one."""
    if (named := word(link, "contactPoint")) in ("start", "end"):
        return -1 if named == "end" else 0
    start, end = (math.dist(road.point(s, 0.0), near) for s in (0.0, road.line.length))
    return -1 if end < start else 0


def _along(road: Road, roads: Mapping[str, Road], remarks: Remarks) -> Iterator[_Joint]:
    for section, lanes in road.parts.items():
        for stretches in lanes.values():
            yield from ((_End(a, -1), _End(b, 0)) for a, b in itertools.pairwise(stretches))
        for tag, side in _SIDES.items():
            border, link = (
                section.until if side else section.index,
                road.element.find(f"link/{tag}"),
            )
            if 0 < border < road.section_count:
                other, its_border, its_side = road, border, -1 - side
            elif link is None or word(link, "elementType") == "junction":
                continue
            elif link.get("elementId") in roads:
                other = roads[link.get("elementId")]
                its_side = _contact(link, other, road.point(section.end if side else 0.0, 0.0))
                its_border = other.section_count if its_side else 0
            else:
                named = f"{road.id} (names {link.get('elementId')})"
                remarks.add(OpenDriveRemark.ABSENT_ROAD, named, elements="roads")
                continue
            for i, stretches in lanes.items():
                for target in section.lanes[i].iterfind(f"link/{tag}"):
                    far = _end(other, its_border, target.get("id"), its_side)
                    if far or not _has_lane(other, its_border, target.get("id"), its_side):
                        yield _End(stretches[side], side), far


def _through(connection: Any, roads: Mapping[str, Road], remarks: Remarks) -> Iterator[_Joint]:
    junction = connection.getparent().get("id")
    incoming = roads.get(connection.get("incomingRoad"))
    onward = roads.get(connection.get("connectingRoad") or connection.get("linkedRoad"))
    if not incoming or not onward:
        remarks.add(OpenDriveRemark.ABSENT_ROAD, junction, elements="junctions")
        return
    contact = -1 if word(connection, "contactPoint") == "end" else 0
    for link in connection.iterfind("laneLink"):
        if entered := _road_end(onward, link.get("to"), contact):
            # Both ends of a road may be at one junction.
            ends = filter(None, (_road_end(incoming, link.get("from"), side) for side in (0, -1)))
            gaps = {math.dist(end.place, entered.place): end for end in ends}
            yield gaps[min(gaps)] if gaps else None, entered
