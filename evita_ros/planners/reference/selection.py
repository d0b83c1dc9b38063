"""Check whole candidates against the car, the road and the others, and pick the cheapest."""

import math

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats, boxes_overlap
from evita_ros.core.vehicle import MAX_CURVATURE_RATE, STEP, is_within_limits
from evita_ros.planners.reference import prediction as other
from evita_ros.planners.reference.costs import GAP_WEIGHT, gap_shortfall, is_tailing
from evita_ros.planners.reference.sampling import HORIZON, TARGET, lateral_state

# Graded rather than forbidden: in an emergency the least bad candidate still wins.
_COLLISION, _SKID, _OFF_ROAD = 1e4, 1e4, 3e3
_SPEEDING = 200.0  # for each m/s above the tolerance
_TOLERANCE = 1.04  # times a posted limit
_SLOWING = 1.0  # m/s², at the least, for a car that is too fast already
_OWN_LANE = 2.0  # m from the path; further off, a lower limit ahead may be a slip road's
_MARGIN = 0.15  # m around the outline that counts as contact
_CLEARANCE = 0.8  # m that the driver likes to have beside it
_RIGHT_OF_WAY = 15  # steps; later than this, a vehicle from behind is expected to give way


@compiled
def _looks(others: Floats, s: float, d: float, length: float, width: float) -> Floats:
    """For how many steps each vehicle is heeded, when keeping the lane and when leaving it."""
    steps = np.empty((2, len(others)))
    for j in range(len(others)):
        now = others[j, 0]
        is_behind = now[other.S] < s and math.cos(now[other.TURN]) > 0.5
        steps[0, j], steps[1, j] = _RIGHT_OF_WAY if is_behind else HORIZON, HORIZON
        if is_tailing(now, s, d, length, width):
            steps[0, j] = steps[1, j] = 0
    return steps


@compiled
def _add_risks(
    cost: float,
    give_up: float,
    motion: Floats,
    move: Floats,
    line: Floats,
    room: Floats,
    limits: Floats,
    goal: float,
    others: Floats,
    looks: Floats,
    length: float,
    width: float,
) -> float:
    """`cost` plus the candidate's risks, or any sum above `give_up`. No risk is negative."""
    last_curvature, present_limit = 0.0, limits[frenet.row_at(limits, motion[0, 0])]
    for k in range(HORIZON + 1):
        s, speed = motion[k, 0], motion[k, 1]
        d, slope, bend = lateral_state(move, s - motion[0, 0])
        at = min(max(s / frenet.SPACING, 0.0), len(line) - 1.001)
        row = int(at)
        road_curvature = line[row, frenet.CURVATURE]
        road_curvature += (at - row) * (line[row + 1, frenet.CURVATURE] - road_curvature)
        scale = max(1.0 - road_curvature * d, 0.1)
        stretch = math.sqrt(scale * scale + slope * slope)
        curvature = (road_curvature * (stretch**2 + slope**2) + bend * scale) / stretch**3
        steering, last_curvature = abs(curvature - last_curvature) / STEP, curvature
        if k == 0:
            continue
        urgency = 1.0 + (HORIZON - k) / HORIZON
        if speed > 0.0 and not (
            is_within_limits(speed * stretch, motion[k, 2] * stretch, curvature, 0.96)
            and steering < 0.9 * MAX_CURVATURE_RATE
        ):
            cost += _SKID * urgency
        cost += 2.0 * max(abs(curvature) * speed**2 - 3.0, 0.0) ** 2 / HORIZON
        # A speed profile's cost knows neither the longer way of a move nor a firm limit.
        limit = limits[row] if abs(d) < _OWN_LANE else max(limits[row], present_limit)
        allowed = max(_TOLERANCE * limit, motion[0, 1] - _SLOWING * k * STEP)
        cost += _SPEEDING * max(speed * stretch - allowed, 0.0) / HORIZON

        cos, sin = scale / stretch, abs(slope) / stretch
        reach_s, reach_d = (length * cos + width * sin) / 2, (length * sin + width * cos) / 2
        if s < goal:
            overhang = road_curvature * length**2 / 8  # of the corners, to the outside of a bend
            spare = math.inf
            for half in (-1.0, 1.0):  # apart, since a car that is askew sticks out at one end
                beside_half = frenet.row_at(room, s + half * length / 4)
                swing = half * length / 2 * slope / stretch
                left = room[beside_half, 0] - d - max(swing, 0.0) - max(-overhang, 0.0)
                right = room[beside_half, 1] + d + min(swing, 0.0) - max(overhang, 0.0)
                spare = min(spare, min(left, right) - width * cos / 2)
            cost += (30.0 * max(0.25 - spare, 0.0) ** 2 + _OFF_ROAD * max(-spare, 0.0)) / HORIZON
            if spare < 0.0 and speed > 0.0:
                cost += _OFF_ROAD / HORIZON

        for j in range(len(others)):
            if k > looks[j]:
                continue
            state = others[j, k]
            ahead, across = (state[other.S] - s) * scale, state[other.D] - d
            beside = abs(across) - reach_d - state[other.REACH_D]
            if beside > _CLEARANCE:
                continue
            gap = abs(ahead) - reach_s - state[other.REACH_S]
            if gap < 2.0 and beside > gap:
                cost += 20.0 * (_CLEARANCE - max(beside, 0.0)) ** 2 / HORIZON
            if ahead > 0.0 and beside < 0.0:
                missing = gap_shortfall(gap, 0.8 * speed, 0.8 * state[other.SPEED], 1.0, 0.3)
                cost += GAP_WEIGHT * missing / HORIZON
            if gap < _MARGIN and beside < _MARGIN:
                turn = math.atan2(slope, scale)
                own = (0.0, 0.0, turn, length + 2 * _MARGIN, width + 2 * _MARGIN)
                its = (ahead, across, state[other.TURN], state[other.LENGTH], state[other.WIDTH])
                if boxes_overlap(own, its):
                    return float(cost + _COLLISION * (urgency + speed / 5.0))
        if cost > give_up:
            break
    return cost


