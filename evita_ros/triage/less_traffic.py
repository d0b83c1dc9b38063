"""Scenarios with fewer or plainer road users around the AVs, or with those further on."""

import math
from collections.abc import Iterator
from dataclasses import replace

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.walker import Walker
from evita_ros.core.outcome import Finding
from evita_ros.core.road import RoadMap, lanes_under
from evita_ros.core.scenario import Scenario
from evita_ros.core.vehicle import MOTOR_VEHICLES, VehicleState
from evita_ros.run.single import Run
from evita_ros.search.traffic.given import since


def with_less_traffic(run: Run, finding: Finding) -> Iterator[Scenario]:
    """With only the nearest 0, 1, 2, 4... others; then without a half of them, a quarter..."""
    scenario, distances = run.scenario, _distances(run, finding)
    others = sorted(distances.keys() - {*finding.vehicles}, key=lambda i: (distances[i], i))
    kept = 0
    while kept < len(others):
        yield scenario.without(others[kept:])
        kept = 2 * kept or 1
    size = len(others) // 2
    while size > 1:
        for end in range(len(others), 0, -size):
            yield scenario.without(others[max(end - size, 0) : end])
        size //= 2


def _distances(run: Run, finding: Finding) -> dict[int, float]:
    """How near each came to the finding's vehicles before it. Its parties count as nearest."""
    nearest = {i: 0.0 if i in finding.parties else math.inf for i in run.scenario.others}
    for frame in run.trace.frames[: finding.step + 1] if nearest else ():
        for own in (frame.vehicles[i] for i in finding.vehicles if i in frame.vehicles):
            for i in nearest.keys() & frame.others.keys():
                gap = math.hypot(frame.others[i].x - own.x, frame.others[i].y - own.y)
                nearest[i] = min(nearest[i], gap)
    return nearest


def with_a_car(scenario: Scenario, user: int) -> Iterator[Scenario]:
    """In place of a motor vehicle of another type or size. What then stays unusual, matters."""
    spec = scenario.agents[user]
    if (spec.type or spec.size) and (spec.type or "vehicle") in MOTOR_VEHICLES:
        car = replace(spec, type=None, size=None)
        yield replace(scenario, agents=scenario.agents | {user: car})


def with_traffic_at(run: Run, scenario: Scenario, step: int) -> Scenario:
    """The others begin where they were at that step of `run`. Whoever had left is gone."""
    states = run.trace.frames[step].others
    later = {i: _from(run.road, one, states.get(i), step) for i, one in scenario.others.items()}
    agents = {i: spec for i, one in scenario.agents.items() if (spec := later.get(i, one))}
    return replace(scenario, agents=agents)


def _from(
    road: RoadMap, spec: AgentSpec, state: VehicleState | None, step: int
) -> AgentSpec | None:
    one = spec.behaviour
    if isinstance(one, Human):
        if not (state and (places := lanes_under(road, state))):
            return None
        start = replace(places[0], s=round(places[0].s, 2))
        one = replace(one, start=start, speed=round(state.speed, 2), offset=0.0)
    elif isinstance(one, Walker) and state:
        if step > one.start_step:
            here = round(state.x, 2), round(state.y, 2)
            one = replace(one, points=(here, *_points_ahead(one, here)))
        one = replace(one, start_step=max(one.start_step - step, 0))
    return since(replace(spec, behaviour=one), step)


def _points_ahead(walker: Walker, here: tuple[float, float]) -> tuple[tuple[float, float], ...]:
    def detour(index: int) -> float:
        before, after = walker.points[index - 1 : index + 1]
        return math.dist(before, here) + math.dist(here, after) - math.dist(before, after)

    return walker.points[min(range(1, len(walker.points)), key=detour, default=1) :]
