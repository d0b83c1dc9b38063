"""An OpenDRIVE map: its roads, and what stands on them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from lxml import etree

from apollo_bridge.mapmodel.model import Control, ElementId, Lane, MapModel, Stop
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.errors import InputError
from evita_ros.maps.assembly import assembled, stop_at
from evita_ros.maps.formats import read_root
from evita_ros.maps.opendrive.curves import UnusableError, number
from evita_ros.maps.opendrive.lanes import Road, Stretch
from evita_ros.maps.opendrive.links import successors
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from evita_ros.maps.opendrive.signs import Sign, Signals
from evita_ros.maps.remarks import MapRemark, listing

LONGEST_NETWORK = 1_000_000  # m of reference line
_LINE_REACH = 30.0  # m between a light or sign and its painted stop line
_HEADROOM = 3.0  # m


def read_model(path: Path, remarks: Remarks) -> MapModel:
    root = _without_namespaces(read_root(path, "OpenDRIVE"))
    _check(root, path)
    roads = _roads(root, remarks)
    stretches = [stretch for road in roads.values() for stretch in road.stretches]
    if not stretches:
        causes = [listing(one.text, one.elements) for one in remarks.all() if one.kind == "defect"]
        raise InputError("; ".join([f"{path}: no road has a lane for cars", *causes[:1]]))
    following = successors(root, roads, remarks)
    _remark_bridges(stretches, remarks)
    for controller in root.iterfind("controller"):
        remarks.add(OpenDriveRemark.CONTROLLER, controller.get("id"))
    for junction in root.iterfind("junction[priority]"):
        remarks.add(OpenDriveRemark.PRIORITY, junction.get("id"))
    lanes = {
        one.name: replace(one.lane, successors=tuple(sorted(set(following[one.name]))))
        for one in stretches
    }
    _carry_limits_into_junctions(lanes)
    return assembled(
        lanes,
        remarks,
        controls=_controls(roads.values(), remarks),
        crosswalks=dict(pair for road in roads.values() for pair in _crosswalks(road, remarks)),
        projection=_projection(root),
    )


def _carry_limits_into_junctions(lanes: dict[str, Lane]) -> None:
    """Editors give a junction's roads no limit. The lowest that leads in holds there."""
    limited = (lane for lane in lanes.values() if lane.speed_limit)
    waiting = sorted(limited, key=lambda lane: -(lane.speed_limit or 0))
    while waiting:
        lane = waiting.pop()
        for name in lane.successors:
            if lanes[name].junction and lanes[name].speed_limit is None:
                lanes[name] = replace(lanes[name], speed_limit=lane.speed_limit)
                waiting.append(lanes[name])


def _without_namespaces(root: Any) -> Any:
    for element in root.iter(etree.Element):
        element.tag = etree.QName(element).localname
    return root


def _check(root: Any, path: Path) -> None:
    if root.find("road/lanes/laneSection/boundaries") is not None:
        raise InputError(f"{path}: Apollo's own kind of OpenDRIVE is not read; name base_map.bin")
    total = sum(_stated_length(piece) for piece in root.iterfind("road/planView/geometry"))
    if total > LONGEST_NETWORK:
        raise InputError(
            f"{path} has {total / 1000:,.0f} km of road, and the limit is "
            f"{LONGEST_NETWORK // 1000:,} km; cut out the part that you test on"
        )


def _stated_length(piece: Any) -> float:
    """With any gap before it, which would be sampled too."""
    try:
        before = next(piece.itersiblings("geometry", preceding=True), None)
        reached = 0.0 if before is None else number(before, "s", 0.0) + number(before, "length")
        return abs(number(piece, "length")) + abs(number(piece, "s", 0.0) - reached)
    except UnusableError:  # its road is left out
        return 0.0


