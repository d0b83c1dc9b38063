"""A sketched road as the CommonRoad tree that every command starts from."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import networkx as nx
from lxml import etree

from evita_ros.core.geometry import Floats, nearest_on_polyline
from evita_ros.files.xml_tree import add
from evita_ros.maps.document import MapDocument
from evita_ros.maps.draft import RoadSketch, SketchedLane, turn_between
from evita_ros.maps.remarks import Remarks
from evita_ros.printable import one_line

# German signs, as CommonRoad's XSD lacks those of most countries.
_SIGN_CODES = {"stop_sign": "206", "yield_sign": "205", "priority": "306", "limit": "274"}
_PRECEDENCE = ("light", "stop_sign", "yield_sign")
_ARROWS = {
    ("left",): "left",
    ("right",): "right",
    ("straight",): "straight",
    ("left", "right"): "leftRight",
    ("left", "straight"): "leftStraight",
    ("right", "straight"): "straightRight",
}
_SAME_LINE = 3.0  # m along the lane
# A copy of the map must give the same tree, so the file's own date will not do.
_DATE = "2020-01-01"


def reader_of(sketcher: Callable[[Path, Remarks], RoadSketch]) -> Callable[[Path], MapDocument]:
    def read(path: Path) -> MapDocument:
        remarks = Remarks()
        return _Drawing(sketcher(path, remarks), remarks).document()

    return read


def _numbered(sketch: RoadSketch) -> tuple[dict[tuple[str, str], int], Iterator[int]]:
    """An element keeps its id where that is a positive number, and no earlier one has it."""
    junctions = dict.fromkeys(lane.junction for lane in sketch.lanes.values() if lane.junction)
    kinds = {
        "lane": sketch.lanes,
        "crosswalk": sketch.crosswalks,
        "control": sketch.controls,
        "junction": junctions,
    }
    elements = [(kind, name) for kind, names in kinds.items() for name in names]
    kept: dict[int, tuple[str, str]] = {}
    for element in elements:
        if re.fullmatch(r"[1-9][0-9]{0,8}", element[1]):
            kept.setdefault(int(element[1]), element)
    free = (number for number in itertools.count(1) if number not in kept)
    own = {element: number for number, element in kept.items()}
    return {element: own.get(element) or next(free) for element in elements}, free


def _write(parent: Any, path: str, text: object) -> None:
    add(parent, path).text = f"{text:z.4f}" if isinstance(text, float) else one_line(str(text))


def _points(parent: Any, *points: Floats) -> None:
    for x, y in points:
        point = etree.SubElement(parent, "point")
        etree.SubElement(point, "x").text = f"{x:z.4f}"
        etree.SubElement(point, "y").text = f"{y:z.4f}"


class _Drawing:
    def __init__(self, sketch: RoadSketch, remarks: Remarks) -> None:
        self._sketch, self._remarks = sketch, remarks
        self._ids, self._free = _numbered(sketch)
        self._before: dict[str, list[str]] = defaultdict(list)
        self._controls: dict[str, list[str]] = defaultdict(list)
        # Limits and priority have one sign for each value, with the first lane that has it.
        self._shared_signs: dict[tuple[str, float | None], tuple[int, SketchedLane]] = {}
        for name, lane in sketch.lanes.items():
            for after in lane.successors:
                self._before[after].append(name)
        for name, control in sketch.controls.items():
            for held in control.stops:
                self._controls[held].append(name)
        self._root = etree.Element(
            "commonRoad",
            timeStepSize="0.1",
            commonRoadVersion="2020a",
            author="",
            affiliation="",
            source=sketch.source,
            benchmarkID=f"ZAM_{sketch.source}-1",
            date=_DATE,
        )

    def document(self) -> MapDocument:
        self._location()
        for name, lane in self._sketch.lanes.items():
            self._lanelet(name, lane)
        for name, sides in self._sketch.crosswalks.items():
            self._crosswalk(name, *sides)
        self._signs()
        self._lights()
        self._intersections()
        names = {number: name for (_, name), number in self._ids.items() if name != str(number)}
        return MapDocument(root=self._root, source_ids=names, remarks=self._remarks.all())

    def _location(self) -> None:
        location = add(self._root, "location")
        for tag, unknown in (("geoNameId", -999), ("gpsLatitude", 999), ("gpsLongitude", 999)):
            _write(location, tag, unknown)
        if self._sketch.projection:
            transformation = add(location, "geoTransformation")
            _write(transformation, "geoReference", self._sketch.projection)
            shift = add(transformation, "additionalTransformation")
            for tag in ("xTranslation", "yTranslation", "zRotation", "scaling"):
                _write(shift, tag, int(tag == "scaling"))
        add(self._root, "scenarioTags")

    def _links(self, parent: Any, tag: str, lanes: list[str] | tuple[str, ...]) -> None:
        for name in dict.fromkeys(lanes):
            if name in self._sketch.lanes:
                add(parent, tag, ref=self._ids["lane", name])

    def _lanelet(self, name: str, lane: SketchedLane) -> None:
        lanelet = add(self._root, "lanelet", id=self._ids["lane", name])
        sides = (("left", lane.left, lane.on_left), ("right", lane.right, lane.on_right))
        for side, points, beside in sides:
            bound = add(lanelet, f"{side}Bound")
            _points(bound, *points)
            _write(bound, "lineMarking", "dashed" if beside and beside.can_change else "solid")
        self._links(lanelet, "predecessor", self._before[name])
        self._links(lanelet, "successor", lane.successors)
        for side, _, beside in sides:
            if beside and beside.lane in self._sketch.lanes:
                way = "same" if beside.is_same_way else "opposite"
                number = self._ids["lane", beside.lane]
                add(lanelet, f"adjacent{side.title()}", ref=number, drivingDir=way)
        held_by = self._stop_line(lanelet, name, lane)
        _write(lanelet, "laneletType", "unknown" if lane.junction is None else "intersection")
        _write(lanelet, "userOneWay", "vehicle")
        if lane.speed_limit:
            self._shared_sign(lanelet, lane, "limit", lane.speed_limit)
        if lane.has_priority:
            self._shared_sign(lanelet, lane, "priority", None)
        self._control_links(lanelet, held_by)

    def _shared_sign(
        self, lanelet: Any, lane: SketchedLane, kind: str, value: float | None
    ) -> None:
        if (kind, value) not in self._shared_signs:
            self._shared_signs[kind, value] = next(self._free), lane
        add(lanelet, "trafficSignRef", ref=self._shared_signs[kind, value][0])

    def _stop_line(self, lanelet: Any, name: str, lane: SketchedLane) -> list[str]:
        """CommonRoad has one line a lanelet. Returns the controls that stop traffic at it."""
        controls, middle = self._sketch.controls, (lane.left + lane.right) / 2
        places = {}
        for control in self._controls[name]:
            point = controls[control].stops[name]
            places[control] = middle[-1] if point is None else point
        if not places:
            return []
        along = {key: nearest_on_polyline(middle, *point)[0] for key, point in places.items()}
        main = min(places, key=lambda key: (_PRECEDENCE.index(controls[key].kind), -along[key]))
        here = [key for key in places if abs(along[key] - along[main]) < _SAME_LINE]
        if len(here) < len(places):
            self._remarks.add("left_out", "all but one stop line of the lanes", name)
        line = add(lanelet, "stopLine")
        _points(line, *lane.across(along[main]))
        _write(line, "lineMarking", "solid")
        self._control_links(line, here)
        return here

    def _control_links(self, parent: Any, names: list[str]) -> None:
        for name in sorted(names, key=lambda name: self._sketch.controls[name].kind == "light"):
            is_light = self._sketch.controls[name].kind == "light"
            tag = "trafficLightRef" if is_light else "trafficSignRef"
            add(parent, tag, ref=self._ids["control", name])

    def _crosswalk(self, name: str, left: Floats, right: Floats) -> None:
        lanelet = add(self._root, "lanelet", id=self._ids["crosswalk", name])
        _points(add(lanelet, "leftBound"), *left)
        _points(add(lanelet, "rightBound"), *right)
        _write(lanelet, "laneletType", "crosswalk")
        _write(lanelet, "userBidirectional", "pedestrian")

    def _signs(self) -> None:
        named = set(self._root.xpath("lanelet/trafficSignRef/@ref"))
        for name, control in self._sketch.controls.items():
            if control.kind != "light" and str(number := self._ids["control", name]) in named:
                self._sign(number, control.kind, None, control.position)
        for (kind, value), (number, lane) in self._shared_signs.items():
            self._sign(number, kind, value, lane.right[0])

    def _sign(self, number: int, kind: str, value: float | None, position: Floats) -> None:
        sign = add(self._root, "trafficSign", id=number)
        element = add(sign, "trafficSignElement")
        _write(element, "trafficSignID", _SIGN_CODES[kind])
        if value is not None:
            _write(element, "additionalValue", float(value))
        _points(add(sign, "position"), position)
        _write(sign, "virtual", "false" if kind in _PRECEDENCE else "true")

    def _lights(self) -> None:
        for name, control in self._sketch.controls.items():
            if control.kind == "light":
                light = add(self._root, "trafficLight", id=self._ids["control", name])
                phase = add(light, "cycle/cycleElement")  # a scenario brings the timing
                _write(phase, "duration", 1)
                _write(phase, "color", "inactive")
                _points(add(light, "position"), control.position)
                _write(light, "direction", _ARROWS.get(tuple(sorted(control.turns)), "all"))
                _write(light, "active", "true")

    def _intersections(self) -> None:
        lanes = self._sketch.lanes
        entries: dict[str, list[str]] = defaultdict(list)
        for name, lane in lanes.items():
            if lane.junction:
                outside = (
                    one for one in self._before[name] if lanes[one].junction != lane.junction
                )
                entries[lane.junction] += outside
        for junction, entering in entries.items():
            if entering:
                element = add(self._root, "intersection", id=self._ids["junction", junction])
                for approach in self._side_by_side(entering):
                    self._incoming(element, junction, approach)

    def _side_by_side(self, names: list[str]) -> Iterator[list[str]]:
        graph = nx.Graph()
        graph.add_nodes_from(names)
        for name in names:
            for beside in (self._sketch.lanes[name].on_left, self._sketch.lanes[name].on_right):
                if beside and beside.is_same_way and beside.lane in graph:
                    graph.add_edge(name, beside.lane)
        return map(sorted, nx.connected_components(graph))

    def _incoming(self, intersection: Any, junction: str, approach: list[str]) -> None:
        lanes, incoming = self._sketch.lanes, add(intersection, "incoming", id=next(self._free))
        self._links(incoming, "incomingLanelet", approach)
        exits = defaultdict(list)
        for lane in (lanes[name] for name in approach):
            for after in lane.successors:
                if after in lanes and lanes[after].junction == junction:
                    exits[turn_between(lane, lanes[after])].append(after)
        for turn in ("right", "straight", "left"):
            self._links(incoming, f"successors{turn.title()}", exits[turn])
