"""Findings and interactions as `--json` lists them, for campaigns and logs alike."""

from dataclasses import asdict
from typing import Any

from evita_ros.analysis.oracles.planner_failure import PlannerFailureOracle
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.vehicle import STEP


def finding_row(
    scenario: int, outcome: Outcome, finding: Finding, replay: str | None = None
) -> dict[str, Any]:
    """`replay` is the command that runs it again."""
    planners = {drive.vehicle: drive.planner for drive in outcome.drives if drive.planner}
    tracebacks = {drive.vehicle: drive.traceback for drive in outcome.drives if drive.traceback}
    is_failure = finding.kind == PlannerFailureOracle.kind
    return {
        "scenario": scenario,
        **asdict(finding),
        "seconds": round(finding.step * STEP, 1),
        "signature": finding.signature,
        "later_impact": finding.is_later_impact,
        "planners": [planners.get(i) for i in finding.vehicles],
        "traceback": tracebacks.get(finding.vehicles[0]) if is_failure else None,
        "replay": replay,
    }


def interaction_rows(scenario: int, outcome: Outcome) -> list[dict[str, Any]]:
    return [
        {"scenario": scenario, **asdict(interaction), "direction": interaction.direction}
        for interaction in outcome.interactions
    ]
