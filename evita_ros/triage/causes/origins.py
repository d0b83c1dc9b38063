"""Which finding another is a consequence of, from one run's findings alone."""

import math
from collections.abc import Callable, Sequence

from evita_ros.analysis.oracles import oracle_of
from evita_ros.analysis.oracles.near_miss import LINGERING
from evita_ros.core.outcome import NEAR_MISS, WRECK, Finding
from evita_ros.triage.recurring import FATAL, STUCK

ESTOP, BRAKING, LANE_CHANGE = "emergency_stop", "harsh_braking", "unsafe_lane_change"
REACTIONS = (ESTOP, BRAKING)
_LASTING = FATAL | STUCK
_RUN_SIGNALS = ("red_light", "stop_sign")
_ACROSS = {"crossing", "oncoming", "pedestrian"}
_MEETING_WAYS = {*_ACROSS, "left_turn", "right_turn", "bicycle"}
_LEADING_TO = {
    "off_road": ("speeding", LANE_CHANGE, "junction_lane_change", "closed_lane", *REACTIONS),
    "speeding": ("harsh_acceleration",),
    "harsh_acceleration": REACTIONS,
}
_SOON, _THROUGH_A_JUNCTION = 30, 80  # steps
_AT_ONCE = 15  # steps; a run light is found only once the vehicle's centre is over the line
_NEAR = 50.0  # m


def origin_of(finding: Finding, findings: Sequence[Finding]) -> Finding:
    """The start of the chain that leads to it, which may be the finding itself."""
    chain = [finding]
    while source := _source_of(chain[-1], findings):
        if source in chain:  # of those that lead to each other, the most severe stands for all
            return min(chain[chain.index(source) :], key=_precedence)
        chain.append(source)
    return chain[-1]


def _precedence(finding: Finding) -> tuple[int, int, tuple[int, ...]]:
    return -oracle_of(finding.kind).severity, finding.step, finding.vehicles


def _source_of(finding: Finding, findings: Sequence[Finding]) -> Finding | None:
    others = [
        one
        for one in findings
        if (abs(one.step - finding.step) <= _THROUGH_A_JUNCTION or one.kind in _LASTING)
        and one != finding
    ]
    for leads_to in _RULES:
        if sources := [other for other in others if leads_to(other, finding)]:
            return min(sources, key=lambda source: abs(finding.step - source.step))
    return None


def _parties(finding: Finding) -> set[int]:
    return {*finding.vehicles, *finding.parties}


def _is_meeting(finding: Finding) -> bool:
    return finding.impact is not None or finding.kind == NEAR_MISS


def _is_near(source: Finding, finding: Finding) -> bool:
    return math.hypot(source.x - finding.x, source.y - finding.y) < _NEAR


def _left_a_wreck(source: Finding, finding: Finding) -> bool:
    wrecks = {i for i, m in zip(finding.parties, finding.manoeuvres, strict=False) if m == WRECK}
    is_crash = source.impact or source.kind == "off_road"
    in_the_way = wrecks or set(finding.parties[1:] if finding.kind in REACTIONS else ())
    return bool(is_crash and source.step < finding.step and in_the_way & set(source.vehicles))


def _blocked_the_way(source: Finding, finding: Finding) -> bool:
    is_block = source.step < finding.step and source.kind in _LASTING
    return finding.kind in STUCK and is_block and _is_near(source, finding)


def _ran_a_signal(source: Finding, finding: Finding) -> bool:
    """Then it met someone on another way. To run into a leader needs no signal."""
    met = finding.step - LINGERING * (finding.kind == NEAR_MISS)
    ways = _MEETING_WAYS if met > source.step else _ACROSS
    return (
        source.kind in _RUN_SIGNALS
        and (_is_meeting(finding) or finding.kind in REACTIONS)
        and source.vehicles[0] in _parties(finding)
        and len(_parties(finding)) > 1
        and -_AT_ONCE <= finding.step - source.step <= _THROUGH_A_JUNCTION
        and _is_near(source, finding)
        and not ways.isdisjoint(finding.manoeuvres)
    )


def _was_about_to_happen(source: Finding, finding: Finding) -> bool:
    """A swerve or a braking that a crash soon follows is a part of that crash."""
    if not (_is_meeting(source) and (finding.kind in (*REACTIONS, LANE_CHANGE, NEAR_MISS))):
        return False
    is_worse = finding.kind != NEAR_MISS or source.impact is not None
    was_rammed = source.impact and source.impact.struck == finding.vehicles[0]
    is_of_the_pair = _parties(finding) <= set(source.vehicles) and not (
        was_rammed and len(_parties(finding)) == 1 and source.pair[0] != "crossing"
    )
    return is_worse and is_of_the_pair and -_AT_ONCE <= source.step - finding.step <= _SOON


def _cut_in(source: Finding, finding: Finding) -> bool:
    return (
        source.kind == LANE_CHANGE
        and finding.kind in REACTIONS
        and source.vehicles[0] in _parties(finding)
        and abs(finding.step - source.step) <= _SOON
    )


def _declared_an_emergency(source: Finding, finding: Finding) -> bool:
    is_own = source.vehicles == finding.vehicles and abs(finding.step - source.step) <= _AT_ONCE
    return source.kind == ESTOP and finding.kind == BRAKING and is_own


def _braked_before(source: Finding, finding: Finding) -> bool:
    """The one in its way, or the vehicle itself a moment ago."""
    return (
        source.kind in REACTIONS
        and finding.kind in REACTIONS
        and source.vehicles[0] in _parties(finding)
        and 0 < finding.step - source.step <= _SOON
        and (source.kind, finding.kind, source.vehicles) != (BRAKING, ESTOP, finding.vehicles)
    )


def _led_on(source: Finding, finding: Finding) -> bool:
    is_soon = source.vehicles == finding.vehicles and 0 <= finding.step - source.step <= _SOON
    return is_soon and source.kind in _LEADING_TO.get(finding.kind, ())


_RULES: tuple[Callable[[Finding, Finding], bool], ...] = (
    _left_a_wreck,
    _blocked_the_way,
    _ran_a_signal,
    _was_about_to_happen,
    _cut_in,
    _declared_an_emergency,
    _braked_before,
    _led_on,
)
