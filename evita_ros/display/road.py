"""The road as shapes: its surface, paint and signs, which stay, and its lights, which change."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import shapely

from evita_ros.core.geometry import Floats
from evita_ros.core.road import Crosswalk, Lane, RoadMap, StopLine
from evita_ros.core.signals import Colour
from evita_ros.display.shapes import (
    Shape,
    dashes,
    filled,
    listed,
    painted,
    polygon,
    rgba,
    ribbon,
    simplified,
)

LIGHTS = {"red": rgba("#ff3b30"), "yellow": rgba("#ffcc00"), "green": rgba("#30e060")}
_ASPHALT, _GUIDE, _KERB = rgba("#343a44"), rgba("#4a525f"), rgba("#8792a2")
_PAINT, _WHITE, _SIGN_RED = rgba("#a9b2bf"), rgba("#f2f4f7"), rgba("#d0202a")
_ZEBRA = rgba("#66707f")  # dim, so that labels can be read against it
_LINE_WIDTH, _BAR_WIDTH = 0.15, 0.6  # m
_ARROW_SPACING = 30.0  # m
_ROW_SPACING = 1.0  # m between the bars of a lane's lights, which may differ in colour
_LIGHTS_RANGE = 300.0  # m from the traffic; a city's other lights would swell every message


def road_shapes(road: RoadMap) -> list[Shape]:
    """All lie below z = 0, each layer a little above the one that it covers."""
    area = road.drivable_area.simplify(0.03)
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
    surface = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
    edges = (shapely.get_coordinates(edge) for edge in shapely.get_rings(shapely.get_parts(area)))
    kerbs = (np.stack([edge[:-1], edge[1:]], axis=1).reshape(-1, 2) for edge in edges)
    lanes = [lane for lane in road.lanes.values() if not lane.is_in_junction]
    turns = (simplified(lane.centre) for lane in road.lanes.values() if lane.is_in_junction)
    bars = (ribbon(_across(road, line), _BAR_WIDTH) for line in road.stop_lines)
    return [
        *painted("road", _ASPHALT, [surface], -0.25),
        *listed("road", "LINE_LIST", _KERB, kerbs, -0.05, size=0.2),
        *painted("lanes", _GUIDE, (ribbon(turn, _LINE_WIDTH) for turn in turns), -0.2),
        *painted("lanes", _GUIDE, (arrow for lane in lanes for arrow in _arrows(lane)), -0.2),
        *painted("lanes", _PAINT, (line for lane in lanes for line in _lines(road, lane)), -0.15),
        *painted("crosswalks", _ZEBRA, map(_zebra, road.crosswalks.values()), -0.15),
        *painted("stop_lines", _WHITE, bars, -0.1),
        *painted("signs", _WHITE, _signs(road, "stop_sign", 1.3), -0.1),
        *painted("signs", _SIGN_RED, _signs(road, "stop_sign", 1.1), -0.05),
        *painted("signs", _SIGN_RED, _signs(road, "yield_sign", 1.5), -0.1),
        *painted("signs", _WHITE, _signs(road, "yield_sign", 0.85), -0.05),
    ]


class Controls:
    """Where a map's lights, signs and crosswalks are."""

    def __init__(self, road: RoadMap) -> None:
        self._places: dict[tuple[str, int | str], list[tuple[float, float]]] = {}
        for line in road.stop_lines:
            self._places.setdefault((line.kind, line.id), []).append(road.point_at(line.position))
        for crosswalk in road.crosswalks.values():
            self._places["crosswalk", crosswalk.id] = [tuple(crosswalk.ends.mean(axis=0))]
        self._lit_lanes = [
            [(line.id, _across(road, line, row * _ROW_SPACING)) for row, line in enumerate(lines)]
            for lane in road.lanes.values()
            if (lines := [line for line in lane.stop_lines if line.kind == "light"])
        ]

    def place_of(self, kind: str, id_: int | str, x: float, y: float) -> tuple[float, float] | None:
        """A light or sign may hold several lanes; this is its line nearest to (x, y)."""
        places = self._places.get((kind, id_), [])
        return min(places, key=lambda place: math.dist(place, (x, y)), default=None)

    def light_shapes(self, lights: Mapping[int, Colour], around: Floats) -> list[Shape]:
        """A bar on each stop line and a lamp over it. A light of unknown colour has neither."""
        bars: dict[str, list[Floats]] = {colour: [] for colour in LIGHTS}
        for rows in self._lit_lanes:
            if math.dist(rows[0][1][0], around) < _LIGHTS_RANGE:
                shown = dict.fromkeys(lights[light] for light, _ in rows if light in lights)
                for colour, (_, ends) in zip(shown, rows, strict=False):
                    bars[colour].append(ends)
        shapes = []
        for name, lines in bars.items():
            ribbons = (ribbon(ends, _BAR_WIDTH + 0.2) for ends in lines)
            lamps = (ends.mean(axis=0, keepdims=True) for ends in lines)
            shapes += painted("lights", LIGHTS[name], ribbons, -0.05)
            shapes += listed("lights", "SPHERE_LIST", LIGHTS[name], lamps, 3.0, size=0.9)
        return shapes


def _across(road: RoadMap, line: StopLine, back: float = 0.0) -> Floats:
    lane = road.lanes[line.position.lane]
    heading = lane.heading_at(line.position.s)
    along = np.array([math.cos(heading), math.sin(heading)])
    left = along[::-1] * (-1, 1) * lane.width_at(line.position.s) / 2
    return np.asarray(road.point_at(line.position) - back * along + np.array([-left, left]))


def _lines(road: RoadMap, lane: Lane) -> Iterator[Floats]:
    """Dashed where a vehicle may cross both ways. The right one of such neighbours draws it."""
    if lane.left is not None and road.lanes[lane.left].right == lane.id:
        yield dashes(lane.left_bound, _LINE_WIDTH, 3.0, 4.5)
    else:
        yield ribbon(simplified(lane.left_bound), _LINE_WIDTH)
    if lane.right is None or road.lanes[lane.right].left != lane.id:
        yield ribbon(simplified(lane.right_bound), _LINE_WIDTH)


def _arrows(lane: Lane) -> Iterator[Floats]:
    count = round(lane.length / _ARROW_SPACING)
    for s in (np.arange(count) + 0.5) * lane.length / max(count, 1):
        outline = polygon(*lane.point_at(s), 0.8, 3, lane.heading_at(s))
        yield ribbon(outline[[1, 0]], 0.25)
        yield ribbon(outline[[2, 0]], 0.25)


def _zebra(crosswalk: Crosswalk) -> Floats:
    length = max(math.dist(*crosswalk.ends), 1e-3)
    return dashes(crosswalk.ends, 0.8 * crosswalk.outline.area / length, 0.5, 0.5)


def _signs(road: RoadMap, kind: str, radius: float) -> Iterator[Floats]:
    """Painted on the lane before the line, where they read from above and hide no vehicle."""
    sides, turn = (8, math.pi / 8) if kind == "stop_sign" else (3, math.pi)
    for line in road.stop_lines:
        if line.kind == kind:
            x, y = _across(road, line, back=2.2).mean(axis=0)
            heading = road.lanes[line.position.lane].heading_at(line.position.s)
            yield filled(polygon(x, y, radius, sides, heading + turn))
