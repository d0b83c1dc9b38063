"""Oracle: some part of a vehicle's outline is outside the drivable area."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.road import is_on_road


class OffRoadOracle(Oracle):
    """One finding for each vehicle, at its first step off the road."""

    kind = "off_road"
    severity = 90
    effect = "fatal"
    blame = "own"
    deed = "it left the road"
    needs = (Need.MAP,)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._seen: set[int] = set()
        self.outside: set[int] = set()

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        if scene.road is None:
            return
        trim, self.outside = 2 * self.settings.position_tolerance, set()
        for i, track in scene.tracks.items():
            state = track.state
            box = state.x, state.y, state.heading, state.length - trim, state.width - trim
            if not is_on_road(scene.road, box, state.z):
                self.outside.add(i)
                if i not in self._seen:
                    self._seen.add(i)
                    yield self.finding(scene, f"Left the road at {abs(state.speed):.1f} m/s.", i)
