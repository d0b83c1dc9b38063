"""A map's manoeuvres, and where they conflict. Keys are made of lane ids, and are stored."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple, TypeAlias

from apollo_bridge.mapmodel.signals import CLEARANCE
from evita_ros.core.geometry import nearest_on_polyline
from evita_ros.core.junctions import Conflict, Movement, conflict_between, junctions_of
from evita_ros.core.lazy import nx, shapely
from evita_ros.core.road import LEFT, RIGHT, Lane, RoadMap

LEAD = 25.0  # m before and after a place, in which a road user is seen even at 50 m/s
_LONGEST_TAPER = 40.0  # m
Starts: TypeAlias = Mapping[int, Sequence[float]]
"""Where along a way each lane begins. One that loops back to it does so twice."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Way:
    """Through a junction, a merge or a fork, or along a `lane` that a crosswalk lies on.

    It runs from 0 to `length` m. `starts` also has the lanes that lead to it and from it.
    A road user takes only one of the ways of a `site`.
    """

    kind: Literal["movement", "merge", "fork", "lane"]
    site: int
    lanes: tuple[int, ...]
    starts: Starts
    length: float
    movement: Movement | None = None

    @functools.cached_property
    def key(self) -> str:
        return _key(self.kind, self.lanes)

    def is_rival_of(self, other: "Way") -> bool:
        return (self.kind, self.site) == (other.kind, other.site)


class LaneChange(NamedTuple):
    """Each of `pairs` is a lane and its neighbour on `side`. They follow each other."""

    side: int
    pairs: tuple[tuple[int, int], ...]

    @property
    def key(self) -> str:
        return _key("lane_change", self.pairs[0])


class Crossing(NamedTuple):
    """A crosswalk meets a way `s` metres along it, at (x, y)."""

    crosswalk: int
    way: Way
    s: float
    x: float
    y: float

    @property
    def key(self) -> str:
        return f"{_key('crosswalk', [self.crosswalk])} {self.way.key}"


def _key(kind: str, ids: Iterable[int]) -> str:
    return f"{kind}:{','.join(map(str, ids))}"


def pair_key(one: Way, other: Way) -> str:
    return " ".join(sorted((one.key, other.key)))


def zones_of(one: Way, other: Way) -> Conflict | None:
    """Where the road users of two ways can touch, if they come from different lanes."""
    if one is other or not one.is_rival_of(other):
        return None
    if one.movement and other.movement:
        return conflict_between(one.movement, other.movement)
    return Conflict(0.0, one.length, 0.0, other.length) if one.kind == "merge" else None


