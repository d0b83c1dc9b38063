"""The part of a map in which a campaign places its vehicles, so that they meet."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats
from evita_ros.core.junctions import Movement, junctions_of
from evita_ros.core.lazy import shapely
from evita_ros.core.road import Lane, RoadMap
from evita_ros.errors import InputError
from evita_ros.maps.element_ids import element_id
from evita_ros.search.domain import Domain
from evita_ros.search.settings import WHOLE_MAP, SearchSettings, region_parts

_LARGE_MAP = 2500.0  # m of lane outside junctions; the paper's largest, Borregas Avenue, has less
_ROOM = 1000.0  # m of lane outside junctions, in a region whose radius is not given
_RADII = np.arange(60.0, 1001.0, 10.0)  # m
_HIGHWAY_RADIUS = 200.0  # m, at least, on a map with no junction: there it takes time to meet
_SPACING = 1.0  # m


class Stretch(NamedTuple):
    lane: int
    start: float
    end: float


class Region(NamedTuple):
    """A circle in the map's coordinates. Its text is a value of the setting `region`."""

    x: float
    y: float
    radius: float

    def __str__(self) -> str:
        return WHOLE_MAP if self == EVERYWHERE else ",".join(f"{value:.15g}" for value in self)

    def holds(self, x: float, y: float) -> bool:
        return math.hypot(x - self.x, y - self.y) <= self.radius

    def stretches(self, lane: Lane) -> Iterator[Stretch]:
        """The parts of a lane within the circle, in order."""
        distances = np.hypot(*(lane.centre - (self.x, self.y)).T)
        if distances.max() <= self.radius:
            yield Stretch(lane.id, 0.0, lane.length)
        elif distances.min() <= self.radius + lane.length:
            s, points = _marks(lane)
            inside = np.flatnonzero(np.hypot(*(points - (self.x, self.y)).T) <= self.radius)
            for run in np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1):
                if len(run):
                    yield Stretch(lane.id, float(s[run[0]]), float(s[run[-1]]))


EVERYWHERE = Region(0.0, 0.0, math.inf)


def find_region(road: RoadMap, settings: SearchSettings) -> Region:
    if settings.region == WHOLE_MAP:
        return EVERYWHERE
    closed = Domain(road, settings.suite.odd).closed_lanes
    usable = {i: lane for i, lane in road.lanes.items() if i not in closed} or dict(road.lanes)
    streets = [lane for lane in usable.values() if not lane.is_in_junction] or list(usable.values())
    if settings.region is None:
        if sum(lane.length for lane in streets) <= _LARGE_MAP:
            return EVERYWHERE
        return _around(road, streets, _busy_place(road, usable, settings.seed), None)
    place, radius = region_parts(settings.region)
    match place:
        case ("lane", str(name)):
            lane = road.lanes[element_id(road, "lane", road.lanes, name, "region is around")]
            region = _around(road, streets, np.array(lane.point_at(lane.length / 2)), radius)
        case ("junction", str(name)):
            named = {i: road.lanes.keys() & lanes for i, lanes in road.declared_junctions.items()}
            known = [number for number, lanes in named.items() if lanes]
            number = element_id(road, "junction", known, name, "region is around")
            region = _around(
                road, streets, _middle([road.lanes[i].centre for i in named[number]]), radius
            )
        case _:
            region = _around(road, streets, np.array(place), radius)
    if not any(any(region.stretches(lane)) for lane in road.lanes.values()):
        points = np.concatenate([lane.centre for lane in road.lanes.values()])
        (west, south), (east, north) = points.min(axis=0), points.max(axis=0)
        raise InputError(
            f"region {settings.region} holds no lane: {road.name} lies from x = {west:.0f} to "
            f"{east:.0f} and from y = {south:.0f} to {north:.0f}"
        )
    return region


def _marks(lane: Lane) -> tuple[Floats, Floats]:
    s = np.linspace(0.0, lane.length, math.ceil(lane.length / _SPACING) + 1)
    points = shapely.line_interpolate_point(shapely.LineString(lane.centre), s)
    return s, shapely.get_coordinates(points)


def _middle(lines: list[Floats]) -> Floats:
    points = np.concatenate(lines)
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)


def _around(road: RoadMap, streets: list[Lane], centre: Floats, radius: float | None) -> Region:
    """By default just wide enough to be about as crowded as a small map."""
    x, y = (round(float(value), 1) for value in centre)
    if radius is None:
        points = np.concatenate([_marks(lane)[1] for lane in streets])
        distances = np.sort(np.hypot(*(points - (x, y)).T))
        needed = distances[min(round(_ROOM / _SPACING), len(distances) - 1)]
        needed = needed if junctions_of(road).movements else max(needed, _HIGHWAY_RADIUS)
        radius = float(_RADII[min(np.searchsorted(_RADII, needed), len(_RADII) - 1)])
    return Region(x, y, radius)


def _busy_place(road: RoadMap, usable: Mapping[int, Lane], seed: int) -> Floats:
    """A junction, with lights or signs if any has them; without junctions, a point of the road."""
    rng = np.random.default_rng(seed)
    by_junction: dict[int, list[Movement]] = defaultdict(list)
    for movement in junctions_of(road).movements:
        if all(i is None or i in usable for i in (movement.approach, *movement.lanes)):
            by_junction[movement.junction].append(movement)
    every = list(by_junction.values())
    if choices := [ways for ways in every if any(way.stop_lines for way in ways)] or every:
        # Two vehicles' ways can conflict in about this many manners.
        weights = np.array([len(ways) ** 2 for ways in choices])
        ways = choices[rng.choice(len(choices), p=weights / weights.sum())]
        return _middle([way.points for way in ways])
    points = np.concatenate([_marks(lane)[1] for lane in usable.values()])
    return np.asarray(points[rng.integers(len(points))])
