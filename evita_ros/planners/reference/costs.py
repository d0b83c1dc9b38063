"""The parts of a candidate's cost that need only its speed profile or its lateral move.

The unit is one m/s of mean speed given up.
"""

import math

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.frenet import SPACING
from evita_ros.core.geometry import Floats
from evita_ros.core.vehicle import STEP, is_within_limits
from evita_ros.planners.reference import prediction as other
from evita_ros.planners.reference import sampling
from evita_ros.planners.reference.guidance import Options
from evita_ros.planners.reference.sampling import HORIZON, TARGETS

IMPOSSIBLE = 1e7
GAP_WEIGHT = 60.0
STANDSTILL_GAP = 4.0  # m; leaves room to steer round a wreck
_HEADWAY = 1.0  # s
_BRAKING = 3.5  # m/s², that a gap must allow for
_COURTESY = 0.25  # weight of a gap to a vehicle that is not in the lane yet
_FIRM_ACCELERATION, _FIRM_BRAKING = 2.0, 3.3  # m/s²
_STEADINESS = 0.02  # reward for keeping the speed profile
_PERSISTENCE, _CHANGE_OF_MIND = 0.3, 1.5  # for keeping the move; against a new target
_EASY_BRAKING = 2.0  # m/s²
_OVERRUN_WEIGHT = 40.0  # for each metre past the place to wait
_LAST_METRES = 7.0
_CREEPING, _SHORTFALL_WEIGHT = 2.0, 2.4
_STRIDE = 3  # steps between looks at gaps


@compiled
def comfort_costs(motions: Floats, least: float, most: float) -> Floats:
    """`least` and `most` are the accelerations of which this vehicle is capable."""
    costs = np.zeros(motions.shape[2])
    for k in range(1, HORIZON + 1):
        before, now = motions[k - 1], motions[k]
        for i in range(len(costs)):
            speed, acceleration = now[1, i], now[2, i]
            # The jolt of coming to rest is not the driver's choice.
            jerk = (acceleration - before[2, i]) / STEP if speed > 0.0 else 0.0
            harsh = max(acceleration - _FIRM_ACCELERATION, -acceleration - _FIRM_BRAKING, 0.0)
            cost = costs[i] + (0.3 * acceleration**2 + 0.06 * jerk**2 + 2.0 * harsh**2) / HORIZON
            is_possible = is_within_limits(speed, acceleration, 0.0, 0.9)
            is_possible &= (0.95 * least <= acceleration) & (acceleration <= 0.95 * most)
            costs[i] = cost if is_possible else cost + IMPOSSIBLE
    costs[0] -= _STEADINESS
    return costs


@compiled
def _speed_costs(motions: Floats, safe_speeds: Floats, hold: float) -> Floats:
    """Progress counts half over the plan and half at its end, or every plan would tail off."""
    s, first_speed = motions[0, 0, 0], motions[0, 1, 0]
    braking = max(first_speed**2 / (2 * max(hold - s, 0.1)), _EASY_BRAKING)
    # Without a price on time, each plan puts the halt off to its own end, and the car creeps.
    is_halting = hold - s < _LAST_METRES
    count = motions.shape[2]
    costs, progress, safe = np.zeros(count), np.empty(count), np.empty(count)
    creeping = _CREEPING if is_halting else 0.0
    for k in range(1, HORIZON + 1):
        now = motions[k]
        for i in range(
            count
        ):  # apart, as looking up would keep the next loop from being vectorised
            at = min(max(now[0, i] / SPACING, 0.0), len(safe_speeds) - 1.001)
            row = np.uint32(at)
            safe[i] = safe_speeds[row] + (at - row) * (safe_speeds[row + 1] - safe_speeds[row])
        for i in range(count):
            to_hold, speed = hold - now[0, i], now[1, i]
            # A car that is already too fast is asked to brake firmly, not to jump to the limit.
            allowed = max(safe[i], first_speed - _FIRM_BRAKING * k * STEP)
            if 2 * braking * to_hold < allowed * allowed:
                allowed = math.sqrt(2 * braking * max(to_hold, 0.0))
            excess, progress[i] = max(speed - allowed, 0.0), min(speed, safe[i], allowed)
            cost = costs[i] + (excess * (4.0 + 3.0 * excess) - progress[i] / 2)
            costs[i] = cost + creeping if speed > 0.0 else cost
    for i in range(count):
        if is_halting:
            progress[i] = -_SHORTFALL_WEIGHT * max(hold - motions[HORIZON, 0, i], 0.0)
        overrun = max(motions[HORIZON, 0, i] - max(hold + 0.3, s), 0.0)
        costs[i] = costs[i] / HORIZON - progress[i] / 2 + _OVERRUN_WEIGHT * overrun
    return costs


@compiled
def gap_shortfall(
    gap: float, speed: float, speed_ahead: float, standstill: float, headway: float
) -> float:
    """The squared share of a safe gap that is missing."""
    braking = (speed**2 - max(speed_ahead, 0.0) ** 2) * (0.5 / _BRAKING)
    safe = standstill + max(speed * headway + braking, 0.0)
    if gap >= safe:
        return 0.0
    missing = (safe - gap) / (safe + max(-gap, 0.0) / 2)
    return missing * missing


