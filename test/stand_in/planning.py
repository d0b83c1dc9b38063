"""Prediction and planning: obstacles, lights and a route in, and one plan out for each call."""

import math

import numpy as np
from apollo_modules.modules.common_msgs.perception_msgs.perception_obstacle_pb2 import (
    PerceptionObstacle,
    PerceptionObstacles,
)
from apollo_modules.modules.common_msgs.perception_msgs.traffic_light_detection_pb2 import (
    TrafficLight,
    TrafficLightDetection,
)
from apollo_modules.modules.common_msgs.planning_msgs.planning_pb2 import ADCTrajectory
from google.protobuf.message import DecodeError

from evita_ros.model.vehicle import VehicleState
from stand_in import packing
from stand_in.decisions import decision_of
from stand_in.driver import Driver, OffRouteError

_KINDS = {
    PerceptionObstacle.VEHICLE: "vehicle",
    PerceptionObstacle.PEDESTRIAN: "pedestrian",
    PerceptionObstacle.BICYCLE: "bicycle",
}
_COLOURS = {TrafficLight.GREEN: "green", TrafficLight.YELLOW: "yellow"}
_SENSING_RANGE = 100.0  # m
_EXPIRY = 5.0  # s
# In metres from the front: the wall's 0.1, and twice the rule's stop distance.
_SHORT_OF_DESTINATION = {7: 1.1, 8: 1.1, 9: 0.5}
_SMOOTHING = 0.15  # s from the first call with a new route until its reference line is there
_FIRST = ADCTrajectory(is_replan=True, replan_reason="replan for no previous trajectory.")
_REPLAN, _STITCHED = (m.SerializeToString() for m in (_FIRST, ADCTrajectory(is_replan=False)))


class Planning:
    """`obstacles` and `lights` are the latest messages; they are parsed only when needed."""

    def __init__(self, road, options, note):
        self.obstacles = self.lights = b""
        self.blind_to = set()
        self._road, self._note, self._sequence = road, note, 0
        self._lanes = {road.source_ids[lane]: lane for lane in road.lanes}
        lights = {line.id for line in road.stop_lines if line.kind == "light"}
        self._signals = {road.source_ids[light]: light for light in lights}
        self._short = _SHORT_OF_DESTINATION[options.flavour]
        bulk = {"planning_data": {"path": [{"name": " " * options.debug_bytes}]}}
        self._debug = ADCTrajectory(debug=bulk).SerializeToString() if options.debug_bytes else b""
        self.lose_route()

    def lose_route(self):
        self.route_stamp = self._driver = self._route = None
        self._routing_header = b""

    def hear_route(self, header, lanes, destination):
        self.route_stamp = header.timestamp_sec, header.sequence_num
        self._routing_header = ADCTrajectory(routing_header=header).SerializeToString()
        self._driver = self._ready_at = None
        self._route = [self._lanes[lane] for lane in lanes if lane in self._lanes], destination

    def plan(self, car, now):
        """The serialised plan, and its trajectory if it has one."""
        header = packing.header(ADCTrajectory, now, "planning", self._sequence)
        self._sequence += 1
        if not self._route:
            return header + _not_ready("routing not ready"), None
        self._ready_at = self._ready_at or now + _SMOOTHING
        if now < self._ready_at:
            standstill = np.array([[now + k / 10, *car[1:4], 0, 0, 0, 0] for k in range(30)])
            refusal = _not_ready("Failed to create reference line") + self._routing_header
            return header + refusal + packing.points(standstill, now), standstill
        is_replan = not (self._driver and self._driver.is_followed_by(car, now))
        if is_replan:
            try:
                self._driver = Driver(self._road, *self._route, self._short, car, now)
            except OffRouteError:
                refusal = _not_ready("Failed to create reference line")
                return header + refusal + self._routing_header, None
        driver = self._driver
        if driver.update(now, lambda lead: (self._others(car, lead), self._colours(now))):
            is_fallback = driver.plan.status == "emergency_stop"
            self._rest = ADCTrajectory(
                gear="GEAR_DRIVE",
                decision=decision_of(self._road, driver, car),
                trajectory_type="SPEED_FALLBACK" if is_fallback else "NORMAL",
            ).SerializeToString()
        trajectory = driver.trajectory(now)
        parts = [header, self._debug, _REPLAN if is_replan else _STITCHED]
        parts += [packing.points(trajectory, now), self._rest, self._routing_header]
        return b"".join(parts), trajectory

    def _parsed(self, message, content):
        try:
            return message.FromString(content)
        except (DecodeError, UnicodeError) as error:
            self._note("undecodable", f"{message.DESCRIPTOR.name}: {error}")
            return message()

    def _others(self, car, lead):
        if "obstacles" in self.blind_to:
            return ()
        others = []
        for seen in self._parsed(PerceptionObstacles, self.obstacles).perception_obstacle:
            (x, y), theta = (seen.position.x, seen.position.y), seen.theta
            vx, vy = seen.velocity.x, seen.velocity.y
            numbers = [x, y, theta, *(p.x + p.y for p in seen.polygon_point)]
            numbers += [vx, vy] if seen.HasField("velocity") else []
            if not (math.isfinite(sum(numbers)) and min(seen.length, seen.width, seen.height) > 0):
                self._note("invalid_obstacle", str(seen.id))
            elif math.dist((x, y), (car[packing.X], car[packing.Y])) < _SENSING_RANGE:
                vx, vy = _known(vx), _known(vy)
                ax, ay = _known(seen.acceleration.x), _known(seen.acceleration.y)
                state = VehicleState(
                    id=seen.id,
                    x=x + lead * vx,
                    y=y + lead * vy,
                    heading=theta,
                    speed=math.hypot(vx, vy),
                    acceleration=ax * math.cos(theta) + ay * math.sin(theta),
                    length=seen.length,
                    width=seen.width,
                    kind=_KINDS.get(seen.type, "obstacle"),
                )
                others.append(state)
        return tuple(others)

    def _colours(self, now):
        if "lights" in self.blind_to:
            return dict.fromkeys(self._signals.values(), "green")
        message = self._parsed(TrafficLightDetection, self.lights)
        # Apollo refuses a message from the future, but keeps an old one for ever.
        lights = message.traffic_light if message.header.timestamp_sec < now + _EXPIRY else ()
        shown = {light.id: _COLOURS.get(light.color, "red") for light in lights}
        return {light: shown.get(name, "red") for name, light in self._signals.items()}


def _known(number):
    return number if math.isfinite(number) else 0.0


def _not_ready(reason):
    main = {"not_ready": {"reason": reason}}
    return ADCTrajectory(decision={"main_decision": main}).SerializeToString()
