"""The rule for ways that cross or merge.

Two are safe while the one that must give way can stop short of the other's way, or while one is a
safe distance ahead of the other. Whichever of these held last says who must brake.
"""

import math
from typing import NamedTuple

import numpy as np

from evita_ros.core.frenet import COS, HEADING, SIN, SPACING, X, Y, row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.lazy import deferred
from evita_ros.core.routes import pass_on_one_level
from evita_ros.core.vehicle import STEP
from evita_ros.triage.rss.distances import shortest_stop, stopping_distance
from evita_ros.triage.rss.encounter import Danger, Encounter, Party
from evita_ros.triage.rss.priority import priority_at
from evita_ros.triage.rss.responses import Response, braking_response
from evita_ros.triage.rss.same_road import conclude
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.verdict import Verdict, unclear

_KDTree = deferred("scipy.spatial:KDTree")
_CLEARANCE = 0.3  # m beside a vehicle that still count as its way
_REACH = 60.0  # m before a shared stretch, within which it can have to do with a finding
_PAST = 3.0  # m outside it, within which a collision belongs to it
_ALIGNED = math.cos(math.radians(30))
_ON_ITS_WAY = 1.5  # m


class Stretch(NamedTuple):
    """From where to where along its own way a party's centre is, while it blocks the other's."""

    start: float
    end: float
    is_merge: bool


def shared_stretches(encounter: Encounter, rss: RssSettings) -> tuple[Stretch, Stretch] | None:
    """None unless the finding has to do with a place where their ways come together."""
    one, two = parties = encounter.parties
    reach = _PAST if encounter.is_collision else _REACH
    first, second = _stretch(one, two, reach), _stretch(two, one, reach)
    if first is None or second is None:
        return None
    stretches, now = (first, second), encounter.now
    headings = [
        party.way.line[row_at(party.way.line, max(party.motion.s[now], stretch.start)), HEADING]
        for party, stretch in zip(parties, stretches, strict=True)
    ]
    alignment = math.cos(headings[0] - headings[1])
    if abs(alignment) < _ALIGNED:
        return stretches
    if not (one.way.path and two.way.path):
        return None
    entered = []
    for party, stretch in zip(parties, stretches, strict=True):
        is_in = party.motion.s[: now + 1] > stretch.start
        index = int(np.argmax(is_in)) if is_in.any() else now
        if is_in[0] or abs(party.motion.d[index]) > _ON_ITS_WAY:
            return None
        entered.append(index)
    since = (encounter.step(now) - encounter.step(max(entered))) * STEP
    return None if alignment > 0 and since >= rss.rss_settling_time else stretches


