"""Why a planner does not heed a road user: what must be different for it to do so?"""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from evita_ros.analysis.plan_change import compare_plans
from evita_ros.core.geometry import arc_lengths, to_local
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.planners.contract import Observation
from evita_ros.triage.withholding import Experiments, Plans, altered, moved, only

_Disguise: TypeAlias = Callable[[Observation, VehicleState], VehicleState]

_ROLLING = 1.0  # m/s
_GENTLE_CLOSING, _GENTLE_SHARE = 4.0, 0.4  # m/s, or this share of the true speed if that is more
_DECOY = 9_999  # its id
_PATIENCE, _PROMPT = 15, 4  # steps for an answer to a decoy; and within which one is not late
_DECOY_CLOSING = 7.0  # m/s at most
_UNDER_WAY = 4.0  # m/s; to a slower vehicle, a decoy is no danger yet
_WAYS = ("crossing", "beside")
_LEAD, _CLEARANCE, _DRIFT = 2.0, 0.2, 0.1  # m, m and rad of a decoy that is beside the vehicle
_AGREEING = 0.7
_NEAR = 9.0  # m from centre to centre, at a standstill


class Trait(NamedTuple):
    """A mechanism's subject, and what showed it."""

    subject: str
    evidence: str


class Vigilance(NamedTuple):
    """How a planner answers a slow car that is made up on its way.

    `delay` is in steps. `sight` is a distance at which it does not answer, though it does nearer.
    It `is_blind` if it does at neither. It is `blind_to` a near one that is `crossing` or `beside`.
    """

    delay: int = 0
    sight: float | None = None
    is_blind: bool = False
    blind_to: tuple[str, ...] = ()

    @classmethod
    def agreed(cls, trials: Sequence["Vigilance"]) -> "Vigilance":
        """One decoy may miss, as in a lane change. So most must tell the same."""
        least = max(_AGREEING * len(trials), 2)
        delays = [one.delay for one in trials if one.delay]
        sights = [one.sight for one in trials if one.sight]
        return cls(
            delay=statistics.median_low(delays) if len(delays) >= least else 0,
            sight=min(sights) if len(sights) >= least else None,
            is_blind=sum(one.is_blind for one in trials) >= least,
            blind_to=tuple(
                way for way in _WAYS if sum(way in one.blind_to for one in trials) >= least
            ),
        )


