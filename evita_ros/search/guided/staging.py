"""Choose a scenario's vehicles from the cast, for the meetings that they promise."""

from collections.abc import Iterator, Sequence

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.core.geometry import Floats
from evita_ros.core.signals import LightTiming
from evita_ros.search.contract import AVs
from evita_ros.search.guided.cast import Cast
from evita_ros.search.guided.driving import X, Y
from evita_ros.search.guided.focus import Focus
from evita_ros.search.guided.meetings import STEP_OF
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Role
from evita_ros.search.guided.situations import Situation, queues, situations

_FIRSTS = 12  # candidates, of which the one with the best partner begins a pair
_ENOUGH, _NEW_PAIR = 0.4, 0.5  # of the best vehicle's value: no more are added; a pair is tried
_CLEAR, _LONG = 25.0, 120.0  # m from the others, and to the goal, that a soloist should have
_LOOK = 10  # steps from one look at that distance to the next


class Stage:
    """One scenario in the making. It begins with the valid `avs`."""

    def __init__(
        self,
        cast: Cast,
        prospects: Prospects,
        focus: Focus,
        avs: Sequence[AV],
        lights: LightTiming,
        rng: np.random.Generator,
    ) -> None:
        self._prospects, self._focus, self._rng = prospects, focus, rng
        self._rehearsal = rehearsal = cast.rehearsal
        self._validator = cast.placer.validator
        self._drives = drives = rehearsal.drives(cast.audition(rng), lights)
        colours = rehearsal.colours(lights)
        self._alone = [
            list(situations(role, drives.of(i), colours)) for i, role in enumerate(drives.roles)
        ]
        given = rehearsal.drives([rehearsal.role(av) for av in avs], lights)
        self._placed = list(given.roles)
        # For each that is placed: its drive, its meeting with each candidate, and its first one.
        self._rows = [given.of(i) for i in range(len(avs))]
        self._found = [drives.meetings_with(given, i) for i in range(len(avs))]
        self._busy_from = np.full(len(avs), np.inf)
        for *pair, meeting in rehearsal.meetings(given):
            self._busy_from[pair] = np.minimum(self._busy_from[pair], meeting[STEP_OF])

    @property
    def avs(self) -> AVs:
        return tuple(role.av for role in self._placed)

    def fill(self, least: int, most: int) -> None:
        """Up to `least` vehicles if they fit, and up to `most` while they pay."""
        best = 0.0
        while (count := len(self._placed)) < most:
            novelty = np.array([self._prospects.novelty(its) for its in self._alone])
            index, value = None, -np.inf
            if count:
                found = np.array(self._found)
                values = self._prospects.values(found, self._focus, self._busy_from) + novelty
                for i in np.flatnonzero((found[:, :, STEP_OF] > 0).any(axis=0)).tolist():
                    values[i] += self._prospects.novelty(self._queues(i))
                index, value = self._best(self._placed, found, values)
            if not count or (count + 2 <= most and value < _NEW_PAIR * best):
                first, of_both = self._first_of_pair(novelty)
                index, value = (first, of_both / 2) if of_both / 2 > value else (index, value)
            if index is None or (count >= least and value < _ENOUGH * best):
                return
            self._place(index)
            best = max(best, value)

    def add_soloist(self) -> None:
        """One that keeps clear of the others on a long way, and so shows the planner's habits."""
        drives = self._drives
        clear = np.full(len(drives.roles), _CLEAR)
        for rows in self._rows:
            steps = np.arange(0, len(rows), _LOOK)
            apart = np.hypot(*(drives.rows[:, steps, axis] - rows[steps, axis] for axis in (X, Y)))
            clear = np.minimum(
                clear, np.where(steps < drives.counts[:, None], apart, _CLEAR).min(1)
            )
        shown = [
            min(way.length / _LONG, 1) + (len(way.changes) > 0) / 2 + (len(way.stops) > 0) / 2
            for _, (_, way, _), _ in drives.roles
        ]
        is_prompt = [not role.av.start_step for role in drives.roles]
        values = 3 * clear / _CLEAR + shown + is_prompt
        if (index := self._best(self._placed, np.array(self._found), values)[0]) is not None:
            self._place(index)

    def _queues(self, index: int) -> Iterator[Situation]:
        return queues(self._alone[index], [its[index] for its in self._found])

    def _place(self, index: int) -> None:
        drives, own = self._drives, [its[index] for its in self._found]
        self._prospects.trying(meeting for meeting in own if meeting[STEP_OF] > 0)
        self._prospects.coming_upon([*self._alone[index], *self._queues(index)])
        steps = [meeting[STEP_OF] if meeting[STEP_OF] > 0 else np.inf for meeting in own]
        self._busy_from = np.append(np.minimum(self._busy_from, steps), min(steps, default=np.inf))
        self._placed.append(drives.roles[index])
        self._rows.append(drives.of(index))
        self._found.append(drives.meetings_with(drives, index))

    def _first_of_pair(self, novelty: Floats) -> tuple[int | None, float]:
        """It meets none of those placed. The value is that of both."""
        drives, is_free = self._drives, np.full(len(novelty), True)
        for its in self._found:
            is_free &= its[:, STEP_OF] < 0
        order = self._rng.permutation(np.flatnonzero(is_free)).tolist()
        firsts = sorted(order, key=lambda i: drives.roles[i].av.start_step > 0)[:_FIRSTS]
        found = {i: drives.meetings_with(drives, i)[None] for i in firsts}
        values = {
            i: self._prospects.values(found[i], self._focus) + novelty + novelty[i] for i in firsts
        }
        best, most = None, -np.inf
        for i in sorted(firsts, key=lambda i: -values[i].max()):
            if values[i].max() > most and not self._validator.fault(drives.roles[i].av, self.avs):
                partner, value = self._best([drives.roles[i]], found[i], values[i])
                value = value if partner is not None else -1.0  # it may be the only one that fits
                best, most = (i, value) if value > most else (best, most)
        return best, most

    def _best(
        self, placed: Sequence[Role], found: Floats, values: Floats
    ) -> tuple[int | None, float]:
        """The best valid candidate. `found` has each one's meeting with each of those placed."""
        avs = [role.av for role in placed]
        for index in np.argsort(-values, kind="stable").tolist():
            role, pairs = self._drives.roles[index], zip(found, placed, strict=True)
            met = ((its[index], other) for its, other in pairs if its[index, STEP_OF] > 0)
            is_level = all(self._rehearsal.is_real(meeting, role, other) for meeting, other in met)
            if is_level and not self._validator.fault(role.av, avs):
                return index, float(values[index])
        return None, -np.inf
