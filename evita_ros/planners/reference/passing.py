"""Getting past what is parked in the lane, or a cyclist, where there is no lane to change into."""

import math

import numpy as np
from numpy.typing import NDArray

from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.plan import Decision
from evita_ros.core.precedence import time_to
from evita_ros.core.road import RoadMap, has_lane_alongside
from evita_ros.core.vehicle import STANDING
from evita_ros.planners.contract import Observation
from evita_ros.planners.reference.attention import COS, REACH_D, REACH_S, SPEED, D, S
from evita_ros.planners.reference.guidance import Guidance
from evita_ros.planners.reference.holds import HARD_STOP, Hold, braking_needed

_CLEARANCE, _CYCLISTS_CLEARANCE = 0.9, 1.4  # m
_TOO_CLOSE = 0.6  # m; whatever is nearer than this to our way along the lane is in that way
_KERBSIDE = 0.7  # m from the lane's centre; one who stands there is parked, and not in a queue
_RIDING = 9.0  # m/s; a cyclist who is faster is followed
_PATIENCE = 60  # steps, after which any other that stands is taken to be
_PULL, _SPARE_TIME = 1.2, 2.5  # m/s² and s
_RUN_OUT, _WAY_BACK = 9.0, 14.0  # m that it takes to steer out, and back
_LONGEST, _SIGHT = 140.0, 100.0  # m


class Passing:
    """Remembers how long the others have stood, and the pass that is under way."""

    def __init__(self, road: RoadMap) -> None:
        self._road, self._offside = road, -road.side
        self._since: dict[int, int] = {}
        self._passed: set[int] = set()
        self._offset = 0.0
        self.holds: list[Hold] = []  # while it waits for a gap

    def offset(
        self, seen: Observation, places: Floats, guidance: Guidance, s: float, d: float
    ) -> float:
        """The d at which to pass now, or 0. The lane's offside edge may be crossed for it."""
        ego, self.holds = seen.ego, []
        found = _slow_in_the_way(places, s - ego.length / 2, float(ego.width)).tolist()
        slow = sorted(
            (at, i)
            for at, i in ((places.item(i, S), i) for i in found)
            if abs(places.item(i, SPEED)) < STANDING or seen.others[i].kind == "bicycle"
        )
        self._since = {
            number: self._since.get(number, seen.step)
            for number in (seen.others[i].id for _, i in slow)
        }
        if self._passed & self._since.keys() and d * self._offside > abs(self._offset) / 2:
            return self._offset
        self._passed, self._offset = set(), 0.0
        if not slow or slow[0][0] - s > 25.0 + ego.speed * (2.0 + ego.speed / 5.0):
            return 0.0
        if any(
            0 < at - s < slow[0][0] - s + 2 * _WAY_BACK for at, _ in guidance.landmarks.passages
        ):
            return 0.0  # a queue, most likely, and no place to pass
        rows = places.tolist()
        pace = float(guidance.speeds[0, row_at(guidance.speeds[0], s)])
        out, end, passed = 0.0, slow[0][0], set()
        for at, i in slow:
            row, other = rows[i], seen.others[i]
            if at - row[REACH_S] > end + 1.5 * _WAY_BACK:
                break
            is_riding = abs(row[SPEED]) >= STANDING
            has_stalled = seen.step - self._since[other.id] > _PATIENCE
            is_parked = other.kind == "obstacle" or -self._offside * row[D] > _KERBSIDE
            if is_riding and (row[COS] < 0.7 or pace < row[SPEED] + 3.0):
                return 0.0
            if not (is_riding or is_parked or has_stalled):
                return 0.0
            clearance = _CYCLISTS_CLEARANCE if other.kind == "bicycle" else _CLEARANCE
            out = max(out, self._offside * row[D] + row[REACH_D] + ego.width / 2 + clearance)
            beyond = at + row[REACH_S] + ego.length / 2 + 3.0
            run_up = max(pace - ego.speed, 0.0) ** 2 / (2 * _PULL)
            gained = row[SPEED] * (beyond - s + run_up) / (pace - row[SPEED]) if is_riding else 0.0
            end = max(end, beyond + gained)
            passed.add(other.id)
        end += _WAY_BACK
        if self._has_room(guidance, s, end, out + ego.width / 2, ego.length):
            seconds = time_to(end - s, float(ego.speed), _PULL, max(pace, 1.0)) + _SPARE_TIME
            first = seen.others[slow[0][1]]
            line = slow[0][0] - first.length / 2 - _RUN_OUT
            to_line = line - s - ego.length / 2
            # It slows until it could be through before one who is just out of sight.
            needed = end - _WAY_BACK / 2 - s + pace * (seconds - _SPARE_TIME)
            is_blind = first.speed < STANDING and needed > _SIGHT and to_line > 4.0
            others = (
                row for row, one in zip(rows, seen.others, strict=True) if one.id not in passed
            )
            if not is_blind and not any(
                self._is_met(row, s, end, seconds, out, ego.width) for row in others
            ):
                self._passed, self._offset = passed, self._offside * out
            elif first.speed < STANDING and braking_needed(ego.speed, to_line) < HARD_STOP:
                self.holds = [Hold(line, Decision("stop", first.kind, first.id))]
        return self._offset

    def _has_room(
        self, guidance: Guidance, s: float, end: float, out: float, length: float
    ) -> bool:
        path, marks = guidance.path, guidance.landmarks
        stretches = [
            *((stop.s, stop.s) for stop in marks.stops),
            *((at, at + way.length) for at, way in marks.passages),
            *((crossing.s, crossing.end) for crossing in marks.crossings),
        ]
        if end - s > _LONGEST or end > min(guidance.end + _WAY_BACK, path.length):
            return False
        if any(first < end + length / 2 and last > s for first, last in stretches):
            return False
        room = path.room[row_at(path.room, s + length) : row_at(path.room, end - _WAY_BACK / 2) + 1]
        lane = self._road.lanes[path.position_at(s).lane]
        is_on_road = bool((room[:, int(self._offside < 0)] > out + 0.25).all())
        return is_on_road and not has_lane_alongside(self._road, lane, self._offside)

    def _is_met(
        self, row: list[float], s: float, end: float, seconds: float, out: float, width: float
    ) -> bool:
        """Whether another will be on the stretch, or one from behind is passing already."""
        across, half = self._offside * row[D], row[REACH_D] + width / 2
        if not -half < across < out + half + _TOO_CLOSE:
            return False
        if row[S] + row[REACH_S] < s:
            return row[COS] > 0.0 and across > half / 2 and row[S] + 4.0 * row[SPEED] > s - 10.0
        if row[COS] > 0.7 and across < half:  # there must be a place for us behind it
            return row[S] + row[SPEED] * (seconds - _SPARE_TIME) / 2 < end + 5.0
        coming = max(row[SPEED], 3.0) * seconds if row[COS] < 0.0 else 0.0
        is_parked = abs(row[SPEED]) < STANDING and not math.isclose(across, out, abs_tol=half)
        return not is_parked and row[S] - row[REACH_S] - coming < end


@compiled
def _slow_in_the_way(places: Floats, rear: float, width: float) -> NDArray[np.int64]:
    found, count = np.empty(len(places), np.int64), 0
    for i in range(len(places)):
        is_in_way = abs(places[i, D]) < places[i, REACH_D] + width / 2 + _TOO_CLOSE
        if is_in_way and places[i, S] + places[i, REACH_S] > rear and places[i, SPEED] < _RIDING:
            found[count] = i
            count += 1
    return found[:count]
