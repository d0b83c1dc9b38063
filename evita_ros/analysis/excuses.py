"""Findings that do not count: those of vehicles not under test, and what none could avoid."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from evita_ros.analysis.oracles import ORACLES
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import WINDOW, places_of
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, arc_lengths, box_distance, to_local
from evita_ros.core.levels import is_one_level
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
_BRAKINGS = {
    kind for kind, one in ORACLES.items() if (one.effect, one.blame) == ("discomfort", "forceable")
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
        if not (self._settings.excuse_unavoidable and len(tested) == 1):
            return None
        if finding.impact or finding.kind == NEAR_MISS:
            excuse_for = self._for_meeting
        elif finding.kind in _BRAKINGS:
            excuse_for = self._for_braking
        else:
            return None
        own = judged[tested[0]]
        why = None if self._was_at_fault(own, finding.step) else excuse_for(finding, own)
        return replace(finding, detail=f"{finding.detail} {why}") if why else None

    def _for_meeting(self, finding: Finding, own: VehicleState, /) -> str | None:
        (other,) = set(finding.vehicles) - {own.id}
        room = 0.0 if finding.impact else self._settings.near_miss_gap
        if could_avoid(self._frames, own.id, other, room):
            return None
        return f"Vehicle {own.id} could not have avoided it by braking, once it could foresee it."

    def _for_braking(self, _: Finding, own: VehicleState, /) -> str | None:
        """Or a planner that brakes for what it cannot avoid would fare worse than one that hits.

        Another AV excuses it only by where it started, since a fair start may need hard braking.
        """
        frame, settings = self._frames[-1], self._settings
        for other in frame.everyone.values():
            is_traffic = other.id not in frame.vehicles or other.id in self._untested
            is_ahead = to_local(other.x - own.x, other.y - own.y, own.heading)[0] > 0
            if (is_ahead and is_one_level(own.z, other.z)) and _has_forced_braking(
                self._frames, own.id, other.id, settings, by_its_start=not is_traffic
            ):
                return (
                    f"No gentler braking would have kept vehicle {own.id} clear of {other.kind} "
                    f"{other.id}, once it could foresee the danger."
                )
        return None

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
    history = _together(frames, vehicle, user)
    own, other = (_rows(states) for states in zip(*history, strict=True))
    start = _last_chance_on(own, other, room, _BRAKING)
    return None if start < 0 else frames[-len(history)].step + start


def _has_forced_braking(
    frames: Sequence[Frame], vehicle: int, user: int, settings: AnalysisSettings, by_its_start: bool
) -> bool:
    """Whether the vehicle, which began to brake a moment ago, had no chance but to do so harshly.

    From then on it is taken to keep its speed and curvature. The user must come too near both if
    it goes straight on from now, and if it keeps its curvature.
    """
    history = _together(frames, vehicle, user)
    room, gentle = settings.near_miss_gap, settings.harsh_braking
    if len(history) <= WINDOW or (by_its_start and frames[-len(history)].step):
        return False
    owns, others = zip(*history, strict=True)
    before, now = owns[-1 - WINDOW], others[-1]
    steps = math.ceil(abs(before.speed) / gentle / STEP) + _AFTERMATH
    own_on = _kept_on(before, WINDOW + steps)
    other_on, bent = (_kept_on(replace(now, curvature=c), steps) for c in (0.0, now.curvature))
    if any(min(_gaps(own_on[WINDOW:], way)) > room for way in (other_on, bent)):
        return False
    own, other = np.vstack([_rows(owns[:-WINDOW]), own_on]), np.vstack([_rows(others), other_on])
    if by_its_start and not _is_threat(own, other[0], room):
        return False
    return _last_chance_on(own, other, room, gentle) < 0


def _together(
    frames: Sequence[Frame], vehicle: int, user: int
) -> list[tuple[VehicleState, VehicleState]]:
    """Their states in the last frames, for as long as both have been there."""
    recent = (frame.everyone for frame in reversed(frames))
    together = takewhile(lambda everyone: vehicle in everyone and user in everyone, recent)
    return [(everyone[vehicle], everyone[user]) for everyone in together][::-1]


def _rows(states: Sequence[VehicleState]) -> Floats:
    return np.array([(*state.box, state.speed) for state in states], np.float64)


def _kept_on(state: VehicleState, steps: int) -> Floats:
    """Its rows at the next steps."""
    rows, stride = _rows([state]).repeat(steps, axis=0), state.speed * STEP
    rows[:, 2] += state.curvature * stride * np.arange(1, steps + 1)
    rows[:, 0] += stride * np.cos(rows[:, 2]).cumsum()
    rows[:, 1] += stride * np.sin(rows[:, 2]).cumsum()
    return rows


def _gaps(own: Floats, other: Floats) -> list[float]:
    boxes = (map(tuple, rows[:, :5].tolist()) for rows in (own, other))
    return list(map(box_distance, *boxes))


def _last_chance_on(own: Floats, other: Floats, room: float, braking: float) -> int:
    """An index of the rows, or -1."""
    count = int(np.argmin(_gaps(own, other))) + 1  # a near miss is told after it has passed
    own, other = own[:count].copy(), other[:count]
    own[:, 2] = np.unwrap(own[:, 2])
    return _last_chance(own, arc_lengths(own[:, :2]), other, room, braking)


@compiled
def _last_chance(own: Floats, way: Floats, other: Floats, room: float, braking: float) -> int:
    foreseen = 0
    while foreseen < len(own) and not _is_threat(own[foreseen:], other[foreseen], room):
        foreseen += 1
    for start in range(len(own) - 1, foreseen + _REACTION - 1, -1):
        if _gap_when_braking(own, way, other, start, braking) > room:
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
def _gap_when_braking(own: Floats, way: Floats, other: Floats, start: int, braking: float) -> float:
    """The least, from the step `start` on. It is never further on than it really was."""
    speed, last, least = abs(own[start, 5]), len(own) - 1, math.inf
    for step in range(start, last + _AFTERMATH + 1):
        time = min((step - start) * STEP, speed / braking)
        s = way[start] + speed * time - braking * time**2 / 2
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
