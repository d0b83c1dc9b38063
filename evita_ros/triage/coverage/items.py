"""A region's manoeuvres and conflicts, under names by which they are found on its map."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from evita_ros.analysis.coverage.layout import LaneChange, Way, layout_of, pair_key, zones_of
from evita_ros.config.settings import Settings
from evita_ros.core.junctions import Conflict
from evita_ros.core.places import place_at
from evita_ros.core.road import LEFT, RoadMap
from evita_ros.core.signals import signal_plan
from evita_ros.core.turns_on_red import lawful_on_red
from evita_ros.search.domain import Domain
from evita_ros.search.region import Region

_COMPASS = ("east", "north", "west", "south")
_TURN, _U_TURN = 0.6, 2.6  # rad
_LIGHTS = "lights keep them apart"
_NO_PEDESTRIANS = "max_pedestrians is 0"
_TOO_SHORT = "shorter than lane_change_room"


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """`hindrance` is what makes it hard or impossible to reach, if that is known."""

    key: str
    kind: str
    place: str
    name: str
    lanes: tuple[int, ...]
    x: float
    y: float
    hindrance: str = ""

    @property
    def spot(self) -> str:
        return f"{self.x:z.0f},{self.y:z.0f}"


class Inventory:
    """What lies in the region, on lanes that the ODD allows."""

    def __init__(self, road: RoadMap, settings: Settings, region: Region) -> None:
        self._road, self._settings, self._region = road, settings, region
        self._layout = layout_of(road)
        self._closed = Domain(road, settings.suite.odd).closed_lanes
        self._ways = {way: self._of_way(way) for way in self._layout.ways if self._holds(way)}
        self._changes = [item for one in self._layout.lane_changes if (item := self._change(one))]

    @property
    def lanes(self) -> list[int]:
        lanes = (lane for lane in self._road.lanes.values() if lane.id not in self._closed)
        return [lane.id for lane in lanes if any(self._region.stretches(lane))]

    def manoeuvres(self) -> list[Item]:
        return [*self._ways.values(), *self._changes]

    def conflicts(self) -> list[Item]:
        changes = (
            replace(one, name=f"{one.name} meets a road user there") for one in self._changes
        )
        return [*self._meetings(), *changes, *self._crosswalks()]

    def _point(self, way: Way, s: float) -> tuple[float, float]:
        begun = (lane for lane in reversed(way.lanes) if way.starts[lane][0] <= s)
        lane = next(begun, way.lanes[0])
        return self._road.lanes[lane].point_at(s - way.starts[lane][0])

    def _holds(self, way: Way) -> bool:
        is_inside = all(self._region.holds(*self._point(way, s)) for s in (0.0, way.length))
        return is_inside and self._closed.isdisjoint(way.lanes)

    def _item(self, kind: str, key: str, name: str, lanes: tuple[int, ...], *at: float) -> Item:
        x, y = at
        own = (i for i in lanes if self._road.lanes[i].is_in_junction)
        place = place_at(self._road, next(own, lanes[-1 if kind == "merge" else 0]), x, y)
        return Item(
            key=key, kind=kind, place=place, name=name, lanes=lanes, x=round(x, 1), y=round(y, 1)
        )

    def _of_way(self, way: Way) -> Item:
        kind: str = way.kind
        name = f"{kind} from lane {way.lanes[0]} into {way.lanes[-1]}"
        if movement := way.movement:
            kind = _turn(movement.turn)
            first = self._road.lanes[way.lanes[0]]  # a turning lane may bend from its start
            heading = first.heading_at(0.0 if first.is_in_junction else first.length)
            side = _COMPASS[round(heading / (math.pi / 2) + 2) % 4]
            name = f"{kind.replace('_', ' ')} from the {side} ({_listed(way.lanes)})"
        return self._item(kind, way.key, name, way.lanes, *self._point(way, way.length / 2))

    def _change(self, change: LaneChange) -> Item | None:
        lanes = self._road.lanes
        allowed = (pair for pair in change.pairs if self._closed.isdisjoint(pair))
        parts = [
            (pair, part) for pair in allowed for part in self._region.stretches(lanes[pair[0]])
        ]
        if not parts:
            return None
        pair, part = parts[len(parts) // 2]
        side = "left" if change.side == LEFT else "right"
        name = f"change to the {side} (lane {pair[0]} to {pair[1]})"
        at = lanes[part.lane].point_at((part.start + part.end) / 2)
        is_short = sum(one.end - one.start for _, one in parts) < self._settings.lane_change_room
        item = self._item("lane_change", change.key, name, pair, *at)
        return replace(item, hindrance=_TOO_SHORT if is_short else "")

    def _meetings(self) -> Iterator[Item]:
        sites = defaultdict[tuple[str, int], list[Way]](list)
        for way in self._ways:
            sites[way.kind, way.site].append(way)
        for one, other in (pair for ways in sites.values() for pair in combinations(ways, 2)):
            if zones := zones_of(one, other):
                yield self._meeting(one, other, zones)

    def _meeting(self, one: Way, other: Way, zones: Conflict) -> Item:
        lanes, (first, second) = self._road.lanes, (self._ways[way] for way in (one, other))
        onward = [{*way.lanes, *lanes[way.lanes[-1]].successors} for way in (one, other)]
        kind, verb = ("merge", "merges with") if onward[0] & onward[1] else ("crossing", "crosses")
        name = f"{first.name} {verb} {second.name}"
        if not one.movement:
            name = f"lanes {one.lanes[0]} and {other.lanes[0]} merge into {one.site}"
        at = self._point(one, float(np.mean(zones[:2])))
        item = self._item(kind, pair_key(one, other), name, one.lanes + other.lanes, *at)
        return replace(item, hindrance=_LIGHTS if self._are_kept_apart(one, other) else "")

    def _are_kept_apart(self, *ways: Way) -> bool:
        """Both have a light, no phase of the search has green for both, and neither goes at red."""
        road, settings = self._road, self._settings
        if any(way.movement in lawful_on_red(road, settings.right_on_red) for way in ways):
            return False
        one, other = (set(way.movement.lights if way.movement else ()) for way in ways)
        cycles = signal_plan(road).cycles_of(settings.permissive_turns)
        phases = ({i for group in phase for i in group} for cycle in cycles for phase in cycle)
        return bool(one and other) and not any(one & green and other & green for green in phases)

    def _crosswalks(self) -> Iterator[Item]:
        settings = self._settings
        hindrance = "" if settings.max_pedestrians or settings.max_walkers else _NO_PEDESTRIANS
        for crossing in self._layout.crossings:
            way, at = crossing.way, (crossing.x, crossing.y)
            is_open = way in self._ways or not (way.movement or way.site in self._closed)
            if is_open and self._region.holds(*at):
                who = self._ways[way].name if way.movement else f"lane {way.site}"
                name = f"{who} meets a pedestrian on crosswalk {crossing.crosswalk}"
                item = self._item("crosswalk", crossing.key, name, way.lanes, *at)
                yield replace(item, hindrance=hindrance)


def _turn(angle: float) -> str:
    if abs(angle) > _U_TURN:
        return "u_turn"
    return "left_turn" if angle > _TURN else "right_turn" if angle < -_TURN else "straight"


def _listed(lanes: tuple[int, ...]) -> str:
    return f"lane{'s' * (len(lanes) > 1)} {', '.join(map(str, lanes))}"
