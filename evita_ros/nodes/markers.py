"""Shapes and pictures as the messages that rviz and rqt show."""

import array
import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point, PoseStamped
from nav_msgs.msg import Path
from numpy.typing import NDArray
from rclpy.time import Time
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from evita_ros.core.geometry import Floats
from evita_ros.core.plan import Plan
from evita_ros.display.shapes import Shape

LOCAL_FRAME = "evita_local"  # near the traffic, as rviz holds positions in float32
TRAFFIC_FRAME = "evita_traffic"  # for the camera to follow
_MOST_POSES = 16  # of a path, as rclpy is slow to make each


def marker_array(shapes: Iterable[Shape]) -> MarkerArray:
    """It replaces all earlier markers of its topic, so a subscriber may miss any but the last.

    The stamps stay 0, which rviz reads as "now" on either clock.
    """
    markers = [Marker(action=Marker.DELETEALL)]
    markers[0].header.frame_id = LOCAL_FRAME
    used: Counter[str] = Counter()
    for shape in shapes:
        markers.append(_marker(shape, used[shape.layer]))
        used[shape.layer] += 1
    return MarkerArray(markers=markers)


def move_markers(markers: MarkerArray, shapes: Iterable[Shape]) -> None:
    """To where the shapes are that they were made from: far quicker than making a city's anew."""
    for marker, shape in zip(markers.markers[1:], shapes, strict=True):
        position = marker.pose.position
        position.x, position.y, position.z = map(float, shape.position)


def _marker(shape: Shape, number: int) -> Marker:
    marker = Marker(ns=shape.layer, id=number, type=getattr(Marker, shape.kind), text=shape.text)
    marker.header.frame_id = LOCAL_FRAME
    position, turn, scale = marker.pose.position, marker.pose.orientation, marker.scale
    position.x, position.y, position.z = map(float, shape.position)
    turn.z, turn.w = math.sin(shape.yaw / 2), math.cos(shape.yaw / 2)
    scale.x, scale.y, scale.z = map(float, shape.scale)
    red, green, blue, alpha = shape.colour
    marker.color = ColorRGBA(r=red, g=green, b=blue, a=alpha)
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in shape.points.tolist()]
    if shape.kind == "TRIANGLE_LIST":
        # With a colour for each point, rviz does not shade them by the camera's angle. It
        # multiplies both alphas, and blends only if a point's is below 1.
        marker.colors = [marker.color] * len(shape.points)
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
    return marker


def path_message(plan: Plan | None, origin: Floats, stamp: int) -> Path:
    """An empty one clears the vehicle's last."""
    path = Path()
    path.header.frame_id, path.header.stamp = LOCAL_FRAME, Time(nanoseconds=stamp).to_msg()
    if plan:
        chosen = np.linspace(0, len(plan.x) - 1, min(len(plan.x), _MOST_POSES)).astype(int)
        states = np.column_stack([plan.x - origin[0], plan.y - origin[1], plan.heading])
        path.poses = [_pose(path.header, *state) for state in states[chosen].tolist()]
    return path


def _pose(header: Header, x: float, y: float, yaw: float) -> PoseStamped:
    message = PoseStamped(header=header)
    position, turn = message.pose.position, message.pose.orientation
    position.x, position.y, turn.z, turn.w = x, y, math.sin(yaw / 2), math.cos(yaw / 2)
    return message


def image_message(pixels: NDArray[np.uint8], stamp: int) -> Image:
    height, width, _ = pixels.shape
    data = array.array("B", pixels.tobytes())
    image = Image(height=height, width=width, encoding="rgb8", step=3 * width, data=data)
    image.header.frame_id, image.header.stamp = LOCAL_FRAME, Time(nanoseconds=stamp).to_msg()
    return image
