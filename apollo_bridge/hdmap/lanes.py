"""Lanes: their shape, markings and neighbours."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import shapely

from apollo_bridge.hdmap import polylines, routing
from apollo_bridge.hdmap.model import HdLane
from apollo_bridge.hdmap.remarks import HdMapRemark
from apollo_bridge.hdmap.source import MapSource
from apollo_bridge.mapmodel.model import MOTOR_VEHICLES, Neighbour, Side, Turn, User, users_of
from apollo_bridge.schema import hdmap_pb
from apollo_bridge.units import Floats

_LaneType = hdmap_pb.Lane.LaneType
_LaneTurn = hdmap_pb.Lane.LaneTurn
_Paint = hdmap_pb.LaneBoundaryType.Type

_DEFAULT_WIDTH = 3.5  # m
_LENGTH_TOLERANCE = 0.5  # m
_TURN_ANGLE = math.radians(40)

_USES = {
    _LaneType.CITY_DRIVING: "urban",
    _LaneType.BIKING: "bicycleLane",
    _LaneType.SIDEWALK: "sidewalk",
    _LaneType.PARKING: "parking",
    _LaneType.SHOULDER: "shoulder",
}
_TURNS: dict[_LaneTurn, Turn] = {
    _LaneTurn.LEFT_TURN: "left",
    _LaneTurn.U_TURN: "left",
    _LaneTurn.RIGHT_TURN: "right",
}
_MARKINGS = {
    _Paint.DOTTED_YELLOW: "dashed",
    _Paint.DOTTED_WHITE: "dashed",
    _Paint.SOLID_YELLOW: "solid",
    _Paint.SOLID_WHITE: "solid",
    _Paint.DOUBLE_YELLOW: "solid_solid",
    _Paint.CURB: "curb",
}


class _Shape(NamedTuple):
    centre: Floats
    left: Floats
    right: Floats


def read_lanes(source: MapSource) -> dict[str, HdLane]:
    shapes = {id_: shape for id_ in source.lanes if (shape := _shape(id_, source))}
    return {id_: _lane(id_, source, shapes) for id_ in shapes}


def is_point(lane: hdmap_pb.Lane) -> bool:
    """Exports of OpenDRIVE have lanes of under a millimetre, which the router drives through."""
    return len(polylines.from_curve(lane.central_curve)) == 1 and (lane.length or 1.0) < 0.01


def _shape(id_: str, source: MapSource) -> _Shape | None:
    lane = source.lanes[id_]
    centre = polylines.from_curve(lane.central_curve)
    left, right = (
        polylines.from_curve(boundary.curve if boundary else None)
        for boundary in (lane.left_boundary, lane.right_boundary)
    )
    if len(centre) < 2:
        if is_point(lane):
            source.remarks.add(HdMapRemark.NO_LENGTH, id_)
        elif lane.type == _LaneType.CITY_DRIVING:
            source.remarks.add(HdMapRemark.NO_CENTRE, id_, at=next(iter((*left, *right)), None))
        else:
            source.remarks.add(HdMapRemark.NO_CENTRE_NO_CARS, id_)
        return None
    if min(len(left), len(right)) < 2:
        source.remarks.add(HdMapRemark.NO_BOUNDARIES, id_, width=_DEFAULT_WIDTH)
        ahead = np.gradient(centre, axis=0)
        headings = np.arctan2(ahead[:, 1], ahead[:, 0])
        leftward = np.column_stack([-np.sin(headings), np.cos(headings)]) * _DEFAULT_WIDTH / 2
        return _Shape(centre, centre + leftward, centre - leftward)
    return _Shape(centre, *polylines.pair_up(_along(left, centre), _along(right, centre)))


def _along(side: Floats, centre: Floats) -> Floats:
    """The side in driving order: some exporters store a shared boundary once, in one direction."""
    ends = centre[[0, -1]]
    forward, backward = (np.hypot(*(side[at] - ends).T).sum() for at in ([0, -1], [-1, 0]))
    return side[::-1] if backward < forward / 2 else side


def _lane(id_: str, source: MapSource, shapes: Mapping[str, _Shape]) -> HdLane:
    lane, shape = source.lanes[id_], shapes[id_]
    road = source.road_of_lane.get(id_)
    use = _USES.get(lane.type, "unknown")
    if use == "urban" and road and road.type == hdmap_pb.Road.Type.HIGHWAY:
        use = "highway"
    users = _users(id_, use, source)
    is_two_way = lane.direction == hdmap_pb.Lane.LaneDirection.BIDIRECTION
    if is_two_way and "car" in users:
        source.remarks.add(HdMapRemark.TWO_WAY, id_)
    drawn = polylines.length(shape.centre)
    stated = routing.stated_length(lane) or drawn
    is_cut_short = "car" in users and stated < drawn - _LENGTH_TOLERANCE
    if is_cut_short:
        source.remarks.add(HdMapRemark.STATED_SHORTER, id_)
    return HdLane(
        centre=shape.centre,
        stated_length=stated,
        routable_share=stated / drawn if is_cut_short else 1.0,
        left=shape.left,
        right=shape.right,
        heights=polylines.heights_of(lane.central_curve, (shape.left + shape.right) / 2),
        use=use,
        users=users,
        users_against=users - MOTOR_VEHICLES if is_two_way else frozenset(),
        turn=_TURNS.get(lane.turn) or _turn_of(shape.centre),
        speed_limit=lane.speed_limit if 0 < lane.speed_limit < math.inf else None,
        left_marking=_marking(lane.left_boundary, polylines.length(shape.left)),
        right_marking=_marking(lane.right_boundary, polylines.length(shape.right)),
        left_neighbour=_neighbour(id_, "left", source, shapes),
        right_neighbour=_neighbour(id_, "right", source, shapes),
    )


def _users(id_: str, use: str, source: MapSource) -> frozenset[User]:
    """Cars drive only where Apollo's router would send them."""
    if use == "unknown":
        source.remarks.add(HdMapRemark.UNKNOWN_USE, id_)
        return frozenset()
    if "car" in users_of(use) and routing.is_tight_u_turn(source.lanes[id_]):
        source.remarks.add(HdMapRemark.TIGHT_U_TURN, id_)
        return frozenset()
    return users_of(use)


