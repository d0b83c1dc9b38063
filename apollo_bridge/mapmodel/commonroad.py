"""The one writer of CommonRoad: from the model to commonroad-io's objects, and on to XML."""

import functools
import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from typing import Any

import networkx as nx
import numpy as np
from commonroad.common.common_lanelet import LaneletType, LineMarking, RoadUser, StopLine
from commonroad.common.common_scenario import GeoTransformation, Location, MapMetaInformation
from commonroad.common.writer import file_writer_xml
from commonroad.planning.planning_problem import PlanningProblemSet
from commonroad.scenario.intersection import CrossingGroup, IncomingGroup, Intersection
from commonroad.scenario.lanelet import Lanelet, LaneletNetwork
from commonroad.scenario.scenario import Scenario
from commonroad.scenario.traffic_light import (
    TrafficLight,
    TrafficLightCycle,
    TrafficLightCycleElement,
    TrafficLightDirection,
    TrafficLightState,
)
from commonroad.scenario.traffic_sign import TrafficSign, TrafficSignElement, TrafficSignIDZamunda
from lxml import etree

from apollo_bridge.mapmodel.countries import country_with_german_signs
from apollo_bridge.mapmodel.model import (
    CROSSABLE,
    MOTOR_VEHICLES,
    Lane,
    MapModel,
    Neighbour,
    Turn,
    User,
    predecessors,
    users_of,
)
from apollo_bridge.units import Floats

Phases = Iterable[tuple[str, int]]  # a colour, and its steps

# German signs, as the XSD lacks those of most countries.
_SIGNS = {"stop_sign": TrafficSignIDZamunda.STOP, "yield_sign": TrafficSignIDZamunda.YIELD}
_ARROWS = {
    ("left",): TrafficLightDirection.LEFT,
    ("right",): TrafficLightDirection.RIGHT,
    ("straight",): TrafficLightDirection.STRAIGHT,
    ("left", "right"): TrafficLightDirection.LEFT_RIGHT,
    ("left", "straight"): TrafficLightDirection.LEFT_STRAIGHT,
    ("right", "straight"): TrafficLightDirection.STRAIGHT_RIGHT,
}
_COLOURS = {
    "red": TrafficLightState.RED,
    "yellow": TrafficLightState.YELLOW,
    "green": TrafficLightState.GREEN,
}


def add_map(
    scenario: Scenario, model: MapModel, free_ids: Iterator[int], phases: Mapping[str, Phases]
) -> None:
    """A signal that has no `phases` is inactive."""
    scenario.scenario_id.country_id = country_with_german_signs(model.side)
    projection = model.projection
    network = LaneletNetwork(
        MapMetaInformation(scenario.scenario_id, scenario.file_information),
        Location(geo_transformation=GeoTransformation(projection) if projection else None),
    )
    before = predecessors(model.lanes)
    *others, last = _lanelets(model, before)
    for lanelet in others:
        network.add_lanelet(lanelet, rtree=False)
    network.add_lanelet(last)  # This builds the spatial index, once.
    for intersection in _intersections(model, before, free_ids):
        network.add_intersection(intersection)
    _add_controls(network, model, phases)
    _add_lane_rules(network, model, free_ids)
    scenario.add_objects(network)


