"""Road users as dynamic obstacles, and planning problems."""

import math
from collections.abc import Iterator

from commonroad.common.util import Interval
from commonroad.geometry.obstacle_shapes.rect_obstacle_shape import RectObstacleShape
from commonroad.geometry.occupancy.rect_occupancy import RectOccupancy
from commonroad.planning.goal import GoalRegion
from commonroad.planning.planning_problem import PlanningProblem
from commonroad.prediction.prediction import TrajectoryPrediction
from commonroad.scenario.obstacle import DynamicObstacle, ObstacleType
from commonroad.scenario.state import CustomState, ExtendedPMState, InitialState
from commonroad.scenario.trajectory import Trajectory
from shapely import Point

from apollo_bridge.drive.model import Track
from apollo_bridge.drive.timeline import split_at_gaps
from apollo_bridge.hdmap import polylines
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.units import Floats

_TYPES = {
    "vehicle": ObstacleType.CAR,
    "truck": ObstacleType.TRUCK,
    "bus": ObstacleType.BUS,
    "motorcycle": ObstacleType.MOTORCYCLE,
    "pedestrian": ObstacleType.PEDESTRIAN,
    "bicycle": ObstacleType.BICYCLE,
    "unknown": ObstacleType.UNKNOWN,
}
_PLACEHOLDER_STEPS = 600


def obstacles(track: Track, free_ids: Iterator[int]) -> Iterator[DynamicObstacle]:
    """One for each stretch in which the road user was seen: a trajectory cannot skip steps."""
    shape = RectObstacleShape(width=track.width, length=track.length)
    for stretch in split_at_gaps(track.steps.astype(float), 1):
        first, *later = (_state(track, row) for row in range(stretch.start, stretch.stop))
        states = [ExtendedPMState(**state) for state in later]
        prediction = None
        if states:
            prediction = TrajectoryPrediction(Trajectory(states[0].time_step, states), shape)
        yield DynamicObstacle(
            next(free_ids),
            _TYPES[track.subtype or track.kind],
            shape,
            InitialState(**first),
            prediction,
        )


def _state(track: Track, row: int) -> dict[str, object]:
    return {
        "time_step": int(track.steps[row]),
        "position": track.positions[row].copy(),
        "orientation": float(track.headings[row]),
        "velocity": float(track.speeds[row]),
        "acceleration": float(track.accelerations[row]),
    }


def driven_problem(track: Track, id_: int) -> PlanningProblem:
    """From where a recording vehicle started to where it ended."""
    end = RectOccupancy(
        rect_center=Point(track.positions[-1]),
        width=track.width,
        length=track.length,
        orientation=float(track.headings[-1]),
    )
    in_time = Interval(0, int(track.steps[-1]) + 1)
    goal = GoalRegion([CustomState(time_step=in_time, position=end)])
    start = _start(track.positions[0], float(track.headings[0]), float(track.speeds[0]))
    return PlanningProblem(id_, start, goal)


def placeholder_problem(hd_map: HdMap, id_: int) -> PlanningProblem:
    """The XSD demands a planning problem: to stand on the longest lane meets this one."""
    lane = max(
        hd_map._model.lanes.values(),
        key=lambda lane: ("car" in lane.users, polylines.length(lane.centre)),
    )
    halfway = polylines.length(lane.centre) / 2
    east, north = polylines.direction_at(lane.centre, halfway)
    start = _start(polylines.points_at(lane.centre, halfway), math.atan2(north, east), 0.0)
    goal = GoalRegion([CustomState(time_step=Interval(0, _PLACEHOLDER_STEPS))])
    return PlanningProblem(id_, start, goal)


def _start(position: Floats, heading: float, speed: float) -> InitialState:
    return InitialState(
        time_step=0,
        position=position.copy(),
        orientation=heading,
        velocity=speed,
        acceleration=0.0,
        yaw_rate=0.0,
        slip_angle=0.0,
    )
