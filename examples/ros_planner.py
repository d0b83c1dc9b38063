#!/usr/bin/env python3
"""A planner as a ROS 2 node. It follows its route, keeps its distance, and heeds lights and signs.

    evita campaign highway --planner ros --set 'planner_options.command=python3 ros_planner.py'

It knows no right of way, so it has accidents in junctions. See docs/planners.md.
"""

import contextlib
import math

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from evita_ros.msg import Mission, Obstacles, Plan, TrafficLights

STEP, HORIZON = 0.1, 30  # s; steps in a plan
ACCELERATION, BRAKING, HARDEST_BRAKING, IN_BENDS = 1.5, 2.0, 8.0, 2.0  # m/s²
LEAST_GAP, LAST_CHANCE = 2.0, 12.0  # m: to what is ahead; that a lane change needs
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Line:
    """A leg's centre line. A row is the index of one of its points."""

    def __init__(self, leg):
        self.leg, self.spacing = leg, leg.s[1] - leg.s[0]
        self.points = list(zip(leg.x, leg.y, strict=True))
        self.row = self.row_at(leg.start)
        self.speeds = [
            min(limit, math.sqrt(IN_BENDS / max(abs(curvature), 1e-9)))
            for limit, curvature in zip(leg.speed_limit, leg.curvature, strict=True)
        ]
        for row in reversed(range(len(self.speeds) - 1)):  # brake ahead of bends and limits
            reachable = math.sqrt(self.speeds[row + 1] ** 2 + BRAKING * self.spacing)
            self.speeds[row] = min(self.speeds[row], reachable)

    def row_at(self, s):
        return min(max(round(s / self.spacing), 0), len(self.points) - 1)

    def project(self, x, y, row):
        """The metres along and to the left of the line, searching from `row`."""
        for _ in range(4):
            dx, dy = x - self.leg.x[row], y - self.leg.y[row]
            cos, sin = math.cos(self.leg.heading[row]), math.sin(self.leg.heading[row])
            s, left = self.leg.s[row] + dx * cos + dy * sin, dy * cos - dx * sin
            if row == self.row_at(s):
                break
            row = self.row_at(s)
        return s, left

    def locate(self, ego):
        s, left = self.project(ego.x, ego.y, self.row)
        self.row = self.row_at(s)
        return s, left

    def traffic(self, seen):
        """The gap to each road user on this line, whether it is ahead, and its speed along it."""
        own, _ = self.locate(seen.ego)
        for other in seen.obstacles:
            s, left = self.project(other.x, other.y, self.row)
            if abs(left) < (other.width + seen.ego.width) / 2 + 0.8:
                speed = other.speed * math.cos(other.heading - self.leg.heading[self.row_at(s)])
                yield abs(s - own) - (other.length + seen.ego.length) / 2, s > own, speed


