"""Oracle: the planner keeps saying that it has no route to its goal."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import Episodes, JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding


class NoRouteOracle(Oracle):
    kind = "no_route"
    severity = 65
    effect = "stuck"
    blame = "own"
    deed = "its planner had no route"
    needs = (Need.PLANS, Need.ROUTING)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._episodes = Episodes(settings.no_route_time)

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        for track in scene.tracks.values():
            if track.status and self._episodes.begins(track, track.status == "no_route"):
                detail = f"The planner has had no route for {self.settings.no_route_time:g} s."
                yield self.finding(scene, detail, track.id)
