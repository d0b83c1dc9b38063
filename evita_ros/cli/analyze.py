"""The command that judges recorded drives."""

from pathlib import Path
from typing import Annotated

import typer

from evita_ros.cli.options import (
    Assignments,
    ConfigFile,
    JsonFlag,
    Oracles,
    TrustFlag,
    WorkerCount,
    assigned,
    consent_to,
)
from evita_ros.errors import InputError, SetupError


def analyze(
    context: typer.Context,
    logs: Annotated[
        list[Path],
        typer.Argument(
            metavar="LOG",
            help="Our bags; Autoware's bags or Apollo's records, one for each vehicle of one run; "
            "or folders of them. Or one campaign's folder.",
        ),
    ],
    road: Annotated[
        str | None,
        typer.Option(
            "--map", metavar="MAP", help="Their map, which rules need; our bags have their own."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the results, and skip the drives that it has."),
    ] = None,
    merge: Annotated[
        bool,
        typer.Option(
            "--merge", help="Vehicles' logs in one folder that overlap in time are one run."
        ),
    ] = False,
    workers: WorkerCount = None,
    oracles: Oracles = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    remap: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FROM:=TO", help="Our name for a bag's topic or namespace. May be repeated."
        ),
    ] = None,
    with_interactions: Annotated[
        bool, typer.Option("--interactions", help="Also list each interaction.")
    ] = False,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find the interactions and failures in recorded drives.

    A bag of ours is judged by its own thresholds, unless others are given. Of Apollo's and
    Autoware's logs, only the recording vehicles are judged, and only while they drive themselves.
    Ctrl-C stops it; with --out, the same command goes on from there.

    A campaign is judged again, by other thresholds or with more oracles; it stays as it is, and
    --out stores the new results as another.

    Example: evita analyze road_tests --map path/to/borregas_ave --out results
    """
    from evita_ros.api import causes_in, report_or_warn
    from evita_ros.cli.log_screen import print_log_summary
    from evita_ros.cli.progress import counter
    from evita_ros.config.settings import read_config
    from evita_ros.interrupts import interrupt_on_signal
    from evita_ros.logs.batch import analyse_logs
    from evita_ros.logs.settings import load_log_settings, remappings
    from evita_ros.results.folder import is_campaign_folder

    overrides = assigned(assignments, {"oracle": oracles or None}) | remappings(remap or ())
    if campaigns := [path for path in logs if is_campaign_folder(path)]:
        for_logs = {"other logs": logs[1:], "--map": road, "--merge": merge, "--remap": remap}
        if unfit := [name for name, value in for_logs.items() if value]:
            raise InputError(f"{campaigns[0]} is a campaign, which is judged without {unfit[0]}")
        given = (read_config(config) if config else {}) | overrides
        consent_to(context, given, trust=trust)
        _analyze_campaign(logs[0], given, out, workers, with_interactions, as_json)
        return
    settings = load_log_settings(config, overrides)
    with interrupt_on_signal(), counter("drives") as on_progress:
        summary = analyse_logs(
            logs,
            road,
            settings,
            out,
            merge=merge,
            workers=workers,
            with_interactions=with_interactions,
            on_progress=on_progress,
        )
    if summary.errors == summary.total_scenarios:
        verb = "judged" if settings.oracles else "read"
        lead = f"none of the {summary.errors} drives could be {verb}; the first: "
        first = summary.results[0]
        message = f"{lead if summary.errors > 1 else ''}{first.outcome.error}"
        if first.has_separate_runs and not merge:
            message += "; files are read as one run, so for separate drives name their folder"
        raise (SetupError if first.has_oracle_failed else InputError)(message)
    if out:
        report_or_warn(out)
    causes = causes_in(out) if out and summary.total_findings and not as_json else ()
    print_log_summary(summary, causes, as_json=as_json)
    if not summary.valid_scenarios:
        raise SetupError("nothing was judged")


def _analyze_campaign(
    folder: Path,
    given: dict[str, object],
    out: Path | None,
    workers: int | None,
    with_interactions: bool,
    as_json: bool,
) -> None:
    from evita_ros.analysis.rows import interaction_rows
    from evita_ros.api import conclude
    from evita_ros.campaign.rejudge import finish_copy, rejudge
    from evita_ros.cli import screen
    from evita_ros.cli.log_screen import cause_heading, print_interactions
    from evita_ros.cli.progress import counter
    from evita_ros.interrupts import interrupt_on_signal
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.results.record import Record
    from evita_ros.results.summary import require_a_judged_scenario

    findings, interactions, outcomes = [], [], []
    with open_campaign(folder) as store, interrupt_on_signal(), counter("drives") as on_progress:
        total = store.summary.executed_scenarios

        def note(record: Record) -> None:
            findings.extend(screen.finding_rows(record.id, record.outcome, out))
            if with_interactions and record.outcome.interactions:
                interactions.extend(interaction_rows(record.id, record.outcome))
                outcomes.append(record.outcome)
            on_progress(record.id, total)

        summary = rejudge(store, given, out, workers, note)
    if out:
        conclude(out)
        finish_copy(out)
    if as_json:
        listed = {"interactions": interactions} if with_interactions else {}
        screen.print_json({**screen.summary_fields(summary), "findings": findings, **listed})
        screen.print_warnings(summary.warnings)
    else:
        if with_interactions:
            heading = cause_heading((summary.cause_source, one) for one in outcomes)
            print_interactions(interactions, heading)
        screen.print_findings(findings, summary, is_mixed=len(summary.by_planner) > 1)
        print()
        screen.print_summary(summary, as_json=False, can_resume=False)
    require_a_judged_scenario(summary)
