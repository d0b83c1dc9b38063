"""Whether a run is the stored one again. Another CPU changes its last digits, and so each checksum.

Where the checksums differ, the stored numbers decide: each pose and plan if the trace was kept, and
otherwise how far each vehicle came and when, how near they got, and where each verdict fell.
"""

import math
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from evita_ros.core.geometry import wrap_angle
from evita_ros.core.outcome import Outcome
from evita_ros.core.plan import HEADING, Plan
from evita_ros.core.trace import Frame, Trace

_TOLERANCE = 1e-5  # m, m/s and radians
_PLAN_TOLERANCE = 1e-3  # s, m, m/s and radians; a stored plan is rounded to that


def step_driven_differently(
    then: Outcome, now: Outcome, stored: Trace | None = None, trace: Trace | None = None
) -> int | None:
    """The first, or None. Thresholds and oracles have no part in it."""
    if (step := _first_other_checksum(then, now)) is None:
        return None
    if stored and trace:
        pairs = enumerate(zip_longest(stored.frames, trace.frames))
        return next((k for k, (a, b) in pairs if not (a and b and _are_alike(a, b))), None)
    return None if _end_alike(then, now) else step


def first_differing_step(
    then: Outcome, now: Outcome, stored: Trace | None, trace: Trace
) -> int | None:
    """In the driving, or else in the verdicts, which another version may change."""
    if (step := step_driven_differently(then, now, stored, trace)) is not None:
        return step
    if changed := set(then.verdicts()) ^ set(now.verdicts()):
        return min(verdict[0] for verdict in changed)
    if stored or all(map(_is_close, _measures(then), _measures(now))):
        return None
    return _first_other_checksum(then, now)


def _first_other_checksum(then: Outcome, now: Outcome) -> int | None:
    pairs = enumerate(zip_longest(then.checksums, now.checksums))
    return next((step for step, (a, b) in pairs if a != b), None)


def _is_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=0, abs_tol=_TOLERANCE)


def _are_alike(first: Frame, second: Frame) -> bool:
    users, others = first.everyone, second.everyone
    if users.keys() != others.keys() or first.plans.keys() != second.plans.keys():
        return False
    for a, b in ((users[i], others[i]) for i in users):
        misses = a.x - b.x, a.y - b.y, wrap_angle(a.heading - b.heading), a.speed - b.speed
        if max(map(abs, misses)) > _TOLERANCE:
            return False
    return all(_plan_alike(plan, second.plans[i]) for i, plan in first.plans.items())


def _plan_alike(first: Plan, second: Plan) -> bool:
    if first.columns.shape != second.columns.shape:
        return False
    misses = first.columns - second.columns
    misses[HEADING] = (misses[HEADING] + math.pi) % math.tau - math.pi
    return bool(np.abs(misses).max() <= _PLAN_TOLERANCE)


def _end_alike(then: Outcome, now: Outcome) -> bool:
    return (
        len(then.checksums) == len(now.checksums)
        and len(then.drives) == len(now.drives)
        and _is_close(then.closest_gap or 0.0, now.closest_gap or 0.0)
        and all(
            (a.vehicle, a.ending, a.last_step) == (b.vehicle, b.ending, b.last_step)
            and _is_close(a.distance, b.distance)
            for a, b in zip(then.drives, now.drives, strict=True)
        )
    )


def _measures(outcome: Outcome) -> Iterator[float]:
    for interaction in outcome.interactions:
        yield from (interaction.forward, interaction.left)
    for finding in outcome.findings:
        yield from (finding.x, finding.y)
