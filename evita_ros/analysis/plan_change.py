"""C1 of an interaction: how far a plan lies from an earlier one."""

import math
from typing import NamedTuple

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, to_local
from evita_ros.core.plan import TIME, Plan, X, Y, between, bracket, interpolate
from evita_ros.core.vehicle import STEP


class PlanChange(NamedTuple):
    """Distances between two plans, and how far their last shared state moved."""

    cumulative: float
    largest: float
    forward: float
    left: float

    def size(self, settings: AnalysisSettings) -> float:
        return self.largest if settings.replan_measure == "largest" else self.cumulative


def compare_plans(old: Plan, new: Plan, step: int) -> PlanChange:
    """Equation 1, over the steps after `step` that both plans cover."""
    return PlanChange._make(_compare(old.columns, new.columns, step))


@compiled
def _compare(old: Floats, new: Floats, step: int) -> tuple[float, float, float, float]:
    first = max(step + 1, math.ceil(max(old[TIME, 0], new[TIME, 0]) / STEP - 1e-6))
    last = math.floor(min(old[TIME, -1], new[TIME, -1]) / STEP + 1e-6)
    cumulative = largest = dx = dy = 0.0
    then = now = 0, 0, 0.0
    for shared in range(first, last + 1):
        then, now = bracket(old, shared * STEP, then[0]), bracket(new, shared * STEP, now[0])
        dx = between(new, X, *now) - between(old, X, *then)
        dy = between(new, Y, *now) - between(old, Y, *then)
        distance = math.hypot(dx, dy)
        cumulative, largest = cumulative + distance, max(largest, distance)
    heading = interpolate(old, last * STEP)[2] if first <= last else 0.0
    forward, left = to_local(dx, dy, heading)
    return cumulative, largest, forward, left


def replanning(change: PlanChange, settings: AnalysisSettings, margin: float = 0.0) -> bool:
    """C1. The paper's sum must exceed its threshold; the largest distance need only reach it."""
    if settings.replan_measure == "largest":
        return change.largest >= settings.largest_threshold + margin and change.largest > 0
    return change.cumulative > settings.cumulative_threshold + margin
