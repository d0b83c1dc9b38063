"""The planning cycle around the FrenetiX core, and the paper's emergency rule."""

import itertools
import math

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.geometry import Floats
from evita_ros.core.plan import Plan, PlanStatus
from evita_ros.core.road import LanePosition, lanes_under
from evita_ros.core.routes import LAST_CHANCE, Route, find_route
from evita_ros.core.scenario import goal_area
from evita_ros.core.vehicle import STANDING, STEP, VehicleState
from evita_ros.planners.braking import braking
from evita_ros.planners.contract import Mission, Observation
from evita_ros.planners.frenetix.checks import is_drivable, is_safe
from evita_ros.planners.frenetix.core import (
    SHORTEST_MOVE,
    SPEED,
    Choice,
    Core,
    Sampling,
    State,
    Weights,
    X,
    Y,
)
from evita_ros.planners.frenetix.course import course_from
from evita_ros.planners.reference.costs import is_tailing
from evita_ros.planners.reference.prediction import FORESIGHT, into_frame, predict

# FrenetiX reaches a wanted speed in about a second, so it is asked for a little at a time.
_MOST_LOSS, _MOST_GAIN = 2.2, 1.5  # m/s
_MOST_HURRY = 5.0  # m/s either way, as its own velocity planner asks for
_PREVIEW = 1.0  # s
_LARGEST_OPTION = 1000

_BRAKING = 8.0  # m/s², to a standstill, which FrenetiX's smooth candidates cannot do at once


