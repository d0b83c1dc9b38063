"""Who goes first where two ways meet, for human drivers and the reference planner alike.

Signs and lights rank the approaches. Among equals, vehicles that have stopped go in order of
arrival, a left turn gives way to oncoming traffic, and otherwise the one from the right goes.
In left-hand traffic, left and right change places.
"""

import math
from typing import TypeAlias

from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import wrap_angle
from evita_ros.core.junctions import Movement

STOP_SIGN, YIELD_SIGN, UNSIGNED, MAIN_ROAD = 0.0, 1.0, 2.0, 3.0
RANKS = {"stop_sign": STOP_SIGN, "yield_sign": YIELD_SIGN, "light": MAIN_ROAD}
_PARALLEL, _ONCOMING = 0.45, 2.4  # rad between two approaches

Standing: TypeAlias = tuple[float, float, float, float, float, int]
"""A vehicle's rank, the step at which it stopped at its line (or infinity), the heading at which
it enters, whether it turns to the offside (1 or 0), the metres that it has left, and its id."""


def rank_of(movement: Movement) -> float:
    unsigned = MAIN_ROAD if movement.has_priority else UNSIGNED
    return min((RANKS[line.kind] for _, line in movement.stop_lines), default=unsigned)


@compiled
def has_precedence(rival: Standing, own: Standing, side: int) -> bool:
    its_rank, its_arrival, its_heading, its_turn, its_way, its_id = rival
    rank, arrival, heading, turn, way, own_id = own
    if its_rank != rank:
        return its_rank > rank
    if rank == STOP_SIGN or max(its_arrival, arrival) < math.inf:
        return its_arrival < math.inf and (its_arrival, its_id) < (arrival, own_id)
    angle = wrap_angle(its_heading - heading)
    if _PARALLEL < abs(angle) < _ONCOMING:
        return angle * side < 0
    if abs(angle) >= _ONCOMING and its_turn != turn:
        return turn > 0
    return (its_way, its_id) < (way, own_id)


@compiled
def time_to(distance: float, speed: float, acceleration: float, top_speed: float) -> float:
    """Seconds to cover `distance`, changing from `speed` towards `top_speed`."""
    if distance <= 0:
        return 0.0
    if speed >= top_speed or acceleration == 0:
        return distance / max((speed + min(speed, top_speed)) / 2, 0.1)
    run_up = (top_speed**2 - speed**2) / (2 * acceleration)
    reached = math.sqrt(speed**2 + 2 * acceleration * min(distance, run_up))
    return (reached - speed) / acceleration + max(distance - run_up, 0.0) / top_speed
