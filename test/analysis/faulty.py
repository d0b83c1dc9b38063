"""Planners with one deliberate fault each, and the means to drive and judge them."""

import functools
import math
import random
from dataclasses import replace

import numpy as np

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core import frenet
from evita_ros.core.paths import path_along
from evita_ros.core.signals import LightTiming
from evita_ros.core.vehicle import STEP
from evita_ros.maps.reading import find_map, read_map
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from support import HORIZON, make_plan, make_scenario

# Lanes of the town. Those that lead to a line are 80 m long, and end at it.
TO_LIGHT, TO_LIGHT_RIGHT, PAST_LIGHT, PAST_LIGHT_RIGHT = 9, 10, 7, 8  # eastwards
TO_STOP, PAST_STOP = 31, 4  # eastwards
TO_STOP_SOUTH, PAST_STOP_SOUTH = 29, 1
TO_YIELD, PAST_YIELD, MAIN_ROAD, PAST_MAIN_ROAD = 47, 3, 45, 3
LINE = 80.0
FRONT = SimulationSettings().vehicle_length / 2
RED = LightTiming(green_steps=600, first_phase=0)
GREEN = LightTiming(green_steps=600, first_phase=2)


@functools.cache
def town():
    return read_map(find_map("town"))


class Pilot:
    """Keeps to the first leg of its route, blind to all but what its scripts look at.

    `pedal(time, s, speed)` is its acceleration, `shift(s)` its offset to the left and
    `status(time)` what it declares. s counts from the start of its first lane.
    """

    def __init__(self, pedal=None, shift=None, status=None):
        self._pedal = pedal or (lambda *_: 0.0)
        self._shift = shift or (lambda _: 0.0)
        self._status = status or (lambda _: "driving")

    def reset(self, mission):
        self._path = path_along(mission.road, mission.route.legs[0].lanes)
        self._s = self._path.s_of(mission.start_position)
        self._origin = self._s - mission.start_position.s

    def plan(self, observation):
        ego = observation.ego
        self._s, _ = self._path.project(ego.x, ego.y, self._s)
        pedal = self._pedal(observation.time, self._s - self._origin, ego.speed)
        ahead = np.arange(HORIZON + 1) * STEP
        speeds = np.maximum(ego.speed + pedal * ahead, 0.0)
        driven = np.cumsum([0.0, *(speeds[1:] + speeds[:-1]) / 2 * STEP])
        x, y, heading, _ = np.transpose([self._pose(self._s + on) for on in driven])
        if not speeds.any():
            x, y, heading = ego.x, ego.y, ego.heading
        plan = make_plan(observation.time + ahead, x, y, heading, speeds)
        return replace(plan, status=self._status(observation.time))

    def _pose(self, s):
        here, next_ = (self._shift(s - self._origin + on) for on in (0.0, 0.01))
        return frenet.to_world(self._path.line, s, here, (next_ - here) / 0.01)


def halts(front_at, goes_at=math.inf, crawl=0.0):
    """A pedal that slows to `crawl` with the front at a place, and drives on at a time."""

    def pedal(time, s, speed):
        if time >= goes_at:
            return 2.0 * (speed < 8)
        rest = front_at - FRONT - s
        needed = (speed**2 - crawl**2) / (2 * rest) if rest > 0.01 else (speed - crawl) / STEP
        return -min(needed, 3.5) if needed > 1.0 or rest < 1.0 else 0.0

    return pedal


def swerves(*moves):
    """A shift of smooth moves, each (from s, to s, metres to the left)."""

    def shift(s):
        shares = ((min(max((s - a) / (b - a), 0.0), 1.0), left) for a, b, left in moves)
        return sum(left * (1 - math.cos(math.pi * share)) / 2 for share, left in shares)

    return shift


def driven(road, *drivers, steps=200, pedestrians=None, **scenario):
    """The trace of (task, planner) pairs in the real simulator."""
    tasks, planners = zip(*drivers, strict=True)
    return drive(
        road,
        replace(make_scenario(*tasks).with_behaviours(pedestrians or {}), **scenario),
        iter(planners).__next__,
        SimulationSettings(max_steps=steps),
    )


def findings(road, trace, **settings):
    return list(analyse(road, trace, AnalysisSettings(**settings)).findings)


def verdict(road, trace, **settings):
    """Each finding's kind and vehicles. A sensor's noise must make no difference to them."""
    clean, noisy = (
        [(found.kind, *found.vehicles) for found in findings(road, each, **settings)]
        for each in (trace, jittered(trace))
    )
    assert noisy == clean
    return clean


def jittered(trace, seed=0):
    noise = random.Random(seed).uniform

    def shaken(state):
        return replace(
            state,
            x=state.x + noise(-0.05, 0.05),
            y=state.y + noise(-0.05, 0.05),
            heading=state.heading + noise(-0.01, 0.01),
            speed=abs(state.speed + noise(-0.1, 0.1)),
        )

    return edited(
        trace, lambda f: replace(f, vehicles={i: shaken(s) for i, s in f.vehicles.items()})
    )


def edited(trace, edit):
    """The trace with `edit(frame)` for each frame; None drops one."""
    return replace(trace, frames=[new for frame in trace.frames if (new := edit(frame))])


def unjudged(trace, vehicle):
    """As in a road test, where another vehicle is only perceived."""

    def edit(frame):
        vehicles = dict(frame.vehicles)
        seen = {vehicle: vehicles.pop(vehicle)} if vehicle in vehicles else {}
        plans = {i: plan for i, plan in frame.plans.items() if i != vehicle}
        return replace(frame, vehicles=vehicles, plans=plans, others={**frame.others, **seen})

    return edited(trace, edit)
