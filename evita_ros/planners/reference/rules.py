"""Lights, stop signs and crosswalks: where they make the vehicle wait."""

import math
from collections.abc import Iterator

from apollo_bridge.mapmodel.signals import YELLOW_STEPS
from evita_ros.core import frenet
from evita_ros.core.landmarks import Crossing, Landmarks, Stop
from evita_ros.core.lazy import shapely
from evita_ros.core.paths import ReferencePath
from evita_ros.core.plan import Decision
from evita_ros.core.turns_on_red import Turns
from evita_ros.core.vehicle import STANDING, STEP, VehicleState
from evita_ros.planners.contract import Observation
from evita_ros.planners.reference.holds import FIRM_STOP, HARD_STOP, Hold, braking_needed

_HEEDED = 100.0  # m ahead
_OVERRUN = 1.0  # m past a line, within which a vehicle that has stopped still waits
_AT_THE_SIGN = 4.0  # m
_FULL_STOP = 5  # steps
_SPARE_YELLOW = 0.3  # s
_KERB_ROOM = 1.5  # m beside the car that a pedestrian is given
_NEAR_KERB = 4.0  # m beyond that; who is further off may yet halt or turn
_WALKING_MARGIN = 2.0  # s


class Rules:
    """Remembers when each light left green, and at which lines the vehicle has stopped."""

    def __init__(self, turns_on_red: Turns = frozenset()) -> None:
        self._turns_on_red = turns_on_red
        self._yellow_since: dict[int, int] = {}
        self._stopping_for: set[int] = set()
        self._steps_stood: dict[int, int] = {}

    def holds(
        self, seen: Observation, path: ReferencePath, marks: Landmarks, front: float
    ) -> Iterator[Hold]:
        near = [stop for stop in marks.stops if -_OVERRUN < stop.s - front < _HEEDED]
        self._steps_stood = {stop.line.id: self._steps_stood.get(stop.line.id, 0) for stop in near}
        for stop in near:
            distance = stop.s - front
            if self._must_stop(stop, distance, seen) and not self._may_turn(
                stop, distance, marks, seen
            ):
                yield Hold(stop.s, Decision("stop", stop.line.kind, stop.line.id))
        walkers = [other for other in seen.others if other.kind == "pedestrian"]
        for crossing in marks.crossings if walkers else ():
            if braking_needed(seen.ego.speed, crossing.s - front) < HARD_STOP:
                for walker in walkers:
                    if _is_in_the_way(walker, crossing, path, front, seen.ego):
                        yield Hold(crossing.s, Decision("stop", "pedestrian", walker.id))

    def _must_stop(self, stop: Stop, distance: float, seen: Observation) -> bool:
        if stop.line.kind == "light":
            return self._stops_for_light(stop.line.id, distance, seen)
        if stop.line.kind == "stop_sign":
            return not self._has_stopped(stop, distance, seen)
        return False

    def _has_stopped(self, stop: Stop, distance: float, seen: Observation) -> bool:
        if seen.ego.speed < STANDING / 2 and distance < _AT_THE_SIGN:
            self._steps_stood[stop.line.id] += 1
        return self._steps_stood[stop.line.id] >= _FULL_STOP

    def _may_turn(self, stop: Stop, distance: float, marks: Landmarks, seen: Observation) -> bool:
        """At red, where that is lawful. To whom it then gives way is for `RightOfWay` to say."""
        ways = (one.movement for one in marks.passages if one.s + one.movement.length > stop.s)
        way = next(ways, None) if self._turns_on_red else None
        if not (way and way.lanes in self._turns_on_red and stop.line.id in way.lights):
            return False
        return seen.lights.get(stop.line.id) == "red" and self._has_stopped(stop, distance, seen)

    def _stops_for_light(self, light: int, distance: float, seen: Observation) -> bool:
        colour, speed = seen.lights.get(light, "red"), seen.ego.speed
        if colour == "green":
            self._yellow_since.pop(light, None)
            self._stopping_for.discard(light)
            return False
        if light in self._stopping_for:
            return True
        # The yellow dilemma: go on only if a stop would be harsh and the line comes in time.
        braking = braking_needed(speed, distance)
        passed = seen.step - self._yellow_since.setdefault(light, seen.step)
        rest = (YELLOW_STEPS - passed) * STEP - _SPARE_YELLOW if colour == "yellow" else 0.0
        slowing = min(seen.ego.acceleration, 0.0)
        is_in_time = rest > 0 and speed * rest + slowing * rest**2 / 2 > distance
        if speed > STANDING and braking > (FIRM_STOP if is_in_time else HARD_STOP):
            return False
        self._stopping_for.add(light)
        return True


def holds_for_jaywalkers(seen: Observation, path: ReferencePath, front: float) -> Iterator[Hold]:
    """Before each pedestrian who is walking into our way, on a crosswalk or not."""
    ego = seen.ego
    for walker in seen.others:
        if walker.kind == "pedestrian" and walker.speed > STANDING:
            s, d = path.project(walker.x, walker.y, front)
            sideways = walker.speed * math.sin(walker.heading - frenet.sample(path.line, s)[2])
            line, outside = s - _KERB_ROOM, abs(d) - ego.width / 2 - _KERB_ROOM
            gone = (s + ego.length - front) / max(ego.speed, 2.5)
            is_coming = sideways * d < 0 and outside < min(abs(sideways) * (gone + 1.0), _NEAR_KERB)
            is_crossing = abs(sideways) > STANDING and (is_coming or outside < -_KERB_ROOM / 2)
            if is_crossing and s > front:
                yield Hold(line, Decision("stop", "pedestrian", walker.id))


def _is_in_the_way(
    walker: VehicleState, crossing: Crossing, path: ReferencePath, front: float, ego: VehicleState
) -> bool:
    """Whether a pedestrian is on our part of the crosswalk, or gets there before we are gone."""
    if not shapely.dwithin(crossing.crosswalk.outline, shapely.Point(walker.x, walker.y), 0.5):
        return False
    s, d = path.project(walker.x, walker.y, crossing.s)
    sideways = walker.speed * math.sin(walker.heading - frenet.sample(path.line, s)[2])
    outside = abs(d) - ego.width / 2 - _KERB_ROOM
    if outside <= 0 or sideways * d >= 0:
        return outside <= 0
    gone = (crossing.end + ego.length - front) / max(min(ego.speed, 6.0), 2.5)
    return outside < abs(sideways) * (gone + _WALKING_MARGIN)
