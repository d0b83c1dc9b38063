"""The built-in checks. A new one is a file here, and a line in `_CLASSES`."""

from collections.abc import Iterable
from pkgutil import resolve_name

from evita_ros.analysis.oracle import Oracle
from evita_ros.core.outcome import Finding

# Findings of one step come in this order.
_CLASSES = (
    "collision:CollisionOracle",
    "off_road:OffRoadOracle",
    "planner_failure:PlannerFailureOracle",
    "red_light:RedLightOracle",
    "stop_sign:StopSignOracle",
    "speeding:SpeedingOracle",
    "harsh:HarshAccelerationOracle",
    "harsh:HarshBrakingOracle",
    "emergency_stop:EmergencyStopOracle",
    "needless_standstill:NeedlessStandstillOracle",
    "unsafe_lane_change:UnsafeLaneChangeOracle",
    "junction_lane_change:JunctionLaneChangeOracle",
    "no_route:NoRouteOracle",
    "deadlock:DeadlockOracle",
    "no_progress:NoProgressOracle",
    "near_miss:NearMissOracle",
    "closed_lane:ClosedLaneOracle",
)
ORACLES: dict[str, type[Oracle]] = {
    oracle.kind: oracle for oracle in (resolve_name(f"{__name__}.{name}") for name in _CLASSES)
}


def oracle_of(kind: str) -> type[Oracle]:
    """For what it says of its findings. Any other kind is a user's."""
    return ORACLES.get(kind, Oracle)


def most_severe(findings: Iterable[Finding]) -> Finding | None:
    """Of one run: by its kind, then by its impact, then the first. A pile-up's start goes first."""

    def harm(finding: Finding) -> tuple[int, bool, float]:
        speed = finding.impact.speed if finding.impact else 0.0
        return oracle_of(finding.kind).severity, not finding.is_later_impact, speed

    return max(findings, key=harm, default=None)
