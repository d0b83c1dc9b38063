"""Oracle: the planner has stopped planning. Only the loop that runs it can tell."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.core.outcome import PLANNER_FAILURE, Finding


class PlannerFailureOracle(Oracle):
    kind = PLANNER_FAILURE
    severity = 95
    effect = "fatal"
    blame = "own"
    deed = "its planner failed"
    needs = ()

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        for i, track in scene.tracks.items():
            if track.plan and track.plan.status == "failed":
                silence = f"stopped planning at {abs(track.state.speed):.1f} m/s"
                reason = (track.plan.reason or silence).removesuffix(".")
                yield self.finding(scene, f"The planner {reason}.", i)
