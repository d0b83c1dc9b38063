"""Which lanes of an OpenDRIVE map lead to which. The file only says which ends touch."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.opendrive.lanes import Road, Stretch
from evita_ros.maps.opendrive.remarks import OpenDriveRemark

_CLOSED = 1.0  # m; the width of a lane's end that nothing drives through
_SIDES = {"predecessor": 0, "successor": -1}  # as indexes, of sections and of points


class _End(NamedTuple):
    stretch: Stretch
    side: int

    @property
    def is_exit(self) -> bool:
        return self.stretch.is_forward == (self.side == -1)

    @property
    def is_closed(self) -> bool:
        lane, k = self.stretch.lane, -self.is_exit
        return math.dist(lane.left[k], lane.right[k]) < _CLOSED


def successors(root: Any, roads: Mapping[str, Road], remarks: Remarks) -> dict[str, list[str]]:
    following = defaultdict(list)
    pairs = itertools.chain(
        *(_along(road, roads, remarks) for road in roads.values()),
        *(_through(one, roads, remarks) for one in root.iterfind("junction/connection")),
    )
    for first, second in pairs:
        # A lane that opens or closes is entered or left by a lane change.
        if not first or not second or first.is_closed != second.is_closed:
            continue
        if first.is_exit == second.is_exit:
            names = " and ".join(sorted((first.stretch.name, second.stretch.name)))
            remarks.add(OpenDriveRemark.OPPOSED_LINK, names)
        else:
            before, after = (first, second) if first.is_exit else (second, first)
            following[before.stretch.name].append(after.stretch.name)
    return following


def _end(road: Road, section: int, lane: str | int | None, side: int) -> _End | None:
    """None for a lane that is absent, or not for cars."""
    stretches = {str(i): found for i, found in road.sections[section].items()}.get(str(lane))
    return _End(stretches[side], side) if stretches else None


def _contact(link: Any) -> int:
    return -1 if link.get("contactPoint") == "end" else 0


def _along(
    road: Road, roads: Mapping[str, Road], remarks: Remarks
) -> Iterator[tuple[_End | None, _End | None]]:
    for k, section in enumerate(road.sections):
        for stretches in section.values():
            yield from ((_End(a, -1), _End(b, 0)) for a, b in itertools.pairwise(stretches))
        for tag, side in _SIDES.items():
            beyond, link = k + 1 if side else k - 1, road.element.find(f"link/{tag}")
            if 0 <= beyond < len(road.sections):
                other, its_section, its_side = road, beyond, -1 - side
            elif link is None or link.get("elementType") == "junction":
                continue
            elif link.get("elementId") in roads:
                other, its_section = roads[link.get("elementId")], _contact(link)
                its_side = its_section
            else:
                named = f"{road.id} (names {link.get('elementId')})"
                remarks.add(OpenDriveRemark.ABSENT_ROAD, named, elements="roads")
                continue
            for i in section:
                for target in road.lanes[k][i].xpath(f"link/{tag}/@id"):
                    yield _end(road, k, i, side), _end(other, its_section, target, its_side)


def _through(
    connection: Any, roads: Mapping[str, Road], remarks: Remarks
) -> Iterator[tuple[_End | None, _End | None]]:
    junction = connection.getparent().get("id")
    incoming = roads.get(connection.get("incomingRoad"))
    onward = roads.get(connection.get("connectingRoad") or connection.get("linkedRoad"))
    if not incoming or not onward:
        remarks.add(OpenDriveRemark.ABSENT_ROAD, junction, elements="junctions")
        return
    contact = _contact(connection)
    for link in connection.iterfind("laneLink"):
        if entered := _end(onward, contact, link.get("to"), contact):
            # Both ends of a road may be at one junction.
            place = entered.stretch.middle[contact]
            ends = filter(None, (_end(incoming, side, link.get("from"), side) for side in (0, -1)))
            gaps = {math.dist(end.stretch.middle[end.side, :2], place[:2]): end for end in ends}
            yield gaps[min(gaps)] if gaps else None, entered
