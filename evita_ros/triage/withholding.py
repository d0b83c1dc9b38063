"""Experiments on one vehicle's planner: does its plan change if it is shown something else?

The vehicle itself keeps the way that it really drove, so only the change can move the plan.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from evita_ros.analysis.plan_change import compare_plans
from evita_ros.core.plan import Plan
from evita_ros.core.road import ControlKind
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.errors import SetupError
from evita_ros.planners import APOLLO, ROS
from evita_ros.planners.contract import Observation
from evita_ros.simulation.replanning import Showing

if TYPE_CHECKING:
    from evita_ros.triage.runner import Runner

Change: TypeAlias = Callable[[Observation], Observation]
Plans: TypeAlias = Mapping[int, Plan]

_MOVED = 0.25  # m; a planner that finds itself off its last plan wavers by less
_SAME = 0.01  # m; plans are stored to the millimetre
_CONTROL = 2  # steps before a change, in which the plans must be as they were


class InconclusiveError(SetupError):
    """The planner's answers cannot be compared."""


def unchanged(seen: Observation) -> Observation:
    return seen


def without(users: Collection[int]) -> Change:
    return lambda seen: replace(seen, others=tuple(s for s in seen.others if s.id not in users))


def only(users: Collection[int]) -> Change:
    return lambda seen: replace(seen, others=tuple(s for s in seen.others if s.id in users))


def altered(user: int, alter: Callable[[Observation, VehicleState], VehicleState]) -> Change:
    return lambda seen: replace(
        seen, others=tuple(alter(seen, s) if s.id == user else s for s in seen.others)
    )


def all_green(seen: Observation) -> Observation:
    """A light is not simply left out, since a careful planner takes one it cannot see for red."""
    return replace(seen, lights=dict.fromkeys(seen.lights, "green"))


def moved(first: Plans, second: Plans, by: float = _MOVED) -> list[int]:
    """The steps at which the two differ."""
    return [
        step
        for step, plan in first.items()
        if step in second
        and (plan.status != second[step].status or _apart(plan, second[step], step) > by)
    ]


def goes_further(usual: Plans, plans: Plans) -> bool:
    changes = (compare_plans(usual[step], plans[step], step) for step in usual if step in plans)
    return any(change.forward > _MOVED for change in changes)


def _apart(first: Plan, second: Plan, step: int) -> float:
    return compare_plans(first, second, step).largest


class Experiments:
    """`plans` are those that the vehicle made in the run. Any method may raise SetupError."""

    def __init__(self, runner: "Runner", scenario: Scenario, trace: Trace, vehicle: int) -> None:
        av = scenario.avs[vehicle]
        self._runner, self._scenario = runner, scenario.without(scenario.avs.keys() - {vehicle})
        self._seen = [
            Observation(
                step=frame.step,
                ego=frame.vehicles[vehicle],
                others=frame.seen_by(vehicle, runner.settings.sensing_range),
                lights=frame.lights_seen_by(vehicle),
            )
            for frame in trace.frames
            if vehicle in frame.plans and frame.plans[vehicle].status != "failed"
        ]
        driven = trace.frames[av.start_step : len(self._seen)]
        self.plans: Plans = {frame.step: frame.plans[vehicle] for frame in driven}
        source = runner.settings.choice_for(av.planner, vehicle).source
        self.has_own_map = source in (APOLLO, ROS)

    def shown(self, change: Change, first: int, last: int) -> tuple[Plans, Plans]:
        """The plans from `first` to `last`, as they were and with the change in those steps."""
        plans = self._replanned(change, first, last)
        before = {step: plan for step, plan in plans.items() if step < first}
        return self._with_control(plans, before, first, last)

    def heeded(self, change: Change, first: int, last: int) -> list[int]:
        """The steps at which the change moves the plan."""
        return moved(*self.shown(change, first, last))

    def without_signs(self, kind: ControlKind, first: int, last: int) -> tuple[Plans, Plans]:
        """As `shown`. A planner gets its map once, so the signs are missing from the start."""
        return self._with_control(self._replanned(unchanged, first, last, kind), {}, first, last)

    def _with_control(
        self, plans: Plans, before: Plans, first: int, last: int
    ) -> tuple[Plans, Plans]:
        """A moved plan proves something only if the plans `before` the change are as they were."""
        usual = self.plans
        if moved(before or plans, usual, _SAME):
            # Alone it may plan otherwise, as when vehicles share a generator of random numbers.
            usual = self._replanned(unchanged, first, last)
            is_as_driven = not moved(usual, self.plans, _SAME)
            again = before or (usual if is_as_driven else self._replanned(unchanged, first, last))
            if moved(again, usual, _SAME):
                raise InconclusiveError("its planner answers the same observations differently")
        return _from(first, last, usual), _from(first, last, plans)

    def _replanned(
        self, change: Change, first: int, last: int, signs: ControlKind | None = None
    ) -> Plans:
        observations = [change(s) if s.step >= first else s for s in self._seen[: last + 1]]
        trace = self._runner.replan(self._scenario, Showing(observations, first - _CONTROL, signs))
        if len(trace.frames) < sum(seen.step >= first - _CONTROL for seen in observations):
            raise InconclusiveError("its planner failed when it was shown the run again")
        return {frame.step: plan for frame in trace.frames for plan in frame.plans.values()}


def _from(first: int, last: int, plans: Plans) -> Plans:
    return {step: plan for step, plan in plans.items() if first <= step <= last}
