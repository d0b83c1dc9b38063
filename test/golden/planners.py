"""Planners with a fault each, so that the golden runs have every ending."""

import numpy as np

from evita_ros import Mission, Observation, Plan

AHEAD = np.arange(31) / 10  # s


class Blind:
    """Keeps to its lane at its start speed, whatever is in the way."""

    def reset(self, mission: Mission) -> None:
        self.path = mission.path(mission.route.legs[0].lanes)
        self.s = self.path.s_of(mission.start_position)

    def plan(self, seen: Observation) -> Plan:
        ego = seen.ego
        self.s, _ = self.path.project(ego.x, ego.y, near=self.s)
        x, y, heading = self.path.steer(ego, ego.speed * AHEAD, 5.0 + ego.speed, near=self.s)
        speed = np.full_like(AHEAD, ego.speed)
        return Plan(times=seen.time + AHEAD, x=x, y=y, heading=heading, speed=speed)


class Unsteered:
    """Goes straight on, wherever the road goes."""

    def reset(self, mission: Mission) -> None:
        pass

    def plan(self, seen: Observation) -> Plan:
        ego, ones = seen.ego, np.ones_like(AHEAD)
        along_x, along_y = ego.velocity
        return Plan(
            times=seen.time + AHEAD,
            x=ego.x + along_x * AHEAD,
            y=ego.y + along_y * AHEAD,
            heading=ego.heading * ones,
            speed=ego.speed * ones,
        )


class Raising(Blind):
    def plan(self, seen: Observation) -> Plan:
        if seen.step == 25:
            raise ZeroDivisionError("no gap")
        return super().plan(seen)
