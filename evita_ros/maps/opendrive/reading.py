"""An OpenDRIVE map: its roads, and what stands on them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lxml import etree

from apollo_bridge.mapmodel.model import ElementId, Lane, MapModel
from apollo_bridge.mapmodel.remarks import Point, Remarks
from evita_ros.errors import InputError
from evita_ros.maps.assembly import assembled
from evita_ros.maps.formats import read_root
from evita_ros.maps.opendrive.controls import controls_of
from evita_ros.maps.opendrive.curves import UnusableError, number
from evita_ros.maps.opendrive.lanes import Road
from evita_ros.maps.opendrive.limits import SignedLimits, carry_limits_into_junctions
from evita_ros.maps.opendrive.links import successors
from evita_ros.maps.opendrive.objects import crosswalks_of
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from evita_ros.maps.opendrive.signs import Signals
from evita_ros.maps.opendrive.usage import stated_side
from evita_ros.maps.remarks import MapRemark, listing

LONGEST_NETWORK = 1_000_000  # m of reference line
_SHORT_ROAD = 30.0  # m; its start can stand for all of it


def read_model(path: Path, remarks: Remarks) -> MapModel:
    root = _without_namespaces(read_root(path, "OpenDRIVE"))
    _check(root, path)
    roads = _roads(root, remarks)
    if not any("car" in one.lane.users for road in roads.values() for one in road.stretches):
        causes = [listing(one.text, one.elements) for one in remarks.all() if one.kind == "loss"]
        raise InputError("; ".join([f"{path}: no road has a lane for cars", *causes[:1]]))
    for controller in root.iterfind("controller"):
        remarks.add(OpenDriveRemark.CONTROLLER, controller.get("id"))
    for junction in root.iterfind("junction[priority]"):
        remarks.add(OpenDriveRemark.PRIORITY, junction.get("id"))
    lanes = _linked_lanes(root, roads, remarks)
    controls, first_controls = controls_of(roads.values(), lanes, remarks)
    return assembled(
        lanes,
        remarks,
        controls=controls,
        crosswalks=dict(pair for road in roads.values() for pair in crosswalks_of(road, remarks)),
        projection=_projection(root),
        side=stated_side(root),
        numbered_last=_later_lanes_and_junctions(roads) | (controls.keys() - first_controls),
    )


def _linked_lanes(root: Any, roads: dict[str, Road], remarks: Remarks) -> dict[str, Lane]:
    """Cuts the `roads` anew where a limit that came from another ends."""
    following = successors(root, roads, remarks)
    signed = SignedLimits(roads, following)
    if ends := signed.ends():
        for name, cuts in ends.items():
            roads[name] = Road(roads[name].element, roads[name].signs, remarks, cuts)
        following = successors(root, roads, Remarks())
        signed = SignedLimits(roads, following)
    lanes = {
        one.name: replace(one.lane, successors=tuple(sorted(set(following[one.name]))))
        for road in roads.values()
        for one in road.stretches
    }
    lanes |= {name: replace(lanes[name], speed_limit=limit) for name, limit in signed.limits()}
    carry_limits_into_junctions(lanes)
    return lanes


def _later_lanes_and_junctions(roads: Mapping[str, Road]) -> set[ElementId]:
    """Those that 0.1.0 did not read."""
    elements: dict[bool, set[ElementId]] = {True: set(), False: set()}
    for one in (one for road in roads.values() for one in road.stretches):
        elements[one.is_numbered_first] |= {
            ("lane", one.name),
            ("junction", one.lane.junction or ""),
        }
    return elements[False] - elements[True]


def _without_namespaces(root: Any) -> Any:
    for element in root.iter(etree.Element):
        if element.tag.startswith("{"):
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
            remarks.add(OpenDriveRemark.UNUSABLE_ROAD, name, _place(element), cause=str(error))
    return roads


def _place(road: Any) -> Point | None:
    piece = road.find("planView/geometry")
    try:
        if piece is not None and number(road, "length") < _SHORT_ROAD:
            return number(piece, "x"), number(piece, "y")
    except UnusableError:
        pass
    return None


def _projection(root: Any) -> str:
    """With an offset, the file's x and y are not those of its projection."""
    text = (root.findtext("header/geoReference") or "").strip()
    return text if "+proj" in text and root.find("header/offset") is None else ""
