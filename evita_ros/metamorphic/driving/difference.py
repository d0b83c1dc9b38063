"""The relation `trajectory`: how far apart two runs of one scenario are."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from evita_ros.core.vehicle import VehicleState
from evita_ros.metamorphic.driving.runs import Driven, Failure, Way

_VISIBLE = 0.0005  # m; less is written as 0.000


class Gap(NamedTuple):
    """Between the positions of one vehicle in two runs."""

    metres: float
    vehicle: int
    step: int
    before: VehicleState
    after: VehicleState


def greatest_gap(source: Driven, other: Driven) -> Gap:
    return max(_all_gaps(source, other), key=lambda gap: gap.metres)


def distance_between(source: Driven, other: Driven) -> float | None:
    """None if a planner failed in the other run."""
    return None if other.failure else greatest_gap(source, other).metres


def has_anyone_moved(driven: Driven, metres: float) -> bool:
    ways = (way.states for way in driven.ways.values())
    return any(math.hypot(s.x - way[0].x, s.y - way[0].y) > metres for way in ways for s in way)


def failure_in_words(failure: Failure) -> str:
    who = "the far vehicle" if failure.vehicle is None else f"vehicle {failure.vehicle}"
    return f"At step {failure.step}, {who} fails. {failure.detail}"


def difference_in_words(source: Driven, other: Driven, tolerance: float) -> str:
    if other.failure:
        return failure_in_words(other.failure)
    gap, sentences = greatest_gap(source, other), []
    if gap.metres >= _VISIBLE or gap.metres > tolerance:
        sentences.append(f"Vehicle {gap.vehicle} is {gap.metres:.3g} m off at step {gap.step}.")
    if over := [one for one in _all_gaps(source, other) if one.metres > tolerance]:
        first = min(over, key=lambda one: one.step)
        sentences.append(
            f"Vehicle {first.vehicle} exceeds the tolerance first, at step {first.step}."
        )
    for vehicle, way in source.ways.items():
        if (ending := other.ways[vehicle].ending) != way.ending:
            sentences.append(f"Vehicle {vehicle} ends as {ending}, not as {way.ending}.")
    came, went = other.findings - source.findings, source.findings - other.findings
    for verb, findings in {"came": came, "went": went}.items():
        if named := [f"{kind} of {' and '.join(map(str, who))}" for kind, who in findings]:
            sentences.append(f"Findings that {verb}: {', '.join(named)}.")
    return " ".join(sentences)


def _all_gaps(source: Driven, other: Driven) -> Iterator[Gap]:
    for vehicle, way in source.ways.items():
        yield from _gaps(vehicle, way, other.ways[vehicle])


def _gaps(vehicle: int, one: Way, two: Way) -> Iterator[Gap]:
    """A vehicle whose drive has ended counts as staying where it ended."""
    fewer, steps = sorted((len(one.states), len(two.states)))
    # One that is a millimetre short of its goal drives for a whole step more, which says nothing.
    if one.ending == two.ending and steps > fewer:
        steps -= 1
    for step in range(steps):
        before, after = (way.states[min(step, len(way.states) - 1)] for way in (one, two))
        yield Gap(math.hypot(before.x - after.x, before.y - after.y), vehicle, step, before, after)
