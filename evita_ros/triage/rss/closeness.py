"""Time to collision: until two outlines would meet, if both kept their velocity."""

import math
from typing import NamedTuple

from evita_ros.core.geometry import box_distance, to_local
from evita_ros.core.heights import on_level_of
from evita_ros.core.outcome import NEAR_MISS, Finding
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.triage.rss.encounter import frames_between, half_extent, state_in
from evita_ros.triage.rss.verdict import name, seconds, told_apart

_HISTORY = 50  # steps before a finding
_HORIZON = 10.0  # s; a longer time to collision is none
_CRITICAL = 1.5  # s
_NEAR = 10.0  # m


class Closeness(NamedTuple):
    sentences: tuple[str, ...] = ()
    least_time: float | None = None


class _Sighting(NamedTuple):
    step: int
    own: VehicleState
    other: VehicleState
    time: float

    @property
    def gap(self) -> float:
        return box_distance(self.own.box, self.other.box)

    @property
    def numbers(self) -> str:
        speed = math.dist(self.own.velocity, self.other.velocity)
        return f"{self.gap:.1f} m apart at a relative {speed:.1f} m/s"


def time_to_collision(first: VehicleState, second: VehicleState) -> float:
    """0 if they touch, and infinity if they never would.

    Outlines meet when they overlap along all four directions of their sides.
    """
    (vx, vy), (other_vx, other_vy) = first.velocity, second.velocity
    start, end = 0.0, math.inf
    for axis in (state.heading + turn for state in (first, second) for turn in (0, math.pi / 2)):
        reach = sum(half_extent(state, axis) for state in (first, second))
        apart = to_local(second.x - first.x, second.y - first.y, axis)[0]
        rate = to_local(other_vx - vx, other_vy - vy, axis)[0]
        if abs(rate) > 1e-9:
            times = (-reach - apart) / rate, (reach - apart) / rate
            start, end = max(start, min(times)), min(end, max(times))
        elif abs(apart) > reach:
            return math.inf
        if start > end:
            return math.inf
    return start


def closeness(
    road: RoadMap | None,
    trace: Trace,
    finding: Finding,
    users: tuple[int, ...],
    dangerous_step: int | None,
) -> Closeness:
    """Between the `users`; for one alone, between it and anybody."""
    sightings = []
    for frame in frames_between(trace, finding.step - _HISTORY, finding.step):
        states = [state for user in users if (state := state_in(frame, user))]
        for i, own in enumerate(states):
            others = frame.everyone.values() if len(users) == 1 else states[i + 1 :]
            sightings += [
                _Sighting(frame.step, own, other, time_to_collision(own, other))
                for other in on_level_of(road, own, others)
                if other.id != own.id
            ]
    if finding.kind == "collision":
        return Closeness(_before_impact(sightings, finding.step, dangerous_step), 0.0)
    if not sightings:
        return Closeness()
    least = min(sightings, key=lambda sighting: sighting.time)
    if least.time <= _HORIZON:
        sentence = (
            f"The least time to collision was {least.time:.1f} s, at {seconds(least.step)}: "
            f"{name(least.own)} and {name(least.other)} were {least.numbers}."
        )
        return Closeness((sentence,), least.time)
    since = min(dangerous_step or 0, sightings[-1].step)
    nearest = min((one for one in sightings if one.step >= since), key=lambda one: one.gap)
    if nearest.gap > _NEAR or finding.kind == NEAR_MISS:  # which says how near they came
        return Closeness()
    sentence = (
        f"{name(nearest.own).capitalize()} and {name(nearest.other)} were on no collision course; "
        f"they came within {nearest.gap:.1f} m, at {seconds(nearest.step)}."
    )
    return Closeness((sentence,))


def _before_impact(
    sightings: list[_Sighting], impact: int, dangerous_step: int | None
) -> tuple[str, ...]:
    sentences = []
    if dangerous_step is not None and dangerous_step < impact:
        sentences.append(
            f"It was dangerous for {seconds(impact - dangerous_step)} before the impact."
        )
    before = [sighting for sighting in sightings if sighting.step < impact]
    critical = next((sighting for sighting in before if sighting.time < _CRITICAL), None)
    if critical:
        verb = "was already" if critical is before[0] else "fell"
        time, _ = told_apart(critical.time, _CRITICAL)
        sentences.append(
            f"The time to collision {verb} under {_CRITICAL:g} s at {seconds(critical.step)}, "
            f"{seconds(impact - critical.step)} before the impact: it was {time} s, "
            f"with the two {critical.numbers}."
        )
    elif before:
        sentences.append(
            f"The time to collision gave no warning: at {seconds(before[-1].step)} it was still "
            f"over {_CRITICAL:g} s, with the two {before[-1].numbers}."
        )
    return tuple(sentences)
