"""Sim control, routing and planning, wired as in each version of Apollo. A reset makes new ones."""

import math
import time

from apollo_modules.modules.common_msgs.basic_msgs.header_pb2 import Header
from apollo_modules.modules.common_msgs.localization_msgs.localization_pb2 import (
    LocalizationEstimate,
)
from apollo_modules.modules.common_msgs.planning_msgs.planning_command_pb2 import PlanningCommand
from apollo_modules.modules.common_msgs.prediction_msgs.prediction_obstacle_pb2 import (
    PredictionObstacles,
)
from apollo_modules.modules.common_msgs.routing_msgs.routing_pb2 import (
    RoutingRequest,
    RoutingResponse,
)
from google.protobuf.message import DecodeError

from stand_in import packing, wire
from stand_in.options import SIGNATURES
from stand_in.packing import HEADING, X, Y
from stand_in.planning import Planning
from stand_in.routing import NoRouteError
from stand_in.sim_control import SimControl


class Modules:
    """`dead` names those that have aborted: "sim_control", "routing" or "planning"."""

    def __init__(self, road, router, options, bridge, note):
        self.dead = set()
        self.car = None  # as last published, which is all that the other modules know
        self.planning = Planning(road, options, note)
        self._router, self._options, self._bridge, self._note = router, options, bridge, note
        self._flavour = options.flavour
        self._sim_control = SimControl(interpolates=self._flavour == 9)
        self._poses = self._routes = 0
        self._response = None
        self._fills_in = self._flavour != 7
        self._predicts_from = time.monotonic() + options.boot + options.prediction_boot
        if self._flavour != 7:
            self._sim_control.place(*options.start or router.first_pose())

    def hear(self, channel, content):
        try:
            if channel == wire.OBSTACLES:
                if time.monotonic() >= self._predicts_from:
                    self.planning.obstacles, self._fills_in = content, False
                    self._plan("prediction")
            elif channel == wire.RESPONSE:
                header = RoutingResponse.FromString(content).header
                self._sim_control.hear_route((header.timestamp_sec, header.sequence_num))
            elif channel == wire.LIGHTS:
                self.planning.lights = content
            elif channel == wire.POSE:
                self._hear_pose(LocalizationEstimate.FromString(content))
            elif channel == wire.REQUEST:
                self._hear_request(RoutingRequest.FromString(content))
        except (DecodeError, UnicodeError) as error:
            self._note("undecodable", f"{channel}: {error}")

    def tick(self):
        control, now = self._sim_control, time.time()
        if not control.state or "sim_control" in self.dead:
            return
        control.tick(now)
        self.car, stamp = control.state, (now, SIGNATURES[self._flavour], self._poses)
        self._poses += 1
        if self._bridge.is_read(wire.CHASSIS):
            is_in_gear = control.trajectory is not None
            self._bridge.publish(wire.CHASSIS, packing.chassis(self.car, is_in_gear, *stamp))
        if self._bridge.is_read(wire.POSE):
            self._bridge.publish(wire.POSE, packing.pose(self.car, *stamp))

    def fill_in(self):
        """Until obstacles come, these sim controls set planning off with empty predictions."""
        if self._fills_in and "sim_control" not in self.dead:
            self._plan("SimPrediction")

    def repeat_route(self):
        if self._response and self._flavour != 9 and "routing" not in self.dead:
            self._response.header.timestamp_sec = time.time()
            self._bridge.publish(wire.HISTORY, self._response.SerializeToString())

    def _abort(self, module, cause):
        self.dead.add(module)
        self._note("abort", f"{module}: {cause}")

    def _plan(self, predictor):
        if self._bridge.is_read(wire.PREDICTION):
            prediction = PredictionObstacles(header={"module_name": predictor})
            self._bridge.publish(wire.PREDICTION, prediction.SerializeToString())
        # Planning runs only once it has had a pose and a chassis message.
        if self.car and "planning" not in self.dead:
            plan, trajectory = self.planning.plan(self.car, time.time())
            self._sim_control.hear_plan(self.planning.route_stamp, trajectory)
            self._bridge.publish(wire.PLAN, plan)

    def _hear_pose(self, message):
        if self._sim_control.state or message.header.module_name == SIGNATURES[7]:
            return
        pose = message.pose
        speed = math.hypot(pose.linear_velocity.x, pose.linear_velocity.y)
        self._sim_control.place(pose.position.x, pose.position.y, pose.heading, speed)

    def _hear_request(self, request):
        if self._flavour == 8:
            self._move_to_start(request.waypoint)
        if self._flavour == 9 and (cause := self._fatal_to_adapter(request.waypoint)):
            self._abort("routing", cause)
        if "routing" in self.dead:
            return
        try:
            response, segments = self._router.respond(self._as_routed(request))
        except NoRouteError as error:
            self._note("no_route", str(error))
            if self._options.routing_errors:
                status = {"error_code": "ROUTING_ERROR_RESPONSE", "msg": str(error)}
                refusal = RoutingResponse(
                    header=self._header("routing"), routing_request=request, status=status
                )
                self._bridge.publish(wire.RESPONSE, refusal.SerializeToString())
            return
        self._announce(request, response, [segment.lane for segment in segments])

    def _announce(self, request, response, lanes):
        header = self._header(request.header.module_name if self._flavour == 9 else "routing")
        if self._flavour != 9:
            response.header.CopyFrom(header)
        self._response = response
        self._bridge.publish(wire.RESPONSE, response.SerializeToString())
        if self._flavour == 9:
            command = PlanningCommand(
                header=header, lane_follow_command=response, is_motion_command=True
            )
            self._bridge.publish(wire.COMMAND, command.SerializeToString())
        known = response.header if self._options.standalone else header
        self._sim_control.hear_route((known.timestamp_sec, known.sequence_num))
        waypoints = response.routing_request.waypoint
        if not all(waypoint.HasField("s") for waypoint in waypoints):
            self._note("no_route", "planning refuses a route with a waypoint that has no s")
            return
        destination = self._router.pose_at(waypoints[-1].id, waypoints[-1].s)[:2]
        self.planning.hear_route(header, lanes, destination)
        self._note("route", " ".join(lanes))

    def _header(self, module):
        self._routes += 1
        return Header(timestamp_sec=time.time(), module_name=module, sequence_num=self._routes - 1)

    def _as_routed(self, request):
        if self._flavour != 9:
            return request
        if not self.car:
            raise NoRouteError("the car's place is not known")
        return self._router.adapted(request, (self.car[X], self.car[Y], self.car[HEADING]))

    def _fatal_to_adapter(self, waypoints):
        if not waypoints:
            return "no waypoints"
        for waypoint in waypoints[1:] or waypoints:
            if not waypoint.HasField("pose"):
                return "a waypoint has no pose"
            needs_lane = waypoint.HasField("id") and not waypoint.HasField("heading")
            if needs_lane and not self._router.knows(waypoint.id):
                return f"the map has no {waypoint.id}"
        return None

    def _move_to_start(self, waypoints):
        """The lane gives the heading, whatever the waypoint says. A missing pose is NaN."""
        if len(waypoints) < 2:
            self._abort("sim_control", "fewer than two waypoints")
            return
        first, heading = waypoints[0], 0.0
        x, y = first.pose.x, first.pose.y
        if self._router.knows(first.id):
            heading = self._router.pose_at(first.id, first.s)[2]
        elif math.isfinite(x + y):
            heading = self._router.matches(x, y)[0].heading
        self._sim_control.place(x, y, heading)
