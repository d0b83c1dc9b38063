"""Publishes the messages of a run, no faster than the pace and the listeners allow."""

import threading
from collections import deque
from collections.abc import Collection, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile

from evita_ros.logs.playlist import Piece
from evita_ros.nodes.names import placed
from evita_ros.nodes.wire import Outlets, message_class, new_message
from evita_ros.topics import table
from evita_ros.topics.decoding import nanoseconds
from evita_ros.topics.facts import MapData
from evita_ros.topics.flow import Audience, Pace, Receipt
from evita_ros.topics.message_builder import MessageBuilder, Post

_MOST_STEPS_AHEAD = 30


class Publisher:
    """Another thread must spin the node. `shows_lights` is for a run with no traffic-light node."""

    def __init__(
        self,
        node: Node,
        stop: threading.Event,
        *,
        listeners: Collection[str],
        shows_lights: bool = False,
    ) -> None:
        def warn(name: str) -> None:
            node.get_logger().warning(f"The {name} node does not answer. Going on without it.")

        def hear(message: Any) -> None:
            receipt = Receipt(nanoseconds(message.stamp), frozenset(message.vehicles))
            self._audience.hear(message.listener, receipt)

        self.message_builder = MessageBuilder(new_message, shows_lights=shows_lights)
        self.pace = Pace(0.0, stop)
        self._audience = Audience(listeners, stop, warn)
        self._outlets = Outlets(node, (table.CLOCK, table.MAP, table.SCENARIO, table.WORLD))
        self._per_vehicle = [
            topic
            for topic in table.VEHICLE_TOPICS
            if shows_lights or topic is not table.TRAFFIC_LIGHTS
        ]
        self._times = deque([0], maxlen=_MOST_STEPS_AHEAD)  # the latest on /clock
        self._is_first_step = True
        self._log, self._stop = node.get_logger(), stop
        self._map_file: MapData | None = None
        kind, name = message_class(table.RECEIPTS.type), placed(node, table.RECEIPTS.name())
        node.create_subscription(kind, name, hear, QoSProfile(depth=100))

    def send(self, posts: Sequence[Post]) -> None:
        """Takes what one call of the message_builder returned."""
        if not posts:
            return
        first = posts[0]
        is_beginning = first.topic is table.SCENARIO and not first.message.has_ended
        if first.topic is table.WORLD:
            self.pace.wait(0.0 if self._is_first_step else (first.stamp - self._times[-1]) / 1e9)
            self._wait_for(self._times[0])
        else:  # a latched message replaces the one before, so that must have been heard
            self._wait_for(self._times[-1])
        self._is_first_step = first.topic is not table.WORLD
        for post in posts:
            self._outlets.publish(post.topic, post.message, post.vehicle)
            if post.topic is table.CLOCK:
                self._times.append(post.stamp)
        if is_beginning:
            self._connect([each.id for each in first.message.vehicles])

    def play(self, piece: Piece) -> None:
        """A stop cuts it short, as a record may have an hour to go."""
        self._log.info(f"Playing scenario {piece.number}")
        if piece.map_file != self._map_file:
            self._map_file = piece.map_file
            self.send(self.message_builder.open(piece.map_file))
        told = self.message_builder.tell(piece.number, piece.thresholds, piece.trace, piece.lacks)
        for posts in told:
            if self._stop.is_set() and posts[0].topic is table.WORLD:
                return
            self.send(posts)

    def drain(self) -> None:
        """Returns when the listeners have dealt with everything."""
        self._wait_for(self._times[-1])
        self._outlets.flush()

    def _wait_for(self, stamp: int, vehicles: Collection[int] = ()) -> None:
        self._audience.wait(stamp, vehicles, latest=self.message_builder.now)

    def _connect(self, vehicles: Collection[int]) -> None:
        for vehicle in vehicles:
            for topic in self._per_vehicle:
                self._outlets.open(topic, vehicle)
        self._wait_for(0, vehicles)
        self._audience.greet(vehicles)
        self._outlets.settle()
