"""Oracle: the centre passes a stop sign's line, and the vehicle has not stood before it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.analysis.ways import Stop
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import STANDING, VehicleState

_LEFT_BEHIND = 2.0  # m beyond the line or the zone, so that jitter starts no second approach


@dataclass(slots=True)
class _Approach:
    stop: Stop
    least_speed: float


class StopSignOracle(Oracle):
    """A vehicle that is first seen inside the zone may have stood just before, and is excused.

    One that a simulation starts there has no past.
    """

    kind = "stop_sign"
    severity = 75
    effect = "violation"
    blame = "own"
    deed = "it did not stop at a stop sign"
    needs = (Need.MAP, Need.STOP_SIGNS, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._approaches: dict[int, _Approach] = {}
        self._halts: dict[int, VehicleState] = {}

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        zone = self.settings.stop_sign_zone
        for i, track in scene.tracks.items():
            if track.age == 0:
                self._approaches.pop(i, None)
                self._halts.pop(i, None)
            if track.speeds[-1] < STANDING:
                self._halts[i] = track.state
            stop, approach = track.next_stop("stop_sign", zone), self._approaches.get(i)
            if approach is None:
                if stop:
                    is_known = track.age or _is_simulated_start(scene, track)
                    # A long vehicle stands at a second sign before its centre has left the first.
                    halt = self._halts.get(i)
                    has_stood = halt and _is_at(halt, stop)
                    speed = track.speeds[-1] if is_known and not has_stood else 0.0
                    self._approaches[i] = _Approach(stop, speed)
                continue
            passed = approach.stop.passed_by(track.state)
            approach.least_speed = min(approach.least_speed, track.speeds[-1])
            if stop and abs(stop.passed_by(track.state) - passed) < _LEFT_BEHIND:
                approach.stop = stop  # nearer the line, fewer ways are open
            if passed > 0 and approach.least_speed >= STANDING and all(approach.stop.by_way):
                detail = (
                    f"Passed stop sign {approach.stop.id} without stopping: never under "
                    f"{approach.least_speed:.1f} m/s in the last {zone:g} m."
                )
                yield self.finding(scene, detail, i)
                approach.least_speed = 0.0
            to_line = -passed - track.state.length / 2
            has_turned_off = stop is None and track.places and 0 < to_line < zone - _LEFT_BEHIND
            if passed > _LEFT_BEHIND or to_line > zone + _LEFT_BEHIND or has_turned_off:
                del self._approaches[i]


def _is_at(state: VehicleState, stop: Stop) -> bool:
    is_near = math.hypot(state.x - stop.x, state.y - stop.y) < state.length / 2 + _LEFT_BEHIND
    return is_near and stop.passed_by(state) < 0


def _is_simulated_start(scene: JudgedScene, track: VehicleTrack) -> bool:
    """Told from the trace alone, so that a run's bag and its records are judged as the run is.

    No measured acceleration is exactly 0, and a log that has none has no route either.
    """
    return scene.frame.step == 0 and bool(track.route) and track.state.acceleration == 0.0
