"""Draw valid AVs, one vehicle at a time, and repair scenarios that variation has broken."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.core.road import Lane, LanePosition, RoadMap
from evita_ros.core.routes import explore
from evita_ros.core.vehicle import MAX_DECELERATION, STEP
from evita_ros.errors import InputError
from evita_ros.search.contract import AVs
from evita_ros.search.region import Stretch, find_region
from evita_ros.search.settings import SearchSettings
from evita_ros.search.shapes import Shape, shapes_in, with_shape
from evita_ros.search.validity import Rule, Validator

Item = TypeVar("Item")
_DRAWS = 60  # for one vehicle, before the road counts as full
_REPAIR_STEPS = 8
_OUTBOUND_WEIGHT = 0.2  # a vehicle that starts beyond the last junction seldom meets anyone
_WINDING = 4  # radii; a longer route does more than cross its region
_ABOUT_GOAL = (
    Rule.NO_ROUTE,
    Rule.GOAL_TOO_NEAR,
    Rule.ROUTE_TOO_TIGHT,
    Rule.REFUSED_BY_APOLLO,
    Rule.HEAD_ON,
    Rule.OUTSIDE_ODD,
)
_ABOUT_SPEED = (Rule.SPEED_OUT_OF_RANGE, Rule.TOO_FAST_FOR_ROAD)


def pick(options: Sequence[Item], rng: np.random.Generator) -> Item:
    return options[int(rng.integers(len(options)))]


def hundredths(value: float) -> float:
    """Genes are rounded down to centimetres, so a person can read and type them exactly."""
    return math.floor(value * 100 + 1e-6) / 100


class Placer:
    """`lanes` has the stretches of each lane within the region and the ODD."""

    def __init__(self, road: RoadMap, settings: SearchSettings) -> None:
        self.road, self.settings = road, settings
        names = settings.planner_names
        self.planners = names if len(names) > 1 else []  # one alone is no gene
        self.shapes = shapes_in(settings.av_types)
        self.validator = Validator(road, settings)
        self.region = find_region(road, settings)
        parts = {i: self._stretches(lane) for i, lane in road.lanes.items()}
        self.domain = self.validator.domain
        self.lanes = {
            i: each for i, each in parts.items() if each and i not in self.domain.closed_lanes
        }
        if not self.lanes:
            raise InputError(f"{road.name}: no lane is left{self.domain.in_words}")
        every = [stretch for stretches in self.lanes.values() for stretch in stretches]
        self._starts = [each for each in every if not road.lanes[each.lane].is_in_junction] or every
        inbound = self._lanes_to_junctions()
        self._start_ends = np.cumsum(
            [
                (end - start) * (_OUTBOUND_WEIGHT if inbound and lane not in inbound else 1.0)
                for lane, start, end in self._starts
            ]
        )

    def _stretches(self, lane: Lane) -> list[Stretch]:
        """Those in the region, and short of where Apollo's router takes the lane to end."""
        last = math.inf
        if lane.routable_share < 1:
            last = lane.routable_share * lane.length - self.settings.goal_distance_to_end
        inside = (each for each in self.region.stretches(lane) if each.start < last)
        return [each._replace(end=min(each.end, last)) for each in inside]

    def _lanes_to_junctions(self) -> set[int]:
        """Those from which a junction can be reached within the region."""
        waiting = [i for i in self.lanes if self.road.lanes[i].is_in_junction]
        found = set(waiting)
        for lane in waiting:
            for before in (*self.road.predecessors[lane], *self.road.lanes[lane].alongside):
                if before in self.lanes and before not in found:
                    found.add(before)
                    waiting.append(before)
        return found

    def random_position(self, rng: np.random.Generator) -> LanePosition:
        """Outside junctions: uniform over the region's metres of lane, but seldom on a way out."""
        metres = rng.uniform(0, self._start_ends[-1])
        lane, start, end = self._starts[int(np.searchsorted(self._start_ends, metres))]
        return LanePosition(lane, hundredths(rng.uniform(start, end)))

    def moved(self, start: LanePosition, distance: float, rng: np.random.Generator) -> LanePosition:
        """`distance` metres on, or back, through any fork. It stops at the road's end.

        A move out of the region is not made.
        """
        lane, s = self.road.lanes[start.lane], start.s + distance
        while s > lane.length and lane.successors:
            s -= lane.length
            lane = self.road.lanes[pick(lane.successors, rng)]
        while s < 0 and self.road.predecessors[lane.id]:
            lane = self.road.lanes[pick(self.road.predecessors[lane.id], rng)]
            s += lane.length
        inset = self.settings.vehicle_length if s < 0 else 0.0
        moved = LanePosition(lane.id, hundredths(min(max(s, inset), lane.length)))
        return moved if self.is_in_region(moved) else start

    def goals_from(self, start: LanePosition) -> list[LanePosition]:
        """Where each way from `start` ends: with its road, the region, the ODD or its length.

        Where none ends, they lie before each junction, or else once round the loop.
        """
        settings, inset = self.settings, self.settings.goal_distance_to_end
        furthest = min(settings.max_route_length, _WINDING * self.region.radius)
        goals, streets, last = [], [], [start]
        for reach in explore(self.road, start, settings.lane_change_room, furthest):
            lane, chain = self.road.lanes[reach.position.lane], reach.legs[-1]
            ends = [end for _, _, end in self.lanes.get(lane.id, ()) if end >= reach.position.s]
            if not ends or not all(i in self.lanes for leg in reach.legs for i in leg):
                continue
            beyond = lane.length - min(ends[0], reach.position.s + furthest - reach.distance)
            if beyond > 0 or self.domain.closed_lanes.issuperset(lane.successors):
                goals.append(self._clear_of_junctions(chain, max(beyond, inset)))
            elif not lane.is_in_junction and lane.id != start.lane and self._ends_in_junction(lane):
                streets.append(self._before_end(chain, inset))
            # A loop ends where it comes back to the start.
            is_round = lane.id == start.lane and reach.position.s < start.s
            last = [self._before_end(chain, (lane.length - start.s) * is_round + inset)]
        return sorted(set(filter(self.is_in_region, goals or streets or last))) or [start]

    def _ends_in_junction(self, lane: Lane) -> bool:
        return any(self.road.lanes[after].is_in_junction for after in lane.successors)

    def is_in_region(self, position: LanePosition) -> bool:
        return self.region.holds(*self.road.point_at(position))

    def _clear_of_junctions(self, chain: tuple[int, ...], distance: float) -> LanePosition:
        """`distance` before the end of `chain`, or before the junction that lies there."""
        goal = self._before_end(chain, distance)
        before = chain[: chain.index(goal.lane) + 1]
        while before and self.road.lanes[before[-1]].is_in_junction:
            before = before[:-1]
        if not before or before[-1] == goal.lane:
            return goal
        return self._before_end(before, self.settings.goal_distance_to_end)

    def _before_end(self, chain: tuple[int, ...], distance: float) -> LanePosition:
        for lane in (self.road.lanes[i] for i in reversed(chain)):
            if distance <= lane.length:
                return LanePosition(lane.id, hundredths(lane.length - distance))
            distance -= lane.length
        return LanePosition(chain[0], 0.0)

    def shaped(self, av: AV, rng: np.random.Generator) -> AV:
        """With one of `av_types`. One alone is no gene."""
        return with_shape(av, pick(self.shapes, rng) if len(self.shapes) > 1 else self.shapes[0])

    def new_av(
        self, placed: Sequence[AV], rng: np.random.Generator, shape: Shape | None = None
    ) -> AV | None:
        """A random AV that is valid among those `placed`, if there is room for one."""
        for _ in range(_DRAWS):
            start = self.random_position(rng)
            speed = rng.uniform(self.settings.min_start_speed, self.settings.max_start_speed)
            av = AV(start=start, speed=hundredths(speed), goal=pick(self.goals_from(start), rng))
            av = self._delayed(av, rng) if self.settings.max_start_delay else av
            av = with_shape(av, shape) if shape else self.shaped(av, rng)
            if self.validator.own_fault(av) in _ABOUT_SPEED:
                av = self._with_fair_speed(av)
            if not self.validator.fault(av, placed):
                return replace(av, planner=pick(self.planners, rng)) if self.planners else av
        return None

    def _delayed(self, av: AV, rng: np.random.Generator) -> AV:
        """The paper's authors have it brake fully until its time. Ours starts as theirs then is."""
        steps = pick(range(self.settings.max_start_delay + 1), rng)
        speed = max(hundredths(av.speed - MAX_DECELERATION * steps * STEP), self.settings.min_speed)
        return replace(av, speed=speed, start_step=0 if speed else steps)

    def filled(self, avs: Sequence[AV], count: int, rng: np.random.Generator) -> AVs:
        """`avs`, and new ones until there are `count` or the road is full."""
        placed = list(avs)
        while len(placed) < count and (av := self.new_av(placed, rng)):
            placed.append(av)
        return tuple(placed)

    def new_avs(self, rng: np.random.Generator) -> AVs:
        count = rng.integers(self.settings.min_vehicles, self.settings.max_vehicles, endpoint=True)
        return self.filled((), self.allowed_size(int(count)), rng)

    def allowed_size(self, count: int) -> int:
        """The number of vehicles itself or, from a gap in the ODD, the next lower one."""
        sizes = range(self.settings.min_vehicles, self.settings.max_vehicles + 1)
        return self.domain.nearest_count("vehicles", count, sizes, self.settings.max_humans)

    def repaired(self, offspring: AVs, rng: np.random.Generator) -> AVs:
        """Valid AVs stay. Each other one is changed as little as will do, or else dropped."""
        broken = [index for index, _ in self.validator.faults(offspring)]
        kept = {index: av for index, av in enumerate(offspring) if index not in broken}
        for index in broken:
            if av := self._fixed(offspring[index], list(kept.values()), rng):
                kept[index] = av
        avs = [kept[index] for index in sorted(kept)][: self.settings.max_vehicles]
        return self.filled(avs, self.settings.min_vehicles, rng)

    def _fixed(self, av: AV, placed: Sequence[AV], rng: np.random.Generator) -> AV | None:
        origin, last_rule = av.start, None
        for attempt in range(1, _REPAIR_STEPS + 1):
            rule = self.validator.fault(av, placed)
            if rule is None:
                return av
            if rule in _ABOUT_SPEED and rule != last_rule:
                av = self._with_fair_speed(av)
            elif rule in _ABOUT_GOAL and rule != last_rule:
                av = replace(av, goal=pick(self.goals_from(av.start), rng))
            else:
                av = replace(av, start=self.moved(origin, rng.uniform(-8, 8) * attempt, rng))
                rule = None
            last_rule = rule
        return None

    def _with_fair_speed(self, av: AV) -> AV:
        fastest = min(self.validator.fastest_fair_speed(av), self.settings.max_speed)
        speed = self.domain.speed_up_to(hundredths(min(av.speed, fastest)))
        speed = max(speed, self.settings.min_speed)
        return replace(av, speed=speed, start_step=0 if speed else av.start_step)
