"""A Lanelet2 map, as Autoware and the Lanelet2 library have it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from apollo_bridge.mapmodel.countries import side_in
from apollo_bridge.mapmodel.model import ElementId, Lane, MapModel, Side
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.extras import require
from evita_ros.maps.assembly import assembled
from evita_ros.maps.lanelet2.bounds import Bounds, bounds_of, is_pieced, paired
from evita_ros.maps.lanelet2.elements import Lanelet2Remark, OsmFile, Relation, read_osm
from evita_ros.maps.lanelet2.rules import Regulations
from evita_ros.maps.two_way import drawn_name

if TYPE_CHECKING:
    from evita_ros.maps.lanelet2.network import Network

_ROADS = ("", "road", "highway", "play_street", "exit")
# Lanelet2's other subtypes and Autoware's, in CommonRoad's words.
_USES = {
    "bus_lane": "busLane",
    "bicycle_lane": "bicycleLane",
    "walkway": "sidewalk",
    "shared_walkway": "sidewalk",
    "pedestrian_lane": "sidewalk",
    "stairs": "sidewalk",
    "crosswalk": "crosswalk",
    "road_shoulder": "shoulder",
    "emergency_lane": "shoulder",
    "parking": "parking",
    "rail": "restricted",
}


def read_model(path: Path, remarks: Remarks) -> MapModel:
    require("lanelet2", f"{path}, a Lanelet2 map,")
    from evita_ros.maps.lanelet2.network import Network

    file = read_osm(path, remarks)
    bounds = _bounds(file, remarks)
    network = Network(file, bounds, remarks)
    lanes = {name: _lane(name, file, network, remarks) for name in network.lanes}
    if not any(lane.heights is not None and lane.heights.any() for lane in lanes.values()):
        lanes = {name: replace(lane, heights=None) for name, lane in lanes.items()}
    crosswalks = {name: paired(*bounds[name].ways())[:2] for name in bounds if name not in lanes}
    for_cars = {name: lane for name, lane in lanes.items() if name in network.for_cars}
    regulations = Regulations(file, for_cars, remarks)
    for name in regulations.with_priority:
        lanes[name] = replace(lanes[name], has_priority=True)
    for name, is_allowed in regulations.turn_on_red.items():
        lanes[name] = replace(lanes[name], turn_on_red=is_allowed)
    return assembled(
        lanes,
        remarks,
        controls=regulations.controls,
        crosswalks=crosswalks,
        projection=file.projection,
        side=_side(file),
        numbered_last=_newly_read(file, lanes, regulations.held),
    )


def _bounds(file: OsmFile, remarks: Remarks) -> dict[str, Bounds]:
    bounds = {}
    for name, lanelet in file.lanelets.items():
        if found := bounds_of(lanelet):
            bounds[name] = found
        elif lanelet.subtype in _USES and lanelet.subtype != "crosswalk":
            remarks.add(Lanelet2Remark.NO_BOUNDS_NO_CARS, name, subtype=lanelet.subtype)
        else:
            places = (way.points.mean(axis=0) for ways in lanelet.ways.values() for way in ways)
            remarks.add(Lanelet2Remark.NO_BOUNDS, name, at=next(places, None))
    return bounds


def _lane(name: str, file: OsmFile, network: "Network", remarks: Remarks) -> Lane:
    lanelet, is_for_cars = file.lanelets[drawn_name(name)], name in network.for_cars
    left, right, heights = paired(*network.ways(name))
    is_known = lanelet.subtype in (*_ROADS, *_USES)
    if not is_known and not any(key.startswith("participant") for key in lanelet.tags):
        at = left.mean(axis=0)
        remarks.add(Lanelet2Remark.UNKNOWN_SUBTYPE, name, at=at, subtype=lanelet.subtype)
    return Lane(
        left=left,
        right=right,
        heights=heights,
        successors=network.successors(name),
        left_neighbour=network.neighbour(name, "left"),
        right_neighbour=network.neighbour(name, "right"),
        use="unknown" if is_for_cars else _USES.get(lanelet.subtype, "restricted"),
        users=network.users(name),
        users_against=network.users_against(name),
        speed_limit=network.speed_limit(name),
        junction=_junction(lanelet) if is_for_cars else None,
    )


def _junction(lanelet: Relation) -> str | None:
    """Autoware's tags. Without them, lanes that cross still make a junction."""
    return lanelet.tags.get("intersection_area") or (
        "" if "turn_direction" in lanelet.tags else None
    )


def _side(file: OsmFile) -> Side | None:
    """Only the left is believed, as `region=de` is copied from examples into maps of anywhere."""
    regions = {one.tags["region"] for one in file.lanelets.values() if "region" in one.tags}
    return "left" if {side_in(one.partition("-")[0]) for one in regions} == {"left"} else None


def _newly_read(
    file: OsmFile, lanes: Mapping[str, Lane], held: Mapping[ElementId, list[str]]
) -> set[ElementId]:
    """0.1.0 read no bound of several ways, and no lane that is not for cars."""
    pieced = {name for name, lanelet in file.lanelets.items() if is_pieced(lanelet)}
    old = {k for k, lane in lanes.items() if "car" in lane.users and drawn_name(k) not in pieced}
    junctions = {lane.junction for lane in lanes.values()} - {lanes[k].junction for k in old}
    new: set[ElementId] = {("lane", name) for name in lanes.keys() - old}
    new.update(("crosswalk", name) for name in pieced)
    new.update(("junction", name) for name in junctions if name)
    return new | {element for element, names in held.items() if old.isdisjoint(names)}
