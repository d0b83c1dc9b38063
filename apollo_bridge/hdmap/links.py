"""Which lane follows which."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import shapely

from apollo_bridge.hdmap import polylines
from apollo_bridge.hdmap.lanes import is_point
from apollo_bridge.hdmap.model import HdLane, HdModel
from apollo_bridge.hdmap.remarks import HdMapRemark
from apollo_bridge.hdmap.source import MapSource
from apollo_bridge.mapmodel.model import Turn
from apollo_bridge.mapmodel.remarks import Link

_MAX_GAP = 0.05  # m between the end of one centre line and the start of the next


class LaneGraph:
    def __init__(self, links: Iterable[tuple[str, str]]) -> None:
        self.successors: dict[str, list[str]] = defaultdict(list)
        self.predecessors: dict[str, list[str]] = defaultdict(list)
        for before, after in links:
            self.successors[before].append(after)
            self.predecessors[after].append(before)


def declared_links(source: MapSource, lanes: Mapping[str, HdLane]) -> tuple[Link, ...]:
    """Successors only: Apollo's router does not look at predecessors."""
    links = []
    for id_ in lanes:
        following = [successor.id for successor in source.lanes[id_].successor_id]
        for after in following:
            if after in lanes:
                links.append(Link(id_, after))
            elif after in source.lanes and is_point(source.lanes[after]):
                beyond = [successor.id for successor in source.lanes[after].successor_id]
                following.extend(one for one in beyond if one not in following)
            else:
                source.remarks.add(HdMapRemark.ABSENT_SUCCESSOR, Link(id_, after))
    return tuple(dict.fromkeys(links))


def undeclared_links(
    lanes: Mapping[str, HdLane], declared: Iterable[Link]
) -> tuple[tuple[str, str], ...]:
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


def _heads_on(before: HdLane, after: HdLane) -> bool:
    arriving = polylines.direction_at(before.centre, polylines.length(before.centre))
    return bool(arriving @ polylines.direction_at(after.centre, 0) > 0)


def with_links(model: HdModel, links: Iterable[tuple[str, str]]) -> HdModel:
    """With these links besides its own, and with the junctions' entries and arrows that follow."""
    own = [(id_, after) for id_, lane in model.lanes.items() for after in lane.successors]
    graph = LaneGraph([*own, *links])
    lanes = {
        id_: replace(lane, successors=tuple(graph.successors[id_]))
        for id_, lane in model.lanes.items()
    }
    entries: dict[str, dict[str, Turn]] = defaultdict(dict)
    for id_, lane in lanes.items():
        sources = {lanes[before].junction for before in graph.predecessors[id_]}
        if lane.junction and sources - {lane.junction}:
            entries[lane.junction][id_] = lane.turn
    controls = {}
    for element, control in model.controls.items():
        # An arrow holds only some of the turns that its lanes offer.
        held = frozenset(lanes[id_].turn for exits in control.exits.values() for id_ in exits)
        offered = {lanes[id_].turn for before in control.exits for id_ in graph.successors[before]}
        controls[element] = replace(control, turns=frozenset() if offered <= held else held)
    junctions = {id_: replace(one, entries=entries[id_]) for id_, one in model.junctions.items()}
    return replace(model, lanes=lanes, controls=controls, junctions=junctions)
