"""Lights, signs, stop lines and speed limits, added to a network of lanelets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from commonroad.common.common_lanelet import LineMarking, StopLine
from commonroad.scenario.lanelet import LaneletNetwork
from commonroad.scenario.traffic_light import TrafficLight, TrafficLightCycle, TrafficLightDirection
from commonroad.scenario.traffic_sign import TrafficSign, TrafficSignElement, TrafficSignIDZamunda

from apollo_bridge.hdmap.links import LaneGraph
from apollo_bridge.hdmap.model import Control, ElementId, HdMap, Layout, Stop
from apollo_bridge.notes import Notes

# German signs, as the XSD lacks the American stop and yield signs.
_SIGNS = {"stop_sign": TrafficSignIDZamunda.STOP, "yield_sign": TrafficSignIDZamunda.YIELD}
_PRECEDENCE = ("signal", "stop_sign", "yield_sign")
_SAME_LINE = 3.0  # m along the lane
_DIRECTIONS = {
    ("left",): TrafficLightDirection.LEFT,
    ("right",): TrafficLightDirection.RIGHT,
    ("straight",): TrafficLightDirection.STRAIGHT,
    ("left", "right"): TrafficLightDirection.LEFT_RIGHT,
    ("left", "straight"): TrafficLightDirection.LEFT_STRAIGHT,
    ("right", "straight"): TrafficLightDirection.STRAIGHT_RIGHT,
}


def add_controls(
    network: LaneletNetwork,
    hd_map: HdMap,
    graph: LaneGraph,
    cycles: Mapping[str, TrafficLightCycle],
) -> None:
    ids = hd_map.commonroad_ids
    for (kind, id_), control in hd_map._layout.controls.items():
        lanelets = {ids["lane", stop.lane] for stop in control.stops}
        position = control.position.copy()
        if kind == "signal":
            colours = list(dict.fromkeys(part.state for part in cycles[id_].cycle_elements))
            direction = _direction(control, hd_map._layout, graph)
            light = TrafficLight(ids[kind, id_], position, cycles[id_], colours, True, direction)
            network.add_traffic_light(light, lanelets)
        else:
            elements = [TrafficSignElement(_SIGNS[kind], [])]
            sign = TrafficSign(ids[kind, id_], elements, set(lanelets), position)
            network.add_traffic_sign(sign, lanelets)


def _direction(signal: Control, layout: Layout, graph: LaneGraph) -> TrafficLightDirection:
    """An arrow if the signal holds only some of the turns that its lanes offer."""
    held = {layout.lanes[lane].turn for stop in signal.stops for lane in stop.exits}
    offered = {
        layout.lanes[lane].turn for stop in signal.stops for lane in graph.successors[stop.lane]
    }
    if offered <= held:
        return TrafficLightDirection.ALL
    return _DIRECTIONS.get(tuple(sorted(held)), TrafficLightDirection.ALL)


def add_stop_lines(network: LaneletNetwork, hd_map: HdMap, notes: Notes) -> None:
    ids = hd_map.commonroad_ids
    stops_of_lane: dict[str, dict[ElementId, Stop]] = defaultdict(dict)
    for element, control in hd_map._layout.controls.items():
        for stop in control.stops:
            stops_of_lane[stop.lane][element] = stop

    for lane, stops in stops_of_lane.items():
        main = stops[min(stops, key=lambda e: (_PRECEDENCE.index(e[0]), -stops[e].distance))]
        here = [e for e, stop in stops.items() if abs(stop.distance - main.distance) < _SAME_LINE]
        if len(here) < len(stops):
            notes.add("CommonRoad allows one stop line a lane; kept the main one of", lane)
        network.find_lanelet_by_id(ids["lane", lane]).stop_line = StopLine(
            *main.line.copy(),
            LineMarking.SOLID,
            traffic_sign_ref={ids[e] for e in here if e[0] != "signal"} or None,
            traffic_light_ref={ids[e] for e in here if e[0] == "signal"} or None,
        )


def add_speed_limits(network: LaneletNetwork, hd_map: HdMap, free_ids: Iterator[int]) -> None:
    """One virtual sign for each limit, in m/s, which all its lanes refer to."""
    lanelets_with: dict[float, list[int]] = defaultdict(list)
    for id_, lane in hd_map._layout.lanes.items():
        if lane.speed_limit:
            lanelets_with[lane.speed_limit].append(hd_map.commonroad_ids["lane", id_])
    for limit, lanelets in lanelets_with.items():
        elements = [TrafficSignElement(TrafficSignIDZamunda.MAX_SPEED, [str(limit)])]
        position = network.find_lanelet_by_id(lanelets[0]).right_vertices[0].copy()
        sign = TrafficSign(next(free_ids), elements, {lanelets[0]}, position, virtual=True)
        network.add_traffic_sign(sign, set(lanelets))
