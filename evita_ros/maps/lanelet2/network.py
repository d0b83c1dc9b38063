"""Who may drive where, and how fast, as the Lanelet2 library judges it."""

import itertools
import re
from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any

from lanelet2 import core, routing, traffic_rules

from apollo_bridge.mapmodel.model import Neighbour, User
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.lanelet2.bounds import Bounds, is_pieced
from evita_ros.maps.lanelet2.elements import Lanelet2Remark, OsmFile, Relation, Way
from evita_ros.maps.two_way import drawn_name, reverse_name

_PARTICIPANTS: dict[User, str] = {
    "car": "vehicle:car",
    "truck": "vehicle:truck",
    "bus": "vehicle:bus",
    "motorcycle": "vehicle:motorcycle",
    "bicycle": "bicycle",
    "pedestrian": "pedestrian",
}
_PLAIN_SIGNS = {"de274": "30", "de274_1": "30", "de310": "50"}  # km/h


class Network:
    """`lanes` has each lanelet but crosswalks, and each second direction that cars may drive."""

    def __init__(self, file: OsmFile, bounds: Mapping[str, Bounds], remarks: Remarks) -> None:
        self._file, self._bounds, self._remarks = file, bounds, remarks
        germany = traffic_rules.Locations.Germany  # the only rules that the library has
        self._rules = {user: traffic_rules.create(germany, p) for user, p in _PARTICIPANTS.items()}
        # The library reserves the id 0, and wants each used once.
        self._ids = itertools.count(1)
        self._points: dict[str, Any] = {}
        self._lines: dict[str, Any] = {}
        drawn = {name: self._lanelet(name) for name in bounds}
        driven = {name: one for name, one in drawn.items() if self._rules["car"].canPass(one)}
        self._names = {lanelet.id: name for name, lanelet in drawn.items()}
        lanelet_map = core.createMapFromLanelets(list(driven.values()))
        self._graph = routing.RoutingGraph(lanelet_map, self._rules["car"])
        self._lanelets = driven | self._first_directions(driven)
        for name in [name for name, one in driven.items() if not self._rules["car"].isOneWay(one)]:
            self._lanelets[reverse_name(name)] = self._lanelets[name].invert()
        self.for_cars = frozenset(self._lanelets)
        for name, lanelet in drawn.items():
            if file.lanelets[name].subtype != "crosswalk":
                self._lanelets.setdefault(name, lanelet)
        self.lanes = tuple(self._lanelets)
        # The graph is for cars. Other lanes join by the same rule: they share points or a line.
        self._starting: dict[tuple[int, int], list[str]] = defaultdict(list)
        self._bounded: dict[tuple[str, int, bool], str] = {}
        for name, one in self._lanelets.items():
            self._starting[one.leftBound[0].id, one.rightBound[0].id].append(name)
            for side, line in (("left", one.leftBound), ("right", one.rightBound)):
                self._bounded[side, line.id, line.inverted()] = name

    def _line(self, way: Way, is_reversed: bool) -> Any:
        if way.id not in self._lines:
            for node, (x, y) in zip(way.nodes, way.points.tolist(), strict=True):
                if node not in self._points:
                    self._points[node] = core.Point3d(next(self._ids), x, y, 0.0)
            points, tags = [self._points[at] for at in way.nodes], core.AttributeMap(dict(way.tags))
            self._lines[way.id] = core.LineString3d(next(self._ids), points, tags)
        return self._lines[way.id].invert() if is_reversed else self._lines[way.id]

    def _lanelet(self, name: str) -> Any:
        relation, bounds = self._file.lanelets[name], self._bounds[name]
        left = self._line(bounds.left, bounds.is_left_reversed)
        right = self._line(bounds.right, bounds.is_right_reversed)
        tags = dict(relation.tags)
        for rule in map(self._file.rules.get, relation.relations.get("regulatory_element", ())):
            if rule and rule.subtype == "speed_limit" and rule.tags.get("dynamic") != "yes":
                # As a tag, since the library's Python can make no rule of this kind.
                tags = {key: tag for key, tag in tags.items() if not key.startswith("speed_limit")}
                tags["speed_limit"] = _limit_of(rule)
                break
        return core.Lanelet(next(self._ids), left, right, core.AttributeMap(tags))

    def _first_directions(self, driven: Mapping[str, Any]) -> dict[str, Any]:
        """A two-way lanelet's number goes to the direction of the traffic into it.

        Stored scenarios count on that, so the lanelets that 0.1.0 did not read have no say.
        """
        whole = {k: one for k, one in driven.items() if not is_pieced(self._file.lanelets[k])}
        first = {name: one for name, one in whole.items() if self._rules["car"].isOneWay(one)}
        waiting = deque(first.values())
        for seed in (None, *whole):
            if seed is not None and seed not in first:
                waiting.append(first.setdefault(seed, whole[seed]))
            while waiting:
                lanelet = waiting.popleft()
                for other in (*self._graph.following(lanelet), *self._graph.previous(lanelet)):
                    if (name := self._names[other.id]) in whole and name not in first:
                        waiting.append(first.setdefault(name, other))
        return first

    def _name(self, lanelet: Any) -> str:
        name = self._names[lanelet.id]
        return name if lanelet.inverted() == self._lanelets[name].inverted() else reverse_name(name)

    def ways(self, name: str) -> tuple[Way, Way]:
        left, right = self._bounds[drawn_name(name)].ways()
        is_inverted = self._lanelets[name].inverted()
        return (right.reversed(), left.reversed()) if is_inverted else (left, right)

    def users(self, name: str) -> frozenset[User]:
        return self._users(self._lanelets[name])

    def users_against(self, name: str) -> frozenset[User]:
        """Nobody, where that direction is a lane of its own."""
        is_split = reverse_name(name) in self._lanelets
        return frozenset() if is_split else self._users(self._lanelets[name].invert())

    def _users(self, lanelet: Any) -> frozenset[User]:
        return frozenset(user for user, rules in self._rules.items() if rules.canPass(lanelet))

    def successors(self, name: str) -> tuple[str, ...]:
        lanelet, is_for_cars = self._lanelets[name], name in self.for_cars
        following = {*map(self._name, self._graph.following(lanelet) if is_for_cars else ())}
        left, right = (line[len(line) - 1].id for line in (lanelet.leftBound, lanelet.rightBound))
        for after in self._starting.get((left, right), ()):
            if not self.for_cars >= {name, after} and self.users(name) & self.users(after):
                following.add(after)
        return tuple(sorted(following))

    def neighbour(self, name: str, side: str) -> Neighbour | None:
        lanelet = self._lanelets[name]
        if name in self.for_cars:
            open_to = getattr(self._graph, side)(lanelet)
            if other := open_to or getattr(self._graph, f"adjacent{side.title()}")(lanelet):
                return Neighbour(lane=self._name(other), can_change=open_to is not None)
        line, facing = getattr(lanelet, f"{side}Bound"), "left" if side == "right" else "right"
        beside = self._bounded.get((facing, line.id, line.inverted()))
        if beside is None or self.for_cars >= {name, beside}:
            return None
        changes = (
            one.canChangeLane(lanelet, self._lanelets[beside]) for one in self._rules.values()
        )
        return Neighbour(lane=beside, can_change=any(changes))

    def speed_limit(self, name: str) -> float | None:
        try:
            limit = self._rules["car"].speedLimit(self._lanelets[name])
            speed = float(limit.speedLimitMPS)
        except RuntimeError:
            speed = 0.0
        if 0 < speed < 1000:
            return speed if limit.isMandatory else None
        # Without a tag, the library only lacks a default for this subtype and location.
        if name in self.for_cars and "speed_limit" in self._lanelets[name].attributes:
            place = self.ways(name)[0].points.mean(axis=0)
            self._remarks.add(Lanelet2Remark.UNREADABLE_LIMIT, drawn_name(name), at=place)
        return None


def _limit_of(rule: Relation) -> str:
    """As in the library, a drawn sign goes first, and is either German or names its speed."""
    signs = [way.tags.get("subtype", "") for way in rule.ways.get("refers", ())]
    types = (*signs, rule.tags.get("sign_type", ""))
    limits = (_PLAIN_SIGNS.get(one) or re.sub(r"^de274(_1)?-", "", one) for one in types)
    return next((limit for limit in limits if limit[:1].isdigit()), "unreadable")
