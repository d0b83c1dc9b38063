"""The chain of interactions that leads to a finding, as a few sentences."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from evita_ros.core.outcome import Cause, Interaction
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STANDING, UserKind
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.rss.verdict import listed, seconds

_HISTORY = 150  # steps before a finding
_AT_HAND = 50  # steps; an earlier light or sign lies behind
_PAUSE = 10  # steps without a replanning that end a burst
_MOST_LINKS = 5
_NOTABLE = 0.3  # m, and m/s
_HALF_LIFE = 20  # steps after which a change of plan counts half, when links must be left out


@dataclass(frozen=True, slots=True)
class _Link:
    """One vehicle's consecutive replannings with one cause."""

    burst: list[Interaction]

    @property
    def first(self) -> Interaction:
        return self.burst[0]

    @property
    def last(self) -> Interaction:
        return self.burst[-1]

    @property
    def causer(self) -> int | str | None:
        """The road user that caused it. A light may have the same id as a vehicle."""
        return self.first.cause.id if self.first.cause.kind in get_args(UserKind) else None

    def weight(self, step: int) -> float:
        moves = ((math.hypot(each.forward, each.left), step - each.step) for each in self.burst)
        return sum(move * math.pow(0.5, age / _HALF_LIFE) for move, age in moves)


def chain_of(
    trace: Trace, interactions: Iterable[Interaction], users: tuple[int, ...], step: int
) -> tuple[str, ...]:
    """What leads to the `users` at `step`, in order of time."""
    links = _links(each for each in interactions if step - _HISTORY <= each.step <= step)
    links = [one for one in links if one.causer is not None or step - one.last.step <= _AT_HAND]
    chosen: list[_Link] = []
    # Each link is taken only once it leads to the finding through those already taken.
    while len(chosen) < _MOST_LINKS:
        leading = [link for link in links if _leads_on(link, chosen, users)]
        if not leading:
            break
        chosen.append(max(leading, key=lambda link: link.weight(step)))
        links.remove(chosen[-1])
    chosen.sort(key=lambda link: (link.first.step, link.first.vehicle))
    return tuple(_in_words(trace, link) for link in chosen)


def _links(interactions: Iterable[Interaction]) -> list[_Link]:
    links: list[_Link] = []
    latest: dict[int, _Link] = {}
    for each in sorted(interactions, key=lambda each: each.step):
        link = latest.get(each.vehicle)
        if (
            link
            and each.step - link.last.step <= _PAUSE
            and (each.cause.kind, each.cause.id) == (link.last.cause.kind, link.last.cause.id)
        ):
            link.burst.append(each)
        else:
            latest[each.vehicle] = _Link([each])
            links.append(latest[each.vehicle])
    return links


def _leads_on(link: _Link, chosen: list[_Link], users: tuple[int, ...]) -> bool:
    vehicle = link.first.vehicle
    return vehicle in users or any(
        later.causer == vehicle and link.first.step < later.last.step for later in chosen
    )


def _in_words(trace: Trace, link: _Link) -> str:
    first, last, count = link.first, link.last, len(link.burst)
    when, how_often = f"At {seconds(first.step)}", ""
    if count > 1:
        when = f"From {seconds(first.step)} to {seconds(last.step)}"
        how_often = " twice" if count == 2 else f" {count} times"
    # A light or sign is taken for the cause merely because it lay ahead.
    why = "before" if link.causer is None else "for"
    return (
        f"{when}, vehicle {first.vehicle} replanned{how_often} {why} {_cause(first.cause)}: "
        f"{_movement(link)}{_speeds(trace, link)}."
    )


def _cause(cause: Cause) -> str:
    away = "" if cause.distance is None else f" ({cause.distance:.1f} m away)"
    return f"{cause.kind.replace('_', ' ')} {cause.id}{away}"


def _movement(link: _Link) -> str:
    forward, left = sum(each.forward for each in link.burst), sum(each.left for each in link.burst)
    largest = max(math.hypot(each.forward, each.left) for each in link.burst)
    moves = [
        f"{abs(metres):.1f} m {words[metres > 0]}"
        for metres, words in ((forward, ("back", "forward")), (left, ("right", "left")))
        if abs(metres) >= _NOTABLE
    ]
    if largest >= _NOTABLE and math.hypot(forward, left) < largest / 2:
        return f"its plan's end swung to and fro by up to {largest:.1f} m"
    return f"its plan's end moved {listed(moves)}" if moves else "its plan's end hardly moved"


def _speeds(trace: Trace, link: _Link) -> str:
    """How the speed at the plan's end changed, if the trace has the plans."""
    vehicle, first = link.first.vehicle, link.first.step
    frames = frames_between(trace, first - _PAUSE, link.last.step)
    ends = [(f.step, float(f.plans[vehicle].speed[-1])) for f in frames if vehicle in f.plans]
    before = [speed for step, speed in ends if step < first]
    if not before or abs(ends[-1][1] - before[-1]) < _NOTABLE:
        return ""
    if abs(ends[-1][1]) < STANDING:
        return f", and it now meant to stop instead of driving at {before[-1]:.1f} m/s"
    return f", and the speed there went from {before[-1]:.1f} to {ends[-1][1]:.1f} m/s"
