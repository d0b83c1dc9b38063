"""The paper's metrics (section 5.2), counted alike for a campaign and for analysed logs."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, ClassVar, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from evita_ros.analysis.monitor import NEEDS
from evita_ros.core.needs import Lack, Lacks, in_words
from evita_ros.core.outcome import Outcome, interaction_map
from evita_ros.results.gaps import UNFINISHED, Gap, waiver_for_loss
from evita_ros.results.map_losses import MapLoss

State: TypeAlias = Literal["running", "finished", "stopped"]


class CauseCount(BaseModel):
    """A root cause, as a summary tells of it."""

    model_config = ConfigDict(frozen=True)

    id: str
    title: str
    finding_count: int
    is_settled: bool


class Totals(BaseModel):
    """What every folder of results tells. A count of None was not judged."""

    model_config = ConfigDict(frozen=True)
    is_campaign: ClassVar[bool]

    folder: str | None = Field(description="Where the results are stored.")
    map: str | None = Field(description="The map's name.")
    state: State = Field(
        description="`finished`, `stopped` or `running`, which a killed run also keeps."
    )
    elapsed_seconds: float = Field(description="Wall time.")
    total_scenarios: int = Field(description="Scenarios generated, rejected ones included.")
    valid_scenarios: int = Field(description="Valid ones, repaired and repeated ones included.")
    executed_scenarios: int = Field(description="Scenarios that were run.")
    errors: int = Field(description="Scenarios that ended in an error.")
    total_vehicles: int = Field(description="Vehicles, summed over scenarios.")
    vehicle_steps: int = Field(description="Steps, summed over vehicles.")
    total_interactions: int | None = Field(description="Interactions.")
    unique_interactions: int | None = Field(description="Filled cells of the interaction map.")
    interactions_by_cause: dict[str, int] = Field(description="Counts by kind of cause.")
    interaction_map: list[list[int]] = Field(
        description="11 by 11 counts: rows from back to forward, columns from right to left."
    )
    total_findings: int | None = Field(description="Findings.")
    findings_by_kind: dict[str, int] = Field(description="Counts by kind.")
    excused_by_kind: dict[str, int] = Field(
        {}, description="What is not counted: unavoidable, or of vehicles not under test."
    )
    total_groups: int | None = Field(description="Distinct failures.")
    total_collisions: int | None = Field(description="Collisions, one for each pair.")
    unique_collisions: int | None = Field(description="Distinct collision classes.")
    traffic_light_violations: int | None = Field(description="`red_light` findings.")
    stop_sign_violations: int | None = Field(description="`stop_sign` findings.")
    speeding_violations: int | None = Field(description="`speeding` findings.")
    not_judged: dict[str, str] = Field(description="Each check that never had its input, and why.")
    map_losses: tuple[MapLoss, ...] = Field(
        (),
        description="What was not understood of the map where vehicles drive, each with its "
        "`code`, `what` it is, and the `ids` in the map's file.",
    )
    warnings: tuple[str, ...] = Field(description="Reasons to distrust the results.")
    digest: str = Field(description="A hash of all that was driven and judged.")

    def gaps(self, accepted: Collection[str] | None = None) -> list[Gap]:
        """What a gate cannot pass on, but for what the baselines' lines accept."""
        lost = (
            Gap(waiver_for_loss(loss), f"not understood in the map: {loss}")
            for loss in self.map_losses
        )
        found = [*self._own_gaps(), *lost]
        final = [gap for gap in found if not gap.waiver]  # the others mostly follow from these
        unfinished = [] if self.state == "finished" else [UNFINISHED]
        return [g for g in (*unfinished, *(final or found)) if g.waiver not in (accepted or ())]

    def _own_gaps(self) -> Iterator[Gap]:
        raise NotImplementedError


class Counts:
    """Adds outcomes up. `why_none` is why nothing is judged until one comes with no error."""

    def __init__(self, why_none: str) -> None:
        self.executed = self.errors = self._vehicles = 0
        self.kinds, self._causes = Counter[str](), Counter[str]()
        self._why_none, self._excused = why_none, Counter[str]()
        self._reasons: dict[str, Counter[Lack]] | None = None  # of what was judged in none so far
        self._cells = interaction_map(())
        self._classes: set[tuple[str, int, int]] = set()
        self._signatures: set[str] = set()

    def add(self, outcome: Outcome) -> None:
        self.executed += 1
        if outcome.error:
            self.errors += 1
            return
        self._vehicles += len(outcome.drives)
        self._cells += interaction_map(outcome.interactions)
        self._causes.update(found.cause.kind for found in outcome.interactions)
        self.kinds.update(finding.kind for finding in outcome.findings)
        self._excused.update(finding.kind for finding in outcome.excused)
        self._classes.update(f.impact.collision_class for f in outcome.findings if f.impact)
        self._signatures.update(finding.signature for finding in outcome.findings)
        if self._reasons is None:
            self._reasons = {kind: Counter() for kind in outcome.not_judged}
        self._reasons = {k: its for k, its in self._reasons.items() if k in outcome.not_judged}
        for kind, reasons in self._reasons.items():
            reasons[outcome.not_judged[kind]] += 1

    @property
    def lacks(self) -> Lacks:
        """Of each check that no outcome could make, the commonest."""
        return {kind: its.most_common(1)[0][0] for kind, its in (self._reasons or {}).items()}

    def totals(self, *, has_result: bool) -> dict[str, Any]:
        """Those fields of `Totals` that outcomes decide. With no result, no count is a number."""
        not_judged = dict.fromkeys(NEEDS, self._why_none)
        if self._reasons is not None:
            not_judged = in_words(self.lacks)

        def judged(count: int, kind: str = "") -> int | None:
            return count if has_result and kind not in not_judged else None

        def of_kind(kind: str) -> int | None:
            return judged(self.kinds[kind], kind)

        return {
            "executed_scenarios": self.executed,
            "errors": self.errors,
            "total_vehicles": self._vehicles,
            "total_interactions": judged(int(self._cells.sum()), "interactions"),
            "unique_interactions": judged(int((self._cells > 0).sum()), "interactions"),
            "interactions_by_cause": dict(self._causes.most_common()),
            "interaction_map": self._cells.tolist(),
            "total_findings": judged(self.kinds.total()),
            "findings_by_kind": dict(self.kinds.most_common()),
            "excused_by_kind": dict(self._excused.most_common()),
            "total_groups": judged(len(self._signatures)),
            "total_collisions": of_kind("collision"),
            "unique_collisions": judged(len(self._classes), "collision"),
            "traffic_light_violations": of_kind("red_light"),
            "stop_sign_violations": of_kind("stop_sign"),
            "speeding_violations": of_kind("speeding"),
            "not_judged": not_judged,
        }