def _neighbour(
    id_: str, side: Side, source: MapSource, shapes: Mapping[str, _Shape]
) -> Neighbour | None:
    lane, centre = source.lanes[id_], shapes[id_].centre
    for way in ("forward", "reverse"):
        references = getattr(lane, f"{side}_neighbor_{way}_lane_id")
        known = [other.id for other in references if other.id in shapes and other.id != id_]
        if len(known) < len(references):
            source.remarks.add(HdMapRemark.ABSENT_NEIGHBOUR, id_)
        if len(known) > 1:
            source.remarks.add(HdMapRemark.SEVERAL_NEIGHBOURS, id_)
            known.sort(key=lambda other: _mean_gap(centre, shapes[other].centre))
        if known:
            other, facing = known[0], "left" if side == "right" else "right"
            can_change = routing.may_cross(getattr(lane, f"{side}_boundary"))
            is_apart = (can_change and way == "forward") and routing.is_apart(
                centre,
                getattr(lane, f"{side}_sample"),
                shapes[other].centre,
                getattr(source.lanes[other], f"{facing}_sample"),
            )
            return Neighbour(
                lane=other,
                is_same_direction=way == "forward",
                can_change=can_change,
                is_apart=is_apart,
            )
    return None


def _mean_gap(line: Floats, other: Floats) -> float:
    samples = polylines.points_at(line, np.linspace(0, polylines.length(line), 10))
    return float(shapely.distance(shapely.points(samples), shapely.LineString(other)).mean())


def _turn_of(centre: Floats) -> Turn:
    """From the shape, since some maps label every lane as going straight."""
    steps = np.diff(centre, axis=0)
    headings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
    angle = headings[-1] - headings[0]
    if abs(angle) < _TURN_ANGLE:
        return "straight"
    return "left" if angle > 0 else "right"


def _marking(boundary: hdmap_pb.LaneBoundary | None, length: float) -> str:
    """CommonRoad allows one marking, so this is the one that covers most of the boundary.

    But it is dashed only if dashed throughout, as only then does Apollo's router cross it.
    """
    if boundary is None:
        return "unknown"
    if boundary.virtual:
        return "no_marking"
    stretches = boundary.boundary_type
    covered: dict[str, float] = defaultdict(float)
    ends = [*(stretch.s for stretch in stretches[1:]), length]
    for stretch, end in zip(stretches, ends, strict=False):
        lines = [_MARKINGS.get(paint, "unknown") for paint in stretch.types] or ["unknown"]
        is_pair = len(lines) == 2 and set(lines) <= {"solid", "dashed"}
        covered["_".join(lines) if is_pair else lines[0]] += end - stretch.s
    return max(covered, key=lambda line: (line != "dashed", covered[line]), default="unknown")