def _lanelets(model: MapModel, before: Mapping[str, list[str]]) -> Iterator[Lanelet]:
    ids = model.ids

    def side(name: str, neighbour: Neighbour | None, marking: str | None) -> dict[str, object]:
        is_open = bool(neighbour and neighbour.can_change)
        is_decisive = neighbour and neighbour.is_same_direction  # as the line alone will tell
        if marking is None or (is_decisive and is_open != (marking in CROSSABLE)):
            marking = "dashed" if is_open else "solid"
        return {
            f"line_marking_{name}_vertices": LineMarking(marking),
            f"adjacent_{name}": neighbour and ids["lane", neighbour.lane],
            f"adjacent_{name}_same_direction": neighbour and neighbour.is_same_direction,
        }

    for name, lane in model.lanes.items():
        types = {LaneletType(_use(lane))}
        if lane.junction is not None:
            types = types - {LaneletType.UNKNOWN} | {LaneletType.INTERSECTION}
        yield Lanelet(
            *_vertices(lane.left, lane.right, lane.heights),
            ids["lane", name],
            predecessor=[ids["lane", other] for other in before[name]],
            successor=[ids["lane", other] for other in lane.successors],
            stop_line=_stop_line(model, name) if name in model.stops else None,
            lanelet_type=types,
            user_one_way=_users(lane.users - lane.users_against),
            user_bidirectional=_users(lane.users_against),
            **side("left", lane.left_neighbour, lane.left_marking),
            **side("right", lane.right_neighbour, lane.right_marking),
        )
    for name, (left, right) in model.crosswalks.items():
        yield Lanelet(
            *_vertices(left, right),
            ids["crosswalk", name],
            lanelet_type={LaneletType.CROSSWALK},
            user_bidirectional={RoadUser.PEDESTRIAN},
        )


def _use(lane: Lane) -> str:
    """A type must not say otherwise than the users: it may bar cars, or stand for all users."""
    if "car" in lane.users:
        return lane.use if "car" in users_of(lane.use) else "unknown"
    is_anyones = lane.users or lane.users_against
    return lane.use if is_anyones or not users_of(lane.use) else "restricted"


def _users(users: frozenset[User]) -> set[RoadUser]:
    words = {"vehicle", *users - MOTOR_VEHICLES} if users >= MOTOR_VEHICLES else users
    return {RoadUser(word) for word in words}


