"""The planning cycle: place the vehicle on its lane, predict, sample, score, choose."""

import math
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, nearest_on_polyline, wrap_angle
from evita_ros.core.plan import Decision, Plan, PlanStatus
from evita_ros.core.road import LanePosition
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.planners.contract import Mission, Observation
from evita_ros.planners.reference import costs, decisions, sampling
from evita_ros.planners.reference.guidance import Guidance
from evita_ros.planners.reference.holds import Hold, room_to_halt
from evita_ros.planners.reference.prediction import FORESIGHT, into_frame, predict
from evita_ros.planners.reference.right_of_way import RightOfWay
from evita_ros.planners.reference.rules import Rules
from evita_ros.planners.reference.sampling import HORIZON
from evita_ros.planners.reference.selection import cheapest

_STEPS = np.arange(HORIZON + 1, dtype=np.float64)
_EMERGENCY_BRAKING = -6.0  # m/s²
_NOBODY = np.empty((0, FORESIGHT + 1, 6))


class _FrenetState(NamedTuple):
    s: float
    speed: float  # ds/dt
    acceleration: float
    d: float
    slope: float  # dd/ds
    bend: float


class ReferencePlanner:
    """Weighs 896 candidates over 3 s at every step. It uses no randomness.

    `prune=False` checks every candidate to its end, which is slower and picks the same winner.
    """

    def __init__(self, *, prune: bool = True) -> None:
        self._prune = prune

    def reset(self, mission: Mission) -> None:
        self._road = mission.road
        self._guidance = Guidance(mission, mission.start_position, mission.route)
        self._rules, self._right_of_way = Rules(), RightOfWay(mission.road)
        self._state = self._measure(mission.start, self._guidance.first_s)
        self._expected = mission.start.x, mission.start.y
        self._profile = np.array([HORIZON * STEP, self._state.speed, 0.0])
        self._move = np.array([sampling.CENTRE, 0.0, max(3.0 * self._state.speed, 15.0)])

    def plan(self, observation: Observation) -> Plan:
        ego = observation.ego
        self._follow(ego)
        state, guidance, path = self._state, self._guidance, self._guidance.path
        forecasts = [predict(self._road, other, observation.lights) for other in observation.others]
        others = into_frame(path.line, state.s, np.array(forecasts) if forecasts else _NOBODY)
        options = guidance.options(state.s, state.d, state.speed, int(self._move[sampling.TARGET]))

        holds = self._holds(observation)
        to_line = min((line for line, _ in holds), default=math.inf) - state.s - ego.length / 2
        hold = state.s + room_to_halt(state.speed, to_line)

        wanted = guidance.speeds[0, frenet.row_at(path.line, state.s + 2.0 * state.speed)]
        profiles = sampling.speed_profiles(
            state.speed, state.acceleration, wanted, hold - state.s, self._profile
        )
        motions = sampling.roll_out(profiles, state.s, state.speed, state.acceleration)
        pace = max(state.speed + 1.5 * max(state.acceleration, 0.0), 3.0)
        moves = sampling.lateral_moves(
            state.d, state.slope, state.bend, pace, options.offsets, options.room, self._move
        )
        profile_costs = costs.comfort_costs(motions) + costs.target_costs(
            motions, others, guidance.speeds, hold, options, state.d, ego.length, ego.width
        )
        profile, move, is_unsafe = cheapest(
            motions,
            moves,
            profile_costs,
            costs.move_costs(moves, pace),
            options.is_lane_change,
            path.line,
            path.room,
            guidance.goal,
            others,
            ego.length,
            ego.width,
            self._prune,
        )
        self._profile, self._move = profiles[profile], moves[move]
        motion = motions[profile]

        stated = dict.fromkeys(decision for _, decision in sorted(holds))
        if forecasts:
            is_lane_change = bool(options.is_lane_change[int(self._move[sampling.TARGET])])
            codes = decisions.actions(
                motion, self._move, is_lane_change, others, ego.length, ego.width
            )
            for other, code in zip(observation.others, codes.tolist(), strict=True):
                if action := decisions.ACTIONS[int(code)]:
                    stated[Decision(action, other.kind, other.id)] = None
        status: PlanStatus = "driving" if guidance.has_route else "no_route"
        if is_unsafe and motion[:, 2].min() < _EMERGENCY_BRAKING:
            status = "emergency_stop"
        return self._commit(motion, observation.step, tuple(stated), status)

    def _holds(self, seen: Observation) -> list[Hold]:
        guidance, front = self._guidance, self._state.s + seen.ego.length / 2
        marks = guidance.landmarks
        if not marks:
            return []
        holds = [
            *self._rules.holds(seen, guidance.path, marks, front),
            *self._right_of_way.holds(seen, marks.passages, front, guidance.speeds[0]),
        ]
        return [hold for hold in holds if hold.line < guidance.goal + seen.ego.length]

    def _commit(
        self, motion: Floats, step: int, stated: tuple[Decision, ...], status: PlanStatus
    ) -> Plan:
        x, y, heading, speed = _to_world(self._guidance.path.line, motion, self._move)
        driven = motion[1, 0] - motion[0, 0]
        # The next cycle starts from this plan, not from a measurement, so that plans agree.
        s, pace, acceleration = motion[1].tolist()
        lateral = sampling.lateral_state(self._move, driven)
        self._state = _FrenetState(s, pace, acceleration, *lateral)
        self._expected = x[1], y[1]
        self._move[sampling.LENGTH] -= driven
        return Plan(
            times=(_STEPS + step) * STEP,
            x=x,
            y=y,
            heading=heading,
            speed=speed,
            decisions=stated,
            status=status,
        )

    def _follow(self, ego: VehicleState) -> None:
        """Catch up with where the vehicle really is, and with the lane that it is in."""
        if math.dist(self._expected, (ego.x, ego.y)) > 1e-6:
            self._state = self._measure(ego, self._state.s)
        s, guidance = self._state.s, self._guidance
        lane = guidance.lane_entered(s, self._state.d)
        if lane is not None:
            along = nearest_on_polyline(self._road.lanes[lane].centre, ego.x, ego.y)[0]
            self._guidance = guidance.rerouted(LanePosition(lane, along))
            self._move[sampling.TARGET] = sampling.CENTRE
        elif position := guidance.way_past(s, ego.speed):
            self._guidance = guidance.rerouted(position)
        else:
            return
        self._state = self._measure(ego, self._guidance.first_s)

    def _measure(self, ego: VehicleState, near: float) -> _FrenetState:
        path = self._guidance.path
        s, d = path.project(ego.x, ego.y, near)
        _, _, heading, curvature = frenet.sample(path.line, s)
        scale = max(1.0 - curvature * d, 0.1)
        slope = scale * math.tan(min(max(wrap_angle(ego.heading - heading), -1.2), 1.2))
        stretch = math.hypot(scale, slope)
        bend = (ego.curvature * stretch**3 - curvature * (stretch**2 + slope**2)) / scale
        acceleration = ego.acceleration / stretch if ego.speed > 0 else 0.0
        return _FrenetState(s, ego.speed / stretch, acceleration, d, slope, bend)


@compiled
def _to_world(line: Floats, motion: Floats, move: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    world = np.empty((4, len(motion)))
    for k in range(len(motion)):
        d, slope, _ = sampling.lateral_state(move, motion[k, 0] - motion[0, 0])
        x, y, heading, stretch = frenet.to_world(line, motion[k, 0], d, slope)
        world[0, k], world[1, k] = x, y
        world[2, k], world[3, k] = wrap_angle(heading), motion[k, 1] * stretch
    return world[0], world[1], world[2], world[3]
