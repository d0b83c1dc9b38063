"""Which other road users make a fair start for the AVs."""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.geometry import Box, box_distance, boxes_overlap
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.traffic.starts import Unfair, human_state, unfair_humans
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.search.settings import SearchSettings
from evita_ros.search.shapes import av_gene
from evita_ros.search.traffic.ways import Passing, Way
from evita_ros.search.validity import LEAST_GAP, Rule, Validator, stopping_distance

PASSING_GAP = 0.3  # m; what leaves less beside an AV is in its way
_MARGIN = 0.2  # m around an outline
_TIME_GAP = 0.5  # s to a recorded vehicle, ahead or behind
_NO_WAY = (Unfair.LANE_CLOSED, Unfair.NO_ROUTE)  # these cannot be simulated
_LEAST_STEPS = 20  # for which a recording must leave an AV a way out


class TrafficRules:
    def __init__(self, road: RoadMap, settings: SearchSettings, validator: Validator) -> None:
        self._road, self._settings, self._validator = road, settings, validator
        self.way = functools.lru_cache(maxsize=512)(self._way)
        self._parked_fault = functools.lru_cache(maxsize=4096)(self._parked_fault)  # type: ignore[method-assign]

    def _way(self, av: AV) -> Way | None:
        start = self._validator.start_of(av)
        return Way(self._road, self._settings, start) if start else None

    def faults(self, scenario: Scenario) -> dict[int, Rule]:
        """Of the other road users, by id."""
        others = scenario.others
        avs = [av_gene(scenario.agents[i]) for i in scenario.avs if others]
        if not all(map(self.way, avs)):  # that is the AV's own fault
            return {}
        found = {i: rule for i, spec in others.items() if (rule := self.fault(spec, avs))}
        if scenario.behaviours(Human):
            unfair = unfair_humans(self._road, scenario.without(found), self._settings)
            found |= dict.fromkeys(unfair, Rule.UNFAIR_HUMAN)
            found |= {i: Rule.HUMAN_HAS_NO_WAY for i, why in unfair.items() if why in _NO_WAY}
        return found

    def fault(self, spec: AgentSpec, avs: Sequence[AV]) -> Rule | None:
        """Of one that does not react. Humans are judged together."""
        match spec.behaviour:
            case Parked():
                rules = (self._parked_fault(spec, av) for av in avs)
                return next(filter(None, rules), None)
            case Walker() | RecordedTrajectory():
                if any(self._is_inescapable(spec, av) for av in avs):
                    return Rule.OTHER_TOO_NEAR
        return None

    def is_sudden(self, spec: AgentSpec, box: Box, avs: Sequence[AV]) -> bool:
        """Whether an AV is too close behind a human, or cannot stop gently for a walker's way.

        A search draws no such start. A real one may be fair all the same.
        """
        for way in filter(None, map(self.way, avs)):
            own = way.start.state
            needed = own.length / 2 + stopping_distance(own.speed, self._settings)
            if isinstance(spec.behaviour, Human):
                needed = (own.length + box[3]) / 2 + self._settings.start_headway * own.speed
            if math.hypot(box[0] - own.x, box[1] - own.y) < needed + box[3] and any(
                part is way.parts[0] and gap < 0 and s - part.zero < needed
                for part, s, gap in way.passings(box)
            ):
                return True
        return False

    def first_state(self, spec: AgentSpec) -> VehicleState | None:
        """None for one that comes later."""
        if isinstance(spec.behaviour, Human):
            return human_state(self._road, 0, spec)
        if isinstance(spec.behaviour, AV | Pedestrian):
            return None
        state = spec.behaviour.controller(0, self._road).state_at(0, None, ())
        return state and spec.shaped(state)

    def gap(self, spec: AgentSpec, avs: Sequence[AV]) -> float:
        """To the nearest AV at the start; 0 for one that comes later."""
        state, outlines = self.first_state(spec), map(self._validator.outline, avs)
        return min(box_distance(state.box, outline) for outline in outlines) if state else 0.0

    def _parked_fault(self, spec: AgentSpec, av: AV) -> Rule | None:
        way, state = self.way(av), self.first_state(spec)
        assert way
        assert state
        own = way.start.state
        if boxes_overlap(_grown(own, _MARGIN), state.box):
            return Rule.OTHER_TOO_NEAR
        reach = (own.length + state.length) / 2
        for passing in (one for one in way.passings(state.box) if one.gap < PASSING_GAP):
            room = passing.s - passing.part.zero - reach
            is_near = room < LEAST_GAP + stopping_distance(own.speed, self._settings)
            if is_near and (passing.part is way.parts[0] or not self._settings.block_lanes):
                return Rule.OTHER_TOO_NEAR
            if not (self._settings.block_lanes or self._has_way_round(way, passing, reach)):
                return Rule.WAY_BLOCKED
        return None

    def _has_way_round(self, way: Way, passing: Passing, reach: float) -> bool:
        """By a lane that the AV may change into, with room to change there and back."""
        part, room = passing.part, self._settings.lane_change_room
        low, high = passing.s - reach - room, passing.s + reach + room
        if low < part.first or high > part.last or not way.is_plain(part, low, high):
            return False
        rows = (low <= part.path.s) & (part.path.s <= high)
        return any(np.isfinite(side[rows]).all() for side in part.path.neighbour_offsets.values())

    def _is_inescapable(self, spec: AgentSpec, av: AV) -> bool:
        """Whether it starts too close, or meets the AV both if that brakes and if it drives on."""
        way = self.way(av)
        assert way
        start, own, steps = way.start, way.start.state, len(way.start.braking)
        if isinstance(spec.behaviour, RecordedTrajectory):  # a walker halts for one who stands
            steps = max(steps, av.start_step + _LEAST_STEPS)
        course = self._course(spec, steps, own)
        if 0 in course:
            gap = LEAST_GAP + _TIME_GAP * own.speed
            if boxes_overlap(_grown(own, gap), course[0]):
                return True

        def meets(poses: Mapping[int, Sequence[float]]) -> bool:
            size = own.length + 2 * _MARGIN, own.width + 2 * _MARGIN
            return any(
                boxes_overlap((at[0], at[1], at[2], *size), course[k]) for k, at in poses.items()
            )

        if not meets({k: start.braking[min(k, len(start.braking) - 1)].tolist() for k in course}):
            return False
        line, stride = start.path.line, own.speed * STEP
        return meets({k: frenet.to_world(line, start.s + k * stride, 0.0, 0.0) for k in course})

    def _course(self, spec: AgentSpec, steps: int, own: VehicleState) -> dict[int, Box]:
        """Its outline at each of the first steps at which it is within the AV's reach."""
        assert isinstance(spec.behaviour, Walker | RecordedTrajectory)
        controller, state, course = spec.behaviour.controller(0, self._road), None, {}
        for k in range(steps):
            if state := controller.state_at(k, state, ()):
                box = spec.shaped(state).box
                reach = own.speed * (k * STEP + _TIME_GAP) + own.length + box[3] + LEAST_GAP
                if math.hypot(state.x - own.x, state.y - own.y) < reach:
                    course[k] = box
        return course


def _grown(state: VehicleState, lengthwise: float) -> Box:
    x, y, heading, length, width = state.box
    return x, y, heading, length + 2 * lengthwise, width + 2 * _MARGIN
