"""Which rule judges a finding, and between whom."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from evita_ros.analysis.oracles import oracle_of
from evita_ros.core.geometry import box_distance, to_local
from evita_ros.core.heights import on_level_of
from evita_ros.core.outcome import NEAR_MISS, Finding, Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import STANDING, VehicleState
from evita_ros.triage.rss.crossing import Crossing
from evita_ros.triage.rss.crosswalk import crosswalk_verdict, stepped_on
from evita_ros.triage.rss.encounter import encounter_of, frames_between, state_in
from evita_ros.triage.rss.same_road import SameRoad
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.rss.stretches import shared_stretches
from evita_ros.triage.rss.verdict import Verdict, listed, name, seconds, unclear
from evita_ros.triage.rss.wrecks import wreck_verdict

_RECENT = 50  # steps
_REACH = 100.0  # m
_MOST_SUSPECTS = 5


def blame(
    road: RoadMap | None,
    trace: Trace,
    outcome: Outcome,
    finding: Finding,
    rss: RssSettings,
    braked_for: Callable[[int, int], object] = lambda *_: None,
) -> Verdict:
    """If it is known for whom a vehicle braked at a step, nobody else has forced that braking."""
    frames = frames_between(trace, finding.step, finding.step)
    states = [state_in(frame, user) for frame in frames[:1] for user in finding.vehicles]
    seen = [state for state in states if state]
    oracle = oracle_of(finding.kind)
    if oracle.blame == "own" and finding.vehicles:
        return _own(finding, oracle.deed)
    if not seen or len(seen) < len(finding.vehicles):
        return unclear(f"the trace does not show who was there at {seconds(finding.step)}")
    if oracle.blame == "nobody":
        return _deadlock(seen)

    is_meeting = finding.kind in ("collision", NEAR_MISS)

    def judge(other: int) -> Verdict | None:
        pair = seen[0].id, other
        verdict = _between(road, trace, outcome, pair, finding, rss)
        if rss.rss_slack and (not verdict or (is_meeting and not verdict.blamed)):
            # Two that meet all the same lacked just the slack. And braking within it has a reason.
            strictly = rss.model_copy(update={"rss_slack": 0.0})
            strict = _between(road, trace, outcome, pair, finding, strictly)
            if strict and (is_meeting if strict.blamed else not verdict):
                verdict = strict
        return verdict and replace(verdict, parties=pair)

    if oracle.blame == "forceable":
        is_braking = finding.kind != "unsafe_lane_change"
        heeded = braked_for(seen[0].id, finding.step) if is_braking else None
        suspects = _suspects(road, frames[0], seen[0], finding, heeded)
        return _forced(finding, seen[0], ((other, judge(other.id)) for other in suspects))
    verdict = judge(seen[1].id) if len(seen) > 1 else None
    if finding.kind == NEAR_MISS:
        return verdict or unclear("they kept the distances that RSS asks for")
    if is_meeting:
        return verdict or unclear("the trace does not show how they came together")
    if verdict and verdict.blamed:
        return verdict
    return _own(finding, f"the check {finding.kind} names it as the one at fault")


def _between(
    road: RoadMap | None,
    trace: Trace,
    outcome: Outcome,
    pair: tuple[int, int],
    finding: Finding,
    rss: RssSettings,
) -> Verdict | None:
    """None if the two were in no danger."""
    collisions = [
        each for each in (*outcome.findings, *outcome.excused, finding) if each.kind == "collision"
    ]
    theirs = [each for each in collisions if set(each.vehicles) & set(pair)]
    end = min((each.step for each in theirs if each.step >= finding.step), default=None)
    encounter = encounter_of(road, trace, pair, finding.step, end)
    if encounter is None:
        return None
    encounter = replace(
        encounter, is_collision=finding.kind == "collision", findings=outcome.findings
    )
    for one, other in (encounter.parties, encounter.parties[::-1]):
        crash = min((each.step for each in theirs if other.state.id in each.vehicles), default=None)
        if crash is not None and crash < finding.step and abs(other.state.speed) < STANDING:
            return wreck_verdict(encounter, one, other, crash, rss)
    for one, other in (encounter.parties, encounter.parties[::-1]):
        if (first := stepped_on(encounter, other)) is not None:
            return crosswalk_verdict(encounter, one, other, first, rss)
    are_driving = all(
        party.state.kind not in ("pedestrian", "obstacle") for party in encounter.parties
    )
    if are_driving and (stretches := shared_stretches(encounter, rss)):
        return Crossing(encounter, stretches, rss).verdict()
    return SameRoad(encounter, rss).verdict()


def _suspects(
    road: RoadMap | None, frame: Frame, own: VehicleState, finding: Finding, heeded: object
) -> list[VehicleState]:
    """Those who may have forced it, the likeliest first. Nobody brakes for what is behind."""

    def may_have(other: VehicleState) -> bool:
        ahead, left = to_local(other.x - own.x, other.y - own.y, own.heading)
        is_in_view = finding.kind == "unsafe_lane_change" or ahead > -own.length
        is_near = is_in_view and math.hypot(ahead, left) < _REACH
        return other.id != own.id and is_near and heeded in (None, other.id)

    def rank(other: VehicleState) -> tuple[bool, float]:
        return other.id not in finding.parties, math.hypot(other.x - own.x, other.y - own.y)

    around = on_level_of(road, own, frame.everyone.values())
    return sorted(filter(may_have, around), key=rank)[:_MOST_SUSPECTS]


def _forced(
    finding: Finding, own: VehicleState, verdicts: Iterator[tuple[VehicleState, Verdict | None]]
) -> Verdict:
    """Another's failure comes first, then the vehicle's own, then a danger that nobody caused."""
    what, failures, dangers = finding.kind.replace("_", " "), [], []
    for other, verdict in verdicts:
        if verdict is None:
            continue
        is_behind = to_local(other.x - own.x, other.y - own.y, own.heading)[0] < 0
        if verdict.rule == "lengthwise" and is_behind and other.id in verdict.blamed:
            continue  # a tailgater forces nothing
        if verdict.blamed == (other.id,):
            first, *facts = verdict.sentences
            first = f"{first.removesuffix('.')}, which forced the {what}."
            return replace(verdict, sentences=(first, *facts))
        if own.id in verdict.blamed:
            failures.append(verdict)
        elif not is_behind and (verdict.dangerous_step or 0) <= finding.step:
            dangers.append(verdict)
    if failures:
        return failures[0]
    if dangers and finding.kind != "unsafe_lane_change":
        last = f"The {what} was a response to that danger."
        return replace(dangers[0], sentences=(*dangers[0].sentences, last))
    return _own(finding, f"no other road user's failure forced its {what}")


def _own(finding: Finding, deed: str) -> Verdict:
    vehicle = finding.vehicles[0]
    sentence = f"Vehicle {vehicle} is responsible: {deed}."
    return Verdict(sentences=(sentence,), blamed=(vehicle,), rule="own")


def earlier_violations(outcome: Outcome, finding: Finding, verdict: Verdict) -> Iterator[str]:
    """RSS does not ask about these, but whoever reads of a collision will."""
    for found in outcome.findings if finding.impact else ():
        is_recent = 0 <= finding.step - found.step <= _RECENT and found not in verdict.cited
        oracle = oracle_of(found.kind)
        if oracle.effect == "violation" and is_recent and found.vehicles[0] in finding.vehicles:
            deed = oracle.deed.removeprefix("it ")
            yield f"At {seconds(found.step)}, vehicle {found.vehicles[0]} {deed}."


def _deadlock(states: list[VehicleState]) -> Verdict:
    gaps = [box_distance(a.box, b.box) for a in states for b in states if a.id < b.id]
    who = listed(map(name, states)).capitalize()
    facts = [f"{who} stood, the nearest {min(gaps):.1f} m apart."] if gaps else []
    return unclear("RSS never obliges a vehicle to move, so it blames nobody for waiting", *facts)
