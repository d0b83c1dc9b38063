"""The relay node: publishes what Apollo or Autoware does while someone else drives it."""

import contextlib
import threading
from functools import partial

from rclpy.node import Node

from apollo_bridge import VehicleShape
from apollo_bridge.instances.contract import Address
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import VehicleState
from evita_ros.errors import InputError
from evita_ros.files.documents import validated
from evita_ros.logs.settings import load_log_settings
from evita_ros.maps.reading import find_map
from evita_ros.nodes.autoware import Place, listening_to, places_in
from evita_ros.nodes.base import spinning_node
from evita_ros.nodes.catalog import AUTOWARE, HOME, RELAY
from evita_ros.nodes.launch_plan import watches_autoware
from evita_ros.nodes.names import placed
from evita_ros.nodes.parameters import Parameters, listener_names, optional_path
from evita_ros.nodes.publishing import Publisher
from evita_ros.simulation.apollo.relay import Relay
from evita_ros.simulation.apollo.settings import FleetSettings
from evita_ros.simulation.apollo.states import shape_of
from evita_ros.simulation.apollo.watching import watch
from evita_ros.topics import table
from evita_ros.topics.autoware.car import autoware_shape
from evita_ros.topics.autoware.watching import Setup, Watch
from evita_ros.topics.facts import MapData


def run(stop: threading.Event) -> None:
    with spinning_node(RELAY) as node:
        parameters = Parameters(node, RELAY)
        bridges = validated(FleetSettings, {"apollo": parameters["apollo"]}, "arguments").apollo
        if bridges and watches_autoware(parameters):
            raise InputError("apollo and autoware are both given: watch one of them")
        if not (bridges or watches_autoware(parameters)):
            raise InputError("apollo is empty: name the bridges, as HOST:PORT,HOST:PORT")
        addresses = [Address.parse(text) for text in bridges.split(",")] if bridges else []
        places = {} if bridges else _autoware_places(node, parameters[AUTOWARE.name])
        settings = load_log_settings(optional_path(parameters, "config"), {})
        map_file = MapData.read(find_map(parameters["map"])) if parameters["map"] else None
        road = map_file.road() if map_file else None
        shape = shape_of(settings) if bridges else autoware_shape(settings)
        listeners, log = listener_names(parameters), node.get_logger()
        publisher = Publisher(node, stop, listeners=listeners, shows_lights=True)
        publisher.send(publisher.message_builder.open(map_file))
        count = len(addresses or places)
        teller = _Teller(publisher, settings.thresholds_over(None), shape, count)
        if bridges:
            with contextlib.closing(Relay(teller)) as relay:
                for frame in watch(addresses, road, shape, stop, log.info):
                    relay.tell(partial(_Teller.tell, event=frame))
        else:
            with listening_to(places, node) as receive:
                timeout = settings.routing_timeout
                for event in Watch(
                    count, receive, road, shape, timeout, stop, log.warning
                ).events():
                    teller.tell(event)
        publisher.drain()


def _autoware_places(node: Node, text: str) -> dict[int, Place]:
    own_domain, clock = node.context.get_domain_id(), table.CLOCK.name()
    places = places_in(text, own_domain)
    is_shared = any(place.domain == own_domain for place in places.values())
    if is_shared and node.resolve_topic_name(placed(node, clock)) == clock:
        raise InputError(
            f"our {clock} would upset Autoware's: give all our nodes -r {clock}:=/{HOME}{clock}, "
            "as monitor.launch.py does"
        )
    return places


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
        self._setup = Setup({}, {})

    def tell(self, event: Setup | Frame | None) -> None:
        """None ends a scenario. A `Setup` is of the next one."""
        send, message_builder = self._publisher.send, self._publisher.message_builder
        if isinstance(event, Setup):
            self._setup = event
        elif event is None:
            if self._is_open:
                send(message_builder.end(()))
        else:
            if not self._is_open:
                self._number += 1
                send(
                    message_builder.begin(self._number, self._thresholds, self._sizes, *self._setup)
                )
            send(message_builder.step(event))
        self._is_open = isinstance(event, Frame)
