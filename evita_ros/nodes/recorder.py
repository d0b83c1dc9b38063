"""The recorder node: writes our topics to a bag, each message as the bytes that came."""

import itertools
import threading
import time
from datetime import datetime
from pathlib import Path

from rclpy.serialization import serialize_message

from evita_ros.logs.bags.messages import channel_for
from evita_ros.logs.bags.writer import BagWriter, new_bag
from evita_ros.maps.reading import find_map
from evita_ros.nodes.base import open_node
from evita_ros.nodes.catalog import RECORD_VIEW, RECORDER
from evita_ros.nodes.frames import HAS_TF
from evita_ros.nodes.launch_plan import is_on
from evita_ros.nodes.listening import Listener
from evita_ros.nodes.parameters import Parameters, optional_path
from evita_ros.nodes.wire import new_message
from evita_ros.topics import table
from evita_ros.topics.encoding import map_message
from evita_ros.topics.facts import MapData

_TOPICS = (
    *table.VEHICLE_TOPICS,
    table.CLOCK,
    table.MAP,
    table.SPARE_MAP,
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
    with open_node(RECORDER) as node:
        parameters, log = Parameters(node, RECORDER), node.get_logger()
        folder = optional_path(parameters, "bag") or _new_folder()
        spare_map = MapData.read(find_map(parameters["map"])) if parameters["map"] else None
        topics = list(_TOPICS)
        if is_on(RECORD_VIEW.name, parameters):
            topics += [t for t in table.VIEW_TOPICS if HAS_TF or t.type != table.FRAMES.type]
        with new_bag(folder) as bag:
            log.info(f"Recording to {folder}")
            recording = _Recording(bag)
            if spare_map:
                data = serialize_message(map_message(new_message, spare_map, 0))
                recording.add(table.SPARE_MAP.name(), data)
            Listener(node, topics, recording.add, raw=True).spin(stop, recording.flush_if_due)
        if recording.has_driving:
            log.info(f"Recorded {bag.num_messages:,} messages to {folder}")
        else:
            bag.discard()
            log.warning(f"Nothing drove, so {folder} is not kept.")


def _new_folder() -> Path:
    stem = f"evita-{datetime.now().astimezone():%Y%m%d-%H%M%S}"
    names = (Path("bags", f"{stem}-{n}" if n > 1 else stem) for n in itertools.count(1))
    return next(name for name in names if not name.exists())


class _Recording:
    def __init__(self, bag: BagWriter) -> None:
        self.has_driving = False
        self._bag = bag
        # A bag is read in the order of time, so its clock must not follow the system's back.
        self._epoch = time.time_ns() - time.monotonic_ns()
        self._flush_due = 0.0

    def add(self, name: str, data: bytes) -> None:
        now = self._epoch + time.monotonic_ns()
        if name not in self._bag and (found := table.find_topic(name)):
            topic, vehicle = found
            self.has_driving |= vehicle is not None or topic is table.WORLD
            self._bag.add_channel(channel_for(name, topic.type), is_latched=topic.is_latched)
        self._bag.write(name, data, now)

    def flush_if_due(self) -> None:
        if (now := time.monotonic()) >= self._flush_due:
            self._flush_due = now + _FLUSH_PERIOD
            self._bag.flush()
