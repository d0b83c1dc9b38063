"""A CommonRoad network's lights, signs, stop lines, junctions and crosswalks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from evita_ros.core.geometry import nearest_on_polyline, wrap_angle
from evita_ros.core.road import ControlKind, Crosswalk, Lane, LanePosition, StopLine

SIGNS: dict[str, ControlKind] = {
    "STOP": "stop_sign",
    "STOP_4_WAY": "stop_sign",
    "YIELD": "yield_sign",
}
PRIORITY_SIGNS = {"PRIORITY", "RIGHT_OF_WAY"}
_TURN = 0.6  # rad


def _sign_names(lanelet: Any, network: Any) -> Iterator[tuple[int, str]]:
    at_line = lanelet.stop_line.traffic_sign_ref if lanelet.stop_line else None
    for number in sorted(lanelet.traffic_signs | (at_line or set())):
        if sign := network.find_traffic_sign_by_id(number):
            for element in sign.traffic_sign_elements:
                yield number, element.traffic_sign_element_id.name


def has_priority(lanelet: Any, network: Any) -> bool:
    return any(name in PRIORITY_SIGNS for _, name in _sign_names(lanelet, network))


def stop_lines(lane: Lane, lanes: dict[int, Lane], network: Any) -> tuple[StopLine, ...]:
    """At the lanelet's stop line, or else its end. A light overrides the signs beside it."""
    lanelet = network.find_lanelet_by_id(lane.id)
    line, s = lanelet.stop_line, lane.length
    if line and line.start is not None and line.end is not None:
        x, y = (np.asarray(line.start[:2], dtype=np.float64) + line.end[:2]) / 2
        s = nearest_on_polyline(lane.centre, x, y)[0]
    position = LanePosition(lane.id, s)
    numbers = lanelet.traffic_lights | ((line.traffic_light_ref if line else None) or set())
    lights = filter(None, map(network.find_traffic_light_by_id, sorted(numbers)))
    found = [
        StopLine(
            kind="light",
            id=light.traffic_light_id,
            position=position,
            exits=_exits(light.direction.value.lower(), lane, lanes, network),
        )
        for light in lights
        if light.active
    ]
    unlit = [i for i in lane.successors if not any(light.holds(i) for light in found)]
    if unlit or (not found and s < lane.length):
        exits = frozenset(unlit) if found else None
        for number, name in _sign_names(lanelet, network):
            if name in SIGNS:
                found.append(StopLine(kind=SIGNS[name], id=number, position=position, exits=exits))
    return tuple(found)


def _exits(
    direction: str, lane: Lane, lanes: dict[int, Lane], network: Any
) -> frozenset[int] | None:
    if direction == "all":
        return None
    turns = {}
    for after in (lanes[i] for i in lane.successors):
        turn = wrap_angle(after.heading_at(after.length) - lane.heading_at(lane.length))
        turns[after.id] = "left" if turn > _TURN else "right" if turn < -_TURN else "straight"
    for incoming in (group for junction in network.intersections for group in junction.incomings):
        for word, exits in _outgoing(incoming).items():
            turns |= dict.fromkeys(exits & turns.keys(), word)
    return frozenset(exit_lane for exit_lane, word in turns.items() if word in direction)


def _outgoing(incoming: Any) -> dict[str, set[int]]:
    words = ("left", "straight", "right")
    return {word: getattr(incoming, f"outgoing_{word}") or set() for word in words}


def intersections(network: Any) -> dict[int, set[int]]:
    """The first lanelets of the ways through each."""
    return {
        junction.intersection_id: {
            i for group in junction.incomings for ids in _outgoing(group).values() for i in ids
        }
        for junction in network.intersections
    }


def declared_junctions(network: Any) -> Iterator[set[int]]:
    yield from intersections(network).values()
    for lanelet in network.lanelets:
        if any(kind.value == "intersection" for kind in lanelet.lanelet_type):
            yield {lanelet.lanelet_id}


def crosswalks(network: Any) -> dict[int, Crosswalk]:
    found = {}
    for lanelet in sorted(network.lanelets, key=lambda lanelet: lanelet.lanelet_id):
        ring = np.concatenate([lanelet.left_vertices, lanelet.right_vertices[::-1]])[:, :2]
        is_crosswalk = any(kind.value == "crosswalk" for kind in lanelet.lanelet_type)
        if is_crosswalk and np.isfinite(ring).all():
            found[lanelet.lanelet_id] = Crosswalk(
                id=lanelet.lanelet_id,
                ends=np.array(lanelet.center_vertices[[0, -1], :2], dtype=np.float64),
                outline=shapely.make_valid(shapely.Polygon(ring)),
            )
    return found
