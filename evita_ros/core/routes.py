"""Routes through the lane graph, with room for each lane change."""

import heapq
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from evita_ros.core.geometry import nearest_on_polyline
from evita_ros.core.levels import is_one_level
from evita_ros.core.road import Lane, LanePosition, RoadMap

LAST_CHANCE = 13.0  # m that a lane change takes from a standstill
_CHANGE_PENALTY = 30.0  # m of detour that is as bad as a lane change
_BESIDE = 3.0  # m further from a point than the nearest lane, for a lane that passes there too


@dataclass(frozen=True, slots=True)
class Leg:
    """Successive lanes. By `end`, the vehicle has changed lanes to `side`, or has arrived (0)."""

    lanes: tuple[int, ...]
    side: int
    end: LanePosition


@dataclass(frozen=True, slots=True)
class Route:
    """Legs with one lane change between each two, and the distance to the goal."""

    legs: tuple[Leg, ...]
    length: float

    @property
    def lanes(self) -> tuple[int, ...]:
        return tuple(lane for leg in self.legs for lane in leg.lanes)

    @property
    def lane_changes(self) -> int:
        return len(self.legs) - 1


class _Change(NamedTuple):
    side: int
    beside: int  # index of the leg's lane that lies beside the next leg's first lane


class Reach(NamedTuple):
    """The earliest point of a lane that some route gets to, and that route."""

    position: LanePosition
    distance: float
    legs: tuple[tuple[int, ...], ...]
    changes: tuple[_Change, ...]


def explore(
    road: RoadMap, start: LanePosition, room: float, furthest: float = math.inf
) -> Iterator[Reach]:
    """All that can be reached, nearest first, when a lane change takes `room` metres.

    This is Dijkstra's search, but a lane is visited again if a costlier route enters it earlier:
    only that one may leave room for a further change.
    """
    order = itertools.count()
    queue = [(0.0, next(order), Reach(start, 0.0, ((start.lane,),), ()))]
    earliest: dict[int, float] = {}
    while queue:
        here = heapq.heappop(queue)[2]
        if here.position.s < earliest.get(here.position.lane, math.inf):
            earliest[here.position.lane] = here.position.s
            yield here
            for there in _moves(road, here, room):
                cost = there.distance + _CHANGE_PENALTY * len(there.changes)
                if there.distance <= furthest:
                    heapq.heappush(queue, (cost, next(order), there))


def _moves(road: RoadMap, here: Reach, room: float) -> Iterator[Reach]:
    lane, s = road.lanes[here.position.lane], here.position.s
    *done, leg = here.legs
    for successor in lane.successors:
        distance = here.distance + lane.length - s
        legs = (*done, (*leg, successor))
        yield Reach(LanePosition(successor, 0.0), distance, legs, here.changes)
    for side in (-road.side, road.side):  # of two equal routes, the offside one
        changes = (*here.changes, _Change(side, len(leg) - 1))
        for own, target, end in _side_by_side(road, lane, side, s + room):
            legs = (*done, leg[:-1] + own, target)
            yield Reach(LanePosition(target[-1], end), here.distance + room, legs, changes)


def _side_by_side(
    road: RoadMap, lane: Lane, side: int, distance: float, passed: tuple[int, ...] = ()
) -> Iterator[tuple[tuple[int, ...], tuple[int, ...], float]]:
    """Pairs of lane chains that stay neighbours for `distance`, and the end's s on the second."""
    neighbour = lane.neighbour(side)
    if neighbour is None or lane.id in passed:
        return
    beside = road.lanes[neighbour]
    if distance < lane.length:
        yield (lane.id,), (beside.id,), distance / lane.length * beside.length
        return
    for after in (road.lanes[successor] for successor in lane.successors):
        if after.neighbour(side) in beside.successors:
            rest = _side_by_side(road, after, side, distance - lane.length, (*passed, lane.id))
            for own, target, end in rest:
                yield (lane.id, *own), (beside.id, *target), end


def find_route(road: RoadMap, start: LanePosition, goal: LanePosition, room: float) -> Route | None:
    """The shortest route with few lane changes, or None if the goal cannot be reached."""
    for reach in explore(road, start, room):
        if reach.position.lane == goal.lane and reach.position.s <= goal.s:
            legs = [Leg(reach.legs[-1], 0, goal)]
            for lanes, change in zip(reach.legs[-2::-1], reach.changes[::-1], strict=True):
                legs.insert(0, _latest_leg(road, lanes, change, legs[0], room))
            return Route(tuple(legs), reach.distance + goal.s - reach.position.s)
    return None


def _latest_leg(
    road: RoadMap, lanes: tuple[int, ...], change: _Change, following: Leg, room: float
) -> Leg:
    """Extend a leg for as long as the change to `following` can be put off."""
    left = sum(road.lanes[lane].length for lane in following.lanes[:-1]) + following.end.s
    if following.side:
        left -= room
    own = list(lanes[: change.beside + 1])
    for target, next_target in itertools.zip_longest(following.lanes, following.lanes[1:]):
        lane, beside = road.lanes[own[-1]], road.lanes[target]
        if left < beside.length:
            s = max(left, 0.0) / beside.length * lane.length if beside.length else 0.0
            return Leg(tuple(own), change.side, LanePosition(lane.id, s))
        onward = [i for i in lane.successors if road.lanes[i].neighbour(change.side) == next_target]
        if next_target is None or not onward:
            break
        left -= beside.length
        own.append(onward[0])
    return Leg(tuple(own), change.side, LanePosition(own[-1], road.lanes[own[-1]].length))


def pass_on_one_level(
    road: RoadMap, first: Iterable[int], second: Iterable[int], x: float, y: float
) -> bool:
    """Whether two chains of lanes really meet where they cross in plan, or one is a bridge."""
    if not road.has_heights:
        return True
    ones, others = (_heights_near(road, lanes, x, y) for lanes in (first, second))
    return any(is_one_level(one, other) for one in ones for other in others)


def _heights_near(road: RoadMap, lanes: Iterable[int], x: float, y: float) -> list[float]:
    """Several, as the loop of a slip road passes above itself."""
    found = [(road.lanes[i], nearest_on_polyline(road.lanes[i].centre, x, y)) for i in lanes]
    reach = min(abs(offset) for _, (_, _, offset) in found) + _BESIDE
    return [lane.height_at(s) for lane, (s, _, offset) in found if abs(offset) <= reach]
