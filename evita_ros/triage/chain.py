"""The chain of interactions that leads to a finding, as a few sentences."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from evita_ros.core.outcome import Cause, Interaction
from evita_ros.core.trace import Trace
from evita_ros.core.vehicle import STANDING
from evita_ros.triage.reasons import Replanning, is_road_user, stated_reason
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.rss.verdict import listed, seconds

Tested: TypeAlias = Callable[[Replanning], Cause | None]
"""What an experiment shows a replanning to be for."""

_HISTORY = 150  # steps before a finding
_AT_HAND = 50  # steps; an earlier replanning matters only if it was for a road user
_ONSET = 15  # steps by which a harsh braking may follow its change of plan
_PAUSE = 10  # steps without a replanning that end a burst
_MOST_LINKS, _MOST_TRIED = 5, 8
_NOTABLE = 0.3  # m, and m/s
_HALF_LIFE = 20  # steps after which a change of plan counts half, when links must be left out


@dataclass(frozen=True, slots=True)
class _Link:
    """One vehicle's consecutive replannings near one element, and their true `reason`."""

    burst: list[Interaction]
    reason: Cause | None = None

    @property
    def first(self) -> Interaction:
        return self.burst[0]

    @property
    def last(self) -> Interaction:
        return self.burst[-1]

    @property
    def causer(self) -> int | str | None:
        return self.reason.id if self.reason and is_road_user(self.reason) else None

    def with_reason(self, trace: Trace, tested: Tested) -> "_Link":
        first = self.first
        replanning = Replanning(first.vehicle, first.step, self.last.step, first.cause)
        return replace(self, reason=stated_reason(trace, replanning) or tested(replanning))

    def weight(self, step: int) -> float:
        moves = ((math.hypot(each.forward, each.left), step - each.step) for each in self.burst)
        return sum(move * math.pow(0.5, age / _HALF_LIFE) for move, age in moves)


def chain_of(
    trace: Trace,
    interactions: Iterable[Interaction],
    users: tuple[int, ...],
    step: int,
    tested: Tested,
) -> tuple[str, ...]:
    """What leads to the `users` at `step`, in order of time."""
    links = _links(interactions, step)
    chosen: list[_Link] = []
    # Each link is taken only once it leads to the finding through those already taken.
    for _ in range(_MOST_TRIED):
        leading = [link for link in links if _leads_on(link, chosen, users)]
        if not leading or len(chosen) == _MOST_LINKS:
            break
        links.remove(link := max(leading, key=lambda link: link.weight(step)))
        link = link.with_reason(trace, tested)
        if link.causer is not None or step - link.last.step <= _AT_HAND:
            chosen.append(link)
    chosen.sort(key=lambda link: (link.first.step, link.first.vehicle))
    return tuple(_in_words(trace, link) for link in chosen)


def braked_for(
    trace: Trace, interactions: Iterable[Interaction], vehicle: int, step: int, tested: Tested
) -> int | str | None:
    """The road user for whom the vehicle cut its plan shortest just before, if that is known."""
    cuts = [
        (each.forward, link)
        for link in _links(interactions, step)
        for each in link.burst
        if each.vehicle == vehicle and step - each.step <= _ONSET and each.forward < -_NOTABLE
    ]
    return min(cuts, key=lambda cut: cut[0])[1].with_reason(trace, tested).causer if cuts else None


def _links(interactions: Iterable[Interaction], step: int) -> list[_Link]:
    recent = (each for each in interactions if step - _HISTORY <= each.step <= step)
    links: list[_Link] = []
    latest: dict[int, _Link] = {}
    for each in sorted(recent, key=lambda each: each.step):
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
    why = f" for {_cause(link.reason, 'at first ' if count > 1 else '')}" if link.reason else ""
    return (
        f"{when}, vehicle {first.vehicle} replanned{how_often}{why}: "
        f"{_movement(link)}{_speeds(trace, link)}."
    )


def _cause(cause: Cause, when: str) -> str:
    away = "" if cause.distance is None else f" ({when}{cause.distance:.1f} m away)"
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
        return f", and the speed there went from {before[-1]:.1f} m/s to a stop"
    return f", and the speed there went from {before[-1]:.1f} to {ends[-1][1]:.1f} m/s"
