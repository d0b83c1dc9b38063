"""Poses and perceived obstacles, resampled onto the drive's steps."""

import math
import statistics
from array import array
from collections import Counter
from collections.abc import Callable

import numpy as np

from apollo_bridge.drive.model import Track, TrackKind, VehicleShape
from apollo_bridge.drive.timeline import MAX_DROPOUT, Timeline, split_at_gaps, unit_vectors, wrap
from apollo_bridge.schema.common_pb import Point3D
from apollo_bridge.schema.localization_pb import Pose
from apollo_bridge.schema.perception_pb import PerceptionObstacle
from apollo_bridge.units import MAX_COORDINATE, STEP, Floats, Steps

_KINDS: dict[PerceptionObstacle.Type, TrackKind] = {
    PerceptionObstacle.Type.VEHICLE: "vehicle",
    PerceptionObstacle.Type.PEDESTRIAN: "pedestrian",
    PerceptionObstacle.Type.BICYCLE: "bicycle",
}
_MIN_SIZE = 0.1  # m
_MAX_MAGNITUDE = 1e3  # of a size, heading, speed or acceleration; more is damage
_OUTLINE_TOLERANCE = 0.05  # m
_NEAR = 0.6  # steps
_COLUMNS = 8  # time, x, y, heading, speed, acceleration, length, width


class Sightings:
    """The samples of one road user's centre, in any order."""

    def __init__(self) -> None:
        self._rows = array("d")
        self._kinds: Counter[TrackKind] = Counter()

    def add_pose(self, pose: Pose, time: float, vehicle: VehicleShape) -> bool:
        """Returns whether the pose was usable."""
        if not (pose.position and pose.has_field("heading") and _is_sane(pose.heading)):
            return False
        cos, sin = math.cos(pose.heading), math.sin(pose.heading)
        return self._add(
            "vehicle",
            time,
            pose.position.x + vehicle.centre_offset * cos,
            pose.position.y + vehicle.centre_offset * sin,
            pose.heading,
            _along(pose.linear_velocity, cos, sin),
            _along(pose.linear_acceleration, cos, sin),
            vehicle.length,
            vehicle.width,
        )

    def add_obstacle(self, obstacle: PerceptionObstacle, time: float) -> bool:
        """Returns whether the obstacle was usable."""
        if not (obstacle.position and _is_sane(obstacle.theta)):
            return False
        cos, sin = math.cos(obstacle.theta), math.sin(obstacle.theta)
        x, y = _centre_of_outline(obstacle, cos, sin) or (obstacle.position.x, obstacle.position.y)
        velocity = obstacle.velocity or Point3D()
        return self._add(
            _KINDS.get(obstacle.type, "unknown"),
            time,
            x,
            y,
            obstacle.theta,
            math.hypot(velocity.x, velocity.y),
            _along(obstacle.acceleration, cos, sin),
            obstacle.length,
            obstacle.width,
        )

    def _add(self, kind: TrackKind, time: float, x: float, y: float, *rest: float) -> bool:
        if not (abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE):
            return False
        self._rows.extend((time, x, y, *rest))
        self._kinds[kind] += 1
        return True

    def resample(self, timeline: Timeline) -> Track | None:
        """None if no sample lies within the drive."""
        rows = np.array(self._rows).reshape(-1, _COLUMNS)
        rows[:, 0] -= timeline.start
        rows = rows[(rows[:, 0] > -STEP) & (rows[:, 0] < timeline.num_steps * STEP)]
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        pieces = [
            _resample_piece(rows[piece], timeline)
            for piece in split_at_gaps(rows[:, 0], MAX_DROPOUT)
        ]
        if not any(len(steps) for steps, _ in pieces):
            return None
        states = np.vstack([states for _, states in pieces])
        steps = np.concatenate([steps for steps, _ in pieces])
        # A clock that ticks halfway between two steps measures both.
        after = np.searchsorted(rows[:, 0], (steps - _NEAR) * STEP).clip(max=len(rows) - 1)
        return Track(
            kind=self._kinds.most_common(1)[0][0],
            length=_typical_size(rows[:, 6]),
            width=_typical_size(rows[:, 7]),
            steps=steps,
            positions=states[:, :2],
            headings=wrap(states[:, 2]),
            speeds=states[:, 3],
            accelerations=states[:, 4],
            is_measured=abs(rows[after, 0] / STEP - steps) <= _NEAR,
        )


def _resample_piece(rows: Floats, timeline: Timeline) -> tuple[Steps, Floats]:
    """Steps, and rows of x, y, heading, speed and acceleration, for samples without a dropout."""
    times = rows[:, 0]
    steps = timeline.steps_within(times[0] - STEP / 2, times[-1] + STEP / 2)
    steps = steps[(steps >= 0) & (steps < timeline.num_steps)]
    at = steps * STEP
    positions = np.column_stack([np.interp(at, times, axis) for axis in rows[:, 1:3].T])
    headings = np.interp(at, times, np.unwrap(rows[:, 3]))

    def reported_or(column: Floats, derive: Callable[[], Floats]) -> Floats:
        is_reported = abs(column) < _MAX_MAGNITUDE
        if not is_reported.any():
            return derive()
        return np.asarray(np.interp(at, times[is_reported], column[is_reported]))

    held_at = at.clip(times[0], times[-1])
    speeds = reported_or(
        rows[:, 4], lambda: np.hypot(*(_rate(axis, held_at) for axis in positions.T))
    )
    accelerations = reported_or(rows[:, 5], lambda: _rate(speeds, held_at))
    # The first and last step can lie just outside the samples, where holding would stall the car.
    positions += ((at - held_at) * speeds)[:, None] * unit_vectors(headings)
    return steps, np.column_stack([positions, headings, speeds, accelerations])


def _rate(values: Floats, times: Floats) -> Floats:
    if len(values) < 2 or times[0] == times[-1]:
        return np.zeros(len(values))
    return np.asarray(np.gradient(values, times))


def _typical_size(sizes: Floats) -> float:
    known: list[float] = [size for size in sizes.tolist() if 0 < size < _MAX_MAGNITUDE]
    return max(statistics.median(known), _MIN_SIZE) if known else _MIN_SIZE


def _is_sane(value: float) -> bool:
    return abs(value) < _MAX_MAGNITUDE


def _along(vector: Point3D | None, cos: float, sin: float) -> float:
    return vector.x * cos + vector.y * sin if vector else math.nan


def _centre_of_outline(
    obstacle: PerceptionObstacle, cos: float, sin: float
) -> tuple[float, float] | None:
    """The centre of a polygon that is the obstacle's whole box.

    Simulators may give a vehicle's rear axle as its position, with the true box as its polygon.
    A real sensor's polygon is only the part that it saw, and then the position is the centre.
    """
    corners = [(point.x, point.y) for point in obstacle.polygon_point]
    if len(corners) != 4:
        return None
    x, y = (sum(axis) / 4 for axis in zip(*corners, strict=True))
    for corner_x, corner_y in corners:
        ahead = (corner_x - x) * cos + (corner_y - y) * sin
        leftward = (corner_y - y) * cos - (corner_x - x) * sin
        miss = math.hypot(abs(ahead) - obstacle.length / 2, abs(leftward) - obstacle.width / 2)
        if not miss < _OUTLINE_TOLERANCE:
            return None
    return x, y
