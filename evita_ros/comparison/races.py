"""How soon each search has found as much as the best of the others finds in its whole budget."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from evita_ros.comparison.record import Comparison, RunSummary


def _in_order(causes: Mapping[str, int] | None) -> list[int] | None:
    return None if causes is None else sorted(causes.values())


FINDS: dict[str, Callable[[RunSummary], Sequence[int] | None]] = {
    "unique_collisions": lambda run: run.classes_after,
    "unique_vehicle_collisions": lambda run: run.vehicle_classes_after,
    "total_causes": lambda run: _in_order(run.causes_after),
    "total_groups": lambda run: run.groups_after,
}
"""By the metric's name: the planned steps until each one was first found, if that is known."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Race:
    """`target` is the `rival`'s median count, rounded up.

    `share` is the median run's steps until it had as many, over the rival's steps in all; None if
    that run never had. `rival_share` is the same for the rival, which may have been done early.
    """

    rival: str
    target: int
    share: float | None
    rival_share: float | None


def races_of(comparison: Comparison) -> dict[str, dict[str, dict[str, Race]]]:
    """By metric, map and algorithm. There is none against a rival that found nothing."""
    races = {
        metric: {name: its for name in comparison.maps if (its := _races(comparison, name, metric))}
        for metric in FINDS
    }
    return {metric: maps for metric, maps in races.items() if maps}


def _races(comparison: Comparison, map_name: str, metric: str) -> dict[str, Race]:
    finds: dict[str, list[Sequence[int]]] = {}
    budgets: dict[str, float] = {}
    for algorithm in comparison.algorithms:
        runs = comparison.runs(map_name, algorithm)
        if known := [after for run in runs if (after := FINDS[metric](run)) is not None]:
            finds[algorithm] = known
            spent = median(run.planned_steps or 0 for run in runs)
            allowed = comparison.settings.get("planned_steps") or spent
            budgets[algorithm] = min(allowed, spent or allowed)  # another limit may have come first
    races = {}
    for algorithm in finds if len(finds) > 1 else ():
        rival = max((one for one in finds if one != algorithm), key=lambda o: _counts(finds, o))
        if (target := math.ceil(_counts(finds, rival)[0])) and budgets[rival]:
            own, its = (_share(finds[one], target, budgets[rival]) for one in (algorithm, rival))
            races[algorithm] = Race(rival=rival, target=target, share=own, rival_share=its)
    return races


def _counts(finds: Mapping[str, Sequence[Sequence[int]]], algorithm: str) -> tuple[float, float]:
    """The median, and for ties the mean."""
    counts = [len(after) for after in finds[algorithm]]
    return median(counts), sum(counts) / len(counts)


def _share(runs: Sequence[Sequence[int]], target: int, budget: float) -> float | None:
    steps = median(after[target - 1] if len(after) >= target else math.inf for after in runs)
    return round(steps / budget, 3) if steps < math.inf else None
