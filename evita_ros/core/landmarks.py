"""The stop lines, junctions and crosswalks along a reference path, in order of s."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evita_ros.core.frenet import COS, SIN, X, Y
from evita_ros.core.junctions import Movement, junctions_of
from evita_ros.core.lazy import shapely
from evita_ros.core.paths import TIE, ReferencePath
from evita_ros.core.road import Crosswalk, RoadMap, StopLine


class Stop(NamedTuple):
    s: float
    line: StopLine


class Passage(NamedTuple):
    """A way through a junction, whose edge is at `s`."""

    s: float
    movement: Movement


class Crossing(NamedTuple):
    s: float
    end: float
    crosswalk: Crosswalk


@dataclass(frozen=True, slots=True)
class Landmarks:
    stops: tuple[Stop, ...]
    passages: tuple[Passage, ...]
    crossings: tuple[Crossing, ...]

    def __bool__(self) -> bool:
        return bool(self.stops or self.passages or self.crossings)


def movement_at(road: RoadMap, lanes: tuple[int, ...], index: int) -> Movement | None:
    """The way through a junction that a chain of lanes begins to take with `lanes[index]`."""
    approach, onward = lanes[index - 1] if index else None, lanes[index:]
    taken = (
        movement
        for movement, _ in junctions_of(road).movements_from(lanes[index])
        if movement.approach == approach and movement.lanes == onward[: len(movement.lanes)]
    )
    return max(taken, key=lambda movement: movement.length, default=None)


@functools.lru_cache(maxsize=512)
def landmarks_on(road: RoadMap, path: ReferencePath) -> Landmarks:
    stops, passages = [], []
    for index, lane in enumerate(path.lanes):
        onward = path.lanes[index:]
        stops += [
            Stop(path.s_on(index, line.position.s), line)
            for line in road.lanes[lane].stop_lines
            if line.holds(onward[1] if len(onward) > 1 else None)
        ]
        if movement := movement_at(road, path.lanes, index):
            passages.append(Passage(path.s_on(index, 0.0), movement))
    crossings = []
    rows = path.line[:, [X, Y]] + TIE * path.line[:, [COS, SIN]]
    for crosswalk in road.crosswalks.values():
        within = path.s[shapely.contains_xy(crosswalk.outline, *rows.T)]
        stretches = np.split(within, np.flatnonzero(np.diff(within) > 1.0) + 1)
        crossings += [Crossing(float(s[0]), float(s[-1]), crosswalk) for s in stretches if len(s)]
    return Landmarks(
        tuple(sorted(stops, key=lambda stop: stop.s)),
        tuple(passages),
        tuple(sorted(crossings, key=lambda crossing: crossing.s)),
    )
