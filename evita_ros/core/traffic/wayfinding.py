"""Which lanes a human takes: those of its route, or with no goal some of its own choice."""

import functools
import hashlib
import math
from typing import NamedTuple

from evita_ros.core.road import LEFT, RIGHT, LanePosition, RoadMap
from evita_ros.core.routes import LAST_CHANCE, Route, find_route
from evita_ros.core.traffic.courses import Course, course_along
from evita_ros.core.traffic.lanes import RAGGED_END, Body, fits_until, is_two_way, lane_of, open_to
from evita_ros.core.traffic.scene import shortest_move

_FORESIGHT = 4  # lanes, for which a choice must be known to lead on
_BEHIND = 15.0  # m of lanes before its place, so that its line is the same as it was
_LEAST_LANE = 0.7  # m wider than the vehicle; a lane that tapers out ends there


class Itinerary(NamedTuple):
    """Places are an s of the course. By `wait` it must have begun to change lanes to `side`."""

    course: Course
    first: int  # of the lane that it is on
    s: float
    side: int
    wait: float
    leave: float  # where it leaves the scene
    is_tight: bool  # whether it does not fit everywhere before that
    changes: int  # of lanes, that its route has left


@functools.lru_cache(maxsize=4096)
def route_of(road: RoadMap, body: Body, start: LanePosition, goal: LanePosition) -> Route | None:
    lanes = open_to(road, body.kind)
    if start.lane not in lanes.lanes or goal.lane not in lanes.lanes:
        return None
    rooms = (2 * LAST_CHANCE + 2 * body.length, LAST_CHANCE + 2 * body.length)
    return next(filter(None, (find_route(lanes, start, goal, room) for room in rooms)), None)


def _fits_along(road: RoadMap, body: Body, route: Route) -> bool:
    """A leg is joined somewhere on its first lane, and left before its end for a lane change."""
    return all(
        fits_until(road, lane, body) >= (leg.end.s if lane == leg.end.lane else math.inf)
        for leg in route.legs
        for lane in leg.lanes[1 : -1 if leg.side else None]
    )


@functools.lru_cache(maxsize=32768)
def _leads_on(road: RoadMap, lane: int, body: Body, depth: int) -> int:
    """For how many lanes, up to `depth`. All of them, where the map ends."""
    if not depth or fits_until(road, lane, body) < math.inf:
        return 0
    if not lane_of(road, lane).successors:
        return depth
    onward = open_to(road, body.kind).lanes[lane].successors
    return 1 + max((_leads_on(road, i, body, depth - 1) for i in onward), default=0)


@functools.lru_cache(maxsize=32768)
def _choices(road: RoadMap, lane: int, body: Body) -> tuple[int, ...]:
    """It keeps out of lanes that traffic uses in both directions, where it can."""
    onward = open_to(road, body.kind).lanes[lane].successors
    if len(onward) < 2:
        return onward
    merits = [
        (_leads_on(road, i, body, _FORESIGHT), not _leads_to_two_way(road, i)) for i in onward
    ]
    return tuple(i for i, merit in zip(onward, merits, strict=True) if merit == max(merits))


def _leads_to_two_way(road: RoadMap, number: int) -> bool:
    lane = lane_of(road, number)
    return any(is_two_way(road, i) for i in (lane.successors if lane.is_in_junction else (number,)))


