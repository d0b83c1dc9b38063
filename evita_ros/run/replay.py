"""Run a campaign's scenarios again."""

import contextlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from evita_ros.config.settings import (
    MACHINE_SETTINGS,
    OPTION_PREFIX,
    RunSettings,
    with_planner_changes,
    without_replaced,
)
from evita_ros.core.settings import STORED
from evita_ros.core.trace import Trace
from evita_ros.errors import InputError, SetupError
from evita_ros.files.documents import validated
from evita_ros.planners.settings import PlannerSettings, names_apollo
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Record
from evita_ros.run.pool import Pool, open_pool
from evita_ros.run.sameness import first_differing_step, step_driven_differently
from evita_ros.run.single import Run
from evita_ros.simulation.apollo.settings import FleetSettings

_OF_THE_CODE = frozenset({*PlannerSettings.model_fields, "oracle", "oracle_timeout"})


def replay_settings(store: CampaignStore, overrides: Mapping[str, object]) -> RunSettings:
    """The campaign's own, with other planners, oracles or instances if `overrides` name any."""
    of_fleet = overrides.keys() & FleetSettings.model_fields.keys()
    others = overrides.keys() - of_fleet - _OF_THE_CODE - {"max_steps"}
    if unfit := [key for key in others if not key.startswith(OPTION_PREFIX)]:
        raise InputError(
            f"a replay keeps the campaign's {min(unfit)}; only its planners, oracles, "
            "instances and max_steps can change"
        )
    stored = store.settings.model_dump(include=set(RunSettings.model_fields))
    values = without_replaced(stored, overrides)
    if "planner" in overrides:  # which decides anew whether Apollo takes part
        del values["backend"]
        if not names_apollo(overrides["planner"]):
            values = {key: value for key, value in values.items() if key not in MACHINE_SETTINGS}
    elif of_fleet and not store.settings.has_apollo:
        raise InputError(f"{store.folder} was not driven by Apollo, so {min(of_fleet)} has no use")
    if added := overrides.get("oracle"):
        own = added if isinstance(added, list) else [added]
        overrides = {**overrides, "oracle": [*store.settings.oracles, *own]}
    context = None if overrides.keys() & {"planner", "oracle"} else STORED
    return validated(RunSettings, with_planner_changes(values, overrides), "settings", context)


def vanished_files(store: CampaignStore) -> dict[str, bytes]:
    """The campaign's copies of those of the user's files that are no longer where they were."""
    return {name: text for name, text in store.beginning.files.items() if not Path(name).exists()}


class Replayer(contextlib.ExitStack):
    """The planners are loaded at the first need, and kept to its exit.

    With `settings` they are today's files; without, those that the campaign was driven with.
    """

    def __init__(
        self,
        store: CampaignStore,
        settings: RunSettings | None = None,
        *,
        debug: bool = False,
        stop: threading.Event | None = None,
    ) -> None:
        super().__init__()
        self.store, self._settings, self._debug = store, settings, debug
        self._stop = stop

    @property
    def notes(self) -> Sequence[str]:
        return self._pool.notes

    @cached_property
    def _pool(self) -> Pool:
        store = self.store
        files = vanished_files(store) if self._settings else store.beginning.files
        settings = self._settings or store.settings
        store.require_trust(settings, files)
        return self.enter_context(
            open_pool(
                store.road,
                settings,
                store.map_path,
                files=files,
                debug=self._debug,
                stop=self._stop,
            )
        )

    def replay(self, record: Record) -> tuple[Run, int | None]:
        """The step is the first that differs; None if all are equal."""
        trace, outcome = self._pool.run(record.scenario)
        stored = self.store.stored_trace(record)
        step = first_differing_step(record.outcome, outcome, stored, trace)
        if step is not None and record.scenario.max_steps:  # it may now fail later
            trace, outcome = self._pool.run(replace(record.scenario, max_steps=None))
        run = Run(road=self.store.road, scenario=record.scenario, trace=trace, outcome=outcome)
        return run, step

    def trace_of(self, record: Record, *, exact: bool) -> Trace:
        """Stored plans are rounded, so for `exact` they serve only if a run cannot be repeated."""
        stored = self.store.stored_trace(record)
        is_only_once = record.has_failed_planner or self.store.settings.keeps_every_trace
        if stored and (is_only_once or not exact):
            return stored
        if record.outcome.error:
            raise InputError(f"scenario {record.id} ended in an error: {record.outcome.error}")
        trace, outcome = self._pool.run(record.scenario)
        if (step := step_driven_differently(record.outcome, outcome, stored, trace)) is None:
            return trace
        if stored is None:
            raise SetupError(
                f"scenario {record.id} has no stored trace, and now runs differently from step "
                f"{step} on; export --format yaml needs no trace"
            )
        return stored
