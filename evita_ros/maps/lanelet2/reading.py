"""A Lanelet2 map, as Autoware and the Lanelet2 library have it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from apollo_bridge.mapmodel.model import Lane, MapModel
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats, arc_lengths
from evita_ros.extras import require
from evita_ros.maps.assembly import assembled
from evita_ros.maps.lanelet2.elements import Lanelet2Remark, Relation, Way, read_osm
from evita_ros.maps.lanelet2.rules import Regulations

_CLOSEST = 0.01  # m between two points of a paired bound


def read_model(path: Path, remarks: Remarks) -> MapModel:
    require("lanelet2", f"{path}, a Lanelet2 map,")
    from evita_ros.maps.lanelet2.network import Network, bounds_of

    file, bounds = read_osm(path, remarks), {}
    for name, lanelet in file.lanelets.items():
        if found := bounds_of(lanelet):
            bounds[name] = found
        else:
            remarks.add(Lanelet2Remark.NO_BOUNDS, name)
    network, lanes, crosswalks = Network(file, bounds, remarks), {}, {}
    for name in network.lanes:
        left, right = _paired(*network.ways(name))
        lanes[name] = Lane(
            left=left,
            right=right,
            successors=network.successors(name),
            left_neighbour=network.neighbour(name, "left"),
            right_neighbour=network.neighbour(name, "right"),
            speed_limit=network.speed_limit(name),
            junction=_junction(file.lanelets[name]),
        )
    for name in (name for name in bounds if name not in lanes):
        if (subtype := file.lanelets[name].subtype) == "crosswalk":
            crosswalks[name] = _paired(*bounds[name].ways())
        else:
            remarks.add(Lanelet2Remark.NOT_FOR_CARS, name, subtype=subtype or "other")
    regulations = Regulations(file, lanes, remarks)
    for name in regulations.with_priority:
        lanes[name] = replace(lanes[name], has_priority=True)
    return assembled(
        lanes,
        remarks,
        controls=regulations.controls,
        crosswalks=crosswalks,
        projection=file.projection,
    )


def _junction(lanelet: Relation) -> str | None:
    """Autoware's tags. Without them, lanes that cross still make a junction."""
    return lanelet.tags.get("intersection_area") or (
        "" if "turn_direction" in lanelet.tags else None
    )


def _paired(left: Way, right: Way) -> tuple[Floats, Floats]:
    """Each bound with a point across from each of the other's, at the same share of its length."""
    distances = [arc_lengths(way.points) for way in (left, right)]
    shares = [along / along[-1] for along in distances]
    marks = np.unique(np.concatenate(shares))
    longest = max(along[-1] for along in distances)
    inner = marks[1:-1][(np.diff(marks)[:-1] * longest > _CLOSEST)]
    marks = np.concatenate([[0.0], inner[(1 - inner) * longest > _CLOSEST], [1.0]])
    first, second = (
        np.column_stack([np.interp(marks, share, axis) for axis in way.points.T])
        for way, share in zip((left, right), shares, strict=True)
    )
    return first, second
