"""What follows every campaign: its groups are examined, and its report is written."""

import contextlib
import functools
import json
import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from evita_ros import user_code
from evita_ros.campaign.loop import run_search
from evita_ros.config.settings import Settings
from evita_ros.config.trust import consent
from evita_ros.errors import EvitaError
from evita_ros.report import write_report
from evita_ros.results.campaign_store import CampaignStore, open_campaign
from evita_ros.results.counts import CauseCount
from evita_ros.results.store import Store, open_store
from evita_ros.results.summary import Summary, require_a_judged_scenario
from evita_ros.run.capabilities import capabilities_of
from evita_ros.triage.causes.investigation import (
    announce,
    causes_of,
    has_more_to_examine,
    investigate,
)
from evita_ros.triage.causes.listing import chains_of, root_causes, stored_diagnoses
from evita_ros.triage.coverage.measure import coverage_of
from evita_ros.triage.coverage.stopping import RiskRule
from evita_ros.triage.examination import examine
from evita_ros.triage.groups import groups_of
from evita_ros.triage.rss.settings import RssSettings
from evita_ros.triage.runner import Runner, open_runner

_BASELINE = "baseline"
_log = logging.getLogger("evita_ros")
search = functools.partial(run_search, new_rule=RiskRule)
"""A campaign but for what `conclude` does."""


def run_campaign(
    road: str | Path,
    /,
    settings: Settings,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    start_from: Sequence[str | Path] = (),
    resume: bool = False,
    on_progress: Callable[[Summary], None] | None = None,
    stop: threading.Event | None = None,
    trust: bool = False,
) -> Summary:
    """Search on `road`, a map file or a bundled map's name, and store it all in the folder `out`.

    By default `out` is a new folder in ./campaigns, and `workers` is one for each core, unless a
    Dask `scheduler` is named. `start_from` are scenario files or campaigns for the first
    population. With `resume`, a campaign that is in `out` goes on; code that someone else's
    names, and `settings` do not, runs only with `trust`.
    `on_progress` hears of every scenario. Setting `stop` ends the campaign after the next one,
    or within seconds if that takes longer.
    """
    with consent(settings.model_dump(exclude_unset=True), trust=trust):
        summary = search(
            road,
            settings,
            out,
            workers=workers,
            scheduler=scheduler,
            start_from=start_from,
            resume=resume,
            on_progress=on_progress,
            stop=stop,
        )
        summary = conclude(Path(summary.folder), stop)
    require_a_judged_scenario(summary)
    return summary


def conclude(
    folder: Path, stop: threading.Event | None = None, known: Collection[str] | None = None
) -> Summary:
    """`known` are the baselines' signatures, which later reports of the folder remember."""
    with _only_a_warning("The groups were not examined"), open_campaign(folder) as store:
        if known is not None:
            store.put(**{_BASELINE: json.dumps(sorted(known))})
        _examine_groups(store, stop)
    with _only_a_warning("The coverage was not counted"), open_campaign(folder) as store:
        if store.is_writable:
            store.amend(coverage=coverage_of(store).counts)
    report_or_warn(folder)
    with open_campaign(folder) as store:
        return store.summary


def count_as_known(folder: Path, signatures: Collection[str]) -> None:
    """Of groups that a baseline's planner has too, so that the report agrees with the gate."""
    with _only_a_warning("The report calls old failures new"), open_campaign(folder) as store:
        store.put(**{_BASELINE: json.dumps(sorted({*(baseline_of(store) or ()), *signatures}))})
    report_or_warn(folder)


def report_or_warn(folder: Path) -> None:
    with _only_a_warning("No report was written"):
        with open_store(folder) as store:
            known = baseline_of(store)
        write_report(folder, known=known)


def causes_in(folder: Path) -> list[CauseCount]:
    with _only_a_warning("The causes are not listed"), open_store(folder) as store:
        return [cause.count for cause in causes_of(store)]
    return []


def baseline_of(store: Store) -> Collection[str] | None:
    known: list[str] | None = json.loads(store.find(_BASELINE) or "null")
    return known


@contextlib.contextmanager
def _only_a_warning(consequence: str) -> Iterator[None]:
    """The results are safe by now, and not even a fault of ours may cost their summary and gate."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        cause = error if isinstance(error, EvitaError) else user_code.described(error)
        _log.warning(f"{consequence}: {cause}")


def _examine_groups(store: CampaignStore, stop: threading.Event | None) -> None:
    settings, started = store.settings, time.monotonic()
    is_measured = capabilities_of(settings).is_repeatable is None
    is_exact = not is_measured or store.summary.has_repeated
    if not (settings.explain_time and is_exact) or (stop and stop.is_set()):
        announce(store, causes_of(store))
        return
    half = settings.explain_time / 2  # for the causes, and the rest is for the explanations
    with contextlib.ExitStack() as stack:

        @functools.cache
        def runner() -> Runner:
            """The planners are loaded once, and only if there is work for them."""
            repeats = 1 if is_measured else None
            return stack.enter_context(open_runner(store, settings, repeats=repeats, stop=stop))

        chains, diagnoses = chains_of(store), stored_diagnoses(store)
        if has_more_to_examine(chains, diagnoses):
            diagnoses = investigate(store, runner().until(started + half), chains)
        announce(store, root_causes(chains, diagnoses))
        # A planner that hangs or crashes is not made to do so again unasked.
        firsts = [group.first for group in groups_of(store) if not group.first.finding.fault]
        deadline = max(started + half, time.monotonic()) + half

        def opened() -> contextlib.nullcontext[Runner]:
            return contextlib.nullcontext(runner().until(deadline))

        for _ in examine(store, firsts, opened, RssSettings()):
            if time.monotonic() > deadline or (stop and stop.is_set()):
                break
