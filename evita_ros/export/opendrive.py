"""Write a map's lanes, heights, links, limits, lights and signs as OpenDRIVE 1.7."""

import functools
import math
from collections import defaultdict
from pathlib import PurePath
from typing import Any

import numpy as np
import shapely
from lxml import etree

from evita_ros.core.geometry import Floats, to_local
from evita_ros.core.road import LEFT, RIGHT, Lane, RoadMap
from evita_ros.export.opendrive_links import Connection, Links, road_link
from evita_ros.export.opendrive_roads import Carriageway, carriageways
from evita_ros.files.xml_tree import add, document

_RULES = {LEFT: "LHT", RIGHT: "RHT"}
_SIGNALS = {
    "light": {"dynamic": "yes", "country": "OpenDRIVE", "type": "1000001", "width": 0.3},
    "stop_sign": {"dynamic": "no", "country": "DE", "type": "206", "width": 0.9},
    "yield_sign": {"dynamic": "no", "country": "DE", "type": "205", "width": 0.9},
}
_TOLERANCE = 0.01  # m of a width or a height
_CONNECTION = 0.01  # m; lanes meet with no room between them
_ROLL_TOLERANCE = 0.002  # rad


@functools.lru_cache(maxsize=1)
def opendrive_file(road: RoadMap) -> bytes:
    """In the map's own x and y. A light or sign keeps its id, and a road is named by its lanes."""
    root = etree.Element("OpenDRIVE")
    add(root, "header", revMajor=1, revMinor=7, name=PurePath(road.name).name, vendor="evita_ros")
    ways = dict(enumerate(carriageways(road), 1))
    links, placed = Links(road, ways), set[int]()
    for number, way in ways.items():
        name = "lanes " + " ".join(str(lane.id) for lane in way.lanes)
        element = add(root, "road", id=number, name=name, length=way.stations[-1], junction=-1)
        element.set("rule", _RULES[road.side])
        link = add(element, "link")
        for side in ("predecessor", "successor"):
            if target := links.of_roads.get((number, side)):
                add(link, side, **target)
        _add_plan_view(add(element, "planView"), way)
        if road.has_heights:
            _add_heights(element, way)
        _add_lanes(add(element, "lanes"), way, links, road.side)
        _add_signals(element, way, links, placed)
    for number, connections in links.junctions.items():
        for one in connections:
            _add_connecting_road(root, number, one, ways[one.after.road], road.side)
    for number, connections in links.junctions.items():
        junction = add(root, "junction", id=number)
        for k, (before, _, through) in enumerate(connections):
            ends = {"incomingRoad": before.road, "connectingRoad": through, "contactPoint": "start"}
            lanes = {"from": before.lane, "to": road.side}
            add(add(junction, "connection", id=k, **ends), "laneLink", **lanes)
    return document(root)


def _add_connecting_road(
    root: Any, junction: int, connection: Connection, onward: Carriageway, side: int
) -> None:
    """A sliver at the start of the lane that it leads to. Its one lane's id is the `side`."""
    before, after, number = connection
    k = len(onward.lanes) - after.lane if side == LEFT else -after.lane - 1
    left, right = onward.borders[k : k + 2, 0]
    road = add(root, "road", id=number, length=_CONNECTION, junction=junction, rule=_RULES[side])
    link = add(road, "link")
    add(link, "predecessor", **road_link(before.road, "end"))
    add(link, "successor", **road_link(after.road, "start"))
    (x, y), (dx, dy) = onward.spline(0), onward.spline(0, 1)
    piece = add(
        road, "planView/geometry", s=0, x=x, y=y, hdg=math.atan2(dy, dx), length=_CONNECTION
    )
    add(piece, "line")
    level = {"b": 0, "c": 0, "d": 0}
    add(road, "elevationProfile/elevation", s=0, a=onward.lanes[k].height_at(0.0), **level)
    lanes = add(road, "lanes")
    add(lanes, "laneOffset", s=0, a=right if side == LEFT else left, **level)
    lane = add(_add_section(lanes, side)[1], "lane", id=side, type="driving")
    link = add(lane, "link")
    add(link, "predecessor", id=before.lane)
    add(link, "successor", id=after.lane)
    add(lane, "width", sOffset=0, a=left - right, **level)


