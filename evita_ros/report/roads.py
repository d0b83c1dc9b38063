"""Maps as the data that the page draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from markupsafe import Markup

from evita_ros.core.geometry import Floats
from evita_ros.core.road import Lane, RoadMap, StopLine
from evita_ros.report.bridges import Bridge, bridges_of
from evita_ros.report.packing import packed
from evita_ros.report.shell import as_json

MOST_LANES = 5_000
_INVISIBLE = 0.04  # m


class RoadTable:
    """Each map of a page, once. Of a huge one it has the lanes that are nearest to `places`."""

    def __init__(self, places: Sequence[tuple[float, float]]) -> None:
        self._places = places
        self._indices: dict[RoadMap, int] = {}
        self.maps: list[Markup] = []

    @property
    def size(self) -> int:
        return sum(map(len, self.maps))

    def index_of(self, road: RoadMap | None) -> int | None:
        if road is None:
            return None
        if road not in self._indices:
            data = as_json(_road_data(road, self._nearest_lanes(road)))
            if data not in self.maps:  # each bag brings its own copy
                self.maps.append(data)
            self._indices[road] = self.maps.index(data)
        return self._indices[road]

    def _nearest_lanes(self, road: RoadMap) -> list[Lane]:
        shoulders = (lane for lane in road.other_lanes.values() if lane.is_carriageway)
        lanes = [*road.lanes.values(), *shoulders]
        if len(lanes) <= MOST_LANES or not self._places:
            return lanes[:MOST_LANES]
        _, gaps = shapely.STRtree(shapely.points(self._places)).query_nearest(
            [shapely.LineString(lane.left_bound) for lane in lanes],
            return_distance=True,
            all_matches=False,
        )
        return [lanes[i] for i in np.argsort(gaps)[:MOST_LANES]]


def _road_data(road: RoadMap, lanes: Sequence[Lane]) -> dict[str, Any]:
    return {
        "lanes": [
            {
                "left": _line(lane.left_bound),
                "right": _line(lane.right_bound),
                "paint": _paint(lane),
                **({} if lane.id in road.lanes else {"isShoulder": True}),
            }
            for lane in lanes
        ],
        "crosswalks": [
            {"ends": packed(crosswalk.ends), "area": round(crosswalk.outline.area, 1)}
            for crosswalk in road.crosswalks.values()
        ],
        "bridges": [_bridge(bridge) for bridge in bridges_of(road, lanes)],
        "stops": [_stop(lane, line) for lane in lanes for line in lane.stop_lines],
    }


def _bridge(bridge: Bridge) -> dict[str, Any]:
    return {
        "z": round(bridge.underside, 2),
        "outlines": [_line(shapely.get_coordinates(ring)) for ring in bridge.outlines],
        "lines": [
            [paint, _line(bound)]
            for deck in bridge.decks
            for paint, bound in zip(_paint(deck.lane), (deck.left, deck.right), strict=True)
            if paint != "-"
        ],
    }


def _line(points: Floats) -> list[int]:
    line = shapely.simplify(shapely.linestrings(points), _INVISIBLE, preserve_topology=False)
    return packed(shapely.get_coordinates(line))


def _paint(lane: Lane) -> str:
    """Of its left bound and its right one: solid, dashed, or none as the neighbour draws it."""
    if lane.is_in_junction or "car" not in lane.users:
        return "--"
    return ("s" if lane.left is None else "d") + ("s" if lane.right is None else "-")


def _stop(lane: Lane, line: StopLine) -> dict[str, Any]:
    s = line.position.s
    pose = [*lane.point_at(s), lane.heading_at(s), lane.width_at(s)]
    return {"kind": line.kind, "id": line.id, "lane": lane.id, "pose": packed([pose])}
