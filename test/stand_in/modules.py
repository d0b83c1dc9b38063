"""Routing, prediction and planning that know no map: the car drives straight on."""

import math
import select
import time
from dataclasses import dataclass

from apollo_modules.modules.common_msgs.localization_msgs.localization_pb2 import (
    LocalizationEstimate,
)
from apollo_modules.modules.common_msgs.perception_msgs.perception_obstacle_pb2 import (
    PerceptionObstacles,
)
from apollo_modules.modules.common_msgs.perception_msgs.traffic_light_detection_pb2 import (
    TrafficLight,
    TrafficLightDetection,
)
from apollo_modules.modules.common_msgs.planning_msgs.planning_pb2 import ADCTrajectory
from apollo_modules.modules.common_msgs.prediction_msgs.prediction_obstacle_pb2 import (
    PredictionObstacles,
)
from apollo_modules.modules.common_msgs.routing_msgs.routing_pb2 import (
    RoutingRequest,
    RoutingResponse,
)
from google.protobuf.wrappers_pb2 import UInt64Value

from stand_in import bridge

STEP, FIRST_CLOCK = 10**8, 1000 * 10**9  # ns
ACCELERATION, BRAKING, CRUISING_SPEED = 1.0, 3.0, 5.0
_TIMES = (0, 0.1, 0.2, 0.7, 1.5, 3)  # s
_SIGHT = 20.0  # m


def clock_of(content):
    """apollo-modules lacks Cyber's Clock, which has the same one field."""
    return UInt64Value.FromString(content).value


def step_of(clock):
    return (clock - FIRST_CLOCK) // STEP


class StandIn(bridge.Bridge):
    """Healthy, until one of these is set or a fault is injected."""

    is_blind = False
    drift = 0.0  # m/s² by which each client's car speeds up faster than the last one's
    on_real_clock = ()  # of "prediction" and "planning"
    absent = ()  # of those, and "routing"
    has_sim_control = False
    has_adapter = False  # as Apollo 9 has
    lanes = None  # of every route, in place of those that were asked for

    def __init__(self, path=None):
        self.faults, self.drives = [], []
        super().__init__(path)

    def inject(self, fault, step=3, times=1):
        """`fault` is given the `Answer` to that step, before it is sent."""
        self.faults += [(step, fault)] * times

    def new_modules(self, client):
        return Modules(self, client).deliver


@dataclass
class Answer:
    modules: "Modules"
    prediction: PredictionObstacles
    plan: ADCTrajectory
    is_due: bool = True

    def send(self):
        modules, absent = self.modules, self.modules.stand_in.absent
        if self.is_due and "prediction" not in absent:
            modules.send(bridge.PREDICTION, self.prediction)
            if "planning" not in absent:
                modules.send(bridge.PLAN, self.plan)
        self.is_due = False

    def spoil(self):
        """So that a run which used it shows that."""
        for point in self.plan.trajectory_point:
            point.v += 0.2


