"""Which lights show one colour, which must take turns, and what each shows at a step."""

import bisect
import functools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from types import MappingProxyType
from typing import Literal, TypeAlias

from apollo_bridge.mapmodel.signals import ALL_RED_STEPS, GREEN_STEPS, YELLOW_STEPS, group_signals
from evita_ros.core.junctions import Movement, conflict_between, junctions_of
from evita_ros.core.road import RoadMap

Colour: TypeAlias = Literal["red", "yellow", "green"]
Group: TypeAlias = tuple[int, ...]
"""Lights that always show one colour."""
Cycle: TypeAlias = tuple[tuple[Group, ...], ...]
"""A junction's phases in turn, each with the groups that are green in it."""
Recorded: TypeAlias = tuple[tuple[int, tuple[tuple[int, Colour], ...]], ...]
"""Lights, each with the steps at which it changes, from 0, and its colour from then on."""

LONGEST_GREEN = 36_000  # steps


@dataclass(frozen=True, slots=True, order=True, kw_only=True)
class LightTiming:
    """Every phase is green equally long. `first_phase` counts round each junction's cycle.

    A light that is `recorded` leaves that cycle, and keeps its last colour for good. The others
    are red while a recorded one that they conflict with is not.
    If it `is_permissive`, a turn across oncoming traffic has green together with that traffic,
    and must give way, unless its light is an arrow.
    """

    green_steps: int = GREEN_STEPS
    first_phase: int = 0
    is_permissive: bool = False
    recorded: Recorded = field(default=(), repr=False)

    def recorded_since(self, start: int) -> Recorded:
        """For a scenario that begins at that step."""
        return recorded_colours(
            {
                light: {max(step - start, 0): colour for step, colour in changes}
                for light, changes in self.recorded
            }
        )


def recorded_colours(colours: Mapping[int, Mapping[int, Colour]]) -> Recorded:
    """From each light's colour at some steps. Its first holds from step 0."""
    recorded = []
    for light, known in sorted(colours.items()):
        changes = [next(run) for _, run in groupby(sorted(known.items()), key=lambda at: at[1])]
        if changes:
            recorded.append((light, ((0, changes[0][1]), *changes[1:])))
    return tuple(recorded)


