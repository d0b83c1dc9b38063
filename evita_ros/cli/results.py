"""The commands that read a folder of results: show, findings and interactions."""

from pathlib import Path
from typing import Annotated

import typer

from evita_ros.cli.options import JsonFlag, ResultsFolder


def show(
    folder: ResultsFolder,
    code: Annotated[
        bool, typer.Option("--code", help="Instead, the code that a campaign names and holds.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the summary of a campaign or of analysed logs again, also while it runs.

    Example: evita show campaigns/first
    """
    from evita_ros.campaign.resume import REAL_TIME
    from evita_ros.cli.log_screen import print_log_summary
    from evita_ros.cli.screen import print_summary, print_warnings
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.results.folder import is_log_folder
    from evita_ros.results.log_store import open_logs

    if code:
        _print_code(folder, as_json=as_json)
        return
    if is_log_folder(folder):
        with open_logs(folder) as logs:
            print_log_summary(logs.summary, as_json=as_json)
        return
    with open_campaign(folder) as store:
        print_summary(store.summary, as_json=as_json, can_resume=store.beginning.is_search)
        print_warnings([REAL_TIME] if store.was_driven_in_real_time else [])


def _print_code(folder: Path, *, as_json: bool) -> None:
    from evita_ros.cli.screen import print_json
    from evita_ros.results.campaign_store import open_campaign

    with open_campaign(folder) as store:
        named, files = store.provenance.code, store.beginning.files
    copies = {name: text.decode(errors="backslashreplace") for name, text in files.items()}
    if as_json:
        print_json({"code": [code._asdict() for code in named], "copies": copies})
        return
    print("\n".join(f"{role}: {text}" for role, text in named) or "It names no code.")
    for name, text in copies.items():
        print(f"\n# The copy of {name}\n{text}")


def findings(
    folder: ResultsFolder,
    excused: Annotated[
        bool,
        typer.Option(
            "--excused", help="Instead, what was not counted: unavoidable, or not under test."
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the failures of a campaign or of analysed logs.

    Example: evita findings campaigns/first
    """
    from evita_ros.cli.log_screen import print_log_findings
    from evita_ros.cli.screen import finding_rows, print_findings, print_json
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.results.folder import is_log_folder
    from evita_ros.results.log_store import open_logs

    if excused:
        _print_excused(folder, as_json=as_json)
        return
    if is_log_folder(folder):
        with open_logs(folder) as logs:
            print_log_findings(logs.summary, as_json=as_json)
        return
    with open_campaign(folder) as store:
        records = store.records(only_findings=True)
        rows = [row for one in records for row in finding_rows(one.id, one.outcome, folder)]
        summary, is_mixed = store.summary, len(store.settings.planners) > 1
    if as_json:
        print_json(rows)
    else:
        print_findings(rows, summary, is_mixed=is_mixed)


def _print_excused(folder: Path, *, as_json: bool) -> None:
    from evita_ros.analysis.rows import finding_row
    from evita_ros.cli.screen import print_findings, print_json
    from evita_ros.results.store import open_store
    from evita_ros.triage.commands import command_line

    with open_store(folder) as store:
        entries = [one for one in store.entries(only_findings=False) if not one.origin]
        summary = store.summary
    rows = [
        finding_row(
            one.scenario,
            one.outcome,
            found,
            None if one.drive else command_line("replay", folder, one.scenario),
        )
        for one in entries
        for found in one.outcome.excused
    ]
    if as_json:
        print_json(rows)
    elif not rows:
        print("Nothing was excused.")
    else:
        print_findings(rows, summary)
        if replay := rows[0]["replay"]:
            print(f"\nTo see the first: {replay} --picture run.png")


def interactions(folder: ResultsFolder, as_json: JsonFlag = False) -> None:
    """List each interaction of a campaign or of analysed logs.

    Example: evita interactions campaigns/first --json
    """
    from evita_ros.cli.log_screen import heading_in, print_interactions
    from evita_ros.cli.screen import print_json
    from evita_ros.results.store import open_store

    with open_store(folder) as store:
        if as_json:
            print_json(store.interactions())
        else:
            print_interactions(store.interactions(), heading_in(store))
