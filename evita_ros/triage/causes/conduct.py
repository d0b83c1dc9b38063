"""What one vehicle did wrong in a run, if anything can be shown."""

from collections.abc import Iterator, Mapping, Sequence

from evita_ros.core.geometry import box_distance, to_local, wrap_angle
from evita_ros.core.outcome import Cause
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import VehicleState
from evita_ros.results.store import StoredRun
from evita_ros.triage.causes.blindness import Decoys, Vigilance, overlooked_trait
from evita_ros.triage.causes.mechanism import Code, Diagnosis, Mechanism
from evita_ros.triage.causes.straying import straying
from evita_ros.triage.reasons import Reasons, is_road_user
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.rss.verdict import name, seconds
from evita_ros.triage.withholding import all_green, goes_further, without

_MOMENT = 3  # steps to either side of one that is looked at
_EARLIER = (0, 10, 20)  # steps before the one that decided it
_MEMORY = 2  # steps
_APPROACH = 60  # steps before a line
_BRAKING, _FIRM_BRAKING = 1.5, 4.5  # m/s²
_LEAST_BRAKING, _NEARLY = 5, 0.85  # steps at this share of its hardest
_HEADWAY = 3.0  # s; one who is further off need not be seen yet
_PUT = {"crossing": "across its lane, right ahead", "beside": "right beside it, and drifting in"}
_CRAWL = 0.5  # m/s
_CROSSING, _BEND = 0.6, 1.2  # rad between two headings


