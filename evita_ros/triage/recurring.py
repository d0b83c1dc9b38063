"""Whether a run shows a known failure again."""

from collections.abc import Collection

from evita_ros.analysis.oracles import ORACLES
from evita_ros.core.outcome import PLANNER_FAILURE, Finding, Outcome

FATAL = frozenset(kind for kind, oracle in ORACLES.items() if oracle.effect == "fatal")
STUCK = frozenset(kind for kind, oracle in ORACLES.items() if oracle.effect == "stuck")


def finding_with(outcome: Outcome, signature: str) -> Finding | None:
    return next((found for found in outcome.findings if found.signature == signature), None)


def cut_short(outcome: Outcome, vehicles: Collection[int], step: int) -> Finding | None:
    """The failure that kept one of the vehicles from driving on beyond `step`."""
    for found in (*outcome.findings, *outcome.excused):
        is_theirs = found.kind == PLANNER_FAILURE or not set(vehicles).isdisjoint(found.vehicles)
        if found.kind in FATAL and found.step <= step and is_theirs:
            return found
    return None
