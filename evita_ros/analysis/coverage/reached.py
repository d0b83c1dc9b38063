"""What one run reached. It is stored with every scenario, as few of their traces are."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from evita_ros.analysis.coverage.courses import Course, Pass, Period, Sample
from evita_ros.analysis.coverage.layout import Crossing, Layout, Way, layout_of, pair_key, zones_of
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STEP

LONGEST_GAP = 10.0  # s; a longer one is not kept
_STRIDE = 5  # steps from one look at the road users to the next
_ROOM = 5.0  # m before and behind where a lane change ends
_ON_THE_WAY = 2.5  # m from a way's centre line, for a pedestrian


@dataclass(frozen=True, slots=True, kw_only=True)
class Reached:
    """The `manoeuvres` and `lanes` that vehicles under test drove.

    `gaps` has, for each conflict, the least seconds from when one road user left it until another
    came to it. One of the two is under test. The gap is 0 if both were there at once.
    """

    manoeuvres: tuple[str, ...] = ()
    gaps: dict[str, float] = field(default_factory=dict)
    lanes: tuple[int, ...] = ()


def reached_in(road: RoadMap, trace: Trace, settings: AnalysisSettings) -> Reached:
    layout, samples = layout_of(road), _samples(trace)
    planners = {drive.vehicle: drive.planner for drive in trace.drives}
    tested = planners.keys() - settings.for_fleet(planners).untested_vehicles
    walks = [its for its in samples.values() if its[0][1].kind == "pedestrian"]
    courses = {
        user: Course(layout, its, trace.routes.get(user, ()))
        for user, its in samples.items()
        if its[0][1].kind != "pedestrian" and (user in tested or any(s.speed for _, s in its))
    }
    taken = [(user, *way) for user, course in courses.items() for way in course.ways()]
    own = [(way, its) for user, way, its in taken if user in tested]
    manoeuvres = {way.key for way, its in own if way.kind != "lane" and its.spans(way.length)}
    found = [*_meetings(taken, tested), *_with_pedestrians(layout, own, walks)]
    for user, course in courses.items():
        for change, time, spot in course.lane_changes():
            manoeuvres |= {change.key} if user in tested else set()
            starts = layout.starts_along((spot.lane,), -spot.s)
            found += (
                (change.key, _gap((time, time), its.period_within(-_ROOM, _ROOM)))
                for other in (courses if user in tested else courses.keys() & tested)
                if other != user
                for its in courses[other].passes_along(starts)
            )
    gaps: dict[str, float] = {}
    for key, gap in sorted(found):
        if gap <= LONGEST_GAP:
            gaps.setdefault(key, round(gap, 1))
    lanes = {lane for user in courses.keys() & tested for lane in courses[user].lanes}
    return Reached(manoeuvres=tuple(sorted(manoeuvres)), gaps=gaps, lanes=tuple(sorted(lanes)))


def _samples(trace: Trace) -> Mapping[int, list[Sample]]:
    """An AV is seen until its last step, and not as a wreck."""
    samples = defaultdict[int, list[Sample]](list)
    avs, last_steps = trace.planners, {drive.last_step for drive in trace.drives}
    for frame in trace.frames:
        if not frame.step % _STRIDE or frame.step in last_steps:
            time = frame.step * STEP
            for user, state in frame.vehicles.items():
                samples[user].append((time, state))
            for user, state in frame.others.items():
                if user not in avs:
                    samples[user].append((time, state))
    return samples


def _gap(one: Period | None, other: Period | None) -> float:
    return max(one[0] - other[1], other[0] - one[1], 0.0) if one and other else math.inf


def _meetings(
    taken: Sequence[tuple[int, Way, Pass]], tested: Collection[int]
) -> Iterator[tuple[str, float]]:
    for (user, way, own), (other, its_way, its) in combinations(taken, 2):
        is_of_interest = user != other and (user in tested or other in tested)
        if is_of_interest and (zones := zones_of(way, its_way)):
            periods = own.period_within(*zones[:2]), its.period_within(*zones[2:])
            yield pair_key(way, its_way), _gap(*periods)


def _with_pedestrians(
    layout: Layout, taken: Sequence[tuple[Way, Pass]], walks: Sequence[Sequence[Sample]]
) -> Iterator[tuple[str, float]]:
    for way, own in taken if walks else ():
        for crossing in (one for one in layout.crossings if one.way is way):
            period = own.period_within(crossing.s - _ON_THE_WAY, crossing.s + _ON_THE_WAY)
            yield from ((crossing.key, _gap(period, _on(crossing, walk))) for walk in walks)


def _on(crossing: Crossing, walk: Sequence[Sample]) -> Period | None:
    times = [t for t, s in walk if math.hypot(s.x - crossing.x, s.y - crossing.y) <= _ON_THE_WAY]
    return (times[0], times[-1]) if times else None
