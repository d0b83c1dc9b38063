"""The rule by which a campaign ends once a new root cause has become unlikely."""

import threading

from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.coverage import Risk, fewest_scenarios_for
from evita_ros.results.summary import Summary
from evita_ros.run.capabilities import capabilities_of
from evita_ros.run.pool import Pool
from evita_ros.run.recurrence import USUAL_REPEATS
from evita_ros.triage.causes.investigation import investigate
from evita_ros.triage.causes.listing import Diagnoses, chains_of, root_causes
from evita_ros.triage.coverage.risk import risk_of
from evita_ros.triage.runner import Runner

_GROWTH = 10  # the campaign grows by one part in so many from one look to the next
_FEWEST_BETWEEN = 10  # scenarios


class RiskRule:
    """It looks at fixed numbers of scenarios, and heeds only the experiments that it chose itself.

    So neither workers, nor an interruption, nor `evita causes` in between change where it ends.
    """

    def __init__(
        self, store: CampaignStore, pool: Pool, bound: float, stop: threading.Event
    ) -> None:
        self._store, self._pool, self._stop = store, pool, stop
        self._due, self._diagnoses = fewest_scenarios_for(bound), Diagnoses()

    def is_due(self, scenarios: int) -> bool:
        return scenarios >= self._due

    def look(self, summary: Summary, deadline: float) -> Risk | None:
        store, count = self._store, summary.executed_scenarios
        self._due = count + max(count // _GROWTH, _FEWEST_BETWEEN)
        repeats = capabilities_of(store.settings).is_repeatable or summary.has_repeated
        runner = Runner(
            store,
            self._pool,
            repeats=1 if repeats else USUAL_REPEATS,
            deadline=deadline,
            stop=self._stop,
        )
        chains = [chain for chain in chains_of(store) if chain.origin.scenario <= count]
        self._diagnoses = investigate(store, runner, chains, heeded=self._diagnoses)
        if runner.is_over:
            return None
        return risk_of(root_causes(chains, self._diagnoses), count, summary.errors)
