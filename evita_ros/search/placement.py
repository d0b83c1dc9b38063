"""Draw valid tasks, one vehicle at a time, and repair scenarios that variation has broken."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from evita_ros.model.road import LanePosition, RoadMap
from evita_ros.model.routes import explore
from evita_ros.model.scenario import Task
from evita_ros.search.contract import Genome
from evita_ros.search.settings import SearchSettings
from evita_ros.search.validity import Rule, Validator

Item = TypeVar("Item")
_DRAWS = 60  # for one vehicle, before the road counts as full
_REPAIR_STEPS = 8
_ABOUT_GOAL = (Rule.NO_ROUTE, Rule.GOAL_TOO_NEAR, Rule.ROUTE_TOO_TIGHT)
_ABOUT_SPEED = (Rule.SPEED_OUT_OF_RANGE, Rule.TOO_FAST_FOR_ROAD)


def pick(options: Sequence[Item], rng: np.random.Generator) -> Item:
    return options[int(rng.integers(len(options)))]


def hundredths(value: float) -> float:
    """Genes are rounded down to centimetres, so a person can read and type them exactly."""
    return math.floor(value * 100 + 1e-6) / 100


class Placer:
    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self.road, self.settings = road, settings
        self.validator = Validator(road, settings)
        self._lanes = list(road.lanes.values())
        self._lane_ends = np.cumsum([lane.length for lane in self._lanes])

    def random_position(self, rng: np.random.Generator) -> LanePosition:
        """Uniform over all the metres of lane."""
        metres = rng.uniform(0, self._lane_ends[-1])
        lane = self._lanes[int(np.searchsorted(self._lane_ends, metres))]
        return LanePosition(lane.id, hundredths(rng.uniform(0, lane.length)))

    def moved(self, start: LanePosition, distance: float, rng: np.random.Generator) -> LanePosition:
        """`distance` metres on, or back, through any fork. It stops at the road's end."""
        lane, s = self.road.lanes[start.lane], start.s + distance
        while s > lane.length and lane.successors:
            s -= lane.length
            lane = self.road.lanes[pick(lane.successors, rng)]
        while s < 0 and self.road.predecessors[lane.id]:
            lane = self.road.lanes[pick(self.road.predecessors[lane.id], rng)]
            s += lane.length
        inset = self.settings.vehicle_length if s < 0 else 0.0
        return LanePosition(lane.id, hundredths(min(max(s, inset), lane.length)))

    def goals_from(self, start: LanePosition) -> list[LanePosition]:
        """Near the end of each road that can be reached; where none ends, as far as is allowed."""
        settings = self.settings
        ends, horizon, last = [], [], []
        for reach in explore(
            self.road, start, settings.lane_change_room, settings.max_route_length
        ):
            lane, chain = self.road.lanes[reach.position.lane], reach.legs[-1]
            spare = settings.max_route_length - reach.distance - (lane.length - reach.position.s)
            if spare < 0:
                horizon.append(self._before_end(chain, max(-spare, settings.goal_distance_to_end)))
            elif not lane.successors:
                ends.append(self._before_end(chain, settings.goal_distance_to_end))
            # A loop ends where it comes back to the start.
            is_round = lane.id == start.lane and reach.position.s < start.s
            beyond_end = lane.length - start.s if is_round else 0.0
            last = [self._before_end(chain, beyond_end + settings.goal_distance_to_end)]
        return sorted(set(ends or horizon or last))

    def _before_end(self, chain: tuple[int, ...], distance: float) -> LanePosition:
        for lane in (self.road.lanes[i] for i in reversed(chain)):
            if distance <= lane.length:
                return LanePosition(lane.id, hundredths(lane.length - distance))
            distance -= lane.length
        return LanePosition(chain[0], 0.0)

    def new_task(self, placed: Sequence[Task], rng: np.random.Generator) -> Task | None:
        """A random task that is valid among those `placed`, if there is room for one."""
        for _ in range(_DRAWS):
            start = self.random_position(rng)
            speed = rng.uniform(self.settings.min_start_speed, self.settings.max_start_speed)
            task = Task(
                start=start, speed=hundredths(speed), goal=pick(self.goals_from(start), rng)
            )
            if self.validator.own_fault(task) in _ABOUT_SPEED:
                task = self._with_fair_speed(task)
            if not self.validator.fault(task, placed):
                return task
        return None

    def filled(self, tasks: Sequence[Task], count: int, rng: np.random.Generator) -> Genome:
        """`tasks`, and new ones until there are `count` or the road is full."""
        placed = list(tasks)
        while len(placed) < count and (task := self.new_task(placed, rng)):
            placed.append(task)
        return tuple(placed)

    def new_genome(self, rng: np.random.Generator) -> Genome:
        count = rng.integers(self.settings.min_vehicles, self.settings.max_vehicles, endpoint=True)
        return self.filled((), int(count), rng)

    def repaired(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """Valid tasks stay. Each other one is changed as little as will do, or else dropped."""
        broken = [index for index, _ in self.validator.faults(genome)]
        kept = {index: task for index, task in enumerate(genome) if index not in broken}
        for index in broken:
            if task := self._mended(genome[index], list(kept.values()), rng):
                kept[index] = task
        tasks = [kept[index] for index in sorted(kept)][: self.settings.max_vehicles]
        return self.filled(tasks, self.settings.min_vehicles, rng)

    def _mended(self, task: Task, placed: Sequence[Task], rng: np.random.Generator) -> Task | None:
        origin, last_rule = task.start, None
        for attempt in range(1, _REPAIR_STEPS + 1):
            rule = self.validator.fault(task, placed)
            if rule is None:
                return task
            if rule in _ABOUT_SPEED and rule != last_rule:
                task = self._with_fair_speed(task)
            elif rule in _ABOUT_GOAL and rule != last_rule:
                task = replace(task, goal=pick(self.goals_from(task.start), rng))
            else:
                task = replace(task, start=self.moved(origin, rng.uniform(-8, 8) * attempt, rng))
                rule = None
            last_rule = rule
        return None

    def _with_fair_speed(self, task: Task) -> Task:
        fastest = min(self.validator.fastest_fair_speed(task), self.settings.max_speed)
        return replace(
            task, speed=max(hundredths(min(task.speed, fastest)), self.settings.min_speed)
        )
