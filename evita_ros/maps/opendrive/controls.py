"""Where the lights, stop signs and yield signs of an OpenDRIVE map hold the traffic."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import shapely

from apollo_bridge.mapmodel.model import Control, ElementId, Lane, MapModel, Stop
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.assembly import stop_at, turn_between
from evita_ros.maps.opendrive.lanes import Road, Stretch
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from evita_ros.maps.opendrive.signs import LINE_REACH, Sign
from evita_ros.maps.two_way import reverse_name, reversed_lane

_FORK = 0.1  # m
_REPEAT_REACH = 50.0  # m within which a light that holds no lane repeats one that does


def controls_of(
    roads: Iterable[Road], lanes: Mapping[str, Lane], remarks: Remarks
) -> tuple[dict[ElementId, Control], set[ElementId]]:
    """The controls, and those of them that 0.1.0 read, whose numbers stored scenarios rely on."""
    controls: dict[ElementId, Control] = {}
    stops: dict[ElementId, dict[str, Stop]] = defaultdict(dict)
    numbered_first = set[ElementId]()
    for road in roads:
        for sign in road.signs:
            if sign.meaning == "unknown":
                _remark_unknown(road, sign, remarks)
            elif sign.meaning in ("signal", "stop_sign", "yield_sign"):
                element: ElementId = sign.meaning, sign.name
                stops[element] |= _stops(road, sign)
                if not sign.is_reference or element not in controls:
                    position = road.point(sign.s, sign.t)
                    controls[element] = Control(position=position, stops=(), turns=sign.turns)
                if sign.was_known and any(_held_in_first_release(road, sign)):
                    numbered_first.add(element)
    working = [control.position for element, control in controls.items() if stops[element]]
    for element, control in controls.items():
        if not stops[element]:
            is_repeat = any(math.dist(control.position, at) < _REPEAT_REACH for at in working)
            code = OpenDriveRemark.REPEATED_CONTROL if is_repeat else OpenDriveRemark.IDLE_CONTROL
            remarks.add(code, element[1], control.position)
    kept = {
        element: _with_stops(control, _abreast([*stops[element].values()], lanes), lanes)
        for element, control in controls.items()
        if stops[element] or element in numbered_first
    }
    return _sharing_lines(kept), numbered_first


def _sharing_lines(controls: dict[ElementId, Control]) -> dict[ElementId, Control]:
    """A light, its repeater and the sign for when it is dark stand apart, but have one line."""
    placed = MapModel(lanes={}, ids={}, controls=controls)

    def shared(stop: Stop) -> Stop:
        main, _ = placed.stop_line(stop.lane)
        return main if abs(main.distance - stop.distance) < LINE_REACH else stop

    return {key: replace(one, stops=tuple(map(shared, one.stops))) for key, one in controls.items()}


def _remark_unknown(road: Road, sign: Sign, remarks: Remarks) -> None:
    if any("car" in one.lane.users for one, _ in _held(road, sign)):
        at = road.point(sign.s, 0.0)
        remarks.add(OpenDriveRemark.UNKNOWN_SIGNAL, sign.name, at, type=sign.code)


def _abreast(stops: list[Stop], lanes: Mapping[str, Lane]) -> tuple[Stop, ...]:
    """The ways out of one lane overlap at first, so they all stop at the nearest of their lines."""
    starts = {stop: lanes[stop.lane].middle[0] for stop in stops if stop.lane in lanes}

    def moved(stop: Stop) -> Stop:
        if stop not in starts or not lanes[stop.lane].junction:
            return stop
        fork = (one for one, start in starts.items() if math.dist(start, starts[stop]) < _FORK)
        first = min(fork, key=lambda one: one.distance)
        if first.line is None or stop.distance - first.distance < _FORK:
            return stop
        return stop_at(stop.lane, lanes[stop.lane], first.line.mean(axis=0))

    return tuple(map(moved, stops))


def _with_stops(control: Control, stops: tuple[Stop, ...], lanes: Mapping[str, Lane]) -> Control:
    """An arrow picks among the ways on. Where its lanes have no such way, it holds them whole."""
    held = (lanes[stop.lane] for stop in stops if stop.lane in lanes)
    ways = {
        turn_between(lane, lanes[after])
        for lane in (held if control.turns else ())
        for after in lane.successors
        if not lane.junction
    }
    return replace(
        control, stops=stops, turns=control.turns if control.turns & ways else frozenset()
    )


def _ways(stretch: Stretch) -> tuple[bool, ...]:
    """For each way in which vehicles travel it, whether that is forward."""
    if stretch.is_two_way:
        return stretch.is_forward, not stretch.is_forward
    return (stretch.is_forward,) if stretch.lane.users - {"pedestrian"} else ()


def _held(road: Road, sign: Sign) -> Iterator[tuple[Stretch, bool]]:
    for one in road.stretches:
        for is_forward in _ways(one):
            is_faced = sign.faces(is_forward) or not one.is_two_way
            if is_faced and _stops_on(road, sign, one, is_forward):
                yield one, is_forward


def _held_in_first_release(road: Road, sign: Sign) -> Iterator[Stretch]:
    """It knew no travelDir, and asked both a signal's orientation and its validity."""
    for one in (one for one in road.stretches if one.is_numbered_first):
        if sign.faces(one.was_forward) and _stops_on(road, sign, one, one.was_forward):
            yield one


def _stops_on(road: Road, sign: Sign, stretch: Stretch, is_forward: bool) -> bool:
    if not sign.holds(stretch.id, is_forward):
        return False
    return stretch.start <= _line(road, sign, stretch.id, is_forward) <= stretch.end


def _line(road: Road, sign: Sign, i: int, is_forward: bool) -> float:
    """At the painted line, if one is near."""
    lines = (
        line.s
        for line in road.signs
        if line.meaning == "stop_line"
        and line.holds(i, is_forward)
        and abs(line.s - sign.s) < LINE_REACH
    )
    s = min(lines, key=lambda s: abs(s - sign.s), default=sign.s)
    return min(max(s, 0.0), road.line.length)


def _stops(road: Road, sign: Sign) -> dict[str, Stop]:
    stops, seen = {}, set()
    for one, is_forward in _held(road, sign):
        if (one.id, is_forward) not in seen:  # two stretches meet at the line
            seen.add((one.id, is_forward))
            name, lane = one.name, one.lane
            if is_forward != one.is_forward:
                name, lane = reverse_name(name), reversed_lane(lane)
            beside = shapely.Point(road.point(_line(road, sign, one.id, is_forward), 0.0))
            middle = shapely.LineString(one.middle)
            on_lane = middle.interpolate(middle.project(beside))
            stops[name] = stop_at(name, lane, np.array(on_lane.coords[0]))
    return stops
