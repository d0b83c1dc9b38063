"""Publishes the coordinate frames on /tf and /tf_static. Importing this needs tf2_msgs."""

import math

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from evita_ros.core.geometry import Floats
from evita_ros.core.trace import Frame
from evita_ros.nodes.markers import LOCAL_FRAME, TRAFFIC_FRAME
from evita_ros.nodes.names import placed
from evita_ros.topics.encoding import FRAME


class FramePublisher:
    def __init__(self, node: Node) -> None:
        # The qualities of service that tf2_ros's own broadcasters have.
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static = node.create_publisher(TFMessage, placed(node, "/tf_static"), latched)
        self._moving = node.create_publisher(TFMessage, placed(node, "/tf"), 100)

    def publish_origin(self, origin: Floats) -> None:
        self._static.publish(TFMessage(transforms=[_transform(LOCAL_FRAME, 0, *origin)]))

    def publish_step(self, stamp: int, frame: Frame, focus: Floats) -> None:
        transforms = [
            _transform(f"av{vehicle}", stamp, state.x, state.y, state.heading)
            for vehicle, state in frame.vehicles.items()
        ]
        transforms.append(_transform(TRAFFIC_FRAME, stamp, *focus))
        self._moving.publish(TFMessage(transforms=transforms))


def _transform(child: str, stamp: int, x: float, y: float, yaw: float = 0.0) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp = FRAME, Time(nanoseconds=stamp).to_msg()
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y = float(x), float(y)
    turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return message
