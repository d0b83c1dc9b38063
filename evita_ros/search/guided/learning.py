"""Fit the habits of the model to how the planner has really driven."""

import math
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats
from evita_ros.core.sketch import STRIDE
from evita_ros.search.guided.driving import LEG, Habits, drive, misfit
from evita_ros.search.guided.ways import Way

_CHOICES = {
    "arrival_time": (5, 7.5, 10, 12.5, 15, 20, 30),
    "sign_wait": (-1, 0, 1, 2, 3, 5, 8),
    "heeds_red": (0, 1),
    "acceleration": (0.7, 1, 1.5, 2, 3, 4, 5),
    "response": (0.1, 0.6, 1, 1.5, 2.5, 4),
    "limit_share": (0.5, 0.7, 0.85, 1, 1.2, 1.6),
    "top_speed": (5, 8, 11, 15, 20, 25, 30, 50),
    "bend": (0.5, 1, 1.5, 2.5, 4, 10),
    "braking": (0.5, 1, 1.5, 2, 3, 4),
    "creep_length": (0, 3, 6, 10, 15, 25),
    "creep_speed": (0.5, 1, 1.5, 2, 3),
    "short_of_line": (0, 0.5, 1, 2, 3),
    "lag": (0, 0.3, 0.6, 1, 2),
    "change_length": (10, 20, 35, 60, 100, 150),
    "change_time": (0, 1, 2.5, 4, 6),
    "hesitation": (0, 0.5, 1, 2, 4),
}
"""Each is tried in turn, and so is a little more and less than the present value."""
_NEARBY = (0.9, 0.96, 1.04, 1.1)
_LESSONS = 16  # the longest drives
_WORTH_A_CHANGE = 0.3  # of misfit, so that a habit which never showed keeps its default
_SWEEPS = 3
_AFRESH = Habits(), Habits(arrival_time=15.0)  # no fit leads from the one sort to the other
_UNUSUAL = 1.2  # times the misfit of an aim in time, as a slow start can pass for that
_CLOSE = 0.3


class Lesson(NamedTuple):
    """A task, and where the planner was at every `STRIDE` steps. Alone, its weight is 1."""

    way: Way
    colours: Floats
    speed: float
    wait: int
    track: Floats
    weight: float


class Learner:
    """Of one planner. Fitting takes longer than a cheap run, so it is done ever more seldom."""

    def __init__(self) -> None:
        self.habits = Habits()
        self._lessons = list[Lesson]()
        self._seen = self._fitted_at = 0.0

    def add(self, lesson: Lesson) -> None:
        lessons = sorted([lesson, *self._lessons], key=lambda one: -one.weight * len(one.track))
        self._lessons, self._seen = (
            lessons[:_LESSONS],
            self._seen + lesson.weight * len(lesson.track),
        )

    def refit(self) -> bool:
        """If it is due. Says whether the habits have changed."""
        if self._seen <= 2 * self._fitted_at:
            return False
        first, self._fitted_at = self.habits, self._seen
        # Also afresh, as a fit to the first few drives may be a dead end.
        _, self.habits = min(map(self._descend, dict.fromkeys((first, *_AFRESH))))
        return self.habits != first

    def _descend(self, best: Habits) -> tuple[float, Habits]:
        least = self._misfit(best)
        for _ in range(_SWEEPS):
            before = best
            for name, choices in _CHOICES.items():
                if not (now := getattr(best, name)) and name == "arrival_time":
                    continue
                for value in dict.fromkeys([*choices, *(now * factor for factor in _NEARBY)]):
                    habits = best._replace(**{name: float(value)})
                    if (error := self._misfit(habits, least)) < least - _WORTH_A_CHANGE:
                        best, least = habits, error
            if best == before:
                break
        return least * (_UNUSUAL if best.arrival_time else 1.0), best

    def _misfit(self, habits: Habits, enough: float = np.inf) -> float:
        total = 0.0
        for way, colours, speed, wait, track, weight in self._lessons:
            rows = np.empty((STRIDE * (len(track) - 1) + 1, LEG + 1))
            error = misfit(rows, drive(way, habits, colours, speed, wait, rows), track, STRIDE)
            # To match some drives well counts for more than to miss none by much.
            total += weight * len(track) * math.log1p(error / len(track) / _CLOSE)
            if total > enough:
                break
        return total
