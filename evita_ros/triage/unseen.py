"""Whether a vehicle had failed to see another party to a finding, as a sentence."""

import math
from collections.abc import Iterator, Sequence

from evita_ros.core.heights import on_level_of
from evita_ros.core.road import RoadMap
from evita_ros.core.sight import hindrances
from evita_ros.core.trace import Frame, Trace
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.rss.verdict import name, seconds

_RECENT = 40  # steps before a finding
_BLIND = 5  # steps; a shorter gap is a flicker


def unseen_parties(
    road: RoadMap | None, trace: Trace, users: Sequence[int], step: int
) -> Iterator[str]:
    """A log does not tell what was there and went unseen."""
    frames = [one for one in frames_between(trace, step - _RECENT, step) if one.seen is not None]
    for own in users:
        for other in (i for i in users if i != own):
            shared = [one for one in frames if own in one.vehicles and other in one.everyone]
            missed = [one for one in shared if all(s.id != other for s in one.seen_by(own))]
            if missed:
                yield _in_words(road, shared, missed, own, other)


def _in_words(
    road: RoadMap | None, shared: Sequence[Frame], missed: Sequence[Frame], own: int, other: int
) -> str:
    whom = name(shared[-1].everyone[other])
    start = f"Vehicle {own} did not see {whom}"
    unseen = {frame.step for frame in missed}
    blind = [one for one in missed if unseen.issuperset(range(one.step - _BLIND + 1, one.step + 1))]
    if not blind:
        return f"{start} in {len(missed)} of the last {len(shared)} steps."
    last = first = blind[-1].step
    while first - 1 in unseen:
        first -= 1
    spell = [one for one in missed if first <= one.step <= last]
    return f"{start} from {seconds(first)} to {seconds(last)}, {_where(road, spell, own, other)}."


def _where(road: RoadMap | None, spell: Sequence[Frame], own: int, other: int) -> str:
    """What hid it is told of the middle of the spell."""
    frame = spell[(len(spell) - 1) // 2]
    ego, its = frame.vehicles[own], frame.everyone[other]
    level = {one.id: one for one in on_level_of(road, ego, frame.everyone.values())}
    if other not in level:
        return "when it was on another level"
    around = [its, *(one for i, one in level.items() if i not in (own, other))]
    if (hider := hindrances(ego, around, math.tau, occlusion=True)[0]) >= 0:
        return f"when it was behind {name(around[hider])}"
    pairs = ((one.vehicles[own], one.everyone[other]) for one in (spell[0], spell[-1]))
    first, last = (f"{math.hypot(b.x - a.x, b.y - a.y):.0f}" for a, b in pairs)
    if first == last:
        return f"when it was about {first} m away"
    return f"while it went from {first} to {last} m away"
