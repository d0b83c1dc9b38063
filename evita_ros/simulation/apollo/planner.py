"""An Apollo instance as the planner of one vehicle."""

import contextlib
import math
import re
import threading
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from apollo_bridge.instances.contract import Ending
from apollo_bridge.live.messages import rear_axle
from apollo_bridge.live.session import Fault, Inputs, Session, SessionError
from evita_ros.core.plan import Plan, PlanStatus
from evita_ros.core.vehicle import STANDING, STEP, Tracking
from evita_ros.errors import StoppedError
from evita_ros.planners import deadline
from evita_ros.planners.braking import braking
from evita_ros.planners.contract import Concurrent, Mission, Observation
from evita_ros.simulation.apollo.apollo_map import ApolloMap
from evita_ros.simulation.apollo.decisions import Names, plan_of
from evita_ros.simulation.apollo.lease import InstanceFaultError, Lease
from evita_ros.simulation.apollo.plans import plan_at
from evita_ros.simulation.apollo.settings import ApolloSettings
from evita_ros.simulation.apollo.states import shape_of, sighting_of
from evita_ros.simulation.drivers import PlannerError

_GENTLE_BRAKING, _HARD_BRAKING = 3.0, 6.0  # m/s²; the second is the limit of Apollo's own car
_SAME_MOMENT = 10  # steps, by which two runs of a set-up that does not repeat may differ
_FATAL_LINE = re.compile(r"^F\d+ \S+ +\S+ (\w+)\.\w+:\d+\]", re.MULTILINE)  # as glog writes it


def tracking(settings: ApolloSettings) -> Tracking:
    """In bends, Apollo's headings are up to 3° off its path. A plan that stands creeps a little."""
    return Tracking(rear_axle=shape_of(settings).centre_offset, tolerance=0.05)


class ApolloPlanner(Concurrent):
    """Raises PlannerError for Apollo's own failure, and InstanceFaultError for the set-up's."""

    def __init__(
        self, lease: Lease, settings: ApolloSettings, stop: threading.Event | None = None
    ) -> None:
        self._lease, self._settings, self._stop = lease, settings, stop
        self._shape = shape_of(settings)
        self._session = Session(lease.endpoint, self._shape, self._raise_if_stopped)
        self._step: int | None = None
        self._is_up = self._has_route = False

    def join(self, run: object) -> None:
        """Instances share nothing."""

    def reset(self, mission: Mission) -> None:
        self._mission, self._names = mission, Names(mission.road)
        with deadline.paused():
            self._map = ApolloMap(self._lease.map_folder, mission.road)

    def observe(self, observation: Observation) -> None:
        with self._judging_faults():
            if not self._is_up:
                self._start(observation)
            self._step = observation.step
            if self._has_route:
                self._session.send(observation.step, self._inputs(observation))

    def plan(self, observation: Observation) -> Plan:
        step, ego = observation.step, observation.ego
        if not self._has_route:
            return self._halt(observation, _GENTLE_BRAKING, "no_route")
        with self._judging_faults():
            message = self._session.receive(self._settings.planner_timeout)
        perceived = {other.id: other for other in observation.others}
        stated = plan_at(step, message, step * STEP, self._shape, perceived)
        has_way = stated.task != "not_ready" and len(stated.steps) and stated.steps[-1] > step
        if has_way and not stated.is_estop:
            return plan_of(stated, "driving", self._names, ego)
        # With no way to follow, Apollo's control makes an emergency stop too.
        is_emergency = stated.is_estop or ego.speed > STANDING
        return self._halt(
            observation, _HARD_BRAKING, "emergency_stop" if is_emergency else "driving"
        )

    def close(self) -> None:
        self._session.close()

    def _start(self, observation: Observation) -> None:
        inputs = self._inputs(observation)
        timeout = min(self._settings.apollo_startup_timeout, self._lease.patience)
        list(self._session.warm_up(inputs, timeout))
        self._is_up = True
        self._session.lead_in(observation.step, inputs)
        waypoints = self._map.waypoints(self._mission, self._shape)
        endpoint, earlier = self._lease.endpoint, self._lease.earlier
        try:
            route = self._session.route(waypoints)
        except SessionError as error:
            # Baidu's routing says nothing when it finds no way. Of our own we know that it runs.
            is_again = earlier and (earlier.check, earlier.fault) == ("route", "silent")
            if error.fault == "silent" and is_again and not endpoint.is_attached:
                return
            raise
        if cause := self._map.mismatch(route, waypoints[-1]):
            fault: Fault = "refused" if endpoint.is_attached else "stale"
            raise SessionError(endpoint.name, "route", fault, cause)
        self._has_route = bool(route.road)

    def _halt(self, observation: Observation, deceleration: float, status: PlanStatus) -> Plan:
        """Along the nearest leg of its route."""
        ego, mission, ahead = observation.ego, self._mission, self._shape.centre_offset
        x, y = rear_axle(ego.x, ego.y, ego.heading, self._shape)
        paths = (mission.path(leg.lanes) for leg in mission.route.legs)
        path = min(paths, key=lambda each: abs(each.project(x, y)[1]))
        steps = math.ceil(ego.speed / deceleration / STEP) + 1
        s, _ = path.project(x, y)
        xs, ys, heading, speed = braking(replace(ego, x=x, y=y), path.line, s, deceleration, steps)
        return Plan(
            times=(observation.step + np.arange(steps + 1, dtype=np.float64)) * STEP,
            x=xs + ahead * np.cos(heading),
            y=ys + ahead * np.sin(heading),
            heading=heading,
            speed=speed,
            status=status,
        )

    def _inputs(self, observation: Observation) -> Inputs:
        return Inputs(
            ego=sighting_of(observation.ego),
            curvature=observation.ego.curvature,
            others={other.id: sighting_of(other) for other in observation.others},
            colours=self._map.colours(observation.lights),
        )

    def _raise_if_stopped(self) -> None:
        if self._stop and self._stop.is_set():
            raise StoppedError

    @contextlib.contextmanager
    def _judging_faults(self) -> Iterator[None]:
        vehicle, endpoint = self._mission.start.id, self._lease.endpoint
        try:
            with deadline.paused():  # the session has limits of its own
                yield
        except SessionError as error:
            if reason := self._own_failure(error):
                unknown = f"Its log is with the Apollo at {endpoint.address}.\n"
                raise PlannerError(vehicle, reason, endpoint.log() or unknown) from error
            raise InstanceFaultError(
                vehicle, self._step, error.check, error.fault, error.cause
            ) from error

    def _own_failure(self, error: SessionError) -> str | None:
        """A crash is Apollo's own. So is a silence that comes again at the same moment."""
        if ending := self._lease.endpoint.ending():
            return self._crash(ending) if self._is_up and ending.is_crash else None
        earlier = self._lease.earlier
        if not earlier or earlier.step is None or self._step is None:
            return None
        if earlier.fault != error.fault or abs(earlier.step - self._step) > _SAME_MOMENT:
            return None
        if error.fault == "silent":
            return f"gave no answer within {self._settings.planner_timeout:g} s (planner_timeout)"
        if error.fault == "lost" and self._lease.endpoint.is_attached:  # we cannot see its crash
            return "lost its bridge at the same moment in two tries"
        return None

    def _crash(self, ending: Ending) -> str:
        places = _FATAL_LINE.findall(self._lease.endpoint.tail(f"{ending.module}.log"))
        return f"crashed in {ending.module}: {ending.cause}" + "".join(
            f" in {file}" for file in places[-1:]
        )
