"""Frames from instances that someone else drives. They are sent nothing but subscriptions."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from apollo_bridge import VehicleShape
from apollo_bridge.drive.plans import PlanMessage, read_plan
from apollo_bridge.drive.sightings import obstacle_sighting
from apollo_bridge.instances.contract import Address, Endpoint
from apollo_bridge.live.connection import Connection, exchange
from apollo_bridge.live.telemetry import Telemetry, last_before
from apollo_bridge.schema import channels
from apollo_bridge.schema.perception_pb import PerceptionObstacles, TrafficLightDetection
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.simulation.apollo.decisions import Names
from evita_ros.simulation.apollo.scenes import EMPTY_STEPS, LIFE, Watched, scenario_frames
from evita_ros.simulation.apollo.states import state_of

_READS = (
    channels.POSE,
    channels.CHASSIS,
    channels.OBSTACLES,
    channels.TRAFFIC_LIGHTS,
    channels.PLANNING,
)
_DELAY = 0.3  # s after a step, by which its messages have come


class _Instance(Watched):
    def __init__(self, address: Address, shape: VehicleShape) -> None:
        self.heard = Telemetry(shape)
        super().__init__(self.heard.poses, shape)
        self.connection = Connection(Endpoint(str(address), address), self.heard.hear, reads=_READS)
        self.news = ""
        self._obstacles = -math.inf, PerceptionObstacles()
        self._lights = -math.inf, TrafficLightDetection()

    def is_manual(self, when: float) -> bool:  # noqa: ARG002 - the chassis' last word serves
        return self.heard.is_manual

    def plan(self, step: int, start: float) -> PlanMessage | None:
        last = last_before(self.heard.plans, start + step * STEP + STEP)
        return read_plan(last[1], last[0] - start) if last else None

    def perceived(self, when: float) -> Iterator[VehicleState]:
        time, message = self._obstacles = last_before(self.heard.obstacles, when) or self._obstacles
        for obstacle in message.perception_obstacle if when - time < LIFE else ():
            if seen := obstacle_sighting(obstacle):
                yield state_of(obstacle.id, seen.repaired().after(when - time))

    def colours(self, when: float) -> dict[str, str]:
        time, message = self._lights = last_before(self.heard.lights, when) or self._lights
        lights = message.traffic_light if when - time < LIFE else ()
        return {light.id: light.color.name.lower() for light in lights}


def watch(
    addresses: Sequence[Address],
    road: RoadMap | None,
    shape: VehicleShape,
    stop: threading.Event,
    say: Callable[[str], object],
) -> Iterator[Frame | None]:
    """Vehicles count from 1. None ends a scenario: all have gone silent, or one was put elsewhere.

    The caller must not wait between frames.
    """
    fleet = {i: _Instance(address, shape) for i, address in enumerate(addresses, 1)}

    def wait(until: float) -> None:
        exchange((each.connection for each in fleet.values()), until + _DELAY, stop.is_set)
        for i, each in fleet.items():
            if (news := _news(each)) != each.news:
                each.news = news
                say(f"Vehicle {i} at {each.connection.address}: {news}.")

    with contextlib.ExitStack() as hang_up:
        for each in fleet.values():
            hang_up.callback(each.connection.close)
        while not stop.is_set():
            start = time.monotonic()
            wait(start + STEP)
            if any(each.state(i, start) for i, each in fleet.items()):
                yield from scenario_frames(fleet, Names(road), start, wait)
                yield None


def _news(watched: _Instance) -> str:
    if not watched.connection.is_up:
        return f"no bridge ({watched.connection.fault or 'no answer yet'}); trying again"
    if watched.connection.dropped:
        return (
            "watching, but for messages of over 64 kB, which its bridge may damage; "
            "the manual's page on Apollo has the fix"
        )
    is_heard = time.monotonic() - watched.heard.pose_heard < EMPTY_STEPS * STEP
    return "watching" if is_heard else f"connected, and waiting for {channels.POSE}"
