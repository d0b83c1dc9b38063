"""One Autoware's messages, in the order in which they came, as the samples of a drive."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Protocol

import numpy as np

from apollo_bridge.drive.model import Colour, Decision, Plan, Task, VehicleShape
from apollo_bridge.drive.plans import PlanMessage
from apollo_bridge.drive.sightings import Poses, Sighting
from apollo_bridge.units import MAX_COORDINATE
from evita_ros.core.geometry import Floats, nearest_on_polyline
from evita_ros.core.needs import Need
from evita_ros.core.road import RoadMap
from evita_ros.core.settings import BaseSettings
from evita_ros.core.vehicle import STANDING, STEP
from evita_ros.errors import InputError
from evita_ros.topics.autoware import names
from evita_ros.topics.autoware.factors import FactorReader
from evita_ros.topics.autoware.layouts import Factor, Motion, Pose, Route, Stamped
from evita_ros.topics.autoware.lights import LightReader, source_id
from evita_ros.topics.autoware.names import Role, Source
from evita_ros.topics.autoware.objects import ObjectReader
from evita_ros.topics.autoware.trajectories import Way

_SAMPLE_VEHICLE = {"vehicle_length": 4.89, "vehicle_width": 1.896, "rear_overhang": 1.1}
_UNSET, _ROUTING, _ARRIVED, _ABORTED = 2, 3, 6, 7
_PLACED = (names.TRAJECTORY, names.FACTORS, names.OBJECTS, names.ROUTE)
_MEASURED = (names.TRAJECTORY, names.OBJECTS, names.LIGHTS)
_LONGEST_DELAY = 2.0  # s; an older stamp is unset, or on another clock
_LIFE = 0.5  # s for which a module's factors stand, and a trajectory
_KEPT_POSES = 400
_AT_THE_GOAL = 2.0  # m
_GRID = 1e5  # m; MGRS gives UTM's coordinates less a multiple of this
_NO_POINTS = np.empty((0, 5))

REQUEST = "a request for a route while Autoware is engaged"
NO_OPERATION_MODE = (
    f"with no {names.OPERATION_MODE.name}, a car may stand until it first moves on a route, "
    "and any later stop counts as Autoware's own"
)


def autoware_shape(settings: BaseSettings) -> VehicleShape:
    """That of Autoware's sample vehicle, but for what the user has set. Raises InputError."""
    given = settings.model_dump(include=set(_SAMPLE_VEHICLE), exclude_unset=True)
    length, width, rear_overhang = (_SAMPLE_VEHICLE | given).values()
    if rear_overhang >= length:
        raise InputError(f"rear_overhang is {rear_overhang:g}; it must be less than the length")
    return VehicleShape(length=length, width=width, rear_overhang=rear_overhang)


def lacks_of(heard: Collection[str]) -> dict[Need, str]:
    """What only Autoware's states can tell. `heard` has the names that a `Log` counts."""
    # Most requests come before the car is engaged, and a refused one is then the operator's affair.
    routing = REQUEST if names.ROUTE_STATE.name in heard else names.ROUTE_STATE.name
    needed = {Need.ROUTING: routing, Need.EMERGENCIES: names.MRM_STATE.name}
    return {need: name for need, name in needed.items() if name not in heard}


class Log(Protocol):
    """Is told what a car says. Times are on the clock of its poses, and places are the map's."""

    def add_pose(self, time: float, centre: Sighting) -> None: ...
    def add_objects(self, time: float, seen: Mapping[int, Sighting]) -> None: ...
    def add_colours(self, time: float, colours: Mapping[str, Colour]) -> None: ...
    def add_plan(self, plan: PlanMessage) -> None: ...
    def add_mode(self, time: float, *, is_manual: bool) -> None: ...
    def add_routing(self, time: float, lanes: tuple[str, ...] | None, end: float | None) -> None:
        """As an `apollo_bridge.Routing`."""

    def count(self, time: float, name: str) -> None:
        """A role's name after each usable message, and `REQUEST` for each of those."""


