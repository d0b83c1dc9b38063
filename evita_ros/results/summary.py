"""The paper's metrics (section 5.2), and what else a user must know about a campaign."""

import hashlib
from collections import Counter, defaultdict
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from evita_ros.analysis.monitor import NEEDS
from evita_ros.analysis.oracles.planner_failure import PlannerFailureOracle
from evita_ros.core.outcome import Outcome, interaction_map
from evita_ros.core.scenario import Task
from evita_ros.core.trace import Drive
from evita_ros.core.vehicle import STEP
from evita_ros.errors import SetupError
from evita_ros.results.record import Record

State: TypeAlias = Literal["running", "finished", "stopped"]
_GENTLE_BRAKING = 2.0  # m/s²
_CREEP = 5.0  # m
_FEEBLE_START = 0.5  # m/s²; in a short run, no car gets far from rest


class PlannerCounts(BaseModel):
    """What the vehicles of one planner did. A finding counts once for each planner in it."""

    model_config = ConfigDict(frozen=True)

    total_vehicles: int
    endings: dict[str, int]
    total_interactions: int
    findings_by_kind: dict[str, int]


class Summary(BaseModel):
    """docs/campaigns.md explains each field. A count of None was not judged."""

    model_config = ConfigDict(frozen=True)

    folder: str
    map: str
    region: str | None = None
    planner: str
    state: State
    elapsed_seconds: float
    total_scenarios: int
    valid_scenarios: int
    repaired_scenarios: int
    broken_rules: dict[str, int]
    executed_scenarios: int
    errors: int
    total_vehicles: int
    endings: dict[str, int]
    waiting_at_lights: int = 0
    has_stalled: bool = False
    vehicle_steps: int
    clamped_steps: int
    total_interactions: int | None
    unique_interactions: int | None
    interactions_by_cause: dict[str, int]
    interaction_map: list[list[int]]
    total_findings: int
    findings_by_kind: dict[str, int]
    total_groups: int
    simplest_failing_scenario: int | None
    by_planner: dict[str, PlannerCounts] = {}
    total_collisions: int | None
    unique_collisions: int | None
    traffic_light_violations: int | None
    stop_sign_violations: int | None
    speeding_violations: int | None
    not_judged: dict[str, str]
    warnings: tuple[str, ...]
    digest: str
    reruns: int = 0
    equal_reruns: int = 0

    @property
    def has_repeated(self) -> bool:
        """Whether scenarios were run again, as Apollo's are, and all drove the same."""
        return 0 < self.reruns == self.equal_reruns


def require_a_judged_scenario(summary: Summary) -> None:
    if summary.errors and summary.errors == summary.executed_scenarios:
        raise SetupError("every scenario ended in an error")


def _is_stalled(drive: Drive, task: Task) -> bool:
    """Whether it did no more than roll to a halt. In a short run, that is half of cruising on."""
    seconds = (drive.last_step - task.start_step) * STEP
    rolling = min(task.speed**2 / (2 * _GENTLE_BRAKING), task.speed * seconds / 2)
    creep = min(_CREEP, _FEEBLE_START * seconds**2 / 2)
    return drive.ending == "timed_out" and drive.distance < rolling + creep


