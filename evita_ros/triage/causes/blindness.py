"""Why a planner does not heed a road user: what must be different for it to do so?"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import arc_lengths, to_local
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.planners.contract import Observation
from evita_ros.triage.withholding import Change, Experiments, altered, moved, only

_ROLLING = 1.0  # m/s
_GENTLE_CLOSING = 4.0  # m/s
_DECOY = 9_999  # its id
_PATIENCE, _PROMPT = 15, 4  # steps for an answer to a decoy; and within which one is not late
_DECOY_CLOSING = 7.0  # m/s at most
_NEAR = 9.0  # m from centre to centre, at a standstill


class Trait(NamedTuple):
    """The mechanism's subject, and what showed it."""

    subject: str
    evidence: str


class Vigilance(NamedTuple):
    """How a planner answers a slow car that is made up on its way.

    `delay` is in steps. `sight` is the distance at which it did not answer, where a nearer one made
    it. It `is_blind` if no car did.
    """

    delay: int = 0
    sight: float = math.inf
    is_blind: bool = False


class Decoys:
    """They are shown at a calm moment of the vehicle's run, before the step `until`."""

    def __init__(self, tried: Experiments, trace: Trace, vehicle: int, until: int) -> None:
        self._tried = tried
        self._own = [
            f.vehicles[vehicle] for f in trace.frames[: until + 1] if vehicle in f.vehicles
        ]
        self._points = np.array([(state.x, state.y) for state in self._own])
        self._way = arc_lengths(self._points)

    @cached_property
    def _calm(self) -> int | None:
        """It is fast, does not brake, and has the road ahead that it then drove."""
        steps = [
            step
            for step in self._tried.plans
            if step + _PATIENCE < len(self._own)
            and self._own[step].speed > 2 * _ROLLING
            and min(s.acceleration for s in self._own[step : step + _PATIENCE]) > -1.0
            and self._way[-1] - self._way[step] > self._far(step)
        ]
        fastest = max((self._own[step].speed for step in steps), default=0.0)
        return next((step for step in steps if self._own[step].speed >= 0.8 * fastest), None)

    def _far(self, step: int) -> float:
        return _NEAR + self._own[step].speed * _PATIENCE * STEP

    @cached_property
    def vigilance(self) -> Vigilance:
        if (step := self._calm) is None:
            return Vigilance()
        far = self._far(step)
        answers = self._answers(step, far, _PATIENCE)
        if answers and answers[0] - step <= _PROMPT:
            return Vigilance()
        if self._answers_near(step):
            return Vigilance(sight=far)
        return Vigilance(delay=answers[0] - step) if answers else Vigilance(is_blind=True)

    def overlooks(self, other: VehicleState) -> bool:
        """Whether it answers a car, but not a road user of this type in the car's place."""
        step = self._calm
        return step is not None and self._answers_near(step) > self._answers_near(step, other)

    def _answers_near(self, step: int, like: VehicleState | None = None) -> bool:
        gap = _NEAR + self._own[step].speed * _PROMPT * STEP / 2
        return bool(self._answers(step, gap, _PROMPT, like))

    def _answers(
        self, first: int, gap: float, steps: int, like: VehicleState | None = None
    ) -> list[int]:
        own = self._own[first]
        speed = max(own.speed - _DECOY_CLOSING, _ROLLING)

        def with_decoy(seen: Observation) -> Observation:
            s = self._way[first] + gap + speed * (seen.step - first) * STEP
            last = self._own[min(int(np.searchsorted(self._way, s)), len(self._own) - 1)]
            back = s - self._way[min(int(np.searchsorted(self._way, s)), len(self._own) - 1)]
            decoy = replace(
                like or own,
                id=_DECOY,
                kind=like.kind if like else "vehicle",
                x=last.x + back * math.cos(last.heading),
                y=last.y + back * math.sin(last.heading),
                z=last.z,
                heading=last.heading,
                speed=speed,
                acceleration=0.0,
                curvature=last.curvature,
            )
            return replace(seen, others=(*seen.others, decoy))

        return self._tried.heeded(with_decoy, first, first + steps)


def overlooked_trait(
    tried: Experiments, seen: tuple[VehicleState, ...], own: VehicleState, other: VehicleState,
    first: int, last: int,
) -> Trait | None:  # fmt: skip
    """Each disguise leaves the other no more of a danger than it was."""
    for subject, words, disguise in _disguises(own, other):
        if tried.heeded(altered(other.id, disguise), first, last):
            return Trait(subject, f"It reacts when shown the same {words}.")
    if len(seen) > 1:
        alone, nobody = (tried.shown(only(users), first, last)[1] for users in ({other.id}, ()))
        if moved(alone, nobody):
            return Trait(
                "crowded", f"It reacts when the other {len(seen) - 1} in sight are withheld."
            )
    return None


def _disguises(
    own: VehicleState, other: VehicleState
) -> Iterator[tuple[str, str, Callable[[Observation, VehicleState], VehicleState]]]:
    if other.kind != "vehicle":
        yield other.kind, "as a car", lambda _, state: replace(state, kind="vehicle")
    if abs(other.speed) < _ROLLING:
        words = f"rolling at {_ROLLING:g} m/s"
        yield "standing", words, lambda _, state: replace(state, speed=_ROLLING)
    is_same_way = math.cos(other.heading - own.heading) > 0.8
    if is_same_way and abs(own.speed - other.speed) > _GENTLE_CLOSING:
        is_ahead = to_local(other.x - own.x, other.y - own.y, own.heading)[0] > 0
        if is_ahead == (own.speed > other.speed):
            difference = -_GENTLE_CLOSING if is_ahead else _GENTLE_CLOSING
            yield (
                "closing",
                f"closing in at only {_GENTLE_CLOSING:g} m/s",
                lambda seen, state: replace(state, speed=max(seen.ego.speed + difference, 0.0)),
            )


def ahead_of_time(trace: Trace, user: int, steps: int) -> Change:
    """The road user as it will be."""

    def later(seen: Observation, state: VehicleState) -> VehicleState:
        frame = trace.frames[min(seen.step + steps, len(trace.frames) - 1)]
        return frame.everyone.get(user, state)

    return altered(user, later)
