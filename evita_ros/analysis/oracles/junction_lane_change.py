"""Oracle: a vehicle leaves a junction on a lane that its own did not lead to."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import Place
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.road import RoadMap

_SURE = 3  # steps on the wrong lane; lanes overlap at a junction's edge
_SHORT = 10.0  # m; a lane this short may be passed without ever fitting best


@dataclass(slots=True)
class _Passage:
    entries: tuple[Place, ...]
    has_entered: bool = False
    steps_astray: int = 0


class JunctionLaneChangeOracle(Oracle):
    """So a turn from the wrong lane counts too, and a swerve that returns to its lane does not."""

    kind = "junction_lane_change"
    severity = 35
    effect = "risk"
    blame = "own"
    deed = "it changed lanes in a junction"
    needs = (Need.MAP, Need.JUNCTIONS, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._passages: dict[int, _Passage] = {}

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        if scene.road is None:
            return
        for i, track in scene.tracks.items():
            if track.age == 0:
                self._passages.pop(i, None)
            passage, places = self._passages.get(i), track.places
            if not places:
                continue
            if any(place.lane.is_in_junction for place in places):
                if passage:
                    passage.has_entered, passage.steps_astray = True, 0
                    passage.entries += _onward(scene.road, passage.entries, places)
                continue
            if passage and passage.has_entered and _is_astray(scene.road, passage.entries, places):
                passage.steps_astray += 1
                if passage.steps_astray < _SURE:
                    continue
                detail = (
                    f"Entered the junction from lane {passage.entries[0].lane.id} and left it on "
                    f"lane {places[0].lane.id}, to which no way from there leads."
                )
                yield self.finding(scene, detail, i)
            self._passages[i] = _Passage(places)


def _onward(
    road: RoadMap, entries: tuple[Place, ...], places: tuple[Place, ...]
) -> tuple[Place, ...]:
    """The lanes after the junction that it has rightly reached, where another of it runs too."""
    known = {entry.lane.id for entry in entries}
    reached = frozenset().union(*(_through_junction(road, i) for i in known)) - known
    return tuple(p for p in places if p.lane.id in reached and not p.lane.is_in_junction)


def _is_astray(road: RoadMap, entries: tuple[Place, ...], exits: tuple[Place, ...]) -> bool:
    # A lane outside the junction can run through its area: one that leads to none proves nothing.
    reached = [_through_junction(road, entry.lane.id) for entry in entries]
    if not any(road.lanes[i].is_in_junction for lanes in reached for i in lanes):
        return False
    # A lane that is about to merge with its own may fit better than that for a moment.
    onward = [i for place in exits for i in (place.lane.id, *place.lane.successors)]
    return not any(i in lanes for i in onward for lanes in reached)


@functools.lru_cache(maxsize=4096)
def _through_junction(road: RoadMap, entry: int) -> frozenset[int]:
    """The lane, the lanes of the junction that it leads to, and their exits."""
    reached = [entry]
    for lane in (road.lanes[i] for i in reached):
        if lane.id == entry or lane.is_in_junction or lane.length < _SHORT:
            reached += [i for i in lane.successors if i not in reached]
    return frozenset(reached)
