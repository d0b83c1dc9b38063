"""Choose vehicles, and changes to them, that make promising meetings."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.search.contract import AVs
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Rehearsal
from evita_ros.search.placement import Placer, hundredths, pick

_CAST = 300  # valid AVs to choose from; rehearsing a pair is far cheaper than drawing an AV
_NEWCOMERS = 4  # replace the oldest of the cast, for each scenario
_AUDITIONS = 100  # for each vehicle
_LEADS = 5
_WAITING, _FASTEST = 0.1, 0.5  # shares of the cast
_NUDGES, _VALID_NUDGES = 20, 5
_NEW_GOAL, _NEW_START = 0.15, 0.45  # shares of the nudges; the rest change the speed or the wait


class Stager:
    def __init__(self, placer: Placer, rehearsal: Rehearsal, prospects: Prospects) -> None:
        self._placer, self._rehearsal, self._prospects = placer, rehearsal, prospects
        self._cast = deque[AV](maxlen=_CAST)
        self._longest_wait = min(placer.settings.latest_start_step, rehearsal.steps // 2)

    def filled(self, avs: Sequence[AV], count: int, rng: np.random.Generator) -> AVs:
        """The valid `avs`, and more until there are `count` or no more fit."""
        draws = [self._new_av(rng) for _ in range(_NEWCOMERS if self._cast else _CAST)]
        self._cast.extend(filter(None, draws))
        placed = list(avs) or self._first_pair(rng)[:count]
        while len(placed) < count and (av := self._best(self._some(_AUDITIONS, rng), placed)):
            placed.append(av)
        return tuple(placed)

    def nudged(self, av: AV, others: Sequence[AV], rng: np.random.Generator) -> AV:
        """The most promising of a few small changes. It stays valid beside `others`."""
        changed = (self._changed(av, rng) for _ in range(_NUDGES))
        valid = (t for t in changed if t != av and not self._placer.validator.fault(t, others))
        return self._best(islice(valid, _VALID_NUDGES), others) or av

    def _first_pair(self, rng: np.random.Generator) -> list[AV]:
        """The best of a few, since one vehicle may be placed where nobody can meet it."""
        pairs = [
            [lead, other]
            for lead in self._some(_LEADS, rng)
            if (other := self._best(self._some(_AUDITIONS, rng), [lead]))
        ]
        meetings = self._rehearsal.meetings_among
        return max(pairs, key=lambda pair: self._prospects.of(meetings(pair)), default=[])

    def _some(self, count: int, rng: np.random.Generator) -> list[AV]:
        return [self._cast[i] for i in rng.permutation(len(self._cast))[:count]]

    def _best(self, avs: Iterable[AV], placed: Sequence[AV]) -> AV | None:
        def promise(av: AV) -> float:
            return self._prospects.of(self._rehearsal.meetings(av, placed))

        ranked = sorted(avs, key=promise, reverse=True)
        return next((t for t in ranked if not self._placer.validator.fault(t, placed)), None)

    def _new_av(self, rng: np.random.Generator) -> AV | None:
        """Often at one end of the valid speeds, where planners have the least to spare."""
        placer, settings = self._placer, self._placer.settings
        if not (av := placer.new_av((), rng)):
            return None
        fastest = hundredths(min(placer.validator.fastest_fair_speed(av), settings.max_speed))
        draw = rng.random()
        if not settings.min_speed and (draw < _WAITING or not fastest):
            return replace(av, speed=0.0, start_step=pick(range(self._longest_wait + 1), rng))
        speed = fastest if draw < _WAITING + _FASTEST else hundredths(rng.uniform(0, fastest))
        return replace(av, speed=max(speed, settings.min_speed))

    def _changed(self, av: AV, rng: np.random.Generator) -> AV:
        placer, draw = self._placer, rng.random()
        # Metres, steps or half m/s. How narrow a failure is, nobody knows beforehand.
        change = rng.normal() * 10 ** rng.random()
        if draw < _NEW_GOAL:
            return replace(av, goal=pick(placer.goals_from(av.start), rng))
        if draw < _NEW_GOAL + _NEW_START:
            return replace(av, start=placer.moved(av.start, change, rng))
        if av.start_step or not placer.settings.max_speed:
            step = min(max(av.start_step + round(change), 0), self._longest_wait)
            return replace(av, start_step=step)
        return replace(av, speed=hundredths(av.speed + change / 2))
