"""The transformations of a scenario. Only `obstacle` should change how anyone drives."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from evita_ros.config.settings import Settings
from evita_ros.core import frenet
from evita_ros.core.agents import Behaviour
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.geometry import wrap_angle
from evita_ros.core.paths import path_along
from evita_ros.core.road import RoadMap
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import MOST_VEHICLES, Scenario
from evita_ros.core.settings import SensorSettings
from evita_ros.metamorphic.driving.roads import Motion, moved, points_of, with_copy
from evita_ros.metamorphic.driving.seeding import seeds_of
from evita_ros.metamorphic.samples import Parameters, RejectedError
from evita_ros.search.fairness import fairness_of
from evita_ros.search.road_facts import with_lanes_abreast
from evita_ros.triage.variants import has_seeded_ways

_NUDGE, _NUDGE_TURN = 1e-6, 1e-9  # m and rad
_GOLDEN_ANGLE = 2.4  # rad; no two nudges go the same way
_OVERRUN = 10.0  # m; more than a vehicle gets beyond the road before its drive ends
_ROOM = 9.0  # m from an obstacle to where any vehicle starts


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    """A source or a follow-up, with what it takes to map its run back.

    `ids` has, for each vehicle of the source, its id here. `seeds` replace the planners' own.
    `drawn` is what was chosen besides the suite's parameters. `obstacle` is the id of one that
    was put in a vehicle's way.
    """

    road: RoadMap
    scenario: Scenario
    ids: Mapping[int, int]
    motion: Motion = field(default_factory=Motion)
    seeds: Mapping[int, int] | None = None
    drawn: Parameters = field(default_factory=dict)
    obstacle: int | None = None


def source_of(road: RoadMap, scenario: Scenario) -> Setup:
    return Setup(road=road, scenario=scenario, ids={i: i for i in sorted(scenario.avs)})


def nudge(road: RoadMap, number: int) -> Motion:
    """It changes how numbers are rounded, and nothing that a planner could mean to notice."""
    return Motion.of_map(road, _NUDGE, (number + 1) * _GOLDEN_ANGLE, _NUDGE_TURN * (-1) ** number)


def on_moved_map(source: Setup, motion: Motion, road: RoadMap) -> Setup:
    """`road` has been moved by `motion`. Who names its elements follows by that alone."""
    others = {i: _moved(one.behaviour, motion) for i, one in source.scenario.others.items()}
    scenario = source.scenario.with_behaviours(others)
    return replace(source, road=road, scenario=scenario, motion=motion)


def _moved(one: Behaviour, motion: Motion) -> Behaviour:
    match one:
        case RecordedTrajectory():
            return replace(one, states=tuple(map(motion.of_state, one.states)))
        case Parked():
            x, y = motion((one.x, one.y)).tolist()
            return replace(one, x=x, y=y, heading=wrap_angle(one.heading + motion.angle))
        case Walker():
            return replace(one, points=tuple((x, y) for x, y in motion(one.points).tolist()))
    return one


def _points_off_the_map(scenario: Scenario) -> list[tuple[float, float]]:
    """Of those who are not bound to its lanes."""
    recordings = scenario.behaviours(RecordedTrajectory).values()
    return [
        *((state.x, state.y) for one in recordings for state in one.states),
        *((one.x, one.y) for one in scenario.behaviours(Parked).values()),
        *(point for one in scenario.behaviours(Walker).values() for point in one.points),
    ]


def with_other_global_seed(setup: Setup, number: int) -> Setup:
    """Vehicles take turns at `random` and `numpy.random`, so their order changes what each gets."""
    if has_seeded_ways(setup.scenario):
        return setup
    scenario = replace(setup.scenario, seed=setup.scenario.seed + number)
    return replace(setup, scenario=scenario, seeds=seeds_of(setup.scenario))


def _identity(source: Setup, *_: object) -> Setup:
    return source


def _move_map(
    source: Setup, _settings: Settings, parameters: Parameters, random: np.random.Generator
) -> Setup:
    bearing = random.uniform(-math.pi, math.pi)
    distance, angle = float(parameters["distance"]), float(parameters["angle"])
    motion = Motion.of_map(source.road, distance, bearing, angle)
    return on_moved_map(source, motion, moved(source.road, motion))


def _renumber(
    source: Setup, _settings: Settings, _parameters: Parameters, random: np.random.Generator
) -> Setup:
    """Vehicles are observed in the order of their ids, and every pair's order is reversed."""
    scenario = source.scenario
    taken = scenario.without(scenario.avs).agents
    free = [i for i in range(1, MOST_VEHICLES + len(taken) + 1) if i not in taken]
    falling = sorted(random.choice(free, len(source.ids), replace=False).tolist(), reverse=True)
    ids = dict(zip(source.ids, falling, strict=True))
    if ids == source.ids:
        raise RejectedError("the only vehicle kept its id")
    return replace(
        source,
        scenario=replace(
            scenario, agents={ids[i]: scenario.agents[i] for i in reversed(ids)} | taken
        ),
        ids=ids,
        seeds={ids[i]: seed for i, seed in seeds_of(scenario).items()},
        drawn={"ids": ", ".join(f"{old} as {new}" for old, new in ids.items())},
    )


