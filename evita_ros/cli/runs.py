"""The commands that drive one scenario: simulate and replay."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evita_ros.cli.options import (
    Assignments,
    Bridges,
    CampaignFolder,
    ConfigFile,
    DebugFlag,
    InstanceCount,
    JsonFlag,
    Oracles,
    PictureFile,
    PlannerPythons,
    Planners,
    TrustFlag,
    assigned,
    code_flags,
    consent_to,
)
from evita_ros.errors import DiskFullError, InputError

if TYPE_CHECKING:
    from evita_ros.run.single import Run


def simulate(
    context: typer.Context,
    scenario: Annotated[
        Path, typer.Argument(metavar="SCENARIO", help="A CommonRoad .xml or a short .yaml file.")
    ],
    planners: Planners = None,
    pythons: PlannerPythons = None,
    oracles: Oracles = None,
    debug: DebugFlag = False,
    config: ConfigFile = None,
    assignments: Assignments = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="CampaignStore the run in a new campaign folder."),
    ] = None,
    picture: PictureFile = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run one scenario from a file.

    Example: evita simulate exported/17.yaml --picture run.png
    """
    from evita_ros.cli.screen import (
        finding_rows,
        print_json,
        print_logs,
        print_run,
        print_warnings,
        summary_fields,
    )
    from evita_ros.config.settings import read_config
    from evita_ros.interrupts import interrupt_on_signal
    from evita_ros.results.folder import discard
    from evita_ros.run import single

    overrides = assigned(assignments, code_flags(planners, pythons, oracles))
    overrides = (read_config(config) if config else {}) | overrides
    consent_to(context, {}, trust=trust)
    with interrupt_on_signal():
        run, summary = single.simulate(scenario, overrides, out, debug=debug)
    print_logs(run)
    try:
        _draw(run, scenario.name, picture)
    except DiskFullError:
        if out:
            discard(out)
        raise
    if as_json:
        print_json({**summary_fields(summary), "findings": finding_rows(1, run.outcome, out)})
    else:
        print_run(run, picture)
        print(f"Driven by the {summary.planner} planner." + (f" Stored in {out}." if out else ""))
    print_warnings(summary.warnings)


def replay(
    context: typer.Context,
    folder: CampaignFolder,
    scenario: Annotated[int, typer.Argument(metavar="ID", help="The scenario's number.")],
    planners: Planners = None,
    pythons: PlannerPythons = None,
    oracles: Oracles = None,
    debug: DebugFlag = False,
    picture: PictureFile = None,
    variant: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Run this near variant of it, as `check` does."),
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="How often to run it, on Apollo; by default until it repeats, or 5 times.",
        ),
    ] = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    assignments: Assignments = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a stored scenario again, and compare it step by step.

    With --planner, another planner drives it.
    On an Apollo that does not repeat its runs, it counts how often each finding recurs.

    Example: evita replay campaigns/first 17 --picture crash.png
    """
    from evita_ros import __version__
    from evita_ros.cli.replay_screen import print_repetition, print_replay, report_run
    from evita_ros.cli.screen import print_warnings
    from evita_ros.interrupts import interrupt_on_signal, stop_on_signal
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.run import recurrence
    from evita_ros.run.capabilities import capabilities_of
    from evita_ros.run.replay import Replayer, replay_settings
    from evita_ros.triage.variants import varied_record

    flags = code_flags(planners, pythons, oracles)
    overrides = assigned(assignments, {**flags, "apollo": apollo, "instances": instances})
    consent_to(context, overrides, trust=trust)
    with open_campaign(folder) as store:
        settings = replay_settings(store, overrides)
        title = f"{store.summary.map}, scenario {scenario}" + (
            f", variant {variant}" if variant else ""
        )
        record = varied_record(store, scenario, variant) if variant else store.record(scenario)
        if capabilities_of(settings).is_repeatable is not None:
            if repeats:
                raise InputError("--repeats is for Apollo; `evita check --repeats` repeats others")
            with interrupt_on_signal(), Replayer(store, settings, debug=debug) as replayer:
                run, step = replayer.replay(record)
            _draw(run, title, picture)
            print_replay(folder, scenario, run, step, picture, variant, as_json=as_json)
            if step is not None and not variant and store.version != __version__:
                print_warnings([f"It was stored by evita_ros {store.version}; see CHANGELOG.md."])
            return
        with (
            stop_on_signal() as stop,
            Replayer(store, settings, debug=debug, stop=stop) as replayer,
        ):
            repetition = recurrence.repeat(replayer, record, repeats, report_run)
    _draw(repetition.closest, title, picture)
    print_repetition(folder, scenario, repetition, picture, variant, as_json=as_json)


def _draw(run: "Run", title: str, picture: Path | None) -> None:
    if picture:
        from evita_ros.pictures.run_picture import draw_run

        draw_run(run, title, picture)
