"""Oracle: two outlines pass within a hand's breadth or so, at speed, and do not meet."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Box, box_distance, boxes_overlap, wrap_angle
from evita_ros.core.needs import Need
from evita_ros.core.outcome import NEAR_MISS, Finding
from evita_ros.core.trace import close_pairs
from evita_ros.core.vehicle import STEP, VehicleState

_SUBSTEPS = 10
_TRAVEL = 5.0  # m by which two can part within a step
_PARTING = 0.2  # m beyond the limit, so that one pass makes one finding
_CLOSER = 0.001  # m; less is a rounding error
LINGERING = 10  # steps after the least gap
_SAME_PASS = 20  # steps apart or unseen, as perception jitters and drops out


class _Pass(NamedTuple):
    gap: float
    speed: float
    step: int
    own: VehicleState
    other: VehicleState


class NearMissOracle(Oracle):
    """It is told once the two have parted or come no closer, and so it is no collision."""

    kind = NEAR_MISS
    severity = 45
    effect = "risk"
    blame = "between"
    needs = (Need.OTHERS, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._limit = settings.near_miss_gap - settings.position_tolerance
        self._passes: dict[tuple[int, int], _Pass] = {}
        self._told: dict[tuple[int, int], int] = {}  # the step at which each pair was last near

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        if self._limit <= 0:
            return
        frame, earlier, self._passes = scene.frame, self._passes, {}
        for own, other in close_pairs(frame.vehicles, frame.others.values(), _TRAVEL):
            if own.id not in scene.tracks:
                own, other = other, own  # noqa: PLW2901
            if own.id not in scene.tracks or not (now := self._pass(scene, own, other)):
                continue
            pair, has_parted = (own.id, other.id), now.gap > self._limit + _PARTING
            if now.step - self._told.get(pair, -math.inf) <= _SAME_PASS:
                if not has_parted:
                    self._told[pair] = now.step
                continue
            if closest := earlier.get(pair):
                if has_parted or now.step - closest.step > LINGERING:
                    self._told[pair] = now.step
                    yield self.finding(scene, _in_words(closest, now.step), own.id, other.id)
                    continue
                self._passes[pair] = closest
            is_near = now.gap < (closest.gap - _CLOSER if closest else self._limit)
            if is_near and now.speed >= self.settings.near_miss_speed:
                self._passes[pair] = now

    def _pass(self, scene: JudgedScene, own: VehicleState, other: VehicleState) -> _Pass | None:
        """The least gap since the step before. None if they touch, or one was not there."""
        before, step = scene.before, scene.frame.step
        first = before.vehicles.get(own.id)
        second = before.vehicles.get(other.id) or before.others.get(other.id)
        if first is None or second is None or other.id in scene.distrusted:
            return None
        gap = _least_gap(first.box, own.box, second.box, other.box, self._limit + _PARTING)
        if gap > self._limit:
            return _Pass(gap, 0.0, step, own, other)
        if gap == 0 and boxes_overlap(own.box, other.box):
            return None
        relative = math.dist(own.velocity, other.velocity)
        return _Pass(gap, max(relative, abs(own.speed), abs(other.speed)), step, own, other)


def _in_words(closest: _Pass, step: int) -> str:
    own, other = (
        f"{state.kind} {state.id} at {abs(state.speed):.1f} m/s"
        for state in (closest.own, closest.other)
    )
    how = f"came within {closest.gap:.2f} m" if closest.gap else "grazed between two steps"
    return f"{own.capitalize()} and {other} {how}, {(step - closest.step) * STEP:.1f} s earlier."


@compiled
def _least_gap(first0: Box, first1: Box, second0: Box, second1: Box, enough: float) -> float:
    """While each moves from its box 0 to its box 1. A gap above `enough` is only roughly right."""
    least = box_distance(first1, second1)
    dx = first1[0] - first0[0] - second1[0] + second0[0]
    dy = first1[1] - first0[1] - second1[1] + second0[1]
    if least - math.hypot(dx, dy) > enough:
        return least
    for substep in range(1, _SUBSTEPS):
        share = substep / _SUBSTEPS
        gap = box_distance(_between(first0, first1, share), _between(second0, second1, share))
        least = min(least, gap)
    return least


@compiled
def _between(before: Box, after: Box, share: float) -> Box:
    return (
        before[0] + share * (after[0] - before[0]),
        before[1] + share * (after[1] - before[1]),
        before[2] + share * wrap_angle(after[2] - before[2]),
        after[3],
        after[4],
    )