class Driver:
    """One mission. Nothing is carried over to the next, so every run is repeatable."""

    def __init__(self, mission, headway):
        self.lines, self.headway = [Line(leg) for leg in mission.route], headway
        self.old_line, self.signs_obeyed = None, set()

    def change_lanes(self, seen):
        s, left = self.lines[0].locate(seen.ego)
        if abs(left) < 1.0:
            self.old_line = None
        if len(self.lines) > 1 and not self.old_line and s >= self.lines[0].leg.change_from:
            own = seen.ego.speed
            if all(
                gap > LEAST_GAP + 0.5 * own + 2.0 * max(own - speed if ahead else speed - own, 0.0)
                for gap, ahead, speed in self.lines[1].traffic(seen)
            ):
                self.old_line = self.lines.pop(0)

    def things_ahead(self, seen, lights, s):
        """The gap to each thing that must not be reached, and its speed."""
        ego, leg = seen.ego, self.lines[0].leg
        for line in filter(None, [self.lines[0], self.old_line]):
            yield from ((gap, speed) for gap, ahead, speed in line.traffic(seen) if ahead)
        if leg.side:
            yield leg.end - LAST_CHANCE - s, 0.0
        green = {light.id for light in lights.lights if light.colour == "green"}
        for stop in leg.stop_lines:
            gap = stop.s - s - ego.length / 2
            if stop.kind == "stop_sign" and gap < 3.0 and ego.speed < 0.1:
                self.signs_obeyed.add(stop.id)
            is_sign = stop.kind == "stop_sign" and stop.id not in self.signs_obeyed
            is_closed = stop.kind == "light" and stop.id not in green  # or hidden by fog
            if (is_sign or is_closed) and gap > ego.speed**2 / HARDEST_BRAKING:
                yield gap + LEAST_GAP / 2, 0.0

    def acceleration(self, speed, wanted, gaps):
        """The intelligent driver model."""
        pressure = 0.0
        for gap, other in gaps:
            closing = (speed - other) / (2 * math.sqrt(ACCELERATION * BRAKING))
            needed = LEAST_GAP + speed * max(self.headway + closing, 0.0)
            pressure = max(pressure, (needed / max(gap, 0.1)) ** 2)
        free = max(1 - (speed / wanted) ** 4, -2.0)
        return max(ACCELERATION * (free - pressure), -HARDEST_BRAKING)

    def plan(self, seen, lights):
        self.change_lanes(seen)
        line, ego = self.lines[0], seen.ego
        x, y, heading, speed, curvature = ego.x, ego.y, ego.heading, ego.speed, ego.curvature
        first, _ = line.locate(ego)
        things = list(self.things_ahead(seen, lights, first))
        row, states = line.row, [(seen.step * STEP, x, y, heading, speed)]
        for step in range(HORIZON):
            s, left = line.project(x, y, row)
            row = line.row_at(s)
            gaps = [(gap + other * step * STEP - (s - first), other) for gap, other in things]
            after = max(speed + self.acceleration(speed, line.speeds[row], gaps) * STEP, 0.0)
            driven = (speed + after) / 2 * STEP
            # Steer with the line, and so that an offset dies away over a few times `reach`.
            reach = max(0.9 * speed, 3.0)
            astray = math.remainder(heading - line.leg.heading[row], math.tau)
            steer = line.leg.curvature[row] - (2 * astray + left / reach) / reach
            curvature = min(max(steer, curvature - 0.04, -0.24), curvature + 0.04, 0.24)
            x += driven * math.cos(heading + curvature * driven / 2)
            y += driven * math.sin(heading + curvature * driven / 2)
            heading, speed = heading + curvature * driven, after
            states.append(((seen.step + step + 1) * STEP, x, y, heading, speed))
        times, x, y, heading, speed = map(list, zip(*states, strict=True))
        return Plan(times=times, x=x, y=y, heading=heading, speed=speed)


class Planner(Node):
    def __init__(self):
        super().__init__("planner")
        self.headway = self.declare_parameter("headway", 1.5).value  # s
        self.mission = self.seen = self.lights = None
        self.plans = self.create_publisher(Plan, "planning", LATCHED)
        self.create_subscription(Mission, "mission", self.on_mission, LATCHED)
        self.create_subscription(Obstacles, "perception/obstacles", self.on_obstacles, LATCHED)
        self.create_subscription(
            TrafficLights, "perception/traffic_lights", self.on_lights, LATCHED
        )

    def on_mission(self, mission):
        self.mission, self.driver = mission, Driver(mission, self.headway)
        self.answer()

    def on_obstacles(self, seen):
        self.seen = seen
        self.answer()

    def on_lights(self, lights):
        self.lights = lights
        self.answer()

    def answer(self):
        """Topics arrive in any order, so whichever completes a step has it planned."""
        mission, seen, lights = self.mission, self.seen, self.lights
        if not (mission and seen and lights):
            return
        if mission.scenario == seen.scenario == lights.scenario and seen.step == lights.step:
            plan = self.driver.plan(seen, lights)
            plan.header, plan.vehicle = seen.header, seen.vehicle
            plan.scenario, plan.step = seen.scenario, seen.step
            self.plans.publish(plan)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Planner())