class Wayfinder:
    """One human's. Its choice at a fork follows from its `seed` and how often it has been there."""

    def __init__(
        self, road: RoadMap, body: Body, goal: LanePosition | None, seed: tuple[int, int]
    ) -> None:
        self._road, self._body, self.goal, self._seed = road, body, goal, seed
        self._lanes = open_to(road, body.kind).lanes
        self._passed: list[int] = []

    def pass_through(self, lanes: tuple[int, ...]) -> None:
        self._passed += lanes

    def itinerary(
        self,
        at: LanePosition,
        reach: float,
        before: tuple[int, ...] = (),
        *,
        stays: bool = False,
        chosen: tuple[int, ...] = (),
    ) -> Itinerary | None:
        """For `reach` metres from `at`, to which the lanes `before` led; None with no route.

        One who `stays` has given up a lane change, and seeks its goal from the lane's end.
        """
        road, body = self._road, self._body
        route = self.goal and route_of(road, body, at, self.goal)
        if self.goal and not route and not stays:
            return None
        leg = route.legs[0] if route and not stays else None
        lanes, is_cut = self._continued(leg.lanes if leg else chosen or (at.lane,), reach + at.s)
        behind = self._behind(before, _BEHIND + body.length - at.s)
        course = course_along(road, (*behind, *lanes), body.kind == "bicycle")
        first = len(behind)
        last = len(course.lanes) - 1
        end = course.s_on(last, lane_of(road, lanes[-1]).length) - body.length / 2 - RAGGED_END
        leave = math.inf if is_cut else end
        tight = (fits_until(road, i, body, 0.0 if k else at.s) for k, i in enumerate(lanes))
        index, until = next(((k, s) for k, s in enumerate(tight) if s < math.inf), (0, math.inf))
        fits = course.s_on(first + index, until) - 1.0 if until < math.inf else math.inf
        side, change_by = 0, math.inf
        if leg is None:
            leave = min(leave, fits)
            if leave < math.inf and not stays:
                side, change_by = self._way_out(course, first + index if fits <= leave else last)
                change_by = min(change_by, leave + body.length / 2)
        elif len(leg.lanes) <= len(lanes):
            leg_end = course.s_on(first + len(leg.lanes) - 1, leg.end.s)
            side, change_by = leg.side, min(leg_end, fits + body.length / 2)
            leave = leave if side else min(leg_end, leave)
        wait = change_by - shortest_move(body.length) - body.length / 2 - 3.0 if side else math.inf
        is_tight = fits < min(wait, end if leg is None else leave)
        is_tight = is_tight or bool(route and not _fits_along(road, body, route))
        changes = route.lane_changes if route else abs(side)
        s = course.s_on(first, at.s)
        return Itinerary(course, first, s, side, wait, leave, is_tight, changes)

    def every_itinerary(self, at: LanePosition, reach: float) -> list[Itinerary]:
        """One through each way that it may choose before the end of the next junction."""
        chains: list[tuple[tuple[int, ...], float]] = [((at.lane,), reach + at.s)]
        done = []
        for chain, rest in chains:  # the list grows meanwhile
            lane = self._lanes[chain[-1]]
            choices = _choices(self._road, lane.id, self._body)
            if self.goal or lane.is_in_junction or rest < lane.length or not choices:
                done.append(chain)
            else:
                chains += [((*chain, i), rest - max(lane.length, 1.0)) for i in choices]
        return [found for chain in done if (found := self.itinerary(at, reach, chosen=chain))]

    def _continued(self, lanes: tuple[int, ...], reach: float) -> tuple[tuple[int, ...], bool]:
        """Cut or extended to `reach`, but not within a junction; and whether more would follow."""
        chain, lane = list[int](), lanes[0]
        while True:
            chain.append(lane)
            reach -= self._lanes[lane].length
            if not (choices := _choices(self._road, lane, self._body)):
                return tuple(chain), False
            if reach <= 0 and (not self._lanes[lane].is_in_junction or reach < -200.0):
                return tuple(chain), True
            if len(chain) < len(lanes):
                lane = lanes[len(chain)]
            elif len(choices) == 1:
                lane = choices[0]
            else:
                key = *self._seed, lane, self._passed.count(lane) + chain.count(lane)
                digest = hashlib.blake2b(repr(key).encode(), digest_size=4).digest()
                lane = choices[int.from_bytes(digest) % len(choices)]

    def _behind(self, lanes: tuple[int, ...], reach: float) -> tuple[int, ...]:
        """The last of them, from before any junction, whose signs would else be forgotten."""
        first = len(lanes)
        while first and (
            reach > 0 or self._lanes[lanes[min(first, len(lanes) - 1)]].is_in_junction
        ):
            first -= 1
            reach -= self._lanes[lanes[first]].length
        return lanes[first:]

    def _way_out(self, course: Course, index: int) -> tuple[int, float]:
        """The side of a lane that goes on where this one does not, and where this one ends."""
        road, body = self._road, self._body
        lane = self._lanes[course.lanes[index]]
        for side in (LEFT, RIGHT):
            beside = lane
            while (number := beside.neighbour(side)) is not None and number != lane.id:
                beside = self._lanes[number]
                if beside.successors and _leads_on(road, number, body, 2) == 2:
                    return side, course.s_on(index, _usable_length(road, lane.id, body.width))
        return 0, math.inf


@functools.lru_cache(maxsize=1024)
def _usable_length(road: RoadMap, number: int, width: float) -> float:
    """A change may end some way into the taper, as the vehicle has left it by then."""
    lane = lane_of(road, number)
    s = lane.length
    while s > 0 and lane.width_at(s) < width + _LEAST_LANE:
        s -= 2.0
    return min(s + LAST_CHANCE, lane.length)