def _stretch(party: Party, other: Party, reach: float) -> Stretch | None:
    line, state, theirs = party.way.line, party.state, other.way.line
    ahead, left = line[:, [COS, SIN]], line[:, [SIN, COS]] * (-1, 1)
    outline = [
        line[:, [X, Y]] + along * state.length / 2 * ahead + side * state.width / 2 * left
        for along in (-1, 0, 1)
        for side in (-1, 0, 1)
    ]
    within = other.state.width / 2 + _CLEARANCE
    tree = _KDTree(theirs[:, [X, Y]])
    is_near = np.isfinite(tree.query(outline, distance_upper_bound=within)[0]).any(axis=0)
    rows, s = np.flatnonzero(is_near), party.motion.s[party.now]
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 2) + 1) if len(rows) else ():
        start, end = run[0] * SPACING, run[-1] * SPACING
        middle = line[(run[0] + run[-1]) // 2]
        if run[0] > 0 and start - reach <= s <= end + _PAST and _are_level(party, other, middle):
            turn = middle[HEADING] - theirs[tree.query(middle[[X, Y]])[1], HEADING]
            return Stretch(float(start), float(end), math.cos(turn) > _ALIGNED)
    return None


def _are_level(party: Party, other: Party, row: Floats) -> bool:
    road, own, theirs = party.road, party.way.path, other.way.path
    if not (road and own and theirs):
        return True
    return pass_on_one_level(road, own.lanes, theirs.lanes, row[X], row[Y])


class Crossing:
    """What has an index 0 or 1 is of that party."""

    def __init__(
        self, encounter: Encounter, stretches: tuple[Stretch, Stretch], rss: RssSettings
    ) -> None:
        self._encounter, self._stretches, self._rss = encounter, stretches, rss
        parties = encounter.parties
        self._priority = priority_at(encounter, (stretches[0].start, stretches[1].start))
        self._to_go = [each.start - p.motion.s for p, each in zip(parties, stretches, strict=True)]
        self._needed = [
            np.array([stopping_distance(speed, rss) for speed in party.motion.along.tolist()])
            for party in parties
        ]

    def verdict(self) -> Verdict | None:
        """None if they were in no danger."""
        encounter, priority = self._encounter, self._priority
        danger = encounter.danger([self._is_dangerous(i) for i in range(len(encounter.frames))])
        if danger is None:
            return None
        before = max(danger.first - 1, 0)
        if not priority.ran_red and not self._can_yield(before):
            leader = self._leader(before)
            is_yielder = priority.yielder is encounter.parties[1 - leader]
            if not is_yielder and self._spare_room(1 - leader, before) >= 0:
                return self._behind(1 - leader, danger)
        if priority.yielder is None:
            scene = " ".join(f"{self._approach(k, danger.first).capitalize()}." for k in (0, 1))
            since = encounter.step(danger.first)
            return unclear(f"their ways meet, and {priority.reason}", scene, since=since)
        return self._giving_way(encounter.parties.index(priority.yielder), danger)

    def _is_dangerous(self, i: int) -> bool:
        for party, stretch in zip(self._encounter.parties, self._stretches, strict=True):
            if party.motion.s[i] > stretch.end + _CLEARANCE:
                return False
        return not self._can_yield(i) and self._spare_room(1 - self._leader(i), i) < 0

    def _can_yield(self, i: int) -> bool:
        return any(
            self._needed[k][i] < self._to_go[k][i]
            for k, party in enumerate(self._encounter.parties)
            if self._priority.yielder in (party, None)
        )

    def _leader(self, i: int) -> int:
        return int(self._to_go[1][i] < self._to_go[0][i])

    def _spare_room(self, k: int, i: int) -> float:
        """How far behind the other a party would halt, if both braked as RSS assumes."""
        leader, stretch = self._encounter.parties[1 - k], self._stretches[1 - k]
        inside = shortest_stop(leader.motion.along[i], self._rss) - self._to_go[1 - k][i]
        rear = inside - leader.state.length
        if not stretch.is_merge and inside < stretch.end - stretch.start:
            rear = min(rear, 0.0)  # it would stand across the way
        return float(rear + self._to_go[k][i] - self._needed[k][i])

    def _approach(self, k: int, i: int) -> str:
        party, other = self._encounter.parties[k], self._encounter.parties[1 - k]
        moving = f"{party.name} at {abs(party.motion.along[i]):.1f} m/s"
        if self._to_go[k][i] <= 0:
            return f"{moving} was in the way of {other.name}"
        return (
            f"{moving} was {self._to_go[k][i]:.1f} m from the way of {other.name}, "
            f"and needed {self._needed[k][i]:.1f} m to stop"
        )

    def _braking(self, k: int, danger: Danger) -> Response:
        party = self._encounter.parties[k]
        return braking_response(self._encounter, party, party.motion.along, danger, self._rss)

    def _giving_way(self, k: int, danger: Danger) -> Verdict:
        other, i = self._encounter.parties[1 - k], danger.first
        response = self._braking(k, danger)
        if self._priority.ran_red:
            response = response._replace(is_proper=False)
        deed = f"did not give way to {other.name}"
        place = self._to_go[1 - k][i]
        note = (
            f"{other.name.capitalize()} had the right of way, as {self._priority.reason}. It was "
            + (f"{place:.1f} m from where their ways meet" if place > 0 else "in the way already")
            + f", at {abs(other.motion.along[i]):.1f} m/s."
        )
        scene = self._approach(k, i)
        return conclude(self._encounter, danger, "right_of_way", deed, scene, [response], note)

    def _behind(self, k: int, danger: Danger) -> Verdict:
        party, leader = self._encounter.parties[k], self._encounter.parties[1 - k]
        deed = f"did not brake for {leader.name}, which was safely ahead where their ways meet"
        notes = []
        if self._priority.yielder is leader:
            notes.append(f"The right of way does not free {party.name} from braking for it.")
        scene, responses = self._approach(k, danger.first), [self._braking(k, danger)]
        return conclude(self._encounter, danger, "lengthwise", deed, scene, responses, *notes)
