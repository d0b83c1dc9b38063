"""An AV's route as stretches of paths, to place others on it and beside it."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.geometry import Box, Floats
from evita_ros.core.landmarks import landmarks_on
from evita_ros.core.paths import ReferencePath, path_along
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import Leg
from evita_ros.search.settings import SearchSettings
from evita_ros.search.validity import Start

_SPACING = 5.0  # m between a way's points
_ACCELERATION = 1.5  # m/s², and as much for braking


class Part(NamedTuple):
    """One leg, from `first` to `last` of its path's s. The AV starts level with s = `zero`."""

    leg: Leg
    path: ReferencePath
    first: float
    last: float
    zero: float


class Passing(NamedTuple):
    """An AV in the middle of its lane passes something at `s`, with `gap` metres beside it."""

    part: Part
    s: float
    gap: float


class Way:
    def __init__(self, road: RoadMap, settings: SearchSettings, start: Start) -> None:
        self._road, self._settings, self.start = road, settings, start
        self.parts: list[Part] = []
        for leg in start.route.legs:
            path = path_along(road, leg.lanes)
            begin, zero = path.s_of(LanePosition(leg.lanes[0], 0.0)), start.s
            if self.parts:
                before = self.parts[-1]
                beside = path.project(*road.point_at(before.leg.end), begin)[0]
                zero = beside - (before.last - before.zero)
            last = path.s_of_end(leg.end)
            self.parts.append(Part(leg, path, min(max(begin, zero), last), last, zero))

    @cached_property
    def points(self) -> Floats:
        along = (
            part.path.poses(np.append(np.arange(part.first, part.last, _SPACING), part.last))[:2]
            for part in self.parts
        )
        return np.concatenate([np.column_stack(xy) for xy in along])

    def distance_to(self, x: float, y: float) -> float:
        return float(np.hypot(*(self.points - (x, y)).T).min())

    def random_place(self, rng: np.random.Generator) -> tuple[Part, float]:
        ends = np.cumsum([part.last - part.first for part in self.parts])
        part = self.parts[int(np.searchsorted(ends, rng.uniform(0, ends[-1])))]
        return part, rng.uniform(part.first, part.last)

    def passings(self, box: Box) -> Iterator[Passing]:
        """One for each leg along which the box lies, up to where the AV's front gets."""
        x, y, heading, length, width = box
        own = self.start.state
        for part in self.parts:
            s, d = part.path.project(x, y)
            if part.first <= s <= part.last + (length + own.length) / 2:
                _, _, direction, curvature = frenet.sample(part.path.line, s)
                turn = heading - direction
                across = length * abs(math.sin(turn)) + width * abs(math.cos(turn))
                overhang = abs(curvature) * (own.length**2 + length**2) / 8
                yield Passing(part, s, abs(d) - (across + own.width) / 2 - overhang)

    def is_plain(self, part: Part, low: float, high: float) -> bool:
        """Whether that stretch has no junction, stop line or crosswalk."""
        marks = landmarks_on(self._road, part.path)
        stretches = [
            *((s, s) for s, _ in marks.stops),
            *((s, s + way.length) for s, way in marks.passages),
            *((s, end) for s, end, _ in marks.crossings),
        ]
        return not any(first <= high and low <= last for first, last in stretches)

    def seconds_to(self, part: Part, s: float) -> float:
        """On a free road, and at green lights."""
        limits = part.path.safe_speeds(self._settings.default_speed_limit, _ACCELERATION, math.inf)
        driven = np.arange(0.0, s - part.zero)
        allowed = np.interp(part.zero + driven, part.path.s, limits)
        allowed[:1] = self.start.state.speed
        gain = 2 * _ACCELERATION * driven
        speeds = np.sqrt(np.maximum(np.minimum.accumulate(allowed**2 - gain) + gain, 1.0))
        return float((1 / speeds).sum())
