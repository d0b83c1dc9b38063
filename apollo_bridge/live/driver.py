"""The one writing connection to an instance."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from apollo_bridge.drive.model import VehicleShape
from apollo_bridge.drive.sightings import Sighting
from apollo_bridge.instances.contract import Address
from apollo_bridge.instances.presets import Preset
from apollo_bridge.live import messages
from apollo_bridge.live.connection import Connection
from apollo_bridge.live.telemetry import Telemetry
from apollo_bridge.schema import channels
from apollo_bridge.schema.common_pb import Header
from apollo_bridge.schema.routing_pb import RoutingRequest, RoutingResponse

_READS = (channels.POSE, channels.PLANNING, channels.ROUTING_RESPONSE)
_WRITES = (channels.OBSTACLES, channels.TRAFFIC_LIGHTS, channels.ROUTING_REQUEST)
_ECHO_PERIOD = 0.1  # s


class Driver:
    """Messages are stamped on the instance's own clock."""

    def __init__(self, name: str, address: Address, preset: Preset, vehicle: VehicleShape) -> None:
        self.name, self.preset, self._vehicle = name, preset, vehicle
        self.telemetry = Telemetry(vehicle)
        writes = [*_WRITES]
        writes += [channels.POSE] * (preset.placement == "pose")
        writes += [channels.ROUTING_RESPONSE] * preset.echo_routing_header
        self.connection = Connection(address, self.telemetry.hear, reads=_READS, writes=writes)
        self._sent = Counter[str]()
        self._request: RoutingRequest | None = None
        self._echoed_at = -math.inf

    def show_obstacles(self, seen: Mapping[int, Sighting]) -> None:
        """Even an empty list, as each one triggers a plan."""
        message = messages.obstacles(self._header(channels.OBSTACLES), seen)
        self.connection.publish(channels.OBSTACLES, message.to_binary())

    def show_lights(self, colours: Mapping[str, str]) -> None:
        message = messages.lights(self._header(channels.TRAFFIC_LIGHTS), colours)
        self.connection.publish(channels.TRAFFIC_LIGHTS, message.to_binary())

    def place(self, car: Sighting) -> None:
        message = messages.pose(self._header(channels.POSE), car, self._vehicle)
        self.connection.publish(channels.POSE, message.to_binary())

    def request_route(self, waypoints: Sequence[messages.Waypoint]) -> None:
        self._request = messages.routing_request(self._header(channels.ROUTING_REQUEST), waypoints)
        self.connection.publish(channels.ROUTING_REQUEST, self._request.to_binary())

    def echo_routing_header(self) -> None:
        """From Apollo 9 on, plans name another header than the response that sim control knows."""
        plans, now = self.telemetry.plans, time.monotonic()
        named = plans[-1][1].routing_header if plans and self.preset.echo_routing_header else None
        is_news = named and named.timestamp_sec and named != self.telemetry.route_header
        if is_news and self._request and now - self._echoed_at >= _ECHO_PERIOD:
            self._echoed_at = now
            echo = RoutingResponse(header=named, routing_request=self._request)
            self.connection.publish(channels.ROUTING_RESPONSE, echo.to_binary())

    def _header(self, channel: str) -> Header:
        self._sent[channel] += 1
        return messages.header(
            self.telemetry.apollo_time(time.monotonic()), self._sent[channel] - 1
        )
