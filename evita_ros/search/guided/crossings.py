"""Time pedestrians to be in a vehicle's way, and to step out as late as they may."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evita_ros.core.agents.pedestrian import Pedestrian, room_left_for
from evita_ros.core.geometry import Floats
from evita_ros.core.lazy import shapely
from evita_ros.core.vehicle import STEP
from evita_ros.search.breeding import Breeder
from evita_ros.search.guided.driving import DISTANCE, SPEED, X, Y
from evita_ros.search.guided.rehearsal import Drives

_DRAWS = 4  # of a pedestrian's pace and side


def timed_pedestrians(
    breeder: Breeder, drives: Drives, rng: np.random.Generator
) -> Iterator[tuple[Pedestrian, int, int]]:
    """Up to `max_pedestrians`, each with the index of its vehicle and the step of their meeting."""
    road, settings, passes = breeder.placer.road, breeder.settings, []
    for i, role in enumerate(drives.roles if breeder.pedestrians.can_vary else ()):
        rows = drives.of(i)
        for crosswalk in breeder.placer.validator.crosswalks_on_route(role.av):
            is_on = shapely.contains_xy(road.crosswalks[crosswalk].outline, rows[:, X], rows[:, Y])
            passes += [(i, crosswalk, int(step)) for step in np.flatnonzero(is_on)[:1]]
    for k in rng.permutation(len(passes))[: settings.max_pedestrians]:
        i, crosswalk, step = passes[k]
        rows, ends = drives.of(i), road.crosswalks[crosswalk].ends
        last = min(_last_gap(rows[: step + 1], drives.roles[i].size[0]), settings.latest_walk_step)
        walks = []
        for _ in range(_DRAWS):
            walk = breeder.pedestrians.new_pedestrian([crosswalk], rng)
            way = math.dist(ends[int(walk.is_reversed)], rows[step, [X, Y]])
            due = step - round(way / walk.speed / STEP)
            start = max(min(due, last), 0)
            walks.append((abs(due - start), replace(walk, start_step=start)))
        yield min(walks)[1], i, step


def _last_gap(rows: Floats, length: float) -> int:
    """The last step at which a pedestrian would still step out before this vehicle."""
    room = rows[-1, DISTANCE] - rows[:, DISTANCE] - length
    return int(np.flatnonzero(room > [room_left_for(v) for v in rows[:, SPEED]]).max(initial=0))
