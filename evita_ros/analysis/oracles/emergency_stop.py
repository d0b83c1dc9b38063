"""Oracle: the planner declares an emergency stop."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import Episodes, JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding


class EmergencyStopOracle(Oracle):
    kind = "emergency_stop"
    severity = 20
    effect = "discomfort"
    blame = "forceable"
    needs = (Need.PLANS, Need.EMERGENCIES)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._episodes = Episodes(0.0)

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        for track in scene.tracks.values():
            if track.status and self._episodes.begins(track, track.status == "emergency_stop"):
                detail = f"The planner declared an emergency stop at {track.speeds[-1]:.1f} m/s."
                yield self.finding(scene, detail, track.id)
