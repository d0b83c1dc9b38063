"""The planners of one scenario: how each is called, and whether its answer is a plan."""

import bdb
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evita_ros.core.plan import Decision, Plan
from evita_ros.core.vehicle import STANDING, STEP, VehicleState
from evita_ros.errors import DiskFullError, SetupError
from evita_ros.planners.calls import failure_of, release
from evita_ros.planners.contract import Concurrent, Mission, Observation, Planner
from evita_ros.planners.loading import LoadedPlanner
from evita_ros.printable import storable

_DECISIONS = TypeAdapter(tuple[Decision, ...])
_LATEST_START, _LONGEST_PLAN = 1.0, 600.0  # s from now
_ROUNDING = 1e-3  # s
_SAME_PLACE = 0.05  # m
_LONGEST_REASON, _LONGEST_TRACEBACK = 1000, 20_000  # characters


class PlannerError(Exception):
    """`reason` goes on from "The planner"."""

    def __init__(self, vehicle: int, reason: str, traceback: str = "") -> None:
        super().__init__(vehicle, reason, traceback)
        self.vehicle, self.reason = vehicle, storable(str(reason)[:_LONGEST_REASON])
        self.traceback = storable(traceback[-_LONGEST_TRACEBACK:])


class Drivers:
    """Calls each AV's planner in this process."""

    def __init__(self, planners: Mapping[int, LoadedPlanner]) -> None:
        self.planners, self._instances = planners, dict[int, Planner]()
        self._concurrent: dict[int, Concurrent] = {}
        self._run = object()

    def plans(
        self, step: int, missions: Mapping[int, Mission], seen: Mapping[int, Observation]
    ) -> dict[int, Plan]:
        """For the vehicles of `missions`, which are those that drive now. Raises PlannerError."""
        for i, mission in missions.items():
            if i not in self._instances:
                self._call(i, self._start, mission)
        for i, planner in self._concurrent.items():
            if i in missions:
                self._call(i, planner.observe, seen[i])
        now = step * STEP
        return {
            i: _checked(self._call(i, self._instances[i].plan, seen[i]), seen[i].ego, now)
            for i in missions
        }

    def dismiss(self) -> None:
        """A planner's `close` and its destructor are calls like any other. Raises PlannerError."""
        self._concurrent.clear()
        errors = []
        for i in list(self._instances):
            try:
                self._call(i, self._release, i)
            except PlannerError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _release(self, vehicle: int) -> None:
        release(self._instances.pop(vehicle))

    def _start(self, mission: Mission) -> None:
        vehicle = mission.start.id
        planner = self._instances[vehicle] = self.planners[vehicle].new()
        if isinstance(planner, Concurrent):
            self._concurrent[vehicle] = planner
            planner.join(self._run)
        planner.reset(mission)

    def _call(self, vehicle: int, method: Callable[[Any], Any], argument: object) -> Any:
        try:
            return method(argument)
        except (PlannerError, SetupError, KeyboardInterrupt):
            raise
        except bdb.BdbQuit:
            raise KeyboardInterrupt from None
        except BaseException as error:
            DiskFullError.raise_for(error)
            failure = failure_of(error)
            raise PlannerError(vehicle, failure.reason, failure.traceback) from error


def _starts_at(plan: Plan, ego: VehicleState) -> bool:
    return math.hypot(plan.x[0] - ego.x, plan.y[0] - ego.y) < _SAME_PLACE


def _checked(plan: object, ego: VehicleState, now: float) -> Plan:
    """What a Plan cannot check by itself."""
    vehicle = ego.id
    if not isinstance(plan, Plan):
        raise PlannerError(vehicle, f"returned {type(plan).__name__} instead of a Plan")
    if plan.status == "failed":
        raise PlannerError(vehicle, plan.reason or "gave a plan with the status failed")
    first, last = plan.times.item(0) - now, plan.times.item(-1) - now
    # A moving car is no longer where its plan had it a while ago, unless the times are off.
    is_dated_back = first < -STEP / 2 and ego.speed > 1.0 and _starts_at(plan, ego)
    if is_dated_back or first > _LATEST_START or not -_ROUNDING <= last <= _LONGEST_PLAN:
        raise PlannerError(
            vehicle,
            f"planned for {first + now:.1f} to {last + now:.1f} s when it was {now:.1f} s; "
            "a plan's times count from the scenario's start",
        )
    if last < _ROUNDING and plan.status == "driving" and plan.speed[-1] > STANDING:
        raise PlannerError(vehicle, f"planned no further than the present, {now:.1f} s")
    if plan.decisions == ():
        return plan
    try:
        decisions = _DECISIONS.validate_python(plan.decisions or ())
    except ValidationError as error:
        problem = error.errors()[0]
        reason = f"gave a decision with {problem['input']!r:.60}: {problem['msg']}"
        raise PlannerError(vehicle, reason) from error
    is_typed = type(plan.decisions) is tuple and all(map(_is_typed, plan.decisions))
    return plan if is_typed else replace(plan, decisions=decisions)


def _is_typed(decision: object) -> bool:
    """Then the plan need not be made, and its arrays checked, a second time."""
    return type(decision) is Decision and {*map(type, decision)} <= {str, int}
