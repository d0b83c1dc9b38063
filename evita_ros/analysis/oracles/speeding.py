"""Oracle: faster than the posted limit allows."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import Episodes, JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import Place
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding


class SpeedingOracle(Oracle):
    """Where several lanes fit, the highest limit holds, and a lane with none excuses any speed."""

    kind = "speeding"
    severity = 30
    effect = "violation"
    blame = "own"
    deed = "it drove too fast"
    needs = (Need.MAP, Need.POSTED_LIMITS, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._episodes = Episodes(settings.speeding_time)

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        for track in scene.tracks.values():
            limit, speed = _limit(track.places), track.speeds[-1]
            if self._episodes.begins(track, 0 < limit * self.settings.speeding_factor < speed):
                detail = (
                    f"Drove at {speed:.1f} m/s where the limit is {limit:.1f} m/s, "
                    f"and had by then been too fast for {self.settings.speeding_time:g} s."
                )
                yield self.finding(scene, detail, track.id)


def _limit(places: tuple[Place, ...]) -> float:
    """0 if there is none."""
    highest = 0.0
    for place in places:
        if not (limit := place.lane.speed_limit):
            return 0.0
        if limit > highest:
            highest = limit
    return highest
