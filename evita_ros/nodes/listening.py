"""Subscribes to our topics, finds vehicles as they appear, and tells publishers how far it is."""

import itertools
import threading
import time
from collections.abc import Callable, Collection
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

from evita_ros.nodes.names import VehicleNames, count_publishers, placed
from evita_ros.nodes.wire import message_class, new_message, qos, within_offers
from evita_ros.topics import table
from evita_ros.topics.decoding import MOST_HEARD_VEHICLES, nanoseconds
from evita_ros.topics.encoding import time_message

try:  # it needs half the time for a message, but early releases of Jazzy lack it
    from rclpy.experimental.events_executor import EventsExecutor as Executor
except ImportError:
    from rclpy.executors import SingleThreadedExecutor as Executor  # type: ignore[assignment,unused-ignore]

__all__ = ["Executor", "Listener"]

_TICK = 0.02  # s
_SEARCH_PERIOD = 0.1  # s
_RECEIPT_PERIOD = 0.5  # s, when there is nothing new to confirm
_ADAPTING_PERIOD = 1.0  # s
_LONGEST_COUNTED = 0.1  # s
_QUIET, _LONGEST_DRAIN = 0.2, 3.0  # s
_LOG_PERIOD = 5.0  # s
_UNDECODABLE = (RuntimeError, ValueError, MemoryError)  # rclpy's RMWError is the first


