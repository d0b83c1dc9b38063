"""One map as we know it and as Apollo does."""

import functools
import logging
from collections.abc import Mapping
from pathlib import Path

from apollo_bridge import ApolloDataError, HdMap, VehicleShape, read_map
from apollo_bridge.live.messages import Waypoint, rear_axle
from apollo_bridge.live.waypoints import waypoint_at, waypoint_near
from apollo_bridge.schema.routing_pb import RoutingResponse
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import Route
from evita_ros.core.signals import Colour
from evita_ros.errors import InputError
from evita_ros.maps.apollo import BASE_MAPS
from evita_ros.maps.reading import map_format, map_name, map_suffix
from evita_ros.planners.contract import Mission

_log = logging.getLogger(__name__)
_SHORT_OF_DESTINATION = 1.1  # m at which Apollo halts the car's front
_RUN_OUT = 100.0  # m beyond the goal, or it would crawl there for a destination of our making
_LENGTH_TOLERANCE = 1.0  # m
_SHORTEST_LANE = 0.1  # m; the router cuts a lane at each waypoint, and drops parts of under 1 cm
_ROUTING_MAPS = ("routing_map.bin", "routing_map.txt")


def map_files(map_path: Path, folder: str | None) -> dict[str, bytes]:
    """What instances need, by name. With no routing_map in `folder`, they make their own.

    `folder` is the map's original one, which a campaign that was moved may no longer find.
    Raises InputError.
    """
    if (kind := map_format(map_path)) != "Apollo":
        raise InputError(
            f"{map_name(map_path)} is in the {kind} format, but Apollo drives only its own: "
            "name a map that is the folder of a base_map, or the bundled town"
        )
    content = map_path.read_bytes()
    home = Path(folder) if folder else map_path.parent
    own = [home / name for name in BASE_MAPS if (home / name).is_file()]
    is_home = any(each.read_bytes() == content for each in own) or bool(folder and not own)
    routing = [home / name for name in _ROUTING_MAPS if is_home and (home / name).is_file()]
    if folder and not is_home:
        _log.warning("%s now has another map, so its routing_map is not used.", folder)
    files = {f"base_map{map_suffix(map_path)}": content}
    return files | {each.name: each.read_bytes() for each in routing[:1]}


@functools.lru_cache(maxsize=1)
def _hd_map(path: Path) -> HdMap:
    try:
        return read_map(path)
    except ApolloDataError as error:
        raise InputError(str(error)) from error


class ApolloMap:
    def __init__(self, map_path: Path, road: RoadMap) -> None:
        self._hd_map, self._road = _hd_map(map_path), road
        ids = self._hd_map.commonroad_ids
        self._signals = {number: name for (kind, name), number in ids.items() if kind == "signal"}
        held = {line.id for line in road.stop_lines if line.kind == "light"}
        self._idle = {name: "green" for i, name in self._signals.items() if i not in held}

    def colours(self, lights: Mapping[int, Colour]) -> dict[str, str]:
        """A signal that holds no lane is green, as Apollo stops for one that it is not told of."""
        return self._idle | {self._signals[light]: colour for light, colour in lights.items()}

    def waypoints(self, mission: Mission, shape: VehicleShape) -> list[Waypoint]:
        road, start, lane = self._road, mission.start, mission.start_position.lane
        # The rear axle may lie before the lane of the car's centre.
        x, y = rear_axle(start.x, start.y, start.heading, shape)
        first = self._near((lane, *filter(self._takes_waypoint, road.predecessors[lane])), x, y)
        reach = shape.length / 2 + _SHORT_OF_DESTINATION
        # With more room it might change lanes only beyond the goal.
        last = self._beyond(mission.goal, reach, 0 if mission.route.lane_changes else _RUN_OUT)
        goal = self._near((mission.goal.lane,), *road.point_at(mission.goal))
        ends = [last] if last.lane == goal.lane else [goal, last]
        # In mid-lane, since Apollo 9 finds a waypoint's lane by its position alone.
        forced = (
            road.source_ids[i] for i in self._forced(mission.route) if self._takes_waypoint(i)
        )
        vias = (waypoint_at(self._hd_map, name, 0.5) for name in forced)
        return [first._replace(x=x, y=y, heading=start.heading), *vias, *ends]

    def mismatch(self, route: RoutingResponse, goal: Waypoint) -> str | None:
        """Why this route cannot be one on our map."""
        passages = (passage for road in route.road for passage in road.passage)
        ends = {lane.id: lane.end_s for passage in passages for lane in passage.segment}
        for lane, end in ends.items():
            if lane not in self._hd_map.stated_lengths:
                return f"it has another map: its route takes {lane!r}, which ours lacks"
            length = self._hd_map.stated_lengths[lane]
            if end > length + _LENGTH_TOLERANCE:
                return (
                    f"it has another map: its {lane} is {end:.0f} m long, and ours {length:.0f} m"
                )
        if ends and goal.lane not in ends:
            return f"it has another map, or another driver: its route misses {goal.lane}"
        return None

    def _beyond(self, goal: LanePosition, needed: float, wanted: float) -> Waypoint:
        """So far on. What is only `wanted` ends at a fork or a junction."""
        lane, s = self._road.lanes[goal.lane], goal.s + needed + wanted
        last = lane
        while s > lane.length and lane.successors:
            after = self._road.lanes[lane.successors[0]]
            if len(lane.successors) > 1 or after.is_in_junction:
                s, wanted = max(s - wanted, lane.length), 0.0
            if s > lane.length:
                lane, s = after, s - lane.length
                last = lane if self._takes_waypoint(lane.id) else last
        return self._near((last.id,), *lane.point_at(min(s, lane.length)))

    def _takes_waypoint(self, lane: int) -> bool:
        return self._hd_map.stated_lengths[self._road.source_ids[lane]] >= _SHORTEST_LANE

    def _near(self, lanes: tuple[int, ...], x: float, y: float) -> Waypoint:
        return waypoint_near(self._hd_map, (self._road.source_ids[i] for i in lanes), x, y)

    def _forced(self, route: Route) -> list[int]:
        """The lanes between the ends, except those in which Apollo may choose when to change."""
        lanes = route.lanes
        beside = {(i, other) for i in lanes for other in self._road.lanes[i].alongside}
        free = {lane for pair in beside if pair[1] in lanes for lane in pair}
        return [lane for lane in lanes[1:-1] if lane not in free]
