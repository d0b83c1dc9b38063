"""An AV that starts at a pose in the map's coordinates."""

from dataclasses import replace

from evita_ros.core.agents.av import AV
from evita_ros.core.geometry import to_local, wrap_angle
from evita_ros.core.road import RoadMap
from evita_ros.core.routes import Route
from evita_ros.core.scenario import start_state
from evita_ros.core.settings import DrivingSettings

LARGEST_TURN = 1.2  # rad, from the lane's direction
DECIMALS = 3  # undoes the rounding errors of going to x and y and back


def posed(
    road: RoadMap,
    av: AV,
    route: Route,
    pose: tuple[float, float, float],
    settings: DrivingSettings,
) -> AV:
    """With the offsets that put it there."""
    centred = start_state(road, 0, av, route, settings)
    lane_heading = road.lanes[av.start.lane].heading_at(av.start.s)
    _, offset = to_local(pose[0] - centred.x, pose[1] - centred.y, lane_heading)
    turn = wrap_angle(pose[2] - centred.heading)
    return replace(av, offset=round(offset, DECIMALS), heading_offset=round(turn, 6))
