"""Scenarios that are simpler than a given one, and may still show its failure."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from apollo_bridge.mapmodel.signals import ALL_RED_STEPS, YELLOW_STEPS
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.walker import Walker
from evita_ros.core.outcome import Finding
from evita_ros.core.road import RoadMap, lanes_under
from evita_ros.core.scenario import Scenario
from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.run.single import Run
from evita_ros.triage.less_traffic import with_traffic_at

_User = TypeVar("_User", AV, Pedestrian)
_LEADS = (30, 50, 80, 120)  # steps from a later start to the failure
_LEAST_GAIN = 10  # steps
_MOST_HELPERS = 2  # beside the finding's own, in the sets that are all tried
_MOST_SETS = 40
_MOST_PHASES = 6
_GRAINS: dict[str, tuple[float, ...]] = {
    "start": (10, 1, 0.1),
    "goal": (10, 1),
    "speed": (1, 0.1),
    "offset": (100, 0.1),
    "heading_offset": (100, 0.01),
    "start_step": (2**32, 10),  # the first rounds any delay away
}
_WALK_GRAINS: dict[str, tuple[float, ...]] = {"start_step": (10,), "speed": (1, 0.1)}
_GRAINS_OF: dict[str, dict[str, tuple[float, ...]]] = {
    "av": _GRAINS,
    "pedestrian": _WALK_GRAINS,
    "walker": _WALK_GRAINS,
    "human": {
        "start": (10, 1),
        "speed": (1,),
        "offset": (100, 0.1),
        "eagerness": (1, 0.1),
        "time_gap": (1.5, 0.1),
    },
}


def with_fewer_users(scenario: Scenario, finding: Finding) -> Iterator[Scenario]:
    """The smallest first: the finding's own with few others, then all but each one."""
    users = list(scenario.agents)
    own = [i for i in users if i in finding.vehicles]
    # Whoever made it brake is the likeliest to be needed.
    others = sorted(set(users) - set(own), key=lambda i: (i not in finding.parties, i))
    small = [
        {*own, *helpers}
        for count in range(min(_MOST_HELPERS + 1, len(others)))
        for helpers in combinations(others, count)
    ]
    for kept in [*small[:_MOST_SETS], *(set(users) - {i} for i in users)]:
        if kept & scenario.avs.keys():
            yield scenario.without(set(users) - kept)


def with_later_start(run: Run, finding: Finding, least_green: int) -> Iterator[Scenario]:
    """Each vehicle starts where it was shortly before the failure. The latest comes first."""
    scenario = run.scenario
    for step in (finding.step - lead for lead in _LEADS if finding.step - lead >= _LEAST_GAIN):
        avs = {}
        for i, state in run.trace.frames[step].vehicles.items():
            places = lanes_under(run.road, state)
            if on_route := [place for place in places if place.lane in run.trace.routes[i]]:
                start = replace(on_route[0], s=round(on_route[0].s, 2))
                av = replace(scenario.avs[i], offset=0.0, heading_offset=0.0)
                avs[i] = replace(av, start=start, speed=round(state.speed, 2))
        if avs:
            later = scenario.without(scenario.avs.keys() - avs.keys()).with_behaviours(avs)
            yield _sooner(run, later, step, least_green)


def with_no_common_wait(run: Run, least_green: int) -> Iterator[Scenario]:
    """The run starts when its first vehicle sets off."""
    if 0 < (step := min(av.start_step for av in run.scenario.avs.values())) < len(run.trace.frames):
        yield _sooner(run, run.scenario, step, least_green)


def _sooner(run: Run, scenario: Scenario, steps: int, least_green: int) -> Scenario:
    def shifted(users: Mapping[int, _User]) -> dict[int, _User]:
        return {i: replace(u, start_step=max(u.start_step - steps, 0)) for i, u in users.items()}

    lights = _from_step(run.road, scenario.lights, steps, least_green)
    scenario = scenario.with_behaviours(shifted(scenario.avs))
    scenario = scenario.with_behaviours(shifted(scenario.pedestrians))
    return with_traffic_at(run, replace(scenario, lights=lights), steps)


def _from_step(road: RoadMap, timing: LightTiming, step: int, least_green: int) -> LightTiming:
    """A timing has no offset, so all greens get as short as the one under way, if that is fair."""
    if not (plan := signal_plan(road)).cycles:
        return timing
    turn, within = divmod(step, timing.green_steps + YELLOW_STEPS + ALL_RED_STEPS)
    return replace(
        timing,
        green_steps=max(timing.green_steps - within, min(timing.green_steps, least_green)),
        first_phase=(timing.first_phase + turn) % plan.first_phases_of(timing.is_permissive),
        recorded=timing.recorded_since(step),
    )


def with_protected_turns(road: RoadMap, scenario: Scenario) -> Iterator[Scenario]:
    """So a shrunk scenario stays permissive only if the failure needs that."""
    lights = scenario.lights
    for phase in range(
        min(signal_plan(road).first_phases_of(False), _MOST_PHASES) * lights.is_permissive
    ):
        yield replace(scenario, lights=replace(lights, is_permissive=False, first_phase=phase))


class Number(NamedTuple):
    """One of a scenario's numbers, and the multiples to round it to, the coarsest first."""

    user: int | None  # None for the lights
    name: str
    grains: tuple[float, ...]


def numbers_of(scenario: Scenario) -> Iterator[Number]:
    for i, spec in scenario.agents.items():
        yield from (Number(i, *each) for each in _GRAINS_OF.get(spec.behaviour.kind, {}).items())
    yield Number(None, "green_steps", (50, 10))


def with_rounder(road: RoadMap, scenario: Scenario, number: Number) -> Iterator[Scenario]:
    user, name, grains = number
    owner: Any = scenario.lights if user is None else scenario.agents[user].behaviour
    lanes = {**road.lanes, **road.other_lanes}
    old = getattr(owner, name)
    is_place = name in ("start", "goal")
    value = old.s if is_place else old
    for grain in grains:
        new = type(value)(round(round(value / grain) * grain, 2))
        if new == value:
            return
        is_pace = name == "speed" and isinstance(owner, Pedestrian | Walker)
        is_needed = is_pace or name in ("green_steps", "eagerness", "time_gap")
        if (is_needed and not new) or (is_place and new > lanes[old.lane].length):
            continue
        changed = replace(owner, **{name: replace(old, s=new) if is_place else new})
        if user is None:
            yield replace(scenario, lights=changed)
        else:
            yield scenario.with_behaviours({user: changed})
