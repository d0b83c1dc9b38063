"""Turns on which humans give way at lights: across oncoming traffic, and at red.

Both are written into a driver's own copy of its course, as ranks and stops.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from evita_ros.core.frenet import SPACING, row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.landmarks import movement_at
from evita_ros.core.precedence import MAIN_ROAD, STOP_SIGN
from evita_ros.core.road import RoadMap
from evita_ros.core.traffic.courses import NO_STOP, Course
from evita_ros.core.traffic.following import RED
from evita_ros.core.traffic.lanes import RANK, STOP, lane_of
from evita_ros.core.traffic.scene import Record, Records
from evita_ros.core.turns_on_red import Turns
from evita_ros.core.vehicle import STANDING

# Among equals, whoever has stood goes first. That must not hold against oncoming traffic.
_ACROSS, _ONCOMING = MAIN_ROAD - 0.5, MAIN_ROAD + 0.5
_AT_RED = STOP_SIGN - 1.0
_FULL_STOP, _AT_THE_LINE = 10, 3.0  # steps, and m


@dataclass(slots=True)
class _TurnOnRed:
    """`rows` run from the light's line to the junction's end, and had that `rank`."""

    rows: slice
    light: float
    rank: float
    stood: int = 0


class TurnsAtLights:
    def __init__(self, road: RoadMap, on_red: Turns, *, is_permissive: bool) -> None:
        self._road, self._on_red, self._is_permissive = road, on_red, is_permissive
        self._ahead: dict[int, list[_TurnOnRed]] = {}

    def mark(self, i: int, course: Course, table: Floats, first: int) -> None:
        """`table` is the driver's new part of the course, from the row `first`."""
        self._ahead[i] = []
        for rows, lanes, is_across in self._lit_ways(course, first):
            if self._is_permissive:
                ranks = table[rows, RANK]
                ranks[ranks == MAIN_ROAD] = _ACROSS if is_across else _ONCOMING
            if lanes in self._on_red and len(lit := (table[rows, STOP] > 0).nonzero()[0]):
                row = rows.start + int(lit[-1])
                turn = _TurnOnRed(slice(row, rows.stop), table[row, STOP], table[row, RANK])
                self._ahead[i].append(turn)

    def _lit_ways(
        self, course: Course, first: int
    ) -> Iterator[tuple[slice, tuple[int, ...], bool]]:
        road = self._road
        for index, lane in enumerate(course.lanes):
            way = lane_of(road, lane).is_in_junction and movement_at(road, course.lanes, index)
            if way and way.lights:
                start, end = (
                    row_at(course.table, course.s_on(index, s)) - first
                    for s in (min(way.waiting_line, 0.0), way.length)
                )
                rows = slice(max(start - 1, 0), max(end + 1, 0))
                yield rows, way.lanes, way.is_offside_turn(road.side)

    def release(self, users: Records, tables: Floats, lights: Floats) -> None:
        """Who has stood at red may go on, after everyone else. Green gives its rank back."""
        for i, turns in self._ahead.items():
            for turn in turns:
                _release(turn, users[i], tables[i], lights)


def _release(turn: _TurnOnRed, user: Record, table: Floats, lights: Floats) -> None:
    to_line = turn.rows.start * SPACING - user["s"] - user["length"] / 2
    if not 0.0 < to_line < _AT_THE_LINE:
        return
    if lights[int(turn.light)] != RED:
        turn.stood = 0
    elif user["speed"] < STANDING / 2:
        turn.stood += 1
    is_free = turn.stood >= _FULL_STOP
    table[turn.rows.start, STOP] = NO_STOP if is_free else turn.light
    table[turn.rows, RANK] = _AT_RED if is_free else turn.rank


def expect_starts(users: Records) -> None:
    """When lights change, whoever stood at red is about to go, and has not missed its turn."""
    users["free"][users["is_driven"]] = math.inf
    has_waited = ~users["is_driven"] & ~users["is_still"] & (users["stood"] > 1)
    users["stood"][has_waited] = 1
