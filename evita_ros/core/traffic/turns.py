"""Turns on which humans give way at lights: across oncoming traffic, and at red.

Both are written into a driver's own copy of its course, as ranks and stops.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evita_ros.core.frenet import SPACING, row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.junctions import Movement, conflict_between, open_ways
from evita_ros.core.landmarks import movement_at
from evita_ros.core.precedence import MAIN_ROAD, STOP_SIGN, time_to
from evita_ros.core.road import RoadMap
from evita_ros.core.signals import Colour
from evita_ros.core.traffic.courses import NO_STOP, Course
from evita_ros.core.traffic.following import GREEN, RED, YELLOW
from evita_ros.core.traffic.lanes import RANK, SAFE, STOP, lane_of
from evita_ros.core.traffic.scene import Record, Records
from evita_ros.core.turns_on_red import Turns
from evita_ros.core.vehicle import STANDING, VehicleState

# Among equals, whoever has stood goes first. That must not hold against oncoming traffic.
_ACROSS, _ONCOMING = MAIN_ROAD - 0.5, MAIN_ROAD + 0.5
_AT_RED = STOP_SIGN - 1.0
_FULL_STOP, _AT_THE_LINE = 10, 3.0  # steps, and m
_HEEDED, _SIGHT = 60.0, 150.0  # m to the line, and to those who may come
_GAP = 3.5  # s ahead of one who has green, and does not expect to brake
_MOVING = 2.0  # m/s; claims and ranks settle it with those who are slower
_BRISK = 2.0  # m/s²
_TOWN_SPEED = 14.0  # m/s, where no limit is posted


@dataclass(slots=True, kw_only=True)
class _Turn:
    """`rows` run from the line of `light` to the junction's end, and have `rank` at green."""

    way: Movement
    rows: slice
    light: float
    rank: float
    is_across: bool
    stood: int = 0


class TurnsAtLights:
    """It keeps the last of the drivers' `lights` yellow, and shows that to whoever must wait."""

    def __init__(
        self, road: RoadMap, on_red: Turns, lights: Floats, *, is_permissive: bool
    ) -> None:
        self._road, self._on_red, self._is_permissive = road, on_red, is_permissive
        self._lights, lights[-1] = lights, YELLOW
        self._ahead: dict[int, list[_Turn]] = {}

    def mark(self, i: int, course: Course, table: Floats, first: int) -> None:
        """`table` is the driver's new part of the course, from the row `first`."""
        self._ahead[i] = []
        for rows, way in self._lit_ways(course, first):
            is_across = self._is_permissive and way.is_offside_turn(self._road.side)
            if self._is_permissive:
                ranks = table[rows, RANK]
                ranks[ranks == MAIN_ROAD] = _ACROSS if is_across else _ONCOMING
            lines = (table[rows, STOP] > 0).nonzero()[0]
            if len(lines) and (is_across or way.lanes in self._on_red):
                row = rows.start + int(lines[-1])
                self._ahead[i].append(
                    _Turn(
                        way=way,
                        rows=slice(row, rows.stop),
                        light=table[row, STOP],
                        rank=table[row, RANK],
                        is_across=is_across,
                    )
                )

    def _lit_ways(self, course: Course, first: int) -> Iterator[tuple[slice, Movement]]:
        road = self._road
        for index, lane in enumerate(course.lanes):
            way = lane_of(road, lane).is_in_junction and movement_at(road, course.lanes, index)
            if way and way.lights:
                start, end = (
                    row_at(course.table, course.s_on(index, s)) - first
                    for s in (min(way.waiting_line, 0.0), way.length)
                )
                yield slice(max(start - 1, 0), max(end + 1, 0)), way

    def heed(
        self,
        users: Records,
        tables: Floats,
        everyone: Sequence[VehicleState],
        colours: Mapping[int, Colour],
    ) -> None:
        """Holds each who turns at its line until there is a gap, and lets it go, at red too."""
        for i, turns in self._ahead.items():
            user, table = users[i], tables[i]
            for turn in turns if user["is_driven"] else ():
                to_line = float(turn.rows.start * SPACING - user["s"] - user["length"] / 2)
                if not 0.0 < to_line < _HEEDED:
                    continue
                colour = self._lights[int(turn.light)]
                is_at_red = not turn.is_across and _has_stopped(turn, user, to_line, colour)
                stop = NO_STOP if is_at_red else turn.light
                if is_at_red or (turn.is_across and colour == GREEN):
                    times = self._meetings(turn, user, table, to_line, everyone, colours)
                    stop = (
                        len(self._lights) - 1
                        if any(own + _GAP > its for own, its in times)
                        else stop
                    )
                table[turn.rows.start, STOP] = stop
                table[turn.rows, RANK] = _AT_RED if is_at_red else turn.rank

    def _meetings(
        self,
        turn: _Turn,
        user: Record,
        table: Floats,
        to_line: float,
        everyone: Sequence[VehicleState],
        colours: Mapping[int, Colour],
    ) -> Iterator[tuple[float, float]]:
        """The seconds until it has left another's way, and until that one can be there."""
        road, own, here = self._road, turn.way, (user["x"], user["y"])
        pace = float(table[turn.rows.start : min(turn.rows.stop, user["rows"]), SAFE].min())
        speed, pull = min(float(user["speed"]), pace), 0.7 * float(user["pull"])
        for other in everyone:
            is_near = other.speed > _MOVING and math.dist(here, (other.x, other.y)) < _SIGHT
            if not is_near or other.kind == "pedestrian" or other.id == user["id"]:
                continue
            for way, front in open_ways(road, other).items():
                conflict = conflict_between(own, way)
                is_held = any(colours[light] == "red" for light in way.lights)
                is_first = not turn.is_across or (
                    own.faces(way) and not way.is_offside_turn(road.side)
                )
                if conflict and is_first and not is_held and front < conflict.other_start:
                    out = to_line - own.waiting_line + conflict.end + float(user["length"])
                    top = max(road.lanes[way.lanes[0]].speed_limit or _TOWN_SPEED, other.speed)
                    yield (
                        time_to(out, speed, pull, pace),
                        time_to(conflict.other_start - front, other.speed, _BRISK, top),
                    )


def _has_stopped(turn: _Turn, user: Record, to_line: float, colour: float) -> bool:
    if colour != RED:
        turn.stood = 0
    elif to_line < _AT_THE_LINE and user["speed"] < STANDING / 2:
        turn.stood += 1
    return turn.stood >= _FULL_STOP


def expect_starts(users: Records) -> None:
    """When lights change, whoever stood at red is about to go, and has not missed its turn."""
    users["free"][users["is_driven"]] = math.inf
    has_waited = ~users["is_driven"] & ~users["is_still"] & (users["stood"] > 1)
    users["stood"][has_waited] = 1
