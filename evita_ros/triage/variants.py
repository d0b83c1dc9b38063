"""Scenarios near a stored one. A fix that only moves a threshold does not pass them."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.errors import InputError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Record
from evita_ros.search.placement import hundredths
from evita_ros.search.validity import Rule, fairness_of

_SHIFT = 2.0  # m along the lane, either way
_SPEED_SHARE = 0.1
_DELAY = 5  # steps, either way
_DRAWS = 30


def variant_of(
    road: RoadMap,
    scenario: Scenario,
    number: int,
    broken_rules: Callable[[Scenario], Mapping[int, Rule]],
) -> Scenario | None:
    """Always the same for a `number`, and as fair as the scenario. None if no such one is found."""
    rng, excused = np.random.default_rng([scenario.seed, number]), broken_rules(scenario).items()
    pedestrians = {
        i: replace(one, start_step=_step_near(one.start_step, rng))
        for i, one in scenario.pedestrians.items()
    }
    variant = replace(
        scenario.with_behaviours(pedestrians), seed=int(rng.integers(2**32)), max_steps=None
    )
    # One by one, since many vehicles that are moved at once seldom all stay fair.
    for i, av in scenario.avs.items():
        draws = (_av_near(road, av, rng) for _ in range(_DRAWS))
        moved = (variant.with_behaviours({i: draw}) for draw in draws)
        variant = next((one for one in moved if broken_rules(one).items() <= excused), variant)
    return None if variant.avs == scenario.avs else variant


def varied_record(store: CampaignStore, scenario: int, number: int) -> Record:
    record, broken_rules = store.record(scenario), fairness_of(store.road, store.settings)
    if not (variant := variant_of(store.road, record.scenario, number, broken_rules)):
        raise InputError(f"scenario {scenario} has no fair near variant {number}")
    return replace(record, scenario=variant)


def _av_near(road: RoadMap, av: AV, rng: np.random.Generator) -> AV:
    s = np.clip(av.start.s + rng.uniform(-_SHIFT, _SHIFT), 0, road.lanes[av.start.lane].length)
    speed = av.speed * (1 + rng.uniform(-_SPEED_SHARE, _SPEED_SHARE))
    step = _step_near(av.start_step, rng) if av.start_step else 0
    start = replace(av.start, s=hundredths(s))
    return replace(av, start=start, speed=hundredths(speed), start_step=step)


def _step_near(step: int, rng: np.random.Generator) -> int:
    return max(step + int(rng.integers(-_DELAY, _DELAY, endpoint=True)), 0)
