"""Which of an HD map's signals hold the same way, or the same junction."""

from collections import defaultdict
from collections.abc import Hashable

import shapely
from shapely.ops import substring

from apollo_bridge.hdmap.links import LaneGraph
from apollo_bridge.hdmap.model import HdModel
from apollo_bridge.mapmodel.model import Stop
from apollo_bridge.mapmodel.signals import CLEARANCE, group_signals

_AT_THE_END = 5.0  # m
_UNMARKED_JUNCTION_LENGTH = 40.0  # m


def signal_groups(model: HdModel, graph: LaneGraph) -> tuple[tuple[tuple[str, ...], ...], ...]:
    """Paths that come close count as a junction, so groups that never take turns cannot meet."""
    signals = {id_: one for (kind, id_), one in model.controls.items() if kind == "signal"}
    by_way: dict[Hashable, list[str]] = defaultdict(list)
    by_junction: dict[Hashable, list[str]] = defaultdict(list)
    owners, paths = [], []
    for id_, signal in signals.items():
        for stop in signal.stops:
            exits = signal.exits[stop.lane]
            for exit_ in exits or {None}:
                by_way[stop.lane, exit_].append(id_)
                if exit_ and (junction := model.lanes[exit_].junction):
                    by_junction[junction].append(id_)
            released = _released_paths(stop, exits, model, graph)
            paths += released
            owners += [id_] * len(released)
    close = set()
    if paths:
        pairs = shapely.STRtree(paths).query(paths, predicate="dwithin", distance=CLEARANCE)
        close = {(owners[first], owners[second]) for first, second in pairs.T.tolist()}
    return group_signals(list(signals), by_way.values(), [*by_junction.values(), *close])


def _released_paths(
    stop: Stop, exits: frozenset[str], model: HdModel, graph: LaneGraph
) -> list[shapely.Geometry]:
    """The centre lines from a stop line to the far side of the junction."""
    approach = shapely.LineString(model.lanes[stop.lane].centre)
    paths = [substring(approach, stop.distance, approach.length)]
    waiting, seen = sorted(exits), set(exits)
    for id_ in waiting:
        lane = model.lanes[id_]
        centre = shapely.LineString(lane.centre)
        if lane.junction:
            paths.append(centre)
            for after in graph.successors[id_]:
                if after not in seen and model.lanes[after].junction == lane.junction:
                    seen.add(after)
                    waiting.append(after)
        elif approach.length - stop.distance < _AT_THE_END:
            paths.append(substring(centre, 0, _UNMARKED_JUNCTION_LENGTH))
    return paths
