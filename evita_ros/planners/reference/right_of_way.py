"""Who goes first in a junction. Nobody signals, so every way open to another vehicle counts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evita_ros.core.frenet import row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.junctions import Conflict, Movement, conflict_between, open_ways
from evita_ros.core.landmarks import Passage
from evita_ros.core.plan import Decision
from evita_ros.core.precedence import Standing, has_precedence, rank_of, time_to
from evita_ros.core.signals import Colour
from evita_ros.core.vehicle import STANDING, VehicleState
from evita_ros.planners.contract import Mission, Observation
from evita_ros.planners.reference.attention import rivals_at
from evita_ros.planners.reference.holds import FIRM_STOP, HARD_STOP, Hold, braking_needed

_HEEDED = 70.0  # m before a junction
_AT_THE_LINE, _OVER_THE_LINE = 6.0, 0.5  # m
_GAP_AHEAD, _GAP_BEHIND = 1.5, 0.7  # s between our passing and another's
_GAP_AT_LIGHTS = 3.5  # s ahead of one who has green, and does not expect to brake
_BRISK, _GENTLE = 2.2, 1.3  # m/s², for the earliest and the latest that a car gets somewhere
_TOWN_SPEED = 14.0  # m/s, where no limit is posted
_PATIENCE = 40  # steps that we wait for a vehicle which does not take its turn
_STALLED = 20  # steps at green, after which an oncoming vehicle is taken to be turning too
_SLOWING = -1.0  # m/s²


@dataclass(frozen=True, slots=True)
class _Claim:
    """A vehicle on a movement. `arrival` is the step at which it stopped at the line."""

    state: VehicleState
    movement: Movement
    front: float
    arrival: float

    @property
    def to_line(self) -> float:
        return self.movement.waiting_line - self.front

    @property
    def is_inside(self) -> bool:
        return self.to_line < -_OVER_THE_LINE

    @property
    def is_past_stopping(self) -> bool:
        speed = self.state.speed
        return speed > 2.0 and speed**2 > 2 * (FIRM_STOP + 0.8) * (self.to_line + _OVER_THE_LINE)

    def standing(self, side: int) -> Standing:
        way = self.movement
        turn = float(way.is_offside_turn(side))
        arrival = float(self.arrival)
        return rank_of(way), arrival, way.entry_heading, turn, self.to_line, self.state.id

    def is_held(self, lights: Mapping[int, Colour]) -> bool:
        return any(
            line.kind == "light" and lights.get(line.id) != "green"
            for _, line in self.movement.stop_lines
        )

    def has(self, colour: Colour, lights: Mapping[int, Colour]) -> bool:
        return any(lights.get(light) == colour for light in self.movement.lights)

    def may_come(self, lights: Mapping[int, Colour]) -> bool:
        """Whether it must be expected in the junction. At yellow, one that does not slow must."""
        keeps_on = self.state.speed > 2.0 and self.state.acceleration > _SLOWING
        is_free = not self.is_held(lights) or (keeps_on and self.has("yellow", lights))
        return is_free or self.is_inside or self.is_past_stopping


class RightOfWay:
    """Remembers who stopped at which junction when."""

    def __init__(self, mission: Mission) -> None:
        self._road = mission.road
        self._turns_on_red, self._is_permissive = mission.turns_on_red, mission.has_permissive_turns
        self._stalled: set[int] = set()
        self._arrivals: dict[tuple[int, int], int] = {}
        self._standoffs: dict[int, int] = {}
        self._was_waiting = False

    def holds(
        self,
        seen: Observation,
        passages: tuple[Passage, ...],
        front: float,
        speeds: Floats,
        points: Floats | None,
    ) -> list[Hold]:
        """`speeds` are the safe ones along the path. In traffic, `points` place the others."""
        near = [p for p in passages if -_HEEDED < front - p.s < p.movement.length]
        others: Sequence[VehicleState] = seen.others if near else ()
        if points is not None:
            near = [p for p in near if self._is_due(seen, p.movement, front - p.s)]
            rivals_of = (rivals_at(p.movement.points, seen.ego, others, points) for p in near)
            others = list({one.id: one for some in rivals_of for one in some}.values())
        vehicles = [one for one in others if one.is_motor_vehicle or one.kind == "bicycle"]
        self._note_standoffs(seen, vehicles)
        holds = []
        for passage in near:
            own = self._claim(seen.ego, passage.movement, front - passage.s, seen.step)
            rivals = list(self._rivals(own, vehicles, seen.step))
            if self._stays(own, seen.lights):
                continue
            gap = self._gap_ahead(own, seen.lights)
            for rival, conflict in rivals:
                pace = float(speeds[row_at(speeds, passage.s + conflict.start)])
                goes_first = self._goes_first(rival, own, conflict, seen.lights)
                if goes_first and self._would_meet(own, rival, conflict, pace, gap):
                    line = self._place_to_wait(own, conflict)
                    if line is not None:
                        decision = Decision("yield", "vehicle", rival.state.id)
                        holds.append(Hold(passage.s + line, decision))
        self._was_waiting = bool(holds)
        return holds

    def _turns_at_red(self, own: _Claim, lights: Mapping[int, Colour]) -> bool:
        is_at_line = own.to_line < _AT_THE_LINE and not own.is_inside
        return is_at_line and own.movement.lanes in self._turns_on_red and own.has("red", lights)

    def _gap_ahead(self, own: _Claim, lights: Mapping[int, Colour]) -> float:
        """Wider while it can still wait at its light, so that it need not think again inside."""
        way = own.movement
        is_across = self._is_permissive and way.lights and way.is_offside_turn(self._road.side)
        can_wait = self._was_waiting or braking_needed(own.state.speed, own.to_line) < FIRM_STOP
        is_choosing = (is_across and can_wait) or self._turns_at_red(own, lights)
        return _GAP_AT_LIGHTS if is_choosing and not own.is_inside else _GAP_AHEAD

    def _stays(self, own: _Claim, lights: Mapping[int, Colour]) -> bool:
        """Whether a light keeps it out of the junction, so that nobody there matters yet."""
        may_go = self._is_permissive and own.has("yellow", lights)
        is_held = own.is_held(lights) and own.to_line > own.state.speed
        return is_held and not (may_go or self._turns_at_red(own, lights))

    def _is_due(self, seen: Observation, movement: Movement, front: float) -> bool:
        """Whether it is time to look for those to whom it must give way."""
        own, speed = _Claim(seen.ego, movement, front, math.inf), seen.ego.speed
        is_near = own.to_line < 15.0 + speed * (2.0 + speed / 3.0)
        return is_near and not self._stays(own, seen.lights)

    def _goes_first(
        self, rival: _Claim, own: _Claim, conflict: Conflict, lights: Mapping[int, Colour]
    ) -> bool:
        side, way, its_way = self._road.side, own.movement, rival.movement
        if rival.front >= conflict.other_start + _OVER_THE_LINE:
            return True
        if self._turns_at_red(own, lights):
            return rival.may_come(lights)
        shares_green = self._is_permissive and way.lights and its_way.lights and way.faces(its_way)
        if shares_green and way.is_offside_turn(side) != its_way.is_offside_turn(side):
            if its_way.is_offside_turn(side):
                return False
            is_let_through = own.is_inside and rival.state.acceleration < _SLOWING
            if not (is_let_through or self._has_stalled(rival, lights)):
                return rival.may_come(lights)
        if rival.is_inside and not own.is_inside:
            return not own.is_past_stopping or has_precedence(
                rival.standing(side), own.standing(side), side
            )
        if not rival.is_inside and (own.is_inside or rival.is_held(lights)):
            return rival.is_past_stopping
        return has_precedence(rival.standing(side), own.standing(side), side)

    def _has_stalled(self, rival: _Claim, lights: Mapping[int, Colour]) -> bool:
        """Two that wait to turn would each take the other for oncoming traffic for ever."""
        state = rival.state
        if self._standoffs.get(state.id, 0) >= _STALLED and not rival.is_held(lights):
            ways = open_ways(self._road, state)
            if any(way.is_offside_turn(self._road.side) for way in ways):
                self._stalled.add(state.id)
        return state.id in self._stalled

    def _note_standoffs(self, seen: Observation, vehicles: list[VehicleState]) -> None:
        if self._is_permissive or self._turns_on_red:
            self._stalled &= {other.id for other in vehicles}
            vehicles = [other for other in vehicles if not self._is_at_red(other, seen.lights)]
        self._standoffs = {
            other.id: self._standoffs.get(other.id, 0) + (seen.ego.speed < STANDING)
            for other in vehicles
            if other.speed < STANDING
        }

    def _is_at_red(self, state: VehicleState, lights: Mapping[int, Colour]) -> bool:
        """Such a one has not missed its turn, however long it stands."""
        ways = open_ways(self._road, state).items() if state.speed < STANDING else ()
        claims = [_Claim(state, way, front, math.inf) for way, front in ways]
        return any(one.is_held(lights) and not one.is_inside for one in claims)

    def _claim(self, state: VehicleState, movement: Movement, front: float, step: int) -> _Claim:
        key = state.id, movement.junction
        if movement.waiting_line - front > _AT_THE_LINE + state.length:
            self._arrivals.pop(key, None)
        elif state.speed < STANDING and movement.waiting_line - front < _AT_THE_LINE:
            self._arrivals.setdefault(key, step)
        return _Claim(state, movement, front, self._arrivals.get(key, math.inf))

    def _rivals(
        self, own: _Claim, vehicles: list[VehicleState], step: int
    ) -> Iterator[tuple[_Claim, Conflict]]:
        for other in vehicles:
            ways = open_ways(self._road, other)
            if any(way.lanes[0] == own.movement.lanes[0] for way in ways):
                continue  # it drives in line with us, and is followed
            for movement, front in ways.items():
                if movement.junction != own.movement.junction:
                    continue
                rival = self._claim(other, movement, front, step)
                conflict = conflict_between(own.movement, movement)
                is_queueing = other.speed < STANDING and rival.to_line > _AT_THE_LINE
                if (
                    conflict
                    and own.front < conflict.start + _OVER_THE_LINE
                    and front - other.length < conflict.other_end
                    and not is_queueing
                    and self._standoffs.get(other.id, 0) < _PATIENCE
                ):
                    yield rival, conflict

    def _would_meet(
        self, own: _Claim, rival: _Claim, conflict: Conflict, pace: float, gap: float
    ) -> bool:
        ego, other = own.state, rival.state
        limit = self._road.lanes[rival.movement.lanes[0]].speed_limit or _TOWN_SPEED
        own_in = time_to(conflict.start - own.front, ego.speed, _BRISK, max(pace, ego.speed))
        own_out = time_to(conflict.end + ego.length - own.front, ego.speed, _GENTLE, pace)
        its_way_in = conflict.other_start - rival.front
        its_in = time_to(its_way_in, other.speed, _BRISK, max(limit, other.speed))
        its_way_out = conflict.other_end + other.length - rival.front
        pull = min(max(other.acceleration, 0.0), _GENTLE)
        its_out = time_to(its_way_out, other.speed, pull, max(other.speed, 6.0))
        return own_out + gap > its_in and its_out + _GAP_BEHIND > own_in

    def _place_to_wait(self, own: _Claim, conflict: Conflict) -> float | None:
        """At the line if that is not too late, or else right before the conflict."""
        braking = braking_needed(own.state.speed, own.to_line + _OVER_THE_LINE * self._was_waiting)
        if braking < (HARD_STOP if self._was_waiting else FIRM_STOP):
            return own.movement.waiting_line
        braking = braking_needed(own.state.speed, conflict.start + _OVER_THE_LINE - own.front)
        return conflict.start if braking < HARD_STOP else None
