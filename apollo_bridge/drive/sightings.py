"""A road user as one pose or one perceived obstacle shows it."""

import math
from collections import deque
from typing import NamedTuple

from apollo_bridge.drive.model import Subtype, TrackKind, VehicleShape
from apollo_bridge.schema.common_pb import Point3D
from apollo_bridge.schema.localization_pb import Pose
from apollo_bridge.schema.perception_pb import PerceptionObstacle
from apollo_bridge.units import MAX_COORDINATE

MIN_SIZE = 0.1  # m
MAX_MAGNITUDE = 1e3  # of a size, heading, speed or acceleration; more is damage

_KINDS: dict[PerceptionObstacle.Type, TrackKind] = {
    PerceptionObstacle.Type.VEHICLE: "vehicle",
    PerceptionObstacle.Type.PEDESTRIAN: "pedestrian",
    PerceptionObstacle.Type.BICYCLE: "bicycle",
}
_SUBTYPES: dict[tuple[TrackKind, PerceptionObstacle.SubType], Subtype] = {
    ("vehicle", PerceptionObstacle.SubType.ST_TRUCK): "truck",
    ("vehicle", PerceptionObstacle.SubType.ST_BUS): "bus",
    ("bicycle", PerceptionObstacle.SubType.ST_MOTORCYCLIST): "motorcycle",
}
_OUTLINE_TOLERANCE = 0.05  # m


class Sighting(NamedTuple):
    """The centre. What follows the heading may be unreported, as NaN or 0, or nonsense."""

    kind: TrackKind
    x: float
    y: float
    heading: float
    speed: float
    acceleration: float
    length: float
    width: float
    subtype: Subtype | None = None

    def repaired(self) -> "Sighting":
        """With no nonsense, for a reader that cannot wait for later sightings."""
        speed, acceleration, length, width = (v if _is_sane(v) else 0.0 for v in self[4:8])
        size = max(length, MIN_SIZE), max(width, MIN_SIZE)
        return Sighting(*self[:4], speed, acceleration, *size, self.subtype)

    def toward(self, later: "Sighting", share: float) -> "Sighting":
        turn = math.remainder(later.heading - self.heading, math.tau)
        return self._replace(
            x=self.x + share * (later.x - self.x),
            y=self.y + share * (later.y - self.y),
            heading=math.remainder(self.heading + share * turn, math.tau),
            speed=self.speed + share * (later.speed - self.speed),
            acceleration=self.acceleration + share * (later.acceleration - self.acceleration),
        )

    def after(self, seconds: float) -> "Sighting":
        """If it goes straight on at its speed."""
        way = self.speed * seconds
        return self._replace(
            x=self.x + way * math.cos(self.heading), y=self.y + way * math.sin(self.heading)
        )


class Poses(deque[tuple[float, Sighting]]):
    """A vehicle's latest, with their times, which rise."""

    def at(self, when: float) -> Sighting:
        """Between the poses around it, or else the nearest. There must be one."""
        (first_time, first), (last_time, last) = self.around(when)
        span = last_time - first_time
        return first.toward(last, (when - first_time) / span if span > 0 else 0.0)

    def around(self, when: float) -> tuple[tuple[float, Sighting], tuple[float, Sighting]]:
        """Outside the poses, the nearest twice."""
        later = self[-1]
        for earlier in reversed(self):
            if earlier[0] <= when:
                return earlier, later
            later = earlier
        return later, later


def pose_sighting(pose: Pose, vehicle: VehicleShape) -> Sighting | None:
    """None if it has no usable place."""
    if not (pose.position and pose.has_field("heading") and _is_sane(pose.heading)):
        return None
    cos, sin = math.cos(pose.heading), math.sin(pose.heading)
    return _if_placed(
        Sighting(
            "vehicle",
            pose.position.x + vehicle.centre_offset * cos,
            pose.position.y + vehicle.centre_offset * sin,
            pose.heading,
            _along(pose.linear_velocity, cos, sin),
            _along(pose.linear_acceleration, cos, sin),
            vehicle.length,
            vehicle.width,
        )
    )


def obstacle_sighting(obstacle: PerceptionObstacle) -> Sighting | None:
    """None if it has no usable place."""
    if not (obstacle.position and _is_sane(obstacle.theta)):
        return None
    cos, sin = math.cos(obstacle.theta), math.sin(obstacle.theta)
    x, y = _centre_of_outline(obstacle, cos, sin) or (obstacle.position.x, obstacle.position.y)
    kind, velocity = _KINDS.get(obstacle.type, "unknown"), obstacle.velocity or Point3D()
    return _if_placed(
        Sighting(
            kind,
            x,
            y,
            obstacle.theta,
            math.hypot(velocity.x, velocity.y),
            _along(obstacle.acceleration, cos, sin),
            obstacle.length,
            obstacle.width,
            _SUBTYPES.get((kind, obstacle.sub_type)),
        )
    )


def _if_placed(seen: Sighting) -> Sighting | None:
    return seen if abs(seen.x) < MAX_COORDINATE and abs(seen.y) < MAX_COORDINATE else None


def _is_sane(value: float) -> bool:
    return abs(value) < MAX_MAGNITUDE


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
