"""What the analysis makes of a trace.

These fields are also the keys of `--json` and of stored results, so none may be renamed.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evita_ros.core.faults import fault_in, fault_with_folders
from evita_ros.core.needs import Lacks
from evita_ros.core.trace import Drive

MAP_SIZE = 11
CENTRE = MAP_SIZE // 2
DIRECTIONS = {
    "BL": (-1, 1),
    "L": (0, 1),
    "FL": (1, 1),
    "B": (-1, 0),
    "F": (1, 0),
    "BR": (-1, -1),
    "R": (0, -1),
    "FR": (1, -1),
}
"""The signs of a displacement forwards and leftwards, in the order of the paper's vector."""
_NAMES = {signs: name for name, signs in DIRECTIONS.items()}
PLANNER_FAILURE = "planner_failure"
NEAR_MISS = "near_miss"
WRECK = "wreck"
"""The manoeuvre of one that has already collided."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    """The scenario element that explains a replanning (C2), and how far away it was, if known."""

    kind: str  # an ElementKind, or one that only the planner which sent it knows
    id: int | str
    distance: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Interaction:
    """A vehicle changed its plan by `change` metres (C1), moving its end `forward` and `left`.

    `cell` holds the bins of these two in the interaction map, each from 0 to 10.
    """

    vehicle: int
    step: int
    cause: Cause
    change: float
    forward: float
    left: float
    cell: tuple[int, int]

    @property
    def direction(self) -> str | None:
        """One of `DIRECTIONS`; None in the centre cell."""
        forward, left = ((bin_ > CENTRE) - (bin_ < CENTRE) for bin_ in self.cell)
        return _NAMES.get((forward, left))


@dataclass(frozen=True, slots=True, kw_only=True)
class Impact:
    """A collision's point of impact on the struck vehicle, relative speed and relative angle."""

    struck: int
    point: str
    speed: float
    angle: float
    speed_bin: int
    angle_bin: int

    @property
    def collision_class(self) -> tuple[str, int, int]:
        """The paper's (POI, RIV, RIA)."""
        return self.point, self.speed_bin, self.angle_bin


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A failure at (x, y), on or nearest to `lane` if there is a map.

    `lane_name` is that lane's id in a map that is not CommonRoad. `detail` is for people.
    `parties` are the `vehicles`, and then whoever made a lone one brake. Each has a manoeuvre.
    """

    kind: str
    step: int
    vehicles: tuple[int, ...]
    x: float
    y: float
    lane: int | None
    lane_name: str | None = None
    place: str = ""
    parties: tuple[int, ...] = ()
    manoeuvres: tuple[str, ...] = ()
    detail: str = ""
    impact: Impact | None = None

    @property
    def is_later_impact(self) -> bool:
        return self.impact is not None and WRECK in self.manoeuvres

    @property
    def pair(self) -> tuple[str, ...]:
        """The manoeuvres that matter, in an order that does not depend on the ids."""
        if self.is_later_impact:
            return (WRECK,)
        is_mutual = self.impact or self.kind == NEAR_MISS
        return tuple(sorted(self.manoeuvres)) if is_mutual else self.manoeuvres[:2]

    @property
    def fault(self) -> str:
        """How a planner failed, without the numbers, values, folders and lines that vary."""
        return fault_in(self.detail) if self.kind == PLANNER_FAILURE else ""

    @property
    def signature_with_folders(self) -> str:
        """As release 0.1.0 made it, and as baselines from then have it."""
        return f"{self.kind}:{fault_with_folders(self.detail)}" if self.fault else self.signature

    @property
    def signature(self) -> str:
        """Equal for findings that are likely to have one cause. Users keep it in baselines."""
        if self.fault:
            return f"{self.kind}:{self.fault}"
        place = f"@{self.place}" if self.place else ""
        return f"{self.kind}{place}:{'+'.join(self.pair)}"


@dataclass(frozen=True, slots=True)
class Ride:
    """How a vehicle drove, where no oracle objects. What it had no occasion for is None.

    Attributes:
        acceleration: The greatest in any direction, as a mean over 0.5 s, m/s².
        jerk: The root mean square of that mean's change, m/s³.
        gap: The least between its outline and any other road user's, m.
        headway: The least gap to one that it followed, over its own speed, s.
        speed: The greatest, m/s.
    """

    vehicle: int
    acceleration: float | None = None
    jerk: float | None = None
    gap: float | None = None
    headway: float | None = None
    speed: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """One executed scenario. If the set-up failed, `error` says why and the rest is empty.

    `not_judged` has each kind of finding that could not be checked, with what it lacked.
    `closest_gap` is the least distance that the outlines of any two vehicles had.
    `decisions` are the kinds that any plan had: a status, or an action and what it was for.
    `excused` would be findings, but were unavoidable, or of vehicles that are not under test.
    `rides` are kept of a simulation, so that another planner's can be set against them.
    """

    interactions: tuple[Interaction, ...] = ()
    findings: tuple[Finding, ...] = ()
    not_judged: Lacks = field(default_factory=dict)
    drives: tuple[Drive, ...] = ()
    closest_gap: float | None = None
    decisions: tuple[str, ...] = ()
    checksums: tuple[int, ...] = ()
    error: str | None = None
    excused: tuple[Finding, ...] = ()
    rides: tuple[Ride, ...] = field(default=(), compare=False)

    @property
    def is_mixed(self) -> bool:
        """Whether its vehicles had different planners."""
        return len({drive.planner for drive in self.drives}) > 1

    def verdicts(self) -> list[tuple[int, *tuple[object, ...]]]:
        """Each interaction and finding by its step, without the wording."""
        interactions = [
            (found.step, found.vehicle, found.cell, found.cause.kind, found.cause.id)
            for found in self.interactions
        ]
        findings = [
            (found.step, found.kind, found.vehicles, found.impact and found.impact.collision_class)
            for found in self.findings
        ]
        return [*interactions, *findings]

    def digest(self) -> bytes:
        """A hash of what was driven and judged. A new field or another wording leaves it alone."""
        endings = [(drive.vehicle, drive.ending, drive.last_step) for drive in self.drives]
        values = [self.checksums, endings, self.verdicts(), self.error is not None]
        return hashlib.sha256(json.dumps(values).encode()).digest()


def interaction_map(interactions: Iterable[Interaction]) -> NDArray[np.int64]:
    """Counts by [forward bin, left bin]."""
    counts = np.zeros((MAP_SIZE, MAP_SIZE), dtype=np.int64)
    for interaction in interactions:
        counts[interaction.cell] += 1
    return counts
