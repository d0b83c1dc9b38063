"""Lanes, crosswalks and junctions as CommonRoad's lanelets and intersections."""

from collections import defaultdict
from collections.abc import Iterator

import networkx as nx
from commonroad.common.common_lanelet import LaneletType, LineMarking, RoadUser
from commonroad.scenario.intersection import CrossingGroup, IncomingGroup, Intersection
from commonroad.scenario.lanelet import Lanelet

from apollo_bridge.hdmap.links import LaneGraph
from apollo_bridge.hdmap.model import HdMap, Junction, Layout, Neighbour, Turn
from apollo_bridge.notes import Notes
from apollo_bridge.units import Floats

_USERS = {"bicycleLane": RoadUser.BICYCLE, "sidewalk": RoadUser.PEDESTRIAN}


def lanelets(hd_map: HdMap, graph: LaneGraph) -> Iterator[Lanelet]:
    layout, ids = hd_map._layout, hd_map.commonroad_ids
    in_junctions = {lane for junction in layout.junctions.values() for lane in junction.lanes}

    def adjacent(side: str, neighbour: Neighbour | None) -> dict[str, int | bool]:
        if neighbour is None:
            return {}
        return {
            f"adjacent_{side}": ids["lane", neighbour.lane],
            f"adjacent_{side}_same_direction": neighbour.is_same_direction,
        }

    for id_, lane in layout.lanes.items():
        users = {_USERS.get(lane.use, RoadUser.VEHICLE)}
        types = {LaneletType(lane.use)}
        if id_ in in_junctions:
            types.add(LaneletType.INTERSECTION)
        yield Lanelet(
            *_vertices(lane.left, lane.right),
            ids["lane", id_],
            predecessor=[ids["lane", other] for other in graph.predecessors[id_]],
            successor=[ids["lane", other] for other in graph.successors[id_]],
            line_marking_left_vertices=LineMarking(lane.left_marking),
            line_marking_right_vertices=LineMarking(lane.right_marking),
            lanelet_type=types,
            user_one_way=None if lane.is_two_way else users,
            user_bidirectional=users if lane.is_two_way else None,
            **adjacent("left", lane.left_neighbour),
            **adjacent("right", lane.right_neighbour),
        )
    for id_, (left, right) in layout.crosswalks.items():
        yield Lanelet(
            *_vertices(left, right),
            ids["crosswalk", id_],
            lanelet_type={LaneletType.CROSSWALK},
            user_bidirectional={RoadUser.PEDESTRIAN},
        )


def _vertices(left: Floats, right: Floats) -> tuple[Floats, Floats, Floats]:
    # The middle, not Apollo's line: XML holds no centre, so the scenario equals its file.
    return left.copy(), (left + right) / 2, right.copy()


def intersections(
    hd_map: HdMap, graph: LaneGraph, free_ids: Iterator[int], notes: Notes
) -> Iterator[Intersection]:
    layout, ids = hd_map._layout, hd_map.commonroad_ids
    for id_, junction in layout.junctions.items():
        incomings = []
        for approach in _approaches(junction, layout, graph):
            exits: dict[Turn, set[int]] = defaultdict(set)
            for after in (after for lane in approach for after in graph.successors[lane]):
                if after in junction.lanes:
                    exits[layout.lanes[after].turn].add(ids["lane", after])
            incomings.append(
                IncomingGroup(
                    next(free_ids),
                    {ids["lane", lane] for lane in approach},
                    outgoing_right=exits["right"],
                    outgoing_straight=exits["straight"],
                    outgoing_left=exits["left"],
                )
            )
        if not incomings:
            notes.add("junctions that no lane leads into, and so no intersections", id_)
            continue
        crosswalks = {ids["crosswalk", crosswalk] for crosswalk in junction.crosswalks}
        crossings = [CrossingGroup(next(free_ids), crosswalks)] if crosswalks else []
        yield Intersection(ids["junction", id_], incomings, crossings=crossings)


def _approaches(junction: Junction, layout: Layout, graph: LaneGraph) -> Iterator[set[str]]:
    """The lanes that lead into a junction, in sets that run side by side."""
    entering = nx.Graph()
    entering.add_nodes_from(
        before
        for lane in junction.lanes
        for before in graph.predecessors[lane]
        if before not in junction.lanes
    )
    for id_ in list(entering):
        for neighbour in (layout.lanes[id_].left_neighbour, layout.lanes[id_].right_neighbour):
            if neighbour and neighbour.is_same_direction and neighbour.lane in entering:
                entering.add_edge(id_, neighbour.lane)
    yield from nx.connected_components(entering)
