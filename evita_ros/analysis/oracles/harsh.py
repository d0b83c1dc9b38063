"""Oracles: the speed rises or falls too fast, as a mean over half a second."""

from collections.abc import Iterator
from typing import ClassVar

from evita_ros.analysis.oracle import Episodes, JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import WINDOW
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import STEP

_ROUNDING = 1e-6  # m/s²; driving exactly at the threshold is not beyond it


class _HarshOracle(Oracle):
    needs = (Need.MOTION,)
    _sign: ClassVar[int]
    _verb: ClassVar[str]

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._limit = settings.harsh_acceleration if self._sign > 0 else settings.harsh_braking
        self._episodes = Episodes(0.0)

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        for track in scene.tracks.values():
            if track.age < WINDOW:
                continue
            then, now = track.speeds[0], track.speeds[-1]
            rate = self._sign * (now - then) / (WINDOW * STEP)
            if self._episodes.begins(track, rate > self._limit + _ROUNDING):
                detail = (
                    f"Had {self._verb} at {rate:.1f} m/s² for the last {WINDOW * STEP:g} s, "
                    f"from {then:.1f} to {now:.1f} m/s."
                )
                yield self.finding(scene, detail, track.id)


class HarshAccelerationOracle(_HarshOracle):
    kind = "harsh_acceleration"
    severity = 10
    effect = "discomfort"
    blame = "own"
    deed = "it sped up harshly"
    _sign, _verb = 1, "sped up"


class HarshBrakingOracle(_HarshOracle):
    kind = "harsh_braking"
    severity = 15
    effect = "discomfort"
    blame = "forceable"
    _sign, _verb = -1, "braked"
