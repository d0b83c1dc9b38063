"""From a bridge that may not listen yet to a car that stands at its start and has its route.

The parts are generators that never wait, so that one thread takes a whole fleet through them.
Advance them some 25 times a second. They yield the name of each check when it has passed.
"""

import contextlib
import math
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Literal, TypeAlias

from apollo_bridge.drive.sightings import Sighting
from apollo_bridge.hdmap import polylines
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.instances.contract import InstanceError
from apollo_bridge.live.connection import Connection, exchange
from apollo_bridge.live.driver import Driver
from apollo_bridge.live.messages import Waypoint
from apollo_bridge.schema import channels

Check: TypeAlias = Literal[
    "connection", "pose", "prediction", "planning", "rest", "route", "place", "drive"
]
Progress: TypeAlias = Generator[Check | None, None, None]

NOT_FOLLOWING = "sim control does not follow the plans; that of Apollo 9 or 10 needs its preset"

_FILLER = b"SimPrediction"  # sim control's empty predictions, on which a car would drive blind
RUNNING_BRIDGE = 3.0  # s in which one that nobody restarts must accept a connection
_ANSWER = 10.0  # s for modules that are known to be up
_REPEAT = 0.5  # s
_ROUTE_REPEAT = 1.0  # s
_QUIET = 0.4  # s with no plan, after which none is on its way
_STANDING = 0.2  # m/s
_BARRIER_ID, _BARRIER_GAP = 99_999, 3.0  # m
_PLACE_TOLERANCE, _HEADING_TOLERANCE = 0.5, 0.3  # m and rad
_MOVED = 0.2  # m
_LENGTH_TOLERANCE = 1.0  # m


class StartupError(InstanceError):
    """A check has failed. The cause says what to look at."""

    def __init__(self, name: str, check: Check, cause: str) -> None:
        super().__init__(name, cause)
        self.check = check


