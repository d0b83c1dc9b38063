"""Publishes the coordinate frames on /tf and /tf_static."""

import importlib.util
import math

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.time import Time

from evita_ros.core.geometry import Floats
from evita_ros.core.trace import Frame
from evita_ros.nodes.markers import LOCAL_FRAME, TRAFFIC_FRAME
from evita_ros.nodes.wire import Outlets, new_message
from evita_ros.topics.encoding import FRAME
from evita_ros.topics.table import FRAMES, ORIGIN

HAS_TF = importlib.util.find_spec("tf2_msgs") is not None  # ROS as wheels lacks it


class FramePublisher:
    def __init__(self, node: Node) -> None:
        self._outlets = Outlets(node, (FRAMES, ORIGIN))
        self._step_stamp, self._repeats = 0, 0

    def publish_origin(self, origin: Floats) -> None:
        transforms = [_transform(LOCAL_FRAME, 0, *origin)]
        self._outlets.publish(ORIGIN, new_message(ORIGIN.type, transforms=transforms))

    def publish_step(self, stamp: int, frame: Frame, focus: Floats) -> None:
        # tf2 drops a stamp that it has, but the camera may move while a step stands.
        self._repeats = self._repeats + 1 if stamp == self._step_stamp else 0
        self._step_stamp, stamp = stamp, stamp + self._repeats
        transforms = [
            _transform(f"av{vehicle}", stamp, state.x, state.y, state.heading)
            for vehicle, state in frame.vehicles.items()
        ]
        transforms.append(_transform(TRAFFIC_FRAME, stamp, *focus))
        self._outlets.publish(FRAMES, new_message(FRAMES.type, transforms=transforms))


def _transform(child: str, stamp: int, x: float, y: float, yaw: float = 0.0) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp = FRAME, Time(nanoseconds=stamp).to_msg()
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y = float(x), float(y)
    turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return message
