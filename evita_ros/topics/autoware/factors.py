"""Planning factors as decisions. A factor names objects at most, so the rest is found by place."""

import math
from collections.abc import Iterable, Iterator, Mapping

from apollo_bridge.drive.model import Action, Cause, Decision, VehicleShape
from apollo_bridge.drive.sightings import Sighting
from evita_ros.core.lazy import shapely
from evita_ros.core.road import RoadMap
from evita_ros.topics.autoware.layouts import Factor, Pose
from evita_ros.topics.autoware.lights import source_id
from evita_ros.topics.autoware.objects import shown
from evita_ros.topics.autoware.trajectories import Way

_ACTIONS: dict[int, Action] = {2: "yield", 3: "stop", 4: "nudge", 5: "nudge"}
_CRUISE = "obstacle_cruise"  # it gives no behaviour
_ELEMENTS: dict[str, Cause] = {
    "traffic_light": "signal",
    "stop_line": "stop_sign",
    "crosswalk": "crosswalk",
    "walkway": "crosswalk",
}
_ROOM = {
    _CRUISE: 1.0,
    "obstacle_stop": 1.0,
    "obstacle_slow_down": 2.0,
    "static_obstacle_avoidance": 3.0,
    "avoidance_by_lane_change": 4.0,
}
"""Modules that may not name their object, and how far beside the vehicle's way that is, in m."""
_AVOIDING = ("static_obstacle_avoidance", "avoidance_by_lane_change")
_PARKED = 1.0  # m/s, as for Autoware's avoidance
_REACH = 15.0  # m from the front, where it is to stop, to the line or the crosswalk
_NOT_PERCEIVED = "-1"


class FactorReader:
    def __init__(self, road: RoadMap | None, shape: VehicleShape) -> None:
        self._road, self._shape = road, shape
        self._lines: dict[str, list[tuple[int, Pose]]] = {"signal": [], "stop_sign": []}
        for line in road.stop_lines if road else ():
            if road and (kind := "signal" if line.kind == "light" else line.kind) in self._lines:
                lane, s = road.lanes[line.position.lane], line.position.s
                self._lines[kind].append((line.id, Pose(*lane.point_at(s), lane.heading_at(s))))

    def decisions(
        self, factors: Iterable[Factor], way: Way, perceived: Mapping[int, Sighting]
    ) -> tuple[Decision, ...]:
        """A factor that has no element, as for the goal or a lane change, is nobody's doing."""
        found = (one for factor in factors for one in self._of(factor, way, perceived))
        return tuple(dict.fromkeys(found))

    def _of(
        self, factor: Factor, way: Way, perceived: Mapping[int, Sighting]
    ) -> Iterator[Decision]:
        module = factor.module
        action = _ACTIONS.get(factor.behaviour, "follow" if module == _CRUISE else None)
        if action is None:
            return
        # Avoidance names the traffic that it minds, and not what it avoids.
        objects = [] if module in _AVOIDING and action == "nudge" else factor.unsafe
        if not objects and module in _ROOM:
            objects = self._first_in_the_way(factor, way, perceived)
        for uuid in objects:
            # `map_id` names one that no message on the objects' topic shows.
            yield Decision(
                action=action,
                cause="obstacle",
                object_id=_NOT_PERCEIVED if uuid is None else str(uuid),
                map_id="point cloud" if uuid is None else shown(uuid),
            )
        if not objects and module in _ELEMENTS and factor.places:
            name = self._element_at(_ELEMENTS[module], factor.places[0]) or module
            yield Decision(action=action, cause=_ELEMENTS[module], object_id=module, map_id=name)

    def _first_in_the_way(
        self, factor: Factor, way: Way, perceived: Mapping[int, Sighting]
    ) -> list[int | None]:
        room = _ROOM[factor.module] + self._shape.width / 2
        beyond = max([0.0, *(way.place(x, y)[0] for x, y, _ in factor.places[:1])])
        candidates = []
        for uuid, seen in perceived.items():
            ahead, aside = way.place(seen.x, seen.y)
            is_fit = factor.module not in _AVOIDING or abs(seen.speed) < _PARKED
            if is_fit and ahead > beyond and aside < room + seen.width / 2:
                candidates.append((ahead, uuid))
        return [min(candidates)[1]] if candidates else []

    def _element_at(self, kind: Cause, axle: Pose) -> str | None:
        if self._road is None or not math.isfinite(sum(axle)):
            return None
        front = self._shape.length - self._shape.rear_overhang
        x, y = axle.x + front * math.cos(axle.heading), axle.y + front * math.sin(axle.heading)
        if kind == "crosswalk":
            crosswalks, point = self._road.crosswalks.values(), shapely.Point(x, y)
            near = [(one.outline.distance(point), one.id) for one in crosswalks]
        else:
            near = [
                (math.hypot(line.x - x, line.y - y), number)
                for number, line in self._lines[kind]
                if math.cos(line.heading - axle.heading) > 0.5
            ]
        distance, number = min(near, default=(math.inf, 0))
        return source_id(self._road, number) if distance < _REACH else None