def _add_section(lanes: Any, side: int) -> tuple[Any, Any]:
    """Returns its centre lane, and the group for the lanes of the `side`."""
    section = add(lanes, "laneSection", s=0)
    left = add(section, "left") if side == LEFT else None
    centre = add(section, "center/lane", id=0, type="none")
    return centre, add(section, "right") if left is None else left


def _add_plan_view(view: Any, way: Carriageway) -> None:
    for k, length in enumerate(np.diff(way.stations)):
        *powers, (x, y) = way.spline.c[:, k]
        heading = math.atan2(powers[-1][1], powers[-1][0])
        (du, dv), (cu, cv), (bu, bv) = (to_local(u, v, heading) for u, v in powers)
        piece = add(view, "geometry", s=way.stations[k], x=x, y=y, hdg=heading, length=length)
        along, left = {"aU": 0, "bU": bu, "cU": cu, "dU": du}, {"aV": 0, "bV": bv, "cV": cv}
        add(piece, "paramPoly3", **along, **left, dV=dv, pRange="normalized")


def _add_ramps(
    parent: Any, tag: str, key: str, stations: Floats, values: Floats, tolerance: float = _TOLERANCE
) -> None:
    """`values` as straight pieces, each with its start under `key`."""
    line = shapely.LineString(np.column_stack([stations, values])).simplify(tolerance)
    kept = shapely.get_coordinates(line)
    for (s, value), (run, rise) in zip(kept, np.diff(kept, axis=0), strict=False):
        add(parent, tag, **{key: s}, a=value, b=rise / run if run else 0, c=0, d=0)


def _add_heights(road: Any, way: Carriageway) -> None:
    _add_ramps(add(road, "elevationProfile"), "elevation", "s", way.stations, way.heights)
    if np.abs(way.rolls).max() > _ROLL_TOLERANCE:
        profile = add(road, "lateralProfile")
        _add_ramps(profile, "superelevation", "s", way.stations, way.rolls, _ROLL_TOLERANCE)


def _add_lanes(parent: Any, way: Carriageway, links: Links, side: int) -> None:
    """They lie on the `side` to which traffic keeps, so that they run as `s` does."""
    innermost = -1 if side == LEFT else 0
    _add_ramps(parent, "laneOffset", "s", way.stations, way.borders[innermost])
    centre, group = _add_section(parent, side)
    _add_mark(centre, way.lanes[innermost], way.lanes[innermost].neighbour(-side))
    for lane, widths in zip(way.lanes, -np.diff(way.borders, axis=0), strict=True):
        slot = links.slots[lane.id]
        element = add(group, "lane", id=slot.lane, type="driving")
        link = add(element, "link")
        for end in ("predecessor", "successor"):
            if other := links.of_lanes.get((slot, end)):
                add(link, end, id=other)
        _add_ramps(element, "width", "sOffset", way.stations, widths)
        _add_mark(element, lane, lane.neighbour(side))
        if lane.speed_limit:
            add(element, "speed", sOffset=0, max=lane.speed_limit, unit="m/s")


def _add_mark(parent: Any, lane: Lane, neighbour: int | None) -> None:
    kind = "none" if lane.is_in_junction else "solid" if neighbour is None else "broken"
    change = "none" if neighbour is None else "both"
    add(parent, "roadMark", sOffset=0, type=kind, color="standard", width=0.12, laneChange=change)


def _add_signals(parent: Any, way: Carriageway, links: Links, placed: set[int]) -> None:
    """A signal stands by the first road that it holds, and its other roads refer to it."""
    held = defaultdict(list)
    for lane in way.lanes:
        for line in lane.stop_lines:
            held[line.id].append((links.slots[lane.id].lane, lane, line))
    signals = add(parent, "signals")
    for number in sorted(held, key=placed.__contains__):  # the XSD wants references last
        slot, lane, line = held[number][0]
        s = way.station_of(*lane.point_at(line.position.s))
        kerb = way.borders[0] + 0.5 if slot > 0 else way.borders[-1] - 0.5
        beside = float(np.interp(s, way.stations, kerb))
        place = {"id": number, "s": s, "t": beside, "orientation": "+"}
        if number in placed:
            signal = add(signals, "signalReference", **place)
        else:
            looks = {"subtype": -1, "zOffset": 2.2, "height": 0.9, **_SIGNALS[line.kind]}
            signal = add(signals, "signal", name=line.kind, **place, **looks)
        placed.add(number)
        for k in dict.fromkeys(k for k, _, _ in held[number]):
            add(signal, "validity", fromLane=k, toLane=k)
