"""Frames from what vehicles say while someone else drives them, be they Apollo's or Autoware's."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from apollo_bridge import VehicleShape
from apollo_bridge.drive.plans import PlanMessage
from apollo_bridge.drive.sightings import Poses, Sighting
from evita_ros.core.scenario import FIRST_PEDESTRIAN
from evita_ros.core.signals import Colour
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STANDING, STEP, VehicleState
from evita_ros.simulation.apollo.decisions import COLOURS, Names, Statuses, plan_of
from evita_ros.simulation.apollo.plans import placed_plan
from evita_ros.simulation.apollo.states import state_of

LIFE = 0.5  # s for which a message stands if no newer one comes
EMPTY_STEPS = 20  # with no pose, which end a scenario
ROUNDING = 1e-5  # s; a stamp since 1970 is exact to less
_JUMP = 20.0  # m further than a car can have driven, which begin another; the monitor reports less
_SMALL_JUMP = 1.0  # m; no pose is made up within one, or a part of it might pass for a false speed
_LONGEST_GAP = 0.25  # s between two poses; a reset takes longer

_Place: TypeAlias = Sighting | VehicleState


class Watched(ABC):
    """One vehicle. It is asked about rising times. `users` has our id for each of perception's."""

    def __init__(self, poses: Poses, shape: VehicleShape) -> None:
        self.poses, self.shape = poses, shape
        self.users: dict[int, int] = {}
        self.statuses = Statuses()

    def begin_scenario(self) -> None:
        self.users, self.statuses = {}, Statuses()

    def state(self, vehicle: int, when: float) -> VehicleState | None:
        """None in a gap between poses, and while the car is put elsewhere."""
        # On the last pose before either, only the span that ends there is of use.
        for at in (when, when - ROUNDING) if self.poses else ():
            (first_time, first), (last_time, last) = self.poses.around(at)
            span = last_time - first_time
            if not 0 < span < _LONGEST_GAP or _has_jumped(first, last, span):
                continue
            if at == when and _has_jumped(first, last, span, _SMALL_JUMP):
                return state_of(vehicle, first.after(when - first_time))
            return state_of(vehicle, self.poses.at(when) if at == when else last)
        return None

    @abstractmethod
    def is_manual(self, when: float) -> bool: ...

    @abstractmethod
    def perceived(self, when: float) -> Iterator[VehicleState]:
        """With perception's ids."""

    @abstractmethod
    def colours(self, when: float) -> Mapping[str, str]:
        """By the lights' ids in the map's own format."""

    @abstractmethod
    def plan(self, step: int, start: float) -> PlanMessage | None:
        """The last of that step, with its time counted from `start`."""


def scenario_frames(
    fleet: Mapping[int, Watched],
    names: Names,
    start: float,
    wait: Callable[[float], None],
) -> Iterator[Frame]:
    """Up to the last pose before all have gone silent, or one was put elsewhere.

    `wait` returns when the messages up to a time have come, and at once if no more will.
    """
    new_ids = itertools.count(FIRST_PEDESTRIAN)
    for each in fleet.values():
        each.begin_scenario()
    latest: dict[int, tuple[int, VehicleState]] = {}
    have_moved: set[int] = set()
    held: list[Frame] = []  # those with no pose are of the scenario only if it goes on
    for step in itertools.count():
        when = start + step * STEP
        wait(when + STEP)
        cars = {i: state for i, each in fleet.items() if (state := each.state(i, when))}
        moves = ((before, cars[i], then) for i, (then, before) in latest.items() if i in cars)
        if any(_has_jumped(before, now, (step - then) * STEP) for before, now, then in moves):
            return
        latest |= {i: (step, state) for i, state in cars.items()}
        if all(step - seen > EMPTY_STEPS for seen, _ in latest.values()):
            return
        have_moved.update(i for i, state in cars.items() if abs(state.speed) >= STANDING)
        everyone, plans = dict(cars), {}
        judged = {i: state for i, state in cars.items() if not fleet[i].is_manual(when)}
        lights: dict[int, Colour] = {}
        for i, each in fleet.items():
            perceived = _identified(each, i, when, everyone, new_ids, len(fleet))
            message = each.plan(step, start)
            # One from before this scenario is not of it.
            if message and message.time >= 0 and i in cars:
                stated = placed_plan(step, message, each.shape, perceived)
                status = each.statuses.of(stated, has_moved=i in have_moved)
                if i in judged:
                    plans[i] = plan_of(stated, status, names, cars[i])
            for name, colour in each.colours(when + STEP / 2).items():
                if (light := names.id_of("light", name)) is not None and colour in COLOURS:
                    lights.setdefault(light, COLOURS[colour])
        others = {i: state for i, state in everyone.items() if i not in judged}
        held.append(Frame(step=step, vehicles=judged, plans=plans, others=others, lights=lights))
        if cars:
            yield from held
            held.clear()


def _has_jumped(before: _Place, after: _Place, seconds: float, by: float = _JUMP) -> bool:
    reach = max(abs(before.speed), abs(after.speed)) * seconds + by
    return math.hypot(after.x - before.x, after.y - before.y) > reach


def _identified(
    watched: Watched,
    vehicle: int,
    when: float,
    everyone: dict[int, VehicleState],
    new_ids: Iterator[int],
    fleet_size: int,
) -> dict[int, VehicleState]:
    """What one vehicle perceives, by perception id. Adds those who are not in `everyone` yet."""
    known = [state for i, state in everyone.items() if i != vehicle]
    users, perceived = {}, {}
    for seen in watched.perceived(when):
        number = next((state.id for state in known if _is_same(state, seen)), None)
        users[seen.id] = number = number or watched.users.get(seen.id) or next(new_ids)
        perceived[seen.id] = everyone.get(number) or replace(seen, id=number)
        if number > fleet_size:
            everyone.setdefault(number, perceived[seen.id])
    watched.users = users
    return perceived


def _is_same(one: VehicleState, other: VehicleState) -> bool:
    """Two road users cannot be this near and head the same way, unless they have long collided."""
    is_near = math.hypot(one.x - other.x, one.y - other.y) < 0.9 * one.width
    return one.kind == other.kind and is_near and math.cos(one.heading - other.heading) > 0.9
