"""One drive along a route: the reference planner, in real time and about the rear axle."""

import functools
import math

import numpy as np

from evita_ros.model.geometry import nearest_on_polyline
from evita_ros.model.plan import Decision
from evita_ros.model.road import LanePosition
from evita_ros.model.routes import LAST_CHANCE, Leg, Route, find_route
from evita_ros.model.vehicle import STEP, VehicleState
from evita_ros.planners.contract import Mission, Observation
from evita_ros.planners.reference.holds import Hold
from evita_ros.planners.reference.planner import ReferencePlanner
from stand_in.packing import ACCELERATION, CURVATURE, HEADING, SPEED, TIME, S, X, Y

LENGTH, WIDTH, AXLE_TO_CENTRE = 4.933, 2.11, 1.4235  # the Lincoln MKZ
DESTINATION = Decision("stop", "obstacle", "DEST")
SHORT_OF_FENCE = 1.0  # m, at which the planner halts

_KERB_SLACK = 0.25  # m; without it, so wide a car never enters some tight bends
_OFF_ROUTE = 10.0  # m
_OFF_PLAN = 2.5  # m
_DEFAULT_LIMIT = 11.176  # m/s, Apollo's cruising speed
_FINE_STEP = 0.02  # s
_FINE_GRID = _FINE_STEP * np.arange(-19, 51)
_GRID = np.concatenate([_FINE_GRID, _FINE_GRID[-1] + STEP * np.arange(1, 22)])
_REMEMBERED = 6  # steps


class OffRouteError(Exception):
    pass


class _HaltingPlanner(ReferencePlanner):
    """Halts with its front `short` metres before its goal, and shows where it means to wait."""

    def __init__(self, short):
        super().__init__()
        self._fence = SHORT_OF_FENCE - short

    def _holds(self, seen):
        self.holds, self.guidance = super()._holds(seen), self._guidance
        _widen(self.guidance.path)
        self.front = self._state.s + LENGTH / 2
        if math.isfinite(self.guidance.goal):
            self.holds.append(Hold(self.guidance.goal + self._fence, DESTINATION))
        return self.holds


class Driver:
    """Plans on a grid of 0.1 s from `now`. Raises OffRouteError if the car is not on the lanes."""

    def __init__(self, road, lanes, destination, short, car, now):
        self._began, self._step = now, -1
        # Rows of the centre, from a few steps ago to the end of the plan. Headings are unwrapped.
        self._rows = np.array([car])
        self._rows[0, [TIME, S]] = 0.0
        self._rows[0, X] += AXLE_TO_CENTRE * math.cos(car[HEADING])
        self._rows[0, Y] += AXLE_TO_CENTRE * math.sin(car[HEADING])
        self.planner, self.plan, self.others = _HaltingPlanner(short), None, ()
        self.planner.reset(_mission(road, lanes, destination, _state(self._rows[0])))

    def is_followed_by(self, car, now):
        time, rows = now - self._began, self._rows
        if not rows[0, TIME] <= time < rows[-1, TIME] - 2 * STEP:
            return False
        x, y, heading = (np.interp(time, rows[:, TIME], rows[:, i]) for i in (X, Y, HEADING))
        axle = x - AXLE_TO_CENTRE * math.cos(heading), y - AXLE_TO_CENTRE * math.sin(heading)
        lag = car[SPEED] * STEP  # of a sim control that ticks slowly
        return math.dist(axle, (car[X], car[Y])) < _OFF_PLAN + lag

    def update(self, now, perceive):
        """Plan from the next step on, unless that is done. True if there is a new plan.

        `perceive(lead)` gives the others as they will be in `lead` seconds, and the lights.
        """
        step = math.ceil((now - self._began) / STEP)
        if step <= self._step:
            return False
        at = int(np.abs(self._rows[:, TIME] - step * STEP).argmin())
        self.others, lights = perceive(self._began + step * STEP - now)
        first, self._step = self._rows[at], step
        seen = Observation(step=step, ego=_state(first), others=self.others, lights=lights)
        self.plan = plan = self.planner.plan(seen)
        rows = np.empty((len(plan.times), 8))
        rows[0] = first
        rows[1:, TIME], rows[1:, X], rows[1:, Y] = plan.times[1:], plan.x[1:], plan.y[1:]
        turns = (np.diff(plan.heading, prepend=first[HEADING])[1:] + math.pi) % math.tau - math.pi
        start = first[HEADING] + math.remainder(plan.heading[0] - first[HEADING], math.tau)
        driven = np.hypot(np.diff(plan.x), np.diff(plan.y))
        rows[1:, HEADING], rows[1:, S] = start + turns.cumsum(), first[S] + driven.cumsum()
        rows[1:, CURVATURE] = turns / np.maximum(driven, 0.002)
        rows[1:, SPEED], rows[1:, ACCELERATION] = plan.speed[1:], np.diff(plan.speed) / STEP
        self._rows = np.concatenate([self._rows[max(at - _REMEMBERED, 0) : at], rows])
        return True

    def trajectory(self, now):
        """Rear-axle points on Apollo's grid: some past ones, fine for a second, then coarse."""
        known, time = self._rows[:, TIME], now - self._began
        times = math.floor(time / _FINE_STEP) * _FINE_STEP + _GRID
        times = times[(times >= known[0]) & (times <= known[-1])]
        rows = np.column_stack([np.interp(times, known, column) for column in self._rows.T])
        rows[:, TIME] += self._began
        rows[:, S] -= np.interp(time, times, rows[:, S])
        rows[:, X] -= AXLE_TO_CENTRE * np.cos(rows[:, HEADING])
        rows[:, Y] -= AXLE_TO_CENTRE * np.sin(rows[:, HEADING])
        rows[:, HEADING] = (rows[:, HEADING] + math.pi) % math.tau - math.pi
        return rows


@functools.cache
def _widen(path):
    path.room = path.room + _KERB_SLACK


def _state(row):
    _, x, y, heading, curvature, _, speed, acceleration = row.tolist()
    return VehicleState(
        id=-1,
        x=x,
        y=y,
        heading=math.remainder(heading, math.tau),
        speed=speed,
        acceleration=acceleration,
        curvature=curvature,
        length=LENGTH,
        width=WIDTH,
    )


def _mission(road, lanes, destination, car):
    fits = []
    for index, lane in enumerate(lanes):
        s, heading, offset = nearest_on_polyline(road.lanes[lane].centre, car.x, car.y)
        if abs(offset) < _OFF_ROUTE and math.cos(heading - car.heading) > 0:
            fits.append((abs(offset), index, s))
    if not fits:
        raise OffRouteError("the car is on no lane of its route")
    _, index, s = min(fits)
    lanes, start = tuple(lanes[index:]), LanePosition(lanes[index], s)
    goal = LanePosition(
        lanes[-1], nearest_on_polyline(road.lanes[lanes[-1]].centre, *destination)[0]
    )
    if all(lanes[i + 1] in road.lanes[lane].successors for i, lane in enumerate(lanes[:-1])):
        length = sum(road.lanes[lane].length for lane in lanes[:-1]) + goal.s - s
        route = Route((Leg(lanes, 0, goal),), length)
    else:
        routes = (find_route(road, start, goal, room) for room in (25.0, LAST_CHANCE, 0.0))
        route = next(filter(None, routes), None)
    return Mission(
        road=road,
        start=car,
        start_position=start,
        goal=goal,
        route=route,
        default_speed_limit=_DEFAULT_LIMIT,
        seed=0,
    )
