"""Whether an instance that is driving still does its job."""

from typing import Literal, NamedTuple

from apollo_bridge.live.driver import Driver
from apollo_bridge.live.startup import NOT_FOLLOWING, has_moved
from apollo_bridge.schema.planning_pb import ADCTrajectory, MainNotReady

_POSE_TIMEOUT = 1.0  # s; the slowest sim control sends ten a second
_SOON, _GOING = 1.0, 0.3  # s and m/s


class Fault(NamedTuple):
    """`planning` is Apollo's own failure, if it happens again. The others are the set-up's."""

    kind: Literal["start", "transport", "route", "planning"]
    cause: str


class DriveError(Exception):
    """Ends one try at a scenario. With no faults, by vehicle, no instance is to blame."""

    def __init__(self, message: str, faults: dict[int, Fault]) -> None:
        super().__init__(message)
        self.faults = faults


class Pulse:
    """`planned_until` is the time of the latest plan that was made with a route."""

    def __init__(self, driver: Driver, start: float, planner_timeout: float) -> None:
        self._driver, self._timeout = driver, planner_timeout
        self.planned_until = self._urged_since = start
        self._origin, self._has_moved = driver.telemetry.poses[-1][1], False

    def fault(self, now: float) -> Fault | None:
        heard, connection = self._driver.telemetry, self._driver.connection
        planned = (time for time, plan in reversed(heard.plans) if not _lacks_route(plan))
        self.planned_until = max(self.planned_until, next(planned, self.planned_until))
        without_pose = now - heard.pose_heard
        if without_pose > _POSE_TIMEOUT:
            why = "" if connection.is_up else f": {connection.fault}"
            return Fault("transport", f"no pose came for {_POSE_TIMEOUT:g} s{why}")
        if self._is_ignored(now):
            return Fault("start", NOT_FOLLOWING)
        # While poses are missing too, it is the connection that is in doubt.
        if now - self.planned_until <= self._timeout or without_pose > _POSE_TIMEOUT / 2:
            return None
        if heard.plans and heard.plans[-1][0] > self.planned_until:
            return Fault("route", "it lost its route")
        return Fault("planning", f"no plan came for {self._timeout:g} s")

    def _is_ignored(self, now: float) -> bool:
        """Whether every plan has long said go, and the car has not yet left its start."""
        heard = self._driver.telemetry
        self._has_moved = self._has_moved or has_moved(self._origin, heard.poses[-1][1])
        if self._has_moved or now - min(heard.plan_heard, heard.pose_heard) > _POSE_TIMEOUT / 2:
            self._urged_since = now
        elif heard.plans:
            points = heard.plans[-1][1].trajectory_point
            soon = next((point.v for point in points if point.relative_time >= _SOON), 0.0)
            self._urged_since = self._urged_since if soon > _GOING else now
        return now - self._urged_since > self._timeout


def _lacks_route(plan: ADCTrajectory) -> bool:
    """A planner that has a route and is not ready, for a reason of its own, plans a standstill."""
    main = plan.decision.main_decision if plan.decision else None
    is_not_ready = bool(main and main.task and isinstance(main.task.value, MainNotReady))
    return is_not_ready and not plan.trajectory_point and not (plan.estop and plan.estop.is_estop)
