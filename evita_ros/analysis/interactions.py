"""Interactions, as in section 3 of the paper: a replanning (C1) with a likely cause (C2)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.model.compiled import compiled
from evita_ros.model.geometry import Floats, box_distance, to_local
from evita_ros.model.outcome import MAP_SIZE, Cause, Interaction
from evita_ros.model.plan import Plan, interpolate
from evita_ros.model.trace import Frame
from evita_ros.model.vehicle import STEP


class PlanChange(NamedTuple):
    """Distances between two plans, and how far their last shared state moved."""

    cumulative: float
    largest: float
    forward: float
    left: float


def compare_plans(old: Plan, new: Plan, step: int) -> PlanChange:
    """Equation 1, over the steps after `step` that both plans cover."""
    return PlanChange(*_compare(old.columns, new.columns, step))


@compiled
def _compare(
    old: tuple[Floats, Floats, Floats, Floats, Floats],
    new: tuple[Floats, Floats, Floats, Floats, Floats],
    step: int,
) -> tuple[float, float, float, float]:
    first = max(step + 1, math.ceil(max(old[0][0], new[0][0]) / STEP - 1e-6))
    last = math.floor(min(old[0][-1], new[0][-1]) / STEP + 1e-6)
    cumulative = largest = dx = dy = heading = 0.0
    for shared in range(first, last + 1):
        old_x, old_y, heading, _ = interpolate(old, shared * STEP)
        new_x, new_y, _, _ = interpolate(new, shared * STEP)
        dx, dy = new_x - old_x, new_y - old_y
        cumulative += math.hypot(dx, dy)
        largest = max(largest, math.hypot(dx, dy))
    forward, left = to_local(dx, dy, heading)
    return cumulative, largest, forward, left


def replanning(change: PlanChange, settings: AnalysisSettings) -> float | None:
    """C1: the size of the change, if it exceeds the threshold."""
    if settings.replan_measure == "largest":
        return change.largest if change.largest > settings.largest_threshold else None
    return change.cumulative if change.cumulative > settings.cumulative_threshold else None


def likely_cause(frame: Frame, vehicle: int, settings: AnalysisSettings) -> Cause | None:
    """C2: the nearest other vehicle, if it is in range."""
    own = frame.vehicles[vehicle].box
    others = (
        (box_distance(own, other.box), i) for i, other in frame.vehicles.items() if i != vehicle
    )
    distance, nearest = min(others, default=(math.inf, 0))
    if distance > settings.vehicle_cause_range:
        return None
    return Cause(kind="vehicle", id=nearest, distance=distance)


def bin_of(displacement: float, extent: float) -> int:
    """Nine equal bins over ±`extent` are 1 to 9; 0 and 10 take the rest."""
    inner = MAP_SIZE - 2
    return min(max(math.floor((displacement + extent) / (2 * extent) * inner) + 1, 0), inner + 1)


def interactions_between(
    before: Frame, frame: Frame, settings: AnalysisSettings
) -> Iterator[Interaction]:
    """At most one for each vehicle that planned in both frames."""
    for vehicle, plan in frame.plans.items():
        if vehicle not in before.plans:
            continue
        change = compare_plans(before.plans[vehicle], plan, frame.step)
        size = replanning(change, settings)
        if size is not None and (cause := likely_cause(frame, vehicle, settings)):
            yield Interaction(
                vehicle=vehicle,
                step=frame.step,
                cause=cause,
                change=size,
                forward=change.forward,
                left=change.left,
                cell=(
                    bin_of(change.forward, settings.map_forward_range),
                    bin_of(change.left, settings.map_sideways_range),
                ),
            )
