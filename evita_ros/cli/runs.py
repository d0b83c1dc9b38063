"""The commands that drive: campaign, simulate and replay."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evita_ros.cli.options import (
    MAP_HELP,
    Assignments,
    Bridges,
    CampaignFolder,
    InstanceCount,
    JsonFlag,
    PictureFile,
    assigned,
)
from evita_ros.errors import SetupError

if TYPE_CHECKING:
    from evita_ros.campaign.single import Run


def campaign(
    road: Annotated[str, typer.Argument(metavar="[MAP]", help=MAP_HELP)] = "highway",
    scenarios: Annotated[
        int | None,
        typer.Option(metavar="N", help="Stop after N scenarios; 100 if no budget is set."),
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="Stop after a time: 90s, 10m, 1h30m.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The same seed gives the same results.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes; by default one for each core.")
    ] = None,
    planner: Annotated[
        str | None, typer.Option(metavar="NAME", help="The planner under test: reference.")
    ] = None,
    backend: Annotated[
        str | None, typer.Option(metavar="NAME", help="What drives: embedded, or apollo.")
    ] = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    algorithm: Annotated[
        str | None, typer.Option(metavar="NAME", help="The search: evita.")
    ] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, in YAML.")] = None,
    assignments: Assignments = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder; by default in ./campaigns.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Search for scenarios in which the vehicles interact and fail.

    Ctrl-C stops it and keeps what has been run.

    Example: evita campaign merge --budget 10m --set max_vehicles=4
    """
    from evita_ros.campaign.loop import run_campaign
    from evita_ros.campaign.settings import load_settings
    from evita_ros.cli.progress import progress_bar, stop_on_signal
    from evita_ros.cli.screen import print_summary

    flags = {
        "scenarios": scenarios,
        "budget": budget,
        "seed": seed,
        "planner": planner,
        "backend": backend,
        "apollo": apollo,
        "instances": instances,
        "algorithm": algorithm,
    }
    settings = load_settings(config, assigned(assignments, flags))
    with stop_on_signal() as stop, progress_bar(settings) as on_progress:
        summary = run_campaign(
            road, settings, out, workers=workers, on_progress=on_progress, stop=stop
        )
    print_summary(summary, as_json=as_json)
    if summary.errors and summary.errors == summary.executed_scenarios:
        raise SetupError("every scenario ended in an error")


def simulate(
    scenario: Annotated[
        Path, typer.Argument(metavar="SCENARIO", help="A CommonRoad .xml or a short .yaml file.")
    ],
    assignments: Assignments = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Store the run in a new campaign folder.")
    ] = None,
    picture: PictureFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Run one scenario from a file.

    Example: evita simulate exported/17.yaml --picture run.png
    """
    from evita_ros.campaign import single
    from evita_ros.cli.progress import interrupt_on_signal
    from evita_ros.cli.screen import finding_rows, print_json, print_run, print_warnings

    with interrupt_on_signal():
        run, summary = single.simulate(scenario, assigned(assignments), out)
    _draw(run, scenario.name, picture)
    if as_json:
        print_json({**summary.model_dump(), "findings": finding_rows(1, run.outcome)})
    else:
        print_run(run, picture)
        print(f"Driven by the {summary.planner} planner." + f" Stored in {out}." * bool(out))
    print_warnings(summary.warnings)


def replay(
    folder: CampaignFolder,
    scenario: Annotated[int, typer.Argument(metavar="ID", help="The scenario's number.")],
    picture: PictureFile = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", min=1, help="How often to run it, on Apollo.")
    ] = 5,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    assignments: Assignments = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a stored scenario again, and compare it step by step.

    Apollo never drives the same way twice, so there it counts how often each finding recurs.

    Example: evita replay campaigns/first 17 --picture crash.png
    """
    from evita_ros.campaign import recurrence, single
    from evita_ros.campaign.store import open_store
    from evita_ros.cli.progress import stop_on_signal
    from evita_ros.cli.replay_screen import print_repetition, print_replay, report_run

    overrides = assigned(assignments, {"apollo": apollo, "instances": instances})
    with open_store(folder) as store:
        settings = single.replay_settings(store, overrides)
        title = f"{store.summary.map}, scenario {scenario}"
        if settings.is_repeatable:
            run, step = single.replay(store, scenario)
            _draw(run, title, picture)
            print_replay(scenario, run, step, picture, as_json=as_json)
            return
        with stop_on_signal() as stop:
            repetition = recurrence.repeat(store, scenario, settings, repeats, stop, report_run)
    _draw(repetition.closest, title, picture)
    print_repetition(scenario, repetition, picture, as_json=as_json)


def _draw(run: "Run", title: str, picture: Path | None) -> None:
    if picture:
        from evita_ros.report.picture import draw_run

        draw_run(run, title, picture)
