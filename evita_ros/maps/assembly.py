"""From the lanes and controls that a reader found to the whole map model."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from apollo_bridge.mapmodel.model import (
    Control,
    ElementId,
    Junction,
    Lane,
    MapModel,
    Neighbour,
    Side,
    Stop,
    Turn,
)
from apollo_bridge.mapmodel.remarks import Link, RemarkCode, Remarks
from evita_ros.core.geometry import Floats, arc_lengths, nearest_on_polyline, thinned, wrap_angle
from evita_ros.maps.remarks import MapRemark
from evita_ros.maps.two_way import is_reverse, with_reverse_lanes

_TURN = 0.6  # rad
_DECIMALS = 4


class LooseEnd(RemarkCode):
    ABSENT_LANE = "defect", "links to absent lanes were dropped"
    STOP_ON_ABSENT_LANE = "loss", "lights and signs that hold an absent lane"


def turn_by(angle: float) -> Turn:
    angle = wrap_angle(angle)
    return "left" if angle > _TURN else "right" if angle < -_TURN else "straight"


def turn_between(lane: Lane, after: Lane) -> Turn:
    return turn_by(_last_heading(after) - _last_heading(lane))


def _last_heading(lane: Lane) -> float:
    (x0, y0), (x1, y1) = thinned(lane.middle, 0.3)[-2:]
    return math.atan2(y1 - y0, x1 - x0)


def stop_at(name: str, lane: Lane, point: Floats) -> Stop:
    """With a line across the lane, where it comes nearest to `point`."""
    s, distances = nearest_on_polyline(lane.middle, *point)[0], arc_lengths(lane.middle)
    ends = [[np.interp(s, distances, axis) for axis in side.T] for side in (lane.left, lane.right)]
    return Stop(name, s, np.array(ends))


def assembled(
    lanes: Mapping[str, Lane],
    remarks: Remarks,
    *,
    controls: Mapping[ElementId, Control] | None = None,
    crosswalks: Mapping[str, tuple[Floats, Floats]] | None = None,
    projection: str = "",
    side: Side | None = None,
    numbered_last: Collection[ElementId] = (),
) -> MapModel:
    """Numbers the elements, finds the ways into junctions, and rounds to a tenth of a millimetre.

    A two-way lane gets its reverse, which links and stops may name by `reverse_name`. What names
    an absent lane is dropped and remarked.
    Stored scenarios name elements by number, so those that 0.1.0 did not read are `numbered_last`.
    """
    lanes = _without_loose_ends(with_reverse_lanes(lanes), remarks)
    controls = {key: _on_lanes(key, one, lanes, remarks) for key, one in (controls or {}).items()}
    crosswalks, junctions = crosswalks or {}, _junctions(lanes)
    elements: list[ElementId] = [("lane", name) for name in lanes]
    elements += [("crosswalk", name) for name in crosswalks]
    elements += controls
    elements += [("junction", name) for name in junctions]
    last = {*numbered_last, *(("lane", name) for name in lanes if is_reverse(name))}
    ids = _numbered([one for one in elements if one not in last], {})
    ids = _numbered([one for one in elements if one in last], ids)
    model = MapModel(
        lanes={
            name: replace(lane, speed_limit=_round(lane.speed_limit or 0) or None)
            for name, lane in lanes.items()
        },
        ids=ids,
        source_ids={number: name for (_, name), number in ids.items() if name != str(number)},
        controls=controls,
        crosswalks=crosswalks,
        junctions=junctions,
        projection=projection,
        side=side,
    )
    return rounded(with_one_line_a_lane(model, remarks), _round)


def _without_loose_ends(lanes: Mapping[str, Lane], remarks: Remarks) -> dict[str, Lane]:
    def present(one: Neighbour | None) -> Neighbour | None:
        return one if one and one.lane in lanes else None

    kept = {}
    for name, lane in lanes.items():
        beside = (one.lane for one in (lane.left_neighbour, lane.right_neighbour) if one)
        for other in (*lane.successors, *beside):
            if other not in lanes:
                remarks.add(LooseEnd.ABSENT_LANE, Link(name, other))
        kept[name] = replace(
            lane,
            successors=tuple(after for after in lane.successors if after in lanes),
            left_neighbour=present(lane.left_neighbour),
            right_neighbour=present(lane.right_neighbour),
        )
    return kept


def _on_lanes(
    element: ElementId, control: Control, lanes: Mapping[str, Lane], remarks: Remarks
) -> Control:
    stops = tuple(stop for stop in control.stops if stop.lane in lanes)
    if len(stops) < len(control.stops):
        remarks.add(LooseEnd.STOP_ON_ABSENT_LANE, element[1], at=control.position[:2])
    return replace(control, stops=stops)


def _round(value: float) -> float:
    return round(float(value), _DECIMALS) + 0.0  # which is never -0.0


def _junctions(lanes: Mapping[str, Lane]) -> dict[str, Junction]:
    entries: dict[str, dict[str, Turn]] = {
        one.junction: {} for one in lanes.values() if one.junction
    }
    for lane in (one for one in lanes.values() if "car" in one.users):
        for name in (name for name in lane.successors if "car" in lanes[name].users):
            if (after := lanes[name]).junction and after.junction != lane.junction:
                entries[after.junction][name] = turn_between(lane, after)
    return {name: Junction(entries=ways) for name, ways in entries.items()}


def _numbered(elements: list[ElementId], earlier: Mapping[ElementId, int]) -> dict[ElementId, int]:
    """An element keeps its id where that is a positive number, and no earlier one has it."""
    kept = {number: element for element, number in earlier.items()}
    for element in elements:
        if re.fullmatch(r"[1-9][0-9]{0,8}", element[1]):
            kept.setdefault(int(element[1]), element)
    free = (number for number in itertools.count(1) if number not in kept)
    own = {element: number for number, element in kept.items()}
    return {element: own.get(element) or next(free) for element in (*earlier, *elements)}


def with_one_line_a_lane(model: MapModel, remarks: Remarks) -> MapModel:
    stops = defaultdict(list)
    for name in (name for name in model.lanes if name in model.stops):
        _, controls = model.stop_line(name)
        for lost in (element for element in model.stops[name] if element not in controls):
            remarks.add(MapRemark.SEVERAL_STOP_LINES, lost[1], model.controls[lost].position[:2])
        for element in controls:
            stops[element].append(model.stops[name][element])
    kept = {key: replace(one, stops=tuple(stops[key])) for key, one in model.controls.items()}
    return replace(model, controls=kept)


def rounded(model: MapModel, rounding: Callable[[float], float]) -> MapModel:
    """Stored campaigns read their map again, so a format's rounding must never change."""

    def points(exact: Floats) -> Floats:
        return np.array([*map(rounding, exact.ravel().tolist())]).reshape(exact.shape)

    def control(one: Control) -> Control:
        stops = (at if at.line is None else replace(at, line=points(at.line)) for at in one.stops)
        return replace(one, position=points(one.position), stops=tuple(stops))

    return replace(
        model,
        lanes={
            name: replace(
                lane,
                left=points(lane.left),
                right=points(lane.right),
                heights=None if lane.heights is None else points(lane.heights),
            )
            for name, lane in model.lanes.items()
        },
        controls={element: control(one) for element, one in model.controls.items()},
        crosswalks={name: (points(a), points(b)) for name, (a, b) in model.crosswalks.items()},
    )
