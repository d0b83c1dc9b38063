"""Crosswalks and junctions, which Apollo draws as polygons."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely

from apollo_bridge.hdmap import polylines
from apollo_bridge.hdmap.model import HdLane
from apollo_bridge.hdmap.remarks import HdMapRemark
from apollo_bridge.hdmap.source import MapSource, text_of
from apollo_bridge.mapmodel.model import Junction
from apollo_bridge.units import Floats


def read_crosswalks(source: MapSource) -> dict[str, tuple[Floats, Floats]]:
    crosswalks = {}
    for id_, crosswalk in source.crosswalks.items():
        area = polylines.area_of(polylines.from_polygon(crosswalk.polygon))
        if area is None:
            source.remarks.add(HdMapRemark.CROSSWALK_WITHOUT_AREA, id_)
        else:
            crosswalks[id_] = polylines.sides_of(area)
    return crosswalks


def in_junctions(source: MapSource, lanes: Mapping[str, HdLane]) -> dict[str, HdLane]:
    """The lanes, each with its junction."""
    inside, found = _lanes_mostly_inside(source, lanes), {}
    for id_, lane in lanes.items():
        road = source.road_of_lane.get(id_)
        stated = text_of(source.lanes[id_].junction_id) or text_of(
            road.junction_id if road else None
        )
        found[id_] = replace(
            lane, junction=stated if stated in source.junctions else inside.get(id_)
        )
    return found


def read_junctions(
    source: MapSource, lanes: Mapping[str, HdLane], crosswalks: Mapping[str, tuple[Floats, Floats]]
) -> dict[str, Junction]:
    centres = defaultdict(list)
    for lane in lanes.values():
        centres[lane.junction].append(lane.centre)
    crosswalk_ids = list(crosswalks)
    crosswalk_tree = shapely.STRtree(
        [shapely.Polygon(np.vstack([right, left[::-1]])) for left, right in crosswalks.values()]
    )
    junctions = {}
    for id_, junction in source.junctions.items():
        if id_ not in centres:
            source.remarks.add(HdMapRemark.EMPTY_JUNCTION, id_)
            continue
        paths = shapely.MultiLineString(centres[id_])
        crossed = sorted(crosswalk_tree.query(paths, predicate="intersects"))
        area = polylines.area_of(polylines.from_polygon(junction.polygon))
        junctions[id_] = Junction(
            entries={},  # they follow from the links
            crosswalks=tuple(crosswalk_ids[i] for i in crossed),
            outline=None if area is None else shapely.get_coordinates(area.exterior),
        )
    return junctions


def _lanes_mostly_inside(source: MapSource, lanes: Mapping[str, HdLane]) -> dict[str, str]:
    """An overlap alone is not enough: a lane that only leads up to a junction can have one."""
    junction_of_lane = {}
    for id_, junction in source.junctions.items():
        area = polylines.area_of(polylines.from_polygon(junction.polygon))
        for lane, _ in source.overlapped_lanes["junction", id_]:
            if area is not None and lane in lanes:
                centre = shapely.LineString(lanes[lane].centre)
                if centre.intersection(area).length > centre.length / 2:
                    junction_of_lane[lane] = id_
    return junction_of_lane
