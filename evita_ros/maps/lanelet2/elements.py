"""The points, ways and relations of a Lanelet2 file, in metres.

Lanelet2's own loader is not used, as it knows nothing of Autoware's `local_x` and `local_y`.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from apollo_bridge.mapmodel.remarks import RemarkCode, Remarks
from evita_ros.core.geometry import Floats
from evita_ros.errors import InputError
from evita_ros.maps.formats import read_root
from evita_ros.maps.remarks import MapRemark

_NULL_ISLAND = 1.0  # degrees; INTERACTION's maps, and others with no real place, lie around 0, 0
_FARTHEST = 1e8  # m

Point = tuple[float, float]
Tags = Mapping[str, str]


class Lanelet2Remark(RemarkCode):
    UNPLACED_POINT = "flaw", "points left out for lack of a usable position"
    BROKEN_WAY = "flaw", "ways left out for lack of a point"
    NO_BOUNDS = "loss", "lanelets left out for lack of a left and a right bound"
    NO_BOUNDS_NO_CARS = "flaw", "{subtype} lanelets left out for lack of a left and a right bound"
    UNKNOWN_SUBTYPE = "loss", "lanelets of the unknown subtype {subtype}, which nobody drives"
    UNNAMED_RULE = "loss", "lights and signs that no lanelet names, and that so hold nobody"
    UNKNOWN_SIGN = "loss", "rules with a sign of the type {type}, which is not understood"
    UNREADABLE_LIMIT = "loss", "lanelets have a speed limit that cannot be read"
    UNUSED_SUBTYPE = "left_out", "{elements} of the subtype {subtype}"
    ABSENT_RULE = "defect", "lanelets name an absent rule"
    DYNAMIC_RULE = "left_out", "rules that hold only at times"
    OVERRIDDEN_RULE = "left_out", "right_of_way rules that lights override"
    IDLE_RULE = "left_out", "{subtype} rules that hold no car"
    STRAY_STOP_LINE = (
        "flaw",
        "stop lines do not cross their lanelet, which stops at the junction's edge",
    )


@dataclass(frozen=True, slots=True, eq=False)
class Way:
    id: str
    nodes: tuple[str, ...]
    points: Floats
    heights: Floats
    tags: Mapping[str, str]

    def reversed(self) -> "Way":
        return Way(self.id, self.nodes[::-1], self.points[::-1], self.heights[::-1], self.tags)


@dataclass(frozen=True, slots=True, eq=False)
class Relation:
    """`ways` and `relations` are its members by role. Absent ways are not among them."""

    id: str
    tags: Mapping[str, str]
    ways: Mapping[str, list[Way]]
    relations: Mapping[str, list[str]]

    @property
    def subtype(self) -> str:
        return self.tags.get("subtype", "")


@dataclass(frozen=True, slots=True, kw_only=True)
class OsmFile:
    lanelets: Mapping[str, Relation]
    rules: Mapping[str, Relation]  # the regulatory elements
    projection: str


def read_osm(path: Path, remarks: Remarks) -> OsmFile:
    root = read_root(path, "osm")
    if not root.xpath("relation/tag[@k='type'][@v='lanelet']"):
        raise InputError(
            f"{path}: no relation is a lanelet. OpenStreetMap's own data has no lanes; "
            "CommonRoad's scenario designer makes a map of it"
        )
    points = dict(_elements(root, "node", remarks))
    tags = {name: _tags(node) for name, node in points.items()}
    places, projection = _places(points, tags, path, remarks)
    heights = _heights(places, tags)
    ways = {}
    for name, element in _elements(root, "way", remarks):
        nodes = tuple(element.xpath("nd/@ref", smart_strings=False))
        if nodes and all(node in places for node in nodes):
            plan, levels = (np.array([of[at] for at in nodes]) for of in (places, heights))
            ways[name] = Way(name, nodes, plan, levels, _tags(element))
        else:
            remarks.add(Lanelet2Remark.BROKEN_WAY, name)
    by_type: dict[str, dict[str, Relation]] = defaultdict(dict)
    for name, element in _elements(root, "relation", remarks):
        relation = _relation(name, element, ways)
        by_type[relation.tags.get("type", "")][name] = relation
    for area in by_type["multipolygon"].values():
        remarks.add(
            Lanelet2Remark.UNUSED_SUBTYPE, area.id, elements="areas", subtype=area.subtype or "none"
        )
    return OsmFile(
        lanelets=by_type["lanelet"], rules=by_type["regulatory_element"], projection=projection
    )


def _elements(root: Any, tag: str, remarks: Remarks) -> Iterator[tuple[str, Any]]:
    seen = set()
    for element in root.iterfind(tag):
        name = element.get("id", "")
        if element.get("action") == "delete":  # JOSM keeps what was deleted in the file
            continue
        if name in seen:
            remarks.add(MapRemark.DUPLICATE_ID, f"{tag} {name}")
        else:
            seen.add(name)
            yield name, element


def _tags(element: Any) -> dict[str, str]:
    return {tag.get("k", ""): tag.get("v", "").strip() for tag in element.iterfind("tag")}


def _relation(name: str, element: Any, ways: Mapping[str, Way]) -> Relation:
    own_ways, relations = defaultdict(list), defaultdict(list)
    for member in element.iterfind("member"):
        kind, role, ref = (member.get(key, "") for key in ("type", "role", "ref"))
        if kind == "way" and ref in ways:
            own_ways[role].append(ways[ref])
        elif kind == "relation":
            relations[role].append(ref)
    return Relation(name, _tags(element), own_ways, relations)


def _pair(first: str | None, second: str | None, bounds: Point) -> Point | None:
    try:
        pair = float(first or ""), float(second or "")
    except ValueError:
        return None
    return pair if abs(pair[0]) <= bounds[0] and abs(pair[1]) <= bounds[1] else None


def _heights(places: Mapping[str, Point], tags: Mapping[str, Tags]) -> dict[str, float]:
    """A node with no `ele` is at 0, as in the library, unless most have one: then it is a gap."""
    pairs = {name: _pair(tags[name].get("ele"), "0", (_FARTHEST, 0.0)) for name in places}
    known = {name: pair[0] for name, pair in pairs.items() if pair}
    if not len(places) / 2 < len(known) < len(places):
        return dict.fromkeys(places, 0.0) | known
    levels = list(known.values())
    index = shapely.STRtree(shapely.points([places[name] for name in known]))
    nearest = index.nearest(shapely.points(list(places.values())))
    return {name: levels[i] for name, i in zip(places, nearest, strict=True)} | known


def _places(
    nodes: Mapping[str, Any], tags: Mapping[str, Tags], path: Path, remarks: Remarks
) -> tuple[dict[str, Point], str]:
    """All in one frame: Autoware's local one, unless more points have a latitude."""
    local, on_earth = {}, {}
    for name, node in nodes.items():
        own = tags[name]
        if pair := _pair(own.get("local_x"), own.get("local_y"), (_FARTHEST, _FARTHEST)):
            local[name] = pair
        if pair := _pair(node.get("lat"), node.get("lon"), (90.0, 180.0)):
            on_earth[name] = pair
    if not local and not on_earth:
        raise InputError(f"{path}: no node has numbers for lat and lon, or for local_x and local_y")
    has_place = len(set(on_earth.values())) > 1  # local maps may give every point lat="0"
    is_local = bool(local) and (len(local) >= 0.9 * len(on_earth) or not has_place)
    places, projection = (local, "") if is_local else _projected(on_earth)
    for name in nodes:
        if name not in places:
            remarks.add(Lanelet2Remark.UNPLACED_POINT, name)
    return places, projection


def _projected(on_earth: Mapping[str, Point]) -> tuple[dict[str, Point], str]:
    from lanelet2.core import GPSPoint
    from lanelet2.io import Origin
    from lanelet2.projection import UtmProjector

    lat, lon = map(float, np.median(list(on_earth.values()), axis=0))
    if max(abs(lat), abs(lon)) < _NULL_ISLAND:
        projector, projection = UtmProjector(Origin(0.0, 0.0)), ""
    else:
        projector = UtmProjector(Origin(lat, lon), False, False)
        projection = _utm(lat, lon)
    places = {}
    for name, place in on_earth.items():
        try:
            point = projector.forward(GPSPoint(*place, 0.0))
        except RuntimeError:  # too far from the map's zone
            continue
        places[name] = point.x, point.y
    return places, projection


def _utm(lat: float, lon: float) -> str:
    """Nothing where the zones are irregular: in Norway's south, and near the poles."""
    if not -80 <= lat < 72 or (56 <= lat < 64 and 3 <= lon < 6):
        return ""
    zone = math.floor(lon + 180) // 6 % 60 + 1
    return f"+proj=utm +zone={zone}{' +south' if lat < 0 else ''} +datum=WGS84"
