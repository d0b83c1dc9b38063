"""Oracle: a vehicle drives on a shoulder, or in a lane that is kept for others."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import Episodes, JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.road import Lane, RoadMap

_SECONDS = 1.0
_PARKING_SPEED = 3.0  # m/s; pulling over or out is slower


class ClosedLaneOracle(Oracle):
    kind = "closed_lane"
    severity = 50
    effect = "violation"
    blame = "own"
    deed = "it drove in a lane that is closed to it"
    needs = (Need.MAP, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._episodes = Episodes(_SECONDS)

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        if not (scene.road and scene.road.other_lanes):
            return
        for track in scene.tracks.values():
            lane = _closed_lane_under(scene.road, track)
            if self._episodes.begins(track, lane is not None) and lane:
                detail = f"Drove in lane {lane.id}, of the type {lane.use}, for {_SECONDS:g} s."
                yield self.finding(scene, detail, track.id)


def _closed_lane_under(road: RoadMap, track: VehicleTrack) -> Lane | None:
    """Under its centre, where no lane is that it may use."""
    x, y, z = track.state.x, track.state.y, track.state.z
    if track.places or track.speeds[-1] < _PARKING_SPEED or road.locate(x, y, z=z):
        return None
    under, user = road.other_lanes_under(x, y, z), USER_TYPES[track.state.kind].lane_user
    return None if any(user in lane.users for lane in under) else next(iter(under), None)
