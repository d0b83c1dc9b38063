"""An OpenDRIVE map: its roads, and what stands on them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from lxml import etree

from evita_ros.core.geometry import Floats
from evita_ros.errors import InputError
from evita_ros.files.xml_reading import read_xml
from evita_ros.maps.draft import RoadSketch, SketchedControl, SketchedLane
from evita_ros.maps.opendrive.curves import UnusableError, number
from evita_ros.maps.opendrive.lanes import Road, Stretch
from evita_ros.maps.opendrive.links import successors
from evita_ros.maps.opendrive.signs import Sign, Signals
from evita_ros.maps.remarks import Remarks, listing

LONGEST_NETWORK = 1_000_000  # m of reference line
_LINE_REACH = 30.0  # m between a light or sign and its painted stop line
_HEADROOM = 3.0  # m


def sketch_opendrive(path: Path, remarks: Remarks) -> RoadSketch:
    root = _without_namespaces(read_xml(path, "OpenDRIVE"))
    _check(root, path)
    roads = _roads(root, remarks)
    stretches = [stretch for road in roads.values() for stretch in road.stretches]
    if not stretches:
        causes = [listing(one.text, one.elements) for one in remarks.all() if one.kind == "defect"]
        raise InputError("; ".join([f"{path}: no road has a lane for cars", *causes[:1]]))
    following = successors(root, roads, remarks)
    _remark_bridges(stretches, remarks)
    for tag in ("controller", "junction[priority]"):
        for element in root.iterfind(tag):
            what = "controllers of lights" if tag == "controller" else "priorities in the junctions"
            remarks.add("left_out", what, element.get("id"))
    lanes = {
        one.name: replace(one.lane, successors=tuple(sorted(set(following[one.name]))))
        for one in stretches
    }
    _carry_limits_into_junctions(lanes)
    return RoadSketch(
        source="OpenDRIVE",
        lanes=lanes,
        controls=_controls(roads.values(), remarks),
        crosswalks=dict(pair for road in roads.values() for pair in _crosswalks(road, remarks)),
        projection=_projection(root),
    )


def _carry_limits_into_junctions(lanes: dict[str, SketchedLane]) -> None:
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
            remarks.add("defect", "ids are used twice, and the first counts", f"road {name}")
            continue
        try:
            roads[name] = Road(element, list(signals.on(element)), remarks)
        except UnusableError as error:
            remarks.add("defect", f"roads left out for {error}", name)
    return roads


def _projection(root: Any) -> str:
    """With an offset, the file's x and y are not those of its projection."""
    text = (root.findtext("header/geoReference") or "").strip()
    return text if "+proj" in text and root.find("header/offset") is None else ""


def _point(road: Road, s: float, t: float) -> Floats:
    return np.asarray(road.line.points(np.array([s]), np.array([t]))[0])


def _controls(roads: Iterable[Road], remarks: Remarks) -> dict[str, SketchedControl]:
    controls: dict[str, SketchedControl] = {}
    stops: dict[str, dict[str, Floats | None]] = defaultdict(dict)
    for road in roads:
        for sign in road.signs:
            if sign.meaning not in ("light", "stop_sign", "yield_sign"):
                continue
            stops[sign.name] |= _stops(road, sign)
            if not sign.is_reference or sign.name not in controls:
                controls[sign.name] = SketchedControl(
                    kind=sign.meaning,
                    position=_point(road, sign.s, sign.t),
                    stops=stops[sign.name],
                    turns=sign.turns,
                )
    for name in (name for name in controls if not stops[name]):
        remarks.add("left_out", "lights and signs that hold no car", name)
    return {name: control for name, control in controls.items() if control.stops}


def _stops(road: Road, sign: Sign) -> Mapping[str, Floats]:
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
            stops[one.name] = np.array(on_lane.coords[0])
    return stops


def _crosswalks(road: Road, remarks: Remarks) -> Iterator[tuple[str, tuple[Floats, Floats]]]:
    for element in road.element.iterfind("objects/object"):
        name, kind = element.get("id", ""), element.get("type") or "none"
        if kind != "crosswalk":
            remarks.add("left_out", f"objects of the type {kind}", name)
            continue
        try:
            box = shapely.MultiPoint(_corners(road, element)).minimum_rotated_rectangle
            if box.area < 1:
                raise UnusableError("lack of an area")
        except UnusableError as error:
            remarks.add("flaw", f"crosswalks left out for {error}", name)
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
            text = "lanes pass over others, but the simulation is flat, so vehicles there can meet"
            remarks.add("defect", text, stretches[i].name)
