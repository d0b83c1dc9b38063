"""Poses that cannot be driving: a jump, or motion that the reported speed contradicts.

Only what others drove is checked. Our own simulator moves each vehicle at its reported speed.
"""

import cmath
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from evita_ros.core.geometry import wrap_angle
from evita_ros.core.trace import Frame, touching_pairs
from evita_ros.core.vehicle import STANDING, STEP, VehicleState

_JUMP = 1.0  # m
_STAMP_ERROR = 0.5  # steps by which a pose's time may be off
_JUMP_TURN = 0.6  # rad in a step
_LONGEST_JUMP = 2  # steps; resampling can split one in two
_WINDOW = 20  # steps over which the way is compared with the speed
_DRIFT, _DRIFT_SHARE = 0.5, 0.07  # m, and a share of the way in that window
_LONGEST_GAP = 10  # steps across which a jump is still seen
_DISTRUST = 20  # steps after the last sign of a fault

FaultKind: TypeAlias = Literal["pose_jump", "false_speed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class DataFault:
    """`vehicle` is not judged from `first_step` to `last_step` inclusive.

    Of a jump, `distance` and `turn` are how far it missed its place. Of a false speed, the speeds
    are means over the worst window.
    """

    kind: FaultKind
    vehicle: int
    first_step: int
    last_step: int
    distance: float = 0.0
    turn: float = 0.0
    moved_speed: float = 0.0
    reported_speed: float = 0.0

    def __str__(self) -> str:
        when = f"{self.first_step * STEP:.1f} s"
        if self.kind == "false_speed":
            return (
                f"from {when}, vehicle {self.vehicle} moves at {self.moved_speed:.1f} m/s while "
                f"its reported speed is {self.reported_speed:.1f} m/s"
            )
        turn = f" and {self.turn:.1f} rad" if self.turn > _JUMP_TURN else ""
        return f"at {when}, the pose of vehicle {self.vehicle} jumps by {self.distance:.1f} m{turn}"


@dataclass(slots=True)
class _Motion:
    """One vehicle's. `window` has each step's way as moved and as reported, as x + iy."""

    step: int
    state: VehicleState
    window: deque[tuple[complex, complex]] = field(default_factory=lambda: deque(maxlen=_WINDOW))
    jumps: int = 0  # steps on end

    def advance(self, step: int, state: VehicleState) -> DataFault | None:
        before, steps = self.state, step - self.step
        self.step, self.state = step, state
        if steps > 1:
            self.window.clear()
        if steps > _LONGEST_GAP:
            return None
        moved = complex(state.x - before.x, state.y - before.y)
        turn = wrap_angle(state.heading - before.heading)
        direction = cmath.rect(1.0, before.heading + turn / 2)
        reported = direction * _reported_way(before, state, moved, direction, steps * STEP)
        miss, slack = abs(moved - reported), _STAMP_ERROR * abs(reported)
        is_jump = miss > _JUMP + slack or abs(turn) > steps * _JUMP_TURN
        follows_jump = 0 < self.jumps <= _LONGEST_JUMP and not is_jump
        self.jumps = self.jumps + 1 if is_jump else 0
        if is_jump and self.jumps <= _LONGEST_JUMP:
            # Resampling may have put a part of it, too small for a jump, just before or after.
            if self.window:
                self.window.pop()
            return self._fault("pose_jump", distance=miss, turn=abs(turn))
        if steps == 1 and not follows_jump:
            self.window.append((moved, reported))
        return self._false_speed(slack)

    def _false_speed(self, slack: float) -> DataFault | None:
        # Chords, as the noise of a pose would add up along its path.
        moved = abs(sum(way for way, _ in self.window))
        reported = abs(sum(way for _, way in self.window))
        if abs(moved - reported) <= _DRIFT + max(_DRIFT_SHARE * reported, slack):
            return None
        seconds = len(self.window) * STEP
        return self._fault(
            "false_speed", moved_speed=moved / seconds, reported_speed=reported / seconds
        )

    def _fault(self, kind: FaultKind, **sizes: float) -> DataFault:
        step = self.step
        return DataFault(kind=kind, vehicle=self.state.id, first_step=step, last_step=step, **sizes)


def _reported_way(
    before: VehicleState, after: VehicleState, moved: complex, direction: complex, seconds: float
) -> float:
    """Any speed between the two reported ones is believed: a crash stops a car within a step."""
    way = abs(moved) if (moved / direction).real >= 0 else -abs(moved)
    slowest, fastest = sorted((before.speed, after.speed))
    return min(max(way, slowest * seconds), fastest * seconds)


class MotionCheck:
    """Watches one drive. `faults` has an entry for each stretch, which grows while that lasts."""

    def __init__(self) -> None:
        self.faults: list[DataFault] = []
        self.distrusted: frozenset[int] = frozenset()
        self._motions: dict[int, _Motion] = {}
        self._latest: dict[int, tuple[int, int]] = {}  # a fault's index, and its last sign's step
        self._moving_steps = self._false_steps = 0
        self.steps_left_out = 0  # summed over the vehicles

    @property
    def is_mostly_false(self) -> bool:
        """Whether more of the driving was left out than judged."""
        return 2 * self._false_steps > self._moving_steps

    def see(self, frame: Frame) -> None:
        """Sets `distrusted`, the vehicles that are not to be judged in this frame."""
        step, distrusted = frame.step, set()
        for i, state in frame.vehicles.items():
            if i not in self._motions:
                self._motions[i] = _Motion(step, state)
            elif fault := self._motions[i].advance(step, state):
                self._note(fault)
            if is_false := self._is_distrusted(frame, i):
                index, _ = self._latest[i]
                self.faults[index] = replace(self.faults[index], last_step=step)
                distrusted.add(i)
            self._moving_steps += is_false or abs(state.speed) >= STANDING
            self._false_steps += is_false
        self.distrusted = frozenset(distrusted)
        self.steps_left_out += len(distrusted)

    def _is_distrusted(self, frame: Frame, vehicle: int) -> bool:
        if vehicle in self._latest and frame.step - self._latest[vehicle][1] <= _DISTRUST:
            return True
        # A false pose that stays inside someone does not become a collision with time.
        return vehicle in self.distrusted and any(
            vehicle in pair for pair in touching_pairs(frame.vehicles, frame.others.values())
        )

    def _note(self, fault: DataFault) -> None:
        index, _ = self._latest.get(fault.vehicle, (None, 0))
        if index is None or fault.vehicle not in self.distrusted:
            index = len(self.faults)
            self.faults.append(fault)
        elif _outranks(fault, self.faults[index]):
            self.faults[index] = replace(fault, first_step=self.faults[index].first_step)
        self._latest[fault.vehicle] = index, fault.last_step


def _outranks(fault: DataFault, known: DataFault) -> bool:
    was_its_first_part = known.kind == "false_speed" and known.first_step == fault.first_step - 1
    return (fault.kind == "pose_jump" and was_its_first_part) or _severity(fault) > _severity(known)


def _severity(fault: DataFault) -> tuple[float, float]:
    """A speed that is far off begins like a jump."""
    return abs(fault.moved_speed - fault.reported_speed), round(fault.distance, 1)
