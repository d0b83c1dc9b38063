"""The FrenetiX C++ core: its samples, feasibility checks and costs.

The numbers are the defaults of Frenetix-Motion-Planner, but for the car's limits.
"""

import heapq
import itertools
import logging
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import frenetix
import numpy as np
from frenetix.trajectory_functions import FillCoordinates
from frenetix.trajectory_functions import cost_functions as costs
from frenetix.trajectory_functions import feasability_functions as checks

from evita_ros.core.geometry import Floats, arc_lengths
from evita_ros.core.vehicle import MAX_CURVATURE, MAX_DECELERATION, STEP, VehicleState
from evita_ros.planners.frenetix.frame import Frame

X, Y, HEADING, SPEED = range(4)  # the rows of a motion

SHORTEST_MOVE, _MOVE_SPACING = 11, 3  # steps
_CENTRED = 0.02  # m; nearer to the line, keeping the present offset is no candidate of its own
_SPEEDS = _OFFSETS = 9
_SLOWEST, _MOST_GAIN = 0.001, 5.75  # m/s
_LOW_SPEED = 2.0  # m/s; below it, a lateral move is a function of distance, not of time
_WHEELBASE, _STEERING_RATE, _SWITCHING_SPEED = 2.58, 0.4, 7.32  # m, rad/s, m/s
_VARIANCE = 0.1  # m², of a predicted position
_END_COLUMNS = [1, 10, 5]  # of a sampling matrix: the duration, end offset and end speed
_SPARE = 40.0  # m of a frame for later cycles

# The core logs each candidate that leaves its frame, at a level that no logger can turn off.
logging.getLogger("frenetix").addFilter(lambda record: record.levelno >= logging.WARNING)
_of_thread = threading.local()


class Weights(NamedTuple):
    jerk: float
    speed: float
    path: float
    collision: float


class Sampling(NamedTuple):
    """Candidates last `horizon` steps, and end up to `largest_offset` metres beside the line.

    The chosen one is driven for `replan_steps`.
    """

    horizon: int = 30
    largest_offset: float = 3.0
    replan_steps: int = 1

    @property
    def durations(self) -> list[float]:
        steps = (*range(SHORTEST_MOVE, self.horizon, _MOVE_SPACING), self.horizon)
        return [round(count * STEP, 1) for count in steps]


class State(NamedTuple):
    """s and d, each with two derivatives: those of d by distance if `is_slow`, else by time."""

    along: tuple[float, float, float]
    across: tuple[float, float, float]
    is_slow: bool


class Choice(NamedTuple):
    """A candidate's motion, shape (4, horizon + 1), and its state after the `steps` to drive.

    That is None if the next cycle has the other kind of lateral move.
    """

    motion: Floats
    steps: int
    next_state: State | None


