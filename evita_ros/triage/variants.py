"""Scenarios near a stored one. A fix that only moves a threshold does not pass them."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from evita_ros.core.agents import Behaviour
from evita_ros.core.agents.av import AV
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.walker import Walker
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.errors import InputError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Record
from evita_ros.search.fairness import fairness_of
from evita_ros.search.placement import hundredths
from evita_ros.search.validity import Rule

_SHIFT = 2.0  # m along the lane, either way
_SPEED_SHARE = 0.1
_DELAY = 5  # steps, either way
_DRAWS, _OTHERS_DRAWS = 30, 3


def variant_of(
    road: RoadMap,
    scenario: Scenario,
    number: int,
    broken_rules: Callable[[Scenario], Mapping[int, Rule]],
) -> Scenario | None:
    """Always the same for a `number`, and as fair as the scenario. None if no such one is found."""
    rng, excused = np.random.default_rng([scenario.seed, number]), broken_rules(scenario).items()
    seed = scenario.seed
    pedestrians = {
        i: replace(one, start_step=_step_near(one.start_step, rng))
        for i, one in scenario.pedestrians.items()
    }
    if not has_seeded_ways(scenario):
        seed = int(rng.integers(2**32))
    variant = replace(scenario.with_behaviours(pedestrians), seed=seed, max_steps=None)
    # One by one, since many road users that are moved at once seldom all stay fair.
    for i, spec in scenario.agents.items():
        if isinstance(user := spec.behaviour, AV | Human | Walker):
            tries = _DRAWS if isinstance(user, AV) else _OTHERS_DRAWS
            moved = (variant.with_behaviours({i: _near(road, user, rng)}) for _ in range(tries))
            variant = next((one for one in moved if broken_rules(one).items() <= excused), variant)
    return None if variant.avs == scenario.avs else variant


def has_seeded_ways(scenario: Scenario) -> bool:
    """Whether another seed would send a human another way, and so make another scenario."""
    return any(human.goal is None for human in scenario.behaviours(Human).values())


def varied_record(store: CampaignStore, scenario: int, number: int) -> Record:
    record, broken_rules = store.record(scenario), fairness_of(store.road, store.settings)
    if not (variant := variant_of(store.road, record.scenario, number, broken_rules)):
        raise InputError(f"scenario {scenario} has no fair near variant {number}")
    return replace(record, scenario=variant)


def _near(road: RoadMap, user: AV | Human | Walker, rng: np.random.Generator) -> Behaviour:
    if isinstance(user, Walker):
        return replace(user, start_step=_step_near(user.start_step, rng))
    lane = road.lanes.get(user.start.lane) or road.other_lanes[user.start.lane]
    s = np.clip(user.start.s + rng.uniform(-_SHIFT, _SHIFT), 0, lane.length)
    speed = user.speed * (1 + rng.uniform(-_SPEED_SHARE, _SPEED_SHARE))
    near = replace(user, start=replace(user.start, s=hundredths(s)), speed=hundredths(speed))
    if isinstance(near, AV) and near.start_step:
        return replace(near, start_step=_step_near(near.start_step, rng))
    return near


def _step_near(step: int, rng: np.random.Generator) -> int:
    return max(step + int(rng.integers(-_DELAY, _DELAY, endpoint=True)), 0)
