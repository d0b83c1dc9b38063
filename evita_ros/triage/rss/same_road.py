"""The lengthwise and the sideways rule. The axis that became unsafe last says who must do what."""

import numpy as np

from evita_ros.analysis.tracks import places_of
from evita_ros.core.frenet import HEADING, row_at
from evita_ros.core.geometry import Floats
from evita_ros.core.vehicle import STANDING, STEP
from evita_ros.triage.rss.distances import (
    following_distance,
    oncoming_distance,
    sideways_distance,
    tolerated,
)
from evita_ros.triage.rss.encounter import Danger, Encounter, Party
from evita_ros.triage.rss.responses import (
    Response,
    braking_response,
    leading_response,
    sideways_response,
)
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.verdict import Rule, Verdict, guilty, seconds, told_apart, unclear
from evita_ros.triage.rss.ways import Way

_RECENT = 40  # frames by which the way to measure along is chosen
_AGAINST = -0.5  # the cosine of the angle from which a vehicle is oncoming
_SAME_WAY = 0.8  # likewise, up to which two drive the same way
_IN_LANE = 0.8  # m from its centre line


class SameRoad:
    """Both parties along one way. What has an index 0 or 1 is of that party."""

    def __init__(self, encounter: Encounter, rss: RssSettings, way: Way | None = None) -> None:
        self._encounter, self._rss = encounter, rss
        way = way or _common_way(encounter)
        one, two = self.motions = tuple(party.motion_on(way) for party in encounter.parties)
        self._rear = (one.s > two.s).astype(int).tolist()
        self._side = np.where(two.d > one.d, 1.0, -1.0)
        self.gap: Floats = np.abs(two.s - one.s) - one.half_length - two.half_length
        self.side_gap: Floats = np.abs(two.d - one.d) - one.half_width - two.half_width
        self._wrong_way = self._wrong_way_party()
        self.safe = np.array([self._safe_gap(i) for i in range(len(self.gap))])
        towards = zip(one.across * self._side, -two.across * self._side, strict=True)
        self._side_safe = np.array([sideways_distance(*speeds, rss) for speeds in towards])
        self._is_beside = self.side_gap <= self._side_safe
        is_dangerous = (self.gap <= tolerated(self.safe, rss)) & self._is_beside
        self.danger = encounter.danger(is_dangerous.tolist())

    @property
    def is_sideways(self) -> bool:
        """Whether the sideways gap was the last to be safe."""
        if self.danger is None or self.danger.first == 0:
            return bool(self.side_gap[0] > 0 or self.gap[0] <= 0)
        return not self._is_beside[self.danger.first - 1]

    def verdict(self) -> Verdict | None:
        """None if they were in no danger."""
        if (danger := self.danger) is None or self._keep_to_ways_apart(danger):
            return None
        if not self.is_sideways:
            return self._lengthwise(danger)
        if (settled := self._settled(danger)) is not None:
            since = seconds(self._encounter.step(settled))
            note = f"They had been in line since {since}, long enough to open the gap."
            return self._lengthwise(Danger(settled, danger.last), note)
        return self._sideways(danger)

    def _keep_to_ways_apart(self, danger: Danger) -> bool:
        """One that turns through a junction seems to drift, measured along the other's way."""
        one, two = (motion.facing[danger.span] for motion in self.motions)
        if self._encounter.is_collision or (one * two).min() > _SAME_WAY:
            return False
        return all(
            party.way.path
            and abs(party.state.speed) >= STANDING
            and np.abs(party.motion.d[danger.span]).max() < _IN_LANE
            for party in self._encounter.parties
        )

    def _wrong_way_party(self) -> int | None:
        road, parties = self._encounter.road, self._encounter.parties
        in_own_lane = [bool(road and places_of(road, party.state)) for party in parties]
        return in_own_lane.index(False) if sum(in_own_lane) == 1 else None

    def _order(self, i: int) -> tuple[int, int, float, bool]:
        """The rear party, the front one, the sign of their direction, and whether they meet."""
        rear = self._rear[i]
        low, high = self.motions[rear], self.motions[1 - rear]
        if low.facing[i] < _AGAINST and high.facing[i] < _AGAINST:
            return 1 - rear, rear, -1.0, False
        is_coming = high.facing[i] < _AGAINST and high.along[i] < -STANDING
        return rear, 1 - rear, 1.0, bool(is_coming)

    def _safe_gap(self, i: int) -> float:
        rear, front, sign, is_oncoming = self._order(i)
        speeds = [sign * float(motion.along[i]) for motion in self.motions]
        if not is_oncoming:
            return following_distance(speeds[rear], speeds[front], self._rss)
        speeds[front] *= -1
        wrong = front if self._wrong_way is None else self._wrong_way
        return oncoming_distance(speeds[1 - wrong], speeds[wrong], self._rss)

    def _settled(self, danger: Danger) -> int | None:
        """Where they came into line, if that was so long before that the cut-in is over."""
        steps, now = self._encounter.steps, min(self._encounter.now, danger.last)
        first = now + 1
        # Half the narrower one's width, as outlines that merely overlap are still changing lanes.
        depth = min(party.state.width for party in self._encounter.parties) / 2
        while first > danger.first and self.side_gap[first - 1] < -depth:
            first -= 1
        if first > now or self._order(first)[3]:
            return None
        return first if (steps[now] - steps[first]) * STEP >= self._rss.rss_settling_time else None

    def _lengthwise(self, danger: Danger, *notes: str) -> Verdict:
        encounter, rss, i = self._encounter, self._rss, danger.first
        rear, front, sign, is_oncoming = self._order(i)
        behind, ahead = encounter.parties[rear], encounter.parties[front]
        speeds = [sign * motion.along for motion in self.motions]
        gap, safe = told_apart(max(0.0, self.gap[i]), self.safe[i])
        one, other = behind.moving(i, speeds[rear][i]), ahead.moving(i, speeds[front][i])
        if is_oncoming:
            speeds[front] = -speeds[front]
            gentle = None if self._wrong_way is None else 1 - self._wrong_way
            responses = [
                braking_response(
                    encounter,
                    party,
                    speeds[k],
                    danger,
                    rss,
                    rss.rss_min_braking_in_own_lane if k == gentle else None,
                )
                for k, party in enumerate(encounter.parties)
            ]
            scene = f"{one} and {other} came towards each other {gap} m apart"
            deed = "did not brake in time for oncoming traffic"
            if self._wrong_way is not None:
                wrong = encounter.parties[self._wrong_way].name.capitalize()
                notes = (*notes, f"{wrong} was not in a lane of its direction.")
        else:
            responses = [
                braking_response(encounter, behind, speeds[rear], danger, rss),
                leading_response(encounter, ahead, speeds[front], danger, rss),
            ]
            scene = f"{one} was {gap} m behind {other}"
            deed = f"did not keep a safe distance behind {ahead.name}"
            if not responses[1].is_proper:
                deed = "did not keep to the lengthwise rule"
        scene += f", where {safe} m was safe"
        return conclude(encounter, danger, "lengthwise", deed, scene, responses, *notes)

    def _sideways(self, danger: Danger) -> Verdict:
        encounter, i = self._encounter, danger.first
        signs = self._side[i], -self._side[i]
        responses = [
            sideways_response(
                encounter,
                party,
                sign * motion.d + motion.half_width,
                sign * motion.across,
                danger,
                self._rss,
                self._side_safe[i],
            )
            for party, motion, sign in zip(encounter.parties, self.motions, signs, strict=True)
        ]
        rear, front, _, is_oncoming = self._order(i)
        behind, ahead = encounter.parties[rear].moving(i), encounter.parties[front].moving(i)
        gap, safe = told_apart(self.gap[i], self.safe[i])
        place = f"{ahead} was {gap} m ahead of {behind}"
        place += " and came towards it" if is_oncoming else ""
        place += f", where {safe} m was safe"
        if self.gap[i] <= 0:
            place = f"{behind} and {ahead} were side by side"
        gap, safe = told_apart(max(0.0, self.side_gap[i]), self._side_safe[i], 2)
        side = f"fell under the safe {safe} m" if i else f"was {gap} m, where {safe} m was safe"
        scene = f"{place}, and the sideways gap {side}"
        deed = "moved sideways into each other's way"
        if keeping := [response.party.name for response in responses if response.is_proper]:
            deed = f"moved sideways into the way of {keeping[0]}"
        return conclude(encounter, danger, "sideways", deed, scene, responses)


