"""The mechanism of one finding: whose conduct is to be looked at, toward what, and when."""

import functools
from collections.abc import Mapping
from dataclasses import replace

from evita_ros.analysis.excuses import MEMORY, last_chance
from evita_ros.core.geometry import to_local
from evita_ros.core.outcome import NEAR_MISS, Cause, Finding
from evita_ros.results.store import StoredRun
from evita_ros.triage.causes.blindness import Vigilance
from evita_ros.triage.causes.conduct import Conduct
from evita_ros.triage.causes.mechanism import OFF_COURSE, Diagnosis, by_the_finding
from evita_ros.triage.causes.origins import ESTOP, LANE_CHANGE, REACTIONS, origin_of
from evita_ros.triage.reasons import Reasons, Replanning, is_road_user, stated_reason
from evita_ros.triage.rss.blame import blame
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.verdict import Verdict, name, seconds

_USUAL_LEAD = 12  # steps before a meeting that no braking would have avoided
_ONSET = 5  # steps by which harsh braking precedes its finding
_BEFORE_BRAKING = 6  # steps
_EMERGENCY = 10  # steps in which an emergency stop must bite
_LANE_CHANGE = 45  # steps at most
_STOOD = 20  # steps
_HEADWAY = 3.0  # s
_NEAR_MISS_ROOM = 0.3  # m
_SIGNALS = {"red_light": "light", "stop_sign": "stop_sign"}
_WITHHELD = "whichever road user, light or sign is withheld"


