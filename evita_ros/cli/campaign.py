"""The command that searches."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from evita_ros.cli.gate import Baselines, FailOnFlag, JunitFile, gate_of
from evita_ros.cli.options import (
    MAP_HELP,
    SEARCHES,
    Assignments,
    Bridges,
    ConfigFile,
    InstanceCount,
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
from evita_ros.errors import InputError, StoppedError
from evita_ros.search import DEFAULT_ALGORITHM


def campaign(
    context: typer.Context,
    road: Annotated[
        str | None, typer.Argument(metavar="MAP", help=f"{MAP_HELP} By default highway.")
    ] = None,
    scenarios: Annotated[
        int | None,
        typer.Option(metavar="N", help="Stop after N scenarios; 100 with no other limit."),
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="Stop after a time: 90s, 10m, 1h30m.")
    ] = None,
    residual_risk: Annotated[
        str | None,
        typer.Option(
            metavar="CHANCE",
            help="Stop once a scenario is no more likely than this to show a new cause: 1%.",
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The same seed gives the same results.")
    ] = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    planners: Planners = None,
    pythons: PlannerPythons = None,
    oracles: Oracles = None,
    backend: Annotated[
        str | None, typer.Option(metavar="NAME", help="What drives: embedded, or apollo.")
    ] = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    algorithm: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"One of {SEARCHES}; by default {DEFAULT_ALGORITHM}."),
    ] = None,
    odd: Annotated[
        str | None, typer.Option(metavar="FILE", help="Keep all scenarios inside a suite's ODD.")
    ] = None,
    start_from: Annotated[
        list[str] | None,
        typer.Option(
            "--from",
            metavar="PATH",
            help="Begin with a scenario file, a folder of them, a campaign's DIR, or DIR:ID. "
            "May be repeated.",
        ),
    ] = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder; by default in ./campaigns.")
    ] = None,
    resume: Annotated[
        bool,
        typer.Option(
            "--resume", help="Go on with the campaign in --out. Limits count from its start."
        ),
    ] = False,
    baselines: Baselines = None,
    fail_on: FailOnFlag = None,
    junit: JunitFile = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Search for scenarios in which the vehicles interact and fail.

    Ctrl-C stops it and keeps what has been run; --resume goes on from there.

    Example: evita campaign merge --planner my_planner.py:MyPlanner --budget 10m --out night
    """
    from evita_ros.campaign.resume import default_map, stored_settings
    from evita_ros.config.settings import Given
    from evita_ros.interrupts import stop_on_signal
    from evita_ros.maps.reading import find_map, read_map
    from evita_ros.results.summary import require_a_judged_scenario

    flags = {
        "scenarios": scenarios,
        "budget": budget,
        "residual_risk": residual_risk,
        "seed": seed,
        **code_flags(planners, pythons, oracles),
        "backend": backend,
        "apollo": apollo,
        "instances": instances,
        "algorithm": algorithm,
        "odd": odd,
    }
    if resume:
        road, out = _resumed(road, out)
    road = road or default_map(out if resume else None)
    base = stored_settings(out) if resume else None
    given = Given.read(config, assigned(assignments, flags))
    settings = given.settings(base)
    consent_to(context, given.values, trust=trust)
    # Only now, so that a typing error is answered at once.
    from evita_ros.api import conclude, count_as_known, search
    from evita_ros.cli.progress import progress_bar
    from evita_ros.cli.screen import print_summary

    gate = gate_of(baselines, fail_on, junit, lambda: [read_map(find_map(road))])
    with stop_on_signal() as stop:
        with progress_bar(settings) as on_progress, _on_dask(scheduler):
            summary = search(
                road,
                settings,
                out,
                workers=workers,
                scheduler=scheduler,
                start_from=start_from or (),
                resume=resume,
                on_progress=on_progress,
                stop=stop,
            )
        summary = conclude(Path(summary.folder), stop, gate.known)
    print_summary(summary, as_json=as_json)
    gate.judge(Path(summary.folder), workers=workers, on_old=count_as_known)
    require_a_judged_scenario(summary)


@contextlib.contextmanager
def _on_dask(scheduler: str | None) -> Iterator[None]:
    """We say in one line what Dask would in pages. Waiting for a worker may be broken off."""
    if not scheduler:
        yield
        return
    from evita_ros.run.cluster import silence_dask

    silence_dask()
    try:
        yield
    except StoppedError:
        raise KeyboardInterrupt from None


def _resumed(road: str | None, out: Path | None) -> tuple[str | None, Path]:
    """The folder may stand in the map's place. With a map, a folder that has none is begun."""
    from evita_ros.results.folder import is_campaign_folder

    if road and not out and is_campaign_folder(Path(road)):
        out, road = Path(road), None
    if not out:
        raise InputError("--resume needs a campaign's folder, as --out DIR")
    return road, out