class Tally:
    """Adds records up, in order."""

    def __init__(self, *, folder: str, map_name: str, planner: str) -> None:
        self._names = {"folder": folder, "map": map_name, "planner": planner}
        self.region: str | None = None
        self.notes: list[str] = []
        self.reruns = self.equal_reruns = 0
        self._counts = Counter[str]()
        self._broken_rules = Counter[str]()
        self._endings = Counter[str]()
        self._kinds = Counter[str]()
        self._causes = Counter[str]()
        self._endings_of = defaultdict[str, Counter[str]](Counter)
        self._kinds_of = defaultdict[str, Counter[str]](Counter)
        self._interactions_of = Counter[str]()
        self._steps_of, self._clamped_of = Counter[str](), Counter[str]()
        self._not_judged: dict[str, str] | None = None
        self._cells = interaction_map(())
        self._classes: set[tuple[str, int, int]] = set()
        self._signatures: set[str] = set()
        self._simplest: tuple[int, int] | None = None
        self._first_error = ""
        self._digest = hashlib.sha256()

    def add(self, record: Record) -> None:
        outcome, attempts, tasks = record.outcome, record.attempts, record.scenario.tasks
        self._digest.update(outcome.digest())
        self._counts.update(
            total=attempts.total, valid=attempts.valid, repaired=attempts.repaired, executed=1
        )
        self._broken_rules.update(attempts.broken_rules)
        if outcome.error:
            self._counts["errors"] += 1
            self._first_error = self._first_error or f"scenario {record.id}: {outcome.error}"
        else:
            so_far = outcome.not_judged if self._not_judged is None else self._not_judged
            self._not_judged = {k: why for k, why in so_far.items() if k in outcome.not_judged}
        for drive in outcome.drives:
            self._endings[drive.ending] += 1
            task = tasks[drive.vehicle]
            is_stalled = _is_stalled(drive, task)
            had_no_turn = bool(task.start_step) and task.start_step >= drive.last_step
            is_excused = had_no_turn or (is_stalled and drive.is_waiting_at_light)
            self._counts.update(
                steps=drive.last_step,
                clamped=drive.clamped_steps,
                waiting=drive.is_waiting_at_light,
                stalled=is_stalled and not is_excused,
                excused=is_excused,
            )
        self._cells += interaction_map(outcome.interactions)
        self._causes.update(found.cause.kind for found in outcome.interactions)
        self._kinds.update(finding.kind for finding in outcome.findings)
        self._classes.update(f.impact.collision_class for f in outcome.findings if f.impact)
        self._signatures.update(finding.signature for finding in outcome.findings)
        self._attribute(outcome)
        if outcome.findings:
            self._simplest = min(filter(None, [self._simplest, (len(tasks), record.id)]))

    def _attribute(self, outcome: Outcome) -> None:
        names = {drive.vehicle: drive.planner or self._names["planner"] for drive in outcome.drives}
        for drive in outcome.drives:
            self._endings_of[names[drive.vehicle]][drive.ending] += 1
            self._steps_of[names[drive.vehicle]] += drive.last_step
            self._clamped_of[names[drive.vehicle]] += drive.clamped_steps
        self._interactions_of.update(names.get(found.vehicle, "") for found in outcome.interactions)
        for finding in outcome.findings:
            for name in {names[i] for i in finding.vehicles if i in names}:
                self._kinds_of[name][finding.kind] += 1

    def summary(self, state: State, elapsed_seconds: float) -> Summary:
        counts, not_judged = self._counts, self._not_judged
        if not_judged is None:
            not_judged = dict.fromkeys(NEEDS, "no scenario ran without an error")

        def judged(kind: str, count: int) -> int | None:
            return None if kind in not_judged else count

        def violations(kind: str) -> int | None:
            return judged(kind, self._kinds[kind])

        return Summary(
            **self._names,
            region=self.region,
            state=state,
            elapsed_seconds=round(elapsed_seconds, 3),
            total_scenarios=counts["total"],
            valid_scenarios=counts["valid"],
            repaired_scenarios=counts["repaired"],
            broken_rules=dict(self._broken_rules.most_common()),
            executed_scenarios=counts["executed"],
            errors=counts["errors"],
            total_vehicles=self._endings.total(),
            endings=dict(self._endings.most_common()),
            waiting_at_lights=counts["waiting"],
            has_stalled=self._has_stalled,
            vehicle_steps=counts["steps"],
            clamped_steps=counts["clamped"],
            total_interactions=judged("interactions", int(self._cells.sum())),
            unique_interactions=judged("interactions", int((self._cells > 0).sum())),
            interactions_by_cause=dict(self._causes.most_common()),
            interaction_map=self._cells.tolist(),
            total_findings=self._kinds.total(),
            findings_by_kind=dict(self._kinds.most_common()),
            total_groups=len(self._signatures),
            simplest_failing_scenario=self._simplest[1] if self._simplest else None,
            by_planner={
                name: PlannerCounts(
                    total_vehicles=endings.total(),
                    endings=dict(endings.most_common()),
                    total_interactions=self._interactions_of[name],
                    findings_by_kind=dict(self._kinds_of[name].most_common()),
                )
                for name, endings in sorted(self._endings_of.items())
            },
            total_collisions=violations("collision"),
            unique_collisions=judged("collision", len(self._classes)),
            traffic_light_violations=violations("red_light"),
            stop_sign_violations=violations("stop_sign"),
            speeding_violations=violations("speeding"),
            not_judged=not_judged,
            warnings=(*self._warnings(), *self.notes),
            digest=self._digest.hexdigest(),
            reruns=self.reruns,
            equal_reruns=self.equal_reruns,
        )

    @property
    def _has_stalled(self) -> bool:
        return 2 * self._counts["stalled"] > self._endings.total() - self._counts["excused"]

    def _warnings(self) -> list[str]:
        counts, warnings = self._counts, []
        if self._has_stalled:
            vehicles = self._endings.total() - counts["excused"]
            warnings.append(
                f"VEHICLES DID NOT MOVE: {counts['stalled']} of {vehicles} did no more than roll "
                "to a halt, so these results say little. Check the planner, the speed limits "
                "and max_steps."
            )
        for name, steps in sorted(self._steps_of.items()):
            if self._clamped_of[name] > steps / 20:
                warnings.append(
                    f"{self._clamped_of[name] / steps:.0%} of the plans of {name} asked for more "
                    "than a car can do, and were clamped. A plan must start where the vehicle's "
                    "centre is, with its speed and heading, in m, m/s and radians."
                )
        if failures := self._kinds[PlannerFailureOracle.kind]:
            warnings.append(
                f"Planners that failed: {failures}. Each ended its scenario early; its finding "
                "says why."
            )
        if self.equal_reruns < self.reruns:
            warnings.append(
                "This set-up does not repeat its runs, so the digest will differ next time, and "
                "replay, shrink and check count how often a failure recurs. `evita doctor` tells "
                "what an attached instance lacks."
            )
        if counts["errors"]:
            warnings.append(
                f"{counts['errors']} of {counts['executed']} scenarios ended in an error, and were "
                f"not judged. The first was {self._first_error}"
            )
        return warnings
