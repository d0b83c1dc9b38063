"""How the roads of a written OpenDRIVE map are joined."""

import itertools
from collections import defaultdict
from typing import NamedTuple

import networkx as nx

from evita_ros.core.road import LEFT, RoadMap
from evita_ros.export.opendrive_roads import Carriageway


class Slot(NamedTuple):
    """Where a lane of ours is, by OpenDRIVE's ids."""

    road: int
    lane: int


class Connection(NamedTuple):
    """One link through a junction, and the id of the road that makes it."""

    before: Slot
    after: Slot
    road: int


def road_link(road: int, contact: str) -> dict[str, object]:
    return {"elementType": "road", "elementId": road, "contactPoint": contact}


class Links:
    """Two roads that only lead to each other are linked; all else meets in a junction.

    CARLA reads no direct junction, and takes a junction for a road if they have one id.
    """

    def __init__(self, road: RoadMap, ways: dict[int, Carriageway]) -> None:
        self.slots = {
            lane.id: Slot(number, len(way.lanes) + 1 - k if road.side == LEFT else -k)
            for number, way in ways.items()
            for k, lane in enumerate(way.lanes, 1)
        }
        self.of_roads: dict[tuple[int, str], dict[str, object]] = {}
        self.of_lanes: dict[tuple[Slot, str], int] = {}
        self.junctions: dict[int, list[Connection]] = {}
        self._ids = itertools.count(len(ways) + 1)
        steps = [
            (self.slots[lane.id], self.slots[after])
            for lane in road.lanes.values()
            for after in dict.fromkeys(lane.successors)
        ]
        ends = nx.utils.UnionFind()
        for before, after in steps:
            ends.union((before.road, "successor"), (after.road, "predecessor"))
        joints = defaultdict(list)
        for step in sorted(steps):
            joints[ends[step[0].road, "successor"]].append(step)
        for joint in joints.values():
            sides = list(zip(*joint, strict=True))
            if all(len(set(s)) == len(s) and len({slot.road for slot in s}) == 1 for s in sides):
                self._link(joint)
            else:
                self._join(joint)

    def _link(self, steps: list[tuple[Slot, Slot]]) -> None:
        for before, after in steps:
            for own, side, other, contact in (
                (before, "successor", after, "start"),
                (after, "predecessor", before, "end"),
            ):
                self.of_roads[own.road, side] = road_link(other.road, contact)
                self.of_lanes[own, side] = other.lane

    def _join(self, steps: list[tuple[Slot, Slot]]) -> None:
        junction = next(self._ids)
        self.junctions[junction] = [Connection(*step, next(self._ids)) for step in steps]
        link = {"elementType": "junction", "elementId": junction}
        for before, after in steps:
            self.of_roads[before.road, "successor"] = link
            self.of_roads[after.road, "predecessor"] = link
