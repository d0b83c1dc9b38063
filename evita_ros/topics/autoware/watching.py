"""Frames from running Autowares. Time is that of their stamps, which may be a simulator's."""

import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from apollo_bridge.drive.model import Colour, Routing, VehicleShape
from apollo_bridge.drive.plans import PlanMessage
from apollo_bridge.drive.sightings import Poses, Sighting
from apollo_bridge.live.telemetry import last_before
from evita_ros.core.needs import Need
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.simulation.apollo.decisions import Names
from evita_ros.simulation.apollo.scenes import LIFE, ROUNDING, Watched, scenario_frames
from evita_ros.simulation.apollo.states import state_of
from evita_ros.topics.autoware import names
from evita_ros.topics.autoware.car import Car, lacks_of
from evita_ros.topics.autoware.names import Source

_DELAY = 0.5  # s of their time after a step, by which its plans and objects have come
_SILENCE = 2.0  # s of ours with no pose, after which a car is not waited for
_SETTLING = 1.0  # s of theirs in which a car's other topics are found
_ONE_CLOCK = 5.0  # s by which two cars' stamps may differ
_KEPT = 2048  # messages of a kind
_POLL = 0.1  # s
_OTHER_CLOCKS = "The vehicles' stamps are over 5 s apart. Only those on one clock are judged."

_Value = TypeVar("_Value")


class Message(NamedTuple):
    """`received` is on the monotonic clock."""

    vehicle: int
    source: Source
    data: bytes
    received: float


class Setup(NamedTuple):
    """What holds for a whole scenario."""

    routes: dict[int, tuple[int, ...]]
    lacks: dict[Need, str]


Receive: TypeAlias = Callable[[float], Message | None]
"""The next message, or None after waiting so many seconds."""


class _Latest(Generic[_Value]):
    """What was last said before a time. It is asked about rising times."""

    def __init__(self, value: _Value) -> None:
        self._last, self._later = (-math.inf, value), deque[tuple[float, _Value]](maxlen=_KEPT)

    def add(self, time: float, value: _Value) -> None:
        self._later.append((time, value))

    def before(self, end: float) -> tuple[float, _Value]:
        self._last = last_before(self._later, end) or self._last
        return self._last

    def set_back(self) -> None:
        self._last = -math.inf, self.before(math.inf)[1]


class _Vehicle(Watched):
    """`restart` is a pose on a clock that was set back. It waits until those before are judged."""

    def __init__(
        self, road: RoadMap | None, shape: VehicleShape, timeout: float, *, is_alone: bool
    ) -> None:
        super().__init__(Poses(maxlen=_KEPT), shape)
        self.car = Car(self, road, shape, is_alone=is_alone)
        self.route: tuple[str, ...] = ()
        self.heard: set[str] = set()
        self.pose_heard = self.judged_until = -math.inf
        self.restart: tuple[float, Sighting] | None = None
        self._timeout = timeout
        self._objects = _Latest[Mapping[int, Sighting]]({})
        self._colours = _Latest[Mapping[str, Colour]]({})
        self._modes = _Latest(False)
        self._plans = deque[tuple[float, PlanMessage]](maxlen=_KEPT)
        self._routings = deque[tuple[float, tuple[str, ...] | None]](maxlen=_KEPT)

    @property
    def clock(self) -> float:
        return self.poses[-1][0] if self.poses else -math.inf

    @property
    def first_unjudged(self) -> float:
        times = (at for at, _ in reversed(self.poses))
        since = self.judged_until - ROUNDING
        return min(itertools.takewhile(lambda at: at > since, times), default=math.inf)

    def start_again(self) -> None:
        if self.restart is None:  # its turn may come, and till then it only keeps its clock
            while len(self.poses) > 1:
                self.poses.popleft()
            return
        for each in (self._objects, self._colours, self._modes):
            each.set_back()
        for kept in (self.poses, self._plans, self._routings):
            kept.clear()
        self.add_pose(*self.restart)
        self.restart, self.judged_until, self.pose_heard = None, -math.inf, time.monotonic()

    def add_pose(self, time: float, centre: Sighting) -> None:
        if time < self.clock - LIFE:  # as when a bag or a simulator starts again
            self.restart = time, centre
        elif time > self.clock:
            self.poses.append((time, centre.repaired()))

    def add_objects(self, time: float, seen: Mapping[int, Sighting]) -> None:
        self._objects.add(time, seen)

    def add_colours(self, time: float, colours: Mapping[str, Colour]) -> None:
        self._colours.add(time, colours)

    def add_plan(self, plan: PlanMessage) -> None:
        self._plans.append((plan.time, plan))

    def add_mode(self, time: float, *, is_manual: bool) -> None:
        self._modes.add(time, is_manual)

    def add_routing(self, time: float, lanes: tuple[str, ...] | None, end: float | None) -> None:  # noqa: ARG002
        self.route = lanes or ()
        self._routings.append((time, lanes))

    def count(self, time: float, name: str) -> None:  # noqa: ARG002
        self.heard.add(name)

    def is_manual(self, when: float) -> bool:
        return self._modes.before(when + STEP / 2)[1]

    def perceived(self, when: float) -> Iterator[VehicleState]:
        time, seen = self._objects.before(when + STEP / 2)
        for uuid, one in seen.items() if when - time < LIFE else ():
            yield state_of(uuid, one.repaired().after(when - time))

    def colours(self, when: float) -> Mapping[str, str]:
        time, colours = self._colours.before(when)
        return colours if when - time < LIFE else {}

    def plan(self, step: int, start: float) -> PlanMessage | None:
        end = start + (step + 1) * STEP - ROUNDING
        while self._routings and self._routings[0][0] < end:
            routing = Routing(step=step, lanes=self._routings.popleft()[1])
            self.statuses.note(routing, self._timeout)
        last = last_before(self._plans, end)
        return replace(last[1], time=round(last[0] - start, 6)) if last else None


