"""Oracle: some part of a vehicle's outline is outside the drivable area."""

from collections.abc import Iterator

from evita_ros.analysis.needs import Need
from evita_ros.analysis.oracle import Oracle, Scene
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.model.outcome import Finding


class OffRoadOracle(Oracle):
    """One finding for each vehicle, at its first step off the road."""

    kind = "off_road"
    needs = (Need.MAP,)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._seen: set[int] = set()
        self.outside: set[int] = set()

    def judge(self, scene: Scene) -> Iterator[Finding]:
        if scene.road is None:
            return
        states = [track.state for track in scene.tracks.values()]
        trim = 2 * self.settings.position_tolerance
        boxes = [(s.x, s.y, s.heading, s.length - trim, s.width - trim) for s in states]
        on_road = scene.road.on_road(boxes)
        self.outside = {state.id for state, is_on in zip(states, on_road, strict=True) if not is_on}
        for state in states:
            if state.id in self.outside and state.id not in self._seen:
                self._seen.add(state.id)
                yield self.finding(scene, f"Left the road at {abs(state.speed):.1f} m/s.", state.id)