def conclude(
    encounter: Encounter,
    danger: Danger,
    rule: Rule,
    deed: str,
    scene: str,
    responses: list[Response],
    *notes: str,
) -> Verdict:
    """Blames those whose response was improper for the `deed`. `scene` is how the danger began."""
    since = encounter.step(danger.first)
    opening = "It became dangerous at" if danger.first else "It was dangerous already at"
    ordered = sorted(responses, key=lambda response: response.is_proper)
    facts = f"{opening} {seconds(since)}: {scene}.", *notes, *(each.sentence for each in ordered)
    if failed := [response.party.state for response in responses if not response.is_proper]:
        subject = "it" if len(failed) == 1 else "they"
        return guilty(failed, rule, f"{subject} {deed}", *facts, since=since)
    if danger.first == 0:
        reason = "they were too close from the start, and neither responded improperly"
        return unclear(reason, *facts, since=since)
    return unclear("neither responded improperly", *facts, since=since)


def _common_way(encounter: Encounter) -> Way:
    """The way of whoever kept to its own best, so that the other is the one seen to drift."""
    return min(encounter.parties, key=_unsteadiness).way


def _unsteadiness(party: Party) -> tuple[bool, bool, bool, float]:
    recent = slice(max(party.now - _RECENT, 0), party.now + 1)
    stood = all(abs(state.speed) < STANDING for state in party.states[recent])
    way, motion = party.way, party.motion
    if way.path:
        wander = np.ptp(motion.d[recent])
    else:
        wander = np.ptp([way.line[row_at(way.line, s), HEADING] for s in motion.s[recent]])
    return party.state.kind == "pedestrian", stood, way.path is None, float(wander)
