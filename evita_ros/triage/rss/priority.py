"""Who must give way where two ways cross or merge."""

import math
from dataclasses import dataclass

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.geometry import wrap_angle
from evita_ros.core.junctions import Movement
from evita_ros.core.landmarks import Stop, landmarks_on
from evita_ros.core.outcome import Finding
from evita_ros.core.road import LEFT, RoadMap
from evita_ros.core.signals import Colour
from evita_ros.core.vehicle import STANDING
from evita_ros.triage.rss.encounter import Encounter, Party
from evita_ros.triage.rss.verdict import listed, seconds

_BEFORE = 30.0  # m before a junction or a merge, within which a line or a bend belongs to it
_AT_THE_LINE = 8.0  # m
_OVER_THE_LINE = 1.0  # m; a nose this far over still waits
_FRONT_TO_CENTRE = 50  # steps at most between their crossing a line
_PARALLEL, _ONCOMING = 0.45, 2.4  # rad between two approaches
_STRAIGHTER = 0.05  # rad
_COLOURS: tuple[Colour, ...] = ("green", "yellow", "red")


@dataclass(frozen=True, slots=True)
class Priority:
    """`yielder` is None if the `reason` leaves it open. `ran_red` are those who did not wait.

    In the `reason`, "it" is the one who has the right of way. It tells of the `cited` findings.
    """

    yielder: Party | None
    reason: str
    ran_red: tuple[Party, ...] = ()
    cited: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class _Approach:
    """`crossed` and `halted` are the frames in which it passed its line, and first stood at it."""

    party: Party
    movement: Movement | None
    stops: tuple[Stop, ...]
    has_priority: bool
    bend: float
    crossed: int | None
    halted: int | None

    def has(self, kind: str) -> bool:
        return any(stop.line.kind == kind for stop in self.stops)

    @property
    def is_signed(self) -> bool:
        return not self.has("light") and bool(self.stops)

    def colour(self, encounter: Encounter, index: int) -> Colour | None:
        lights = encounter.frames[index].lights
        shown = {lights.get(stop.line.id) for stop in self.stops if stop.line.kind == "light"}
        return next((colour for colour in _COLOURS if colour in shown), None)


def priority_at(encounter: Encounter, entries: tuple[float, float]) -> Priority:
    """`entries` are where each party's way meets the other's."""
    road = encounter.road
    if road is None:
        return Priority(None, "with no map the right of way is not known")
    one, two = (_approach(road, *pair) for pair in zip(encounter.parties, entries, strict=True))
    if one is None or two is None:
        return Priority(None, "one of them was in no lane, so the right of way is not known")
    return (
        _by_lights(encounter, one, two, road.side)
        or _by_signs(encounter, one, two)
        or _by_layout(one, two, road.side)
        or Priority(None, "the map gives neither the right of way")
    )


def _approach(road: RoadMap, party: Party, entry: float) -> _Approach | None:
    if (path := party.way.path) is None:
        return None
    marks = landmarks_on(road, path)
    near = (p for p in marks.passages if -party.state.length < entry - p.s < p.movement.length)
    passage = next(near, None)
    start = (passage.s if passage else entry) - _BEFORE
    stops = tuple(stop for stop in marks.stops if start < stop.s < entry + party.state.length)
    crossed = halted = None
    if stops:
        to_line = stops[-1].s - party.motion.s - party.state.length / 2
        if to_line[-1] < -_OVER_THE_LINE:
            crossed = int(np.argmax(to_line < 0))
        at_line = (to_line > -_OVER_THE_LINE) & (to_line < _AT_THE_LINE)
        stood = np.flatnonzero(at_line & (np.abs(party.motion.along) < STANDING))
        halted = int(stood[0]) if len(stood) else None
        if halted is not None and crossed is not None:
            crossed = max(crossed, int(stood[-1]))
    headings = [
        frenet.sample(path.line, entry + on)[2] for on in np.linspace(-_BEFORE, _BEFORE, 13)
    ]
    lane = road.lanes[path.position_at(entry).lane]
    return _Approach(
        party=party,
        movement=passage.movement if passage else None,
        stops=stops,
        has_priority=passage.movement.has_priority if passage else lane.has_priority,
        bend=float(np.abs(np.diff(headings)).sum()),
        crossed=crossed,
        halted=halted,
    )


