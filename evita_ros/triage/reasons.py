"""What a change of plan was for: on the planner's own word, or by experiment."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, get_args

from evita_ros.analysis.plan_change import compare_plans
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.core.geometry import box_distance, to_local
from evita_ros.core.outcome import Cause
from evita_ros.core.plan import CRUISE
from evita_ros.core.road import ControlKind, RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import UserKind
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.withholding import Experiments, Plans, all_green, moved, without

if TYPE_CHECKING:
    from evita_ros.triage.runner import Runner

_LAG = 5  # steps by which a plan may follow its decision
_MOST_SUSPECTS = 4  # road users
_REACH = 100.0  # m to a light or a sign
_MOST_OF_IT = 0.5


class Replanning(NamedTuple):
    """A vehicle changed its plan in these steps. `hint` is what the analysis took for the cause."""

    vehicle: int
    first: int
    last: int
    hint: Cause | None = None

    @property
    def key(self) -> str:
        return f"{self.vehicle} {self.first} {self.last}"


def is_road_user(cause: Cause) -> bool:
    """A light may have the same id as a vehicle."""
    return cause.kind in get_args(UserKind)


def stated_reason(trace: Trace, replanning: Replanning) -> Cause | None:
    """What a decision that came or went names, or the hint if any decision names that."""
    vehicle, first, last, hint = replanning
    frames = [f for f in frames_between(trace, first - _LAG, last) if vehicle in f.plans]
    stated = [frame.plans[vehicle].decisions for frame in frames]
    every = [d for d in dict.fromkeys(d for some in stated for d in some) if d != CRUISE]
    changed = [d for d in every if not all(d in some for some in stated)]
    if hint and any((d.kind, d.id) == (hint.kind, hint.id) for d in changed or every):
        return hint
    now = min(frames, key=lambda frame: abs(frame.step - first), default=None)
    named = (_with_distance(now, vehicle, d.kind, d.id) for d in changed if now)
    return min(named, key=lambda c: math.inf if c.distance is None else c.distance, default=None)


def _with_distance(frame: Frame, vehicle: int, kind: str, element: int | str) -> Cause:
    other = frame.everyone.get(element) if isinstance(element, int) else None
    is_there = other is not None and other.kind == kind and vehicle in frame.vehicles
    distance = box_distance(frame.vehicles[vehicle].box, other.box) if other and is_there else None
    return Cause(kind=kind, id=element, distance=distance)


class Reasons:
    """Finds them by experiment, in one run. `found` keeps each by its replanning's key."""

    def __init__(self, runner: "Runner", scenario: Scenario, trace: Trace) -> None:
        self._runner, self._scenario, self._trace = runner, scenario, trace
        self._experiments: dict[int, Experiments] = {}
        self.found: dict[str, Cause | None] = {}

    def experiments(self, vehicle: int) -> Experiments:
        if vehicle not in self._experiments:
            self._experiments[vehicle] = Experiments(
                self._runner, self._scenario, self._trace, vehicle
            )
        return self._experiments[vehicle]

    def of(self, replanning: Replanning) -> Cause | None:
        """The element whose absence takes most of the change away, of those that move the plan."""
        best, most = None, -1.0
        for cause, (usual, plans) in self._trials(replanning):
            if moved(usual, plans) and (share := _share_gone(usual, plans)) > most:
                best, most = cause, share
            if most >= _MOST_OF_IT:
                break
        self.found[replanning.key] = best
        return best

    def _trials(self, replanning: Replanning) -> Iterator[tuple[Cause, tuple[Plans, Plans]]]:
        vehicle, first, last, hint = replanning
        tried, frames = self.experiments(vehicle), frames_between(self._trace, first - 1, last)
        now = next((frame for frame in frames if frame.step == first), frames[0])
        suspects = [
            *_road_users(frames, now, vehicle),
            *_controls(self._runner.road, self._trace, now, vehicle),
        ]
        likeliest = (hint.kind, hint.id) if hint else None
        for cause in sorted(suspects, key=lambda one: (one.kind, one.id) != likeliest):
            if is_road_user(cause):
                yield cause, tried.shown(without({int(cause.id)}), first - 1, last)
            elif cause.kind == "light":
                yield cause, tried.shown(all_green, first - 1, last)
            elif not tried.has_own_map:
                sign: ControlKind = "stop_sign" if cause.kind == "stop_sign" else "yield_sign"
                yield cause, tried.without_signs(sign, first - 1, last)


def _road_users(frames: Sequence[Frame], now: Frame, vehicle: int) -> list[Cause]:
    """The nearest that it saw. One who has just left is among them."""
    own = now.vehicles[vehicle]
    seen = {s.id: s for f in (*frames, now) if vehicle in f.vehicles for s in f.seen_by(vehicle)}
    gaps = sorted((box_distance(own.box, s.box), i) for i, s in seen.items())

    def is_behind(user: int) -> bool:
        other = seen[user]
        return to_local(other.x - own.x, other.y - own.y, own.heading)[0] < -2 * own.length

    likeliest = sorted(gaps, key=lambda gap: is_behind(gap[1]))[:_MOST_SUSPECTS]
    return [Cause(kind=seen[i].kind, id=i, distance=gap) for gap, i in likeliest]


def _controls(road: RoadMap, trace: Trace, now: Frame, vehicle: int) -> list[Cause]:
    """The next light, and the next sign of each kind."""
    own = now.vehicles[vehicle]
    track = VehicleTrack(road, trace.routes.get(vehicle, ()), own, _REACH)
    track.advance(own, None)
    nearest: dict[str, Cause] = {}
    for from_centre, stop in track.stops_ahead():
        if (distance := max(from_centre - own.length / 2, 0.0)) <= _REACH:
            nearest.setdefault(stop.kind, Cause(kind=stop.kind, id=stop.id, distance=distance))
    return list(nearest.values())


def _share_gone(usual: Plans, plans: Plans) -> float:
    """How much of the plans' moves, from each step to the next, is different without it."""
    whole = gone = 0.0
    for step in usual:
        if step - 1 in usual:
            real, left = (compare_plans(p[step - 1], p[step], step) for p in (usual, plans))
            whole += math.hypot(real.forward, real.left)
            gone += math.hypot(real.forward - left.forward, real.left - left.left)
    return gone / whole if whole else 0.0
