"""The relay node: publishes what Apollo instances do while someone else drives them."""

import contextlib
import threading
from functools import partial

from apollo_bridge import VehicleShape
from apollo_bridge.instances.contract import Address
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import VehicleState
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.logs.settings import load_log_settings
from evita_ros.maps.reading import find_map
from evita_ros.nodes.base import spinning_node
from evita_ros.nodes.catalog import RELAY
from evita_ros.nodes.parameters import Parameters, listener_names, optional_path
from evita_ros.nodes.publishing import Publisher
from evita_ros.simulation.apollo.relay import Relay
from evita_ros.simulation.apollo.settings import FleetSettings
from evita_ros.simulation.apollo.states import shape_of
from evita_ros.simulation.apollo.watching import watch
from evita_ros.topics.facts import MapData


def run(stop: threading.Event) -> None:
    with spinning_node(RELAY) as node:
        parameters = Parameters(node, RELAY)
        bridges = validated(FleetSettings, {"apollo": parameters["apollo"]}, "arguments").apollo
        if not bridges:
            raise InputError("apollo is empty: name the bridges, as HOST:PORT,HOST:PORT")
        addresses = [Address.parse(text) for text in bridges.split(",")]
        settings = load_log_settings(optional_path(parameters, "config"), {})
        map_file = MapData.read(find_map(parameters["map"])) if parameters["map"] else None
        road, shape = map_file.road() if map_file else None, shape_of(settings)
        listeners = listener_names(parameters)
        publisher = Publisher(node, stop, listeners=listeners, shows_lights=True)
        publisher.send(publisher.message_builder.open(map_file))
        teller = _Teller(publisher, settings.thresholds_over(None), shape, len(addresses))
        with contextlib.closing(Relay(teller)) as relay:
            for frame in watch(addresses, road, shape, stop, node.get_logger().info):
                relay.tell(partial(_Teller.tell, frame=frame))
        publisher.drain()


class _Teller:
    def __init__(
        self, publisher: Publisher, thresholds: AnalysisSettings, shape: VehicleShape, count: int
    ) -> None:
        self._publisher, self._thresholds = publisher, thresholds
        self._sizes = {
            i: VehicleState(
                id=i, x=0, y=0, heading=0, speed=0, length=shape.length, width=shape.width
            )
            for i in range(1, count + 1)
        }
        self._number, self._is_open = 0, False

    def tell(self, frame: Frame | None) -> None:
        send, message_builder = self._publisher.send, self._publisher.message_builder
        if frame is None:
            if self._is_open:
                send(message_builder.end(()))
        else:
            if not self._is_open:
                self._number += 1
                send(message_builder.begin(self._number, self._thresholds, self._sizes, {}))
            send(message_builder.step(frame))
        self._is_open = frame is not None
