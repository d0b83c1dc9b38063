"""How the algorithms stand against each other, in each metric and on each map."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from statistics import fmean, median
from typing import Literal, TypeAlias

from evita_ros.comparison.metrics import METRICS, Metric
from evita_ros.comparison.record import Comparison
from evita_ros.comparison.statistics import a12, holm, mann_whitney

LEVEL = 0.05
Samples: TypeAlias = Mapping[str, Sequence[float]]
Direction: TypeAlias = Literal["higher", "lower"] | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Contrast:
    """`ratio` is of the medians, and None if the rival's is 0. `holm_p` is over the maps."""

    algorithm: str
    rival: str
    ratio: float | None
    u: float
    a12: float
    p: float
    holm_p: float

    @property
    def verdict(self) -> Direction:
        if self.holm_p >= LEVEL:
            return None
        return "higher" if self.a12 > 0.5 else "lower"


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """One metric on one map, by algorithm. One with no judged run is left out."""

    values: Samples
    medians: Mapping[str, float]
    against_best: Mapping[str, Contrast]
    pairs: Sequence[Contrast]


@dataclass(frozen=True, slots=True)
class Result:
    """`overall` has each repetition's mean over the maps that are judged. One map has none."""

    metric: Metric
    maps: Mapping[str, Standing]
    overall: Standing | None

    @property
    def is_blank(self) -> bool:
        """Whether no run has counted anything."""
        return not any(any(its) for one in self.maps.values() for its in one.values.values())

    def maps_where(self, algorithm: str, verdict: Direction) -> list[str]:
        contrasts = {name: one.against_best.get(algorithm) for name, one in self.maps.items()}
        return [name for name, one in contrasts.items() if one and one.verdict == verdict]


def results_of(comparison: Comparison) -> dict[str, Result]:
    """By the metric's name."""
    return {metric.name: _result(comparison, metric) for metric in METRICS}


def _result(comparison: Comparison, metric: Metric) -> Result:
    samples: dict[str, dict[str, list[float]]] = {name: {} for name in comparison.maps}
    repetitions = defaultdict[tuple[str, int], list[float]](list)
    for name, algorithm in product(comparison.maps, comparison.algorithms):
        for run in comparison.runs(name, algorithm):
            if (value := metric.of(run)) is not None:
                samples[name].setdefault(algorithm, []).append(value)
                repetitions[algorithm, run.seed].append(value)
    judged_maps = sum(map(bool, samples.values()))
    means: dict[str, list[float]] = {}
    for (algorithm, _), values in repetitions.items():
        if len(values) == judged_maps:
            # Or rounding errors would break ties.
            means.setdefault(algorithm, []).append(round(fmean(values), 12))
    maps = dict(zip(samples, standings(list(samples.values()), metric.aim), strict=True))
    return Result(metric, maps, standings([means], metric.aim)[0] if len(maps) > 1 else None)


def standings(maps: Sequence[Samples], aim: int) -> list[Standing]:
    """Holm's families are each algorithm's tests against the best other, and each pair's."""
    against_best = _corrected(
        [
            {one: _contrast(its, one, _best_but(one, its, aim)) for one in its if len(its) > 1}
            for its in maps
        ]
    )
    pairs = _corrected(
        [{" ".join(two): _contrast(its, *two) for two in combinations(its, 2)} for its in maps]
    )
    return [
        Standing(
            values=its,
            medians={algorithm: median(values) for algorithm, values in its.items()},
            against_best=against_best[index],
            pairs=list(pairs[index].values()),
        )
        for index, its in enumerate(maps)
    ]


def _best_but(algorithm: str, samples: Samples, aim: int) -> str:
    """By median. Where most runs find nothing these are all 0, and then the mean decides."""
    sign = aim or 1
    return max(
        (other for other in samples if other != algorithm),
        key=lambda other: (sign * median(samples[other]), sign * fmean(samples[other])),
    )


def _contrast(samples: Samples, algorithm: str, rival: str) -> Contrast:
    own, other = samples[algorithm], samples[rival]
    u, p = mann_whitney(own, other)
    ratio = median(own) / median(other) if median(other) else None
    return Contrast(
        algorithm=algorithm, rival=rival, ratio=ratio, u=u, a12=a12(own, other), p=p, holm_p=p
    )


def _corrected(maps: list[dict[str, Contrast]]) -> list[dict[str, Contrast]]:
    """Those with the same key are a family."""
    for key in {key for contrasts in maps for key in contrasts}:
        family = [contrasts for contrasts in maps if key in contrasts]
        for contrasts, p in zip(family, holm([one[key].p for one in family]), strict=True):
            contrasts[key] = replace(contrasts[key], holm_p=p)
    return maps
