"""One colour for each light, from all its lamps."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from apollo_bridge.drive.model import Colour
from apollo_bridge.mapmodel.model import Turn
from evita_ros.core.junctions import junctions_of
from evita_ros.core.road import RoadMap
from evita_ros.maps.assembly import turn_by
from evita_ros.topics.autoware.layouts import Lamp, Lights

_LENIENT_FIRST: dict[int, Colour] = {3: "green", 2: "yellow", 1: "red"}
_OFF, _FLASHING = 1, 3
_ARROWS: dict[int, tuple[Turn, ...]] = {
    2: ("left",),
    3: ("right",),
    4: ("straight",),
    5: ("left", "straight"),
    6: ("right", "straight"),
    8: ("left",),
    9: ("right",),
}


def source_id(road: RoadMap, element: int) -> str:
    """As Autoware names it."""
    return road.source_ids.get(element, str(element))


class LightReader:
    """An arrow is read for the way that the route takes. With no such way, it leaves no colour."""

    def __init__(self, road: RoadMap | None) -> None:
        self._road, self._turns = road, dict[str, Turn]()
        self._lights_of = _lights_of_heads(road) if road else {}

    def follow(self, route: Collection[str]) -> None:
        self._turns = _turns_on(self._road, route) if self._road else {}

    def colours(self, lights: Lights) -> dict[str, Colour]:
        lamps = {str(number): its for number, its in lights.lamps.items()}
        if lights.are_heads:
            # Of a light's several heads the surest counts, as it did in Autoware.
            surest_last = sorted(lamps.items(), key=lambda head: _confidence(head[1]))
            lamps = {
                light: its
                for head, its in surest_last
                for light in self._lights_of.get(head, [head])
            }
        return {light: _colour(its, self._turns.get(light)) for light, its in lamps.items()}


def _lights_of_heads(road: RoadMap) -> dict[str, list[str]]:
    lights = defaultdict(list)
    for light, heads in road.light_heads.items():
        for head in heads:
            lights[head].append(source_id(road, light))
    return lights


def _turns_on(road: RoadMap, route: Collection[str]) -> dict[str, Turn]:
    turns = defaultdict(set)
    for way in junctions_of(road).movements:
        if source_id(road, way.lanes[0]) in route:
            for light in way.lights:
                turns[source_id(road, light)].add(turn_by(way.turn))
    return {light: ways.pop() for light, ways in turns.items() if len(ways) == 1}


def _confidence(lamps: Sequence[Lamp]) -> float:
    return max((one.confidence for one in lamps if one.colour in _LENIENT_FIRST), default=-1.0)


def _colour(lamps: Sequence[Lamp], turn: Turn | None) -> Colour:
    lit = [one for one in lamps if one.status != _OFF and one.colour in _LENIENT_FIRST]
    if any(one.status == _FLASHING for one in lit):
        return "unknown"  # it says to stop and go on, or to take care
    # The classifier that tells only colours leaves the shape unset.
    circles = {one.colour for one in lit if one.shape not in _ARROWS}
    arrows = [one for one in lit if one.shape in _ARROWS]
    if turn is None and any({one.colour} != circles for one in arrows):
        return "unknown"
    shown = {one.colour for one in arrows if turn in _ARROWS[one.shape]} or circles
    return next((name for colour, name in _LENIENT_FIRST.items() if colour in shown), "unknown")
