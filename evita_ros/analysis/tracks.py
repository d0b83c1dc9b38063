"""One vehicle, for as long as it is seen without a break."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from evita_ros.analysis.ways import Stop, stops_from
from evita_ros.core.geometry import nearest_on_polyline
from evita_ros.core.plan import Plan, PlanStatus
from evita_ros.core.road import ControlKind, Lane, RoadMap, lanes_under
from evita_ros.core.vehicle import STANDING, VehicleState

WINDOW = 5  # steps over which a change of speed is measured
_PLAN_LIFE = 5  # steps for which a plan stands if no newer one comes
_IN_LANE = 0.7  # m from the centre line, within which no other lane need be looked for
_ALONG_LANE = 0.9  # the cosine of the angle to it, likewise
_SHUFFLE, _SHUFFLE_SPEED = 1.0, 0.6  # m and m/s that do not end a standstill


class Place(NamedTuple):
    """`s` metres along a lane, and `offset` to the left of its centre line."""

    lane: Lane
    s: float
    offset: float


class VehicleTrack:
    """`places` has the likeliest first. It is empty with no map, off it, or against the traffic.

    `last_light` is the latest light whose line the vehicle's front has reached.
    """

    def __init__(
        self, road: RoadMap | None, route: tuple[int, ...], state: VehicleState, reach: float
    ) -> None:
        self.road, self.route, self._reach = road, route, reach
        self.id = state.id
        self.state = self.before = self._halt = state
        self.age = -1
        self.speeds = deque[float](maxlen=WINDOW + 1)
        self.steps_stood = 0
        self.places: tuple[Place, ...] = ()
        self.plan: Plan | None = None
        self.earlier_plan: Plan | None = None
        self.status: PlanStatus | None = None
        self.last_light: Stop | None = None
        self._latest_plan: Plan | None = None
        self._planned_at = 0
        self._stops: tuple[Stop, ...] | None = None

    def go_on_standing(self, earlier: "VehicleTrack") -> None:
        """All that is carried across a gap. It ends at once if the vehicle has moved meanwhile."""
        self.steps_stood, self._halt = earlier.steps_stood, earlier._halt

    def advance(self, state: VehicleState, plan: Plan | None) -> None:
        self.before, self.state = self.state, state
        self.age += 1
        speed = abs(state.speed)
        self.speeds.append(speed)
        if self.steps_stood and speed < _SHUFFLE_SPEED and _apart(state, self._halt) < _SHUFFLE:
            self.steps_stood += 1
        else:
            self.steps_stood, self._halt = int(speed < STANDING), state
        if self.age - self._planned_at > _PLAN_LIFE:
            self._latest_plan = None
        self.plan, self.earlier_plan = plan, self._latest_plan
        if plan is not None:
            self._latest_plan, self._planned_at = plan, self.age
        self.status = self._latest_plan.status if self._latest_plan else None
        if self.road is None:
            return
        if not self._keep_to_lane():
            self.places, self._stops = places_of(self.road, state), None
        if self.road.stop_lines:
            self.last_light = self.next_stop("light", 0.0) or self.last_light

    def _keep_to_lane(self) -> bool:
        """A search of the map costs more than all the oracles, and most steps need none."""
        if len(self.places) != 1:
            return False
        lane, state = self.places[0].lane, self.state
        s, heading, offset = nearest_on_polyline(lane.centre, state.x, state.y)
        if abs(offset) > _IN_LANE or math.cos(heading - state.heading) < _ALONG_LANE:
            return False
        self.places = (Place(lane, s, offset),)
        return 0.0 < s < lane.length - 1e-6

    @property
    def places_on_route(self) -> tuple[Place, ...]:
        """At a fork, the route says which of the places is meant."""
        if len(self.places) == 1:
            return self.places
        on_route = tuple(place for place in self.places if place.lane.id in self.route)
        return on_route or self.places

    def stops_ahead(self) -> Iterator[tuple[float, Stop]]:
        """The stop lines before the vehicle's centre and the way to each, nearest first."""
        if self.road is None or not self.places or not self.road.stop_lines:
            return
        first, *rest = self.places_on_route
        if self._stops is None:
            forks = (p.lane.id for p in rest if abs(p.s - first.s) < _IN_LANE and _fork(first, p))
            self._stops = stops_from(self.road, (first.lane.id, *forks), self.route, self._reach)
        for stop in self._stops:
            if stop.s > first.s:
                yield stop.s - first.s, stop

    def next_stop(self, kind: ControlKind, within: float) -> Stop | None:
        """The next line of a kind, if the vehicle's front is `within` so many metres of it."""
        for distance, stop in self.stops_ahead():
            if distance - self.state.length / 2 > within:
                break
            if stop.kind == kind:
                return stop
        return None


def places_of(road: RoadMap, state: VehicleState) -> tuple[Place, ...]:
    places = []
    for position in lanes_under(road, state):
        lane = road.lanes[position.lane]
        s, heading, offset = nearest_on_polyline(lane.centre, state.x, state.y)
        if math.cos(heading - state.heading) > 0:
            places.append(Place(lane, s, offset))
    return tuple(places)


def _fork(first: Place, second: Place) -> bool:
    return math.dist(first.lane.centre[0], second.lane.centre[0]) < _IN_LANE


def _apart(first: VehicleState, second: VehicleState) -> float:
    return math.hypot(first.x - second.x, first.y - second.y)
