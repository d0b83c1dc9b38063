"""The ways that lead on from a vehicle's lanes, and the stop lines on them."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from evita_ros.core.geometry import to_local, wrap_angle
from evita_ros.core.road import ControlKind, RoadMap, StopLine
from evita_ros.core.signals import Colour
from evita_ros.core.vehicle import VehicleState

_ONE_PLACE = 3.0  # m; the lines of the ways out of one lane are seldom drawn level
_TURN, _TURN_LENGTH = 0.6, 30.0  # rad, within so many metres of the line
_MOST_WAYS = 64  # bounds the forks of a dense town


@dataclass(frozen=True, slots=True, kw_only=True)
class Stop:
    """A place with stop lines of one kind, `s` metres on from the start of the vehicle's lane.

    `by_way` has the ids of the lights or signs there for each way on: none if a way is free.
    """

    kind: ControlKind
    s: float
    x: float
    y: float
    heading: float
    by_way: tuple[tuple[int, ...], ...]
    has_nearside_turn: bool  # one that crosses no oncoming traffic
    lanes: frozenset[int] = frozenset()  # of all ways

    @property
    def id(self) -> int:
        return min(i for ids in self.by_way for i in ids)

    def passed_by(self, state: VehicleState) -> float:
        """How far a vehicle's centre is beyond the line; negative before it."""
        return to_local(state.x - self.x, state.y - self.y, self.heading)[0]

    def colours(self, lights: Mapping[int, Colour]) -> set[Colour | None]:
        """What the ways are shown: the most lenient of each one's lights. None is unknown."""
        return {_shown(ids, lights) for ids in self.by_way}


def _shown(ids: tuple[int, ...], lights: Mapping[int, Colour]) -> Colour | None:
    known = {lights.get(i) for i in ids} if ids else {"green"}
    order: tuple[Colour, ...] = ("green", "yellow", "red")
    return next((colour for colour in order if colour in known), None)


@functools.lru_cache(maxsize=4096)
def ways_from(
    road: RoadMap, lane: int, route: tuple[int, ...], reach: float
) -> tuple[tuple[int, ...], ...]:
    """Chains of lanes to `reach` metres past this one's end. At a fork, a route picks its own."""
    ways: list[tuple[int, ...]] = []
    growing: list[tuple[tuple[int, ...], float]] = [((lane,), 0.0)]
    while growing:
        chain, length = growing.pop(0)
        onward = [i for i in road.lanes[chain[-1]].successors if i not in chain]
        onward = [i for i in onward if i in route] or onward
        if length > reach or not onward or len(ways) + len(growing) > _MOST_WAYS:
            ways.append(chain)
        else:
            growing += [((*chain, i), length + road.lanes[i].length) for i in onward]
    return tuple(ways)


@functools.lru_cache(maxsize=4096)
def stops_from(
    road: RoadMap, lanes: tuple[int, ...], route: tuple[int, ...], reach: float
) -> tuple[Stop, ...]:
    """The stops on and after `lanes`, nearest first. Several lanes are the branches of a fork."""
    ways = [way for lane in lanes for way in ways_from(road, lane, route, reach)]
    lines = [list(_lines_on(road, way)) for way in ways]
    stops: list[Stop] = []
    for s, line in sorted((found for way in lines for found in way), key=lambda found: found[0]):
        if any(stop.kind == line.kind and s - stop.s < _ONE_PLACE for stop in stops):
            continue
        by_way = {
            tuple(
                sorted({o.id for at, o in way if o.kind == line.kind and 0 <= at - s < _ONE_PLACE})
            )
            for way in lines
        }
        lane = road.lanes[line.position.lane]
        x, y = lane.point_at(line.position.s)
        heading = lane.heading_at(line.position.s)
        turns = (wrap_angle(_heading_at(road, way, s + _TURN_LENGTH) - heading) for way in ways)
        stops.append(
            Stop(
                kind=line.kind,
                s=s,
                x=x,
                y=y,
                heading=heading,
                by_way=tuple(sorted(by_way)),
                has_nearside_turn=any(turn * road.side > _TURN for turn in turns),
                lanes=frozenset(lane for way in ways for lane in way),
            )
        )
    return tuple(stops)


def _heading_at(road: RoadMap, way: tuple[int, ...], s: float) -> float:
    for lane in (road.lanes[i] for i in way):
        if s <= lane.length:
            return lane.heading_at(s)
        s -= lane.length
    return lane.heading_at(lane.length)


def _lines_on(road: RoadMap, way: tuple[int, ...]) -> Iterator[tuple[float, StopLine]]:
    starts = accumulate((road.lanes[lane].length for lane in way), initial=0.0)
    for lane, start, after in zip(way, starts, (*way[1:], None), strict=False):
        for line in road.lanes[lane].stop_lines:
            if line.holds(after):
                yield start + line.position.s, line
