"""The command that sets a new version of a planner against a campaign's."""

import functools
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evita_ros.cli.gate import GATE_FAILED, JunitFile
from evita_ros.cli.options import (
    Bridges,
    CampaignFolder,
    InstanceCount,
    JsonFlag,
    PlannerPythons,
    Planners,
    TrustFlag,
    WorkerCount,
    assigned,
    code_flags,
    consent_to,
)
from evita_ros.cli.triage import Budget, Repeats, fleet_flags
from evita_ros.errors import InputError, SetupError
from evita_ros.files.sealed_files import REPORT
from evita_ros.files.whole_file import followed

if TYPE_CHECKING:
    from evita_ros.config.settings import RunSettings
    from evita_ros.results.campaign_store import CampaignStore

DIFF_FILE = "diff.html"


def diff(
    context: typer.Context,
    folder: CampaignFolder,
    scenarios: Annotated[
        list[int] | None, typer.Argument(metavar="ID", help="Scenarios; by default all.")
    ] = None,
    planners: Planners = None,
    pythons: PlannerPythons = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"The runs side by side; by default DIR/{DIFF_FILE}."),
    ] = None,
    junit: JunitFile = None,
    repeats: Repeats = None,
    budget: Budget = None,
    workers: WorkerCount = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a setting of the planner or of Apollo, or a diff_* tolerance.",
        ),
    ] = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Drive a campaign's scenarios with today's planner, and say what got better or worse.

    It compares failures, arrivals, travel time, comfort and gaps with the stored runs. The exit
    status is 1 if any scenario is worse; or else 3 if any was not judged. The campaign's results
    are left as they are.

    Example: evita diff campaigns/first --planner my_planner.py:MyPlanner
    """
    from evita_ros.cli import diff_screen
    from evita_ros.cli.progress import counter
    from evita_ros.config.settings import seconds_of
    from evita_ros.files.documents import validated
    from evita_ros.files.junit import write_junit
    from evita_ros.interrupts import stop_on_signal
    from evita_ros.report.diff import write_diff
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.triage.causes.investigation import causes_of
    from evita_ros.triage.diff import driving
    from evita_ros.triage.diff.old_runs import OldRuns
    from evita_ros.triage.diff.settings import DiffSettings
    from evita_ros.triage.diff.totals import cause_changes
    from evita_ros.triage.runner import open_runner

    started, seconds = time.monotonic(), seconds_of(budget)
    flags = code_flags(planners, pythons, None) | fleet_flags(apollo, instances)
    given = assigned(assignments, flags)
    own = {key: value for key, value in given.items() if key.startswith("diff")}
    overrides = {key: value for key, value in given.items() if key not in own}
    tolerances = validated(DiffSettings, own, "--set")
    consent_to(context, overrides, trust=trust)
    with open_campaign(folder) as store, stop_on_signal() as stop:
        settings, numbers = _new_settings(store, overrides), _numbers(store, scenarios)
        path = _report_path(store, report)
        opened = functools.partial(open_runner, store, workers=workers, budget=seconds, stop=stop)
        with (
            counter("scenarios") as on_progress,
            opened(settings, is_today=True, repeats=repeats) as runner,
            OldRuns(store, functools.partial(opened, store.settings, repeats=1)) as old_runs,
        ):
            result = driving.diff(store, numbers, runner, old_runs, tolerances, on_progress)
        causes = cause_changes(causes_of(store), result.pairs)
        versions = diff_screen.versions_of(store, settings)
        words = diff_screen.Words(folder, overrides, own)
        if not any(pair.drives for pair in result.pairs):  # an earlier report tells more
            path = None
        if path:
            write_diff(path, store, result, causes, versions, words.commands)
        suite = f"evita.{store.summary.map}.diff"
    if junit:
        cases = diff_screen.junit_cases(result.pairs, words)
        write_junit(junit, suite, cases, time.monotonic() - started)
    diff_screen.print_diff(result, causes, versions, words, path, as_json=as_json)
    if stop.is_set():
        raise KeyboardInterrupt
    if any(pair.verdict == "worse" for pair in result.pairs):
        raise typer.Exit(GATE_FAILED)
    if doubtful := [pair for pair in result.pairs if pair.verdict == "not_judged"]:
        raise SetupError(
            f"scenarios that were not judged: {len(doubtful):,}. "
            f"The first, {doubtful[0].scenario}: {doubtful[0].reason}"
        )


def _new_settings(store: "CampaignStore", overrides: Mapping[str, object]) -> "RunSettings":
    from evita_ros.campaign.resume import REAL_TIME
    from evita_ros.run.replay import replay_settings

    if unfit := overrides.keys() & {"oracle", "max_steps"}:
        raise InputError(f"--set {min(unfit)}: both versions must be judged alike, so it is kept")
    if store.was_driven_in_real_time:
        raise InputError(f"{store.folder} has no runs to compare with. {REAL_TIME}")
    settings, then = replay_settings(store, overrides), store.settings
    is_told = any(key.startswith("planner_options") for key in overrides)
    if then.planner_options and not (settings.planner_options or is_told):
        raise InputError(
            f"{store.folder} has planner_options ({', '.join(then.planner_options)}), which a "
            "planner of another name does not get. Give each with --set planner_options.KEY=VALUE, "
            "or none with --set planner_options="
        )
    return settings


def _numbers(store: "CampaignStore", scenarios: list[int] | None) -> list[int]:
    """A shrunk scenario ends with its failure, so it has no arrival to compare."""
    for record in map(store.record, scenarios or ()):
        if record.origin:
            raise InputError(
                f"scenario {record.id} is shrunk; name its original, {record.origin.scenario}, "
                "or use `evita check`"
            )
    numbers = list(dict.fromkeys(scenarios or range(1, store.summary.executed_scenarios + 1)))
    if not numbers:
        raise SetupError(f"{store.folder} has no scenario, so nothing can be compared")
    return numbers


def _report_path(store: "CampaignStore", named: Path | None) -> Path | None:
    """Before the runs, so that none is wasted."""
    from evita_ros.cli.screen import print_warnings
    from evita_ros.files.sealed_files import REPORT_FILE

    if not (named or store.is_writable):
        print_warnings([f"{store.folder} cannot be written; for a report, give --report FILE."])
        return None
    path = followed(named) if named else store.folder / DIFF_FILE
    if named and (named.suffix.lower() != ".html" or named.is_dir()):
        raise InputError(f"--report {named}: name a file that ends in .html")
    if path.name == REPORT_FILE and path.resolve().parent == store.folder.resolve():
        raise InputError(f"--report {named} is the campaign's own report; choose another name")
    REPORT.check(path)
    return path
