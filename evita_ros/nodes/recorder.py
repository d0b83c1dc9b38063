"""The recorder node: writes our topics to a bag, each message as the bytes that came."""

import itertools
import threading
import time
from datetime import datetime
from pathlib import Path

from rclpy.node import Node

from evita_ros.bags.messages import channel_for
from evita_ros.bags.writer import BagWriter, new_bag
from evita_ros.nodes.base import declare_parameters
from evita_ros.nodes.catalog import RECORDER
from evita_ros.nodes.listening import Listener
from evita_ros.topics import table

# The pictures are left out, since a replay draws them again.
_TOPICS = (
    *table.VEHICLE_TOPICS,
    table.CLOCK,
    table.MAP,
    table.SCENARIO,
    table.WORLD,
    table.STATUS,
    table.INTERACTIONS,
    table.FINDINGS,
    table.VERDICTS,
    table.DIAGNOSTICS,
)
_FLUSH_PERIOD = 0.5  # s; half of what a kill may lose


def run(stop: threading.Event) -> None:
    node = Node(RECORDER.name, namespace="evita")
    try:
        given = declare_parameters(node, RECORDER)["bag"]
        folder = Path(given).expanduser() if given else _new_folder()
        with new_bag(folder) as bag:
            node.get_logger().info(f"Recording to {folder}")
            recording = _Recording(bag)
            Listener(node, _TOPICS, recording.add, raw=True).spin(stop, recording.flush_if_due)
        node.get_logger().info(f"Recorded {bag.num_messages:,} messages to {folder}")
    finally:
        node.destroy_node()


def _new_folder() -> Path:
    stem = f"evita-{datetime.now().astimezone():%Y%m%d-%H%M%S}"
    names = (Path("bags", stem + f"-{n}" * (n > 1)) for n in itertools.count(1))
    return next(name for name in names if not name.exists())


class _Recording:
    def __init__(self, bag: BagWriter) -> None:
        self._bag = bag
        # A bag is read in the order of time, so its clock must not follow the system's back.
        self._epoch = time.time_ns() - time.monotonic_ns()
        self._flush_due = 0.0

    def add(self, name: str, data: bytes) -> None:
        now = self._epoch + time.monotonic_ns()
        if name not in self._bag and (found := table.find_topic(name)):
            topic, _ = found
            self._bag.add_channel(channel_for(name, topic.type), is_latched=topic.is_latched)
        self._bag.write(name, data, now)

    def flush_if_due(self) -> None:
        if (now := time.monotonic()) >= self._flush_due:
            self._flush_due = now + _FLUSH_PERIOD
            self._bag.flush()