class Core:
    """FrenetiX on one line. A cycle must end before that of another vehicle begins."""

    def __init__(
        self, line: Floats, weights: Weights, sampling: Sampling, uncertainty: float, side: int
    ) -> None:
        self._sampling, self._durations = sampling, sampling.durations
        self._line, self._distances = line, arc_lengths(line[:, :2])
        self._weights, self._uncertainty, self._side = weights, uncertainty, side
        self._frame = Frame(line, self._distances, 0.0, 0.0, side)

    def measure(self, ego: VehicleState, s: float) -> State | None:
        """The state of a vehicle near `s`; None if it is far off the line, or faces backwards."""
        if not 0.0 <= s <= self._distances[-1]:
            return None
        # A frame of its own, since a route can pass one place twice.
        frame, is_slow = (
            Frame(self._line, self._distances, s, s, self._side),
            ego.speed < _LOW_SPEED,
        )
        steering = math.atan(frame.mirror * ego.curvature * _WHEELBASE)
        acceleration = ego.acceleration if ego.speed > 0 else 0.0
        x, y, heading = frame.inwards(ego.x, ego.y, ego.heading)
        seen = frenetix.CartesianPlannerState(
            np.array([x, y]), heading, ego.speed, acceleration, steering
        )
        try:
            found = frenetix.compute_initial_state(frame.system, seen, _WHEELBASE, is_slow)
        except (ValueError, RuntimeError):
            return None
        (s, speed, acceleration), across = np.array([found.x0_lon, found.x0_lat]).tolist()
        return State((s + frame.shift, speed, acceleration), tuple(across), is_slow)

    def candidates(self, ego: VehicleState, state: State, wanted_speed: float) -> Iterator[Any]:
        """Begin a cycle: the feasible candidates, in the order of their cost on an empty road."""
        self._prepare(ego, state, wanted_speed)
        speed, reach = state.along[1], self._sampling.largest_offset
        slowest = max(speed - MAX_DECELERATION * self._sampling.horizon * STEP, _SLOWEST)
        speeds = [*np.linspace(slowest, speed + _MOST_GAIN, _SPEEDS), speed, wanted_speed]
        speeds = sorted({max(end, _SLOWEST) for end in speeds})
        offsets, d = set(np.linspace(-reach, reach, _OFFSETS).tolist()), state.across[0]
        if state.is_slow or abs(d) > _CENTRED:
            offsets.add(d)
        return self._by_cost(list(itertools.product(self._durations, sorted(offsets))), speeds)

    def cheapest(
        self, candidates: Iterable[Any], forecasts: Floats, is_allowed: Callable[[Floats], bool]
    ) -> Choice | None:
        """The allowed candidate of least cost, now with the collision probability.

        That is slow and never negative, so it is worked out only for those that can still win.
        """
        risk, best = self._collision_cost(forecasts) if self._weights.collision else None, None
        for candidate in candidates:
            if best is not None and candidate.cost >= best.cost:
                break
            if is_allowed(self._motion(candidate)):
                if risk:
                    risk.evaluate_trajectory(candidate)
                if best is None or candidate.cost < best.cost:
                    best = candidate
        return None if best is None else self._choice(best, self._sampling.replan_steps)

    def stopping(
        self, candidates: Iterable[Any], is_allowed: Callable[[Floats], bool]
    ) -> Choice | None:
        """FrenetiX's emergency choice: the lowest end speed, soonest, with the least swerve."""

        def rank(candidate: Any) -> tuple[float, float, float]:
            duration, offset, speed = candidate.sampling_parameters[_END_COLUMNS]
            return speed, duration, abs(offset - self._state.across[0])

        ranked = sorted(candidates, key=rank)
        return next((self._choice(c, 1) for c in ranked if is_allowed(self._motion(c))), None)

    def _prepare(self, ego: VehicleState, state: State, wanted_speed: float) -> None:
        s, speed, acceleration = state.along
        furthest = s + (speed + _MOST_GAIN + abs(acceleration)) * self._sampling.horizon * STEP
        if not self._frame.first <= s <= furthest <= self._frame.last:
            self._frame = Frame(self._line, self._distances, s, furthest + _SPARE, self._side)
        self._state, self._ego = state, ego
        handler, weights = _handler(), self._weights
        heading = self._frame.inwards(ego.x, ego.y, ego.heading)[2]
        handler.add_function(
            FillCoordinates(
                state.is_slow, heading, self._frame.system, self._sampling.horizon * STEP
            )
        )
        for cost in (
            costs.CalculateLateralJerkCost("lateral_jerk", weights.jerk),
            costs.CalculateLongitudinalJerkCost("longitudinal_jerk", weights.jerk),
            costs.CalculateDistanceToReferencePathCost("path", weights.path),
            costs.CalculateVelocityOffsetCost(
                "speed", weights.speed, wanted_speed, STEP, self._durations[0], False, 2
            ),
        ):
            handler.add_cost_function(cost)

    def _by_cost(
        self, moves: Sequence[tuple[float, float]], speeds: Sequence[float]
    ) -> Iterator[Any]:
        """A lateral move is tried with all end speeds only once its own cost is due, for speed."""
        queue: list[tuple[float, int, Any]] = []
        order = itertools.count()
        for least, move in sorted(zip(self._least_costs(moves), moves, strict=True)):
            while queue and queue[0][0] <= least:
                yield heapq.heappop(queue)[2]
            for candidate in self._evaluated([(*move, end) for end in speeds]):
                if candidate.feasible:
                    heapq.heappush(queue, (candidate.cost, next(order), candidate))
        yield from (candidate for _, _, candidate in sorted(queue))

    def _least_costs(self, moves: Sequence[tuple[float, float]]) -> list[float]:
        """The lateral costs, which at speed are the same for every end speed."""
        least = [0.0] * len(moves)
        if not self._state.is_slow:
            for candidate in self._evaluated([(*move, self._state.along[1]) for move in moves]):
                parts = candidate.costMap
                least[candidate.uniqueId] = parts["lateral_jerk"][1] + parts["path"][1]
        return least

    def _evaluated(self, ends: Sequence[tuple[float, float, float]]) -> list[Any]:
        """The candidate for each duration, end offset and end speed, unless it leaves the frame."""
        (s, speed, acceleration), across, is_slow = self._state
        start = [0, 0, s - self._frame.shift, speed, acceleration, 0, 0, *across, 0, 0, 0]
        matrix = np.tile(np.array(start, dtype=np.float64), (len(ends), 1))
        matrix[:, _END_COLUMNS] = ends
        handler = _handler()
        handler.generate_trajectories(matrix, is_slow)
        handler.evaluate_all_current_functions(True)
        return list(handler.get_sorted_trajectories())  # copies, which outlive the next call

    def _motion(self, candidate: Any) -> Floats:
        path = candidate.cartesian
        return np.array([*self._frame.outwards(path.x, path.y, path.theta), path.v])

    def _choice(self, candidate: Any, steps: int) -> Choice:
        # From the polynomials, since the samples of 0.4.0 hold half of each second derivative.
        time = steps * STEP
        s, speed, acceleration = (candidate.trajectory_long(time, order) for order in range(3))
        motion, is_slow = self._motion(candidate), self._state.is_slow
        at = s - candidate.trajectory_long(0.0, 0) if is_slow else time
        d, first, second = (candidate.trajectory_lat(at, order) for order in range(3))
        state = State((s + self._frame.shift, speed, acceleration), (d, first, second), is_slow)
        is_alike = (motion[SPEED, steps] < _LOW_SPEED) == is_slow
        return Choice(motion, steps, state if is_alike else None)

    def _collision_cost(self, forecasts: Floats) -> Any:
        predictions = {}
        for i, forecast in enumerate(forecasts):
            # The core pairs its step k with pose k - 1, and leaves the last pose out.
            poses = [
                self._pose(forecast[k], k * STEP) for k in range(1, self._sampling.horizon + 2)
            ]
            predictions[i] = frenetix.PredictedObject(i, poses, *forecast[0, 4:])
        return costs.CalculateCollisionProbabilityFast(
            "prediction", self._weights.collision, predictions, self._ego.length, self._ego.width, 0
        )

    def _pose(self, predicted: Floats, time: float) -> Any:
        (x, y, heading), speed = self._frame.inwards(*predicted[:3].tolist()), predicted[3]
        cos, sin = math.cos(heading), math.sin(heading)
        along = (min(self._uncertainty, speed) * time) ** 2
        covariance = np.zeros((6, 6), order="F")
        covariance[0, 0], covariance[1, 1] = _VARIANCE + along * cos**2, _VARIANCE + along * sin**2
        covariance[0, 1] = covariance[1, 0] = along * cos * sin
        return frenetix.PoseWithCovariance(
            np.array([x, y, 0.0]),
            np.array([0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2)]),
            covariance,
        )


def _handler() -> Any:
    """Vehicles share one, because each starts a thread for every core. These threads stay idle."""
    if not hasattr(_of_thread, "handler"):
        handler = _of_thread.handler = frenetix.TrajectoryHandler(dt=STEP)
        full_lock = math.atan(MAX_CURVATURE * _WHEELBASE)
        for check in (
            checks.CheckAccelerationConstraint(_SWITCHING_SPEED, MAX_DECELERATION, False),
            checks.CheckCurvatureConstraint(full_lock, _WHEELBASE, False),
            checks.CheckCurvatureRateConstraint(_WHEELBASE, _STEERING_RATE, False),
            checks.CheckYawRateConstraint(full_lock, _WHEELBASE, False),
        ):
            handler.add_feasability_function(check)
    return _of_thread.handler