@compiled
def cheapest(
    motions: Floats,
    moves: Floats,
    profile_costs: Floats,
    move_costs: Floats,
    is_lane_change: Floats,
    line: Floats,
    room: Floats,
    limits: Floats,
    goal: float,
    others: Floats,
    length: float,
    width: float,
    prune: bool,
) -> tuple[int, int, bool]:
    """The indices of the winning speed profile and move, and whether even that one is unsafe.

    Risks only add to a cost, so with `prune` a candidate is dropped as soon as it costs more than
    the best so far. The winner is the same: a tie goes to the lower index either way.
    """
    looks = _looks(others, motions[0, 0, 0], lateral_state(moves[0], 0.0)[0], length, width)
    best_profiles = [np.argmin(costs) for costs in profile_costs]
    bounds = move_costs.copy()
    for m in range(len(moves)):
        target = int(moves[m, TARGET])
        bounds[m] += profile_costs[target, best_profiles[target]]
    most_promising = int(np.argmin(bounds))
    least, winner, risk = math.inf, (0, 0), 0.0
    for turn in range(-1, len(moves)):
        m = most_promising if turn < 0 else turn
        if prune and bounds[m] > least:
            continue
        target = int(moves[m, TARGET])
        move, heeded = moves[m], looks[int(is_lane_change[target])]
        for p in range(motions.shape[2]):
            bound, give_up = move_costs[m] + profile_costs[target, p], least if prune else math.inf
            is_first = m == most_promising and p == best_profiles[target]
            if bound > give_up or is_first != (turn < 0):
                continue
            cost = _add_risks(
                bound,
                give_up,
                motions[:, :, p],
                move,
                line,
                room,
                limits,
                goal,
                others,
                heeded,
                length,
                width,
            )
            if cost < least or (cost == least and (m, p) < winner):
                least, winner, risk = cost, (m, p), cost - bound
    return winner[1], winner[0], risk >= _COLLISION
