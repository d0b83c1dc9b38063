"""Oracle: a vehicle lingers on the line between two lanes, or cuts in too close."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack, places_of
from evita_ros.core.geometry import box_distance, nearest_on_polyline, to_local
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.road import Lane, RoadMap
from evita_ros.core.vehicle import STEP, VehicleState

_CENTRED = 0.4  # m from a lane's centre line
_OVER_THE_LINE = 0.15  # m; less is jitter, or the width of the paint
_MOVING = 1.0  # m/s
_SAME_WAY = 0.7  # the cosine of the angle between two headings
_CLEAR = 5  # steps off the line that end a straddle
_LEAST_CLOSING = 1.0  # m/s; at a small gap, jitter of the speeds would seem to need any braking


@dataclass(frozen=True, slots=True)
class _Threat:
    follower: int
    gap: float
    braking: float
    step: int


@dataclass(slots=True)
class _Straddle:
    """`side` is where the line lay at first, left being positive."""

    side: float
    threat: _Threat | None
    moving_steps: int = 0
    clear_steps: int = 0
    is_reported: bool = False


class UnsafeLaneChangeOracle(Oracle):
    """A gap is measured as the outline enters the lane, and counts once the centre follows."""

    kind = "unsafe_lane_change"
    severity = 40
    effect = "risk"
    blame = "forceable"
    needs = (Need.MAP, Need.PARALLEL_LANES, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._straddles: dict[int, _Straddle] = {}

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        if scene.road is None:
            return
        for i, track in scene.tracks.items():
            beside, straddle = _straddled(scene.road, track), self._straddles.get(i)
            if straddle and track.age == 0:
                straddle.threat, straddle.moving_steps = None, 0
            if beside is None:
                if straddle:
                    straddle.clear_steps += 1
                    if straddle.clear_steps >= _CLEAR:
                        del self._straddles[i]
                continue
            if straddle is None:
                threat = _threat(scene, scene.road, track.state, beside) if track.age else None
                straddle = self._straddles[i] = _Straddle(track.places[0].offset, threat)
            straddle.clear_steps = 0
            straddle.moving_steps += track.speeds[-1] > _MOVING
            if not straddle.is_reported and (detail := self._fault(scene, track, straddle, beside)):
                straddle.is_reported = True
                yield self.finding(scene, detail, i)

    def _fault(
        self, scene: JudgedScene, track: VehicleTrack, straddle: _Straddle, beside: Lane
    ) -> str | None:
        (lane, _, offset), state, threat = track.places[0], track.state, straddle.threat
        if threat and threat.braking > self.settings.harsh_braking and offset * straddle.side < 0:
            other = scene.frame.everyone.get(threat.follower)
            if other and to_local(other.x - state.x, other.y - state.y, state.heading)[0] < 0:
                return (
                    f"Had cut into lane {lane.id} with a gap of {threat.gap:.1f} m, "
                    f"{(scene.frame.step - threat.step) * STEP:.1f} s earlier, so that "
                    f"{other.kind} {other.id} needed to brake at {threat.braking:.1f} m/s²."
                )
        if straddle.moving_steps > round(self.settings.straddling_time / STEP):
            return (
                f"Drove on the line between lanes {lane.id} and {beside.id} for over "
                f"{self.settings.straddling_time:g} s."
            )
        return None


def _straddled(road: RoadMap, track: VehicleTrack) -> Lane | None:
    """The lane of the same direction that the vehicle reaches into from its own."""
    if not track.places:
        return None
    (lane, s, offset), state = track.places[0], track.state
    if abs(offset) < _CENTRED or lane.is_in_junction or not lane.alongside:
        return None
    own_bound = lane.left_bound if offset > 0 else lane.right_bound
    reach = state.width / 2 - _OVER_THE_LINE
    if abs(nearest_on_polyline(own_bound, state.x, state.y)[2]) > reach:
        return None
    for beside in (road.lanes[i] for i in lane.alongside):
        its_bound = beside.right_bound if offset > 0 else beside.left_bound
        if abs(nearest_on_polyline(its_bound, state.x, state.y)[2]) <= reach:
            its_s = nearest_on_polyline(beside.centre, state.x, state.y)[0]
            # Where a lane opens or tapers out, no car could keep off the line.
            if min(lane.width_at(s), beside.width_at(its_s)) >= state.width:
                return beside
    return None


def _threat(
    scene: JudgedScene, road: RoadMap, state: VehicleState, entered: Lane
) -> _Threat | None:
    """The vehicle behind in the entered lane that must brake hardest to keep off."""
    before = road.predecessors[entered.id]
    lanes = {entered.id, *before, *(i for lane in before for i in road.predecessors[lane])}
    threats = []
    for other in scene.frame.everyone.values():
        closing = other.speed - state.speed * math.cos(state.heading - other.heading)
        if other.kind in ("pedestrian", "obstacle") or closing < _LEAST_CLOSING:
            continue
        ahead, _ = to_local(state.x - other.x, state.y - other.y, other.heading)
        gap = ahead - (state.length + other.length) / 2
        if gap > 0 and math.cos(state.heading - other.heading) < _SAME_WAY:
            gap = max(gap, box_distance(state.box, other.box))  # it has a corner to turn first
        if gap > 0 and any(place.lane.id in lanes for place in places_of(road, other)[:1]):
            threats.append(_Threat(other.id, gap, closing**2 / (2 * gap), scene.frame.step))
    return max(threats, key=lambda threat: threat.braking, default=None)
