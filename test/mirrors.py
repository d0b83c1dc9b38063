"""A map's mirror image in the x axis, whose elements keep their ids."""

import functools
from dataclasses import replace

from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.reading import read_model
from evita_ros.maps.road import road_of

OTHER = {"left": "right", "right": "left", "straight": "straight"}


def _flipped(points):
    return None if points is None else points * (1, -1)


def _lane(lane):
    return replace(
        lane,
        left=_flipped(lane.right),
        right=_flipped(lane.left),
        left_neighbour=lane.right_neighbour,
        right_neighbour=lane.left_neighbour,
    )


def _control(control):
    return replace(
        control,
        position=_flipped(control.position),
        stops=tuple(replace(stop, line=_flipped(stop.line)) for stop in control.stops),
        turns=frozenset(map(OTHER.get, control.turns)),
    )


def _junction(junction):
    entries = {lane: OTHER[turn] for lane, turn in junction.entries.items()}
    return replace(junction, entries=entries, outline=_flipped(junction.outline))


@functools.cache
def road_and_mirror(path):
    """The mirror's file names no side, unless its lanes could not show one."""
    model = read_model(path, Remarks())
    road = road_of(model, "map", Remarks())
    mirror = replace(
        model,
        lanes={name: _lane(lane) for name, lane in model.lanes.items()},
        controls={name: _control(one) for name, one in model.controls.items()},
        crosswalks={
            name: tuple(map(_flipped, two[::-1])) for name, two in model.crosswalks.items()
        },
        junctions={name: _junction(one) for name, one in model.junctions.items()},
        side=None if road.side_source == "lanes" else OTHER[model.side or "right"],
    )
    return road, road_of(mirror, "map", Remarks())
