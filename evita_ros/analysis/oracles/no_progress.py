"""Oracle: a vehicle with a task crawls, hops or circles, and waits for nothing."""

import math
from collections import deque
from collections.abc import Iterator

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.standstills import EVERY, GRACE
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.analysis.waiting import stuck_groups
from evita_ros.analysis.ways import Stop
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import STEP, VehicleState

_STRETCH = 20.0  # m of new road that start the clock again
_MARKS = 10  # so a loop of up to 200 m is circling, and a lap of a test course is not
_STANDING_SHARE = 0.5  # a halt just short of a needless standstill is not found here either
_SIGN_SHARE, _AT_A_SIGN = 0.25, 20.0  # within so many metres of one, creeping is due caution


class _Progress:
    """One vehicle's way since its latest mark: a place where it was on new road."""

    def __init__(self, state: VehicleState) -> None:
        self._marks, self._last = deque([state], maxlen=_MARKS), state
        self.driven = self.blamed = 0.0
        self.excused_at = -math.inf
        self.is_reported = False
        self._sign: Stop | None = None

    @property
    def is_circling(self) -> bool:
        return self.driven > 2 * _STRETCH

    def add_blame(self, track: VehicleTrack) -> None:
        ahead = (track.next_stop(kind, _AT_A_SIGN) for kind in ("stop_sign", "yield_sign"))
        sign = self._sign = next(filter(None, ahead), self._sign)
        share = _STANDING_SHARE if track.steps_stood else 1.0
        if sign and math.hypot(sign.x - track.state.x, sign.y - track.state.y) < _AT_A_SIGN:
            share = _SIGN_SHARE
        self.blamed += share * EVERY * STEP

    def advance(self, state: VehicleState, *, is_slow: bool) -> None:
        self.driven += math.hypot(state.x - self._last.x, state.y - self._last.y)
        self._last = state
        if not any(_is_near(state, mark) for mark in reversed(self._marks)):
            self._marks.append(state)
            self.is_reported &= is_slow or self.is_circling
            self.driven = self.blamed = 0.0


def _is_near(state: VehicleState, mark: VehicleState) -> bool:
    is_same_way = math.cos(state.heading - mark.heading) > 0
    return is_same_way and math.hypot(state.x - mark.x, state.y - mark.y) < _STRETCH


class NoProgressOracle(Oracle):
    """What excuses a standstill excuses a crawl, with all who crawl taken for standing."""

    kind = "no_progress"
    severity = 55
    effect = "stuck"
    blame = "own"
    deed = "it made no progress with nothing to wait for"
    needs = (Need.MAP, Need.PLANS, Need.PERCEPTION, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._progress: dict[int, _Progress] = {}

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        step, seconds = scene.frame.step, self.settings.standstill_time
        if step % EVERY:
            return
        lagging = {i for i, track in scene.tracks.items() if self._is_lagging(track)}
        stuck = self._stuck(scene, lagging)
        for i in sorted(lagging):
            track, progress = scene.tracks[i], self._progress[i]
            if track.steps_stood * STEP >= seconds:  # the oracles of standing have the say
                progress.blamed = 0.0
            elif i not in stuck or track.status is None:
                progress.excused_at = step
            elif step - progress.excused_at > GRACE and track.age:
                progress.add_blame(track)
            if progress.blamed >= seconds and not progress.is_reported:
                progress.is_reported = True
                what = "Has gone in circles" if progress.is_circling else "Has crawled"
                detail = (
                    f"{what} for {seconds:g} s with nothing to wait for, and come less than "
                    f"{_STRETCH:g} m further."
                )
                yield self.finding(scene, detail, i)

    def _is_lagging(self, track: VehicleTrack) -> bool:
        if track.id not in self._progress:
            self._progress[track.id] = _Progress(track.state)
        limits = (place.lane.speed_limit for place in track.places)
        crawl = min([self.settings.crawl_speed, *(limit / 2 for limit in limits if limit)])
        is_slow, progress = track.speeds[-1] < crawl, self._progress[track.id]
        progress.advance(track.state, is_slow=is_slow)
        return is_slow or progress.is_circling

    def _stuck(self, scene: JudgedScene, lagging: set[int]) -> set[int]:
        if not (lagging and scene.road):
            return set()
        if lagging == scene.standing:  # which has been worked out already
            groups = scene.stuck_groups
        else:
            groups = stuck_groups(scene.road, scene.frame, scene.tracks, lagging)
        return {i for group in groups for i in group}