class SignalPlan:
    """The one controller of a map's lights.

    `cycles` has one cycle for each junction, in which no two groups of a phase conflict.
    `permissive_cycles` has those of a permissive timing, and `has_permissive` says if they differ.
    """

    def __init__(self, road: RoadMap) -> None:
        lines = [line for line in road.stop_lines if line.kind == "light"]
        self._side = road.side
        self.lights = lights = sorted({line.id for line in lines})
        self._released: dict[int, list[Movement]] = defaultdict(list)
        by_way: dict[Hashable, list[int]] = defaultdict(list)
        by_junction: dict[int, list[int]] = defaultdict(list)
        for line in lines:
            for exit_lane in road.lanes[line.position.lane].successors or (None,):
                if line.holds(exit_lane):
                    by_way[line.position.lane, exit_lane].append(line.id)
        for movement in junctions_of(road).movements if lines else ():
            for light in movement.lights:
                self._released[light].append(movement)
                by_way[movement].append(light)
                by_junction[movement.junction].append(light)
        junctions = group_signals(lights, by_way.values(), by_junction.values())
        self.groups = tuple(sorted(group for groups in junctions for group in groups))
        self.cycles = tuple(self._phases(groups, False) for groups in junctions)
        self.permissive_cycles = tuple(self._phases(groups, True) for groups in junctions)
        self.has_permissive = self.permissive_cycles != self.cycles

    def is_permissive(self, timing: LightTiming) -> bool:
        """Whether some turn then shares its green with oncoming traffic."""
        return timing.is_permissive and self.has_permissive

    def cycles_of(self, is_permissive: bool) -> tuple[Cycle, ...]:
        return self.permissive_cycles if is_permissive else self.cycles

    def in_conflict(self, first: Group, second: Group, is_permissive: bool = False) -> bool:
        """Whether the ways that two groups release cross or merge, where they may not."""
        ones, others = (
            dict.fromkeys(way for light in group for way in self._released[light])
            for group in (first, second)
        )
        return any(
            conflict_between(one, other) and not (is_permissive and self._may_share(one, other))
            for one in ones
            for other in others
        )

    def _may_share(self, one: Movement, other: Movement) -> bool:
        """An arrow promises its turn a free way."""
        turns = [way for way in (one, other) if way.is_offside_turn(self._side)]
        return bool(turns) and one.faces(other) and not any(way.has_arrow for way in turns)

    def _phases(self, groups: Iterable[Group], is_permissive: bool) -> Cycle:
        phases: list[list[Group]] = []
        for group in groups:
            free = (
                phase
                for phase in phases
                if not any(self.in_conflict(group, other, is_permissive) for other in phase)
            )
            if (phase := next(free, None)) is None:
                phases.append([group])
            else:
                phase.append(group)
        if len(phases) == 1:  # it waits for traffic that the map gives no light
            phases.append([])
        return tuple(map(tuple, phases))

    def first_phases_of(self, is_permissive: bool) -> int:
        """How many values of `first_phase` differ in their effect."""
        return math.lcm(*map(len, self.cycles_of(is_permissive)))

    def sequences(
        self, timing: LightTiming, steps: int = LONGEST_GREEN
    ) -> dict[int, list[tuple[Colour, int]]]:
        """For each light, its colours from step 0 and their steps, until they repeat.

        Recorded ones never do, and are given for so many `steps`.
        """
        if timing.recorded:
            scenes = [self.colours(timing, step) for step in range(steps)]
            return {
                light: [(c, len(list(run))) for c, run in groupby(one[light] for one in scenes)]
                for light in self.lights
            }
        parts = (timing.green_steps, YELLOW_STEPS, ALL_RED_STEPS)
        found = {}
        for cycle in self.cycles_of(timing.is_permissive):
            lengths = parts * len(cycle)
            starts = list(accumulate(lengths[:-1], initial=0))
            for light in (light for phase in cycle for group in phase for light in group):
                shown = zip((self.colours(timing, k)[light] for k in starts), lengths, strict=True)
                found[light] = [
                    (colour, sum(steps for _, steps in run))
                    for colour, run in groupby(shown, key=lambda part: part[0])
                ]
        return found

    def colours(self, timing: LightTiming, step: int) -> Mapping[int, Colour]:
        """Every light's colour. Steps with the same colours share one mapping."""
        turn, within = divmod(step, timing.green_steps + YELLOW_STEPS + ALL_RED_STEPS)
        past_green = within - timing.green_steps
        colour = "green" if past_green < 0 else "yellow" if past_green < YELLOW_STEPS else "red"
        turn = (timing.first_phase + turn) % self.first_phases_of(timing.is_permissive)
        if not timing.recorded:
            return _colours(self, timing.is_permissive, turn, colour)
        fixed = tuple(
            (light, changes[bisect.bisect(changes, step, key=lambda at: at[0]) - 1][1])
            for light, changes in timing.recorded
        )
        return _with_recorded(self, timing.is_permissive, turn, colour, fixed)


@functools.lru_cache(maxsize=256)
def _colours(
    plan: SignalPlan, is_permissive: bool, turn: int, colour: Colour
) -> Mapping[int, Colour]:
    shown: dict[int, Colour] = {
        light: colour if index == turn % len(cycle) else "red"
        for cycle in plan.cycles_of(is_permissive)
        for index, phase in enumerate(cycle)
        for group in phase
        for light in group
    }
    return MappingProxyType(shown)  # planners get it, and must not change later scenarios


@functools.lru_cache(maxsize=256)
def _with_recorded(
    plan: SignalPlan,
    is_permissive: bool,
    turn: int,
    colour: Colour,
    recorded: tuple[tuple[int, Colour], ...],
) -> Mapping[int, Colour]:
    shown, fixed = dict(_colours(plan, is_permissive, turn, colour)), dict(recorded)
    for groups in ([group for phase in cycle for group in phase] for cycle in plan.cycles):
        going = tuple(i for group in groups for i in group if fixed.get(i, "red") != "red")
        for group in groups:
            if known := [fixed[light] for light in group if light in fixed]:
                shown |= dict.fromkeys(group, known[0])
            elif going and plan.in_conflict(group, going, is_permissive):
                shown |= dict.fromkeys(group, "red")
    return MappingProxyType({light: fixed.get(light, usual) for light, usual in shown.items()})


@functools.lru_cache(maxsize=8)
def signal_plan(road: RoadMap) -> SignalPlan:
    return SignalPlan(road)
