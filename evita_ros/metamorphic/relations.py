"""Which relations judge a window, and their verdicts under the noise floor and Equation 11."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evita_ros.metamorphic import differences, presence, smoothing
from evita_ros.metamorphic.differences import Difference, Pair
from evita_ros.metamorphic.fusion.redundancy import redundancy_difference, uncertainty_difference
from evita_ros.metamorphic.results import Check, Noise, Verdict
from evita_ros.suites.suite import Suite
from evita_ros.suites.values import Sensor, Unit
from evita_ros.suites.vocabulary import RELATIONS, Quantity


class Comparison(NamedTuple):
    """One relation on the frames `first` to `last` of a window. It is told with the last."""

    relation: str
    first: int
    last: int
    difference: Difference
    tolerance: float
    unit: Unit

    @property
    def noise(self) -> Noise:
        return Noise(self.relation, _stored(self.difference.distance), self.tolerance, self.unit)

    @property
    def is_exceeded(self) -> bool:
        return self.difference.distance > self.tolerance


def comparisons(
    pairs: Sequence[Pair], sensor: Sensor, suite: Suite, path_relation: str
) -> Iterator[Comparison]:
    """Each relation of the suite that suits the sensor and what the subject gives."""
    if pairs[0].follow_up.is_weakened:
        yield from _of_a_weakened_rig(pairs, suite)
        return
    given = {name: at for name, at in suite.relations.items() if sensor in RELATIONS[name].sensors}
    matching, limits = _matching(sensor, suite)
    has_path = any(p.before.path is not None or p.after.path is not None for p in pairs)
    has_boxes = any(
        p.before.detections is not None or p.after.detections is not None for p in pairs
    )
    has_speed = any(
        p.before.velocities is not None or p.after.velocities is not None for p in pairs
    )

    is_edited = pairs[0].follow_up.edit is not None
    # Another lead vehicle has another speed.
    keeps_speed = has_speed and not is_edited

    for index, pair in enumerate(pairs):
        found: list[tuple[str, Difference, Unit]] = []
        if has_path and path_relation in given:
            found.append((path_relation, differences.path_difference(pair), "%"))
        if has_boxes and matching in given:
            found.append((matching, differences.detection_difference(pair, limits), ""))
        if keeps_speed and "velocity" in given:
            found.append(("velocity", differences.velocity_difference(pair), "m/s"))
        if is_edited and (has_boxes or has_speed) and "presence" in given:
            near = {**limits, "speed": _limits("velocity", suite)["tolerance"]}
            found.append(("presence", presence.presence_difference(pair, near), ""))
        for name, difference, unit in found:
            yield Comparison(name, index, index, difference, given[name].get("tolerance", 0), unit)

    if (temporal := given.get("temporal")) and len(pairs) == temporal["window"]:
        found = []
        if has_path and sensor == "camera":
            found.append(("path", smoothing.mean_path_difference(pairs), "%"))
        if keeps_speed:
            found.append(("velocity", smoothing.mean_velocity_difference(pairs), "m/s"))
        if has_path or has_boxes or keeps_speed:
            found.append(("count", smoothing.mean_count_difference(pairs, limits), ""))
        for name, difference, unit in found:
            yield Comparison(
                f"temporal_{name}", 0, len(pairs) - 1, difference, temporal[name], unit
            )


def _of_a_weakened_rig(pairs: Sequence[Pair], suite: Suite) -> Iterator[Comparison]:
    """Nobody expects the very same boxes of fewer sensors."""
    for index, pair in enumerate(pairs):
        has_boxes = pair.before.detections is not None or pair.after.detections is not None
        if has_boxes and (limits := suite.relations.get("redundancy")):
            difference = redundancy_difference(pair, limits)
            yield Comparison("redundancy", index, index, difference, limits["tolerance"], "")
        if limits := suite.relations.get("uncertainty"):
            difference = uncertainty_difference(pair, limits["tolerance"])
            yield Comparison("uncertainty", index, index, difference, limits["tolerance"], "%")


def _matching(sensor: Sensor, suite: Suite) -> tuple[str, Mapping[str, float]]:
    """The temporal relation matches detections too, even if the suite has no relation for them."""
    name = "detections" if sensor == "camera" else "objects"
    return name, _limits(name, suite)


def _limits(name: str, suite: Suite) -> Mapping[str, float]:
    terms = RELATIONS[name].parameters.items()
    defaults = {key: term.default.low for key, term in terms if isinstance(term, Quantity)}
    return suite.relations.get(name, defaults)


def holding_to(confidence: float, sensor: Sensor, suite: Suite) -> Suite:
    """The suite, but with a subject held to its detections of that confidence too."""
    name, limits = _matching(sensor, suite)
    if name not in suite.relations or confidence >= limits["confidence"]:
        return suite
    return replace(suite, relations={**suite.relations, name: {**limits, "confidence": confidence}})


def telling(compared: Sequence[Comparison], idle: Container[tuple[str, int]]) -> list[Comparison]:
    """Of one case: those that say something or, if none does, those that say why.

    That the uncertainty did not fall says nothing of the answer, so it passes no case alone.
    """
    doubts = [one for one in compared if one.relation == "uncertainty"]
    if not (its := [one for one in compared if one.relation != "uncertainty"]):
        return doubts
    its = [one for one in its if not one.difference.is_vacuous] or its
    its = [one for one in its if (one.relation, one.last) not in idle] or its
    return its + [one for one in doubts if not one.difference.is_vacuous]


def check(
    comparison: Comparison,
    floor: Sequence[Comparison],
    pairs: Sequence[Pair],
    sensor: Sensor,
    suite: Suite,
    idleness: str = "",
) -> Check:
    """`floor` holds the same comparisons on changes that nobody would notice.

    `idleness` says why it could not have failed. It makes no violation less of one.
    """
    relation, first, last, difference, tolerance, unit = comparison
    noises = [one.difference for one in floor if (one.relation, one.last) == (relation, last)]
    frames = pairs[first : last + 1]
    verdict: Verdict = "inconclusive"
    gate = 1 if relation == "uncertainty" else suite.max_uncertainty
    if max(pair.before.uncertainty for pair in frames) > gate:
        why = "the subject is uncertain of the source"
    elif max(pair.after.uncertainty for pair in frames) > gate:
        why = "the subject turned uncertain"
    elif difference.is_vacuous:
        why = ""
    elif difference.distance <= tolerance:
        verdict, why = "inconclusive" if idleness else "passed", idleness
    elif _is_noise(difference, noises, tolerance, _matching(sensor, suite)[1]):
        why = "the subject differs as much with no real change"
    else:
        verdict, why = "violation", ""
    return Check(
        relation=relation,
        verdict=verdict,
        distance=_stored(difference.distance),
        tolerance=tolerance,
        noise=_stored(max((noise.distance for noise in noises), default=math.inf)),
        unit=unit,
        detail="; ".join(filter(None, (difference.detail, why))),
    )


def _is_noise(
    difference: Difference,
    noises: Sequence[Difference],
    tolerance: float,
    limits: Mapping[str, float],
) -> bool:
    if not difference.unmatched:
        return any(difference.distance <= noise.distance for noise in noises)
    # A far car that comes and goes does not excuse the loss of a near one.
    unsteady = np.reshape([one.box for noise in noises for one in noise.unmatched], (-1, 4))
    boxes = np.array([one.box for one in difference.unmatched])
    return bool((~differences.are_near(boxes, unsteady, limits).any(axis=1)).sum() <= tolerance)


def _stored(distance: float) -> float | None:
    return distance if math.isfinite(distance) else None