class Car:
    """Unless it `is_alone`, it reads no arrows: a scene has one colour for all who see a light.

    Attributes:
        unusable: How many messages were left out, by their topic and the cause.
        refusals: How many requests for a route failed while it was not known to be engaged.
    """

    def __init__(
        self, log: Log, road: RoadMap | None, shape: VehicleShape, *, is_alone: bool
    ) -> None:
        self.unusable = Counter[tuple[str, str]]()
        self.refusals = 0
        self._log, self._road, self._shape, self._is_alone = log, road, shape, is_alone
        self._lights, self._reasons = LightReader(road), FactorReader(road, shape)
        self._objects = ObjectReader()
        self._on_map = next(iter(road.lanes.values())).point_at(0.0) if road else (0.0, 0.0)
        self._shift, self._frame = (0.0, 0.0), ""
        self._axle = Poses(maxlen=_KEPT_POSES)
        self._lead = 0.0  # of the poses' clock over that of reception
        self._early: dict[Source, tuple[Stamped, float]] = {}
        self._ranks: dict[Role, int] = {}
        self._perceived: Mapping[int, Sighting] = {}
        self._factors: dict[str, tuple[float, list[Factor]]] = {}
        self._drives: dict[Role, bool] = {}
        self._route_state: int | None = None
        self._goal: Pose | None = None
        self._lacks_route = self._is_emergency = self._has_set_off = False
        self._planned = self._spoken = -math.inf

    def hear(self, source: Source, data: bytes, received: float) -> None:
        """`received` is in seconds, on any clock."""
        if source.rank > self._ranks.get(source.role, source.rank):
            return  # the same under an older name
        try:
            self._take(source, source.role.readers[source.type_name](data), received)
        except ValueError as error:
            self.unusable[source.name, str(error)] += 1
        while self._axle and self._early:
            early = next(iter(self._early))
            try:
                self._take(early, *self._early.pop(early))
            except ValueError as error:
                self.unusable[early.name, str(error)] += 1

    def _take(self, source: Source, message: Stamped, received: float) -> None:
        role, content = source.role, message.content
        self._ranks[role] = min(source.rank, self._ranks.get(role, source.rank))
        if role is names.POSE:
            self._move(message, received)
        elif not self._axle:  # latched states come first, and only a pose tells the time
            self._early[source] = message, received
            return
        if role in _PLACED and message.frame.lstrip("/") not in ("", self._frame):
            raise ValueError(f"it is in the frame {message.frame!a:.40}, unlike the poses")
        # A state's stamp is that of its last change, which may be from long ago.
        time = received + self._lead
        if role in _MEASURED and abs(message.stamp - time) < _LONGEST_DELAY:
            time = message.stamp
        match role:
            case names.TRAJECTORY:
                self._plan(time, content, received + self._lead)
            case names.FACTORS:
                self._factors[source.name] = time, [self._moved(one) for one in content]
            case names.OBJECTS:
                self._perceived = self._objects.sightings(content, *self._shift)
                self._log.add_objects(time, self._perceived)
            case names.LIGHTS:
                self._log.add_colours(time, self._lights.colours(content))
            case names.ROUTE:
                self._follow(time, content)
            case names.ROUTE_STATE:
                self._note_route_state(time, content)
            case names.MRM_STATE:
                self._is_emergency = content
            case names.OPERATION_MODE | names.CONTROL_MODE if self._drives.get(role) != content:
                self._drives[role], self._has_set_off = content, False
                self._log.add_mode(time, is_manual=not all(self._drives.values()))
        self._log.count(time, role.name)

    def _move(self, message: Stamped, received: float) -> None:
        motion: Motion = message.content
        (x, y, heading), time, shape = motion.pose, message.stamp, self._shape
        if not (abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE and math.isfinite(heading)):
            raise ValueError("its pose is not finite")
        # A map with only latitudes is read in UTM, and Autoware reads it in MGRS.
        if max(map(abs, self._on_map)) > _GRID > max(abs(x), abs(y)):
            east, north = self._on_map
            self._shift = round((east - x) / _GRID) * _GRID, round((north - y) / _GRID) * _GRID
        x, y, heading = self._placed(motion.pose)
        axle = Sighting("vehicle", x, y, heading, motion.speed, math.nan, shape.length, shape.width)
        if self._axle and time < self._axle[-1][0]:
            self._axle.clear()
            self._planned = self._spoken = -math.inf
            self._has_set_off = False
        self._axle.append((time, axle))
        self._has_set_off |= abs(motion.speed) >= STANDING
        self._lead, self._frame = time - received, message.frame.lstrip("/")
        ahead = shape.centre_offset
        centre = axle._replace(x=x + ahead * math.cos(heading), y=y + ahead * math.sin(heading))
        self._log.add_pose(time, centre)
        # Planning is silent while it has no route, and its death is what most emergencies follow.
        is_silent = time - self._planned > _LIFE and time - self._spoken > STEP / 2
        if is_silent and (self._lacks_route or self._is_emergency):
            self._spoken = time
            self._tell(time, "not_ready", _NO_POINTS, ())

    def _placed(self, pose: Pose) -> Pose:
        return Pose(pose.x + self._shift[0], pose.y + self._shift[1], pose.heading)

    def _moved(self, factor: Factor) -> Factor:
        return factor._replace(places=[self._placed(one) for one in factor.places])

    def _plan(self, time: float, rows: Floats, now: float) -> None:
        if not len(rows):
            return
        latest, axle = self._axle[-1]
        axle = axle.repaired().after(time - latest) if time > latest else self._axle.at(time)
        way = Way(rows + np.array([*self._shift, 0.0, 0.0]), axle.x, axle.y)
        factors = (
            one for at, its in self._factors.values() if abs(now - at) < _LIFE for one in its
        )
        decisions = self._reasons.decisions(factors, way, self._perceived)
        self._planned = time
        self._tell(time, self._task(axle, way), way.timed(), decisions)

    def _task(self, axle: Sighting, way: Way) -> Task:
        """Planning goes on after the arrival, until the route is cleared."""
        if self._lacks_route:
            return "not_ready"
        if self._route_state is not None:
            is_done = self._route_state in (_UNSET, _ARRIVED, _ABORTED)
        else:
            goal = self._goal
            is_near = goal is not None and math.dist(goal[:2], (axle.x, axle.y)) < _AT_THE_GOAL
            # It may have pulled over elsewhere. Only at a goal does a trajectory run out.
            is_done = is_near or way.length < _AT_THE_GOAL
        # The vehicle's own mode is autonomous also while Autoware waits to be engaged.
        may_wait = names.OPERATION_MODE not in self._drives and not self._has_set_off
        return "mission_complete" if is_done or may_wait else "cruise"

    def _tell(
        self, time: float, task: Task, points: Floats, decisions: tuple[Decision, ...]
    ) -> None:
        outline = Plan.outline(
            task=task,
            decisions=decisions,
            is_estop=self._is_emergency,
            is_explained=bool(self._factors),
        )
        self._log.add_plan(PlanMessage(time, points, outline))

    def _follow(self, time: float, route: Route) -> None:
        lanes, end, road = tuple(map(str, route.lanelets)), None, self._road
        if not lanes:
            return  # it was cleared
        self._goal, self._has_set_off = self._placed(route.goal), False
        for lane in road.lanes.values() if road else ():
            if road and source_id(road, lane.id) == lanes[-1]:
                end = nearest_on_polyline(lane.centre, self._goal.x, self._goal.y)[0]
        if self._is_alone:
            self._lights.follow(set(lanes))
        self._log.add_routing(time, lanes, end)

    def _note_route_state(self, time: float, state: int) -> None:
        """A request that fails shows only in that the state falls back."""
        if state == self._route_state:
            return
        has_failed = state == _UNSET and self._route_state == _ROUTING
        self._route_state, self._lacks_route = state, has_failed or state == _ROUTING
        self._has_set_off &= state not in (_UNSET, _ARRIVED, _ABORTED)
        if not self._lacks_route:
            return
        if names.OPERATION_MODE in self._drives and all(self._drives.values()):
            self._log.add_routing(time, () if has_failed else None, None)
            self._log.count(time, REQUEST)
        else:
            self.refusals += has_failed
