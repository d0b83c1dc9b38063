"""The objects on an OpenDRIVE road. Of these, only crosswalks bear on the traffic."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.maps.opendrive.curves import UnusableError, number
from evita_ros.maps.opendrive.lanes import Road
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from evita_ros.maps.remarks import MapRemark

_SPEED_SIGN = re.compile(r"speed_[0-9]", re.IGNORECASE)  # as CARLA's towns name them


def crosswalks_of(road: Road, remarks: Remarks) -> Iterator[tuple[str, tuple[Floats, Floats]]]:
    for element in road.element.iterfind("objects/object"):
        name, kind = element.get("id", ""), element.get("type") or "none"
        if _SPEED_SIGN.match(element.get("name", "")):
            remarks.add(OpenDriveRemark.SPEED_OBJECT, name)
            continue
        if kind != "crosswalk":
            remarks.add(MapRemark.UNUSED_TYPE, name, elements="objects", type=kind)
            continue
        try:
            box = shapely.MultiPoint(_corners(road, element)).minimum_rotated_rectangle
            if box.area < 1:
                raise UnusableError("lack of an area")
        except UnusableError as error:
            remarks.add(OpenDriveRemark.UNUSABLE_CROSSWALK, name, cause=str(error))
            continue
        corners = np.array(shapely.geometry.polygon.orient(box).exterior.coords[:4])
        sides = np.linalg.norm(np.diff(corners[:3], axis=0), axis=1)
        a, b, c, d = np.roll(corners, -int(sides.argmax()), axis=0)
        yield f"{road.id}.{name}", (np.array([d, c]), np.array([a, b]))


def _corners(road: Road, element: Any) -> list[Floats]:
    if on_road := element.findall(".//cornerRoad"):
        return [road.point(number(one, "s"), number(one, "t")) for one in on_road]
    local = [complex(number(one, "u"), number(one, "v")) for one in element.iter("cornerLocal")]
    if not local:
        u, v = number(element, "length") / 2, number(element, "width") / 2
        local = [complex(u, v), complex(u, -v), complex(-u, -v), complex(-u, v)]
    s = number(element, "s")
    heading = road.line.pose(np.array([s]))[2, 0] + number(element, "hdg", 0.0)
    origin = road.point(s, number(element, "t"))
    turned = np.array(local) * np.exp(1j * heading)
    return list(origin + np.column_stack([turned.real, turned.imag]))
