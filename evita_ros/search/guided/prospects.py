"""Which meetings and situations are still worth a run, by what like ones have brought."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from evita_ros.core.geometry import Floats
from evita_ros.search.guided import meetings
from evita_ros.search.guided.focus import Focus
from evita_ros.search.guided.meetings import STEP_OF, TRAITS
from evita_ros.search.guided.situations import Situation


def _scales(**widths: float) -> Floats:
    scales = np.zeros(TRAITS)
    for name, width in widths.items():
        scales[getattr(meetings, name)] = 1 / width
    return scales


# Meetings that differ by less are about as dangerous, would fail in one way, or come about alike.
_AS_DANGEROUS = _scales(STEP_OF=60, CLOSING=5, ANGLE=0.5, SLOWER=8, CHANGERS=0.8, LEAD=4, MISS=3)
_SAME = _scales(CLOSING=2.5, ANGLE=0.25, SLOWER=5, CHANGERS=0.7, LEAD=4, PLACE_X=120, PLACE_Y=120)
_AKIN = _scales(STEP_OF=12, ANGLE=0.15, CHANGERS=0.5, LEAD=1.5, MISS=1)
_AKIN_HERE, _AKIN_AS_FAST = _AKIN + _scales(PLACE_X=40, PLACE_Y=40), _AKIN + _scales(CLOSING=8)
_REMEMBERED = 400  # meetings
_HOPE, _HOPE_RUNS = 0.15, 5  # the worth of an untried meeting, and as how many runs that counts
_SOONEST = 9  # step; a fair start seldom allows an earlier meeting
_USUAL_STEP, _OVERHEAD = 50, 30  # of a meeting, and the steps that a vehicle costs after it
_RARE = 3  # vehicles that have been in a situation
_Steps = TypeVar("_Steps", float, Floats)


def cost(step: _Steps) -> _Steps:
    """Of driving to a meeting, against a usual one."""
    return (step + _OVERHEAD) / (_USUAL_STEP + _OVERHEAD)


def kinship(found: Floats, meeting: Floats) -> Floats:
    """From 0 to 1: how far they come about as that one does, at whatever speed."""
    return _likeness(found, meeting[None], _AKIN_HERE)[:, 0]


def _likeness(ones: Floats, others: Floats, scales: Floats) -> Floats:
    return np.asarray(np.exp(-cdist(ones * scales, others * scales, "sqeuclidean") / 2))


class Prospects:
    """Kernel regression over the traits of meetings, and counts of situations.

    Both count as tried before they have run, or all that run at once would be alike.
    """

    def __init__(self) -> None:
        self._tried, self._judged = np.empty((0, TRAITS)), np.empty((0, TRAITS))
        self._worths = np.empty(0)
        self._situations = Counter[Hashable]()

    def values(self, found: Floats, focus: Focus, busy_from: ArrayLike = np.inf) -> Floats:
        """Of each candidate, from its meeting with each of some others; -1 if one is too soon.

        A rehearsal tells less once a vehicle has met another, as those others do at `busy_from`.
        """
        steps = found[:, :, STEP_OF]
        is_unfair = ((steps >= 0) & (steps < _SOONEST)).any(axis=0)
        is_met, values = (steps > 0) & ~is_unfair, np.zeros(steps.shape)
        met = found[is_met]
        crowding = (1 + _likeness(met, self._tried, _SAME).sum(axis=1)) ** focus.boldness
        values[is_met] = self._worth(met, focus) / crowding / cost(met[:, STEP_OF]) ** focus.thrift
        own_first = np.where(is_met, steps, np.inf).min(axis=0)
        is_later = steps > np.minimum(own_first, np.reshape(busy_from, (-1, 1)))
        values[is_later] *= focus.later_share
        return np.where(is_unfair, -1.0, values.sum(axis=0))

    def _worth(self, met: Floats, focus: Focus) -> Floats:
        worth = _HOPE * focus.hope(met)
        for scales in (_AS_DANGEROUS, _AKIN_AS_FAST):  # each estimate is the prior of the next
            likeness = _likeness(met, self._judged, scales)
            worth = (_HOPE_RUNS * worth + likeness @ self._worths) / (_HOPE_RUNS + likeness.sum(1))
        return worth

    def novelty(self, situations: Iterable[Situation]) -> float:
        counts = self._situations
        return sum([one.worth / (1 + counts.get(one.name, 0)) ** 2 for one in situations])

    def is_rare(self, situation: Situation) -> bool:
        return self._situations[situation.name] <= _RARE

    def coming_upon(self, situations: Iterable[Situation]) -> None:
        self._situations.update(one.name for one in situations)

    def trying(self, met: Iterable[Floats]) -> None:
        self._tried = np.vstack([self._tried, *met])[-_REMEMBERED:]

    def judged(self, meeting: Floats, worth: float) -> None:
        self._judged = np.vstack([self._judged, meeting])[-_REMEMBERED:]
        self._worths = np.append(self._worths, worth)[-_REMEMBERED:]
