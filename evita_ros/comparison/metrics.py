"""What is compared: the paper's section 5.2, and the distinct failures."""

from collections.abc import Callable
from dataclasses import dataclass

from evita_ros.comparison.record import RunSummary


@dataclass(frozen=True, slots=True)
class Metric:
    """`aim` is 1 where more is better, -1 where less is, and else 0.

    With no `formula`, it is the run's field of that name. It is 0 if the one it is `part_of` is.
    """

    name: str
    title: str
    aim: int = 1
    formula: Callable[[RunSummary], float | None] | None = None
    part_of: str | None = None

    def of(self, run: RunSummary) -> float | None:
        """None if it was not judged."""
        value: float | None = self.formula(run) if self.formula else getattr(run, self.name)
        return value


def _vehicles_per_scenario(run: RunSummary) -> float:
    return run.total_vehicles / (run.executed_scenarios - run.errors)


def _causes(run: RunSummary) -> int | None:
    return None if run.causes_after is None else len(run.causes_after)


HEADLINE = Metric("total_groups", "Distinct failures")
METRICS = (
    HEADLINE,
    # It has no aim: a search that runs fewer scenarios in its budget would win.
    Metric(
        "groups_per_scenario",
        "Distinct failures per scenario",
        0,
        lambda run: run.total_groups / run.executed_scenarios,
    ),
    Metric("total_causes", "Causes", formula=_causes),
    Metric("total_findings", "Findings"),
    Metric("total_interactions", "Interactions"),
    Metric("unique_interactions", "Unique interactions"),
    Metric("total_collisions", "Collisions"),
    Metric("unique_collisions", "Unique collisions", part_of="total_collisions"),
    Metric("unfair_collisions", "Collisions from an unfair start", 0, part_of="total_collisions"),
    Metric("pedestrian_collisions", "Collisions with a pedestrian", 0, part_of="total_collisions"),
    Metric("wreck_collisions", "Collisions with a wreck", 0, part_of="total_collisions"),
    Metric(
        "unique_vehicle_collisions",
        "Unique collisions, no wreck or pedestrian",
        part_of="total_collisions",
    ),
    Metric("traffic_light_violations", "Traffic light violations"),
    Metric("stop_sign_violations", "Stop sign violations"),
    Metric("speeding_violations", "Speeding violations"),
    Metric("vehicles_per_scenario", "Vehicles per scenario", -1, _vehicles_per_scenario),
    Metric("total_vehicles", "Vehicles", 0),
    Metric("total_scenarios", "Generated scenarios", 0),
    Metric("valid_scenarios", "Valid scenarios", 0),
    Metric("valid_share", "Valid share", 0, lambda run: run.valid_scenarios / run.total_scenarios),
    Metric("repaired_scenarios", "Repaired scenarios", 0),
    Metric("executed_scenarios", "Executed scenarios", 0),
    Metric("planned_steps", "Planned steps", 0),
    Metric("elapsed_seconds", "Seconds", 0),
)
