"""What a planner node is told, as messages."""

import math
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evita_ros.core import frenet
from evita_ros.core.landmarks import landmarks_on
from evita_ros.core.paths import path_along
from evita_ros.core.road import Lane, LanePosition, RoadMap, StopLine
from evita_ros.core.scenario import goal_area
from evita_ros.planners.contract import Mission, Observation
from evita_ros.topics import encoding, table
from evita_ros.topics.encoding import New
from evita_ros.topics.facts import ScenarioInfo


def _floats(**columns: ArrayLike) -> dict[str, Any]:
    return {name: array("d", np.asarray(each, float).tobytes()) for name, each in columns.items()}


def _ids(ids: Iterable[int | None]) -> Any:
    return array("q", (i for i in ids if i is not None))


def _stop_line(new: New, line: StopLine, s: float) -> Any:
    exits = _ids(sorted(line.exits or ()))
    return new("evita_ros/msg/StopLine", kind=line.kind, id=line.id, s=float(s), exits=exits)


def _lane(new: New, lane: Lane) -> Any:
    (x, y), left, right = lane.centre.T, lane.left_bound.T, lane.right_bound.T
    return new(
        "evita_ros/msg/Lane",
        id=lane.id,
        **_floats(x=x, y=y, left_x=left[0], left_y=left[1], right_x=right[0], right_y=right[1]),
        successors=_ids(lane.successors),
        left=_ids([lane.left]),
        right=_ids([lane.right]),
        speed_limit=float(lane.speed_limit or math.nan),
        stop_lines=[_stop_line(new, line, line.position.s) for line in lane.stop_lines],
        is_in_junction=lane.is_in_junction,
        has_priority=lane.has_priority,
    )


def lanes_message(new: New, road: RoadMap, number: int) -> Any:
    lanes = [_lane(new, lane) for lane in road.lanes.values()]
    return new(table.LANES.type, map=number, name=road.name, lanes=lanes)


def _leg(new: New, mission: Mission, index: int) -> Any:
    road, (leg, *following) = mission.road, mission.route.legs[index:]
    path = path_along(road, leg.lanes)
    start = path.s_of(LanePosition(leg.lanes[0], 0.0) if index else mission.start_position)
    change_from = end = path.s_of_end(leg.end)
    if following:
        beside = [road.lanes[lane].neighbour(leg.side) for lane in leg.lanes]
        first = max(i for i, lane in enumerate(beside) if lane == following[0].lanes[0])
        change_from = path.s_on(path.lanes.index(leg.lanes[0]) + first, 0.0)
    return new(
        "evita_ros/msg/Leg",
        lanes=_ids(leg.lanes),
        **_floats(
            s=path.s,
            x=path.line[:, frenet.X],
            y=path.line[:, frenet.Y],
            heading=path.line[:, frenet.HEADING],
            curvature=path.line[:, frenet.CURVATURE],
            speed_limit=path.speed_limits(mission.default_speed_limit),
        ),
        stop_lines=[_stop_line(new, stop.line, stop.s) for stop in landmarks_on(road, path).stops],
        start=start,
        change_from=change_from,
        end=end,
        side=leg.side,
    )


def mission_message(new: New, info: ScenarioInfo, mission: Mission, map_number: int) -> Any:
    names = ("goal_x", "goal_y", "goal_heading", "goal_length", "goal_width")
    return new(
        table.MISSION.type,
        header=encoding.header(new, info.start),
        scenario=info.number,
        vehicle=mission.start.id,
        map=map_number,
        seed=mission.seed,
        start=encoding.road_user(new, mission.start),
        route=[_leg(new, mission, index) for index in range(len(mission.route.legs))],
        default_speed_limit=float(mission.default_speed_limit),
        **dict(zip(names, map(float, goal_area(mission.road, mission.goal)), strict=True)),
    )


def step_messages(new: New, info: ScenarioInfo, seen: Observation) -> dict[table.Topic, Any]:
    own = {**encoding.placing(new, info, seen.step), "vehicle": seen.ego.id}
    return {
        table.ODOMETRY: encoding.odometry_message(new, seen.ego, info.stamp(seen.step)),
        table.TRAFFIC_LIGHTS: new(
            table.TRAFFIC_LIGHTS.type, **own, lights=encoding.lights(new, seen.lights)
        ),
        table.OBSTACLES: new(
            table.OBSTACLES.type,
            **own,
            ego=encoding.road_user(new, seen.ego),
            obstacles=[encoding.road_user(new, other) for other in seen.others],
            is_last=False,
        ),
    }
