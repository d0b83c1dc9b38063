"""What a vehicle comes upon in a drive, whoever else is there."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats
from evita_ros.search.guided.driving import DISTANCE
from evita_ros.search.guided.rehearsal import Role
from evita_ros.search.guided.ways import SIGN

_APPROACH = 5.0  # m before a line
_SINCE_CHANGE = (15, 35, 60)  # steps for which a light has shown its colour, as bins
_KIND, _PLACE = 0.5, 0.05  # the worth of a situation of a new kind, and at a new place


class Situation(NamedTuple):
    """`worth` is that of the first vehicle in it. It comes at `step`."""

    name: Hashable
    worth: float
    step: int


def situations(role: Role, rows: Floats, colours: Floats) -> Iterator[Situation]:
    av, (route, way, _), _ = role
    yield Situation((av.planner, av.speed // 8 if av.speed else -1, route.lane_changes), _PLACE, 0)
    yield Situation((av.planner, route.legs[0].lanes[:2]), _PLACE, 0)
    for at, light in way.stops.tolist():
        step = int(rows[:, DISTANCE].searchsorted(at - _APPROACH))
        if step == len(rows):
            return
        shown: Hashable = "sign"
        if light != SIGN:
            its = colours[int(light), : step + 1]
            others = np.flatnonzero(its != its[-1])
            since = step - others[-1] if len(others) else step + _SINCE_CHANGE[-1]
            shown = its[-1], sum(since >= edge for edge in _SINCE_CHANGE)
        yield Situation((av.planner, "line", shown), _KIND, step)
