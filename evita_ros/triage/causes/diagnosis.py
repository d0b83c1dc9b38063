"""The mechanism of one finding, from its run and from experiments on its planners."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evita_ros.analysis.excuses import MEMORY, last_chance
from evita_ros.core.geometry import box_distance, to_local, wrap_angle
from evita_ros.core.outcome import NEAR_MISS, Cause, Finding
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.results.store import StoredRun
from evita_ros.triage.causes.blindness import Decoys, ahead_of_time, overlooked_trait
from evita_ros.triage.causes.mechanism import Code, Diagnosis, Mechanism, by_the_finding
from evita_ros.triage.causes.origins import ESTOP, LANE_CHANGE, REACTIONS, origin_of
from evita_ros.triage.reasons import Reasons, Replanning, is_road_user, stated_reason
from evita_ros.triage.rss.blame import blame
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.verdict import name, seconds
from evita_ros.triage.withholding import all_green, moved, without

_MOMENT = 3  # steps to either side of the one that decided it
_USUAL_LEAD = 12  # steps before a meeting that no braking would have avoided
_APPROACH = 60  # steps before a line
_ONSET = 5  # steps by which braking precedes its finding
_BRAKING, _FIRM_BRAKING = 1.5, 4.5  # m/s²
_CROSSING = 0.6  # rad
_CRAWL = 0.5  # m/s
_NEAR_MISS_ROOM = 0.3  # m
_TELLING: tuple[Code, ...] = ("cannot_see", "ignores", "is_late", "brakes_weakly", "does")
"""Of two that met, the one whose mechanism comes first here has the bug."""


class Examiner:
    """Of one run. With no `reasons`, as of a log, it has only the planners' own decisions."""

    def __init__(self, run: StoredRun, reasons: Reasons | None) -> None:
        self._road, self._trace, self._outcome = run
        self._reasons = reasons
        self._planners = run.trace.planners
        self._decoys: dict[int, Decoys] = {}

    def diagnose(self, finding: Finding) -> Diagnosis:
        plain = Diagnosis(by_the_finding(finding, self._planner_of(finding.vehicles)))
        if not frames_between(self._trace, finding.step, finding.step):
            return plain
        if finding.impact or finding.kind in (NEAR_MISS, LANE_CHANGE):
            found = self._meeting(finding)
        elif finding.kind in REACTIONS:
            found = self._braking(finding)
        elif finding.kind in ("red_light", "stop_sign"):
            found = self._run_signal(finding)
        else:
            found = self._stuck(finding) if plain.mechanism.subject == "stuck" else None
        return found or plain

    def _planner_of(self, vehicles: Sequence[int]) -> str:
        return next((self._planners[i] for i in vehicles if i in self._planners), "")

    def _found(self, vehicle: int, code: Code, subject: str, evidence: str) -> Diagnosis:
        return Diagnosis(Mechanism(code, subject, self._planner_of([vehicle])), evidence)

    def _meeting(self, finding: Finding) -> Diagnosis | None:
        verdict = blame(self._road, self._trace, self._outcome, finding, RssSettings())
        pair = verdict.parties or finding.parties or finding.vehicles
        if len(pair) != 2:
            return None
        tested = [i for i in pair if i in self._planners]
        found = []
        for own in [i for i in tested if i in verdict.blamed] or tested:
            (other,) = set(pair) - {own}
            frames = self._together(own, other, finding.step - MEMORY, finding.step)
            room = 0.0 if finding.impact else _NEAR_MISS_ROOM
            chance = last_chance(frames, own, other, room) if frames else None
            if finding.kind == LANE_CHANGE:
                chance = None
            step = finding.step - _USUAL_LEAD if chance is None else chance
            if one := self._encounter(own, other, step, finding, could_brake=chance is not None):
                found.append(one)
        return min(found, key=_rank, default=None)

    def _together(self, own: int, other: int, first: int, last: int) -> list[Frame]:
        frames = frames_between(self._trace, first, last)
        return [frame for frame in frames if own in frame.vehicles and other in frame.everyone]

    def _encounter(
        self, own: int, other: int, step: int, finding: Finding, *, could_brake: bool = False
    ) -> Diagnosis | None:
        """`own` should have acted on `other` at `step`."""
        if ignoring := self._ignoring(own, other, step):
            return ignoring
        frames = [f for f in self._together(own, other, step, finding.step) if own in f.plans]
        if not frames or not (self._reasons or self._is_named(frames, own, other)):
            return None
        heeded = f"Vehicle {own} heeded {name(frames[0].everyone[other])} at {seconds(step)}"
        if could_brake and (weak := self._weak_braking(own, frames, heeded)):
            return weak
        return (
            self._lateness(own, step, heeded)
            or self._speeding(own, frames[0], heeded)
            or self._found(own, "misjudges", "road_user", f"{heeded}, and still came too close.")
        )

    def _is_named(self, frames: Sequence[Frame], own: int, other: int) -> bool:
        whom = frames[0].everyone[other].kind, other
        return any((d.kind, d.id) == whom for f in frames for d in f.plans[own].decisions)

    def _ignoring(self, own: int, other: int, step: int) -> Diagnosis | None:
        """None if the plan depended on the other at that moment, or if that cannot be told."""
        frames = self._together(own, other, step - _MOMENT, step + _MOMENT)
        frames = [f for f in frames if own in f.plans and f.plans[own].status != "idle"]
        if not frames:
            return None
        now = min(frames, key=lambda frame: abs(frame.step - step))
        state, its, when = now.vehicles[own], now.everyone[other], seconds(now.step)
        if now.seen is not None and all(s.id != other for f in frames for s in f.seen_by(own)):
            evidence = f"At {when}, the sensors of vehicle {own} did not show {name(its)}."
            return self._found(own, "cannot_see", "", evidence)
        if self._is_named(frames, own, other):
            return None
        relation = _relation(state, its)
        if not self._reasons:
            is_stating = any(f.plans[own].decisions for f in frames)
            evidence = f"At {when}, no decision of vehicle {own} named {name(its)}."
            return self._found(own, "ignores", relation, evidence) if is_stating else None
        tried, decoys = self._reasons.experiments(own), self._decoys_of(own, step)
        vigilance = decoys.vigilance
        first, last = frames[0].step - vigilance.delay, frames[-1].step
        if tried.heeded(without({other}), first, last):
            return None
        same = f"At {when}, vehicle {own} plans the same when {name(its)} is withheld."
        if vigilance.is_blind:
            evidence = f"{same} Nor does it react to a slow car put right ahead of it."
            return self._found(own, "ignores", "everyone", evidence)
        if trait := overlooked_trait(tried, now.seen_by(own), state, its, first, last):
            return self._found(own, "ignores", trait.subject, f"{same} {trait.evidence}")
        if its.kind != "vehicle" and decoys.overlooks(its):
            evidence = f"{same} Put right ahead of it, a car makes it react, and that does not."
            return self._found(own, "ignores", its.kind, evidence)
        if vigilance.delay and tried.heeded(
            ahead_of_time(self._trace, other, vigilance.delay), first, last
        ):
            return self._lateness(own, step, same.removesuffix("."))
        if vigilance.sight < math.inf and box_distance(state.box, its.box) > state.length:
            evidence = f"{same} Nor does it react to a slow car {vigilance.sight:.0f} m ahead."
            return self._found(own, "ignores", "far", evidence)
        return self._found(own, "ignores", relation, same)

    def _decoys_of(self, vehicle: int, step: int) -> Decoys:
        assert self._reasons
        if vehicle not in self._decoys:
            tried = self._reasons.experiments(vehicle)
            until = max(step, *tried.plans, 0)
            self._decoys[vehicle] = Decoys(tried, self._trace, vehicle, until)
        return self._decoys[vehicle]

    def _weak_braking(self, own: int, frames: Sequence[Frame], heeded: str) -> Diagnosis | None:
        rates = [-f.vehicles[own].acceleration for f in frames if f.vehicles[own].speed > 0.5]
        if sum(rate > _BRAKING for rate in rates) >= _ONSET and max(rates) < _FIRM_BRAKING:
            evidence = f"{heeded}, but braked at no more than {max(rates):.1f} m/s²."
            return self._found(own, "brakes_weakly", "", evidence)
        return None

    def _lateness(self, own: int, step: int, start: str) -> Diagnosis | None:
        if self._reasons and (delay := self._decoys_of(own, step).vigilance.delay):
            evidence = (
                f"{start}. It answers a slow car put ahead of it only after {seconds(delay)}."
            )
            return self._found(own, "is_late", "", evidence)
        return None

    def _speeding(self, own: int, now: Frame, heeded: str) -> Diagnosis | None:
        for found in self._outcome.findings:
            if found.kind == "speeding" and found.vehicles[0] == own and found.step <= now.step:
                recent = frames_between(
                    self._trace, max(found.step, now.step - _APPROACH), now.step
                )
                then = frames_between(self._trace, found.step, found.step)
                speed = max(frame.vehicles[own].speed for frame in recent)
                if then and speed >= then[0].vehicles[own].speed:
                    return self._found(own, "does", "speeding", f"{heeded}, but was too fast.")
        return None

    def _reason(self, replanning: Replanning) -> Cause | None:
        stated = stated_reason(self._trace, replanning)
        return stated or (self._reasons.of(replanning) if self._reasons else None)

    def _braking(self, finding: Finding) -> Diagnosis | None:
        own = finding.vehicles[0]
        onset = finding.step - (0 if finding.kind == ESTOP else _ONSET)
        frames = [f for f in frames_between(self._trace, onset, onset + 10) if own in f.vehicles]
        if not frames:
            return None
        party = next((frames[0].everyone.get(i) for i in finding.parties[1:]), None)
        hint = party and Cause(kind=party.kind, id=party.id, distance=None)
        reason = self._reason(Replanning(own, frames[0].step, finding.step, hint))
        began = f"Vehicle {own} began to brake at {seconds(onset)}"
        if finding.kind == ESTOP and (weak := self._weak_braking(own, frames, began)):
            return weak
        if not reason:
            if not self._reasons:
                return None
            evidence = f"{began}, and does so whichever road user, light or sign is withheld."
            return (
                self._lateness(own, onset, began)
                or self._speeding(own, frames[0], began)
                or self._found(own, "brakes_for", "nothing", evidence)
            )
        began = f"{began} for {reason.kind.replace('_', ' ')} {reason.id}"
        if is_road_user(reason) and isinstance(reason.id, int):
            return self._braking_for(replace(finding, parties=(own, reason.id)), onset, began)
        subject = reason.kind if reason.kind != "crosswalk" else "road_user"
        return self._speeding(own, frames[0], began) or self._found(
            own, "brakes_for", subject, f"{began}."
        )

    def _braking_for(self, finding: Finding, onset: int, began: str) -> Diagnosis | None:
        own, other = finding.parties
        earlier = [f for f in self._outcome.findings if f.vehicles != finding.vehicles]
        if (origin := origin_of(finding, earlier)) != finding and origin.step < finding.step:
            return self.diagnose(origin)
        verdict = blame(self._road, self._trace, self._outcome, finding, RssSettings())
        found = [self._ignoring(own, other, onset - 2 * _MOMENT)]
        if verdict.blamed == (other,) and other in self._planners:
            found.insert(0, self._ignoring(other, own, onset))
        if telling := [one for one in found if one]:
            return min(telling, key=_rank)
        now = frames_between(self._trace, onset, finding.step)[0]
        return (
            self._lateness(own, onset, began)
            or self._speeding(own, now, began)
            or self._found(own, "brakes_for", "road_user", f"{began}.")
        )

    def _run_signal(self, finding: Finding) -> Diagnosis | None:
        own, first = finding.vehicles[0], finding.step - _APPROACH
        kind = "light" if finding.kind == "red_light" else "stop_sign"
        frames = [f for f in frames_between(self._trace, first, finding.step) if own in f.plans]
        stated = [d for frame in frames for d in frame.plans[own].decisions]
        if not any(decision.kind == kind for decision in stated):
            tried = self._reasons.experiments(own) if self._reasons else None
            if tried and kind == "light":
                evidence = f"Vehicle {own} plans the same when every light is shown as green."
                is_heeded = bool(tried.heeded(all_green, first, finding.step))
            elif tried and not tried.has_own_map:
                evidence = f"Vehicle {own} plans the same on a map with no stop signs."
                is_heeded = bool(moved(*tried.without_signs("stop_sign", first, finding.step)))
            elif stated:
                evidence, is_heeded = f"No decision of vehicle {own} named it.", False
            else:
                return None
            if not is_heeded:
                return self._found(own, "ignores", kind, evidence)
        heeded = f"Vehicle {own} heeded the {kind.replace('_', ' ')}"
        return (
            (self._weak_braking(own, frames, heeded) if kind == "light" else None)
            or self._speeding(own, frames[-1], heeded)
            or self._found(own, "misjudges", kind, f"{heeded}, but went on.")
        )

    def _stuck(self, finding: Finding) -> Diagnosis | None:
        own = finding.vehicles[0]
        frames = frames_between(self._trace, finding.step - 1, finding.step)
        plan = frames[0].plans.get(own)
        holds = [d for d in (plan.decisions if plan else ()) if d.action in ("stop", "yield")]
        hint = Cause(kind=holds[0].kind, id=holds[0].id, distance=None) if holds else None
        first = finding.step - round(2.0 / STEP)
        reason = hint or (
            self._reasons.of(Replanning(own, first, finding.step)) if self._reasons else None
        )
        if reason:
            subject = "road_user" if is_road_user(reason) else reason.kind
            evidence = f"Vehicle {own} waits for {reason.kind.replace('_', ' ')} {reason.id}."
            return self._found(own, "waits_for", subject, evidence)
        if not self._reasons:
            return None
        evidence = f"Vehicle {own} plans the same whichever road user, light or sign is withheld."
        return self._found(own, "waits_for", "nothing", evidence)


def _rank(diagnosis: Diagnosis) -> tuple[int, bool]:
    code, subject = diagnosis.mechanism.code, diagnosis.mechanism.subject
    is_vague = subject in ("ahead", "beside", "crossing")
    return _TELLING.index(code) if code in _TELLING else len(_TELLING), is_vague


def _relation(own: VehicleState, other: VehicleState) -> str:
    """Sideways is measured from the chord between their headings, which allows for a bend."""
    turn = wrap_angle(other.heading - own.heading)
    if abs(turn) > _CROSSING and abs(other.speed) > _CRAWL:
        return "crossing"
    chord = own.heading + (turn / 2 if abs(turn) <= _CROSSING else 0.0)
    ahead, left = to_local(other.x - own.x, other.y - own.y, chord)
    if ahead > 0 and abs(left) < (own.width + other.width) / 2:
        return "ahead"
    return "crossing" if abs(turn) > _CROSSING else "beside"
