"""From the map model to the road that vehicles drive on."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import shapely

from apollo_bridge.mapmodel.model import Control, ElementKind, MapModel, Neighbour
from apollo_bridge.mapmodel.remarks import Link, Remarks
from evita_ros.core.geometry import nearest_on_polyline
from evita_ros.core.junctions import with_junctions
from evita_ros.core.road import RIGHT, ControlKind, Crosswalk, Lane, LanePosition, RoadMap, StopLine
from evita_ros.errors import InputError
from evita_ros.maps.assembly import turn_by
from evita_ros.maps.remarks import MapRemark
from evita_ros.maps.side import side_of

_WIDEST_JOINT = 3.0  # m between a lane's end and its successor's start
_SIGNS: dict[ElementKind, ControlKind] = {"stop_sign": "stop_sign", "yield_sign": "yield_sign"}


def road_of(model: MapModel, name: str, remarks: Remarks) -> RoadMap:
    """Sets apart the lanes that cars use, and keeps only those links that can be driven."""
    for_cars = (one for one, lane in model.lanes.items() if "car" in lane.users)
    ids = dict(sorted(((one, model.ids["lane", one]) for one in for_cars), key=lambda p: p[1]))
    for one, number in ids.items():
        if not np.isfinite([model.lanes[one].left, model.lanes[one].right]).all():
            raise InputError(f"{name}: lanelet {number} has a point that is not finite")
    if not any(np.diff(model.lanes[one].middle, axis=0).any() for one in ids):
        raise InputError(f"{name}: no drivable route: the map has no lanelet for cars")

    lanes = {number: _lane(model, one, ids, remarks) for one, number in ids.items()}
    for one in ids.keys() & model.stops.keys():
        lanes[ids[one]] = replace(lanes[ids[one]], stop_lines=_stop_lines(model, one, lanes))
    declared = {
        model.ids["junction", one]: {model.ids["lane", entry] for entry in junction.entries}
        for one, junction in model.junctions.items()
        if junction.entries
    }
    marked = ({number} for one, number in ids.items() if model.lanes[one].junction is not None)
    outlines = (junction.outline for junction in model.junctions.values())
    lanes = with_junctions(lanes, [*declared.values(), *marked])
    side, side_source = side_of(model.side, lanes.values())
    return RoadMap(
        name=name,
        lanes=lanes,
        other_lanes=_other_lanes(model),
        side=side,
        side_source=side_source,
        allows_turn_on_red=model.allows_turn_on_red and side == RIGHT,
        crosswalks={one.id: one for one in sorted(_crosswalks(model), key=lambda one: one.id)},
        source_ids=model.source_ids,
        light_heads={model.ids[key]: one.heads for key, one in model.controls.items() if one.heads},
        declared_junctions=declared,
        junction_outlines=tuple(outline for outline in outlines if outline is not None),
    )


def _lane(model: MapModel, name: str, ids: Mapping[str, int], remarks: Remarks) -> Lane:
    lane, successors = model.lanes[name], []
    for after in sorted({one for one in lane.successors if one in ids}, key=ids.__getitem__):
        gap = math.dist(lane.middle[-1], model.lanes[after].middle[0])
        if after == name:
            remarks.add(MapRemark.SELF_LINK, name)
        elif gap > _WIDEST_JOINT:
            remarks.add(MapRemark.UNJOINED, Link(name, after), lane.middle[-1], gap=_WIDEST_JOINT)
        else:
            successors.append(ids[after])
    sides = (lane.left_neighbour, lane.right_neighbour)
    alongside = [one for one in sides if one and one.is_same_direction and one.lane in ids]

    def open_to(one: Neighbour | None) -> int | None:
        is_open = one and one in alongside and one.can_change and one.lane != name
        return ids[one.lane] if one and is_open else None

    return Lane(
        id=ids[name],
        left_bound=lane.left,
        right_bound=lane.right,
        heights=lane.heights,
        successors=tuple(successors),
        left=open_to(lane.left_neighbour),
        right=open_to(lane.right_neighbour),
        alongside=tuple(ids[one.lane] for one in alongside),
        apart=tuple(ids[one.lane] for one in alongside if one.is_apart),
        routable_share=lane.routable_share,
        speed_limit=lane.speed_limit,
        has_priority=lane.has_priority,
        turn_on_red=lane.turn_on_red,
        use=lane.use,
        users=lane.users,
        users_against=lane.users_against,
    )


def _other_lanes(model: MapModel) -> dict[int, Lane]:
    """Their links may lead to any lane, as a bus leaves its own."""
    ids = {
        name: model.ids["lane", name]
        for name, lane in model.lanes.items()
        if np.isfinite([lane.left, lane.right]).all() and np.diff(lane.middle, axis=0).any()
    }
    others = (name for name in ids if "car" not in model.lanes[name].users)
    return {ids[name]: _lane(model, name, ids, Remarks()) for name in others}


def _stop_lines(model: MapModel, name: str, lanes: Mapping[int, Lane]) -> tuple[StopLine, ...]:
    """A light overrides the signs beside it."""
    lane, line = lanes[model.ids["lane", name]], model.stop_line(name)[0].line
    s = lane.length if line is None else nearest_on_polyline(lane.centre, *line.mean(axis=0))[0]
    position, controls = (
        LanePosition(lane.id, s),
        sorted(model.stops[name], key=model.ids.__getitem__),
    )
    found = [
        StopLine(
            kind="light",
            id=model.ids[element],
            position=position,
            exits=_exits(model, model.controls[element], lane, lanes),
        )
        for element in controls
        if element[0] == "signal"
    ]
    unlit = [i for i in lane.successors if not any(light.holds(i) for light in found)]
    if unlit or (not found and s < lane.length):
        exits = frozenset(unlit) if found else None
        found += [
            StopLine(kind=_SIGNS[element[0]], id=model.ids[element], position=position, exits=exits)
            for element in controls
            if element[0] in _SIGNS
        ]
    return tuple(found)


def _exits(
    model: MapModel, light: Control, lane: Lane, lanes: Mapping[int, Lane]
) -> frozenset[int] | None:
    """A junction's word for a turn goes before the shape's."""
    if not light.is_arrow:
        return None
    heading = lane.heading_at(lane.length)
    turns = {i: turn_by(lanes[i].heading_at(lanes[i].length) - heading) for i in lane.successors}
    for junction in model.junctions.values():
        turns |= {model.ids["lane", entry]: turn for entry, turn in junction.entries.items()}
    return frozenset(i for i in lane.successors if turns[i] in light.turns)


def _crosswalks(model: MapModel) -> Iterator[Crosswalk]:
    for name, (left, right) in model.crosswalks.items():
        if np.isfinite(ring := np.concatenate([left, right[::-1]])).all():
            yield Crosswalk(
                id=model.ids["crosswalk", name],
                ends=((left + right) / 2)[[0, -1]],
                outline=shapely.make_valid(shapely.Polygon(ring)),
            )
