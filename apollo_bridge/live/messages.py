"""The messages that stand in for Apollo's perception and its user, and a vehicle's own."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from apollo_bridge.drive.model import VehicleShape
from apollo_bridge.drive.sightings import Sighting
from apollo_bridge.schema.canbus_pb import Chassis
from apollo_bridge.schema.common_pb import Header, Point3D, PointENU, Quaternion
from apollo_bridge.schema.localization_pb import LocalizationEstimate, Pose
from apollo_bridge.schema.perception_pb import (
    PerceptionObstacle,
    PerceptionObstacles,
    TrafficLight,
    TrafficLightDetection,
)
from apollo_bridge.schema.routing_pb import LaneWaypoint, RoutingRequest

MODULE_NAME = b"evita"

# Planning is flat, so any likely height will do.
_HEIGHTS = {"vehicle": 1.48, "pedestrian": 1.75, "bicycle": 1.75, "unknown": 1.0}
_HEIGHTS |= {"truck": 2.4, "bus": 3.4, "motorcycle": 1.5}
# The type says all about a car or a pedestrian.
_SUB_TYPES = {
    "truck": PerceptionObstacle.SubType.ST_TRUCK,
    "bus": PerceptionObstacle.SubType.ST_BUS,
    "motorcycle": PerceptionObstacle.SubType.ST_MOTORCYCLIST,
    "bicycle": PerceptionObstacle.SubType.ST_CYCLIST,
}
_CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))  # ahead and leftward: anticlockwise


class Waypoint(NamedTuple):
    lane: str
    s: float
    x: float
    y: float
    heading: float


def header(time: float, sequence: int, module: bytes = MODULE_NAME) -> Header:
    return Header(timestamp_sec=time, module_name=module, sequence_num=sequence)


def obstacles(stamp: Header, seen: Mapping[int, Sighting]) -> PerceptionObstacles:
    """`position` is the centre, as Apollo's prediction and planning take it to be."""
    return PerceptionObstacles(
        header=stamp,
        perception_obstacle=[
            PerceptionObstacle(
                id=number,
                position=Point3D(x=one.x, y=one.y, z=0.0),
                theta=one.heading,
                velocity=_vector(one.speed, one.heading),
                length=one.length,
                width=one.width,
                height=_HEIGHTS[one.subtype or one.kind],
                polygon_point=[_corner(one, *signs) for signs in _CORNERS],
                tracking_time=1.0,
                type=PerceptionObstacle.Type[one.kind.upper()],
                sub_type=_SUB_TYPES.get(one.subtype or one.kind),
                timestamp=stamp.timestamp_sec,
                acceleration=_vector(one.acceleration, one.heading),
            )
            for number, one in seen.items()
        ],
    )


def lights(stamp: Header, colours: Mapping[str, str]) -> TrafficLightDetection:
    return TrafficLightDetection(
        header=stamp,
        traffic_light=[
            TrafficLight(color=TrafficLight.Color[colour.upper()], id=name, confidence=1.0)
            for name, colour in colours.items()
        ],
    )


def routing_request(stamp: Header, waypoints: Iterable[Waypoint]) -> RoutingRequest:
    """Apollo 7's router wants lanes, and Apollo 9's adapter aborts on a point with no pose."""
    return RoutingRequest(
        header=stamp,
        waypoint=[
            LaneWaypoint(id=lane, s=s, pose=PointENU(x=x, y=y), heading=heading)
            for lane, s, x, y, heading in waypoints
        ],
    )


def pose(
    stamp: Header, car: Sighting, vehicle: VehicleShape, curvature: float = 0.0
) -> LocalizationEstimate:
    turning = Point3D(x=0.0, y=0.0, z=car.speed * curvature)
    x, y = rear_axle(car.x, car.y, car.heading, vehicle)
    half_yaw = (car.heading - math.pi / 2) / 2  # Apollo's vehicle frame has y ahead
    return LocalizationEstimate(
        header=stamp,
        pose=Pose(
            position=PointENU(x=x, y=y, z=0.0),
            orientation=Quaternion(qx=0.0, qy=0.0, qz=math.sin(half_yaw), qw=math.cos(half_yaw)),
            linear_velocity=_vector(car.speed, car.heading),
            linear_acceleration=_vector(car.acceleration, car.heading),
            angular_velocity=turning,
            heading=car.heading,
            linear_acceleration_vrf=Point3D(x=0.0, y=car.acceleration, z=0.0),
            angular_velocity_vrf=turning,
        ),
    )


def chassis(stamp: Header, speed: float) -> Chassis:
    return Chassis(
        header=stamp,
        speed_mps=speed,
        driving_mode=Chassis.DrivingMode.COMPLETE_AUTO_DRIVE,
        gear_location=Chassis.GearPosition.GEAR_DRIVE,
    )


def rear_axle(x: float, y: float, heading: float, vehicle: VehicleShape) -> tuple[float, float]:
    back = vehicle.centre_offset
    return x - back * math.cos(heading), y - back * math.sin(heading)


def _vector(size: float, heading: float) -> Point3D:
    return Point3D(x=size * math.cos(heading), y=size * math.sin(heading), z=0.0)


def _corner(one: Sighting, ahead: int, leftward: int) -> Point3D:
    cos, sin = math.cos(one.heading), math.sin(one.heading)
    along, across = ahead * one.length / 2, leftward * one.width / 2
    return Point3D(
        x=one.x + along * cos - across * sin, y=one.y + along * sin + across * cos, z=0.0
    )
