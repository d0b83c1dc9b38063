"""Section 4.4: mutation and crossover of the tasks. Their offspring may need repair."""

from dataclasses import replace

import numpy as np

from evita_ros.core.scenario import Task
from evita_ros.search.contract import Tasks
from evita_ros.search.placement import Placer, hundredths, pick
from evita_ros.search.settings import SearchSettings

_LANE_DRAWS = 20


def mutate_tasks(parent: Tasks, placer: Placer, rng: np.random.Generator) -> Tasks:
    """With 1/n each: change a task, add one, remove one."""
    rate = 1 / len(parent)
    tasks = [mutate_task(task, placer, rng) if rng.random() < rate else task for task in parent]
    if rng.random() < rate and len(tasks) < placer.settings.max_vehicles:
        valid = [task for task in tasks if not placer.validator.own_fault(task)]
        tasks += filter(None, [placer.new_task(valid, rng)])
    if rng.random() < rate and len(tasks) > placer.settings.min_vehicles:
        del tasks[rng.integers(len(tasks))]
    return tuple(tasks)


def mutate_task(task: Task, placer: Placer, rng: np.random.Generator) -> Task:
    """With 1/3 each: the start (along its road, or to another lane), the speed, the goal,
    and in a mixed fleet the planner.
    """
    settings = placer.settings
    if rng.random() < 1 / 3:
        if rng.random() < 1 / 2:
            distance = rng.uniform(-settings.position_mutation, settings.position_mutation)
            start = placer.moved(task.start, distance, rng)
        else:
            draws = (placer.random_position(rng) for _ in range(_LANE_DRAWS))
            start = next((draw for draw in draws if draw.lane != task.start.lane), task.start)
        task = replace(task, start=start)
    if rng.random() < 1 / 3:
        change = rng.uniform(-settings.speed_mutation, settings.speed_mutation)
        task = replace(task, speed=hundredths(task.speed + change))
    if rng.random() < 1 / 3:
        goals = [goal for goal in placer.goals_from(task.start) if goal.lane != task.goal.lane]
        task = replace(task, goal=pick(goals or [task.goal], rng))
    if placer.planners and rng.random() < 1 / 3:
        others = [name for name in placer.planners if name != task.planner]
        task = replace(task, planner=pick(others, rng))
    return task


def splice(first: Tasks, second: Tasks, i: int, k: int) -> tuple[Tasks, Tasks]:
    """Equation 2: swap what follows the first parent's i-th task and the second's k-th."""
    return first[:i] + second[k:], second[:k] + first[i:]


def cross_tasks(
    first: Tasks, second: Tasks, settings: SearchSettings, rng: np.random.Generator
) -> tuple[Tasks, Tasks]:
    """Splice at random places, among those that leave both children a valid size."""
    sizes = range(settings.min_vehicles, settings.max_vehicles + 1)
    cuts = [
        (i, k)
        for i in range(1, len(first))
        for k in range(1, len(second))
        if i + len(second) - k in sizes and k + len(first) - i in sizes
    ]
    return splice(first, second, *pick(cuts, rng)) if cuts else (first, second)
