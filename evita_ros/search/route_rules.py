"""Routes that the lanes' links allow, but that make no fair task."""

import functools
import itertools

from evita_ros.core.road import RoadMap
from evita_ros.core.routes import Route


def meet_head_on(road: RoadMap, route: Route, other: Route) -> bool:
    """Whether they take one two-way lane in opposite directions, where neither can pass."""
    reverses = _reverses(road)
    return bool(reverses) and not set(map(reverses.get, route.lanes)).isdisjoint(other.lanes)


@functools.lru_cache(maxsize=8)
def _reverses(road: RoadMap) -> dict[int, int]:
    """By their bounds, as a map may itself draw the two directions one on the other."""
    lanes = road.lanes.values()
    by_bounds = {(one.left_bound.tobytes(), one.right_bound.tobytes()): one.id for one in lanes}
    turned = {one.id: (one.right_bound[::-1], one.left_bound[::-1]) for one in lanes}
    found = {i: by_bounds.get((a.tobytes(), b.tobytes())) for i, (a, b) in turned.items()}
    return {i: reverse for i, reverse in found.items() if reverse is not None}


def changes_across_a_gap(road: RoadMap, route: Route) -> bool:
    """Apollo's router plans such a change, and its planning then refuses it."""
    return any(
        not set(road.lanes[lane].apart).isdisjoint(following.lanes)
        for leg, following in itertools.pairwise(route.legs)
        for lane in leg.lanes
    )