class FrenetixPlanner:
    """Every `replan_steps`, FrenetiX chooses among candidates over `horizon_steps`.

    They end up to `largest_offset` metres to either side of its course.
    If none is safe, the vehicle is in emergency mode. After `max_emergency_slowdown` such steps
    in a row it halts for good. The weights are those of FrenetiX's costs. The predicted place of
    another vehicle along its way has a standard deviation of `prediction_uncertainty` m a second.
    With an `arrival_step`, it aims to be at its goal then, whatever the limits and bends.
    """

    def __init__(
        self,
        *,
        max_emergency_slowdown: int = 5,
        jerk_weight: float = 0.2,
        speed_weight: float = 1.0,
        path_weight: float = 5.0,
        collision_weight: float = 0.2,
        prediction_uncertainty: float = 0.5,
        horizon_steps: int = 30,
        largest_offset: float = 3.0,
        replan_steps: int = 1,
        arrival_step: int = 0,
    ) -> None:
        self._arrival_step = _steps("arrival_step", arrival_step, 0)
        self._most_emergency_steps = _steps("max_emergency_slowdown", max_emergency_slowdown, 1)
        self._sampling = Sampling(
            _steps("horizon_steps", horizon_steps, SHORTEST_MOVE, FORESIGHT - 1),
            _checked("largest_offset", largest_offset),
            _steps("replan_steps", replan_steps, 1, SHORTEST_MOVE - 1),
        )
        self._weights = Weights(
            _checked("jerk_weight", jerk_weight),
            _checked("speed_weight", speed_weight),
            _checked("path_weight", path_weight),
            _checked("collision_weight", collision_weight),
        )
        self._uncertainty = _checked("prediction_uncertainty", prediction_uncertainty)

    def reset(self, mission: Mission) -> None:
        self._mission, self._goal = mission, goal_area(mission.road, mission.goal)
        self._emergency_steps = self._chosen_at = 0
        self._last: Choice | None
        self._take(mission.start_position, mission.route)

    def plan(self, observation: Observation) -> Plan:
        ego = observation.ego
        self._locate(ego)
        if not (self._last and observation.step - self._chosen_at < self._last.steps):
            choice, is_halting = None, self._emergency_steps >= self._most_emergency_steps
            if not is_halting:
                choice, is_emergency = self._choose(observation)
                self._emergency_steps = self._emergency_steps + 1 if is_emergency else 0
            self._last, self._chosen_at = choice, observation.step
        if self._last:
            motion = self._last.motion[:, observation.step - self._chosen_at :]
        else:
            motion = braking(ego, self._course.line, self._s, _BRAKING, self._sampling.horizon)
        status: PlanStatus = "driving" if math.isfinite(self._course.goal) else "no_route"
        x, y, heading, speed = motion
        return Plan(
            times=(np.arange(len(x), dtype=np.float64) + observation.step) * STEP,
            x=x,
            y=y,
            heading=(heading + math.pi) % math.tau - math.pi,
            speed=speed,
            status="emergency_stop" if self._emergency_steps else status,
        )

    def _take(self, position: LanePosition, route: Route | None) -> None:
        self._course = course_from(self._mission, position, route)
        side = self._mission.road.side
        self._core = Core(self._course.line, self._weights, self._sampling, self._uncertainty, side)
        self._s, self._d = self._course.start, 0.0
        self._last = None

    def _locate(self, ego: VehicleState) -> None:
        """Find the vehicle on its course, or on a new one if it has missed its goal."""
        self._s, self._d = frenet.project(self._course.line, ego.x, ego.y, self._s)
        road = self._mission.road
        if self._s > self._course.goal + self._goal[3] and (places := lanes_under(road, ego)):
            rooms = (25.0, LAST_CHANCE)
            routes = (find_route(road, places[0], self._mission.goal, room) for room in rooms)
            self._take(places[0], next(filter(None, routes), None))
            self._s, self._d = frenet.project(self._course.line, ego.x, ego.y, self._s)

    def _choose(self, seen: Observation) -> tuple[Choice | None, bool]:
        """The candidate to drive, or None to brake, and whether this is an emergency."""
        ego, core = seen.ego, self._core
        is_moving, wanted = ego.speed >= STANDING, self._wanted_speed(ego.speed, seen.step)
        if not is_moving and wanted < STANDING:
            return None, False
        if (state := self._state(ego)) is None:
            return None, is_moving
        forecasts, road = self._forecasts(seen), self._mission.road
        candidates, again = itertools.tee(core.candidates(ego, state, wanted))
        choice = core.cheapest(
            candidates, forecasts, lambda m: is_safe(m, ego, forecasts, road, self._goal)
        )
        if choice or not is_moving:
            return choice, False
        # From hard braking, the only candidates that do not reverse may be ones that speed up.
        return core.stopping(again, lambda m: m[SPEED, -1] < ego.speed and is_drivable(m)), True

    def _state(self, ego: VehicleState) -> State | None:
        """As in FrenetiX, a cycle starts from the last plan, if the vehicle has followed it."""
        last = self._last
        is_on_it = last and math.dist(last.motion[[X, Y], last.steps], (ego.x, ego.y)) < 1e-6
        if last and last.next_state and is_on_it:
            return last.next_state
        return self._core.measure(ego, self._s)

    def _wanted_speed(self, speed: float, step: int) -> float:
        if self._arrival_step and math.isfinite(self._course.goal):
            time_left = (self._arrival_step - step) * STEP
            on_time = (self._course.goal - self._s) / time_left if time_left > 0 else speed
            return min(max(on_time, speed - _MOST_HURRY, 0.0), speed + _MOST_HURRY)
        speeds = self._course.speeds
        first, last = (frenet.row_at(speeds, self._s + speed * time) for time in (0.0, _PREVIEW))
        safe = float(speeds[first : last + 1].min())
        return min(max(safe, speed - _MOST_LOSS), speed + _MOST_GAIN)

    def _forecasts(self, seen: Observation) -> Floats:
        """Like FrenetiX, it does not heed a vehicle that is right behind it."""
        ego, road = seen.ego, self._mission.road
        forecasts = np.array([predict(road, other, seen.lights) for other in seen.others])
        forecasts = forecasts.reshape(-1, FORESIGHT + 1, 6)
        placed = into_frame(self._course.line, self._s, forecasts)[:, 0]
        heeded = [not is_tailing(now, self._s, self._d, ego.length, ego.width) for now in placed]
        return np.compress(heeded, forecasts, axis=0)


def _steps(name: str, value: int, least: int, most: float = math.inf) -> int:
    if not isinstance(value, int) or not least <= value <= most:
        bounds = f"{least} or more" if math.isinf(most) else f"{least} to {most}"
        raise ValueError(f"{name} must be a whole number of steps, {bounds}, not {value!r}")
    return value


def _checked(name: str, value: float) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= _LARGEST_OPTION:
        raise ValueError(f"{name} must be a number from 0 to {_LARGEST_OPTION}, not {value!r}")
    return float(value)