class Decoys:
    """Each is shown with nobody else in sight, at a calm moment of the vehicle's run."""

    def __init__(self, tried: Experiments, trace: Trace, vehicle: int) -> None:
        self._tried = tried
        self._own = [frame.vehicles[vehicle] for frame in trace.frames if vehicle in frame.plans]
        self._way = arc_lengths(np.array([(state.x, state.y) for state in self._own]))

    @cached_property
    def _calm(self) -> int | None:
        """An early step at which it is fast, and from which it drove on as far as any decoy."""
        steps = [
            step
            for step in list(self._tried.plans)[_PATIENCE:]  # before that, no delay has built up
            if step + _PATIENCE < len(self._own)
            and self._own[step].speed > _UNDER_WAY
            and self._own[step].acceleration > -2.0
            and self._way[-1] - self._way[step] > self._far(step)
        ]
        fastest = max((self._own[step].speed for step in steps), default=0.0)
        return next((step for step in steps if self._own[step].speed >= 0.8 * fastest), None)

    def _far(self, step: int) -> float:
        return _NEAR + self._own[step].speed * _PATIENCE * STEP

    def vigilance(self) -> Vigilance | None:
        """None if the run has no calm moment."""
        if (step := self._calm) is None:
            return None
        answers = self._answers(step, self._far(step), _PATIENCE)
        if answers and answers[0] - step <= _PROMPT:
            return Vigilance(blind_to=tuple(self._blind_ways(step)))
        if self._answers_near(step):
            return Vigilance(sight=self._far(step))
        return Vigilance(delay=answers[0] - step) if answers else Vigilance(is_blind=True)

    def _blind_ways(self, step: int) -> Iterator[str]:
        def crossing(_: Observation, decoy: VehicleState) -> VehicleState:
            return replace(decoy, heading=decoy.heading + math.pi / 2, speed=_ROLLING)

        def beside(seen: Observation, _: VehicleState) -> VehicleState:
            ego = seen.ego
            x, y = to_local(_LEAD, ego.width + _CLEARANCE, -ego.heading)
            return replace(ego, id=_DECOY, x=ego.x + x, y=ego.y + y, heading=ego.heading - _DRIFT)

        for way, disguise in zip(_WAYS, (crossing, beside), strict=True):
            if not self._answers_near(step, disguise):
                yield way

    def overlooks(self, other: VehicleState) -> bool:
        """Whether it answers a car, but not a road user of this type in the car's place."""

        def like(_: Observation, decoy: VehicleState) -> VehicleState:
            return replace(decoy, kind=other.kind, length=other.length, width=other.width)

        step = self._calm
        return step is not None and self._answers_near(step) > self._answers_near(step, like)

    def answers_standing(self) -> bool:
        def standing(_: Observation, decoy: VehicleState) -> VehicleState:
            return replace(decoy, speed=0.0)

        return self._calm is not None and self._answers_near(self._calm, standing)

    @cached_property
    def _with_nobody(self) -> Plans:
        assert self._calm is not None
        return self._tried.shown(only(()), self._calm, self._calm + _PATIENCE)[1]

    def _answers_near(self, step: int, disguise: _Disguise | None = None) -> bool:
        gap = _NEAR + self._own[step].speed * _PROMPT * STEP / 2
        return bool(self._answers(step, gap, _PROMPT, disguise))

    def _answers(
        self, first: int, gap: float, steps: int, disguise: _Disguise | None = None
    ) -> list[int]:
        speed = max(self._own[first].speed - _DECOY_CLOSING, _ROLLING)

        def with_decoy(seen: Observation) -> Observation:
            s = self._way[first] + gap + speed * (seen.step - first) * STEP
            index = min(int(np.searchsorted(self._way, s)), len(self._own) - 1)
            there, beyond = self._own[index], float(s - self._way[index])
            decoy = replace(
                there,
                id=_DECOY,
                kind="vehicle",
                x=there.x + beyond * math.cos(there.heading),
                y=there.y + beyond * math.sin(there.heading),
                speed=speed,
                acceleration=0.0,
            )
            return replace(seen, others=(disguise(seen, decoy) if disguise else decoy,))

        return moved(self._tried.shown(with_decoy, first, first + steps)[1], self._with_nobody)


def overlooked_trait(
    tried: Experiments, now: Frame, own: int, other: int, first: int, last: int, *, is_late: bool
) -> Trait | None:
    """Of one that the plan does not depend on.

    A planner that `is_late` takes the others to be elsewhere, so only type and standing can tell.
    """
    for subject, words, disguise in _disguises(now.vehicles[own], now.everyone[other]):
        is_telling = not (is_late and subject == "closing")
        if is_telling and tried.heeded(altered(other, disguise), first, last):
            return Trait(subject, f"It reacts when shown the same {words}.")
    if len(now.seen_by(own)) > 1 and not is_late:
        usual, alone = tried.shown(only({other}), first, last)
        nobody = tried.shown(only(()), first, last)[1]
        if any(not _does_as_much(usual, alone, nobody, step) for step in moved(alone, nobody)):
            return Trait("crowded", "It reacts once all the others are withheld.")
    return None


def _does_as_much(usual: Plans, alone: Plans, nobody: Plans, step: int) -> bool:
    """One who brakes harder for another already has nothing more to do for this one."""
    done, due = (compare_plans(nobody[step], plans[step], step) for plans in (usual, alone))
    return done.forward * due.forward + done.left * due.left >= (due.forward**2 + due.left**2) / 2


def _disguises(own: VehicleState, other: VehicleState) -> Iterator[tuple[str, str, _Disguise]]:
    if other.kind != "vehicle":
        yield other.kind, "as a car", lambda _, state: replace(state, kind="vehicle")
    if abs(other.speed) < _ROLLING:
        words = f"rolling at {_ROLLING:g} m/s"
        yield "standing", words, lambda _, state: replace(state, speed=_ROLLING)
    is_ahead = to_local(other.x - own.x, other.y - own.y, own.heading)[0] > 0
    closing = own.speed - other.speed if is_ahead else other.speed - own.speed
    if math.cos(other.heading - own.heading) > 0.8 and closing > 1.5 * _GENTLE_CLOSING:
        gentle = max(_GENTLE_CLOSING, _GENTLE_SHARE * closing)
        faster = -gentle if is_ahead else gentle
        yield (
            "closing",
            f"closing in at {gentle:.0f} m/s in place of {closing:.0f}",
            lambda seen, state: replace(state, speed=max(seen.ego.speed + faster, 0.0)),
        )
