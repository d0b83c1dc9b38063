"""The side of the road to which traffic keeps: as set, as the file says, or as its lanes show."""

import functools
import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from apollo_bridge.mapmodel.model import Side
from evita_ros.core.geometry import nearest_on_polyline
from evita_ros.core.lazy import shapely
from evita_ros.core.road import LEFT, RIGHT, Lane, RoadMap, SideSource

_SIDES: dict[Side, int] = {"left": LEFT, "right": RIGHT}
_PROBES = (0.25, 0.5, 0.75)  # of a lane's length
_NEAREST = 1.5  # m between centre lines; closer ones are one lane, used in both directions
_FURTHEST = 20.0  # m; spans a central reservation
_OPPOSING = -0.95  # the cosine of the angle between two lanes
_CLEAR = 2.0  # times the evidence for the other side
_LEAST_SHARE = 0.05  # of all lanes' length; one slip road beside a motorway shows nothing


def side_name(road: RoadMap) -> Side:
    return "left" if road.side == LEFT else "right"


def side_of(stated: Side | None, lanes: Collection[Lane]) -> tuple[int, SideSource]:
    """`stated` is the file's word. Where nothing tells, as on a one-way road, it is the right."""
    if stated:
        return _SIDES[stated], "file"
    shown = _shown_by([lane for lane in lanes if not lane.is_in_junction])
    return (shown, "lanes") if shown else (RIGHT, "default")


def _shown_by(lanes: list[Lane]) -> int | None:
    """Traffic keeps to the side away from the nearest oncoming lane. Near ones count most."""
    probes = [(lane, share * lane.length) for lane in lanes for share in _PROBES]
    if not probes:
        return None
    points = np.array([lane.point_at(s) for lane, s in probes])
    headings = np.array([lane.heading_at(s) for lane, s in probes])
    across = _FURTHEST * np.column_stack([-np.sin(headings), np.cos(headings)])
    rays = shapely.linestrings(np.stack([points - across, points + across], axis=1))
    index = shapely.STRtree([shapely.LineString(lane.centre) for lane in lanes])
    nearest: dict[int, float] = {}
    for i, k in index.query(rays, predicate="intersects").T.tolist():
        _, heading, offset = nearest_on_polyline(lanes[k].centre, *points[i])
        is_nearer = _NEAREST < abs(offset) < abs(nearest.get(i, math.inf))
        if is_nearer and math.cos(heading - headings[i]) < _OPPOSING:
            nearest[i] = offset  # if we lie to its left, it lies to ours
    votes = dict.fromkeys((LEFT, RIGHT), 0.0)
    for i, offset in nearest.items():
        votes[RIGHT if offset > 0 else LEFT] += probes[i][0].length / offset**2
    seen = sum(probes[i][0].length for i in nearest)
    if seen < _LEAST_SHARE * sum(lane.length for lane, _ in probes):
        return None
    return next((side for side in votes if votes[side] > _CLEAR * votes[-side]), None)


def with_side(road: RoadMap, side: Side | None) -> RoadMap:
    """As the setting `traffic_side` asks. The lanes keep their directions."""
    return road if side in (None, side_name(road)) else _on_the_other_side(road)


@functools.lru_cache(maxsize=8)  # all that is worked out for a map is kept by its identity
def _on_the_other_side(road: RoadMap) -> RoadMap:
    return replace(road, side=-road.side, side_source="setting")
