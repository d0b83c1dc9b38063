"""The traces of a campaign's runs: stored, or driven again by its own copy of the planner."""

import contextlib
from collections.abc import Callable, Sequence

from evita_ros.core.trace import Trace
from evita_ros.errors import DiskFullError, EvitaError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Record
from evita_ros.run.sameness import step_driven_differently
from evita_ros.triage.runner import Runner

_DIFFERS = (
    "its planner now drives them differently. The folder keeps a copy of a planner's own file, "
    "but not of what that imports"
)


class OldRuns(contextlib.ExitStack):
    """The planner is loaded at the first need. `problem` says why a trace could not be had."""

    def __init__(
        self, store: CampaignStore, opened: Callable[[], contextlib.AbstractContextManager[Runner]]
    ) -> None:
        super().__init__()
        self._store, self._opened = store, opened
        self._runner: Runner | None = None
        self._has_tried = False
        self.problem: str | None = None

    def traces(self, records: Sequence[Record]) -> dict[int, Trace]:
        found = {record.id: self._store.stored_trace(record) for record in records}
        if (rest := [r for r in records if not found[r.id]]) and (runner := self._loaded()):
            again = runner.pool.map(lambda record: self._driven(runner, record), rest)
            found |= zip((record.id for record in rest), again, strict=True)
        return {number: trace for number, trace in found.items() if trace}

    def _loaded(self) -> Runner | None:
        if not self._has_tried:
            self._has_tried = True
            try:
                self._runner = self.enter_context(self._opened())
            except EvitaError as error:
                self._note(error)
        return self._runner

    def _driven(self, runner: Runner, record: Record) -> Trace | None:
        try:
            run = runner.run(record.scenario)
        except EvitaError as error:
            self._note(error)
            return None
        if step_driven_differently(record.outcome, run.outcome) is None:
            return run.trace
        self.problem = _DIFFERS
        return None

    def _note(self, error: EvitaError) -> None:
        if isinstance(error, DiskFullError):
            raise error
        self.problem = "the time ran out" if isinstance(error, StoppedError) else str(error)
