"""What ends a campaign."""

import math
import threading
from collections.abc import Callable
from typing import Protocol, TypeAlias

from evita_ros.config.settings import MOST_SCENARIOS, Settings
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.coverage import EndedBy, Risk
from evita_ros.results.summary import Summary
from evita_ros.run.pool import Pool


class StoppingRule(Protocol):
    """Tells the residual risk. That takes root causes, which a layer above this one finds."""

    def is_due(self, scenarios: int) -> bool: ...

    def look(self, summary: Summary, deadline: float) -> Risk | None:
        """Of the scenarios in `summary`. None if a stop or the deadline cut it short."""


NewRule: TypeAlias = Callable[[CampaignStore, Pool, float, threading.Event], StoppingRule]
"""The number is the setting `residual_risk`."""


def limit_reached(summary: Summary, settings: Settings) -> EndedBy | None:
    if (has_run := summary.executed_scenarios) in (settings.scenario_limit, MOST_SCENARIOS):
        return "scenarios"
    if summary.planned_steps >= (settings.planned_steps or math.inf):
        return "planned_steps"
    is_out_of_time = summary.elapsed_seconds >= (settings.budget or math.inf)
    return "budget" if has_run and is_out_of_time else None


def limit_reached_before(store: CampaignStore, settings: Settings) -> EndedBy | None:
    """Of a campaign that is to be resumed with these settings."""
    summary, then = store.summary, store.settings.residual_risk
    if summary.ended_by == "residual_risk" and (settings.residual_risk or 0) >= (then or 1):
        return summary.ended_by
    return limit_reached(summary, settings)
