"""Interactions, as in section 3 of the paper: a replanning (C1) with a likely cause (C2)."""

import math

from evita_ros.analysis.causes import likely_cause, stated_cause
from evita_ros.analysis.plan_change import PlanChange, compare_plans, replanning
from evita_ros.analysis.reactions import Reactions
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.core.outcome import MAP_SIZE, Cause, Interaction
from evita_ros.core.plan import Plan
from evita_ros.core.trace import Frame


def bin_of(displacement: float, extent: float) -> int:
    """Nine equal bins over ±`extent` are 1 to 9; 0 and 10 take the rest."""
    inner = MAP_SIZE - 2
    return min(max(math.floor((displacement + extent) / (2 * extent) * inner) + 1, 0), inner + 1)


class InteractionDetector:
    """Watches one scenario or one drive."""

    def __init__(self, settings: AnalysisSettings) -> None:
        self._settings = settings
        self._reactions: dict[int, Reactions] = {}  # of each vehicle that has stated a decision

    def find(self, frame: Frame, track: VehicleTrack) -> Interaction | None:
        """The vehicle's interaction at this step, if it has a new plan and a recent one before."""
        plan, settings = track.plan, self._settings
        if plan is None or plan.status == "failed":
            return None
        is_reacting = settings.cause_source == "changed_decisions"
        found = (self._reaction if is_reacting else self._replanning)(frame, track, plan)
        if found is None:
            return None
        change, cause = found
        return Interaction(
            vehicle=track.id,
            step=frame.step,
            cause=cause,
            change=change.size(settings),
            forward=change.forward,
            left=change.left,
            cell=(
                bin_of(change.forward, settings.interaction_forward_range),
                bin_of(change.left, settings.interaction_sideways_range),
            ),
        )

    def _reaction(
        self, frame: Frame, track: VehicleTrack, new: Plan
    ) -> tuple[PlanChange, Cause] | None:
        """In a mixed fleet, a planner that states no decisions is judged by what is near."""
        if track.id not in self._reactions:
            if not new.decisions:
                return self._replanning(frame, track, new)
            self._reactions[track.id] = Reactions(self._settings)
            if track.earlier_plan:
                self._reactions[track.id].remember(frame.step - 1, track.earlier_plan)
        return self._reactions[track.id].find(frame, track, new)

    def _replanning(
        self, frame: Frame, track: VehicleTrack, new: Plan
    ) -> tuple[PlanChange, Cause] | None:
        old, settings = track.earlier_plan, self._settings
        if old is None:
            return None
        change = compare_plans(old, new, frame.step)
        if settings.cause_source == "new_decisions":
            cause = stated_cause(frame, track, (d for d in new.decisions if d not in old.decisions))
        elif not replanning(change, settings):
            return None
        elif settings.cause_source == "decisions":
            cause = stated_cause(frame, track, new.decisions)
        else:
            cause = likely_cause(frame, track, settings)
        return (change, cause) if cause else None
