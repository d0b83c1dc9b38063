"""The ways and lane changes that one road user really took."""

import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from evita_ros.analysis.coverage.layout import LEAD, LaneChange, Layout, Starts, Way
from evita_ros.core.road import LanePosition
from evita_ros.core.vehicle import VehicleState

Sample: TypeAlias = tuple[float, VehicleState]
Period: TypeAlias = tuple[float, float]
_MISFIT = 1.5  # m by which a lane may fit worse than the best, as where a turn is cut
_LOST = 2.0  # s off a way's lanes, after which a pass is over


class Pass(NamedTuple):
    """When a road user's centre was how far along some lanes, and half of its length."""

    times: list[float]
    distances: list[float]
    half: float

    def period_within(self, start: float, end: float) -> Period | None:
        """From when its front came to `start` until its rear left `end`, or it was last seen."""
        start, end = start - self.half, end + self.half
        if self.distances[-1] < start or self.distances[0] > end:
            return None
        return self._time_at(start), self._time_at(end)

    def spans(self, length: float) -> bool:
        return self.distances[0] <= self.half and self.distances[-1] >= length - self.half

    def _time_at(self, s: float) -> float:
        times, distances = self.times, self.distances
        k = bisect.bisect_left(distances, s)
        if k in (0, len(times)):
            return times[-1 if k else 0]
        share = (s - distances[k - 1]) / (distances[k] - distances[k - 1])
        return times[k - 1] + share * (times[k] - times[k - 1])


class Course:
    """`route` only tells ways apart that had not yet parted when the road user's run ended."""

    def __init__(self, layout: Layout, samples: Sequence[Sample], route: Collection[int]) -> None:
        self._layout, self._route = layout, set(route)
        self._half, locate = samples[0][1].length / 2, layout.road.locate
        self._spots = [
            (time, under)
            for time, state in samples
            if (under := locate(state.x, state.y, state.heading, _MISFIT, state.z))
        ]
        self.lanes = {under[0].lane for _, under in self._spots}
        self._on_lane = defaultdict[int, list[tuple[float, int, float]]](list)
        for time, under in self._spots:
            for rank, spot in enumerate(under):
                self._on_lane[spot.lane].append((time, -rank, spot.s))

    def passes_along(self, starts: Starts, length: float = 0.0) -> list[Pass]:
        """From `LEAD` before 0 to as far beyond `length`."""
        found: list[Pass] = []
        near = [
            (time, fit, s)
            for lane in starts.keys() & self._on_lane.keys()
            for start in starts[lane]
            for time, fit, own in self._on_lane[lane]
            if -LEAD <= (s := start + own) <= length + LEAD
        ]
        # Of two lanes under it at one time, the one that fits better counts.
        for time, s in {time: s for time, _, s in sorted(near)}.items():
            self._extend(found, time, s)
        return found

    def _extend(self, passes: list[Pass], time: float, s: float) -> None:
        last = passes[-1] if passes else None
        if last and time - last.times[-1] <= _LOST and s > last.distances[-1] - 2 * self._half:
            last.times.append(time)
            last.distances.append(max(s, last.distances[-1]))
        else:
            passes.append(Pass([time], [s], self._half))

    def ways(self) -> Iterator[tuple[Way, Pass]]:
        """Ways share their first or last metres. It took the one that it kept to the longest."""
        near = {way for lane in self._on_lane for way in self._layout.ways_on.get(lane, ())}
        by_site = defaultdict[tuple[str, int], list[tuple[Way, Pass]]](list)
        for way in sorted(near, key=lambda way: way.key):
            passes = self.passes_along(way.starts, way.length)
            entered = (one for one in passes if one.period_within(0.0, way.length))
            by_site[way.kind, way.site] += ((way, one) for one in entered)
        for rivals in by_site.values():
            for way, own in rivals:
                fit = self._fit(way, own)
                meanwhile = ((w, one) for w, one in rivals if one is not own and _overlap(one, own))
                if all(self._fit(*other) < fit for other in meanwhile):
                    yield way, own

    def _fit(self, way: Way, own: Pass) -> tuple[int, bool]:
        return len(own.times), self._route.issuperset(way.lanes)

    def lane_changes(self) -> Iterator[tuple[LaneChange, float, LanePosition]]:
        """With when and where its centre was first in the new lane alone."""
        layout, onward = self._layout, set[int]()
        own: set[int] = set()
        for time, under in self._spots:
            lanes = {spot.lane for spot in under}
            if lanes == own:
                continue
            if onward.isdisjoint(lanes):
                pairs = ((lane, spot) for spot in under for lane in sorted(onward))
                for lane, spot in pairs:
                    if change := layout.change_between.get((lane, spot.lane)):
                        yield change, time, spot
                        break
            own = lanes & onward or lanes
            onward = own.union(*map(layout.lanes_after, own))


def _overlap(one: Pass, other: Pass) -> bool:
    return one.times[0] <= other.times[-1] and other.times[0] <= one.times[-1]
