"""A recorded vehicle's task: from where it was on the lanes to where it was heading."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from evita_ros.core.road import LanePosition, RoadMap, lanes_under
from evita_ros.core.routes import Route, explore, find_route
from evita_ros.core.vehicle import VehicleState

_LEAST_WAY = 10.0  # m; a nearer goal would be reached before anything happens
_AHEAD = 60.0  # m along the road, where nothing tells where it was going
_INSET = 10.0  # m before the end of a lane
_ARRIVAL = 3.0  # m short of its goal, at which a vehicle has arrived
_MOST_TRIED = 20  # of the lanes of a route, and of the places on a way

_Item = TypeVar("_Item")


class Way(NamedTuple):
    """What a log shows of a vehicle from some step on.

    `shown` are the states that a scenario's route should pass, and `later` all that followed.
    `route` has the lanes that it set out to drive, if they are known.
    """

    shown: Sequence[VehicleState]
    later: Sequence[VehicleState]
    route: Sequence[int] = ()
    destination: LanePosition | None = None
    has_arrived: bool = False


class Task(NamedTuple):
    """It `is_guessed` if the log does not tell the goal, or no route leads there as it drove."""

    start: LanePosition
    goal: LanePosition
    route: Route
    is_guessed: bool


def task_of(road: RoadMap, way: Way, room: float) -> Task | None:
    """The furthest goal whose route goes as it drove. None if no lane leads on from it."""
    first = way.shown[0]
    under = road.locate(first.x, first.y, first.heading, z=first.z)
    starts = sorted((_rounded(road, at) for at in under), key=lambda at: at.lane not in way.route)
    passed = [lanes for one in way.shown[::5] if (lanes := _lanes_at(road, one))]
    other = None
    for goal, start in itertools.product(dict.fromkeys(_goals(road, way)), starts):
        route = find_route(road, start, goal, room)
        if route and route.length >= _LEAST_WAY:
            near = {i for lane in route.lanes for i in (lane, *road.lanes[lane].alongside)}
            near |= {*road.lanes[goal.lane].successors}
            if all(near & lanes for lanes in passed):
                return Task(start, goal, route, is_guessed=False)
            other = other or Task(start, goal, route, is_guessed=True)
    return other or next(filter(None, (_ahead(road, start, room) for start in starts)), None)


def _lanes_at(road: RoadMap, state: VehicleState) -> set[int]:
    return {at.lane for at in road.locate(state.x, state.y)}


def _goals(road: RoadMap, way: Way) -> Iterator[LanePosition]:
    """The likeliest first: as stated, where it arrived, along its route, and where it was seen."""
    last = way.later[-1]
    if way.destination:
        yield _rounded(road, way.destination)
    for at in lanes_under(road, last) if way.has_arrived else ():
        yield _rounded(road, LanePosition(at.lane, at.s + _ARRIVAL))
    for lane in _spread(way.route):
        if lane in road.lanes and (lane == way.route[-1] or not road.lanes[lane].is_in_junction):
            reached = [at.s + _ARRIVAL for at in lanes_under(road, last) if at.lane == lane]
            yield _rounded(road, LanePosition(lane, max([_near_end(road, lane), *reached])))
    for state in (*_spread(way.later), way.shown[-1]):
        yield from (_rounded(road, at) for at in lanes_under(road, state))


def _spread(items: Sequence[_Item]) -> Sequence[_Item]:
    """Some of them, from the last one back."""
    return items[:: -(len(items) // _MOST_TRIED + 1)]


def _ahead(road: RoadMap, start: LanePosition, room: float) -> Task | None:
    reaches = [one for one in explore(road, start, room, _AHEAD) if not one.changes]
    lane = max(reaches, key=lambda one: one.distance).position.lane
    goal = _rounded(road, LanePosition(lane, _near_end(road, lane)))
    route = find_route(road, start, goal, room)
    return Task(start, goal, route, is_guessed=True) if route else None


def _near_end(road: RoadMap, lane: int) -> float:
    length = road.lanes[lane].length
    return max(length - _INSET, length / 2)


def _rounded(road: RoadMap, at: LanePosition) -> LanePosition:
    lane = road.lanes[at.lane]
    return LanePosition(at.lane, round(min(at.s, lane.length * lane.routable_share), 3))
