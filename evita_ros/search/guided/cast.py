"""Valid tasks to choose from. Rehearsing one is far cheaper than drawing one."""

from collections import deque
from dataclasses import replace

import numpy as np

from evita_ros.core.agents.av import AV
from evita_ros.search.guided.rehearsal import Rehearsal, Role
from evita_ros.search.guided.ways import position_on
from evita_ros.search.placement import Placer, hundredths, pick

_SIZE = 200
_NEWCOMERS = 4  # replace the oldest, at each audition
_TAKES = 2  # of each task, with other speeds or waits
_WAITING, _FASTEST = 0.15, 0.4  # shares of the starts
_AT_ONCE = 0.2  # share of the starts at rest
_NEAR_GOALS = 0.35  # share of the tasks; half of these have no more room than they must
_GOAL_TRIES, _GOAL_SPACING = 6, 8.0  # m


class Cast:
    def __init__(self, placer: Placer, rehearsal: Rehearsal) -> None:
        self.placer, self.rehearsal = placer, rehearsal
        self._roles = deque[tuple[Role, float]](maxlen=_SIZE)
        self.longest_wait = min(placer.settings.latest_start_step, rehearsal.steps // 2)

    def audition(self, rng: np.random.Generator) -> list[Role]:
        for _ in range(_NEWCOMERS if self._roles else _SIZE):
            if av := self._new_av(rng):
                self._roles.append((self.rehearsal.role(av), self.fastest(av)))
        roles = list(self._roles) * _TAKES
        draws = rng.random((len(roles), 2)).tolist()
        return [self._started(*role, *draw) for role, draw in zip(roles, draws, strict=True)]

    def fastest(self, av: AV) -> float:
        placer = self.placer
        return hundredths(min(placer.validator.fastest_fair_speed(av), placer.settings.max_speed))

    def ending_at(self, av: AV, leg: int, distance: float) -> AV | None:
        """With its goal that far along a leg of its route, or at the next valid place."""
        road, settings, course = (
            self.placer.road,
            self.placer.settings,
            self.rehearsal.role(av).course,
        )
        first = max(distance, settings.min_goal_distance + leg * settings.lane_change_room + 1)
        last = [*course.way.changes[:, 1], course.way.length - _GOAL_SPACING][leg]
        for at in np.arange(first, last, _GOAL_SPACING)[:_GOAL_TRIES].tolist():
            goal = position_on(road, course, leg, at)
            if goal.lane in course.route.lanes and not road.lanes[goal.lane].is_in_junction:
                nearer = replace(av, goal=replace(goal, s=hundredths(goal.s)))
                if self.placer.is_in_region(goal) and not self.placer.validator.own_fault(nearer):
                    return nearer
        return None

    def _started(self, role: Role, fastest: float, kind: float, share: float) -> Role:
        """Often at one end of the valid speeds, where planners have the least to spare."""
        least = self.placer.settings.min_speed
        if not least and (kind < _WAITING or not fastest):
            wait = (max(share - _AT_ONCE, 0.0) / (1 - _AT_ONCE)) ** 2 * self.longest_wait
            return role._replace(av=replace(role.av, speed=0.0, start_step=int(wait)))
        speed = fastest if kind < _WAITING + _FASTEST else hundredths(share * fastest)
        return role._replace(av=replace(role.av, speed=max(speed, least)))

    def _new_av(self, rng: np.random.Generator) -> AV | None:
        av = self.placer.new_av((), rng)
        if av and rng.random() < _NEAR_GOALS:
            course = self.rehearsal.role(av).course
            leg = pick(range(len(course.route.legs)), rng)
            return self.ending_at(av, leg, rng.uniform(-1, 1) * course.way.length) or av
        return av
