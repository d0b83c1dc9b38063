"""The rule for ways that cross or merge.

Two are safe while the one that must give way can stop short of the other's way, while one is a safe
distance ahead of the other, or while one will have left before the other can arrive. Whichever of
these held last says who must brake.
"""

from dataclasses import replace

import numpy as np

from evita_ros.triage.rss.distances import (
    earliest_arrival,
    latest_arrival,
    shortest_stop,
    stopping_distance,
    tolerated,
)
from evita_ros.triage.rss.encounter import Danger, Encounter
from evita_ros.triage.rss.priority import priority_at
from evita_ros.triage.rss.responses import Response, braking_response
from evita_ros.triage.rss.same_road import conclude
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.stretches import CLEARANCE, Stretch
from evita_ros.triage.rss.verdict import Verdict, guilty, seconds, told_apart, unclear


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
        self._least = [tolerated(needed, rss) for needed in self._needed]

    def verdict(self) -> Verdict | None:
        """None if they were in no danger."""
        encounter, priority = self._encounter, self._priority
        danger = encounter.danger([self._is_dangerous(i) for i in range(len(encounter.frames))])
        if danger is None:
            return None
        before = max(danger.first - 1, 0)
        if not priority.ran_red and not self._can_yield(before):
            follower = 1 - self._leader(before)
            if self._is_behind(follower, before):
                if priority.yielder is not encounter.parties[follower]:
                    return self._behind(follower, danger)
            elif danger.first and (first := self._first_through(before)) is not None:
                return self._in_turn(first, danger)
        if priority.yielder is None:
            return replace(self._unranked(danger), cited=priority.cited)
        yielder = encounter.parties.index(priority.yielder)
        return replace(self._giving_way(yielder, danger), cited=priority.cited)

    def _is_dangerous(self, i: int) -> bool:
        for party, stretch in zip(self._encounter.parties, self._stretches, strict=True):
            if party.motion.s[i] > stretch.end + CLEARANCE:
                return False
        return not (
            self._can_yield(i)
            or self._is_behind(1 - self._leader(i), i)
            or self._first_through(i) is not None
        )

    def _can_stop(self, k: int, i: int) -> bool:
        return bool(self._least[k][i] < self._to_go[k][i])

    def _can_yield(self, i: int) -> bool:
        return any(
            self._can_stop(k, i)
            for k, party in enumerate(self._encounter.parties)
            if self._priority.yielder in (party, None)
        )

    def _leader(self, i: int) -> int:
        return int(self._to_go[1][i] < self._to_go[0][i])

    def _halting_place(self, k: int, i: int) -> float:
        """How far beyond the meeting of their ways a party's back would halt, at the least."""
        party, stretch = self._encounter.parties[k], self._stretches[k]
        inside = shortest_stop(party.motion.along[i], self._rss) - self._to_go[k][i]
        rear = float(inside - party.state.length)
        is_across = not stretch.is_merge and inside < stretch.end - stretch.start
        return min(rear, 0.0) if is_across else rear

    def _is_behind(self, k: int, i: int) -> bool:
        """Whether a party would halt behind the other, if both braked as RSS assumes."""
        return bool(self._least[k][i] <= self._to_go[k][i] + self._halting_place(1 - k, i))

    def _times(self, k: int, i: int) -> tuple[float, float]:
        """By when a party will have left the other's way, and when that can first reach its own."""
        own, other = (self._encounter.parties[each].motion for each in (k, 1 - k))
        return (
            latest_arrival(own.along[i], self._stretches[k].end - own.s[i], self._rss),
            earliest_arrival(other.along[i], self._to_go[1 - k][i], self._rss),
        )

    def _first_through(self, i: int) -> int | None:
        """The one that will have left before the other can arrive. Nobody leaves a merge."""
        for k, stretch in enumerate(self._stretches):
            left, arrival = self._times(k, i)
            if left < arrival and not stretch.is_merge:
                return k
        return None

    def _approach(self, k: int, i: int, beyond: float = 0.0) -> str:
        """It may come to a halt so many metres `beyond` the place where their ways meet."""
        party, other = self._encounter.parties[k], self._encounter.parties[1 - k]
        moving, to_go = party.moving(i, party.motion.along[i]), self._to_go[k][i]
        room, needed = told_apart(max(to_go + beyond, 0.0), self._needed[k][i])
        if beyond:
            place = f"where {other.moving(i)} would have halted with full braking"
        elif to_go > 0:
            place = f"the way of {other.name}"
        else:
            return f"{moving} was in the way of {other.name}"
        return f"{moving} was {room} m from {place}, and needed {needed} m to stop"

    def _braking(self, k: int, danger: Danger) -> Response:
        party = self._encounter.parties[k]
        return braking_response(self._encounter, party, party.motion.along, danger, self._rss)

    def _unranked(self, danger: Danger) -> Verdict:
        priority, since = self._priority, self._encounter.step(danger.first)
        one, other = (self._approach(k, danger.first) for k in (0, 1))
        facts = f"At {seconds(since)}, {one}.", f"{other.capitalize()}."
        if priority.ran_red:
            both = [party.state for party in priority.ran_red]
            return guilty(both, "right_of_way", priority.reason, *facts, since=since)
        return unclear(f"their ways meet, and {priority.reason}", *facts, since=since)

    def _giving_way(self, k: int, danger: Danger) -> Verdict:
        other, i = self._encounter.parties[1 - k], danger.first
        response = self._braking(k, danger)
        if self._priority.ran_red and response.is_proper:
            excuse = f"{response.party.name.capitalize()} had to wait at the light."
            response = Response(response.party, False, excuse)
        deed = f"did not give way to {other.name}"
        place = self._to_go[1 - k][i]
        note = (
            f"{other.name.capitalize()} had the right of way, as {self._priority.reason}. "
            f"At {seconds(self._encounter.step(i))}, {other.moving(i)} was "
            + (f"{place:.1f} m from where their ways meet." if place > 0 else "in the way already.")
        )
        scene = self._approach(k, i)
        return conclude(self._encounter, danger, "right_of_way", deed, scene, [response], note)

    def _from_need(self, k: int, danger: Danger) -> Danger | None:
        """One that had no duty to give way need not brake while it can stop short of the other."""
        encounter, frames = self._encounter, range(danger.first, danger.last + 1)
        due = next((i for i in frames if not self._can_stop(k, i)), None)
        return None if due is None or (k == 0 and due > encounter.now) else Danger(due, danger.last)

    def _behind(self, k: int, since: Danger) -> Verdict | None:
        party, leader = self._encounter.parties[k], self._encounter.parties[1 - k]
        if (danger := self._from_need(k, since)) is None:
            return None
        deed = f"did not brake in time for {leader.name}, which was ahead where their ways meet"
        notes = []
        if self._priority.yielder is leader:
            notes.append(
                f"{party.name.capitalize()} had the right of way, but {leader.name} "
                "had been a safe distance ahead."
            )
        scene = self._approach(k, danger.first, max(self._halting_place(1 - k, danger.first), 0.0))
        responses = [self._braking(k, danger)]
        return conclude(self._encounter, danger, "lengthwise", deed, scene, responses, *notes)

    def _in_turn(self, k: int, since: Danger) -> Verdict | None:
        """Party `k` was to be through first. Now both must brake, whoever has the right of way."""
        encounter, before = self._encounter, since.first - 1
        first, second = encounter.parties[k], encounter.parties[1 - k]
        if (danger := self._from_need(1 - k, since)) is None:
            return None
        turn = (
            f"At {seconds(encounter.step(before))}, {first.moving(before)} was still sure to be "
            f"through within {self._times(k, before)[0]:.1f} s, before {second.name} could arrive."
        )
        responses = [self._braking(each, danger) for each in (1 - k, k)]
        deed = "did not brake in time once both could be in the crossing at one time"
        scene = self._approach(1 - k, danger.first)
        return conclude(encounter, danger, "right_of_way", deed, scene, responses, turn)
