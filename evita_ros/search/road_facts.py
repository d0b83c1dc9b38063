"""What a map says of the infrastructure attributes of an ODD. A lane is measured as a whole."""

import functools
import math
from collections.abc import Callable, Iterable

import numpy as np

from evita_ros.core.lazy import shapely
from evita_ros.core.road import Lane, RoadMap
from evita_ros.maps.side import side_name

Fact = float | str | None
"""A value that occurs; None where the map does not say."""

NOTHING = {"junction": "none", "traffic_lights": "absent", "crosswalks": "absent"}
"""What a route has if none of its lanes has any."""
_WIDTH_SAMPLES = 9
_LONGEST_RING = 300.0  # m
_ROUNDNESS = 0.9  # of a circle's area for its perimeter; a square block has 0.79


def _speed_limit(_road: RoadMap, lane: Lane) -> list[Fact]:
    return [lane.speed_limit]


def _lane_width(_road: RoadMap, lane: Lane) -> list[Fact]:
    """The median, as lanes taper and flare, to the centimetre."""
    if lane.is_in_junction:
        return []
    widths = [lane.width_at(s) for s in np.linspace(0.0, lane.length, _WIDTH_SAMPLES)]
    return [round(float(np.median(widths)), 2)]


def with_lanes_abreast(road: RoadMap, lanes: Iterable[int]) -> list[int]:
    """Each once, then all that run beside them in their direction, however many lanes away."""
    abreast = list(dict.fromkeys(lanes))
    for one in (road.lanes[i] for i in abreast):  # the list grows meanwhile
        beside = dict.fromkeys((*one.alongside, one.left, one.right))
        abreast += [i for i in beside if i is not None and i not in abreast]
    return abreast


def _number_of_lanes(road: RoadMap, lane: Lane) -> list[Fact]:
    return [] if lane.is_in_junction else [len(with_lanes_abreast(road, [lane.id]))]


def _junction(road: RoadMap, lane: Lane) -> list[Fact]:
    """The junction lanes that enter and leave a roundabout are part of it."""
    linked = (*lane.successors, *road.predecessors[lane.id]) if lane.is_in_junction else ()
    if any(_is_on_ring(road, i) for i in (lane.id, *linked)):
        return ["roundabout"]
    return ["intersection"] if lane.is_in_junction else []


def _traffic_lights(_road: RoadMap, lane: Lane) -> list[Fact]:
    return ["present"] if any(line.kind == "light" for line in lane.stop_lines) else []


def _crosswalks(road: RoadMap, lane: Lane) -> list[Fact]:
    outlines = [crosswalk.outline for crosswalk in road.crosswalks.values()]
    is_crossed = outlines and shapely.intersects(shapely.LineString(lane.centre), outlines).any()
    return ["present"] if is_crossed else []


def _direction_of_travel(road: RoadMap, _lane: Lane) -> list[Fact]:
    """A side that is set is not the map's word: older campaigns keep right on every map."""
    return [f"{side_name(road)}_hand" if road.side_source in ("file", "lanes") else None]


MEASURES: dict[str, Callable[[RoadMap, Lane], list[Fact]]] = {
    "speed_limit": _speed_limit,
    "lane_width": _lane_width,
    "number_of_lanes": _number_of_lanes,
    "junction": _junction,
    "traffic_lights": _traffic_lights,
    "crosswalks": _crosswalks,
    "direction_of_travel": _direction_of_travel,
}


@functools.lru_cache(maxsize=2**16)
def lane_facts(road: RoadMap, lane: int, attribute: str) -> frozenset[Fact]:
    return frozenset(MEASURES[attribute](road, road.lanes[lane]))


def route_facts(road: RoadMap, lanes: Iterable[int], attribute: str) -> set[Fact]:
    facts = {fact for lane in lanes for fact in lane_facts(road, lane, attribute)}
    return facts or {NOTHING.get(attribute)}


@functools.lru_cache(maxsize=2**14)
def _is_on_ring(road: RoadMap, first: int) -> bool:
    """Maps do not name roundabouts, so one is a short, round loop of lanes with a way out."""
    chains: list[tuple[tuple[int, ...], float]] = [((first,), road.lanes[first].length)]
    seen = {first}
    for chain, length in chains:
        successors = road.lanes[chain[-1]].successors
        if first in successors:
            lanes = [road.lanes[i] for i in chain]
            ring = shapely.Polygon(np.concatenate([lane.centre for lane in lanes]))
            is_round = 4 * math.pi * ring.area >= _ROUNDNESS * ring.length**2
            return bool(is_round) and any(len(lane.successors) > 1 for lane in lanes)
        for after in (road.lanes[i] for i in successors if i not in seen):
            if length + after.length <= _LONGEST_RING:
                seen.add(after.id)
                chains.append(((*chain, after.id), length + after.length))
    return False