def _roads(root: Any, remarks: Remarks) -> dict[str, Road]:
    roads, signals = {}, Signals(root, remarks)
    for element in root.iterfind("road"):
        if (name := element.get("id", "")) in roads:
            remarks.add(MapRemark.DUPLICATE_ID, f"road {name}")
            continue
        try:
            roads[name] = Road(element, list(signals.on(element)), remarks)
        except UnusableError as error:
            remarks.add(OpenDriveRemark.UNUSABLE_ROAD, name, cause=str(error))
    return roads


def _projection(root: Any) -> str:
    """With an offset, the file's x and y are not those of its projection."""
    text = (root.findtext("header/geoReference") or "").strip()
    return text if "+proj" in text and root.find("header/offset") is None else ""


def _point(road: Road, s: float, t: float) -> Floats:
    return np.asarray(road.line.points(np.array([s]), np.array([t]))[0])


def _controls(roads: Iterable[Road], remarks: Remarks) -> dict[ElementId, Control]:
    controls: dict[ElementId, Control] = {}
    stops: dict[ElementId, dict[str, Stop]] = defaultdict(dict)
    for road in roads:
        for sign in road.signs:
            if sign.meaning not in ("signal", "stop_sign", "yield_sign"):
                continue
            element: ElementId = sign.meaning, sign.name
            stops[element] |= _stops(road, sign)
            if not sign.is_reference or element not in controls:
                position = _point(road, sign.s, sign.t)
                controls[element] = Control(position=position, stops=(), turns=sign.turns)
    for _, name in (element for element in controls if not stops[element]):
        remarks.add(OpenDriveRemark.IDLE_CONTROL, name)
    return {
        element: replace(control, stops=tuple(stops[element].values()))
        for element, control in controls.items()
        if stops[element]
    }


def _stops(road: Road, sign: Sign) -> Mapping[str, Stop]:
    """At the painted line, if one is near."""
    stops, held = {}, set()
    for one in road.stretches:
        lines = (
            line.s
            for line in road.signs
            if line.meaning == "stop_line"
            and line.holds(one.id, one.is_forward)
            and abs(line.s - sign.s) < _LINE_REACH
        )
        s = min(lines, key=lambda s: abs(s - sign.s), default=sign.s)
        s = min(max(s, 0.0), road.line.length)
        if one.id not in held and one.start <= s <= one.end and sign.holds(one.id, one.is_forward):
            held.add(one.id)
            middle = shapely.LineString(one.middle[:, :2])
            on_lane = middle.interpolate(middle.project(shapely.Point(_point(road, s, 0.0))))
            stops[one.name] = stop_at(one.name, one.lane, np.array(on_lane.coords[0]))
    return stops


def _crosswalks(road: Road, remarks: Remarks) -> Iterator[tuple[str, tuple[Floats, Floats]]]:
    for element in road.element.iterfind("objects/object"):
        name, kind = element.get("id", ""), element.get("type") or "none"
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
        return [_point(road, number(one, "s"), number(one, "t")) for one in on_road]
    local = [complex(number(one, "u"), number(one, "v")) for one in element.iter("cornerLocal")]
    if not local:
        u, v = number(element, "length") / 2, number(element, "width") / 2
        local = [complex(u, v), complex(u, -v), complex(-u, -v), complex(-u, v)]
    s = number(element, "s")
    heading = road.line.pose(np.array([s]))[2, 0] + number(element, "hdg", 0.0)
    origin = _point(road, s, number(element, "t"))
    turned = np.array(local) * np.exp(1j * heading)
    return list(origin + np.column_stack([turned.real, turned.imag]))


def _remark_bridges(stretches: list[Stretch], remarks: Remarks) -> None:
    middles = np.array([shapely.LineString(one.middle) for one in stretches])
    for i, k in shapely.STRtree(middles).query(middles, predicate="crosses").T:
        place = shapely.Point(shapely.get_coordinates(middles[i] & middles[k])[0])
        upper, lower = (line.interpolate(line.project(place)).z for line in middles[[i, k]])
        if upper - lower > _HEADROOM:
            remarks.add(OpenDriveRemark.BRIDGE, stretches[i].name)
