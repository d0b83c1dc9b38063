"""Signals and signs, moved to where CommonRoad expects them.

Apollo ties a signal to the lanes that its stop line touches, which are often the first
centimetres of the lanes inside the junction. CommonRoad ties it to the lanes that lead up to it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely

from apollo_bridge.hdmap import polylines
from apollo_bridge.hdmap.links import LaneGraph
from apollo_bridge.hdmap.model import HdControl, HdLane
from apollo_bridge.hdmap.remarks import HdMapRemark
from apollo_bridge.hdmap.source import MapSource
from apollo_bridge.mapmodel.model import ElementId, Stop
from apollo_bridge.schema import hdmap_pb
from apollo_bridge.units import Floats

_AT_THE_START = 2.0  # m: a stop this early in a lane belongs to the lanes before it
_MAX_LINE_GAP = 5.0  # m: a stop line further from a lane is not that lane's
_MIN_CROSSING = math.sin(math.radians(30))


def read_controls(
    source: MapSource, lanes: Mapping[str, HdLane], graph: LaneGraph
) -> dict[ElementId, HdControl]:
    controls = {}
    for element, message in source.controls.items():
        lines = [line for line in map(polylines.from_curve, message.stop_line) if len(line) > 1]
        overlaps = [overlap for overlap in source.overlapped_lanes[element] if overlap[0] in lanes]
        stops, exits = _stops(overlaps, lines, lanes, graph)
        housing = message.boundary if isinstance(message, hdmap_pb.Signal) else None
        places = [polylines.from_polygon(housing), *lines, *(stop.line for stop in stops)]
        place = next((points for points in places if points is not None and len(points)), None)
        holds_cars = any("car" in lanes[stop.lane].users for stop in stops)
        if not holds_cars and (at := _crossing(lines, lanes)) is not None:
            source.remarks.add(HdMapRemark.UNTIED_CONTROL, " ".join(element), at=at)
        # commonroad-io opens a file with a light that no lanelet refers to, but not with a sign.
        if place is None or not (stops or isinstance(message, hdmap_pb.Signal)):
            source.remarks.add(HdMapRemark.UNPLACED_CONTROL, " ".join(element))
            continue
        if not stops:
            source.remarks.add(HdMapRemark.IDLE_SIGNAL, element[1])
        controls[element] = HdControl(position=place.mean(axis=0), stops=stops, exits=exits)
    return controls


def with_turn_bans(
    source: MapSource, lanes: Mapping[str, HdLane], controls: Mapping[ElementId, HdControl]
) -> dict[str, HdLane]:
    """The lanes, where a signal forbids a turn at red. Apollo has no sign that allows one."""
    banned = {
        stop.lane
        for element, control in controls.items()
        if isinstance(signal := source.controls[element], hdmap_pb.Signal)
        and any(one.type == hdmap_pb.SignInfo.Type.NO_RIGHT_TURN_ON_RED for one in signal.sign_info)
        for stop in control.stops
    }
    return {i: replace(one, turn_on_red=False) if i in banned else one for i, one in lanes.items()}


def _crossing(lines: list[Floats], lanes: Mapping[str, HdLane]) -> Floats | None:
    """Where one of the lines crosses a lane for cars."""
    centres = [shapely.LineString(lane.centre) for lane in lanes.values() if "car" in lane.users]
    meetings = shapely.intersection(shapely.MultiLineString(lines), centres)
    return next(iter(shapely.get_coordinates(meetings)), None)


def _stops(
    overlaps: list[tuple[str, float | None]],
    lines: list[Floats],
    lanes: Mapping[str, HdLane],
    graph: LaneGraph,
) -> tuple[tuple[Stop, ...], dict[str, frozenset[str]]]:
    points: dict[str, Floats] = {}
    exits: dict[str, set[str]] = defaultdict(set)
    for id_, stated_start in overlaps:
        centre = lanes[id_].centre
        start = _start_of_overlap(centre, stated_start, lines)
        point = polylines.points_at(centre, start)
        if start < min(_AT_THE_START, polylines.length(centre) / 2) and graph.predecessors[id_]:
            for before in graph.predecessors[id_]:
                points.setdefault(before, point)
                exits[before].add(id_)
        else:
            points[id_] = point
            exits[id_].update(graph.successors[id_])
    stops = []
    for id_, point in points.items():
        line = _line_across(lanes[id_], point, lines)
        distance = polylines.project(lanes[id_].centre, line.mean(axis=0))
        stops.append(Stop(id_, distance, line))
    return tuple(stops), {id_: frozenset(exits[id_]) for id_ in points}


def _start_of_overlap(centre: Floats, stated: float | None, lines: list[Floats]) -> float:
    if stated is not None and math.isfinite(stated):
        return stated
    if not lines:
        return polylines.length(centre)
    gap = shapely.shortest_line(shapely.LineString(centre), shapely.MultiLineString(lines))
    return polylines.project(centre, np.array(gap.coords[0]))


def _line_across(lane: HdLane, near: Floats, lines: list[Floats]) -> Floats:
    """The lane's share of Apollo's stop line, or a line square to the lane if there is none."""

    def square_line(point: Floats) -> Floats:
        return np.array([polylines.nearest_point(side, point) for side in (lane.left, lane.right)])

    if not lines:
        return square_line(near)
    line = min(lines, key=lambda line: math.dist(near, polylines.nearest_point(line, near)))
    along_line = polylines.project(line, near)
    anchor = polylines.points_at(line, along_line)
    along_lane = polylines.project(lane.centre, anchor)
    if math.dist(anchor, polylines.points_at(lane.centre, along_lane)) > _MAX_LINE_GAP:
        return square_line(near)
    ahead = polylines.direction_at(lane.centre, along_lane)
    across = polylines.direction_at(line, along_line)
    crossing = polylines.cross(ahead, across)
    if abs(crossing) < _MIN_CROSSING:
        return square_line(anchor)
    # Slide each end along the lane until it lies on Apollo's line.
    return np.array(
        [
            end + ahead * polylines.cross(anchor - end, across) / crossing
            for end in square_line(anchor)
        ]
    )
