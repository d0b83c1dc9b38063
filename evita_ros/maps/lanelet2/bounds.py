"""A lanelet's two bounds: joined from their ways, set in the traffic's direction, and paired."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats, arc_lengths, nearest_on_polyline
from evita_ros.maps.lanelet2.elements import Relation, Way

_SHORTEST = 0.01  # m
_CLOSEST = 0.01  # m between two points of a paired bound
_MIRRORED = {
    "solid_dashed": "dashed_solid",
    "dashed_solid": "solid_dashed",
    "lane_change:left": "lane_change:right",
    "lane_change:right": "lane_change:left",
}


class Bounds(NamedTuple):
    """Each way, and whether it runs against the traffic."""

    left: Way
    is_left_reversed: bool
    right: Way
    is_right_reversed: bool

    def ways(self) -> tuple[Way, Way]:
        left = self.left.reversed() if self.is_left_reversed else self.left
        return left, self.right.reversed() if self.is_right_reversed else self.right


def is_pieced(lanelet: Relation) -> bool:
    """Lanelet2 wants one way for a bound, but the maps of inD, rounD and INTERACTION have more."""
    return any(len(lanelet.ways.get(side, ())) > 1 for side in ("left", "right"))


def bounds_of(lanelet: Relation) -> Bounds | None:
    """A way's direction in the file means nothing: the left bound is the one on the left."""
    left, right = (_joined(lanelet.ways.get(side, ())) for side in ("left", "right"))
    if left is None or right is None or left.id == right.id:
        return None
    if min(arc_lengths(way.points)[-1] for way in (left, right)) < _SHORTEST:
        return None
    return Bounds(left, _offset(right, left) > 0, right, _offset(left, right) < 0)


def _joined(ways: Sequence[Way]) -> Way | None:
    """The same ways give the same line in any order. It has the tags that they have in common."""
    waiting = sorted(dict.fromkeys(ways), key=lambda way: way.id)
    if len(waiting) < 2:
        return next(iter(waiting), None)
    name, chain = "+".join(way.id for way in waiting), [waiting.pop(0)]
    while waiting:
        first, last = chain[0].nodes[0], chain[-1].nodes[-1]
        way = next((w for w in waiting if {first, last} & {w.nodes[0], w.nodes[-1]}), None)
        if way is None:
            return None
        waiting.remove(way)
        if last in (way.nodes[0], way.nodes[-1]):
            chain.append(way if way.nodes[0] == last else _turned(way))
        else:
            chain.insert(0, way if way.nodes[-1] == first else _turned(way))
    head, *rest = chain
    return Way(
        name,
        head.nodes + tuple(node for way in rest for node in way.nodes[1:]),
        np.concatenate([head.points, *(way.points[1:] for way in rest)]),
        np.concatenate([head.heights, *(way.heights[1:] for way in rest)]),
        {k: v for k, v in head.tags.items() if all(way.tags.get(k) == v for way in rest)},
    )


def _turned(way: Way) -> Way:
    tags = {_MIRRORED.get(k, k): _MIRRORED.get(v, v) for k, v in way.tags.items()}
    return Way(way.id, way.nodes[::-1], way.points[::-1], way.heights[::-1], tags)


def _offset(way: Way, other: Way) -> float:
    """How far the middle of `way` lies to the left of `other`."""
    points = way.points
    middle = points[len(points) // 2] if len(points) > 2 else points.mean(axis=0)
    return nearest_on_polyline(other.points.copy(), *middle)[2]


def paired(left: Way, right: Way) -> tuple[Floats, Floats, Floats]:
    """Each bound with a point across from each of the other's, and the heights between them.

    Two such points lie at the same share of their bounds' lengths.
    """
    distances = [arc_lengths(way.points) for way in (left, right)]
    shares = [along / along[-1] for along in distances]
    marks = np.unique(np.concatenate(shares))
    longest = max(along[-1] for along in distances)
    inner = marks[1:-1][(np.diff(marks)[:-1] * longest > _CLOSEST)]
    marks = np.concatenate([[0.0], inner[(1 - inner) * longest > _CLOSEST], [1.0]])
    first, second = (
        np.column_stack([np.interp(marks, share, axis) for axis in (*way.points.T, way.heights)])
        for way, share in zip((left, right), shares, strict=True)
    )
    return first[:, :2], second[:, :2], (first[:, 2] + second[:, 2]) / 2
