"""A cheap stand-in for a run: each vehicle drives alone, with the habits of its planner."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.core.geometry import Floats
from evita_ros.core.routes import pass_on_one_level
from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.core.sketch import STRIDE, Sketch
from evita_ros.search.contract import Genome
from evita_ros.search.guided import driving
from evita_ros.search.guided.learning import Learner, Lesson
from evita_ros.search.guided.meetings import PLACE_X, PLACE_Y, STEP_OF, meetings_with
from evita_ros.search.guided.ways import Course, course_of
from evita_ros.search.placement import Placer

_MOST_STEPS = 300
_COLOURS = {"green": driving.GREEN, "yellow": driving.YELLOW, "red": driving.RED}
_NEAR, _SOON = 1.0, 3.0  # m and s, within which another may have had a part in a drive
_DISTURBED = 0.1  # the weight of such a drive


class Role(NamedTuple):
    """A valid task and its course. Its speed and its wait may change, and the course stays."""

    av: AV
    course: Course
    size: tuple[float, float]


class Drives(NamedTuple):
    """The rows of several roles' drives, how many each has, and the vehicles' sizes."""

    roles: Sequence[Role]
    rows: Floats
    counts: Floats
    sizes: Floats
    headway: float

    def of(self, index: int) -> Floats:
        return np.asarray(self.rows[index, : int(self.counts[index])])

    def meetings_with(self, others: "Drives", index: int) -> Floats:
        """Of each of these with one of the `others`."""
        size = others.roles[index].size
        return meetings_with(
            self.rows, self.counts, self.sizes, others.of(index), *size, self.headway
        )


class Rehearsal:
    def __init__(self, placer: Placer) -> None:
        self._road, self._settings, self._validator = placer.road, placer.settings, placer.validator
        self.steps = min(_MOST_STEPS, placer.settings.max_steps)
        self.learners = defaultdict[str, Learner](Learner)
        self.colours = functools.lru_cache(maxsize=64)(self._colours)
        self.role = functools.lru_cache(maxsize=1024)(self._role)

    def _role(self, av: AV) -> Role:
        start = self._validator.start_of(av)
        assert start  # only valid AVs are rehearsed
        size, limit = (start.state.length, start.state.width), self._settings.default_speed_limit
        course = course_of(self._road, av.start, start.route, limit, size[0])
        return Role(av, course, (float(size[0]), float(size[1])))

    def _colours(self, timing: LightTiming) -> Floats:
        plan = signal_plan(self._road)
        table, shown = np.zeros((len(plan.lights), self.steps)), None
        for step in range(self.steps if plan.lights else 0):
            if (colours := plan.colours(timing, step)) is not shown:
                table[:, step:] = [[_COLOURS[colours[light]]] for light in plan.lights]
                shown = colours
        return table

    def habits_of(self, av: AV) -> driving.Habits:
        return self.learners[av.planner].habits

    def drives(self, roles: Sequence[Role], lights: LightTiming) -> Drives:
        rows, colours = np.zeros((len(roles), self.steps, driving.LEG + 1)), self.colours(lights)
        counts = [
            driving.drive(
                course.way,
                self.habits_of(av),
                colours,
                float(av.speed),
                av.start_step,
                its,
            )
            for (av, course, _), its in zip(roles, rows, strict=True)
        ]
        sizes = np.array([role.size for role in roles]).reshape(-1, 2)
        return Drives(
            roles, rows, np.array(counts, np.float64), sizes, float(self._settings.start_headway)
        )

    def of(self, genome: Genome) -> Drives:
        return self.drives([self.role(av) for av in genome.avs], genome.given.timing(genome.lights))

    def meetings(self, drives: Drives) -> Iterator[tuple[int, int, Floats]]:
        """The indices of each two that meet, and how."""
        found = [drives.meetings_with(drives, i) for i in range(len(drives.roles))]
        for i, j in combinations(range(len(found)), 2):
            if self.is_real(meeting := found[i][j], drives.roles[i], drives.roles[j]):
                yield i, j, meeting

    def is_real(self, meeting: Floats, one: Role, other: Role) -> bool:
        """Not if there is none, or if one passes on a bridge."""
        return bool(meeting[STEP_OF] > 0) and (
            not self._road.has_heights
            or pass_on_one_level(
                self._road,
                one.course.route.lanes,
                other.course.route.lanes,
                *meeting[[PLACE_X, PLACE_Y]].tolist(),
            )
        )

    def learn(self, genome: Genome, sketch: Sketch) -> None:
        colours = self.colours(genome.given.timing(genome.lights))
        near = (
            pair for *pair, one in sketch.approaches if one.gap < _NEAR or one.time_left < _SOON
        )
        met = (pair for *pair, _ in self.meetings(self.of(genome)))
        disturbed = {i for pair in near for i in pair} | {i + 1 for pair in met for i in pair}
        for vehicle, av in enumerate(genome.avs, 1):
            track = sketch.tracks.get(vehicle, ())[: (self.steps - 1) // STRIDE + 1]
            if len(track) > av.start_step // STRIDE + 2:
                way = self.role(av).course.way
                weight = _DISTURBED if vehicle in disturbed else 1.0
                lesson = Lesson(
                    way, colours, float(av.speed), av.start_step, np.array(track), weight
                )
                self.learners[av.planner].add(lesson)
        for learner in self.learners.values():
            learner.refit()