def _far_vehicle(
    source: Setup, settings: Settings, parameters: Parameters, random: np.random.Generator
) -> Setup:
    """The twin of a vehicle, on a copy of its route that is `distance` clear of everything."""
    road, scenario, distance = source.road, source.scenario, float(parameters["distance"])
    if len(scenario.avs) >= MOST_VEHICLES:
        raise RejectedError("the scenario has no room for another vehicle")
    if distance <= _longest_sight(settings) + 2 * _OVERRUN:
        raise RejectedError("the far vehicle could come within sensing range")
    twin = int(random.choice(list(source.ids)))
    av = scenario.avs[twin]
    route = find_route(road, av.start, av.goal, settings.lane_change_room)
    assert route, "the source has been driven"
    lanes = _with_surroundings(road, route.lanes)
    bearing = random.uniform(-math.pi, math.pi)
    outwards = np.array([math.cos(bearing), math.sin(bearing)])
    occupied = [
        points_of([*road.lanes.values(), *road.other_lanes.values()]),
        *(one.ends for one in road.crosswalks.values()),
        np.reshape(_points_off_the_map(scenario), (-1, 2)),
    ]
    nearest = (points_of([road.lanes[i] for i in lanes]) @ outwards).min()
    overlap = float((np.concatenate(occupied) @ outwards).max() - nearest)
    larger, shift = with_copy(road, lanes, Motion.of_map(road, overlap + distance, bearing))
    start, goal = (replace(place, lane=place.lane + shift) for place in (av.start, av.goal))
    far = next(i for i in count(1) if i not in scenario.agents)
    added = {far: replace(scenario.agents[twin], behaviour=replace(av, start=start, goal=goal))}
    # An ODD judges the follow-up as a whole, later, and not this vehicle alone.
    broken_rules = fairness_of(larger, settings.model_copy(update={"odd": None}))
    if broken := broken_rules(Scenario(agents=added)):
        raise RejectedError(f"the far vehicle breaks the rule {broken[far]}")
    scenario = replace(scenario, agents=scenario.agents | added)
    return replace(source, road=larger, scenario=scenario, drawn={"twin_of": f"vehicle {twin}"})


def _obstacle(
    source: Setup, settings: Settings, parameters: Parameters, random: np.random.Generator
) -> Setup:
    """A parked car, `distance` along a vehicle's route and before any change of lanes."""
    road, scenario = source.road, source.scenario
    vehicle = int(random.choice(list(source.ids)))
    av = scenario.avs[vehicle]
    route = find_route(road, av.start, av.goal, settings.lane_change_room)
    assert route, "the source has been driven"
    path = path_along(road, route.legs[0].lanes)
    along = path.s_of(av.start) + float(parameters["distance"])
    if along > path.s_of_end(route.legs[0].end):
        raise RejectedError("the route leaves its lane before the obstacle")
    x, y, heading, _ = frenet.sample(path.line, along)
    starts = [road.point_at(one.start) for one in scenario.avs.values()]
    if min(math.dist(start, (x, y)) for start in starts) < _ROOM:
        raise RejectedError("the obstacle is too near a vehicle's start")
    number = max(scenario.agents) + 1
    parked = Parked(x=x, y=y, heading=wrap_angle(heading))
    scenario = scenario.with_behaviours({number: parked})
    return replace(source, scenario=scenario, obstacle=number, drawn={"of": f"vehicle {vehicle}"})


def _with_surroundings(road: RoadMap, route: tuple[int, ...]) -> list[int]:
    """The lanes beside it, and one more at each end, as a car may stick out of its own."""
    ends = (*road.predecessors[route[0]], *road.lanes[route[-1]].successors)
    return with_lanes_abreast(road, (*route, *ends))


def _longest_sight(settings: Settings) -> float:
    senses = (
        SensorSettings(
            **{
                key: value
                for key, value in one.options.items()
                if key in SensorSettings.model_fields
            }
        )
        for one in settings.planners
    )
    return max(each.range_or(settings.sensing_range) for each in senses)


CHANGES: Mapping[str, Callable[[Setup, Settings, Parameters, np.random.Generator], Setup]] = {
    "identity": _identity,
    "move_map": _move_map,
    "renumber": _renumber,
    "far_vehicle": _far_vehicle,
    "obstacle": _obstacle,
}
"""By kind. Each may raise RejectedError."""
