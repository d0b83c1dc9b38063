"""Faults that show in the road itself, whatever format it came in."""

from collections.abc import Iterator

import numpy as np
import shapely

from apollo_bridge.mapmodel.remarks import Link, Remark, RemarkCode, Remarks
from evita_ros.core.geometry import wrap_angle
from evita_ros.core.junctions import Movement, declared_id, junctions_of
from evita_ros.core.road import Lane, RoadMap, StopLine
from evita_ros.maps.remarks import MapRemark

_NARROWEST = 2.0  # m; a car and a little room
_MEETING = 0.3  # m between an end and a start that were meant to be joined
_SAME_WAY = 0.5  # rad
_SAME_LINE = 0.1  # m


class RoadFlaw(RemarkCode):
    UNSHARED_LINE = "defect", "lanes that run side by side but are no neighbours, so none changes"


def flaws_of(road: RoadMap) -> tuple[Remark, ...]:
    remarks = Remarks()

    def name(element: int) -> str:
        return road.source_ids.get(element, str(element))

    for i, lane in road.lanes.items():
        if not shapely.Polygon(lane.ring).is_valid and not _is_tapered(lane):
            remarks.add(MapRemark.CROSSED_OUTLINE, name(i))
        if _widths(lane).max() < _NARROWEST:
            remarks.add(MapRemark.NARROW, name(i), width=_NARROWEST)
    for before, after in _unlinked(road):
        remarks.add(MapRemark.UNLINKED, Link(name(before), name(after)))
    for lane_id, beside in _strangers(road):
        remarks.add(RoadFlaw.UNSHARED_LINE, Link(name(lane_id), name(beside)))
    for approach in _unheld_approaches(road):
        remarks.add(MapRemark.UNHELD_APPROACH, name(approach))
    for line in _late_lines(road):
        remarks.add(MapRemark.LATE_STOP_LINE, name(line.id))
    return remarks.all()


def _widths(lane: Lane) -> np.ndarray:
    return np.asarray(np.linalg.norm(lane.left_bound - lane.right_bound, axis=1))


def _is_tapered(lane: Lane) -> bool:
    """The bounds of a lane that opens or closes touch, which is no fault."""
    return bool(_widths(lane).min() < _MEETING)


def _unlinked(road: RoadMap) -> Iterator[tuple[int, int]]:
    lanes = list(road.lanes.values())
    starts = shapely.STRtree(shapely.points([lane.centre[0] for lane in lanes]))
    ends = shapely.points([lane.centre[-1] for lane in lanes])
    for i, k in sorted(starts.query(ends, predicate="dwithin", distance=_MEETING).T.tolist()):
        lane, after = lanes[i], lanes[k]
        turn = wrap_angle(after.heading_at(0.0) - lane.heading_at(lane.length))
        # Where both go on by other links, they are two ways that begin or end alike.
        is_loose = not lane.successors or not road.predecessors[after.id]
        if i != k and is_loose and abs(turn) < _SAME_WAY:
            yield lane.id, after.id


def _strangers(road: RoadMap) -> Iterator[tuple[int, int]]:
    """Where a lane's left bound is drawn a second time, as another's right bound."""
    lanes = [lane for lane in road.lanes.values() if not lane.is_in_junction]
    if not lanes:
        return
    rights = shapely.STRtree(shapely.points([lane.right_bound[0] for lane in lanes]))
    lefts = shapely.points([lane.left_bound[0] for lane in lanes])
    for i, k in sorted(rights.query(lefts, predicate="dwithin", distance=_SAME_LINE).T.tolist()):
        lane, beside = lanes[i], lanes[k]
        is_same_way = abs(wrap_angle(beside.heading_at(0.0) - lane.heading_at(0.0))) < _SAME_WAY
        is_known = i == k or beside.id in lane.alongside or lane.id in beside.alongside
        if is_same_way and not is_known:
            lines = map(shapely.LineString, (lane.left_bound, beside.right_bound))
            if shapely.hausdorff_distance(*lines) < _SAME_LINE:
                yield lane.id, beside.id


def _unheld_approaches(road: RoadMap) -> Iterator[int]:
    ways = junctions_of(road).movements
    lit = [way for way in ways if any(line.kind == "light" for _, line in way.stop_lines)]
    held = {way.approach for way in ways if way.stop_lines}
    for way in ways:
        if way.approach is None or way.approach in held:
            continue
        if any(_share_a_junction(road, way, other) for other in lit):
            yield way.approach


def _share_a_junction(road: RoadMap, *ways: Movement) -> bool:
    """Two that the file tells apart may lie so close that their ways touch."""
    declared = (declared_id(road, set(way.lanes)) for way in ways)
    return len({way.junction for way in ways}) == 1 and len(set(declared) - {None}) <= 1


def _late_lines(road: RoadMap) -> Iterator[StopLine]:
    """Such a light takes no part in the junction's phases."""
    in_time = {line for way in junctions_of(road).movements for _, line in way.stop_lines}
    for line in road.stop_lines:
        if road.lanes[line.position.lane].is_in_junction and line not in in_time:
            yield line
