"""The paper's metrics (section 5.2), counted alike for a campaign and for analysed logs."""

from collections import Counter
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from evita_ros.analysis.monitor import NEEDS
from evita_ros.core.outcome import Outcome, interaction_map

State: TypeAlias = Literal["running", "finished", "stopped"]


class Totals(BaseModel):
    """What every folder of results tells. A count of None was not judged."""

    model_config = ConfigDict(frozen=True)

    folder: str | None
    map: str | None
    state: State
    elapsed_seconds: float
    total_scenarios: int
    valid_scenarios: int
    executed_scenarios: int
    errors: int
    total_vehicles: int
    vehicle_steps: int
    total_interactions: int | None
    unique_interactions: int | None
    interactions_by_cause: dict[str, int]
    interaction_map: list[list[int]]
    total_findings: int | None
    findings_by_kind: dict[str, int]
    total_groups: int | None
    total_collisions: int | None
    unique_collisions: int | None
    traffic_light_violations: int | None
    stop_sign_violations: int | None
    speeding_violations: int | None
    not_judged: dict[str, str]
    warnings: tuple[str, ...]
    digest: str


class Counts:
    """Adds outcomes up. `why_none` is why nothing is judged until one comes with no error."""

    def __init__(self, why_none: str) -> None:
        self.executed = self.errors = self._vehicles = 0
        self.kinds, self._causes = Counter[str](), Counter[str]()
        self._why_none = why_none
        self._reasons: dict[str, Counter[str]] | None = None  # of what was judged in none so far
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
        self._classes.update(f.impact.collision_class for f in outcome.findings if f.impact)
        self._signatures.update(finding.signature for finding in outcome.findings)
        if self._reasons is None:
            self._reasons = {kind: Counter() for kind in outcome.not_judged}
        self._reasons = {k: its for k, its in self._reasons.items() if k in outcome.not_judged}
        for kind, reasons in self._reasons.items():
            reasons[outcome.not_judged[kind]] += 1

    def totals(self, *, has_result: bool) -> dict[str, Any]:
        """Those fields of `Totals` that outcomes decide. With no result, no count is a number."""
        not_judged = dict.fromkeys(NEEDS, self._why_none)
        if self._reasons is not None:
            not_judged = {kind: its.most_common(1)[0][0] for kind, its in self._reasons.items()}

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
            "total_groups": judged(len(self._signatures)),
            "total_collisions": of_kind("collision"),
            "unique_collisions": judged(len(self._classes), "collision"),
            "traffic_light_violations": of_kind("red_light"),
            "stop_sign_violations": of_kind("stop_sign"),
            "speeding_violations": of_kind("speeding"),
            "not_judged": not_judged,
        }
