"""Which signals show one colour, and which must take turns."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

import networkx as nx
import shapely
from shapely.ops import substring

from apollo_bridge.hdmap.links import LaneGraph
from apollo_bridge.hdmap.model import Layout, Stop

_CLEARANCE = 2.0  # m: cars on paths closer than this would touch
_AT_THE_END = 5.0  # m
_UNMARKED_JUNCTION_LENGTH = 40.0  # m


def group_signals(layout: Layout, graph: LaneGraph) -> tuple[tuple[tuple[str, ...], ...], ...]:
    """Signals that govern the same movement form a group.

    Groups take turns if they share a junction or if the paths that they release come close, so
    that groups which never take turns cannot conflict.
    """
    stops = {id_: c.stops for (kind, id_), c in layout.controls.items() if kind == "signal"}
    junction_of_lane = {
        lane: id_ for id_, junction in layout.junctions.items() for lane in junction.lanes
    }
    by_movement: dict[Hashable, list[str]] = defaultdict(list)
    by_junction: dict[Hashable, list[str]] = defaultdict(list)
    owners, paths = [], []
    for signal, its_stops in stops.items():
        for stop in its_stops:
            for exit_ in stop.exits or {None}:
                by_movement[stop.lane, exit_].append(signal)
                if exit_ in junction_of_lane:
                    by_junction[junction_of_lane[exit_]].append(signal)
            released = _released_paths(stop, layout, graph, junction_of_lane)
            paths += released
            owners += [signal] * len(released)

    close = []
    if paths:
        pairs = shapely.STRtree(paths).query(paths, predicate="dwithin", distance=_CLEARANCE)
        close = [[owners[first], owners[second]] for first, second in pairs.T]
    groups = _connected(stops, by_movement.values())
    group_led_by = {group[0]: group for group in groups}
    return tuple(
        tuple(group_led_by[signal] for signal in together if signal in group_led_by)
        for together in _connected(stops, [*groups, *by_junction.values(), *close])
    )


def _released_paths(
    stop: Stop, layout: Layout, graph: LaneGraph, junction_of_lane: Mapping[str, str]
) -> list[shapely.Geometry]:
    """The centre lines from a stop line to the far side of the junction."""
    approach = shapely.LineString(layout.lanes[stop.lane].centre)
    paths = [substring(approach, stop.distance, approach.length)]
    waiting, seen = sorted(stop.exits), set(stop.exits)
    for lane in waiting:
        centre = shapely.LineString(layout.lanes[lane].centre)
        if lane in junction_of_lane:
            paths.append(centre)
            for after in graph.successors[lane]:
                if after not in seen and junction_of_lane.get(after) == junction_of_lane[lane]:
                    seen.add(after)
                    waiting.append(after)
        elif approach.length - stop.distance < _AT_THE_END:
            paths.append(substring(centre, 0, _UNMARKED_JUNCTION_LENGTH))
    return paths


def _connected(signals: Iterable[str], ties: Iterable[Iterable[str]]) -> list[tuple[str, ...]]:
    """The sets that the ties join, all in the map's order."""
    order = {signal: index for index, signal in enumerate(signals)}
    sets = nx.utils.UnionFind(order)
    for tie in ties:
        sets.union(*tie)
    joined = [tuple(sorted(members, key=order.__getitem__)) for members in sets.to_sets()]
    return sorted(joined, key=lambda members: order[members[0]])
