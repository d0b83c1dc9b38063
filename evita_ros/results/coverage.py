"""What a summary tells of when to stop: how much was reached, and the chance of a new cause."""

import math
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

EndedBy: TypeAlias = Literal["scenarios", "budget", "planned_steps", "residual_risk", "exhausted"]
CONFIDENCE = 0.95


class Share(BaseModel):
    model_config = ConfigDict(frozen=True)

    reached: int
    total: int

    def __str__(self) -> str:
        return f"{self.reached:,} of {self.total:,}"


class CoverageCounts(BaseModel):
    """Of `untold_scenarios`, it is not known where they drove."""

    model_config = ConfigDict(frozen=True)

    conflicts: Share
    manoeuvres: Share
    odd: Share | None
    told_scenarios: int
    untold_scenarios: int

    def __str__(self) -> str:
        if not self.told_scenarios:
            return "cannot be told"
        shares = {
            "conflicts": self.conflicts,
            "manoeuvres": self.manoeuvres,
            "parts of the ODD": self.odd,
        }
        told = (f"{share} {name}" for name, share in shares.items() if share and share.total)
        text = ", ".join(told) or "the region has no junction, merge or lane change"
        untold = f"; {self.untold_scenarios:,} of the scenarios cannot be told"
        return text + (untold if self.untold_scenarios else "")


class Risk(BaseModel):
    """The chance that the next scenario shows a new root cause, and what that follows from.

    So many scenarios showed a cause that is rare (`rare_count`), or were the first to show one in
    the campaign's later half (`late_count`). `unsettled_count` causes were not examined.
    """

    model_config = ConfigDict(frozen=True)

    estimate: float
    upper_bound: float
    scenario_count: int
    cause_count: int
    rare_count: int
    late_count: int
    unsettled_count: int
    last_new_scenario: int | None

    def __str__(self) -> str:
        if self.upper_bound == 1:
            return "too few scenarios to tell"
        return (
            f"about {percent(self.estimate)} for the next scenario, and at most "
            f"{percent(self.upper_bound)} with {CONFIDENCE:.0%} confidence"
        )


def fewest_scenarios_for(bound: float) -> int:
    """No shorter campaign can have so low an upper bound: its later half must show nothing new."""
    return 2 * math.ceil(-math.log(1 - CONFIDENCE) / bound) - 1


def percent(chance: float) -> str:
    """With two digits, so that a small one never reads as 0, nor a large one as certain."""
    if chance > 0.99:
        return "over 99%"
    return f"{float(f'{100 * chance:.2g}'):.10f}".rstrip("0").rstrip(".") + "%"