@compiled
def is_tailing(now: Floats, s: float, d: float, length: float, width: float) -> bool:
    """Whether a vehicle is right behind. Keeping that gap is its duty, not ours."""
    return bool(
        s - now[other.S] > now[other.REACH_S] + length / 2
        and abs(now[other.D] - d) < now[other.REACH_D] + width / 2
        and math.cos(now[other.TURN]) > 0.5
    )


@compiled
def is_in_way(state: Floats, offset: float, width: float) -> bool:
    return bool(abs(state[other.D] - offset) < state[other.REACH_D] + width / 2 + 0.35)


@compiled
def _courtesy(forecast: Floats, s: float, offset: float, width: float, options: Options) -> float:
    """How much to fall in behind a vehicle of another lane: who is ahead goes first."""
    now = forecast[0]
    if now[other.S] <= s or math.cos(now[other.TURN]) < 0.5:
        return 0.0
    weight = 0.0
    can_be_passed = now[other.SPEED] < 0.5 and now[other.S] < options.stop - 10.0
    for k in range(0, other.FORESIGHT + 1, 5):
        if is_in_way(forecast[k], offset, width):
            return _COURTESY
        wanted = options.needed >= 0 and not can_be_passed
        if wanted and is_in_way(forecast[k], options.offsets[options.needed], width):
            weight = _COURTESY * options.urgency**2
    return weight


@compiled
def _add_gap_costs(
    costs: Floats,
    motions: Floats,
    forecast: Floats,
    target: int,
    options: Options,
    length: float,
    width: float,
) -> None:
    s, offset = motions[0, 0, 0], options.offsets[target]
    is_change = options.is_lane_change[target] > 0.0
    courtesy = 0.0 if is_change else _courtesy(forecast, s, offset, width, options)
    # One that starts ahead in the way stays the leader: nobody drives through it.
    leads = forecast[0, other.S] > s and (courtesy > 0.0 or is_in_way(forecast[0], offset, width))
    for k in range(0, HORIZON + 1, _STRIDE):
        state = forecast[k]
        weight = 1.0 if is_in_way(state, offset, width) else courtesy
        if weight == 0.0:
            continue
        weight *= GAP_WEIGHT * _STRIDE / HORIZON
        reach = state[other.REACH_S] + length / 2
        now, place, its_speed = motions[k], state[other.S], state[other.SPEED]
        is_leader, follower_speed = leads and not is_change, max(its_speed, 0.0)
        for i in range(len(costs)):
            ahead = place - now[0, i]
            missing = gap_shortfall(ahead - reach, now[1, i], its_speed, STANDSTILL_GAP, _HEADWAY)
            costs[i] += weight * missing if (ahead > 0.0) | is_leader else 0.0
        for i in range(len(costs) if is_change else 0):
            ahead = place - now[0, i]
            missing = gap_shortfall(-ahead - reach, follower_speed, now[1, i], 2.0, 0.6)
            costs[i] += 0.0 if ahead > 0.0 else weight * missing


@compiled
def _lane_speed(others: Floats, s: float, offset: float, width: float, free: float) -> float:
    """The speed that a lane promises beyond the horizon, which is what makes overtaking pay."""
    for j in range(len(others)):
        now, later = others[j, 0], others[j, other.FORESIGHT]
        if now[other.S] > s and is_in_way(others[j, HORIZON], offset, width):
            free = min(free, max(later[other.SPEED], 0.0) + (now[other.S] - s) / 8.0)
    return free


@compiled
def target_costs(
    motions: Floats,
    others: Floats,
    safe_speeds: Floats,
    hold: float,
    options: Options,
    d: float,
    length: float,
    width: float,
) -> Floats:
    """Progress and gaps of each speed profile at each target, shape (TARGETS, profiles).

    `safe_speeds` has a row for this leg of the route and one for the next.
    `hold` is the s at which the vehicle is to wait; infinite if there is none.
    """
    s = motions[0, 0, 0]
    free = safe_speeds[0, min(max(int(s / SPACING), 0), safe_speeds.shape[1] - 1)]
    costs = np.empty((TARGETS, motions.shape[2]))
    in_lane = _speed_costs(motions, safe_speeds[0], hold)
    for target in range(TARGETS):
        lane_speed = _lane_speed(others, s, options.offsets[target], width, free)
        fixed = options.costs[target] + 0.5 * (free - lane_speed)
        is_next_leg = target == options.needed
        progress = _speed_costs(motions, safe_speeds[1], hold) if is_next_leg else in_lane
        for i in range(len(progress)):
            costs[target, i] = fixed + progress[i]
        for j in range(len(others)):
            if not is_tailing(others[j, 0], s, d, length, width):
                _add_gap_costs(costs[target], motions, others[j], target, options, length, width)
    return costs


@compiled
def move_costs(moves: Floats, speed: float) -> Floats:
    """Sideways acceleration, time spent off the target, and changes of mind."""
    costs = np.zeros(len(moves))
    for i in range(len(moves)):
        move = moves[i]
        piece = move[sampling.LENGTH] / 10
        for k in range(10):
            d, _, bend = sampling.lateral_state(move, (k + 0.5) * piece)
            rate = 0.15 * (bend * speed**2) ** 2 + 0.05 * (d - move[sampling.OFFSET]) ** 2
            costs[i] += rate * piece / speed
        last = moves[0, sampling.TARGET]
        if move[sampling.TARGET] != last and last >= sampling.OFFSIDE_LANE:
            costs[i] += _CHANGE_OF_MIND
    costs[0] -= _PERSISTENCE * min(costs[0], 1.0)
    return costs
