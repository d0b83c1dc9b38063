"""Write a map's lanes, links, limits, lights and signs as OpenDRIVE 1.7."""

import functools
import math
from collections import defaultdict
from pathlib import PurePath
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import shapely
from lxml import etree

from evita_ros.core.geometry import Floats, to_local
from evita_ros.core.road import Lane, RoadMap
from evita_ros.export.opendrive_roads import Carriageway, carriageways
from evita_ros.files.xml_tree import add, document

_SIGNALS = {
    "light": {"dynamic": "yes", "country": "OpenDRIVE", "type": "1000001", "width": 0.3},
    "stop_sign": {"dynamic": "no", "country": "DE", "type": "206", "width": 0.9},
    "yield_sign": {"dynamic": "no", "country": "DE", "type": "205", "width": 0.9},
}
_WIDTH_TOLERANCE = 0.01  # m


class _Slot(NamedTuple):
    """Where a lane of ours is, by OpenDRIVE's ids."""

    road: int
    lane: int


class _Links:
    """Two roads that only lead to each other are linked; all else meets in a direct junction."""

    def __init__(self, road: RoadMap, ways: dict[int, Carriageway]) -> None:
        self.slots = {
            lane.id: _Slot(number, -k)
            for number, way in ways.items()
            for k, lane in enumerate(way.lanes, 1)
        }
        self.of_roads: dict[tuple[int, str], dict[str, object]] = {}
        self.of_lanes: dict[tuple[_Slot, str], int] = {}
        self.junctions: dict[int, dict[tuple[int, int], list[tuple[int, int]]]] = {}
        steps = [
            (self.slots[lane.id], self.slots[after])
            for lane in road.lanes.values()
            for after in dict.fromkeys(lane.successors)
        ]
        ends = nx.utils.UnionFind()
        for before, after in steps:
            ends.union((before.road, "successor"), (after.road, "predecessor"))
        joints = defaultdict(list)
        for step in sorted(steps):
            joints[ends[step[0].road, "successor"]].append(step)
        for joint in joints.values():
            sides = list(zip(*joint, strict=True))
            if all(len(set(s)) == len(s) and len({slot.road for slot in s}) == 1 for s in sides):
                self._link(joint)
            else:
                self._join(joint, len(ways) + len(self.junctions) + 1)

    def _link(self, steps: list[tuple[_Slot, _Slot]]) -> None:
        for before, after in steps:
            for own, side, other, contact in (
                (before, "successor", after, "start"),
                (after, "predecessor", before, "end"),
            ):
                link = {"elementType": "road", "elementId": other.road, "contactPoint": contact}
                self.of_roads[own.road, side], self.of_lanes[own, side] = link, other.lane

    def _join(self, steps: list[tuple[_Slot, _Slot]], junction: int) -> None:
        connections = self.junctions[junction] = defaultdict(list)
        link = {"elementType": "junction", "elementId": junction}
        for before, after in steps:
            connections[before.road, after.road].append((before.lane, after.lane))
            self.of_roads[before.road, "successor"] = link
            self.of_roads[after.road, "predecessor"] = link


@functools.lru_cache(maxsize=1)
def opendrive_file(road: RoadMap) -> bytes:
    """In the map's own x and y. A light or sign keeps its id, and a road is named by its lanes."""
    root = etree.Element("OpenDRIVE")
    add(root, "header", revMajor=1, revMinor=7, name=PurePath(road.name).name, vendor="evita_ros")
    ways = dict(enumerate(carriageways(road), 1))
    links, placed = _Links(road, ways), set[int]()
    for number, way in ways.items():
        name = "lanes " + " ".join(str(lane.id) for lane in way.lanes)
        element = add(root, "road", id=number, name=name, length=way.stations[-1], junction=-1)
        link = add(element, "link")
        for side in ("predecessor", "successor"):
            if target := links.of_roads.get((number, side)):
                add(link, side, **target)
        _add_plan_view(add(element, "planView"), way)
        _add_lanes(add(element, "lanes"), way, links)
        _add_signals(element, way, placed)
    for number, connections in links.junctions.items():
        junction = add(root, "junction", id=number, type="direct")
        for k, ((before, after), lanes) in enumerate(connections.items()):
            ends = {"incomingRoad": before, "linkedRoad": after, "contactPoint": "start"}
            connection = add(junction, "connection", id=k, **ends)
            for pair in lanes:
                add(connection, "laneLink", **dict(zip(("from", "to"), pair, strict=True)))
    return document(root)


