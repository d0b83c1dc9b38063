"""What a chosen motion does about each other road user, in Apollo's words."""

import math

import numpy as np

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats
from evita_ros.core.plan import Action
from evita_ros.core.vehicle import STANDING
from evita_ros.planners.reference import prediction as other
from evita_ros.planners.reference import sampling
from evita_ros.planners.reference.costs import STANDSTILL_GAP, gap_shortfall, is_in_way
from evita_ros.planners.reference.sampling import HORIZON

ACTIONS: tuple[Action | None, ...] = (None, "stop", "follow", "yield", "overtake", "nudge")
_STOP, _FOLLOW, _YIELD, _OVERTAKE, _NUDGE = range(1, 6)
_HEADWAY = 2.0  # s; a vehicle further ahead than this is not yet followed
_BESIDE = 1.2  # m


@compiled
def actions(
    motion: Floats, move: Floats, is_lane_change: bool, others: Floats, length: float, width: float
) -> Floats:
    """An index into ACTIONS for each forecast."""
    found = np.zeros(len(others))
    s, offset = motion[0, 0], move[sampling.OFFSET]
    d = sampling.lateral_state(move, 0.0)[0]
    is_nudging = not is_lane_change and move[sampling.TARGET] != sampling.CENTRE
    for j in range(len(others)):
        now = others[j, 0]
        is_same_way = math.cos(now[other.TURN]) > 0.5
        for k in range(0, HORIZON + 1, 3):
            state = others[j, k]
            ahead = state[other.S] - motion[k, 0]
            gap = abs(ahead) - state[other.REACH_S] - length / 2
            is_near = gap_shortfall(gap, motion[k, 1], state[other.SPEED], STANDSTILL_GAP, _HEADWAY)
            if ahead > 0.0 and is_near > 0.0 and is_in_way(state, offset, width):
                if not is_in_way(now, offset, width):
                    found[j] = _YIELD
                elif abs(now[other.SPEED]) < STANDING:
                    found[j] = _STOP
                else:
                    found[j] = _FOLLOW if is_same_way else _YIELD
                break
            beside = abs(state[other.D] - d) - state[other.REACH_D] - width / 2
            if is_nudging and gap < 2.0 and beside < _BESIDE and state[other.D] * offset <= 0.0:
                found[j] = _NUDGE
            is_slower = now[other.SPEED] < motion[HORIZON, 1] and now[other.S] > s
            if is_lane_change and is_slower and is_near > 0.0 and is_in_way(now, 0.0, width):
                found[j] = _OVERTAKE
    return found
