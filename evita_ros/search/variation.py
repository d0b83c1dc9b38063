"""Section 4.4: mutation and crossover of the AVs. Their offspring may need repair."""

from dataclasses import replace

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.search.contract import AVs
from evita_ros.search.placement import Placer, hundredths, pick
from evita_ros.search.settings import SearchSettings

_LANE_DRAWS = 20
_NEAR_DRAWS = 10
_NEAR, _NEAR_SPEED = 5.0, 0.1  # standard deviations: m, and a share of the speed


def mutate_avs(parent: AVs, placer: Placer, rng: np.random.Generator) -> AVs:
    """With 1/n each: change an AV, add one, remove one."""
    rate = 1 / len(parent)
    avs = [mutate_av(av, placer, rng) if rng.random() < rate else av for av in parent]
    if rng.random() < rate and len(avs) < placer.settings.max_vehicles:
        valid = [av for av in avs if not placer.validator.own_fault(av)]
        avs += filter(None, [placer.new_av(valid, rng)])
    if rng.random() < rate and len(avs) > placer.settings.min_vehicles:
        del avs[rng.integers(len(avs))]
    return tuple(avs)


def mutate_av(av: AV, placer: Placer, rng: np.random.Generator) -> AV:
    """With 1/3 each: the start (along its road, or to another lane), the speed, the goal,
    in a mixed fleet the planner, and of several `av_types` the type.
    """
    settings = placer.settings
    if rng.random() < 1 / 3:
        if rng.random() < 1 / 2:
            distance = rng.uniform(-settings.position_mutation, settings.position_mutation)
            start = placer.moved(av.start, distance, rng)
        else:
            draws = (placer.random_position(rng) for _ in range(_LANE_DRAWS))
            start = next((draw for draw in draws if draw.lane != av.start.lane), av.start)
        av = replace(av, start=start)
    if rng.random() < 1 / 3:
        change = rng.uniform(-settings.speed_mutation, settings.speed_mutation)
        av = replace(av, speed=hundredths(av.speed + change))
    if rng.random() < 1 / 3:
        goals = [goal for goal in placer.goals_from(av.start) if goal.lane != av.goal.lane]
        av = replace(av, goal=pick(goals or [av.goal], rng))
    if placer.planners and rng.random() < 1 / 3:
        others = [name for name in placer.planners if name != av.planner]
        av = replace(av, planner=pick(others, rng))
    if len(placer.shapes) > 1 and rng.random() < 1 / 3:
        av = placer.shaped(av, rng)
    return av


def avs_near(parent: AVs, placer: Placer, rng: np.random.Generator) -> AVs:
    """Each a little further on or back, and faster or slower. Valid ones stay so."""
    avs = list(parent)
    for i, av in enumerate(parent):
        for _ in range(_NEAR_DRAWS):
            start = placer.moved(av.start, rng.normal(0.0, _NEAR), rng)
            speed = hundredths(av.speed * rng.normal(1.0, _NEAR_SPEED))
            near = replace(av, start=start, speed=speed)
            if not placer.validator.fault(near, avs[:i] + avs[i + 1 :]):
                avs[i] = near
                break
    return tuple(avs)


def splice(first: AVs, second: AVs, i: int, k: int) -> tuple[AVs, AVs]:
    """Equation 2: swap what follows the first parent's i-th AV and the second's k-th."""
    return first[:i] + second[k:], second[:k] + first[i:]


def cross_avs(
    first: AVs, second: AVs, settings: SearchSettings, rng: np.random.Generator
) -> tuple[AVs, AVs]:
    """Splice at random places, among those that leave both children a valid size."""
    sizes = range(settings.min_vehicles, settings.max_vehicles + 1)
    cuts = [
        (i, k)
        for i in range(1, len(first))
        for k in range(1, len(second))
        if i + len(second) - k in sizes and k + len(first) - i in sizes
    ]
    return splice(first, second, *pick(cuts, rng)) if cuts else (first, second)
