"""A CommonRoad file, as commonroad-io opens it, in the map model."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import numpy as np

from apollo_bridge.mapmodel.countries import side_in
from apollo_bridge.mapmodel.model import (
    CROSSABLE,
    MOTOR_VEHICLES,
    TURNS,
    Control,
    ElementId,
    Junction,
    Lane,
    MapModel,
    Neighbour,
    Stop,
    User,
    users_of,
)
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.errors import InputError
from evita_ros.maps.commonroad.document import CommonRoadRemark, open_tree, read_road_tree
from evita_ros.maps.commonroad.signs import (
    LIMIT_SIGNS,
    ON_RED_SIGNS,
    PRIORITY_SIGNS,
    SIGNS,
    USED_SIGNS,
    speed_of,
)
from evita_ros.maps.commonroad.turns_on_red import with_turns_on_red
from evita_ros.maps.remarks import MapRemark
from evita_ros.maps.two_way import is_reverse, with_reverse_lanes

_USERS: dict[str, frozenset[User]] = {user: frozenset({user}) for user in get_args(User)}
_USERS["vehicle"] = MOTOR_VEHICLES


def read_model(path: Path, remarks: Remarks) -> MapModel:
    root = read_road_tree(path, remarks)
    scenario, _ = open_tree(root, path)
    return with_turns_on_red(model_of(scenario.lanelet_network, str(path), remarks), root)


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
            if "car" in lanes[str(i)].users:
                _remark_unread_signs(lanelet, network, remarks)
    junctions = {str(one.intersection_id): _junction(one) for one in network.intersections}
    controls = _controls(network)
    for sign in network.traffic_signs:
        for kind in (one.traffic_sign_element_id.name for one in sign.traffic_sign_elements):
            if kind not in {*USED_SIGNS, *ON_RED_SIGNS, "UNKNOWN"}:
                remarks.add(
                    MapRemark.UNUSED_TYPE, sign.traffic_sign_id, elements="signs", type=kind
                )
    entries = (entry for junction in junctions.values() for entry in junction.entries)
    elements: list[ElementId] = [("lane", one) for one in (*lanes, *entries)]
    elements += [("crosswalk", one) for one in crosswalks]
    elements += [("junction", one) for one in junctions]
    ids = {element: int(element[1]) for element in (*elements, *controls)}
    lanes = with_reverse_lanes(lanes)
    free = itertools.count(max([0, *ids.values()]) + 1)
    reverse = dict(zip(free, filter(is_reverse, lanes), strict=False))
    return MapModel(
        lanes=lanes,
        ids=ids | {("lane", one): number for number, one in reverse.items()},
        source_ids=reverse,
        controls=controls,
        crosswalks=crosswalks,
        junctions=junctions,
        side=side_in(network.meta_information.scenario_id.country_id),
    )


def _not_for_cars(types: set[str]) -> set[str]:
    return {one for one in types if "car" not in users_of(one)}


def _bounds(lanelet: Any) -> tuple[Floats, Floats]:
    left, right = lanelet.left_vertices, lanelet.right_vertices
    return np.array(left[:, :2], dtype=np.float64), np.array(right[:, :2], dtype=np.float64)


def _lane(lanelet: Any, types: set[str], successors: set[int], network: Any, name: str) -> Lane:
    left, right = _bounds(lanelet)
    use = min(_not_for_cars(types) or types - {"intersection"}, default="unknown")
    users, users_against = _users(lanelet, use)
    return Lane(
        left=left,
        right=right,
        heights=_heights(lanelet, name),
        successors=tuple(map(str, sorted(successors))),
        left_neighbour=_neighbour(lanelet, "left"),
        right_neighbour=_neighbour(lanelet, "right"),
        left_marking=lanelet.line_marking_left_vertices.value,
        right_marking=lanelet.line_marking_right_vertices.value,
        use=use,
        users=users,
        users_against=users_against,
        speed_limit=min(filter(None, _limits(lanelet, network).values()), default=None),
        has_priority=any(kind in PRIORITY_SIGNS for _, kind in _signs(lanelet, network)),
        junction="" if "intersection" in types else None,
    )


def _heights(lanelet: Any, name: str) -> Floats | None:
    if lanelet.center_vertices.shape[1] < 3:
        return None
    heights = np.array(lanelet.center_vertices[:, 2], dtype=np.float64)
    if not np.isfinite(heights).all():
        raise InputError(f"{name}: lanelet {lanelet.lanelet_id} has a point that is not finite")
    return heights


def _users(lanelet: Any, use: str) -> tuple[frozenset[User], frozenset[User]]:
    """Forwards and backwards. A type that bars cars does so whomever the lanelet names."""
    one_way, two_way = (
        frozenset(user for word in words for user in _USERS.get(word.value, ()))
        for words in (lanelet.user_one_way, lanelet.user_bidirectional)
    )
    users, usual = one_way | two_way, users_of(use)
    if not (lanelet.user_one_way or lanelet.user_bidirectional) or "car" in users - usual:
        return usual, usual & two_way
    return users, two_way


def _neighbour(lanelet: Any, side: str) -> Neighbour | None:
    if (number := getattr(lanelet, f"adj_{side}")) is None:
        return None
    return Neighbour(
        lane=str(number),
        is_same_direction=bool(getattr(lanelet, f"adj_{side}_same_direction")),
        can_change=getattr(lanelet, f"line_marking_{side}_vertices").value in CROSSABLE,
    )


def _limits(lanelet: Any, network: Any) -> dict[tuple[int, int], float | None]:
    """By sign, and place on the sign. None is one that cannot be read."""
    signs = filter(None, map(network.find_traffic_sign_by_id, sorted(lanelet.traffic_signs)))
    return {
        (sign.traffic_sign_id, index): speed_of(element.additional_values)
        for sign in signs
        for index, element in enumerate(sign.traffic_sign_elements)
        if element.traffic_sign_element_id.name in LIMIT_SIGNS
    }


def _remark_unread_signs(lanelet: Any, network: Any, remarks: Remarks) -> None:
    start, end = lanelet.center_vertices[[0, -1], :2]
    for (number, _), limit in _limits(lanelet, network).items():
        if limit is None:
            remarks.add(CommonRoadRemark.UNREADABLE_LIMIT, number, at=start)
    for number, kind in _signs(lanelet, network):
        if kind == "UNKNOWN":
            remarks.add(CommonRoadRemark.UNKNOWN_SIGN, number, at=end)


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
    return Control(position=position[:2], stops=tuple(stops), turns=turns)


def _junction(intersection: Any) -> Junction:
    return Junction(
        entries={
            str(number): turn
            for incoming in intersection.incomings
            for turn in TURNS
            for number in getattr(incoming, f"outgoing_{turn}") or ()
        }
    )
