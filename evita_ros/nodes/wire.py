"""Our topics in rclpy's terms: classes, quality of service, and publishers made on demand."""

import functools
import importlib
import time
from collections.abc import Collection, Iterable
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from evita_ros.nodes.names import placed
from evita_ros.topics.table import Topic

# Far more than a publisher may be ahead of its listeners.
_DEPTH = 1000
_SETTLING_SECONDS = 2.0
_FLUSHING_SECONDS = 5.0


@functools.cache
def message_class(type_name: str) -> Any:
    module, name = type_name.rsplit("/", 1)
    return getattr(importlib.import_module(module.replace("/", ".")), name)


def new_message(type_name: str, /, **fields: Any) -> Any:
    """The `encoding.New` of rclpy."""
    return message_class(type_name)(**fields)


def qos(topic: Topic, *, is_subscriber: bool = False) -> QoSProfile:
    """Reliable, but with a bounded history, so that no subscriber can block a publisher."""
    if not topic.is_latched:
        return QoSProfile(depth=_DEPTH)
    return QoSProfile(
        depth=_DEPTH if is_subscriber else 1, durability=DurabilityPolicy.TRANSIENT_LOCAL
    )


def within_offers(wish: QoSProfile, offers: Collection[QoSProfile]) -> QoSProfile:
    """A publisher that offers less than a subscriber asks for, as sensors do, would go unheard."""
    profile = QoSProfile(depth=wish.depth, reliability=wish.reliability, durability=wish.durability)
    if any(each.reliability == ReliabilityPolicy.BEST_EFFORT for each in offers):
        profile.reliability = ReliabilityPolicy.BEST_EFFORT
    if any(each.durability == DurabilityPolicy.VOLATILE for each in offers):
        profile.durability = DurabilityPolicy.VOLATILE
    return profile


class Outlets:
    """A node's publishers."""

    def __init__(self, node: Node, topics: Iterable[Topic] = ()) -> None:
        self._node = node
        self._publishers: dict[tuple[Topic, int | None], Any] = {}
        self._unsettled: list[Any] = []
        for topic in topics:
            self.open(topic)

    def open(self, topic: Topic, vehicle: int | None = None) -> Any:
        if (topic, vehicle) not in self._publishers:
            kind, name = message_class(topic.type), placed(self._node, topic.name(vehicle))
            self._publishers[topic, vehicle] = self._node.create_publisher(kind, name, qos(topic))
            self._unsettled.append(self._publishers[topic, vehicle])
        return self._publishers[topic, vehicle]

    def publish(self, topic: Topic, message: Any, vehicle: int | None = None) -> None:
        self.open(topic, vehicle).publish(message)

    def settle(self) -> None:
        """Waits until new publishers reach the subscribers known, of which some may never match."""
        deadline = time.monotonic() + _SETTLING_SECONDS
        while self._unsettled:
            publisher = self._unsettled[-1]
            known = self._node.count_subscribers(publisher.topic_name)
            if publisher.get_subscription_count() >= known or time.monotonic() > deadline:
                self._unsettled.pop()
            else:
                time.sleep(0.005)

    def flush(self) -> None:
        """Waits for subscribers to take the last messages, which go away with the process."""
        deadline = time.monotonic() + _FLUSHING_SECONDS
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0.0)))
