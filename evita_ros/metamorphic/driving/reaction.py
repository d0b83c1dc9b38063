"""The relation `reaction`: a vehicle does not drive into a parked car as if it were not there."""

import math

from evita_ros.core.geometry import boxes_overlap
from evita_ros.core.vehicle import STEP
from evita_ros.metamorphic.driving.runs import Driven
from evita_ros.metamorphic.results import Check, Verdict

REACTION = "reaction"
_NOTICE = 1.5  # s for which a planner must have been given the obstacle


def reaction_check(source: Driven, other: Driven, least: float) -> Check:
    """Braking or swerving by `least` metres will do. Whether that is enough is for the oracles."""
    verdict, detail = _judged(source, other, least)
    return Check(
        relation=REACTION, verdict=verdict, distance=None, tolerance=least, unit="m", detail=detail
    )


def _judged(source: Driven, other: Driven, least: float) -> tuple[Verdict, str]:
    assert other.obstacle
    box, sightings = other.obstacle.state.box, other.obstacle.sightings
    contacts = (
        (step, vehicle)
        for vehicle, way in source.ways.items()
        for step, state in enumerate(way.states)
        if boxes_overlap(state.box, box)
    )
    if not (first := min(contacts, default=None)):
        return "inconclusive", "It could not have failed, as no vehicle drives there in the source."
    step, vehicle = first
    ways = source.ways[vehicle].states[: step + 1], other.ways[vehicle].states
    gap = max(math.hypot(old.x - new.x, old.y - new.y) for old, new in zip(*ways, strict=False))
    if gap > least:
        return "passed", f"Vehicle {vehicle} is {gap:.3g} m off before it would hit the obstacle."
    notice = STEP * sum(seen < step for seen in sightings.get(vehicle, ()))
    if len(ways[1]) < step:
        return "inconclusive", f"The drive of vehicle {vehicle} ends before the obstacle."
    if notice < _NOTICE:
        return "inconclusive", f"Vehicle {vehicle} senses the obstacle for only {notice:.1f} s."
    return "violation", (
        f"Vehicle {vehicle} senses the obstacle for {notice:.1f} s, and drives into it at step "
        f"{step}, within {gap:.2g} m of its way without it."
    )