class Examiner:
    """Of one run. With no `reasons`, as of a log, it has only the planners' own decisions."""

    def __init__(
        self, run: StoredRun, reasons: Reasons | None, vigilance: Mapping[str, Vigilance]
    ) -> None:
        self._run, self._reasons, self._planners = run, reasons, run.trace.planners
        self._conduct = functools.cache(functools.partial(Conduct, run, reasons, vigilance))

    def diagnose(self, finding: Finding) -> Diagnosis:
        planner = next((self._planners[i] for i in finding.vehicles if i in self._planners), "")
        plain, found = by_the_finding(finding, planner), None
        if not frames_between(self._run.trace, finding.step, finding.step):
            return Diagnosis(plain)
        if finding.impact or finding.kind == NEAR_MISS:
            found = self._meeting(finding)
        elif finding.kind in OFF_COURSE:
            found = self._off_course(finding)
        elif finding.kind in REACTIONS:
            found = self._braking(finding)
        elif finding.kind in _SIGNALS:
            conduct = self._conduct(finding.vehicles[0])
            found = conduct.at_signal(_SIGNALS[finding.kind], finding.step)
        elif plain.subject == "stuck":
            found = self._stuck(finding)
        return found or Diagnosis(plain)

    def _blame(self, finding: Finding) -> Verdict:
        return blame(*self._run, finding, RssSettings())

    def _meeting(self, finding: Finding) -> Diagnosis | None:
        """Blame says who broke a rule of the road. But the other may be the one with the bug."""
        verdict = self._blame(finding)
        pair = verdict.parties or self._with_follower(finding)
        if len(pair) != 2:
            return None
        vague = []
        for own in sorted(set(pair) & self._planners.keys(), key=lambda i: i not in verdict.blamed):
            (other,) = set(pair) - {own}
            if found := self._encounter(own, other, finding, is_blamed=own in verdict.blamed):
                if not found.mechanism.is_vague:
                    return found
                vague.append(found)
        return vague[0] if vague else None

    def _off_course(self, finding: Finding) -> Diagnosis | None:
        """Any lane change leaves the middle of a lane. One that is soon unsafe cut someone off."""
        conduct = self._conduct(finding.vehicles[0])
        if finding.kind == LANE_CHANGE and not conduct.straying(finding.step, _LANE_CHANGE):
            return self._meeting(finding)
        return conduct.straying(finding.step)

    def _with_follower(self, finding: Finding) -> tuple[int, ...]:
        """A lane change is unsafe for the one that comes up soonest from behind."""
        if len(finding.vehicles) > 1:
            return finding.vehicles
        frame = frames_between(self._run.trace, finding.step, finding.step)[0]
        own, headways = frame.everyone[finding.vehicles[0]], []
        for other in frame.everyone.values():
            ahead, left = to_local(other.x - own.x, other.y - own.y, own.heading)
            if -_HEADWAY * other.speed - own.length < ahead < 0 and abs(left) < 2 * own.width:
                headways.append((-ahead / max(other.speed, 1.0), other.id))
        return own.id, *(i for _, i in sorted(headways)[:1])

    def _encounter(
        self, own: int, other: int, finding: Finding, *, is_blamed: bool
    ) -> Diagnosis | None:
        conduct = self._conduct(own)
        if not (frames := conduct.frames(finding.step - MEMORY, finding.step, other)):
            return None
        room = 0.0 if finding.impact else _NEAR_MISS_ROOM
        chance = None if finding.kind == LANE_CHANGE else last_chance(frames, own, other, room)
        step = max(finding.step - _USUAL_LEAD, frames[0].step) if chance is None else chance
        ignoring = conduct.toward(other, step)
        if ignoring and not ignoring.mechanism.is_vague:
            return ignoring
        whom = name(frames[-1].everyone[other])
        could = "could still have braked for" if chance is not None else "was about to meet"
        told = f"At {seconds(step)}, vehicle {own} {could} {whom}."
        is_weak = chance is not None and conduct.weak_braking(step, finding.step, told)
        return (
            conduct.lateness(told)
            or is_weak
            or ignoring
            or (conduct.speeding(step, told) if is_blamed else None)
            or conduct.meeting(other, step, told)
        )

    def _braking(self, finding: Finding) -> Diagnosis | None:
        own, conduct = finding.vehicles[0], self._conduct(finding.vehicles[0])
        onset = finding.step - (0 if finding.kind == ESTOP else _ONSET)
        if not (frames := conduct.frames(onset, finding.step)):
            return None
        party = next((frames[0].everyone.get(i) for i in finding.parties[1:]), None)
        hint = Cause(kind=party.kind, id=party.id, distance=None) if party else None
        replanning = Replanning(own, frames[0].step, finding.step, hint)
        reason = stated_reason(self._run.trace, replanning) or self._tested(replanning)
        if not (reason or self._reasons):
            return None
        why = f"for {_named(reason)}" if reason else _WITHHELD
        told = f"At {seconds(onset)}, vehicle {own} brakes {why}."
        if not (reason and is_road_user(reason) and isinstance(reason.id, int)):
            return (
                (None if reason else conduct.lateness(told))
                or (finding.kind == ESTOP and conduct.weak_braking(onset, onset + _EMERGENCY, told))
                or conduct.speeding(onset, told)
                or conduct.found("brakes_for", _subject(reason), told)
            )
        if ghost := conduct.ghost(reason, finding.step):
            return ghost
        ignoring = self._surprise(replace(finding, parties=(own, reason.id)), onset)
        if ignoring and not ignoring.mechanism.is_vague:
            return ignoring
        return (
            conduct.lateness(told)
            or (finding.kind == ESTOP and conduct.weak_braking(onset, onset + _EMERGENCY, told))
            or ignoring
            or conduct.speeding(onset, told)
            or conduct.meeting(reason.id, onset, told)
        )

    def _surprise(self, finding: Finding, onset: int) -> Diagnosis | None:
        """The other came in its way without heeding it, or it had not heeded the other."""
        own, other = finding.parties
        earlier = [
            one
            for one in self._run.outcome.findings
            if one.vehicles != finding.vehicles and one.step < finding.step
        ]
        if (origin := origin_of(finding, earlier)) != finding:
            return self.diagnose(origin)
        is_forced = other in self._planners and self._blame(finding).blamed == (other,)
        forcing = self._conduct(other).toward(own, onset) if is_forced else None
        if forcing and not forcing.mechanism.is_vague:
            return forcing
        late = self._conduct(own).toward(other, onset - _BEFORE_BRAKING)
        return late if late and not (late.mechanism.is_vague and forcing) else forcing

    def _tested(self, replanning: Replanning) -> Cause | None:
        return self._reasons.of(replanning) if self._reasons else None

    def _stuck(self, finding: Finding) -> Diagnosis | None:
        own, conduct = finding.vehicles[0], self._conduct(finding.vehicles[0])
        plans = [
            f.plans[own] for f in conduct.frames(finding.step - 1, finding.step) if own in f.plans
        ]
        holds = (d for plan in plans for d in plan.decisions if d.action in ("stop", "yield"))
        stated = (Cause(kind=d.kind, id=d.id, distance=None) for d in holds if d.kind != "route")
        first = max(finding.step - _STOOD, 1)
        reason = next(stated, None) or self._tested(Replanning(own, first, finding.step))
        if not (reason or self._reasons):
            return None
        if reason and (ghost := conduct.ghost(reason, finding.step)):
            return ghost
        why = f"waits for {_named(reason)}" if reason else f"plans the same {_WITHHELD}"
        return conduct.found("waits_for", _subject(reason), f"Vehicle {own} {why}.")


def _named(reason: Cause) -> str:
    return f"{reason.kind.replace('_', ' ')} {reason.id}"


def _subject(reason: Cause | None) -> str:
    if reason is None:
        return "nothing"
    return "road_user" if is_road_user(reason) else reason.kind
