"""What a vehicle comes upon in a drive: its start, lines, and a queue before one."""

import bisect
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from evita_ros.core.geometry import Floats
from evita_ros.search.guided.driving import DISTANCE
from evita_ros.search.guided.meetings import ANGLE, STEP_OF
from evita_ros.search.guided.rehearsal import Role
from evita_ros.search.guided.ways import SIGN

_APPROACH = 5.0  # m before a line
_SINCE_CHANGE = (15, 35, 60)  # steps for which a light has shown its colour, as bins
_ONE_WAY, _IN_QUEUE = 0.2, 15  # rad between two headings; steps between a meeting and the line
_KIND, _PLACE = 0.5, 0.05  # the worth of a situation of a new kind, and at a new place


class Situation(NamedTuple):
    """`worth` is that of the first vehicle in it. It comes at `step`."""

    name: Hashable
    worth: float
    step: int
    is_at_line: bool = False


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
            its = colours[int(light), step::-1]
            since = int((its != its[0]).argmax()) or _SINCE_CHANGE[-1]  # 0 if it never changed
            shown = float(its[0]), bisect.bisect(_SINCE_CHANGE, since)
        yield Situation((av.planner, "line", shown), _KIND, step, is_at_line=True)


def queues(alone: Sequence[Situation], meetings: Sequence[Floats]) -> Iterator[Situation]:
    """At each line where it has one of these `meetings` with another that goes its way."""
    for one in alone:
        if one.is_at_line and any(
            met[STEP_OF] > 0 and met[ANGLE] < _ONE_WAY and abs(met[STEP_OF] - one.step) < _IN_QUEUE
            for met in meetings
        ):
            yield one._replace(name=(one.name, "queue"))
