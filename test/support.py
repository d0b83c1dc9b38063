"""Builders that all tests share. A field added to the model needs a default only here.

Roads run along +x unless they bend. Lanes side by side count from 1, the rightmost, at y = 0.
"""

import math
from dataclasses import replace

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents.av import AV
from evita_ros.core.outcome import CENTRE, DIRECTIONS, Cause, Interaction, Outcome
from evita_ros.core.paths import path_along
from evita_ros.core.plan import Plan
from evita_ros.core.road import Lane, LanePosition, RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Drive, Frame, Trace
from evita_ros.core.vehicle import STEP, VehicleState

LANE_WIDTH = 3.5
HORIZON = 30  # steps in a plan


def line(start, end):
    """Points about 5 m apart."""
    return np.linspace(start, end, max(round(math.dist(start, end) / 5), 1) + 1)


def arc(centre, radius, first, last):
    """Points about 1 m apart, from one angle to another; rising angles turn left."""
    angles = np.linspace(first, last, max(round(abs(last - first) * radius), 2) + 1)
    return np.add(centre, radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def make_lane(lane_id, centre, width=LANE_WIDTH, **fields):
    centre = np.asarray(centre, dtype=np.float64)
    dx, dy = np.gradient(centre, axis=0).T
    left = np.column_stack([-dy, dx]) / np.hypot(dx, dy)[:, None] * width / 2
    return Lane(id=lane_id, left_bound=centre + left, right_bound=centre - left, **fields)


def make_road(*lanes, name="test"):
    return RoadMap(name=name, lanes={lane.id: lane for lane in lanes})


def straight_road(lanes=2, length=300.0, sections=1, **fields):
    """`length` in all. Lane 2 continues as 12 in the second section, 22 in the third, and so on."""
    built, each = [], length / sections
    for section in range(sections):
        for number in range(1, lanes + 1):
            lane_id, y = 10 * section + number, (number - 1) * LANE_WIDTH
            lane = make_lane(
                lane_id,
                line((section * each, y), ((section + 1) * each, y)),
                successors=(lane_id + 10,) if section + 1 < sections else (),
                left=lane_id + 1 if number < lanes else None,
                right=lane_id - 1 if number > 1 else None,
                alongside=tuple(lane_id + i for i in (-1, 1) if 1 <= number + i <= lanes),
                **fields,
            )
            built.append(lane)
    return make_road(*built, name="straight")


def curved_road(radius=40.0, approach=100.0):
    """Lane 1 is straight, 2 is a quarter turn to the left, and 3 goes on along +y."""
    x = approach + radius
    return make_road(
        make_lane(1, line((0, 0), (approach, 0)), successors=(2,)),
        make_lane(2, arc((approach, radius), radius, -math.pi / 2, 0), successors=(3,)),
        make_lane(3, line((x, radius), (x, radius + approach))),
        name="curved",
    )


def ring_road(radius=50.0):
    """Lanes 1 to 4 are the quarters of a circle round the origin, anticlockwise from +x."""
    quarters = [arc((0, 0), radius, i * math.pi / 2, (i + 1) * math.pi / 2) for i in range(4)]
    lanes = [make_lane(i, q, successors=(i % 4 + 1,)) for i, q in enumerate(quarters, 1)]
    return make_road(*lanes, name="ring")


def crossing_road():
    """Lane 1 along +x and lane 2 along +y cross at the origin, at s = 100 of their 200 m."""
    east, north = line((-100, 0), (100, 0)), line((0, -100), (0, 100))
    return make_road(make_lane(1, east), make_lane(2, north), name="crossing")


def make_state(vehicle=1, x=0.0, y=0.0, heading=0.0, speed=0.0, **fields):
    """4 m by 2 m unless told otherwise, which keeps sums by hand easy."""
    numbers = {"x": x, "y": y, "heading": heading, "speed": speed, "length": 4, "width": 2} | fields
    return VehicleState(id=vehicle, **{name: float(value) for name, value in numbers.items()})


def make_plan(times, x, y=0.0, heading=0.0, speed=0.0):
    """A single number stands for a whole column."""
    times, x, y, heading, speed = (
        np.array(column, dtype=np.float64)
        for column in np.broadcast_arrays(times, x, y, heading, speed)
    )
    return Plan(times=times, x=x, y=y, heading=heading, speed=speed)


def _speed_profile(speed, acceleration):
    """The times from now, distances and speeds of a plan that never reverses."""
    ahead = np.arange(HORIZON + 1) * STEP
    moving = np.minimum(ahead, speed / -acceleration) if acceleration < 0 else ahead
    speeds = np.maximum(speed + acceleration * moving, 0.0)
    return ahead, speed * moving + acceleration * moving**2 / 2, speeds


def straight_plan(state, step=0, acceleration=0.0):
    """Three seconds straight ahead from `state`, made at `step`."""
    ahead, driven, speeds = _speed_profile(state.speed, acceleration)
    x = state.x + driven * math.cos(state.heading)
    y = state.y + driven * math.sin(state.heading)
    return make_plan(step * STEP + ahead, x, y, state.heading, speeds)


def make_frame(step, *states, plans=None):
    return Frame(step=step, vehicles={state.id: state for state in states}, plans=plans or {})


def make_trace(*frames, drives=()):
    return Trace(frames=list(frames), drives=tuple(drives))


def make_task(lane=1, s=20.0, speed=10.0, goal=None, **fields):
    """`goal` is (lane, s); by default it lies 100 m on in the same lane."""
    goal = LanePosition(*(goal or (lane, s + 100.0)))
    return AV(start=LanePosition(lane, float(s)), speed=float(speed), goal=goal, **fields)


def make_scenario(*tasks, seed=0):
    """The vehicles' ids count from 1."""
    return Scenario.of(dict(enumerate(tasks, 1)), seed=seed)


def make_interaction(direction="F", **fields):
    """One cell from the centre in `direction`, or in the centre for None."""
    forward, left = DIRECTIONS[direction] if direction else (0, 0)
    interaction = Interaction(
        vehicle=1,
        step=1,
        cause=Cause(kind="vehicle", id=2, distance=5.0),
        change=10.0,
        forward=float(forward),
        left=float(left),
        cell=(CENTRE + forward, CENTRE + left),
    )
    return replace(interaction, **fields)


def make_outcome(*interactions, vehicles=2, **fields):
    drives = tuple(
        Drive(vehicle=i, ending="arrived", last_step=100, distance=100.0, clamped_steps=0)
        for i in range(1, vehicles + 1)
    )
    return Outcome(interactions=interactions, drives=drives, **fields)


class Scripted:
    """A planner that answers with `script(observation)`, and keeps what it was told."""

    def __init__(self, script):
        self._script = script

    def reset(self, mission):
        self.mission, self.observations = mission, []

    def plan(self, observation):
        self.observations.append(observation)
        return self._script(observation)


class Cruiser:
    """A planner that keeps to the first leg of its route at its start speed, blind to others."""

    def reset(self, mission):
        self._path = path_along(mission.road, mission.route.legs[0].lanes)
        self._s = self._path.s_of(mission.start_position)

    def acceleration(self, observation):
        return 0.0

    def plan(self, observation):
        ego = observation.ego
        self._s, d = self._path.project(ego.x, ego.y, self._s)
        ahead, driven, speeds = _speed_profile(ego.speed, self.acceleration(observation))
        x, y, heading, _ = np.transpose(
            [frenet.to_world(self._path.line, self._s + on, d, 0.0) for on in driven]
        )
        return make_plan(observation.time + ahead, x, y, heading, speeds)


class LateBraker(Cruiser):
    """Brakes at 5 m/s² while another vehicle's centre is within 12 m: it interacts, and may hit."""

    def acceleration(self, observation):
        ego = observation.ego
        is_near = any(math.hypot(o.x - ego.x, o.y - ego.y) < 12 for o in observation.others)
        return -5.0 if is_near else 0.0