def _vertices(
    left: Floats, right: Floats, heights: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    if heights is not None:
        left, right = (np.column_stack([side, heights]) for side in (left, right))
    # The middle, not Apollo's line: XML holds no centre, so the scenario equals its file.
    return left.copy(), (left + right) / 2, right.copy()


def _stop_line(model: MapModel, lane: str) -> StopLine:
    main, controls = model.stop_line(lane)
    return StopLine(
        *((None, None) if main.line is None else main.line.copy()),
        LineMarking.SOLID,
        traffic_sign_ref={model.ids[e] for e in controls if e[0] != "signal"} or None,
        traffic_light_ref={model.ids[e] for e in controls if e[0] == "signal"} or None,
    )


def _intersections(
    model: MapModel, before: Mapping[str, list[str]], free_ids: Iterator[int]
) -> Iterator[Intersection]:
    ids, lanes = model.ids, model.lanes
    for name, junction in model.junctions.items():
        entering = (one for entry in junction.entries for one in before[entry])
        incomings = []
        for approach in _side_by_side(model, [i for i in entering if lanes[i].junction != name]):
            exits: dict[Turn, set[int]] = defaultdict(set)
            for after in (after for lane in sorted(approach) for after in lanes[lane].successors):
                if after in junction.entries:
                    exits[junction.entries[after]].add(ids["lane", after])
            incomings.append(
                IncomingGroup(
                    next(free_ids),
                    {ids["lane", lane] for lane in sorted(approach)},
                    outgoing_right=exits["right"],
                    outgoing_straight=exits["straight"],
                    outgoing_left=exits["left"],
                )
            )
        if incomings:
            crosswalks = {ids["crosswalk", crosswalk] for crosswalk in junction.crosswalks}
            crossings = [CrossingGroup(next(free_ids), crosswalks)] if crosswalks else []
            yield Intersection(ids["junction", name], incomings, crossings=crossings)


def _side_by_side(model: MapModel, names: list[str]) -> Iterator[set[str]]:
    graph = nx.Graph()
    graph.add_nodes_from(names)
    for name in names:
        for neighbour in (model.lanes[name].left_neighbour, model.lanes[name].right_neighbour):
            if neighbour and neighbour.is_same_direction and neighbour.lane in graph:
                graph.add_edge(name, neighbour.lane)
    yield from nx.connected_components(graph)


def light_cycle(phases: Phases) -> TrafficLightCycle:
    return TrafficLightCycle(
        [
            TrafficLightCycleElement(_COLOURS.get(colour, TrafficLightState.INACTIVE), steps)
            for colour, steps in phases
            if steps
        ]
    )


def _add_controls(network: LaneletNetwork, model: MapModel, phases: Mapping[str, Phases]) -> None:
    for (kind, name), control in model.controls.items():
        number, position = model.ids[kind, name], control.position.copy()
        lanelets = {model.ids["lane", stop.lane] for stop in control.stops}
        if kind == "signal":
            cycle = light_cycle(phases.get(name, [("off", 1)]))
            colours = list(dict.fromkeys(part.state for part in cycle.cycle_elements))
            direction = _ARROWS.get(tuple(sorted(control.turns)), TrafficLightDirection.ALL)
            light = TrafficLight(number, position, cycle, colours, True, direction)
            network.add_traffic_light(light, lanelets)
        elif lanelets:  # commonroad-io opens no file with a sign that no lanelet names
            elements = [TrafficSignElement(_SIGNS[kind], [])]
            sign = TrafficSign(number, elements, set(lanelets), position)
            network.add_traffic_sign(sign, lanelets)


def _add_lane_rules(network: LaneletNetwork, model: MapModel, free_ids: Iterator[int]) -> None:
    """One virtual sign for each limit, in m/s, for priority and for turning at red."""
    lanelets_with: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for name, lane in model.lanes.items():
        if lane.speed_limit:
            rule = TrafficSignIDZamunda.MAX_SPEED, str(lane.speed_limit)
            lanelets_with[rule].append(model.ids["lane", name])
        if lane.has_priority:
            lanelets_with[(TrafficSignIDZamunda.PRIORITY,)].append(model.ids["lane", name])
        if lane.turn_on_red:
            lanelets_with[(TrafficSignIDZamunda.GREEN_ARROW,)].append(model.ids["lane", name])
    for (code, *values), lanelets in lanelets_with.items():
        elements = [TrafficSignElement(code, values)]
        position = network.find_lanelet_by_id(lanelets[0]).right_vertices[0, :2].copy()
        sign = TrafficSign(next(free_ids), elements, {lanelets[0]}, position, virtual=True)
        network.add_traffic_sign(sign, set(lanelets))


def xml_tree(scenario: Scenario, problems: PlanningProblemSet, decimals: int) -> Any:
    """The root element, which is the same in every process."""

    def is_news(record: logging.LogRecord) -> bool:
        # The writer announces the format's successor once for each lane of each junction.
        return not record.getMessage().startswith("After 2020a format")

    tags = sorted(scenario.tags or (), key=lambda tag: tag.value)
    writer = file_writer_xml.XMLFileWriter(
        scenario, problems, tags=tags, decimal_precision=decimals
    )
    # The writer builds its tree only while it writes a file, and prints when it replaces one.
    with tempfile.TemporaryDirectory() as folder:
        file_writer_xml.logger.addFilter(is_news)
        try:
            writer.write_to_file(f"{folder}/draft.xml")
        finally:
            file_writer_xml.logger.removeFilter(is_news)
    # It takes these from sets, in an order that changes from process to process.
    for lanelet in writer.root_node.iterfind("lanelet"):
        for tag in ("laneletType", "userOneWay", "userBidirectional"):
            elements = lanelet.findall(tag)
            for element, text in zip(elements, sorted(e.text for e in elements), strict=True):
                element.text = text
    return writer.root_node


@functools.cache
def xsd() -> Any:
    path = files("commonroad.common") / "xml_definition_files" / "XML_commonRoad_XSD.xsd"
    return etree.fromstring(path.read_bytes())


@functools.cache
def _schema() -> Any:
    return etree.XMLSchema(xsd())


class InvalidXmlError(ValueError):
    """Its text is the XSD's first complaint."""


def valid_xml(root: Any) -> bytes:
    """The tree as a file that the XSD accepts."""
    etree.indent(root)
    if not _schema().validate(root):
        raise InvalidXmlError(_schema().error_log[0].message)
    return bytes(etree.tostring(root, xml_declaration=True, encoding="utf-8"))