class Conduct:
    """With no `reasons`, as of a log, only the planner's own decisions tell what it heeded."""

    def __init__(
        self,
        run: StoredRun,
        reasons: Reasons | None,
        vigilance: Mapping[str, Vigilance],
        vehicle: int,
    ) -> None:
        self._road, self._trace, self._outcome = run
        self._id = vehicle
        self._reasons, self._planner = reasons, run.trace.planners.get(vehicle, "")
        self._vigilance = vigilance.get(self._planner, Vigilance())

    def found(self, code: Code, subject: str, evidence: str) -> Diagnosis:
        return Diagnosis(Mechanism(code, subject, self._planner), evidence)

    def meeting(self, other: int, step: int, evidence: str, *, ignored: bool = False) -> Diagnosis:
        """For when nothing tells more than where the other came from."""
        middles = (frames[len(frames) // 2] for frames in self._moments(other, step))
        had = {_relation(now.vehicles[self._id], now.everyone[other]) for now in middles}
        had = {"beside" if one == "behind" else one for one in had}  # it cut in, or was overtaken
        relation = next((one for one in ("crossing", "beside") if one in had), "ahead")
        subject = "ahead" if relation == "ahead" else "entering"
        return Diagnosis(Mechanism("meets", subject, self._planner), evidence, relation, ignored)

    def frames(self, first: int, last: int, other: int | None = None) -> list[Frame]:
        """Those in which it drove, and the `other` was there."""
        return [
            frame
            for frame in frames_between(self._trace, first, last)
            if self._id in frame.vehicles
            and (self._id not in frame.plans or frame.plans[self._id].status != "idle")
            and (other is None or other in frame.everyone)
        ]

    def toward(self, other: int, step: int) -> Diagnosis | None:
        """It should have acted on `other` at `step`. None if it heeded it, or nothing can tell."""
        ignorings, heeded_at = [], None
        for frames in self._moments(other, step):
            found = self._ignoring(frames, other)
            if found and not found.mechanism.is_vague:
                return found
            if found:
                ignorings.append(found)
            elif ignorings:
                heeded_at = heeded_at or frames[len(frames) // 2].step
        if not ignorings:
            return None
        evidence, heeded_at = ignorings[0].evidence, self._last_named(other, step) or heeded_at
        if heeded_at is not None:
            evidence += f" It did heed it at about {seconds(heeded_at)}."
        return self.lateness(evidence) or self.meeting(
            other, step, evidence, ignored=heeded_at is None
        )

    def _named(self, frames: Sequence[Frame]) -> set[tuple[str, int | str]]:
        """The kind and id of each element that its decisions name."""
        plans = (frame.plans[self._id] for frame in frames if self._id in frame.plans)
        return {(decision.kind, decision.id) for plan in plans for decision in plan.decisions}

    def _last_named(self, other: int, step: int) -> int | None:
        """By a decision, which may fall between the moments that are looked at."""
        for frame in reversed(self.frames(step - _EARLIER[-1] - _MOMENT, step - _MOMENT, other)):
            if (frame.everyone[other].kind, other) in self._named([frame]):
                return frame.step
        return None

    def _moments(self, other: int, step: int) -> Iterator[list[Frame]]:
        """The latest first."""
        moments = (self.frames(step - k - _MOMENT, step - k + _MOMENT, other) for k in _EARLIER)
        return filter(None, moments)

    def _ignoring(self, frames: Sequence[Frame], other: int) -> Diagnosis | None:
        own, now = self._id, frames[len(frames) // 2]
        state, its, when = now.vehicles[own], now.everyone[other], seconds(now.step)
        if now.seen is not None and all(s.id != other for f in frames for s in f.seen_by(own)):
            reach = _HEADWAY * (state.speed + its.speed) + state.length
            if box_distance(state.box, its.box) > reach:
                return None
            evidence = f"At {when}, the sensors of vehicle {own} did not show {name(its)}."
            return self.found("cannot_see", "", evidence)
        stated = self._named(frames)
        if (its.kind, other) in stated:
            return None
        if not self._reasons:
            evidence = f"At {when}, no decision of vehicle {own} named {name(its)}."
            return self.found("meets", "", evidence) if stated else None
        tried, vigilance = self._reasons.experiments(own), self._vigilance
        first, last = frames[0].step - vigilance.delay, frames[-1].step
        if tried.heeded(without({other}), first, last):
            return None
        same = f"At {when}, vehicle {own} plans the same when {name(its)} is withheld."
        if vigilance.is_blind:
            evidence = f"{same} Nor does it react to a slow car put right ahead of it."
            return self.found("ignores", "everyone", evidence)
        is_late, decoys = bool(vigilance.delay), Decoys(tried, self._trace, own)
        trait = overlooked_trait(tried, now, own, other, first, last, is_late=is_late)
        # One that waits beside its way is rightly ignored, and is a danger only once it rolls.
        if trait and not (trait.subject == "standing" and decoys.answers_standing()):
            return self.found("ignores", trait.subject, f"{same} {trait.evidence}")
        if its.kind != "vehicle" and decoys.overlooks(its):
            evidence = f"{same} Put right ahead of it, a car makes it react, and that does not."
            return self.found("ignores", its.kind, evidence)
        if vigilance.sight and box_distance(state.box, its.box) > state.length:
            evidence = f"{same} Nor does it react to a slow car {vigilance.sight:.0f} m ahead."
            return self.found("ignores", "far", evidence)
        if (way := _relation(state, its)) in vigilance.blind_to:
            evidence = f"{same} Nor does it react to a car put {_PUT[way]}."
            return self.found("ignores", way, evidence)
        return self.found("meets", "", same)

    def lateness(self, before: str) -> Diagnosis | None:
        if delay := self._vigilance.delay:
            evidence = f"{before} It answers a slow car put ahead of it after {seconds(delay)}."
            return self.found("is_late", "", evidence)
        return None

    def weak_braking(self, first: int, last: int, before: str) -> Diagnosis | None:
        """Whether it kept to its limit, which no vehicle of its planner passed in this run."""
        states = (frame.vehicles[self._id] for frame in self.frames(first, last))
        rates = [-state.acceleration for state in states if state.speed > _CRAWL]
        fleet = [i for i, planner in self._trace.planners.items() if planner == self._planner]
        limit = max(-s.acceleration for i in fleet for s in self._trace.states_of(i))
        at_limit = sum(rate > _NEARLY * limit for rate in rates)
        if _BRAKING < limit < _FIRM_BRAKING and at_limit >= _LEAST_BRAKING:
            evidence = f"{before} It never braked at more than {limit:.1f} m/s²."
            return self.found("brakes_weakly", "", evidence)
        return None

    def speeding(self, step: int, before: str) -> Diagnosis | None:
        """Whether it has just been as fast as when it was found to speed."""
        for found in self._outcome.findings:
            if found.kind == "speeding" and found.vehicles[0] == self._id and found.step <= step:
                then = self.frames(found.step, found.step)
                recent = self.frames(max(found.step, step - _APPROACH), step)
                fastest = max((frame.vehicles[self._id].speed for frame in recent), default=0.0)
                if then and fastest >= then[0].vehicles[self._id].speed:
                    return self.found("does", "speeding", f"{before} It was too fast.")
        return None

    def straying(self, step: int, least_steps: int = 0) -> Diagnosis | None:
        states = [frame.vehicles[self._id] for frame in self.frames(0, step)]
        route = self._trace.routes.get(self._id, ())
        found = straying(self._road, route, states) if self._road else None
        if not found or found.steps < least_steps:
            return None
        began = seconds(step - found.steps)
        evidence = f"At {began}, vehicle {self._id} left the middle of its lane for good."
        return self.found("strays", found.during, evidence)

    def ghost(self, reason: Cause, step: int) -> Diagnosis | None:
        """Whether a decision names a road user that it has not been shown for a while."""
        frames, own = self.frames(step - _MEMORY, step), self._id
        if not (frames and is_road_user(reason) and frames[0].seen is not None):
            return None
        is_shown = any(s.id == reason.id for frame in frames for s in frame.seen_by(own))
        if is_shown or (reason.kind, reason.id) not in self._named(frames[-1:]):
            return None
        whom = f"{reason.kind} {reason.id}"
        evidence = f"At {seconds(step)}, vehicle {own} names {whom}, which it is not shown."
        return self.found("waits_for", "ghost", evidence)

    def at_signal(self, kind: str, step: int) -> Diagnosis | None:
        """It ran a `light` or a `stop_sign` at `step`."""
        own, first = self._id, step - _APPROACH
        stated = {named for named, _ in self._named(self.frames(first, step))}
        if kind not in stated:
            tried = self._reasons.experiments(own) if self._reasons else None
            if tried and kind == "light":
                evidence = f"Vehicle {own} plans no faster when every light is shown as green."
                is_heeded = goes_further(*tried.shown(all_green, first, step))
            elif tried and not tried.has_own_map:
                evidence = f"Vehicle {own} plans no faster on a map with no stop signs."
                is_heeded = goes_further(*tried.without_signs("stop_sign", first, step))
            elif stated:
                evidence, is_heeded = f"No decision of vehicle {own} named it.", False
            else:
                return None
            if not is_heeded:
                return self.found("ignores", kind, evidence)
        heeded = f"The plan of vehicle {own} depended on the {kind.replace('_', ' ')}."
        return (
            (self.weak_braking(first, step, heeded) if kind == "light" else None)
            or self.speeding(step, heeded)
            or self.found("overruns", kind, heeded)
        )


def _relation(own: VehicleState, other: VehicleState) -> str:
    """Sideways is measured from the chord between their headings, which allows for a bend."""
    turn = wrap_angle(other.heading - own.heading)
    is_moving_across = abs(other.speed) > _CRAWL and abs(turn) > _BEND
    chord = own.heading + (turn / 2 if abs(turn) <= _BEND else 0.0)
    ahead, left = to_local(other.x - own.x, other.y - own.y, chord)
    if abs(left) < (own.width + other.width) / 2 and not is_moving_across:
        return "ahead" if ahead > 0 else "behind"
    return "crossing" if abs(turn) > _CROSSING else "beside"
