"""Which lane follows which."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import shapely

from apollo_bridge.hdmap import polylines
from apollo_bridge.hdmap.model import Lane, Link
from apollo_bridge.hdmap.source import MapSource

_MAX_GAP = 0.05  # m between the end of one centre line and the start of the next


class LaneGraph:
    def __init__(self, links: Iterable[Link]) -> None:
        self.successors: dict[str, list[str]] = defaultdict(list)
        self.predecessors: dict[str, list[str]] = defaultdict(list)
        for before, after in links:
            self.successors[before].append(after)
            self.predecessors[after].append(before)


def declared_links(source: MapSource, lanes: Mapping[str, Lane]) -> tuple[Link, ...]:
    """Successors only: Apollo's router does not look at predecessors."""
    links = []
    for id_ in lanes:
        for successor in source.lanes[id_].successor_id:
            if successor.id in lanes:
                links.append((id_, successor.id))
            else:
                source.notes.add("links to absent lanes were dropped", f"{id_} to {successor.id}")
    return tuple(dict.fromkeys(links))


def undeclared_links(lanes: Mapping[str, Lane], declared: Iterable[Link]) -> tuple[Link, ...]:
    """Lanes that meet end to start and head the same way, but are not declared to."""
    ids = list(lanes)
    starts = shapely.STRtree(shapely.points([lane.centre[0] for lane in lanes.values()]))
    ends = shapely.points([lane.centre[-1] for lane in lanes.values()])
    pairs = sorted(starts.query(ends, predicate="dwithin", distance=_MAX_GAP).T.tolist())
    known = set(declared)
    meeting = [(ids[before], ids[after]) for before, after in pairs if before != after]
    return tuple(
        (before, after)
        for before, after in meeting
        if (before, after) not in known and _heads_on(lanes[before], lanes[after])
    )


def _heads_on(before: Lane, after: Lane) -> bool:
    arriving = polylines.direction_at(before.centre, polylines.length(before.centre))
    return bool(arriving @ polylines.direction_at(after.centre, 0) > 0)
