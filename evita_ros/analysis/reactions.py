"""Reactions: a decision changes, and the plan moves with it by more than it wavers anyway.

Apollo's speed solver moves a plan to and fro by metres with nothing in sight, its decisions
flicker, and many change with no effect. So neither a moved plan nor a changed decision is enough.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from evita_ros.analysis.causes import stated_cause
from evita_ros.analysis.plan_change import PlanChange, compare_plans, replanning
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.core.outcome import Cause
from evita_ros.core.plan import Decision, Plan
from evita_ros.core.trace import Frame

_LAG = 4  # plans within which a decision's change and the plan's move must both come
_MEMORY = 5  # plans before those, which show how the plan wavers
_RESTRAINT = {"overtake": -1, "nudge": 1, "follow": 2, "yield": 2, "stop": 3}
"""How much an action holds a vehicle back. With no decision it is 0."""


class _Planned(NamedTuple):
    step: int
    plan: Plan
    decisions: frozenset[Decision]


class Reactions:
    """Of one vehicle."""

    def __init__(self, settings: AnalysisSettings) -> None:
        self._settings = settings
        self._history = deque[_Planned](maxlen=_LAG + _MEMORY)
        self._reacted_at = -1

    def find(
        self, frame: Frame, track: VehicleTrack, plan: Plan
    ) -> tuple[PlanChange, Cause] | None:
        """Must be shown each of the vehicle's plans, in order."""
        if track.earlier_plan is None or len(track.earlier_plan.times) == 1:
            self._history.clear()
        reaction = next(self._reactions(frame, track, plan), None)
        if reaction:
            self._reacted_at = frame.step
        self.remember(frame.step, plan)
        return reaction

    def remember(self, step: int, plan: Plan) -> None:
        self._history.append(_Planned(step, plan, frozenset(plan.decisions)))

    def _reactions(
        self, frame: Frame, track: VehicleTrack, new: Plan
    ) -> Iterator[tuple[PlanChange, Cause]]:
        history = list(self._history)
        for lag, (step, old, decisions) in enumerate(reversed(history[-_LAG:]), 1):
            if step < self._reacted_at:
                return
            if decisions == set(new.decisions):
                continue
            change = compare_plans(old, new, frame.step)
            cause = stated_cause(frame, track, _explaining(old, new, change))
            before = history[: len(history) - lag + 1][-_MEMORY:]
            if cause and self._has_moved(before, new, frame.step, lag):
                yield change, cause

    def _has_moved(self, before: list[_Planned], new: Plan, step: int, lag: int) -> bool:
        """From each of the plans `before`: going back to one of them is jitter, or a flicker."""
        wavering = [
            compare_plans(first.plan, second.plan, second.step)
            for first, second in pairwise(before)
            if first.decisions == second.decisions and second.step != self._reacted_at
        ]
        jitter = max((change.size(self._settings) for change in wavering), default=0.0)
        changes = (compare_plans(old.plan, new, step) for old in before)
        return all(replanning(change, self._settings, lag * jitter) for change in changes)


def _explaining(old: Plan, new: Plan, change: PlanChange) -> Iterator[Decision]:
    """The changed decisions that can have moved the plan that way: a stop does not lengthen it."""
    is_sideways = abs(change.left) > abs(change.forward)
    eased: dict[tuple[str, int | str], int] = defaultdict(int)
    for sign, plan in ((1, old), (-1, new)):
        for decision in plan.decisions:
            eased[decision.kind, decision.id] += sign * _RESTRAINT.get(decision.action, 0)
    for decision in (*new.decisions, *old.decisions):
        is_kept = decision in old.decisions and decision in new.decisions
        is_fitting = is_sideways or eased[decision.kind, decision.id] * change.forward >= 0
        if not is_kept and is_fitting:
            yield decision
