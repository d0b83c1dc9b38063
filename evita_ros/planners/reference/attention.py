"""Whom the vehicle heeds in traffic, where predicting all in range would cost ten plans."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.compiled import compiled
from evita_ros.core.geometry import Floats
from evita_ros.core.vehicle import STANDING, VehicleState

# Columns of a road user's place beside the vehicle's path. Reaches are half extents.
S, D, COS, SPEED, REACH_S, REACH_D = range(6)
_FEW = 4  # road users, who are all heeded
_OWN_WAY, _NEXT_LANE = 0.6, 4.2  # m beside the vehicle's outline
_FORESIGHT = 4.5  # s
_RIVALS = 4  # at a junction, those who can be there soonest


class Surroundings(NamedTuple):
    """`places` has a row for each road user in sight, and `points` its x, y, heading and speed."""

    heeded: tuple[VehicleState, ...]
    places: Floats
    points: Floats


def surroundings(
    line: Floats, s: float, d: float, ego: VehicleState, others: Sequence[VehicleState]
) -> Surroundings:
    rows = [(o.x, o.y, o.heading, o.speed, o.length, o.width) for o in others]
    points = np.array(rows, np.float64).reshape(-1, 6)
    places, is_heeded = _placed(line, s, d, float(ego.speed), float(ego.width), points)
    return Surroundings(tuple(compress(others, is_heeded.tolist())), places, points)


def rivals_at(
    junction: Floats, ego: VehicleState, others: Sequence[VehicleState], points: Floats
) -> list[VehicleState]:
    """Those who may be at a way through a junction soon; `junction` has the points of that way."""
    times = _times_to(junction, ego.x, ego.y, ego.heading, points).tolist()
    soon = sorted((time, i) for i, time in enumerate(times) if time < math.inf)
    moving = [i for _, i in soon if others[i].speed >= STANDING][:_RIVALS]
    return [others[i] for _, i in soon if i in moving or others[i].speed < STANDING]


@compiled
def _times_to(way: Floats, x: float, y: float, heading: float, points: Floats) -> Floats:
    middle, radius = len(way) // 2, len(way) / 4 + 12.0
    times = np.full(len(points), math.inf)
    for j in range(len(points)):
        dx, dy = way[middle, 0] - points[j, 0], way[middle, 1] - points[j, 1]
        apart, speed = math.hypot(dx, dy), points[j, 3]
        towards = dx * math.cos(points[j, 2]) + dy * math.sin(points[j, 2])
        aside = (points[j, 1] - y) * math.cos(heading) - (points[j, 0] - x) * math.sin(heading)
        is_in_line = abs(aside) < 1.5 and math.cos(points[j, 2] - heading) > 0.95
        is_coming = speed >= STANDING and towards > 0.0 and apart < radius + 9.0 * max(speed, 4.0)
        if not is_in_line and (is_coming or (apart < radius and towards > -radius / 2)):
            times[j] = max(apart - radius / 2, 0.0) / (speed + 3.0)
    return times


@compiled
def _placed(
    line: Floats, s: float, d: float, speed: float, width: float, points: Floats
) -> tuple[Floats, Floats]:
    """The nearest ahead in each lane, the nearest behind in those beside, and all that cross."""
    places, is_heeded = np.empty((len(points), 6)), np.zeros(len(points))
    nearest, least = np.full(6, -1), np.full(6, math.inf)
    x, y, heading, _ = frenet.sample(line, s)
    reach = 20.0 + 3.0 * speed + speed**2 / 5.0
    for j in range(len(points)):
        its_x, its_y, its_heading, its_speed = (
            points[j, 0],
            points[j, 1],
            points[j, 2],
            points[j, 3],
        )
        guess = s + (its_x - x) * math.cos(heading) + (its_y - y) * math.sin(heading)
        at, across = frenet.project(line, its_x, its_y, min(guess, s + 30.0))
        turn = its_heading - line[frenet.row_at(line, at), frenet.HEADING]
        cos, sin = math.cos(turn), math.sin(turn)
        reach_s = (points[j, 4] * abs(cos) + points[j, 5] * abs(sin)) / 2
        reach_d = (points[j, 4] * abs(sin) + points[j, 5] * abs(cos)) / 2
        places[j, S], places[j, D], places[j, COS], places[j, SPEED] = at, across, cos, its_speed
        places[j, REACH_S], places[j, REACH_D] = reach_s, reach_d
        ahead, half = at - s, reach_d + width / 2
        beside = min(abs(across), abs(across - d)) - half
        # Where it is across the road after going straight on, unless it has crossed ours by then.
        later = across + its_speed * sin * _FORESIGHT * (1.0 if abs(sin) > 0.3 else 0.4)
        comes_over = later * across < 0.0 or min(abs(later), abs(later - d)) - half < _OWN_WAY
        is_in_reach = -reach_s - 4.0 < ahead < reach - its_speed * cos * _FORESIGHT * (cos < 0.0)
        if cos < 0.7 or abs(its_speed) < STANDING or beside > _OWN_WAY:
            is_heeded[j] = is_in_reach and (beside < _OWN_WAY + 0.4 or comes_over)
            is_heeded[j] *= not (
                cos > 0.7 and beside < -1.0 and ahead > 12.0
            )  # the nearest will do
        if beside < _NEXT_LANE and (cos > 0.7 or abs(its_speed) < STANDING):
            lane = 0 if beside < _OWN_WAY else 1 if across > d else 2
            band, gap = lane + 3 * (ahead < 0.0), abs(ahead) - reach_s
            behind = 10.0 + 4.0 * max(its_speed - speed, 0.0) + its_speed
            is_heeded[j] += gap < 5.0 and (cos > 0.7 or ahead > 0.0) and (lane > 0 or ahead > 0.0)
            is_close = gap < (reach + 20.0 * (lane == 0) if ahead > 0.0 else behind)
            if gap < least[band] and is_close and (cos > -0.7 or lane == 0):
                nearest[band], least[band] = j, gap
        is_heeded[j] += len(points) <= _FEW
    for band in range(6):
        if nearest[band] >= 0 and (band != 3 or least[band] < 3.0):
            is_heeded[nearest[band]] = 1.0
    return places, is_heeded
