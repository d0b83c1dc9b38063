"""What a CommonRoad file has beside its road and its planning problems: traffic and its lights."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.geometry import wrap_angle
from evita_ros.core.road import RoadMap
from evita_ros.core.signals import Colour, LightTiming, recorded_colours, signal_plan
from evita_ros.core.vehicle import STEP
from evita_ros.scenarios.obstacles import Clock, UnusableError, road_user_of

_COLOURS: dict[str, Colour] = {
    "red": "red",
    "redYellow": "red",
    "yellow": "yellow",
    "green": "green",
}
_CYCLED_STEPS = 3600  # for which a light's cycle is repeated
_SAME_PLACE, _SAME_HEADING = 0.05, 0.05  # m and rad
_MOST_NAMED = 5


class RecordedTraffic(NamedTuple):
    agents: dict[int, AgentSpec]
    notes: list[str]


def traffic_of(
    obstacles: Sequence[Any], problems: Mapping[int, Any], taken: Collection[int], clock: Clock
) -> RecordedTraffic:
    """An obstacle keeps its id, unless that is `taken` or is none that a road user may have."""
    names = [obstacle.get("id", "") for obstacle in obstacles]
    ids = [int(name) if name.isdecimal() and len(name) < 10 else 0 for name in names]
    free = itertools.count(max([*taken, *ids], default=0) + 1)
    agents: dict[int, AgentSpec] = {}
    notes, lost = [], defaultdict[str, list[str]](list)
    for obstacle, name, own in zip(obstacles, names, ids, strict=True):
        number = own if own and own not in taken and own not in agents else next(free)
        try:
            spec = road_user_of(obstacle, number, clock)
        except UnusableError as error:
            lost[str(error)].append(name[:20])
            continue
        if (problem := _problem_driven_by(spec, problems)) is None:
            agents[number] = spec
        else:
            notes.append(
                f"Obstacle {name:.20} starts where planning problem {problem} does, so the "
                "planned vehicle takes its place."
            )
    notes += (
        f"Obstacles that were left out, as each has {why}: {', '.join(which[:_MOST_NAMED])}"
        + (f" and {len(which) - _MOST_NAMED:,} more." if which[_MOST_NAMED:] else ".")
        for why, which in lost.items()
    )
    return RecordedTraffic(agents, notes)


def _problem_driven_by(spec: AgentSpec, problems: Mapping[int, Any]) -> int | None:
    """A converted record and an export have each vehicle's own run beside its problem."""
    if isinstance(spec.behaviour, RecordedTrajectory):
        first = spec.behaviour.states[0]
        for number, problem in problems.items():
            start = problem.initial_state
            is_there = math.dist(start.position[:2], (first.x, first.y)) < _SAME_PLACE
            if is_there and abs(wrap_angle(start.orientation - first.heading)) < _SAME_HEADING:
                return number
    return None


def cycles_of(network: Any, road: RoadMap, clock: Clock) -> LightTiming:
    """The lights as the file's traffic had them. One that is dark keeps its last colour."""
    known = signal_plan(road).lights
    colours = {
        light.traffic_light_id: dict(_changes(light.traffic_light_cycle, clock))
        for light in network.traffic_lights
        if light.traffic_light_id in known
    }
    return LightTiming(recorded=recorded_colours(colours))


def _changes(cycle: Any, clock: Clock) -> Iterator[tuple[int, Colour]]:
    phases = [phase for phase in cycle.cycle_elements if phase.duration > 0]
    ends = list(itertools.accumulate(phase.duration for phase in phases))
    for step in range(_CYCLED_STEPS if phases else 0):
        within = (step * STEP / clock.step + clock.start - cycle.time_offset + 1e-6) % ends[-1]
        if colour := _COLOURS.get(phases[bisect.bisect(ends, within)].state.value):
            yield step, colour