class Watch:
    """Vehicles count from 1. A scenario also ends when a route changes, or a topic appears."""

    def __init__(
        self,
        count: int,
        receive: Receive,
        road: RoadMap | None,
        shape: VehicleShape,
        routing_timeout: float,
        stop: threading.Event,
        warn: Callable[[str], object],
    ) -> None:
        self._receive, self._stop, self._warn = receive, stop, warn
        self._names = Names(road, by_number=True)
        self._fleet = {
            i: _Vehicle(road, shape, routing_timeout, is_alone=count == 1)
            for i in range(1, count + 1)
        }
        self._warned: set[object] = set()
        self._stopped_at, self._is_over = math.inf, False

    def events(self) -> Iterator[Setup | Frame | None]:
        """Each scenario is its `Setup`, its frames and None."""
        fleet, goes_on = self._fleet.values(), False
        while (start := self._next_start()) is not None:
            if not goes_on:
                self._wait(start + _SETTLING)
            # Cars that share a clock are set back one after the other.
            if late := [e for e in fleet if e.restart and e.first_unjudged == math.inf]:
                for each in late:
                    each.start_again()
                continue
            setup, goes_on = self._setup(), False
            for each in fleet:
                if each.first_unjudged < start + STEP:  # even if it makes no frame
                    each.judged_until = start + STEP
            for frame in scenario_frames(self._fleet, self._names, start, self._wait):
                if not frame.step:
                    yield setup
                yield frame
                self._note_judged(frame, start + (frame.step + 1) * STEP)
                if goes_on := self._setup() != setup:
                    break
            yield None

    def _next_start(self) -> float | None:
        """The time of the first pose that is not judged yet. None after a stop, if all are."""
        fleet = self._fleet.values()
        while (start := min(each.first_unjudged for each in fleet)) == math.inf:
            if any(each.restart for each in fleet):
                for each in fleet:
                    each.start_again()
            elif self._is_over:
                return None
            else:
                self._take(_POLL)
        return start

    def _note_judged(self, frame: Frame, end: float) -> None:
        for i, each in self._fleet.items():
            if i in frame.everyone or abs(each.clock - end) < _ONE_CLOCK:
                each.judged_until = end
            elif not frame.everyone.keys().isdisjoint(self._fleet):  # it is on another clock
                each.judged_until = each.clock + STEP

    def _setup(self) -> Setup:
        routes = {
            i: tuple(filter(None, (self._names.id_of("lane", name) for name in each.route)))
            for i, each in self._fleet.items()
        }
        heard = set().union(*(each.heard for each in self._fleet.values()))
        lacks = lacks_of(heard)
        if names.OBJECTS.name not in heard:
            lacks[Need.PERCEPTION] = names.OBJECTS.name
            if sum(bool(each.poses) for each in self._fleet.values()) < 2:
                lacks[Need.OTHERS] = names.OBJECTS.name
        return Setup(routes, lacks)

    def _live(self) -> list[_Vehicle]:
        now = time.monotonic()
        return [each for each in self._fleet.values() if now - each.pose_heard < _SILENCE]

    def _wait(self, until: float) -> None:
        """For the slowest car that is on this clock. What has come already is not hurried."""
        while not (self._is_over or any(each.restart for each in self._fleet.values())):
            clocks = [each.clock - until for each in self._live()]
            if clocks and max(clocks) - min(clocks) > _ONE_CLOCK:
                self._warn_once("clock", _OTHER_CLOCKS)
            is_due = all(not -_ONE_CLOCK < lead < _DELAY for lead in clocks)
            if (is_due and clocks) or (not self._take(0.0 if is_due else _POLL) and is_due):
                return

    def _take(self, timeout: float) -> bool:
        """What had come before a stop is still taken."""
        if is_stopped := self._stop.is_set():
            self._stopped_at, timeout = min(self._stopped_at, time.monotonic()), 0.0
        message = self._receive(timeout)
        if message is None or message.received > self._stopped_at:
            self._is_over = is_stopped
            return False
        each = self._fleet[message.vehicle]
        clock = each.clock
        each.car.hear(message.source, message.data, message.received)
        if each.clock != clock:
            each.pose_heard = time.monotonic()
        for name, cause in each.car.unusable:
            text = f"Vehicle {message.vehicle}: messages on {name} are left out: {cause}."
            self._warn_once((message.vehicle, name), text)
        each.car.unusable.clear()
        return True

    def _warn_once(self, key: object, text: str) -> None:
        if key not in self._warned:
            self._warned.add(key)
            self._warn(text)