def _by_lights(encounter: Encounter, one: _Approach, two: _Approach, side: int) -> Priority | None:
    lit = [each for each in (one, two) if each.has("light")]
    colours = {}
    for each in lit:
        index = encounter.now if each.crossed is None else each.crossed
        # One first seen beyond its line may have passed it at any colour.
        colours[each] = each.colour(encounter, index) if each.crossed != 0 else None
    at_red = [each for each in lit if colours[each] == "red"]
    turners = [each for each in at_red if _turns_after_a_stop(encounter, each, side)]
    if len(turners) == len(at_red) == 1:
        turner, nearside = turners[0].party, "left" if side == LEFT else "right"
        return Priority(turner, f"{turner.name} turned {nearside} at a red light")
    if runners := [each for each in at_red if each.crossed is not None and each.halted is None]:
        at_red = runners if turners else at_red
    if at_red:
        return _at_red(encounter, at_red)
    for first, second in ((one, two), (two, one)):
        if first in lit and second in lit and first.crossed is not None:
            later = encounter.now if second.crossed is None else second.crossed
            if first.crossed < later and first.colour(encounter, later) == "red":
                reason = "it was still clearing the junction"
                return Priority(second.party, reason)
    for each in lit:
        if colours[each] is None:
            return Priority(None, f"the colour at which {each.party.name} entered is not known")
    return None


def _turns_after_a_stop(encounter: Encounter, one: _Approach, side: int) -> bool:
    """Unless the oracle, which knows the law, found that it ran the light."""
    has_turned = one.crossed is not None and one.movement and one.movement.is_nearside_turn(side)
    return bool(has_turned) and one.halted is not None and not _red_lights(encounter, one)


def _red_lights(encounter: Encounter, approach: _Approach) -> list[Finding]:
    step = encounter.step(approach.crossed or 0)
    return [
        one
        for one in encounter.findings
        if (one.kind, one.vehicles) == ("red_light", (approach.party.state.id,))
        and 0 <= one.step - step <= _FRONT_TO_CENTRE
    ]


def _at_red(encounter: Encounter, approaches: list[_Approach]) -> Priority:
    """A red light that was found has its finding's time, which is when the centre crossed."""
    ran = tuple(one.party for one in approaches if one.crossed is not None and one.halted is None)
    if len(approaches) == 2 and len(ran) < 2:
        return Priority(None, "both had a red light")
    reasons, cited = [], list[Finding]()
    for each in approaches:
        if each.crossed is None:
            reasons.append(f"{each.party.name} had a red light")
            continue
        step = encounter.step(each.crossed)
        found = _red_lights(encounter, each)[:1]
        cited += found
        reasons.append(
            f"{each.party.name} ran a red light at {seconds(found[0].step if found else step)}"
        )
    yielder = approaches[0].party if len(approaches) == 1 else None
    return Priority(yielder, listed(reasons), ran, tuple(cited))


def _by_signs(encounter: Encounter, one: _Approach, two: _Approach) -> Priority | None:
    for own, other in ((one, two), (two, one)):
        if own.is_signed and own.has("stop_sign") and not other.has("stop_sign"):
            return Priority(own.party, f"{own.party.name} had a stop sign")
        if own.is_signed and not other.is_signed:
            sign = "stop" if own.has("stop_sign") else "yield"
            return Priority(own.party, f"{own.party.name} had a {sign} sign")
    if all(each.is_signed and each.has("stop_sign") for each in (one, two)):
        first, second = sorted((one, two), key=lambda a: math.inf if a.halted is None else a.halted)
        if first.halted is not None and first.halted != second.halted:
            when = seconds(encounter.step(first.halted))
            reason = f"both had a stop sign, and it stopped first, at {when}"
            return Priority(second.party, reason)
    if one.has_priority != two.has_priority and not (one.has("light") and two.has("light")):
        side = two if one.has_priority else one
        return Priority(side.party, "it was on the priority road")
    return None


def _by_layout(one: _Approach, two: _Approach, side: int) -> Priority | None:
    nearside, offside = ("left", "right") if side == LEFT else ("right", "left")
    if one.movement and two.movement:
        angle = wrap_angle(two.movement.entry_heading - one.movement.entry_heading)
        if abs(angle) >= _ONCOMING:
            is_turning = one.movement.is_offside_turn(side)
            if is_turning == two.movement.is_offside_turn(side):
                return None
            turner = (one if is_turning else two).party
            return Priority(turner, f"{turner.name} turned {offside} across oncoming traffic")
        if abs(angle) > _PARALLEL:
            yielder = one if angle * side < 0 else two
            are_stops = one.has("stop_sign") and two.has("stop_sign")
            tie = (
                "neither stopped first at its sign" if are_stops else "no sign or light ranked them"
            )
            return Priority(yielder.party, f"{tie}, and it came from the {nearside}")
        return None
    if abs(one.bend - two.bend) > _STRAIGHTER:
        joiner = max(one, two, key=lambda each: each.bend).party
        return Priority(joiner, f"{joiner.name} came from the lane that bends in")
    return None
