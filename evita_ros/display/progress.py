"""A campaign's progress, as /evita/status tells it, in the words of the views."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from evita_ros.analysis.oracles import oracle_of

_STATES = ("starting", "running", "finished", "stopped", "failed", "paused")  # as in Status.msg


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """`share` is of the limit that is nearest, from 0 to 1."""

    subject: str
    state: str
    line: str
    share: float
    problem: str
    groups: int
    kinds: Mapping[str, int]
    cells: list[list[int]] | None

    @classmethod
    def of(cls, status: Any) -> Self:
        summary = json.loads(status.summary_json or "{}")
        state = _STATES[status.state] if status.state < len(_STATES) else "unknown"
        done, limit = status.executed_scenarios, status.scenario_limit
        elapsed, budget = status.elapsed_seconds, status.budget_seconds
        scenarios = f"{done:,} of {limit:,}" if limit else f"{done:,}"
        time = f"{_clock(elapsed)} of {_clock(budget)}" if budget else _clock(elapsed)
        shares = done / limit if limit else 0.0, elapsed / budget if budget else 0.0
        errors = f"{status.errors:,} ended in an error" if status.errors else ""
        return cls(
            subject=f"{status.planner} on {status.map}" if status.map else "",
            state=state,
            line=f"{state.capitalize()}: {scenarios} scenarios" + (f", {time}" if done else ""),
            share=1.0 if state == "finished" else min(max(shares), 1.0),
            problem=status.failure or errors,
            groups=summary.get("total_groups") or 0,
            kinds=summary.get("findings_by_kind", {}),
            cells=summary.get("interaction_map"),
        )


def totals(progress: Progress | None, heard: Mapping[str, int]) -> list[tuple[str, int]]:
    """Findings by kind, the worst first. The monitor has `heard` some before a campaign counts."""
    found = Counter(heard) | Counter(progress.kinds if progress else {})
    return sorted(found.items(), key=lambda pair: (-oracle_of(pair[0]).severity, pair[0]))


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=int(seconds))).removeprefix("0:")
