"""The numbers behind a comparison's figures."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from evita_ros.comparison.record import Comparison, RunSummary
from evita_ros.comparison.standings import Standing
from evita_ros.report.charts import Plot, plot

_WHISKER = 1.5  # times the box, after Tukey
_ROUND_TOPS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)


@dataclass(frozen=True, slots=True)
class Box:
    """Each is a place on the axis, in per cent."""

    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float
    outliers: list[float]


def box(values: Sequence[float], top: float) -> Box:
    lower, middle, upper = (float(one) for one in np.percentile(values, [25, 50, 75]))
    reach = _WHISKER * (upper - lower)
    inside = [value for value in values if lower - reach <= value <= upper + reach]
    marks = min(*inside, lower), lower, middle, upper, max(*inside, upper)
    low, lower, middle, upper, high = (round(100 * mark / top, 1) for mark in marks)
    outliers = sorted({round(100 * value / top, 1) for value in values if value not in inside})
    return Box(low, lower, middle, upper, high, outliers)


def axis_top(standing: Standing) -> float:
    """The least round number that no value exceeds."""
    largest = max((value for values in standing.values.values() for value in values), default=0)
    decade = 10.0 ** math.floor(math.log10(largest or 1))
    return next(top for k in _ROUND_TOPS if (top := round(k * decade, 12)) >= largest)


def growth(comparison: Comparison, map_name: str) -> tuple[Plot, Mapping[str, list[float]]]:
    """Each algorithm's median of distinct failures.

    That is after each hundredth of a budget of steps; or after each scenario, while all runs last.
    """
    steps = comparison.settings.get("planned_steps")

    def counts(run: RunSummary) -> list[int]:
        if steps:
            return [bisect_right(run.groups_after or (), steps * k / 100) for k in range(1, 101)]
        return [bisect_right(run.groups_found_at, k + 1) for k in range(run.executed_scenarios)]

    curves = {
        algorithm: list(map(median, zip(*map(counts, runs), strict=False)))
        for algorithm in comparison.algorithms
        if (runs := comparison.runs(map_name, algorithm))
    }
    longest, highest = max(map(len, curves.values())), max(map(max, curves.values()))
    spent = "% of the planned steps" if steps else "executed scenarios"
    return plot((spent, longest), ("distinct failures", highest), 280), curves


def mean_interactions(runs: Sequence[RunSummary]) -> list[list[int]]:
    """Rounded up, so that a cell which any run filled is not empty."""
    means = np.mean([run.interaction_map for run in runs], axis=0)
    return [[math.ceil(mean) for mean in row] for row in means]


def vehicle_shares(runs: Sequence[RunSummary]) -> dict[int, float]:
    """The share of scenarios with each number of vehicles."""
    counts = sum((Counter(run.vehicle_counts) for run in runs), Counter[int]())
    return {size: count / counts.total() for size, count in counts.items()}


def impact_counts(comparison: Comparison, algorithm: str) -> list[Counter[str]]:
    """The collisions of all its runs by point, by speed bin and by angle bin."""
    parts = [Counter[str]() for _ in range(3)]
    for run in (run for name in comparison.maps for run in comparison.runs(name, algorithm)):
        for collision_class, count in run.collision_classes.items():
            for counts, part in zip(parts, collision_class.split(), strict=False):
                counts[part] += count
    return parts
