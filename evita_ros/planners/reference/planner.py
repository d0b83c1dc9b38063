"""The planning cycle: place the vehicle on its lane, predict, sample, score, choose."""

import math
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, nearest_on_polyline, wrap_angle
from evita_ros.core.plan import HEADING, SPEED, TIME, Decision, Plan, PlanStatus, X, Y
from evita_ros.core.road import LanePosition
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.planners.contract import Mission, Observation
from evita_ros.planners.reference import costs, decisions, sampling
from evita_ros.planners.reference.attention import surroundings
from evita_ros.planners.reference.guidance import Guidance, Layout, options_at
from evita_ros.planners.reference.holds import Hold, room_to_halt
from evita_ros.planners.reference.passing import Passing
from evita_ros.planners.reference.prediction import FORESIGHT, into_frame, predict
from evita_ros.planners.reference.right_of_way import RightOfWay
from evita_ros.planners.reference.rules import Rules, holds_for_jaywalkers
from evita_ros.planners.reference.sampling import HORIZON
from evita_ros.planners.reference.selection import cheapest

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

    In traffic it heeds only those who can matter, and passes what is parked and cyclists.
    `prune=False` checks every candidate to its end, which is slower and picks the same winner.
    """

    def __init__(self, *, prune: bool = True) -> None:
        self._prune = prune

    def reset(self, mission: Mission) -> None:
        self._road = mission.road
        self._accelerations = -mission.limits.braking, mission.limits.acceleration
        self._guidance = Guidance(mission, mission.start_position, mission.route)
        self._rules, self._right_of_way = Rules(mission.turns_on_red), RightOfWay(mission)
        self._passing = Passing(mission.road) if mission.has_traffic else None
        self._state = self._measure(mission.start, self._guidance.first_s)
        self._expected = mission.start.x, mission.start.y
        self._profile = np.array([HORIZON * STEP, self._state.speed, 0.0])
        self._move = np.array([sampling.CENTRE, 0.0, max(3.0 * self._state.speed, 15.0)])

    def plan(self, observation: Observation) -> Plan:
        ego = observation.ego
        self._follow(ego)
        state, guidance, path = self._state, self._guidance, self._guidance.path
        heeded, points, passing = observation.others, None, 0.0
        if self._passing:
            heeded, places, points = surroundings(path.line, state.s, state.d, ego, heeded)
            passing = self._passing.offset(observation, places, guidance, state.s, state.d)
        forecasts = [predict(self._road, other, observation.lights) for other in heeded]
        holds, hold = self._holds(observation, points), math.inf
        if holds:
            to_line = min(line for line, _ in holds) - state.s - ego.length / 2
            hold = state.s + room_to_halt(state.speed, to_line)
        world, next_state, is_emergency, actions = _cycle(
            observation.step,
            *state,
            self._profile,
            self._move,
            np.array(forecasts) if forecasts else _NOBODY,
            path.line,
            path.room,
            guidance.speeds,
            guidance.posted_limits,
            guidance.layout,
            guidance.goal,
            hold,
            passing,
            ego.length,
            ego.width,
            *self._accelerations,
            self._prune,
        )
        # The next cycle starts from this plan, not from a measurement, so that plans agree.
        self._state = _FrenetState._make(next_state)
        self._expected = world.item(X, 1), world.item(Y, 1)

        stated = dict.fromkeys(decision for _, decision in sorted(holds)) if holds else {}
        for other, code in zip(heeded, actions.tolist(), strict=True):
            if action := decisions.ACTIONS[int(code)]:
                stated[Decision(action, other.kind, other.id)] = None
        status: PlanStatus = "driving" if guidance.has_route else "no_route"
        return Plan.of_columns(world, tuple(stated), "emergency_stop" if is_emergency else status)

    def _holds(self, seen: Observation, points: Floats | None) -> list[Hold]:
        guidance, front = self._guidance, self._state.s + seen.ego.length / 2
        marks = guidance.landmarks
        if not (marks or self._passing):
            return []
        holds = [
            *self._rules.holds(seen, guidance.path, marks, front),
            *self._right_of_way.holds(seen, marks.passages, front, guidance.speeds[0], points),
        ]
        if self._passing:
            holds += [*self._passing.holds, *holds_for_jaywalkers(seen, guidance.path, front)]
        return [hold for hold in holds if hold.line < guidance.goal + seen.ego.length]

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
def _cycle(
    step: int,
    s: float,
    speed: float,
    acceleration: float,
    d: float,
    slope: float,
    bend: float,
    last_profile: Floats,
    last_move: Floats,
    forecasts: Floats,
    line: Floats,
    room: Floats,
    speeds: Floats,
    limits: Floats,
    layout: Layout,
    goal: float,
    hold: float,
    passing: float,
    length: float,
    width: float,
    least_acceleration: float,
    most_acceleration: float,
    prune: bool,
) -> tuple[Floats, tuple[float, ...], bool, Floats]:
    """The plan's columns, the state a step on, whether it is an emergency stop, and its actions.

    The winner replaces `last_profile` and `last_move`. It is one kernel, since a call from Python
    to each stage would cost as much as the stages.
    """
    others = into_frame(line, s, forecasts)
    options = options_at(layout, s, d, speed, int(last_move[sampling.TARGET]), passing)
    wanted = speeds[0, frenet.row_at(line, s + 2.0 * speed)]
    profiles = sampling.speed_profiles(speed, acceleration, wanted, hold - s, last_profile)
    motions = sampling.roll_out(profiles, s, speed, acceleration)
    pace = max(speed + 1.5 * max(acceleration, 0.0), 3.0)
    moves = sampling.lateral_moves(d, slope, bend, pace, options.offsets, options.room, last_move)
    profile_costs = costs.target_costs(motions, others, speeds, hold, options, d, length, width)
    comfort = costs.comfort_costs(motions, least_acceleration, most_acceleration)
    for target in range(sampling.TARGETS):
        for i in range(len(comfort)):
            profile_costs[target, i] += comfort[i]
    best_profile, best_move, is_unsafe = cheapest(
        motions,
        moves,
        profile_costs,
        costs.move_costs(moves, pace),
        options.is_lane_change,
        line,
        room,
        limits,
        goal,
        others,
        length,
        width,
        prune,
    )
    motion, move = motions[:, :, best_profile], moves[best_move]
    is_lane_change = options.is_lane_change[int(move[sampling.TARGET])] > 0.0
    actions = decisions.actions(motion, move, is_lane_change, others, length, width)
    is_emergency = is_unsafe and motion[:, 2].min() < _EMERGENCY_BRAKING

    driven = motion[1, 0] - motion[0, 0]
    d, slope, bend = sampling.lateral_state(move, driven)
    for i in range(len(last_profile)):
        last_profile[i] = profiles[best_profile, i]
    for i in range(len(last_move)):
        last_move[i] = move[i]
    last_move[sampling.LENGTH] -= driven
    next_state = motion[1, 0], motion[1, 1], motion[1, 2], d, slope, bend
    return _to_world(step, line, motion, move), next_state, is_emergency, actions


@compiled
def _to_world(step: int, line: Floats, motion: Floats, move: Floats) -> Floats:
    world = np.empty((5, len(motion)))
    for k in range(len(motion)):
        d, slope, _ = sampling.lateral_state(move, motion[k, 0] - motion[0, 0])
        x, y, heading, stretch = frenet.to_world(line, motion[k, 0], d, slope)
        world[TIME, k], world[X, k], world[Y, k] = (step + k) * STEP, x, y
        world[HEADING, k], world[SPEED, k] = wrap_angle(heading), motion[k, 1] * stretch
    return world