class Listener:
    """Calls `on_message` with a topic's name and each message, in the thread that calls `spin`.

    That is its name in the table, whatever the namespace or the remapping.
    With `raw`, a message is its bytes, whatever they are; else one that cannot be decoded is left
    out. A receipt confirms the latest /clock that was heard, unless the caller takes that over with
    `confirm`.
    """

    def __init__(
        self,
        node: Node,
        topics: Collection[table.Topic],
        on_message: Callable[[str, Any], None],
        *,
        raw: bool = False,
    ) -> None:
        self._node, self._on_message, self._raw = node, on_message, raw
        self._hands_on_clock = table.CLOCK in topics
        self._per_vehicle = [topic for topic in topics if topic.is_of_a_vehicle]
        self._followed = self._per_vehicle
        self._unwanted: Collection[table.Topic] = ()
        self._subscriptions: dict[str, Any] = {}
        self._vehicles: set[int] = set()
        self._names = VehicleNames(node)
        self._receipts = node.create_publisher(
            message_class(table.RECEIPTS.type),
            placed(node, table.RECEIPTS.name()),
            QoSProfile(depth=1),
        )
        self._clock = 0
        self._confirmed: int | None = None
        self._connected: list[int] = []
        self._sent: tuple[int, list[int]] | None = None
        self._due = dict.fromkeys(("tick", "search", "adapt", "receipt"), 0.0)
        self._counted, self._counted_at = 0.0, time.monotonic()
        self._last_heard = 0.0
        for topic in {*topics, table.CLOCK}.difference(self._per_vehicle):
            self._subscribe(topic, topic.name(), qos(topic, is_subscriber=True))

    @property
    def now(self) -> float:
        """Seconds, less the long spells in which this thread was busy and could hear nothing."""
        return self._counted + min(time.monotonic() - self._counted_at, _LONGEST_COUNTED)

    def confirm(self, stamp: int) -> None:
        """All messages up to this simulated time have been dealt with."""
        if self._confirmed is None and not self._hands_on_clock:
            self._node.destroy_subscription(self._subscriptions.pop(table.CLOCK.name()))
        self._confirmed = stamp

    def pass_over(self, topics: Collection[table.Topic]) -> None:
        """From the next tick on, these topics of the vehicles are not subscribed to."""
        self._unwanted = topics

    def spin(self, stop: threading.Event, on_tick: Callable[[], None] | None = None) -> None:
        """Listens until `stop` is set, and then to what is still on its way."""
        executor = Executor()
        executor.add_node(self._node)
        try:
            while not stop.is_set():
                self._spin_once(executor, on_tick)
            self._last_heard = stopped = self.now
            while self.now < min(self._last_heard + _QUIET, stopped + _LONGEST_DRAIN):
                self._spin_once(executor, on_tick)
        finally:
            executor.remove_node(self._node)
            executor.shutdown()

    def _spin_once(self, executor: Any, on_tick: Callable[[], None] | None) -> None:
        executor.spin_once(timeout_sec=_TICK)
        self._counted, self._counted_at = self.now, time.monotonic()
        if not self._is_due("tick", _TICK):
            return
        if on_tick:
            on_tick()
        self._refollow()
        if self._is_due("search", _SEARCH_PERIOD):
            self._search()
        if self._is_due("adapt", _ADAPTING_PERIOD):
            self._adapt()
        self._send_receipt()

    def _is_due(self, task: str, period: float) -> bool:
        is_due = self._counted_at >= self._due[task]
        if is_due:
            self._due[task] = self._counted_at + period
        return is_due

    def _subscribe(self, topic: table.Topic, name: str, profile: QoSProfile) -> None:
        kind = message_class(topic.type)

        is_read = not self._raw or topic in (table.SCENARIO, table.CLOCK)

        def hear(data: bytes) -> None:
            self._last_heard = self.now
            message = self._decoded(name, data, kind) if is_read else None
            if message is None and not self._raw:
                return
            if message is not None and topic is table.SCENARIO:
                # Before it is handed on: a first scenario keeps this thread busy for seconds.
                for vehicle in message.vehicles:
                    self._follow(vehicle.id)
            if topic is not table.CLOCK or self._hands_on_clock:
                self._on_message(name, data if self._raw else message)
            if message is not None and topic is table.CLOCK:
                self._clock = nanoseconds(message.clock)

        # Always as bytes, or the error of decoding would be raised within the executor.
        self._subscriptions[name] = self._node.create_subscription(
            kind, placed(self._node, name), hear, profile, raw=True
        )

    def _decoded(self, name: str, data: bytes, kind: Any) -> Any:
        try:
            return deserialize_message(data, kind)
        except _UNDECODABLE:
            text = f"A message on {name} cannot be decoded."
            self._node.get_logger().warning(text, throttle_duration_sec=_LOG_PERIOD)
            return None

    def _follow(self, vehicle: int) -> None:
        is_new = vehicle not in self._vehicles and len(self._vehicles) < MOST_HEARD_VEHICLES
        if is_new and table.find_topic(table.PLANNING.name(vehicle)):  # -1 makes no topic's name
            self._vehicles.add(vehicle)
            for topic in self._followed:
                self._subscribe(topic, topic.name(vehicle), qos(topic, is_subscriber=True))

    def _refollow(self) -> None:
        before, wanted = self._followed, [t for t in self._per_vehicle if t not in self._unwanted]
        if wanted == before:
            return
        self._followed = wanted
        for topic, vehicle in itertools.product(set(before) ^ set(wanted), self._vehicles):
            if topic in wanted:
                self._subscribe(topic, topic.name(vehicle), qos(topic, is_subscriber=True))
            else:
                self._node.destroy_subscription(self._subscriptions.pop(topic.name(vehicle)))

    def _search(self) -> None:
        for name, _ in self._node.get_topic_names_and_types():
            if (vehicle := self._names.vehicle_of(name)) is not None:
                self._follow(vehicle)
        waiting = sorted(self._vehicles.difference(self._connected))
        self._connected += filter(self._is_connected, waiting)

    def _is_connected(self, vehicle: int) -> bool:
        """One that has only been announced is not, as its publishers are still to be found."""
        if not any(count_publishers(self._node, t.name(vehicle)) for t in table.VEHICLE_TOPICS):
            return False
        return not any(self._is_unmatched(topic.name(vehicle)) for topic in self._followed)

    def _is_unmatched(self, name: str) -> bool:
        is_matched = self._subscriptions[name].get_publisher_count() > 0
        return not is_matched and count_publishers(self._node, name) > 0

    def _adapt(self) -> None:
        for name in filter(self._is_unmatched, list(self._subscriptions)):
            publishers = self._node.get_publishers_info_by_topic(placed(self._node, name))
            asked = self._subscriptions[name].qos_profile
            profile = within_offers(asked, [each.qos_profile for each in publishers])
            if profile != asked and (found := table.find_topic(name)):
                self._node.destroy_subscription(self._subscriptions[name])
                self._subscribe(found[0], name, profile)

    def _send_receipt(self) -> None:
        stamp = self._clock if self._confirmed is None else self._confirmed
        if self._is_due("receipt", _RECEIPT_PERIOD) or (stamp, self._connected) != self._sent:
            self._sent = stamp, list(self._connected)
            receipt = new_message(
                table.RECEIPTS.type,
                listener=self._node.get_name(),
                stamp=time_message(new_message, stamp),
                vehicles=self._connected,
            )
            self._receipts.publish(receipt)
