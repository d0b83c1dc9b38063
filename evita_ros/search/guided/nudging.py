"""A lead's child: its parties, most of those around them, and one party changed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.search.contract import AVs, Genome
from evita_ros.search.guided.cast import Cast
from evita_ros.search.guided.driving import DISTANCE, X, Y
from evita_ros.search.guided.focus import DUELS
from evita_ros.search.guided.leads import Lead
from evita_ros.search.guided.meetings import STEP_OF
from evita_ros.search.guided.prospects import Prospects, kinship
from evita_ros.search.guided.rehearsal import Role
from evita_ros.search.placement import hundredths, pick

_MOVED, _PUNCTUAL, _PACES = 5, 6, 6  # candidates of two sorts, and other paces for each
_OTHER_GOAL, _MOVED_GOAL = 0.1, 0.2  # shares of the moved ones; the rest start elsewhere
_OTHER_SPEED = 2.0, 7.0  # m/s more or less
_STEPS_FOR_SPEED = 5  # of setting off sooner, to be about 1 m/s faster
_AROUND, _BYSTANDERS = 15.0, 0.7  # m, and the share of those so near that stay
_BOLD = DUELS._replace(boldness=2.0)  # or most children would fail just as their parent did


class Nudger:
    def __init__(self, cast: Cast, prospects: Prospects) -> None:
        self._cast, self._prospects = cast, prospects
        self._placer, self._rehearsal = cast.placer, cast.rehearsal

    def child(self, lead: Lead, rng: np.random.Generator) -> AVs:
        """The change is the one that comes about most as before, and differs most in effect."""
        parent, drives = lead.genome, self._rehearsal.of(lead.genome)
        everyone = range(len(parent.avs))
        parties = [i for i in everyone if i + 1 in lead.parties] or list(everyone)
        places = np.array([drives.of(i)[: lead.step + 1][-1, [X, Y]] for i in everyone])
        apart = np.linalg.norm(places[:, None] - places[parties], axis=2).min(axis=1)
        around = [i for i in everyone if i not in parties and apart[i] < _AROUND]
        kept = sorted(parties + [i for i in around if rng.random() < _BYSTANDERS])
        changed = pick(parties, rng)
        nudges = list(self._nudges(parent, parent.avs[changed], lead.step, rng))
        tried = self._rehearsal.drives(nudges, parent.given.timing(parent.lights))
        values = rng.random(len(nudges)) / 1000  # it decides where no meeting was foreseen
        for i in parties:
            then = drives.meetings_with(drives, i)[changed]
            if i != changed and then[STEP_OF] > 0:
                found = tried.meetings_with(drives, i)
                values += self._prospects.values(found[None], _BOLD) * kinship(found, then)
        others, old = [parent.avs[i] for i in kept if i != changed], parent.avs[changed]
        ranked = (nudges[i].av for i in np.argsort(-values, kind="stable"))
        valid = (av for av in ranked if av != old and not self._placer.validator.fault(av, others))
        best = next(valid, old)
        return tuple(best if i == changed else parent.avs[i] for i in kept)

    def _nudges(
        self, parent: Genome, av: AV, step: int, rng: np.random.Generator
    ) -> Iterator[Role]:
        """Other starts and goals, each with other speeds or waits, which cost less to rehearse."""
        tasks = [av, *(self._moved(av, rng) for _ in range(_MOVED))]
        tasks += (self._as_punctual(parent, av, step, rng) for _ in range(_PUNCTUAL))
        for task in dict.fromkeys(tasks):
            fastest = self._cast.fastest(task)
            fair = replace(task, speed=min(task.speed, fastest))
            if not self._placer.validator.own_fault(fair):
                yield (role := self._rehearsal.role(fair))
                yield from (
                    role._replace(av=self._paced(fair, fastest, rng)) for _ in range(_PACES)
                )

    def _as_punctual(self, parent: Genome, av: AV, step: int, rng: np.random.Generator) -> AV:
        """Much faster or slower, and from where it comes to the same place at that step."""
        gain = pick((-1, 1), rng) * rng.uniform(*_OTHER_SPEED)
        other = self._with_goal_moved(av, gain * self._rehearsal.habits_of(av).arrival_time, rng)
        if fastest := self._cast.fastest(av):
            speed = min(max(hundredths(av.speed + gain), 0.0), fastest)
            other = replace(other, speed=speed, start_step=0 if speed else av.start_step)
        else:
            other = self._waiting(other, -_STEPS_FOR_SPEED * gain)
        if self._placer.validator.own_fault(other):
            return av
        drives = self._rehearsal.of(replace(parent, avs=(av, other)))
        then, now = (drives.of(i)[: step + 1][-1, DISTANCE] for i in (0, 1))
        return replace(other, start=self._placer.moved(av.start, then - now, rng))

    def _moved(self, av: AV, rng: np.random.Generator) -> AV:
        if (draw := rng.random()) < _OTHER_GOAL:
            return replace(av, goal=pick(self._placer.goals_from(av.start), rng))
        if draw < _OTHER_GOAL + _MOVED_GOAL:
            return self._with_goal_moved(av, 3 * _change(rng), rng)
        return replace(av, start=self._placer.moved(av.start, _change(rng), rng))

    def _with_goal_moved(self, av: AV, distance: float, rng: np.random.Generator) -> AV:
        """Not into a junction, nor nearer to the road's end than any other goal."""
        placer = self._placer
        goal = placer.moved(av.goal, distance, rng) if distance else av.goal
        lane = placer.road.lanes[goal.lane]
        if not lane.successors:
            last = hundredths(max(lane.length - placer.settings.goal_distance_to_end, 0.0))
            goal = replace(goal, s=min(goal.s, last))
        return av if lane.is_in_junction else replace(av, goal=goal)

    def _paced(self, av: AV, fastest: float, rng: np.random.Generator) -> AV:
        if av.start_step or not fastest:
            return self._waiting(av, _change(rng))
        return replace(av, speed=min(max(hundredths(av.speed + _change(rng) / 2), 0.0), fastest))

    def _waiting(self, av: AV, longer: float) -> AV:
        step = min(max(av.start_step + round(longer), 0), self._cast.longest_wait)
        return replace(av, start_step=step)


def _change(rng: np.random.Generator) -> float:
    """Metres, steps or half m/s. How narrow a failure is, nobody knows beforehand."""
    return float(rng.normal() * 10 ** rng.random())
