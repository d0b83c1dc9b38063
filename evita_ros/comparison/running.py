"""Run the campaigns that a comparison still lacks, and record each as it ends."""

import functools
import logging
import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeAlias

from evita_ros import user_code
from evita_ros.campaign.loop import run_search
from evita_ros.comparison.conditions import STORAGE, check_unchanged
from evita_ros.comparison.intake import check_belongs, run_of
from evita_ros.comparison.plan import RUNS_FOLDER, Plan, Site, Trial
from evita_ros.comparison.record import (
    RECORD_FILE,
    Comparison,
    Series,
    read_comparison,
    write_comparison,
)
from evita_ros.config.settings import Settings
from evita_ros.errors import DiskFullError, InputError, SetupError
from evita_ros.files.lock import locked
from evita_ros.files.sealed_files import REPORT, REPORT_FILE
from evita_ros.files.whole_file import writing_to
from evita_ros.results.campaign_store import has_started, open_campaign
from evita_ros.results.folder import DATABASE, is_campaign_folder
from evita_ros.results.summary import Summary
from evita_ros.results.writing import reopen_store
from evita_ros.run.capabilities import capabilities_of
from evita_ros.run.pool import check_spread
from evita_ros.triage.causes.investigation import settle

_log = logging.getLogger("evita_ros")
Watch: TypeAlias = Callable[
    [Trial, Comparison], AbstractContextManager[Callable[[Summary], None] | None]
]
"""Is entered for each campaign, and gives what hears of its scenarios."""


def run_comparison(
    plan: Plan,
    out: Path,
    watch: Watch,
    stop: threading.Event,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    with_causes: bool = False,
) -> Comparison:
    """All that is in `out` is checked before anything is run or recorded.

    `with_causes`, each run's findings are examined too, also those of earlier runs.
    """
    check_spread(plan.settings, workers, scheduler)
    _claim(out)
    search = functools.partial(run_search, workers=workers, scheduler=scheduler, stop=stop)
    with locked(out), user_code.provided(plan.files):
        comparison = _extended(out, plan)
        pending = [one for one in plan.trials() if not _take_in(comparison, plan, one, out)]
        write_comparison(out, comparison)
        try:
            if plan.settings.budget and not capabilities_of(plan.settings).needs_instances:
                _warm_up(pending, search, stop)
            for trial in pending:
                if stop.is_set():
                    break
                folder = trial.folder(out)
                with watch(trial, comparison) as on_progress:
                    settings = _as_begun(trial.settings, folder)
                    search(trial.site.path, settings, folder, resume=True, on_progress=on_progress)
                if _take_in(comparison, plan, trial, out):
                    write_comparison(out, comparison)
            for trial in plan.trials() if with_causes else ():
                if not stop.is_set() and _examine(comparison, trial, out, workers, stop):
                    write_comparison(out, comparison)
        except SetupError as error:
            # A stop may come while workers start, and may reach them too.
            if not stop.is_set() or isinstance(error, DiskFullError):
                raise
    return comparison


def _claim(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: cannot be used as a folder: it is a file")
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in out.iterdir() if not path.name.startswith(".")}
    if not os.access(out, os.W_OK):
        raise InputError(f"{out} cannot be written to; with no map, it is only read")
    has_runs = any(out.glob(f"{RUNS_FOLDER}/*/*/*/{DATABASE}"))
    if is_campaign_folder(out) or (names and RECORD_FILE not in names and not has_runs):
        raise InputError(f"{out} holds something other than a comparison; choose a new folder")
    if RECORD_FILE in names:
        read_comparison(out)
    REPORT.check(out / REPORT_FILE)


def _extended(out: Path, plan: Plan) -> Comparison:
    """The comparison in `out`, with room for the plan's runs. Only finished runs bind it."""
    now = plan.conditions(plan.settings)
    seed = plan.settings.seed
    comparison = read_comparison(out) if (out / RECORD_FILE).exists() else None
    if not (comparison and comparison.finished_runs):
        comparison = Comparison(planner=plan.settings.driver, seed=seed, settings=now, series=[])
    check_unchanged({"seed": comparison.seed, **comparison.settings}, {"seed": seed, **now}, out)
    comparison.series = [series for series in comparison.series if series.runs]
    for site in plan.sites:
        _check_site(comparison, plan, site, out)
        for algorithm in plan.algorithms:
            series = comparison.find(site.name, algorithm)
            if not series:
                series = _new_series(comparison, plan, site, algorithm)
                comparison.series.append(series)
            series.repetitions = max([plan.repetitions, *(r.seed - seed + 1 for r in series.runs)])
    return comparison


def _check_site(comparison: Comparison, plan: Plan, site: Site, out: Path) -> None:
    """Also against algorithms that the plan leaves out, as its own will be compared with them."""
    for series in comparison.series:
        if series.map != site.name:
            continue
        if series.map_sha256 != site.sha256:
            raise InputError(f"{out} has another map called {site.name} than {site.path}")
        if settings := site.settings.get(series.algorithm):
            then = comparison.settings | series.settings
            subject = f"{out}: {series.algorithm} on {site.name}"
            check_unchanged(then, plan.conditions(settings), subject)


def _new_series(comparison: Comparison, plan: Plan, site: Site, algorithm: str) -> Series:
    conditions = plan.conditions(site.settings[algorithm]).items()
    return Series(
        map=site.name,
        map_sha256=site.sha256,
        algorithm=algorithm,
        settings=dict(item for item in conditions if item not in comparison.settings.items()),
        repetitions=plan.repetitions,
    )


def _take_in(comparison: Comparison, plan: Plan, trial: Trial, out: Path) -> bool:
    """Whether the trial is now among the comparison's runs."""
    runs = comparison.runs(trial.site.name, trial.settings.algorithm)
    if any(run.seed == trial.settings.seed for run in runs):
        return True
    if not has_started(trial.folder(out)):
        return False
    with open_campaign(trial.folder(out)) as store:
        check_belongs(store, trial, plan)
        if store.summary.state != "finished":
            return False
        runs.append(run_of(store))
    runs.sort(key=lambda run: run.seed)
    return True


def _examine(
    comparison: Comparison, trial: Trial, out: Path, workers: int | None, stop: threading.Event
) -> bool:
    """Whether its run has now gained its causes. One whose folder is gone cannot."""
    runs, folder = comparison.runs(trial.site.name, trial.settings.algorithm), trial.folder(out)
    for index, run in enumerate(runs):
        if run.seed == trial.settings.seed and run.causes_after is None and has_started(folder):
            _log.info(f"Examining {trial}")
            with reopen_store(folder) as store:
                settings = _as_begun(trial.settings, folder).with_map_folder(trial.site.path)
                settle(store, settings, workers=workers, stop=stop, shrinks=False)
                runs[index] = run_of(store, has_causes=not stop.is_set())
            return True
    return False


def _as_begun(settings: Settings, folder: Path) -> Settings:
    """A campaign that goes on keeps what it stores, and its own copies of the user's code."""
    if not has_started(folder):
        return settings
    with open_campaign(folder) as store:
        kept = store.settings.model_dump(include={"planner", "oracle", *STORAGE})
    return settings.model_copy(update=kept)


def _warm_up(
    pending: Sequence[Trial], search: Callable[..., Summary], stop: threading.Event
) -> None:
    """Or the first run would spend its time on compiling, and the others none."""
    for trial in {one.settings.algorithm: one for one in pending}.values():
        if not stop.is_set():
            with tempfile.TemporaryDirectory() as folder:
                search(trial.site.path, trial.settings.model_copy(update={"scenarios": 1}), folder)