class Modules:
    """`steps` has the pose, lights and obstacles of each step that came with a route."""

    def __init__(self, stand_in, client):
        self.stand_in, self.client, self.steps = stand_in, client, {}
        self.route = None
        self.is_blind = stand_in.is_blind
        self.is_frightened = self.was_hurried = False
        self._latest, self._unrouted_plans = {}, 0
        self._drift = stand_in.drift * len(stand_in.clients)

    def send(self, channel, message):
        self.client.send(channel, message.SerializeToString())

    def deliver(self, channel, content):
        self._latest[channel] = content
        if channel == bridge.REQUEST:
            self._find_route(RoutingRequest.FromString(content))
        elif channel == bridge.OBSTACLES:
            self._plan(PerceptionObstacles.FromString(content))
        elif channel == bridge.POSE and self.stand_in.has_sim_control:
            self.send(bridge.POSE, LocalizationEstimate(header={"module_name": "SimControl"}))

    def _find_route(self, request):
        stand_in = self.stand_in
        lanes = {each.id: each.s for each in request.waypoint}
        lanes = lanes if stand_in.lanes is None else stand_in.lanes
        roads = [{"passage": [{"segment": [{"id": i, "end_s": s}]}]} for i, s in lanes.items()]
        header = {"module_name": "routing", "sequence_num": 1}
        self.route = RoutingResponse(header=header, road=roads, routing_request=request)
        if stand_in.has_adapter:
            self.route.routing_request.ClearField("header")
            self._unrouted_plans = 2
        stand_in.drives.append(self)
        if "routing" not in stand_in.absent:
            self.send(bridge.RESPONSE, self.route)

    def _plan(self, obstacles):
        clock = clock_of(self._latest[bridge.CLOCK])

        def header(module):
            now = time.time() if module in self.stand_in.on_real_clock else clock / 1e9
            return {"timestamp_sec": now, "lidar_timestamp": obstacles.header.lidar_timestamp}

        plan = ADCTrajectory(header=header("planning"))
        answer = Answer(self, PredictionObstacles(header=header("prediction")), plan)
        if self.route is None or self._unrouted_plans:
            self._unrouted_plans -= bool(self._unrouted_plans)
            plan.decision.main_decision.not_ready.SetInParent()
        else:
            pose = LocalizationEstimate.FromString(self._latest[bridge.POSE]).pose
            lights = TrafficLightDetection.FromString(self._latest[bridge.LIGHTS]).traffic_light
            step = step_of(clock)
            self.steps[step] = pose, lights, obstacles.perception_obstacle
            self._drive(plan, *self.steps[step])
            if due := next((each for each in self.stand_in.faults if each[0] == step), None):
                self.stand_in.faults.remove(due)
                due[1](answer)
        answer.send()

    def _drive(self, plan, pose, lights, obstacles):
        cos, sin, here = math.cos(pose.heading), math.sin(pose.heading), pose.position
        speed = math.hypot(pose.linear_velocity.x, pose.linear_velocity.y)
        acceleration = max(ACCELERATION * (speed < CRUISING_SPEED) + self._drift, 0)
        plan.routing_header.CopyFrom(self.route.header)
        plan.decision.main_decision.cruise.SetInParent()
        for light in lights[:1]:
            plan.debug.planning_data.signal_light.signal.add(light_id=light.id, color=light.color)
        for other in () if self.is_blind else obstacles:
            east, north = other.position.x - here.x, other.position.y - here.y
            is_ahead = 0 < east * cos + north * sin < _SIGHT and abs(north * cos - east * sin) < 2
            if is_ahead or self.is_frightened:
                acceleration = -BRAKING
                stop = [{"stop": {}}]
                plan.decision.object_decision.decision.add(id=str(other.id), object_decision=stop)
        for later in _TIMES:
            moving = min(later, speed / BRAKING) if acceleration < 0 else later
            way = speed * moving + acceleration * moving**2 / 2
            place = {"x": here.x + way * cos, "y": here.y + way * sin, "theta": pose.heading}
            then = max(speed + acceleration * moving, 0)
            plan.trajectory_point.add(relative_time=later, v=then, path_point=place)


# The faults.


def old_clock(answer):
    answer.plan.header.timestamp_sec -= STEP / 1e9
    answer.spoil()


def old_clock_in_prediction(answer):
    answer.prediction.header.timestamp_sec -= STEP / 1e9
    answer.spoil()


def old_obstacles(answer):
    answer.plan.header.lidar_timestamp -= STEP
    answer.spoil()


def old_lights(answer):
    (light,) = answer.plan.debug.planning_data.signal_light.signal
    light.color = TrafficLight.GREEN if light.color == TrafficLight.RED else TrafficLight.RED
    answer.spoil()


def lost_route(answer):
    answer.plan.ClearField("routing_header")
    answer.spoil()


def second_plan(answer):
    answer.spoil()
    for _ in range(2):
        answer.modules.send(bridge.PLAN, answer.plan)


def fright(answer):
    """From the next step on it stops for everyone, wherever they are."""
    answer.modules.is_frightened = True


def large_plan(answer):
    answer.plan.replan_reason = "." * 200_000


def torn_plan(answer):
    """It parses, but lacks the seal that the others had."""
    answer.spoil()
    answer.modules.client.link.sendall(bridge.frame(bridge.PLAN, answer.plan.SerializeToString()))


def silence(answer):
    answer.is_due = False


def hang_up(answer):
    answer.modules.client.hang_up()


def garbage(answer):
    answer.modules.client.link.sendall(b"\xdd" * 40)
    answer.is_due = False


def vain_rerouting(answer):
    answer.modules.send(bridge.REQUEST, RoutingRequest(header={"module_name": "planning"}))


def rerouting(answer):
    """Planning asks for a route itself, which comes well after its plan."""
    modules = answer.modules
    vain_rerouting(answer)
    answer.send()
    modules.was_hurried = bool(select.select([modules.client.link], [], [], 0.3)[0])
    modules.route.header.sequence_num += 1
    modules.send(bridge.RESPONSE, modules.route)
