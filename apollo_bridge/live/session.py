"""One scenario on one instance, in lock-step: we own its clock, and it plans once for each step.

Cyber does not order one channel against another. But lockstep/run.sh gives each module a single
scheduler thread, which looks at the clock's channel first. A module that missed the pose or the
lights has then missed the clock, which is sent after them, and its answer bears the wrong time.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from protobuf import Message

from apollo_bridge.drive.model import VehicleShape
from apollo_bridge.drive.sightings import Sighting
from apollo_bridge.instances.contract import START_LOG, UPGRADE_STEP, Endpoint, InstanceError
from apollo_bridge.live import messages
from apollo_bridge.live.connection import Connection, exchange
from apollo_bridge.schema import channels
from apollo_bridge.schema.clock_pb import Clock
from apollo_bridge.schema.common_pb import Header
from apollo_bridge.schema.localization_pb import LocalizationEstimate
from apollo_bridge.schema.planning_pb import ADCTrajectory
from apollo_bridge.schema.prediction_pb import PredictionObstacles
from apollo_bridge.schema.routing_pb import RoutingRequest, RoutingResponse

Check: TypeAlias = Literal[
    "connection", "planning", "clock", "prediction", "sim control", "route", "frames", "drive"
]
Fault: TypeAlias = Literal["refused", "lost", "silent", "stale"]
"""A set-up is `refused` if trying again cannot help. A `stale` answer is of other inputs."""

# Prediction forgets the warm-up over so long a gap.
_WARM_UP_CLOCK, _FIRST_CLOCK, _STEP = 980 * 10**9, 1000 * 10**9, 10**8  # ns
_LEAD_IN = 10  # steps
_ROUND = 10**3  # ns between the clocks of two rounds of the warm-up
_REAL_CLOCK = 1e8  # s; no scenario lasts so long
_RUNNING = 3.0  # s in which modules that nobody restarts must answer
_FIRST_WAIT, _LONGEST_WAIT = 0.02, 0.5  # s before something that may be lost is sent again
_ASK_AGAIN, _ANSWER = 6.0, 13.0  # s for a route; Apollo 9's adapter may take 5 to give up on one
_REROUTING = 1.0  # s; Baidu's routing never answers if it finds no way
_READS = (channels.ROUTING_REQUEST, channels.ROUTING_RESPONSE, channels.PLANNING)
_WRITES = (
    channels.POSE,
    channels.CHASSIS,
    channels.TRAFFIC_LIGHTS,
    channels.CLOCK,
    channels.OBSTACLES,
    channels.ROUTING_REQUEST,
)


class Inputs(NamedTuple):
    """All that an instance is told at one step. `colours` are by the ids of its map."""

    ego: Sighting
    curvature: float
    others: Mapping[int, Sighting]
    colours: Mapping[str, str]

    @classmethod
    def anywhere(cls, vehicle: VehicleShape) -> "Inputs":
        """For a warm-up that no drive follows."""
        return cls(Sighting("vehicle", 0, 0, 0, 0, 0, vehicle.length, vehicle.width), 0.0, {}, {})


class SessionError(InstanceError):
    """The session is over. The cause says what to look at."""

    def __init__(self, name: str, check: Check, fault: Fault, cause: str) -> None:
        super().__init__(name, cause)
        self.check, self.fault = check, fault


class Session:
    """Call `warm_up`, `lead_in` and `route`, then `send` and `receive` in turn.

    They raise SessionError. `on_wait` is called often during any wait, and may raise too.
    """

    def __init__(
        self, endpoint: Endpoint, vehicle: VehicleShape, on_wait: Callable[[], None] = lambda: None
    ) -> None:
        self._endpoint, self._vehicle, self._on_wait = endpoint, vehicle, on_wait
        # Only modules that someone else has started can have a sim control among them.
        reads = (channels.POSE, *_READS) if endpoint.is_attached else _READS
        self.connection = Connection(endpoint, self._hear, reads=reads, writes=_WRITES)
        self._is_up = False
        self._clock = self._requests = self._reroutings = 0
        self._sent: tuple[int, Inputs] | None = None
        self._plans: list[ADCTrajectory] = []
        self._prediction: Header | None = None
        self._route: RoutingResponse | None = None
        self._old_route: Header | None = None
        self._colours: Mapping[str, str] = {}
        self._lights, self._pose_and_clock, self._ask_at = b"", dict[str, bytes](), 0.0
        self._other_driver: bytes | None = None

    def close(self) -> None:
        self.connection.close()

    def warm_up(self, inputs: Inputs, timeout: float) -> Iterator[Check]:
        """Until all of Cyber's channels are connected. It yields each check that has passed.

        Planning keeps nothing of this, as it has no route yet. Prediction takes only the first
        round, as all bear one time. So it does not matter how many rounds it needs.
        """
        timeout = timeout if self._endpoint.is_fresh else min(timeout, _RUNNING)
        deadline, self._clock = time.monotonic() + timeout, _WARM_UP_CLOCK
        stamp, alone = messages.header(_WARM_UP_CLOCK / 1e9, 0), inputs._replace(others={})

        def new_round() -> None:
            self._clock += _ROUND
            self._plans.clear()
            self.connection.announce()
            sent = self._publish(stamp, alone)
            self._pose_and_clock = {name: sent[name] for name in (channels.POSE, channels.CLOCK)}

        def has_planned() -> bool:
            return bool(self._plans) and self._is_now(self._plans[-1].header)

        if not self._wait("connection", lambda: self.connection.is_up, deadline):
            cause = self.connection.fault or "it did not answer"
            raise self._error(
                "connection", "lost", f"no cyber_bridge at {self.connection.address}: {cause}"
            )
        yield "connection"
        if not self._insist("planning", new_round, lambda: bool(self._plans), deadline):
            raise self._no_plan(new_round)
        yield "planning"
        self._is_up, self.connection.breaks = True, 0  # so far it may have been restarting
        self._check_clock("planning", self._plans[-1].header)
        # Only now: until planning listened, prediction had to find it in order to be heard at all.
        self.connection.subscribe(channels.PREDICTION)
        deadline = max(deadline, time.monotonic() + _RUNNING)
        if not self._insist(
            "clock", new_round, lambda: has_planned() and self._has_predicted(), deadline
        ):
            self._check_clock("prediction", self._prediction)
            cause = f"its modules do not take their time from {channels.CLOCK}. {UPGRADE_STEP}"
            raise self._error("clock", "silent", cause)
        self._old_route = self._plans[-1].routing_header
        yield from ("clock", "prediction", "sim control")

    def lead_in(self, step: int, inputs: Inputs) -> None:
        """Shows prediction the second before `step`, as if all had come straight on.

        It takes a car of which it has seen only two or three frames to be standing.
        """
        for before in range(_LEAD_IN, 0, -1):
            seconds = -before * _STEP / 1e9
            others = {i: other.after(seconds) for i, other in inputs.others.items()}
            earlier = inputs._replace(ego=inputs.ego.after(seconds), others=others)
            self._clock, self._plans = _FIRST_CLOCK + (step - before) * _STEP, []
            sent = self._publish(messages.header(self._clock / 1e9, 0), earlier)
            if not self._wait("route", self._has_answered, time.monotonic() + _ANSWER):
                raise self._error("route", "lost", "it fell silent before it had a route")
            if not self._has_predicted():
                raise self._error("route", "stale", "it predicted on the clock of another step")
        self._pose_and_clock[channels.CLOCK] = sent[channels.CLOCK]

    def route(self, waypoints: Sequence[messages.Waypoint]) -> RoutingResponse:
        """Its answer has no road if it found no way."""

        def ask() -> None:
            # Apollo 9 routes from the last pose that it heard, and any message wakes its adapter.
            self.connection.announce()
            self.connection.publish(self._pose_and_clock)
            if time.monotonic() >= self._ask_at:
                self._ask_at, self._requests = time.monotonic() + _ASK_AGAIN, self._requests + 1
                stamp = messages.header(self._clock / 1e9, self._requests)
                request = messages.routing_request(stamp, waypoints)
                self.connection.publish({channels.ROUTING_REQUEST: request.to_binary()})

        def is_answered() -> bool:
            """The last request, or its answer would come in mid-drive, as a new route."""
            asked = self._own_request
            return bool(self._route) and (not asked or asked.sequence_num == self._requests)

        self._route = None
        if not self._insist("route", ask, is_answered, time.monotonic() + _ANSWER):
            raise self._error(
                "route",
                "silent",
                f"no route from {waypoints[0].lane} to {waypoints[-1].lane} came on "
                f"{channels.ROUTING_RESPONSE}: routing does not run, finds no way, "
                "or has another map",
            )
        self._plans.clear()
        self._reroutings = 0
        assert self._route
        return self._route

    def send(self, step: int, inputs: Inputs) -> None:
        self._clock, self._sent = _FIRST_CLOCK + step * _STEP, (step, inputs)
        self._publish(messages.header(self._clock / 1e9, step + 1), inputs)

    def receive(self, timeout: float) -> ADCTrajectory:
        """The plan that was made from just what was last sent."""
        assert self._sent
        deadline = time.monotonic() + timeout
        while True:
            if not self._wait("drive", self._has_answered, deadline):
                raise self._error("drive", "silent", f"no plan came within {timeout:g} s")
            plans, self._plans = self._plans, []
            is_routed = plans[-1].routing_header not in (None, self._old_route)
            if is_routed or self._own_request or time.monotonic() > deadline:
                break
            # The adapter of Apollo 9 tells planning of the route after it has told us.
            time.sleep(_FIRST_WAIT)
            self.send(*self._sent)
        if what := self._stale_input(plans, self._sent[1], is_routed=is_routed):
            raise self._error("drive", "stale", f"step {self._sent[0]} was planned {what}")
        if self._reroutings > 0:  # planning has asked for a route, which its next step must have
            self._wait("drive", lambda: self._reroutings <= 0, time.monotonic() + _REROUTING)
        self._reroutings = 0
        return plans[0]

    @property
    def _own_request(self) -> Header | None:
        """The header of the request that the route answers, unless another module made that."""
        request = self._route.routing_request if self._route else None
        header = request.header if request else None
        return header if header and header.module_name == messages.MODULE_NAME else None

    def _has_answered(self) -> bool:
        return bool(self._plans) and self._is_of_these_obstacles(self._prediction)

    def _stale_input(
        self, plans: Sequence[ADCTrajectory], inputs: Inputs, *, is_routed: bool
    ) -> str | None:
        plan = plans[0]
        if len(plans) > 1:
            return "more than once: something else sends it obstacles"
        if not is_routed:
            return "without its route"
        if not (self._is_now(plan.header) and self._has_predicted()):
            return "on the clock of another step"
        if not self._is_of_these_obstacles(plan.header):
            return "with the obstacles of another step"
        data = plan.debug.planning_data if plan.debug else None
        for seen in data.signal_light.signal if data and data.signal_light else ():
            if seen.color.name.lower() != inputs.colours.get(seen.light_id, "unknown"):
                return "with the lights of another step"
        return None

    def _publish(self, stamp: Header, inputs: Inputs) -> dict[str, bytes]:
        # Prediction and planning hand this field on, which tells what a plan was made from.
        marked = messages.header(stamp.timestamp_sec, stamp.sequence_num)
        marked.lidar_timestamp = self._clock
        if inputs.colours != self._colours:
            self._colours = inputs.colours
            self._lights = messages.lights(Header(), inputs.colours).to_binary()
        pose = messages.pose(stamp, inputs.ego, self._vehicle, inputs.curvature)
        contents = {
            channels.POSE: pose.to_binary(),
            channels.CHASSIS: messages.chassis(stamp, inputs.ego.speed).to_binary(),
            # Protobuf merges messages that follow each other, and colours seldom change.
            channels.TRAFFIC_LIGHTS: self._lights + messages.lights(stamp, {}).to_binary(),
            channels.CLOCK: Clock(clock=self._clock).to_binary(),
            channels.OBSTACLES: messages.obstacles(marked, inputs.others).to_binary(),
        }
        self.connection.publish(contents)
        return contents

    def _hear(self, message: Message[Any], _now: float) -> None:
        match message:
            case ADCTrajectory():
                self._plans.append(message)
            case PredictionObstacles():
                self._prediction = message.header
            case LocalizationEstimate() if _author(message.header) != messages.MODULE_NAME:
                self._other_driver = _author(message.header)
            case RoutingRequest() if _author(message.header) != messages.MODULE_NAME:
                self._reroutings += 1
            case RoutingResponse() if self._sent:
                self._reroutings -= 1
            case RoutingResponse():
                self._route = message

    def _is_now(self, header: Header | None) -> bool:
        return header is not None and abs(header.timestamp_sec * 1e9 - self._clock) < _ROUND / 2

    def _is_of_these_obstacles(self, header: Header | None) -> bool:
        return header is not None and header.lidar_timestamp == self._clock

    def _has_predicted(self) -> bool:
        return self._is_of_these_obstacles(self._prediction) and self._is_now(self._prediction)

    def _insist(
        self,
        check: Check,
        send: Callable[[], None],
        has_passed: Callable[[], bool],
        deadline: float,
    ) -> bool:
        """Cyber drops a message until its writer and its reader have found each other."""
        patience = _FIRST_WAIT
        while time.monotonic() < deadline:
            send()
            if self._wait(check, has_passed, min(time.monotonic() + patience, deadline)):
                return True
            patience = min(1.2 * patience, _LONGEST_WAIT)
        return False

    def _wait(self, check: Check, has_passed: Callable[[], bool], deadline: float) -> bool:
        connection = self.connection

        def is_done() -> bool:
            self._on_wait()
            self._raise_any_fault(check)
            return has_passed()

        exchange([connection], deadline, is_done)
        return has_passed()

    def _raise_any_fault(self, check: Check) -> None:
        connection, endpoint = self.connection, self._endpoint
        if self._other_driver is not None:
            who = self._other_driver.decode(errors="replace") or "something"
            cause = f"a sim control runs: {who:.40} publishes poses. {UPGRADE_STEP}"
            raise self._error("sim control", "refused", cause)
        if connection.dropped:
            cause = f"its bridge may have damaged a message of over 64 kB. {UPGRADE_STEP}"
            raise self._error("frames", "refused", cause)
        if connection.is_up and not (self._is_up and connection.breaks):
            return
        if ending := endpoint.ending():
            said = endpoint.tail(START_LOG if ending.module == "setup" else f"{ending.module}.log")
            last = said.rpartition("\n")[2] if not self._is_up and ending.status < 128 else ""
            cause = f"its {ending.module} ended: {ending.cause}" + (f": {last}" if last else "")
            raise self._error(check, "lost", cause)
        if self._is_up:
            raise self._error(check, "lost", f"its bridge was lost: {connection.fault}")
        if endpoint.has_gone():
            raise self._error(check, "lost", endpoint.tail(START_LOG) or "its processes have ended")

    def _check_clock(self, module: str, header: Header | None) -> None:
        if header and header.timestamp_sec > _REAL_CLOCK:
            raise self._error(
                "clock", "refused", f"its {module} runs on the real clock. {UPGRADE_STEP}"
            )

    def _no_plan(self, new_round: Callable[[], None]) -> SessionError:
        self.connection.subscribe(channels.PREDICTION)
        deadline = time.monotonic() + 2 * _LONGEST_WAIT
        if self._insist("prediction", new_round, lambda: bool(self._prediction), deadline):
            cause = f"no plan came on {channels.PLANNING}: planning does not run"
            return self._error("planning", "silent", cause)
        if not self.connection.is_up or self.connection.breaks:
            cause = f"{self.connection.fault}; is {self.connection.address} a cyber_bridge?"
            return self._error("connection", "lost", cause)
        cause = f"our obstacles brought nothing on {channels.PREDICTION}: prediction does not run"
        return self._error("prediction", "silent", cause)

    def _error(self, check: Check, fault: Fault, cause: str) -> SessionError:
        return SessionError(self._endpoint.name, check, fault, cause)


def _author(header: Header | None) -> bytes:
    return header.module_name if header else b""
