"""Who may drive where, and how fast, as the Lanelet2 library judges it."""

import functools
import itertools
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from lanelet2 import core, routing, traffic_rules

from apollo_bridge.mapmodel.model import Neighbour
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import arc_lengths, nearest_on_polyline
from evita_ros.maps.lanelet2.elements import Lanelet2Remark, OsmFile, Relation, Way

_SHORTEST = 0.01  # m


class Bounds(NamedTuple):
    """Each way, and whether it runs against the traffic."""

    left: Way
    is_left_reversed: bool
    right: Way
    is_right_reversed: bool

    def ways(self) -> tuple[Way, Way]:
        left = self.left.reversed() if self.is_left_reversed else self.left
        return left, self.right.reversed() if self.is_right_reversed else self.right


def bounds_of(lanelet: Relation) -> Bounds | None:
    """A way's direction in the file means nothing: the left bound is the one on the left."""
    if any(len(lanelet.ways.get(side, ())) != 1 for side in ("left", "right")):
        return None
    left, right = lanelet.ways["left"][0], lanelet.ways["right"][0]
    if left is right or min(arc_lengths(way.points)[-1] for way in (left, right)) < _SHORTEST:
        return None
    return Bounds(left, _offset(right, left) > 0, right, _offset(left, right) < 0)


def _offset(way: Way, other: Way) -> float:
    """How far the middle of `way` lies to the left of `other`."""
    points = way.points
    middle = points[len(points) // 2] if len(points) > 2 else points.mean(axis=0)
    return nearest_on_polyline(other.points.copy(), *middle)[2]


class Network:
    """The lanelets that cars may use, each in one direction."""

    def __init__(self, file: OsmFile, bounds: Mapping[str, Bounds], remarks: Remarks) -> None:
        self._file, self._bounds, self._remarks = file, bounds, remarks
        self._rules = traffic_rules.create(
            traffic_rules.Locations.Germany,  # the only ones that the library has
            traffic_rules.Participants.VehicleCar,
        )
        # The library reserves the id 0, and wants each used once.
        self._ids = itertools.count(1)
        self._points: dict[str, Any] = {}
        self._line = functools.cache(self._new_line)
        drawn = {name: self._lanelet(name) for name in bounds}
        drawn = {name: one for name, one in drawn.items() if self._rules.canPass(one)}
        self._names = {lanelet.id: name for name, lanelet in drawn.items()}
        lanelet_map = core.createMapFromLanelets(list(drawn.values()))
        self._graph = routing.RoutingGraph(lanelet_map, self._rules)
        self._driven = self._one_direction(drawn)
        self.lanes = tuple(drawn)

    def _new_line(self, way: Way) -> Any:
        for node, (x, y) in zip(way.nodes, way.points.tolist(), strict=True):
            if node not in self._points:
                self._points[node] = core.Point3d(next(self._ids), x, y, 0.0)
        points = [self._points[node] for node in way.nodes]
        return core.LineString3d(next(self._ids), points, core.AttributeMap(dict(way.tags)))

    def _lanelet(self, name: str) -> Any:
        relation, bounds = self._file.lanelets[name], self._bounds[name]
        left, right = self._line(bounds.left), self._line(bounds.right)
        lanelet = core.Lanelet(
            next(self._ids),
            left.invert() if bounds.is_left_reversed else left,
            right.invert() if bounds.is_right_reversed else right,
            core.AttributeMap(dict(relation.tags)),
        )
        for rule in map(self._file.rules.get, relation.relations.get("regulatory_element", ())):
            if rule and rule.subtype == "speed_limit" and rule.tags.get("dynamic") != "yes":
                signs = [way.tags.get("subtype", "") for way in rule.ways.get("refers", ())]
                value = rule.tags.get("sign_type") or next(iter(signs), "") or "none"
                limit = core.SpeedLimit(
                    next(self._ids), core.AttributeMap(), core.TrafficSignsWithType([], value)
                )
                lanelet.addRegulatoryElement(limit)
        return lanelet

    def _one_direction(self, drawn: Mapping[str, Any]) -> dict[str, Any]:
        """Vehicles cannot pass in one lane, so a two-way lanelet goes as the traffic into it."""
        driven = {name: one for name, one in drawn.items() if self._rules.isOneWay(one)}
        waiting = deque(driven.values())
        two_way = [name for name in drawn if name not in driven]
        for name in two_way:
            self._remarks.add(Lanelet2Remark.TWO_WAY, name)
        for seed in (None, *two_way):
            if seed is not None and seed not in driven:
                waiting.append(driven.setdefault(seed, drawn[seed]))
            while waiting:
                lanelet = waiting.popleft()
                for other in (*self._graph.following(lanelet), *self._graph.previous(lanelet)):
                    if (name := self._names[other.id]) not in driven:
                        waiting.append(driven.setdefault(name, other))
        return driven

    def _name(self, lanelet: Any) -> str | None:
        """None for the direction that is not driven."""
        name = self._names[lanelet.id]
        return name if lanelet.inverted() == self._driven[name].inverted() else None

    def ways(self, name: str) -> tuple[Way, Way]:
        left, right = self._bounds[name].ways()
        return (
            (right.reversed(), left.reversed()) if self._driven[name].inverted() else (left, right)
        )

    def successors(self, name: str) -> tuple[str, ...]:
        following = map(self._name, self._graph.following(self._driven[name]))
        return tuple(sorted(after for after in following if after is not None))

    def neighbour(self, name: str, side: str) -> Neighbour | None:
        lanelet = self._driven[name]
        open_to = getattr(self._graph, side)(lanelet)
        other = open_to or getattr(self._graph, f"adjacent{side.title()}")(lanelet)
        if other is None or (neighbour := self._name(other)) is None:
            return None
        return Neighbour(lane=neighbour, can_change=open_to is not None)

    def speed_limit(self, name: str) -> float | None:
        try:
            limit = self._rules.speedLimit(self._driven[name])
            speed = float(limit.speedLimitMPS)
        except RuntimeError:
            speed = 0.0
        if not 0 < speed < 1000:
            self._remarks.add(Lanelet2Remark.UNREADABLE_LIMIT, name)
            return None
        return speed if limit.isMandatory else None
