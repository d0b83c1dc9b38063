"""Findings that do not count: those of vehicles not under test, and what none could avoid."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from evita_ros.analysis.oracles import ORACLES
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import places_of
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, arc_lengths, box_distance
from evita_ros.core.outcome import NEAR_MISS, Finding
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP, VehicleState

MEMORY = 100  # steps; enough to foresee it and to stop
_FORESIGHT = 50  # steps for which a driver expects another to go straight on
_REACTION = 3  # steps
_BRAKING = 6.0  # m/s²
_AFTERMATH = 10  # steps; a blow that braking only puts off by so little is not avoided
_OFFENCES = {kind for kind, one in ORACLES.items() if one.effect in ("violation", "risk")} - {
    NEAR_MISS
}


class Excuses:
    """Of one scenario. It only keeps the latest frames, and works once there is a finding."""

    def __init__(self, road: RoadMap | None, settings: AnalysisSettings) -> None:
        self._road, self._offences = road, dict[int, int]()  # the step of each vehicle's latest
        self._settings, self._untested = settings, set(settings.untested_vehicles)
        self._frames = deque[Frame](maxlen=MEMORY)

    def see(self, frame: Frame) -> None:
        if self._frames and frame.step != self._frames[-1].step + 1:
            self._frames.clear()
        self._frames.append(frame)

    def excused(self, finding: Finding) -> Finding | None:
        """The finding with its excuse in words, or None if it counts."""
        judged = self._frames[-1].vehicles
        if finding.kind in _OFFENCES:
            self._offences[finding.vehicles[0]] = finding.step
        tested = [i for i in finding.vehicles if i in judged and i not in self._untested]
        if not tested and self._untested.intersection(finding.vehicles):
            return replace(finding, detail=f"{finding.detail} No vehicle under test had a part.")
        is_meeting = finding.impact or finding.kind == NEAR_MISS
        if not (self._settings.excuse_unavoidable and is_meeting and len(tested) == 1):
            return None
        (own,), (other,) = tested, set(finding.vehicles) - set(tested)
        room = 0.0 if finding.impact else self._settings.near_miss_gap
        if self._was_at_fault(judged[own], finding.step):
            return None
        if could_avoid(self._frames, own, other, room):
            return None
        why = f"Vehicle {own} could not have avoided it by braking, once it could foresee it."
        return replace(finding, detail=f"{finding.detail} {why}")

    def _was_at_fault(self, state: VehicleState, step: int) -> bool:
        """Whether it has just broken a rule, or is on no lane of its direction."""
        is_astray = self._road is not None and not places_of(self._road, state)
        return is_astray or step - self._offences.get(state.id, -math.inf) <= _FORESIGHT


def could_avoid(frames: Sequence[Frame], vehicle: int, user: int, room: float) -> bool:
    return last_chance(frames, vehicle, user, room) is not None


def last_chance(frames: Sequence[Frame], vehicle: int, user: int, room: float) -> int | None:
    """The last step at which braking on its way would have kept over `room` from the user.

    It may begin a reaction's time after the user, going straight on, would first have come onto
    that way. This goes by where both truly were, whatever the vehicle's sensors showed.
    """
    recent = (frame.everyone for frame in reversed(frames))
    together = takewhile(lambda everyone: vehicle in everyone and user in everyone, recent)
    history = [(everyone[vehicle], everyone[user]) for everyone in together][::-1]
    gaps = [box_distance(first.box, second.box) for first, second in history]
    begin = frames[-len(history)].step
    history = history[: gaps.index(min(gaps)) + 1]  # a near miss is told after it has passed
    own, other = (
        np.array([(*s.box, s.speed) for s in states]) for states in zip(*history, strict=True)
    )
    own[:, 2] = np.unwrap(own[:, 2])
    start = _last_chance(own, arc_lengths(own[:, :2]), other, room)
    return None if start < 0 else begin + start


@compiled
def _last_chance(own: Floats, way: Floats, other: Floats, room: float) -> int:
    foreseen = 0
    while foreseen < len(own) and not _is_threat(own[foreseen:], other[foreseen], room):
        foreseen += 1
    for start in range(len(own) - 1, foreseen + _REACTION - 1, -1):
        if _gap_when_braking(own, way, other, start) > room:
            return start
    return -1


@compiled
def _is_threat(way_on: Floats, other: Floats, room: float) -> bool:
    for steps in range(_FORESIGHT + 1):
        box = _carried_on(other, steps)
        for pose in way_on:
            if box_distance((pose[0], pose[1], pose[2], pose[3], pose[4]), box) <= room:
                return True
    return False


@compiled
def _gap_when_braking(own: Floats, way: Floats, other: Floats, start: int) -> float:
    """The least, from the step `start` on. It is never further on than it really was."""
    speed, last, least = abs(own[start, 5]), len(own) - 1, math.inf
    for step in range(start, last + _AFTERMATH + 1):
        time = min((step - start) * STEP, speed / _BRAKING)
        s = way[start] + speed * time - _BRAKING * time**2 / 2
        s = min(s, way[step]) if step <= last else s
        heading, beyond = np.interp(s, way, own[:, 2]), max(s - way[last], 0.0)
        x = np.interp(s, way, own[:, 0]) + beyond * math.cos(heading)
        y = np.interp(s, way, own[:, 1]) + beyond * math.sin(heading)
        its = _carried_on(other[min(step, last)], max(step - last, 0))
        least = min(least, box_distance((x, y, heading, own[0, 3], own[0, 4]), its))
    return least


@compiled
def _carried_on(state: Floats, steps: int) -> tuple[float, float, float, float, float]:
    way = state[5] * steps * STEP
    x, y = state[0] + way * math.cos(state[2]), state[1] + way * math.sin(state[2])
    return x, y, state[2], state[3], state[4]
