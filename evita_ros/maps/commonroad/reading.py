"""A CommonRoad file, as commonroad-io opens it, in the map model."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from apollo_bridge.mapmodel.model import (
    CROSSABLE,
    TURNS,
    Control,
    ElementId,
    Junction,
    Lane,
    MapModel,
    Neighbour,
    Stop,
    users_of,
)
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.errors import InputError
from evita_ros.maps.commonroad.document import open_tree, read_road_tree
from evita_ros.maps.commonroad.lost_controls import SIGNS
from evita_ros.maps.remarks import MapRemark

_PRIORITY_SIGNS = {"PRIORITY", "RIGHT_OF_WAY"}


def read_model(path: Path, remarks: Remarks) -> MapModel:
    scenario, _ = open_tree(read_road_tree(path, remarks), path)
    return model_of(scenario.lanelet_network, str(path), remarks)


def model_of(network: Any, name: str, remarks: Remarks) -> MapModel:
    successors = {one.lanelet_id: set(one.successor) for one in network.lanelets}
    for lanelet in network.lanelets:
        for before in successors.keys() & lanelet.predecessor:
            successors[before].add(lanelet.lanelet_id)
    lanes, crosswalks = {}, {}
    for lanelet in network.lanelets:
        i, types = lanelet.lanelet_id, {kind.value for kind in lanelet.lanelet_type}
        if "crosswalk" in types:
            crosswalks[str(i)] = _bounds(lanelet)
        if _not_for_cars(types) != {"crosswalk"}:
            lanes[str(i)] = _lane(lanelet, types - {"crosswalk"}, successors[i], network, name)
    junctions = {str(one.intersection_id): _junction(one) for one in network.intersections}
    controls = _controls(network)
    for sign in network.traffic_signs:
        for kind in (one.traffic_sign_element_id.name for one in sign.traffic_sign_elements):
            if kind not in {"MAX_SPEED", *SIGNS, *_PRIORITY_SIGNS}:
                remarks.add(
                    MapRemark.UNUSED_TYPE, sign.traffic_sign_id, elements="signs", type=kind
                )
    entries = (entry for junction in junctions.values() for entry in junction.entries)
    elements: list[ElementId] = [("lane", one) for one in (*lanes, *entries)]
    elements += [("crosswalk", one) for one in crosswalks]
    elements += [("junction", one) for one in junctions]
    return MapModel(
        lanes=lanes,
        ids={element: int(element[1]) for element in (*elements, *controls)},
        controls=controls,
        crosswalks=crosswalks,
        junctions=junctions,
    )


def _not_for_cars(types: set[str]) -> set[str]:
    return {one for one in types if "car" not in users_of(one)}


def _bounds(lanelet: Any) -> tuple[Floats, Floats]:
    left, right = lanelet.left_vertices, lanelet.right_vertices
    return np.array(left[:, :2], dtype=np.float64), np.array(right[:, :2], dtype=np.float64)


def _lane(lanelet: Any, types: set[str], successors: set[int], network: Any, name: str) -> Lane:
    left, right = _bounds(lanelet)
    use = min(_not_for_cars(types) or types - {"intersection"}, default="unknown")
    return Lane(
        left=left,
        right=right,
        successors=tuple(map(str, sorted(successors))),
        left_neighbour=_neighbour(lanelet, "left"),
        right_neighbour=_neighbour(lanelet, "right"),
        left_marking=lanelet.line_marking_left_vertices.value,
        right_marking=lanelet.line_marking_right_vertices.value,
        use=use,
        users=users_of(use),
        users_against=users_of(use) if lanelet.user_bidirectional else frozenset(),
        speed_limit=_speed_limit(lanelet, network, name) if "car" in users_of(use) else None,
        has_priority=any(kind in _PRIORITY_SIGNS for _, kind in _signs(lanelet, network)),
        junction="" if "intersection" in types else None,
    )


def _neighbour(lanelet: Any, side: str) -> Neighbour | None:
    if (number := getattr(lanelet, f"adj_{side}")) is None:
        return None
    return Neighbour(
        lane=str(number),
        is_same_direction=bool(getattr(lanelet, f"adj_{side}_same_direction")),
        can_change=getattr(lanelet, f"line_marking_{side}_vertices").value in CROSSABLE,
    )


def _speed_limit(lanelet: Any, network: Any, name: str) -> float | None:
    limits = []
    for sign in filter(None, map(network.find_traffic_sign_by_id, lanelet.traffic_signs)):
        for element in sign.traffic_sign_elements:
            if element.traffic_sign_element_id.name == "MAX_SPEED" and element.additional_values:
                try:
                    limits.append(float(element.additional_values[0]))
                except ValueError as error:
                    raise InputError(
                        f"{name}: sign {sign.traffic_sign_id} has the speed limit "
                        f"{element.additional_values[0]!r}, which is not a number of m/s"
                    ) from error
    return min((limit for limit in limits if 0 < limit < math.inf), default=None)


def _signs(lanelet: Any, network: Any) -> Iterator[tuple[int, str]]:
    at_line = lanelet.stop_line.traffic_sign_ref if lanelet.stop_line else None
    for number in sorted(lanelet.traffic_signs | (at_line or set())):
        if sign := network.find_traffic_sign_by_id(number):
            for element in sign.traffic_sign_elements:
                yield number, element.traffic_sign_element_id.name


def _controls(network: Any) -> dict[ElementId, Control]:
    """Each stops a lanelet that names it at the lanelet's line, or else at its end."""
    stops: dict[ElementId, list[Stop]] = defaultdict(list)
    for lanelet in network.lanelets:
        drawn, line = lanelet.stop_line, None
        if drawn and drawn.start is not None and drawn.end is not None:
            line = np.array([drawn.start[:2], drawn.end[:2]], dtype=np.float64)
        stop = Stop(str(lanelet.lanelet_id), float(lanelet.distance[-1]), line)
        numbers = lanelet.traffic_lights | ((drawn.traffic_light_ref if drawn else None) or set())
        for light in filter(None, map(network.find_traffic_light_by_id, numbers)):
            if light.active:
                stops["signal", str(light.traffic_light_id)].append(stop)
        for number, kind in _signs(lanelet, network):
            if kind in SIGNS:
                stops[SIGNS[kind], str(number)].append(stop)
    return {element: _control(element, held, network) for element, held in stops.items()}


def _control(element: ElementId, stops: list[Stop], network: Any) -> Control:
    if element[0] == "signal":
        found = network.find_traffic_light_by_id(int(element[1]))
        turns = frozenset(turn for turn in TURNS if turn in found.direction.value.lower())
    else:
        found, turns = network.find_traffic_sign_by_id(int(element[1])), frozenset()
    position = found.position
    if position is None:
        position = network.find_lanelet_by_id(int(stops[0].lane)).right_vertices[-1]
    return Control(position=position, stops=tuple(stops), turns=turns)


def _junction(intersection: Any) -> Junction:
    return Junction(
        entries={
            str(number): turn
            for incoming in intersection.incomings
            for turn in TURNS
            for number in getattr(incoming, f"outgoing_{turn}") or ()
        }
    )