def _add_plan_view(view: Any, way: Carriageway) -> None:
    for k, length in enumerate(np.diff(way.stations)):
        *powers, (x, y) = way.spline.c[:, k]
        heading = math.atan2(powers[-1][1], powers[-1][0])
        (du, dv), (cu, cv), (bu, bv) = (to_local(u, v, heading) for u, v in powers)
        piece = add(view, "geometry", s=way.stations[k], x=x, y=y, hdg=heading, length=length)
        along, left = {"aU": 0, "bU": bu, "cU": cu, "dU": du}, {"aV": 0, "bV": bv, "cV": cv}
        add(piece, "paramPoly3", **along, **left, dV=dv, pRange="normalized")


def _add_ramps(parent: Any, tag: str, key: str, stations: Floats, values: Floats) -> None:
    """`values` as straight pieces, each with its start under `key`."""
    line = shapely.LineString(np.column_stack([stations, values])).simplify(_WIDTH_TOLERANCE)
    kept = shapely.get_coordinates(line)
    for (s, value), (run, rise) in zip(kept, np.diff(kept, axis=0), strict=False):
        add(parent, tag, **{key: s}, a=value, b=rise / run if run else 0, c=0, d=0)


def _add_lanes(parent: Any, way: Carriageway, links: _Links) -> None:
    _add_ramps(parent, "laneOffset", "s", way.stations, way.borders[0])
    section = add(parent, "laneSection", s=0)
    _add_mark(add(section, "center/lane", id=0, type="none"), way.lanes[0], way.lanes[0].left)
    right = add(section, "right")
    for lane, widths in zip(way.lanes, -np.diff(way.borders, axis=0), strict=True):
        slot = links.slots[lane.id]
        element = add(right, "lane", id=slot.lane, type="driving")
        link = add(element, "link")
        for side in ("predecessor", "successor"):
            if other := links.of_lanes.get((slot, side)):
                add(link, side, id=other)
        _add_ramps(element, "width", "sOffset", way.stations, widths)
        _add_mark(element, lane, lane.right)
        if lane.speed_limit:
            add(element, "speed", sOffset=0, max=lane.speed_limit, unit="m/s")


def _add_mark(parent: Any, lane: Lane, neighbour: int | None) -> None:
    kind = "none" if lane.is_in_junction else "solid" if neighbour is None else "broken"
    change = "none" if neighbour is None else "both"
    add(parent, "roadMark", sOffset=0, type=kind, color="standard", width=0.12, laneChange=change)


def _add_signals(parent: Any, way: Carriageway, placed: set[int]) -> None:
    """A signal stands by the first road that it holds, and its other roads refer to it."""
    held = defaultdict(list)
    for k, lane in enumerate(way.lanes, 1):
        for line in lane.stop_lines:
            held[line.id].append((-k, lane, line))
    signals = add(parent, "signals")
    for number in sorted(held, key=placed.__contains__):  # the XSD wants references last
        _, lane, line = held[number][0]
        s = way.station_of(*lane.point_at(line.position.s))
        beside = float(np.interp(s, way.stations, way.borders[-1])) - 0.5
        place = {"id": number, "s": s, "t": beside, "orientation": "+"}
        if number in placed:
            signal = add(signals, "signalReference", **place)
        else:
            looks = {"subtype": -1, "zOffset": 2.2, "height": 0.9, **_SIGNALS[line.kind]}
            signal = add(signals, "signal", name=line.kind, **place, **looks)
        placed.add(number)
        for k in dict.fromkeys(k for k, _, _ in held[number]):
            add(signal, "validity", fromLane=k, toLane=k)
