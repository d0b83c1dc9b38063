"""Frames from instances that someone else drives. They are sent nothing but subscriptions."""

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from apollo_bridge import VehicleShape
from apollo_bridge.drive.sightings import Sighting, obstacle_sighting
from apollo_bridge.instances.contract import Address, Endpoint
from apollo_bridge.live.connection import Connection, exchange
from apollo_bridge.live.telemetry import Telemetry, last_before
from apollo_bridge.schema import channels
from apollo_bridge.schema.perception_pb import PerceptionObstacles, TrafficLightDetection
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import FIRST_PEDESTRIAN
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.simulation.apollo.decisions import COLOURS, Names, Statuses, plan_of
from evita_ros.simulation.apollo.plans import plan_at
from evita_ros.simulation.apollo.states import state_of

_READS = (
    channels.POSE,
    channels.CHASSIS,
    channels.OBSTACLES,
    channels.TRAFFIC_LIGHTS,
    channels.PLANNING,
)
_DELAY = 0.3  # s after a step, by which its messages have come
_LIFE = 0.5  # s for which a message stands if no newer one comes
_EMPTY_STEPS = 20  # with no pose, which end a scenario
_JUMP = 20.0  # m further than a car can have driven, which begin another; the monitor reports less
_SMALL_JUMP = 1.0  # m; no pose is made up within one, or a part of it might pass for a false speed
_LONGEST_GAP = 0.25  # s between two poses; a reset takes longer

_Place: TypeAlias = Sighting | VehicleState


class _Watched:
    """`users` has our id for each of its perception's."""

    def __init__(self, address: Address, shape: VehicleShape) -> None:
        self.heard = Telemetry(shape)
        self.connection = Connection(Endpoint(str(address), address), self.heard.hear, reads=_READS)
        self.users: dict[int, int] = {}
        self.news = ""
        self._obstacles = -math.inf, PerceptionObstacles()
        self._lights = -math.inf, TrafficLightDetection()

    def state(self, vehicle: int, when: float) -> VehicleState | None:
        """None in a gap between poses, and while the car is put elsewhere."""
        if not self.heard.poses:
            return None
        (first_time, first), (last_time, last) = self.heard.poses_around(when)
        span = last_time - first_time
        if not 0 < span < _LONGEST_GAP or _has_jumped(first, last, span):
            return None
        if _has_jumped(first, last, span, _SMALL_JUMP):
            return state_of(vehicle, first.after(when - first_time))
        return state_of(vehicle, self.heard.pose_at(when))

    def perceived(self, when: float) -> Iterator[VehicleState]:
        time, message = self._obstacles = last_before(self.heard.obstacles, when) or self._obstacles
        for obstacle in message.perception_obstacle if when - time < _LIFE else ():
            if seen := obstacle_sighting(obstacle):
                yield state_of(obstacle.id, seen.repaired().after(when - time))

    def colours(self, when: float) -> dict[str, str]:
        time, message = self._lights = last_before(self.heard.lights, when) or self._lights
        lights = message.traffic_light if when - time < _LIFE else ()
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
    fleet = {i: _Watched(address, shape) for i, address in enumerate(addresses, 1)}

    def wait(until: float) -> None:
        exchange((each.connection for each in fleet.values()), until)
        for i, each in fleet.items():
            if (news := _news(each)) != each.news:
                each.news = news
                say(f"Vehicle {i} at {each.connection.address}: {news}.")

    with contextlib.ExitStack() as hang_up:
        for each in fleet.values():
            hang_up.callback(each.connection.close)
        while not stop.is_set():
            start = time.monotonic()
            wait(start + STEP + _DELAY)
            if any(each.state(i, start) for i, each in fleet.items()):
                yield from _scenario(fleet, road, shape, start, wait, stop)
                yield None


def _news(watched: _Watched) -> str:
    if not watched.connection.is_up:
        return f"no bridge ({watched.connection.fault or 'no answer yet'}); trying again"
    if watched.connection.dropped:
        return (
            "watching, but for messages of over 64 kB, which its bridge may damage; "
            "the manual's page on Apollo has the fix"
        )
    is_heard = time.monotonic() - watched.heard.pose_heard < _EMPTY_STEPS * STEP
    return "watching" if is_heard else f"connected, and waiting for {channels.POSE}"


def _scenario(
    fleet: Mapping[int, _Watched],
    road: RoadMap | None,
    shape: VehicleShape,
    start: float,
    wait: Callable[[float], None],
    stop: threading.Event,
) -> Iterator[Frame]:
    statuses = {i: Statuses() for i in fleet}
    names, new_ids = Names(road), itertools.count(FIRST_PEDESTRIAN)
    for each in fleet.values():
        each.users.clear()
    latest: dict[int, tuple[int, VehicleState]] = {}
    for step in itertools.count():
        when = start + step * STEP
        wait(when + STEP + _DELAY)
        cars = {i: state for i, each in fleet.items() if (state := each.state(i, when))}
        moves = ((before, cars[i], then) for i, (then, before) in latest.items() if i in cars)
        if any(_has_jumped(before, now, (step - then) * STEP) for before, now, then in moves):
            return
        latest |= {i: (step, state) for i, state in cars.items()}
        if stop.is_set() or all(step - seen > _EMPTY_STEPS for seen, _ in latest.values()):
            return
        everyone, plans = dict(cars), {}
        lights: dict[int, Colour] = {}
        for i, each in fleet.items():
            perceived = _identified(each, i, when, everyone, new_ids, len(fleet))
            last = last_before(each.heard.plans, when + STEP)
            # One from before this scenario is not of it.
            if last and last[0] >= start and i in cars:
                stated = plan_at(step, last[1], last[0] - start, shape, perceived)
                plan = plan_of(stated, statuses[i].of(stated), names, cars[i])
                if not each.heard.is_manual:
                    plans[i] = plan
            for name, colour in each.colours(when + STEP / 2).items():
                if (light := names.id_of("light", name)) is not None and colour in COLOURS:
                    lights.setdefault(light, COLOURS[colour])
        judged = {i: state for i, state in cars.items() if not fleet[i].heard.is_manual}
        others = {i: state for i, state in everyone.items() if i not in judged}
        yield Frame(step=step, vehicles=judged, plans=plans, others=others, lights=lights)


def _has_jumped(before: _Place, after: _Place, seconds: float, by: float = _JUMP) -> bool:
    reach = max(abs(before.speed), abs(after.speed)) * seconds + by
    return math.hypot(after.x - before.x, after.y - before.y) > reach


def _identified(
    watched: _Watched,
    vehicle: int,
    when: float,
    everyone: dict[int, VehicleState],
    new_ids: Iterator[int],
    fleet_size: int,
) -> dict[int, VehicleState]:
    """What one vehicle perceives, by perception id. Adds those who are not in `everyone` yet."""
    known = [state for i, state in everyone.items() if i != vehicle]
    users, perceived = {}, {}
    for seen in watched.perceived(when):
        number = next((state.id for state in known if _is_same(state, seen)), None)
        users[seen.id] = number = number or watched.users.get(seen.id) or next(new_ids)
        perceived[seen.id] = everyone.get(number) or replace(seen, id=number)
        if number > fleet_size:
            everyone.setdefault(number, perceived[seen.id])
    watched.users = users
    return perceived


def _is_same(one: VehicleState, other: VehicleState) -> bool:
    """Two road users cannot be this near and head the same way, unless they have long collided."""
    is_near = math.hypot(one.x - other.x, one.y - other.y) < 0.9 * one.width
    return one.kind == other.kind and is_near and math.cos(one.heading - other.heading) > 0.9
