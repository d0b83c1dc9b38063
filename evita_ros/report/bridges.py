"""A map's bridges, each as one deck with its lanes and shoulders."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from evita_ros.core.bridges import Deck, decks_of
from evita_ros.core.levels import HEADROOM
from evita_ros.core.road import Lane, RoadMap

_BESIDE = 12.0  # m; stretches that are so near, and at one height, belong to one bridge
_SEAM = 0.5  # m between two stretches, which is closed


class Bridge(NamedTuple):
    """It covers whatever is lower than `underside`. Each of its `outlines` is a ring."""

    underside: float
    outlines: list[shapely.LinearRing]
    decks: list[Deck]


def bridges_of(road: RoadMap, lanes: Sequence[Lane]) -> list[Bridge]:
    """Of these lanes, the lowest first."""
    kept, together = set(lanes), list[list[tuple[Deck, shapely.Geometry]]]()
    for deck in (one for one in decks_of(road) if one.lane in kept):
        area = shapely.make_valid(shapely.Polygon([*deck.left, *deck.right[::-1]]))
        alike = (its for its in together if deck.underside - its[0][0].underside < HEADROOM / 2)
        near = (its for its in alike if any(area.distance(other) < _BESIDE for _, other in its))
        if (its := next(near, None)) is None:
            together.append(its := [])
        its.append((deck, area))
    shoulders = [lane for lane in lanes if lane.id not in road.lanes and lane.heights is not None]
    return [_bridge(its, shoulders) for its in together]


def _bridge(parts: Sequence[tuple[Deck, shapely.Geometry]], shoulders: Sequence[Lane]) -> Bridge:
    decks, areas = [deck for deck, _ in parts], [area for _, area in parts]
    underside = decks[0].underside
    # As wide as the shoulders, but no longer than the lanes.
    reach = shapely.union_all(
        [shapely.LineString(deck.left).buffer(_BESIDE, cap_style="flat") for deck in decks]
    )
    areas += _beside(shoulders, reach, underside)
    whole = shapely.union_all([area.buffer(_SEAM, join_style="mitre") for area in areas])
    polygons = shapely.get_parts(whole.buffer(-_SEAM / 2, join_style="mitre"))
    return Bridge(underside, [one.exterior for one in polygons if not one.is_empty], decks)


def _beside(
    shoulders: Sequence[Lane], reach: shapely.Geometry, underside: float
) -> Iterator[shapely.Geometry]:
    for lane in (one for one in shoulders if reach.intersects(one.outline)):
        spots = lane.spots()
        heights = spots[shapely.contains_xy(reach, spots[:, 0], spots[:, 1]), 2]
        if len(heights) and 0 < np.median(heights) - underside < HEADROOM:
            yield reach.intersection(lane.outline)
