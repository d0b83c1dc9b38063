"""The command that compares searches."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from evita_ros.cli.options import (
    MAP_HELP,
    SEARCHES,
    ConfigFile,
    JsonFlag,
    Oracles,
    PlannerPythons,
    Planners,
    Scheduler,
    TrustFlag,
    WorkerCount,
    assigned,
    code_flags,
    consent_to,
)
from evita_ros.errors import InputError

_REPETITIONS = 10


def compare(
    context: typer.Context,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new folder, or a comparison to go on with.")
    ],
    maps: Annotated[
        list[str] | None,
        typer.Argument(metavar="MAP", help=f"{MAP_HELP} With none, nothing is run."),
    ] = None,
    algorithms: Annotated[
        list[str] | None,
        typer.Option(
            "--algorithm", metavar="NAME", help=f"Of {SEARCHES}; by default all. May be repeated."
        ),
    ] = None,
    repetitions: Annotated[
        int | None, typer.Option(metavar="N", help="Of each search on each map; by default 10.")
    ] = None,
    scenarios: Annotated[
        int | None, typer.Option(metavar="N", help="In each run; 200 if no budget is set.")
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="For each run: 90s, 10m, 1h30m.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The repetitions have N, N+1 and so on.")
    ] = None,
    with_causes: Annotated[
        bool, typer.Option("--causes", help="Examine each run's findings, and count its causes.")
    ] = False,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    planners: Planners = None,
    pythons: PlannerPythons = None,
    oracles: Oracles = None,
    config: ConfigFile = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="[MAP:]KEY=VALUE",
            help="Change a setting, on all maps or on one. May be repeated.",
        ),
    ] = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run searches on maps, repeatedly and at an equal budget, and test which does better.

    Ctrl-C stops it and reports what is finished; the same command goes on from there.

    Example: evita compare merge town --algorithm evita --algorithm guided --out study
    """
    from evita_ros.cli.compare_screen import print_comparison, watch_run
    from evita_ros.comparison.plan import make_plan
    from evita_ros.comparison.record import RECORD_FILE, read_comparison
    from evita_ros.comparison.running import run_comparison
    from evita_ros.comparison.standings import results_of
    from evita_ros.interrupts import stop_on_signal
    from evita_ros.report.comparison import write_comparison_report

    flags = {
        "scenarios": scenarios,
        "budget": budget,
        "seed": seed,
        **code_flags(planners, pythons, oracles),
    }
    overrides = assigned(assignments, flags)
    if maps:
        repetitions = _REPETITIONS if repetitions is None else repetitions
        names = " ".join(algorithms or ()).replace(",", " ").split()
        plan = make_plan(maps, names, repetitions, config, overrides)
        consent_to(context, plan.settings.model_dump(), trust=trust)
        if scheduler:
            from evita_ros.run.cluster import silence_dask

            silence_dask()
        with stop_on_signal() as stop:
            comparison = run_comparison(
                plan,
                out,
                watch_run,
                stop,
                workers=workers,
                scheduler=scheduler,
                with_causes=with_causes,
            )
    elif overrides or algorithms or config or with_causes or repetitions is not None:
        raise InputError(
            "name the maps. To extend a comparison, give its maps and "
            "settings again; --out alone reports it"
        )
    elif (out / RECORD_FILE).is_file():
        comparison = read_comparison(out)
    elif out.is_file():
        raise InputError(f"{out} is a file; --out is the comparison's folder")
    else:
        raise InputError(f"{out} has no {RECORD_FILE}; to begin a comparison, name its maps")

    results, report = results_of(comparison), None
    try:
        report = write_comparison_report(out, comparison, results)
    except InputError as error:  # a folder that cannot be written to can still be read
        logging.getLogger("evita_ros").warning(f"No report was written: {error}")
    print_comparison(comparison, results, report, as_json=as_json)