class Layout:
    def __init__(self, road: RoadMap) -> None:
        self.road = road
        self._successors = {i: lane.successors for i, lane in road.lanes.items()}
        self.ways = [*map(self._through, junctions_of(road).movements), *self._branches()]
        self.crossings = list(self._crossings())
        self.lane_changes = list(self._lane_changes())
        self.change_between = {pair: one for one in self.lane_changes for pair in one.pairs}
        self.ways_on = defaultdict[int, list[Way]](list)
        for way in dict.fromkeys([*self.ways, *(one.way for one in self.crossings)]):
            for lane in way.lanes:
                self.ways_on[lane].append(way)

    def starts_along(self, lanes: tuple[int, ...], first: float = 0.0) -> Starts:
        """Of a chain of lanes, and of each within `LEAD` before and after it."""
        lengths = (self.road.lanes[lane].length for lane in lanes)
        *own, end = accumulate(lengths, initial=first)
        before = self._within_lead(lanes[0], self.road.predecessors)
        starts = defaultdict[int, list[float]](list)
        for lane, start in (
            *zip(lanes, own, strict=True),
            *((lane, end + gap) for lane, gap in self.lanes_after(lanes[-1]).items()),
            *((lane, first - gap - self.road.lanes[lane].length) for lane, gap in before.items()),
        ):
            starts[lane].append(start)
        return dict(starts)

    def lanes_after(self, lane: int) -> dict[int, float]:
        """Those that begin within `LEAD` of its end, with how far from it."""
        return self._within_lead(lane, self._successors)

    def _within_lead(self, lane: int, links: Mapping[int, tuple[int, ...]]) -> dict[int, float]:
        gaps = dict.fromkeys(links[lane], 0.0)
        for one in (waiting := list(gaps)):
            gap = gaps[one] + self.road.lanes[one].length
            further = [i for i in links[one] if i not in gaps and gap < LEAD]
            gaps |= dict.fromkeys(further, gap)
            waiting += further
        return gaps

    def _through(self, movement: Movement) -> Way:
        lanes, first = movement.lanes, 0.0
        if movement.approach is not None:
            lanes, first = (movement.approach, *lanes), -self.road.lanes[movement.approach].length
        return Way(
            kind="movement",
            site=movement.junction,
            lanes=lanes,
            starts=self.starts_along(lanes, first),
            length=movement.length,
            movement=movement,
        )

    def _branches(self) -> Iterator[Way]:
        """Where lanes join or part outside a junction. Each way is as long as they overlap."""
        lanes = self.road.lanes
        for lane in lanes.values():
            joining = [lanes[i] for i in self.road.predecessors[lane.id]]
            for one, taper in _tapers(joining):
                chain = one.id, lane.id
                starts = self.starts_along(chain, taper - one.length)
                yield Way(kind="merge", site=lane.id, lanes=chain, starts=starts, length=taper)
            for one, taper in _tapers([lanes[i] for i in lane.successors]):
                chain = lane.id, one.id
                starts = self.starts_along(chain, -lane.length)
                yield Way(kind="fork", site=lane.id, lanes=chain, starts=starts, length=taper)

    def _crossings(self) -> Iterator[Crossing]:
        through = defaultdict[int, list[Way]](list)
        for way in self.ways:
            for lane in way.movement.lanes if way.movement else ():
                through[lane].append(way)
        for crosswalk, (lane, s), (x, y) in self._crossed():
            if lane not in through:
                starts, length = self.starts_along((lane,)), self.road.lanes[lane].length
                own = Way(kind="lane", site=lane, lanes=(lane,), starts=starts, length=length)
                through[lane].append(own)
            for way in through[lane]:
                yield Crossing(crosswalk, way, way.starts[lane][0] + s, x, y)

    def _crossed(self) -> Iterator[tuple[int, tuple[int, float], tuple[float, float]]]:
        """Each crosswalk with each lane whose centre line it crosses, and where."""
        lanes = list(self.road.lanes.values()) if self.road.crosswalks else []
        centres = [shapely.LineString(lane.centre) for lane in lanes]
        index = shapely.STRtree(centres)
        for crosswalk in self.road.crosswalks.values():
            axis = shapely.LineString(crosswalk.ends)
            for i in sorted(index.query(axis, predicate="intersects")):
                x, y = shapely.get_coordinates(centres[i].intersection(axis))[0].tolist()
                s = nearest_on_polyline(lanes[i].centre, x, y)[0]
                yield crosswalk.id, (lanes[i].id, s), (x, y)

    def _lane_changes(self) -> Iterator[LaneChange]:
        """One for as long as two lanes run side by side, however the map cuts them up."""
        lanes = self.road.lanes
        for side in (LEFT, RIGHT):
            pairs = [(i, k) for i, lane in lanes.items() if (k := lane.neighbour(side)) is not None]
            runs = nx.DiGraph()
            runs.add_nodes_from(pairs)
            for pair in pairs:
                after = tuple(map(self._only_successor, pair))
                if after in runs:
                    runs.add_edge(pair, after)
            for run in sorted(nx.weakly_connected_components(runs), key=min):
                first = min(run, key=lambda pair: (runs.in_degree(pair), pair))
                yield LaneChange(side, tuple(nx.dfs_preorder_nodes(runs, first)))

    def _only_successor(self, lane: int) -> int | None:
        after = self.road.lanes[lane].successors
        return after[0] if len(after) == 1 == len(self.road.predecessors[after[0]]) else None


def _tapers(lanes: list[Lane]) -> Iterator[tuple[Lane, float]]:
    """Of lanes with one end in common, how far each runs within reach of another."""
    if len(lanes) < 2 or all(lane.is_in_junction for lane in lanes):
        return
    centres = {lane: shapely.LineString(lane.centre) for lane in lanes}
    for lane, centre in centres.items():
        others = shapely.union_all([line for one, line in centres.items() if one is not lane])
        yield lane, min(centre.intersection(others.buffer(CLEARANCE)).length, _LONGEST_TAPER)


@functools.lru_cache(maxsize=8)
def layout_of(road: RoadMap) -> Layout:
    return Layout(road)