class Startup:
    """`is_fresh` says that the instance has just been reset. `start` is where its car belongs."""

    def __init__(self, driver: Driver, start: Sighting, *, is_fresh: bool, timeout: float) -> None:
        self._driver, self._heard, self._connection = driver, driver.telemetry, driver.connection
        self._start, self._is_fresh, self._timeout = start, is_fresh, timeout

    def warm_up(self, colours: Mapping[str, str]) -> Progress:
        """Ends with the modules known to work, and idle: they plan only when shown obstacles."""
        driver, heard = self._driver, self._heard
        patience = self._timeout if self._is_fresh else min(RUNNING_BRIDGE, self._timeout)
        yield from self._until(
            "connection", lambda: self._connection.is_up, patience, self._no_answer
        )
        deadline = time.monotonic() + self._timeout
        # Predictions are bulky, and the only way to unsubscribe is to hang up.
        spy = Connection(self._connection.address, heard.hear, reads=[channels.PREDICTION])
        repeat, passed_at = _every(_REPEAT, self._insist), math.inf

        def feed() -> None:
            repeat()
            driver.show_lights(colours)
            driver.show_obstacles(self._barrier())
            exchange([spy], until=0.0)

        checks: list[tuple[Check, Callable[[], bool], Callable[[], str]]] = [
            ("pose", lambda: bool(heard.poses), self._no_pose),
            ("prediction", lambda: heard.predictor not in (None, _FILLER), self._no_prediction),
            # Sim control needs a moment more to notice that its filler is no longer wanted.
            ("planning", lambda: heard.plan_heard > passed_at + _QUIET, self._no_plan),
        ]
        with contextlib.closing(spy):
            for check, has_passed, cause in checks:
                yield from self._until(check, has_passed, deadline - time.monotonic(), cause, feed)
                passed_at = time.monotonic()
        deadline = time.monotonic() + _ANSWER
        while not self._is_standing() and time.monotonic() < deadline:
            feed()
            yield None
        since = time.monotonic()
        yield from self._until(
            "rest",
            lambda: (
                self._is_standing() and time.monotonic() - max(since, heard.plan_heard) > _QUIET
            ),
            min(_ANSWER, self._timeout),
            self._no_rest,
        )

    def route(self, hd_map: HdMap, waypoints: Sequence[Waypoint]) -> Progress:
        """The car stays where it is until it is shown obstacles."""
        heard, patience = self._heard, min(_ANSWER, self._timeout)
        if self._driver.preset.placement == "pose" and not self._is_placed():
            self._driver.place(self._start)
            deadline = time.monotonic() + _REPEAT
            while not self._is_placed() and time.monotonic() < deadline:
                yield None
        heard.route, asked = None, time.monotonic()

        def is_answered() -> bool:
            # Routing keeps its last response for late readers.
            return heard.route is not None and heard.route.time > asked - _QUIET

        def ask() -> None:
            self._connection.announce()
            self._driver.request_route(waypoints)

        way = f"from {waypoints[0].lane} to {waypoints[-1].lane}"
        silence = (
            f"no route {way} came on {channels.ROUTING_RESPONSE}: routing does not run, finds no "
            "way, or has another map; see --map_dir in Apollo's global_flagfile.txt"
        )
        for check in self._until(
            "route", is_answered, patience, lambda: silence, _every(_ROUTE_REPEAT, ask)
        ):
            if check and (cause := self._wrong_route(hd_map, waypoints[-1], way)):
                raise StartupError(self._driver.name, check, cause)
            yield check
        yield from self._until("place", self._is_placed, min(2.0, patience), self._misplaced)

    def pull_away(self, colours: Mapping[str, str]) -> Progress:
        """Shows that the car drives. A scenario does without this, as it must start at rest."""
        driver, (_, origin) = self._driver, self._heard.poses[-1]

        def feed() -> None:
            driver.show_lights(colours)
            driver.show_obstacles({})
            driver.echo_routing_header()

        yield from self._until(
            "drive",
            lambda: has_moved(origin, self._heard.poses[-1][1]),
            min(_ANSWER, self._timeout),
            lambda: f"its car does not move: planning holds it, or {NOT_FOLLOWING}",
            feed,
        )

    def _until(
        self,
        check: Check,
        has_passed: Callable[[], bool],
        patience: float,
        cause: Callable[[], str],
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Progress:
        deadline = time.monotonic() + patience
        while not has_passed():
            if time.monotonic() > deadline:
                if not (self._connection.is_up or (check == "pose" and self._connection.breaks)):
                    check, cause = "connection", self._no_answer
                raise StartupError(self._driver.name, check, cause())
            meanwhile()
            yield None
        yield check

    def _insist(self) -> None:
        self._connection.announce()
        if self._driver.preset.placement == "pose" and not self._heard.poses:
            self._driver.place(self._start)

    def _barrier(self) -> dict[int, Sighting]:
        """Stops a car that is still on its last route, as a new route would keep its speed."""
        if self._is_fresh or not self._heard.poses:
            return {}
        _, car = self._heard.poses[-1]
        ahead = car._replace(speed=car.length + _BARRIER_GAP).after(1.0)
        return {_BARRIER_ID: ahead._replace(speed=0.0, acceleration=0.0)}

    def _is_standing(self) -> bool:
        return abs(self._heard.poses[-1][1].speed) < _STANDING

    def _is_placed(self) -> bool:
        (_, car), start = self._heard.poses[-1], self._start
        return (
            math.hypot(car.x - start.x, car.y - start.y) < _PLACE_TOLERANCE
            and abs(math.remainder(car.heading - start.heading, math.tau)) < _HEADING_TOLERANCE
        )

    def _wrong_route(self, hd_map: HdMap, goal: Waypoint, way: str) -> str | None:
        route = self._heard.route
        if not (route and route.lanes):
            return f"routing found no way {way}: {route and route.status!r}"
        for lane, end in route.lanes.items():
            if lane not in hd_map.centre_lines:
                return f"it has another map: its route {way} takes {lane!r}, which ours lacks"
            length = polylines.length(hd_map.centre_lines[lane])
            if end > length + _LENGTH_TOLERANCE:
                return (
                    f"it has another map: its {lane} is {end:.0f} m long, and ours {length:.0f} m"
                )
        if goal.lane not in route.lanes:
            return f"it has another map, or another driver: its route {way} misses {goal.lane}"
        return None

    def _no_answer(self) -> str:
        return no_bridge(self._connection)

    def _no_pose(self) -> str:
        if self._connection.breaks:
            return f"no pose came, as {self._connection.fault}; is it a cyber_bridge?"
        is_posed = self._driver.preset.placement == "pose"
        hint = "" if is_posed else ", or it waits for a start pose, as that of preset 7 does"
        return f"no pose came on {channels.POSE}: sim control does not run{hint}"

    def _no_prediction(self) -> str:
        return (
            f"our obstacles brought nothing on {channels.PREDICTION}: prediction does not run; "
            "scripts/prediction.sh starts it"
        )

    def _no_plan(self) -> str:
        return (
            f"no plan came on {channels.PLANNING}: planning does not run, or has no chassis "
            "message; scripts/planning.sh starts it"
        )

    def _no_rest(self) -> str:
        if not self._is_standing():
            return "its car does not come to rest; a reset command would stop it"
        return "it plans without our obstacles: stop its perception, or whatever else drives it"

    def _misplaced(self) -> str:
        (_, car), start = self._heard.poses[-1], self._start
        advice = (
            "the reset must restart its sim control at the pose; or is it listed under two names?"
            if self._is_fresh
            else "this sim control is placed only when it starts, so restart it; a campaign "
            "needs a reset command"
        )
        distance = math.hypot(car.x - start.x, car.y - start.y)
        return f"its car stands {distance:.1f} m from the start: {advice}"


def no_bridge(connection: Connection) -> str:
    cause = connection.fault or "it did not answer"
    return f"no cyber_bridge at {connection.address}: {cause}; scripts/bridge.sh starts one"


def has_moved(before: Sighting, now: Sighting) -> bool:
    return math.hypot(now.x - before.x, now.y - before.y) > _MOVED


def _every(period: float, action: Callable[[], None]) -> Callable[[], None]:
    done_at = -math.inf

    def if_due() -> None:
        nonlocal done_at
        if time.monotonic() - done_at >= period:
            done_at = time.monotonic()
            action()

    return if_due
