"""How a planner went wrong, as codes, and those codes in words."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from evita_ros.analysis.oracles import oracle_of
from evita_ros.core.outcome import NEAR_MISS, Finding

Code: TypeAlias = Literal[
    "ignores",
    "is_late",
    "cannot_see",
    "brakes_weakly",
    "overruns",
    "brakes_for",
    "waits_for",
    "meets",
    "strays",
    "crashes",
    "does",
]

OFF_COURSE = ("off_road", "unsafe_lane_change", "junction_lane_change", "closed_lane", "no_route")
_EXAMINED = ("red_light", "stop_sign", "harsh_braking", "stuck", *OFF_COURSE)
_SUBJECTS = {
    "light": "a red or yellow light",
    "stop_sign": "a stop sign",
    "yield_sign": "a yield sign",
    "everyone": "every other road user",
    "standing": "a road user that stands",
    "crowded": "a road user while others are near",
    "closing": "a vehicle that it closes in on fast",
    "far": "a road user until it is near",
    "ahead": "a road user ahead on its way",
    "beside": "a road user beside it or merging with it",
    "crossing": "a road user whose way crosses its own",
    "entering": "a road user that comes into its way",
    "ghost": "a road user that is no longer there",
    "turn": "a turn or a bend",
    "lane_change": "a lane change",
    "straight": "a lane that it should only follow",
    "road_user": "another road user",
    "nothing": "nothing that it is shown",
}
_TITLES: dict[Code, str] = {
    "ignores": "Ignores {}",
    "is_late": "Reacts late to what it is shown",
    "cannot_see": "Drives on where its sensors miss a road user",
    "brakes_weakly": "Brakes too weakly",
    "overruns": "Heeds {}, but does not stop for it",
    "brakes_for": "Brakes harshly for {}",
    "waits_for": "Gets stuck for {}",
    "meets": "Does not keep clear of {}",
    "strays": "Strays from the middle of its lane in {}",
    "crashes": "Its planner fails: {}",
    "does": "{}",
}
_OWN_TITLES = {
    ("waits_for", "ghost"): "Brakes or waits for a road user that is no longer there",
    ("strays", "lane_change"): "Lingers between lanes, or overshoots, in a lane change",
    ("does", "red_light"): "Runs a red light",
    ("does", "stop_sign"): "Does not stop at a stop sign",
    ("does", "speeding"): "Drives too fast",
    ("does", "off_road"): "Leaves the road",
    ("does", "harsh_acceleration"): "Speeds up harshly",
    ("does", "harsh_braking"): "Brakes harshly",
    ("does", "unsafe_lane_change"): "Changes lanes unsafely",
    ("does", "junction_lane_change"): "Changes lanes in a junction",
    ("does", "closed_lane"): "Drives in a lane that is closed to it",
    ("does", "no_route"): "Has no route",
    ("does", "stuck"): "Gets stuck",
}


@dataclass(frozen=True, slots=True, order=True)
class Mechanism:
    """Findings with equal ones have one cause. `planner` is empty in logs.

    `subject` is a key of `_SUBJECTS`, a kind of road user, a kind of finding, or a planner's fault.
    """

    code: Code
    subject: str = ""
    planner: str = ""

    @property
    def id(self) -> str:
        return ":".join(filter(None, (self.code, self.subject)))

    @property
    def title(self) -> str:
        if own := _OWN_TITLES.get((self.code, self.subject)):
            return own
        if self.code == "crashes":
            return _TITLES[self.code].format(self.subject.replace("-", " "))
        if self.code == "does":
            return f"Fails the check {self.subject}"
        return _TITLES[self.code].format(self.need)

    @property
    def is_vague(self) -> bool:
        """It tells where the other was, and not what about it went wrong."""
        return self.code == "meets"

    @property
    def need(self) -> str:
        """What must be there, if that is known."""
        if self.code in ("crashes", "does") or not self.subject:
            return ""
        article = "an" if self.subject[0] in "aeiou" else "a"
        return _SUBJECTS.get(self.subject, f"{article} {self.subject.replace('_', ' ')}")


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """`evidence` says what was tried or seen, of this one finding.

    Of a vague one, `relation` says if the other was `ahead`, `beside` or `crossing`, and
    `was_ignored` that the plan did not depend on it until it was too late.
    """

    mechanism: Mechanism
    evidence: str = ""
    relation: str = ""
    was_ignored: bool = False


def by_the_finding(finding: Finding, planner: str) -> Mechanism:
    """All that the finding itself tells."""
    if finding.fault:
        return Mechanism("crashes", finding.fault, planner)
    if finding.impact or finding.kind == NEAR_MISS:
        is_ahead = set(finding.manoeuvres) <= {"straight", "standing", "obstacle", "wreck"}
        return Mechanism("meets", "ahead" if is_ahead else "entering", planner)
    if oracle_of(finding.kind).effect == "stuck" and finding.kind != "no_route":
        return Mechanism("does", "stuck", planner)
    kind = "harsh_braking" if finding.kind == "emergency_stop" else finding.kind
    return Mechanism("does", kind, planner)


def needs_examining(finding: Finding) -> bool:
    """Whether a look at its run may tell more than `by_the_finding`."""
    mechanism = by_the_finding(finding, "")
    return mechanism.code == "meets" or mechanism.subject in _EXAMINED
