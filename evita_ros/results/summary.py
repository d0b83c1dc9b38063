"""What a user must know about a campaign."""

import hashlib
from collections import Counter, defaultdict

from pydantic import BaseModel, ConfigDict, Field

from evita_ros.analysis.oracles.planner_failure import PlannerFailureOracle
from evita_ros.core.agents.av import AV
from evita_ros.core.needs import Lacks
from evita_ros.core.outcome import Outcome
from evita_ros.core.trace import Drive
from evita_ros.core.vehicle import STEP
from evita_ros.errors import SetupError
from evita_ros.results.counts import Counts, State, Totals
from evita_ros.results.record import Record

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


class Summary(Totals):
    """A campaign's totals, and what only a search has. A count of None was not judged."""

    folder: str = Field(description="Where the results are stored.")
    map: str = Field(description="The map's name.")
    region: str | None = Field(None, description="`X,Y,RADIUS`, or `null` for the whole map.")
    planner: str = Field(description="The planner under test.")
    repaired_scenarios: int = Field(description="Scenarios that needed a repair.")
    broken_rules: dict[str, int] = Field(
        description="How many broke each validity rule before repair."
    )
    endings: dict[str, int] = Field(
        description="How many vehicles `arrived`, `collided`, went `off_road`, `timed_out`, "
        "`failed` or were `interrupted`."
    )
    waiting_at_lights: int = Field(
        0, description="Vehicles that timed out at a red light. Raise `max_steps` for them."
    )
    has_stalled: bool = Field(False, description="Whether most vehicles only rolled to a halt.")
    clamped_steps: int = Field(description="Steps that asked for more than a car can do.")
    simplest_failing_scenario: int | None = Field(
        description="The first failing scenario with the fewest vehicles."
    )
    by_planner: dict[str, PlannerCounts] = Field(
        default_factory=dict,
        description="Vehicles, endings, interactions and findings for each planner.",
    )
    reruns: int = Field(0, description="On Apollo, scenarios that were run twice.")
    equal_reruns: int = Field(0, description="Reruns that drove the same.")
    lacks: Lacks = Field({}, exclude=True, repr=False)  # the codes that `not_judged` words

    @property
    def has_repeated(self) -> bool:
        """Whether scenarios were run again, as Apollo's are, and all drove the same."""
        return 0 < self.reruns == self.equal_reruns


def require_a_judged_scenario(summary: Summary) -> None:
    if summary.errors and summary.errors == summary.executed_scenarios:
        raise SetupError("every scenario ended in an error")


def _is_stalled(drive: Drive, task: AV) -> bool:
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
        self._outcomes = Counts("no scenario ran without an error")
        self._counts = Counter[str]()
        self._broken_rules = Counter[str]()
        self._endings = Counter[str]()
        self._endings_of = defaultdict[str, Counter[str]](Counter)
        self._kinds_of = defaultdict[str, Counter[str]](Counter)
        self._interactions_of = Counter[str]()
        self._steps_of, self._clamped_of = Counter[str](), Counter[str]()
        self._simplest: tuple[int, int] | None = None
        self._first_error = ""
        self._digest = hashlib.sha256()

    def add(self, record: Record) -> None:
        outcome, attempts, tasks = record.outcome, record.attempts, record.scenario.avs
        self._digest.update(outcome.digest())
        self._counts.update(total=attempts.total, valid=attempts.valid, repaired=attempts.repaired)
        self._broken_rules.update(attempts.broken_rules)
        self._outcomes.add(outcome)
        if outcome.error and not self._first_error:
            self._first_error = f"scenario {record.id}: {outcome.error}"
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
        counts, outcomes = self._counts, self._outcomes
        return Summary(
            lacks=self._outcomes.lacks,
            **self._names,
            **outcomes.totals(has_result=outcomes.errors < outcomes.executed),
            region=self.region,
            state=state,
            elapsed_seconds=round(elapsed_seconds, 3),
            total_scenarios=counts["total"],
            valid_scenarios=counts["valid"],
            repaired_scenarios=counts["repaired"],
            broken_rules=dict(self._broken_rules.most_common()),
            endings=dict(self._endings.most_common()),
            waiting_at_lights=counts["waiting"],
            has_stalled=self._has_stalled,
            vehicle_steps=counts["steps"],
            clamped_steps=counts["clamped"],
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
        if failures := self._outcomes.kinds[PlannerFailureOracle.kind]:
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
        if errors := self._outcomes.errors:
            warnings.append(
                f"{errors} of {self._outcomes.executed} scenarios ended in an error, and were "
                f"not judged. The first was {self._first_error}"
            )
        return warnings
