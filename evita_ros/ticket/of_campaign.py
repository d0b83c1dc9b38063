"""A campaign's part of a ticket: the cause is examined and shrunk, as far as it is not yet."""

import contextlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from evita_ros.config.settings import RunSettings
from evita_ros.errors import DiskFullError, EvitaError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.exported_code import ExportedCode
from evita_ros.scenarios.file import ScenarioFile
from evita_ros.scenarios.yaml_file import yaml_files
from evita_ros.ticket.contents import SCENARIO, Contents
from evita_ros.ticket.instructions import instructions_for
from evita_ros.triage.causes.investigation import announce, causes_of, investigate
from evita_ros.triage.causes.listing import RootCause, chains_of, root_causes
from evita_ros.triage.examination import LazyRunner, examine
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.runner import Runner, open_runner
from evita_ros.triage.shrink import shrink


class _Settled(NamedTuple):
    cause: RootCause
    remarks: list[str]


def campaign_contents(
    store: CampaignStore,
    cause: RootCause,
    code: ExportedCode,
    settings: RunSettings,
    budget: float | None,
) -> Contents:
    """Where the planner cannot run, the ticket has what is stored, and says so."""
    store.require_trust(settings, store.beginning.files)
    store.require_own_imports()
    with LazyRunner(lambda: open_runner(store, settings, budget=budget)) as runner:
        cause, remarks = _settled(store, cause, runner.get)
        example, rss = cause.smallest, RssSettings()
        runs = list(examine(store, [example], lambda: contextlib.nullcontext(runner.get()), rss))
    record, summary = store.record(example.scenario), store.summary
    steps = record.scenario.max_steps or store.settings.max_steps
    source = ScenarioFile(
        map_path=store.map_path,
        road=store.road,
        scenario=record.scenario,
        settings=code.settings | {"max_steps": steps},
    )
    return Contents(
        cause=cause,
        source=f"a campaign on {summary.map} with the {summary.planner} planner",
        example=example,
        run=runs[0] if runs else None,
        instructions=instructions_for(store.settings, code, record, example.finding.signature),
        files=yaml_files(SCENARIO.removesuffix(".yaml"), source) | code.files,
        remarks=remarks,
    )


def _settled(store: CampaignStore, cause: RootCause, runner: Callable[[], Runner]) -> _Settled:
    if cause.is_settled and cause.smallest.shrunk_from is not None:
        return _Settled(cause, [])
    if not store.is_writable:
        return _Settled(cause, ["It was not shrunk, as the campaign's folder cannot be written."])
    try:
        if not cause.is_settled:
            diagnoses = investigate(store, runner(), cause.chains)
            cause = _heir(cause, root_causes(chains_of(store), diagnoses))
        is_large = cause.smallest.shrunk_from is None
        results = list(shrink(store, runner(), [cause.smallest])) if is_large else []
    except DiskFullError:
        raise
    except EvitaError as error:
        return _Settled(cause, [f"It was not shrunk, as its planner could not be run: {error}"])
    announce(store, found := causes_of(store))
    remarks = [
        f"It was not shrunk{' in full' if result.scenario else ''}: {result.note}."
        for result in results
        if result.note
    ]
    return _Settled(_heir(cause, found), remarks)


def _heir(cause: RootCause, found: Sequence[RootCause]) -> RootCause:
    """The one that has most of its findings, as experiments may rename a cause or part it."""
    keys = {chain.key for chain in cause.chains}
    return max(found, key=lambda other: sum(chain.key in keys for chain in other.chains))
