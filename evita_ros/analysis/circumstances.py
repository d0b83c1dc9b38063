"""What makes a finding's signature: its place, who had a part in it, and what each was doing."""

import math
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import replace

from evita_ros.analysis.oracles.deadlock import DeadlockOracle
from evita_ros.analysis.oracles.emergency_stop import EmergencyStopOracle
from evita_ros.analysis.oracles.harsh import HarshBrakingOracle
from evita_ros.analysis.tracks import WINDOW, Place, places_of
from evita_ros.core.geometry import boxes_overlap, to_local, wrap_angle
from evita_ros.core.heights import on_level_of
from evita_ros.core.junctions import junctions_of
from evita_ros.core.outcome import WRECK, Finding
from evita_ros.core.places import place_at
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import VehicleState

_MEMORY = 20  # steps
_REACTIONS = (HarshBrakingOracle.kind, EmergencyStopOracle.kind)
_CRAWL = 1.0  # m/s
_TURN = 0.6  # rad through a junction, or half of it within the memory where there is no map
_CROSSING, _ONCOMING = math.radians(35), math.radians(145)
_ASIDE = 0.4  # m from a lane's centre line, gained within the memory
_WAY_AHEAD, _STANDING_ROOM = 3.0, 8.0  # s and m: how far ahead something makes a driver brake
_FORESIGHT = (0.0, 0.5, 1.0, 1.5, 2.0)  # s


class Circumstances:
    """It only keeps the latest frames, and works once there is a finding."""

    def __init__(self, road: RoadMap | None, routes: Mapping[int, tuple[int, ...]]) -> None:
        self._road, self._routes = road, routes
        self._frames = deque[Frame](maxlen=_MEMORY + 1)

    def see(self, frame: Frame) -> None:
        if self._frames and frame.step - self._frames[-1].step > _MEMORY:
            self._frames.clear()
        self._frames.append(frame)

    def described(self, finding: Finding, wrecks: Collection[int]) -> Finding:
        """`wrecks` had collided before this step."""
        parties = finding.vehicles
        if finding.kind in _REACTIONS:
            parties += self._in_the_way_of(parties[0])
        histories = [self._history(i) for i in parties]
        manoeuvres = [
            WRECK if i in wrecks else self._manoeuvre(history)
            for i, history in zip(parties, histories, strict=True)
        ]
        if manoeuvres == ["straight", "straight"]:
            angle = abs(wrap_angle(histories[0][-1].heading - histories[1][-1].heading))
            if angle > _CROSSING:
                manoeuvres = ["oncoming" if angle > _ONCOMING else "crossing"] * 2
        finding = replace(finding, parties=parties, manoeuvres=tuple(manoeuvres))
        if self._road is None or finding.lane is None:
            return finding
        road, spots = self._road, [(finding.lane, finding.x, finding.y)]
        if finding.kind == DeadlockOracle.kind:  # which of them is named first is chance
            spots = [(road.nearest_lane(s.x, s.y, s.z), s.x, s.y) for *_, s in histories]
        place = min(place_at(road, *spot) for spot in spots)
        return replace(finding, lane_name=road.source_ids.get(finding.lane), place=place)

    def _history(self, user: int) -> list[VehicleState]:
        return [state for frame in self._frames if (state := frame.everyone.get(user))]

    def _in_the_way_of(self, vehicle: int) -> tuple[int, ...]:
        """The nearest that was on its way, or about to cross it, as it began to brake."""
        frame = [one for one in self._frames if vehicle in one.everyone][-WINDOW - 1 :][0]
        own, present = frame.everyone[vehicle], self._frames[-1].everyone
        reach = _STANDING_ROOM + _WAY_AHEAD * own.speed
        x, y = own.x + math.cos(own.heading) * reach / 2, own.y + math.sin(own.heading) * reach / 2
        way = x, y, own.heading, reach, own.width + 0.5
        found = []
        for other in on_level_of(self._road, own, frame.everyone.values()):
            ahead, _ = to_local(other.x - own.x, other.y - own.y, own.heading)
            dx, dy = other.velocity
            boxes = ((other.x + dx * t, other.y + dy * t, *other.box[2:]) for t in _FORESIGHT)
            if ahead > 0 and other.id in present and any(boxes_overlap(way, box) for box in boxes):
                found.append((ahead, other.id))
        return tuple(i for _, i in sorted(found)[:1])

    def _manoeuvre(self, history: list[VehicleState]) -> str:
        if not history:
            return "unseen"  # a user's oracle may name one that has left
        first, last = history[0], history[-1]
        if not last.is_motor_vehicle:
            return last.kind
        if abs(last.speed) < _CRAWL:
            return "standing"
        if not self._road or not (now := self._place_of(self._road, last)):
            return _turning(2 * wrap_angle(last.heading - first.heading))
        then = self._place_of(self._road, first) or now
        for lane in (now.lane, then.lane):
            if lane.is_in_junction:
                return _turning(self._turn_through(self._road, lane.id, last.id))
        return "lane_change" if _is_changing(self._road, then, now) else "straight"

    def _place_of(self, road: RoadMap, state: VehicleState) -> Place | None:
        places, route = places_of(road, state), self._routes.get(state.id, ())
        return min(places, key=lambda place: place.lane.id not in route, default=None)

    def _turn_through(self, road: RoadMap, lane: int, vehicle: int) -> float:
        route = set(self._routes.get(vehicle, ()))
        ways = (way for way, _ in junctions_of(road).movements_from(lane))
        way = max(ways, key=lambda way: len(route.intersection(way.lanes)), default=None)
        return way.turn if way else 0.0


def _turning(angle: float) -> str:
    return "left_turn" if angle > _TURN else "right_turn" if angle < -_TURN else "straight"


def _is_changing(road: RoadMap, then: Place, now: Place) -> bool:
    onward = [then.lane, *(road.lanes[i] for i in then.lane.successors)]
    if any(now.lane.id in lane.alongside for lane in onward) and now.lane not in onward:
        return True
    has_moved = abs(now.offset - then.offset) > _ASIDE
    return bool(now.lane.alongside) and has_moved and abs(now.offset) > _ASIDE
