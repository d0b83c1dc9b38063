"""The Intelligent Driver Model (IDM), with the lane changes that the route needs."""

import math

import numpy as np

from evita_ros import LanePosition, Mission, Observation, Plan, VehicleState

AHEAD = np.arange(31) / 10  # s
ROOM = 13.0  # m that a lane change takes from a standstill


class IdmPlanner:
    def __init__(self, headway: float = 1.5, acceleration: float = 1.5, braking: float = 3.5):
        self.headway, self.acceleration, self.braking = headway, acceleration, braking

    def reset(self, mission: Mission) -> None:
        self.mission, self.legs = mission, mission.route.legs  # a lane change lies between two legs
        self.path = mission.path(self.legs[0].lanes)
        self.s = self.settled = self.path.s_of(mission.start_position)

    def pressure(self, rear: VehicleState, front: VehicleState, distance: float) -> float:
        """How hard IDM brakes `rear` for `front`."""
        closing = (rear.speed - front.speed) / (2 * math.sqrt(self.acceleration * self.braking))
        wanted_gap = 2.0 + rear.speed * max(self.headway + closing, 0.0)
        return self.acceleration * (wanted_gap / max(distance - front.length, 0.1)) ** 2

    def metres_into_next_leg(self) -> float:
        """Along the lanes, as on a cloverleaf the next leg passes below long before it begins."""
        lanes, target = self.mission.road.lanes, self.legs[1].lanes[0]
        begin = self.path.s_of(LanePosition(self.legs[0].lanes[0], 0.0))
        for lane in (lanes[i] for i in self.legs[0].lanes):
            if target in (lane.left, lane.right):
                break
            begin += lane.length
        return self.s - begin

    def change_lanes(self, seen: Observation, room: float) -> None:
        """Take the next leg once it has begun, if nobody must brake hard (MOBIL's safety rule)."""
        ego, path = seen.ego, self.mission.path(self.legs[1].lanes)
        begin = path.s_of(LanePosition(self.legs[1].lanes[0], 0.0))
        into = self.metres_into_next_leg()
        s, aside = path.project(ego.x, ego.y, near=begin + into)
        for other in seen.others:
            at, d = path.project(other.x, other.y, near=s)
            rear, front = (ego, other) if at > s else (other, ego)
            if abs(d) < 2.5 and self.pressure(rear, front, abs(at - s)) > self.braking:
                return
        if into > -ROOM and abs(aside) < 6.0 and s >= begin:
            self.legs, self.path, self.s = self.legs[1:], path, s
            self.settled = s + max(min(4.0 * ego.speed, room), ROOM)

    def plan(self, seen: Observation) -> Plan:
        ego = seen.ego
        if self.legs[0].side and self.s >= self.settled:
            self.change_lanes(seen, room=self.path.s_of_end(self.legs[0].end) - self.s)
        self.s, d = self.path.project(ego.x, ego.y, near=self.s)
        wanted = self.path.allowed_speed(self.s + ego.speed, self.mission.default_speed_limit)
        if self.legs[0].side:  # be able to stop, and wait for a gap
            left = self.path.s_of_end(self.legs[0].end) - ROOM - self.s - ego.speed
            wanted = min(wanted, math.sqrt(3.0 * max(left, 1e-6)))
        free = self.acceleration * (1 - (ego.speed / wanted) ** 4)
        rate = free = max(min(free, wanted - ego.speed), -self.braking)
        for other in seen.others:
            at, beside = self.path.project(other.x, other.y, near=self.s)
            if at > self.s and abs(beside - d / 2) < abs(d) / 2 + 2.2:  # in the old lane or the new
                rate = min(rate, max(free - self.pressure(ego, other, at - self.s), -8.0))
        limits = self.mission.limits  # a truck's are lower
        rate = min(max(rate, -limits.braking), limits.acceleration, limits.top_speed - ego.speed)

        speed = np.maximum(ego.speed + rate * AHEAD, 0.0)
        driven = (speed.cumsum() - (speed + ego.speed) / 2) / 10
        within = max(self.settled - self.s, 5.0 + ego.speed)
        x, y, heading = self.path.steer(ego, driven, within, near=self.s)
        return Plan(times=seen.time + AHEAD, x=x, y=y, heading=heading, speed=speed)
