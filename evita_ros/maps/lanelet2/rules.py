"""Lanelet2's regulatory elements, as lights, signs and priority."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import shapely

from apollo_bridge.mapmodel.model import Control, ElementId, ElementKind, Lane, Turn, predecessors
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.core.geometry import Floats
from evita_ros.maps.assembly import stop_at, turn_between
from evita_ros.maps.lanelet2.elements import Lanelet2Remark, OsmFile, Relation, Way
from evita_ros.maps.two_way import reverse_name

# Lanelet2's German and American codes, and Autoware's names.
_SIGNS: dict[str, ElementKind] = {
    "de205": "yield_sign",
    "de206": "stop_sign",
    "stop_sign": "stop_sign",
    "usR1-1": "stop_sign",
    "usR1-2": "yield_sign",
}
_ON_RED_SIGNS = {"de720": True, "usR10-11": False}
_LIMIT_SIGNS = ("de274", "usR2-1")
_REACH = 1.0  # m between a stop line and the middle of a lane that it lies across


class Regulations:
    def __init__(self, file: OsmFile, lanes: Mapping[str, Lane], remarks: Remarks) -> None:
        self._file, self._lanes, self._remarks = file, lanes, remarks
        self._before = predecessors(lanes)
        self._named_by: dict[str, list[str]] = defaultdict(list)
        for name in (name for name in lanes if name in file.lanelets):
            for ref in file.lanelets[name].relations.get("regulatory_element", ()):
                if ref in file.rules:
                    self._named_by[ref].append(self._facing(name, file.rules[ref]))
                else:
                    remarks.add(Lanelet2Remark.ABSENT_RULE, f"{name} (names {ref})")
        lights = (rule.id for rule in file.rules.values() if rule.subtype == "traffic_light")
        self._lit = {lane for light in lights for lane in self._named_by[light]}
        self._in_use = {
            ref
            for lanelet in file.lanelets.values()
            for ref in lanelet.relations.get("regulatory_element", ())
        }
        self.controls: dict[ElementId, Control] = {}
        self.held: dict[ElementId, list[str]] = {}  # the lanes that each control is for
        self.with_priority: set[str] = set()
        self.turn_on_red: dict[str, bool] = {}
        for rule in file.rules.values():
            if rule.subtype == "right_of_way":
                self.with_priority.update(self._unlit(self._members(rule, "right_of_way")))
        for rule in file.rules.values():
            self._apply(rule)

    def _members(self, rule: Relation, role: str) -> list[str]:
        names = (name for name in rule.relations.get(role, ()) if name in self._lanes)
        return [self._facing(name, rule) for name in names]

    def _facing(self, name: str, rule: Relation) -> str:
        """Of a two-way lanelet, the direction that the rule is for.

        That one ends at the rule's line or sign, or starts there if it lies in a junction.
        """
        shown = [*rule.ways.get("ref_line", ()), *rule.ways.get("refers", ())]
        if reverse_name(name) not in self._lanes or not shown:
            return name
        lane, points = self._lanes[name], [way.points.mean(axis=0) for way in shown]
        start, end = (min(math.dist(at, one) for one in points) for at in lane.middle[[0, -1]])
        return name if (end <= start) == (lane.junction is None) else reverse_name(name)

    def _unlit(self, names: Iterable[str]) -> list[str]:
        """Behind a light, a right of way is for when it fails, or tells Autoware whom to ignore."""
        return [name for name in names if self._lit.isdisjoint([name, *self._before[name]])]

    def _apply(self, rule: Relation) -> None:
        types = [way.tags.get("subtype", "") for way in rule.ways.get("refers", ())]
        types = [one for one in (rule.tags.get("sign_type"), *types) if one]
        sign = next(filter(None, map(_SIGNS.get, types)), None)
        on_red = [_ON_RED_SIGNS[one] for one in types if one in _ON_RED_SIGNS]
        yielding = self._members(rule, "yield")
        # Any other sign may be a pointer or a warning, which changes no verdict.
        is_binding = "ref_line" in rule.ways or any(one.startswith(_LIMIT_SIGNS) for one in types)
        match rule.subtype:
            case _ if rule.tags.get("dynamic") == "yes":
                self._remarks.add(Lanelet2Remark.DYNAMIC_RULE, rule.id)
            case "traffic_light":
                self._hold(rule, "signal", self._named_by[rule.id])
            case "all_way_stop":
                self._hold(rule, "stop_sign", yielding)
            case "right_of_way" if yielding and not self._unlit(yielding):
                self._remarks.add(Lanelet2Remark.OVERRIDDEN_RULE, rule.id)
            case "right_of_way":
                # A turn off the main road both gives way and has it; turning settles that.
                minor = [name for name in self._unlit(yielding) if name not in self.with_priority]
                self._hold(rule, sign or "yield_sign", minor)
            case "traffic_sign" if sign:
                self._hold(rule, sign, self._named_by[rule.id])
            case "traffic_sign" if on_red:
                self.turn_on_red |= dict.fromkeys(self._named_by[rule.id], all(on_red))
            case "traffic_sign" if is_binding and self._named_by[rule.id]:
                at, type_ = self._lanes[self._named_by[rule.id][0]].middle[-1], [*types, "none"][0]
                self._remarks.add(Lanelet2Remark.UNKNOWN_SIGN, rule.id, at=at, type=type_)
            case "speed_limit":
                pass
            case other:
                self._remarks.add(
                    Lanelet2Remark.UNUSED_SUBTYPE,
                    rule.id,
                    elements="rules",
                    subtype=other or "none",
                )

    def _hold(self, rule: Relation, kind: ElementKind, names: Sequence[str]) -> None:
        if not names:
            self._remark_idle(rule)
            return
        self.held[kind, rule.id] = list(names)
        stops: dict[str, Floats] = {}
        for name in names:
            stops |= self._stops(name, rule)
        # A line before the lanelets that it is for holds only the turns into them.
        held: set[Turn] = set()
        free: set[Turn] = set()
        for lane in (self._lanes[name] for name in stops if name not in names):
            for after in lane.successors:
                (held if after in names else free).add(turn_between(lane, self._lanes[after]))
        shown = rule.ways.get("refers") or rule.ways.get("ref_line")
        self.controls[kind, rule.id] = Control(
            position=shown[0].points.mean(axis=0) if shown else self._lanes[names[0]].right[-1],
            stops=tuple(stop_at(name, self._lanes[name], at) for name, at in stops.items()),
            turns=frozenset(held if free - held else ()),
            heads=tuple(way.id for way in rule.ways.get("refers", ()) if kind == "signal"),
        )

    def _remark_idle(self, rule: Relation) -> None:
        """A line across a lane is meant for its cars, even if no lanelet says so."""
        is_loose = rule.id not in self._in_use and not rule.relations.get("yield")
        lines = rule.ways.get("ref_line", []) if is_loose else []
        crossings = (_crossing(lane, lines) for lane in self._lanes.values() if lines)
        if (at := next((one for one in crossings if one is not None), None)) is not None:
            self._remarks.add(Lanelet2Remark.UNNAMED_RULE, rule.id, at=at)
        else:
            self._remarks.add(Lanelet2Remark.IDLE_RULE, rule.id, subtype=rule.subtype)

    def _stops(self, name: str, rule: Relation) -> dict[str, Floats]:
        lane, lines = self._lanes[name], rule.ways.get("ref_line", [])
        for near in ([name], self._before[name], lane.successors):
            others = (
                other for other in near if other in self._lanes and other != reverse_name(name)
            )
            crossings = {other: _crossing(self._lanes[other], lines) for other in others}
            if found := {other: at for other, at in crossings.items() if at is not None}:
                return found
        if lines:
            self._remarks.add(Lanelet2Remark.STRAY_STOP_LINE, f"{rule.id} for {name}")
        # Lanelet2 names the lanelet before a junction, and Autoware the one in it.
        return {name: lane.middle[-1 if lane.junction is None else 0]}


def _crossing(lane: Lane, lines: Sequence[Way]) -> Floats | None:
    middle = shapely.LineString(lane.middle)
    drawn = [shapely.LineString(line.points) for line in lines if len(line.points) > 1]
    gaps = [shapely.shortest_line(middle, line) for line in drawn]
    gap = min(gaps, key=shapely.length, default=None)
    return None if gap is None or gap.length > _REACH else np.array(gap.coords[0])
