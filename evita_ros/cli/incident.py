"""The command that turns a moment of an analysed log into a scenario."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from evita_ros.cli.options import JsonFlag
from evita_ros.errors import InputError

_LONGEST = 600.0  # s, before and after


def incident(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of analysed logs.")],
    to: Annotated[
        Path, typer.Option(metavar="OUT", help="The folder to write the scenario and its map to.")
    ],
    drive: Annotated[
        int | None, typer.Argument(metavar="ID", help="The drive's number, if there are several.")
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Seconds into the drive, or a UTC time. By default, its first finding.",
        ),
    ] = None,
    signature: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The finding of this signature, or kind.")
    ] = None,
    vehicles: Annotated[
        list[int] | None,
        typer.Option(
            "--vehicle",
            metavar="N",
            help="Make this one an AV. May be repeated. By default, the recording vehicles of "
            "the finding, or all that are there.",
        ),
    ] = None,
    react: Annotated[
        bool, typer.Option("--react", help="The others drive as humans, and do not replay.")
    ] = False,
    before: Annotated[
        float, typer.Option(metavar="SECONDS", help="Start about so long before the moment.")
    ] = 5.0,
    after: Annotated[
        float, typer.Option(metavar="SECONDS", help="End so long after the moment.")
    ] = 10.0,
    log: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The bag that is meant, if several have that ID."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a scenario of a finding or a moment in analysed logs.

    Example: evita incident results 2 --at 10 --to incident
    """
    from evita_ros.cli.screen import print_json, print_table, print_warnings
    from evita_ros.core.vehicle import STEP
    from evita_ros.export.formats import write_files
    from evita_ros.export.incident import incident_files
    from evita_ros.interrupts import interrupt_on_signal
    from evita_ros.logs.incident.cutting import cut
    from evita_ros.logs.incident.moment import moment_of
    from evita_ros.results.log_store import LogStore
    from evita_ros.results.store import open_store
    from evita_ros.triage.commands import command_line

    for name, seconds in (("--before", before), ("--after", after)):
        if not STEP <= seconds <= _LONGEST:
            raise InputError(f"{name} is {seconds:g}: expected {STEP:g} to {_LONGEST:g} seconds")
    with interrupt_on_signal(), open_store(folder) as store:
        if not isinstance(store, LogStore):
            raise InputError(
                f"{folder} is a campaign, whose scenarios `evita export --format yaml` writes; "
                "an incident is cut from the folder of `evita analyze --out`"
            )
        moment = moment_of(store, drive, at, signature, log)
        steps = round(before / STEP), round(after / STEP)
        found = cut(moment, vehicles or (), *steps, reacting=react)
    files = incident_files(f"{moment.number}-{moment.step}", moment, found)
    scenario, file, (_, road) = found.scenario, write_files(to, files), files
    if as_json:
        print_json(str(file))
    else:
        first, last = found.steps[0] * STEP, found.steps[-1] * STEP
        what = moment.finding.kind if moment.finding else "moment"
        print(
            f"Drive {moment.number} from {first:.1f} to {last:.1f} s is in {file}. "
            f"The {what} is {moment.step * STEP - first:.1f} s into it.\n"
        )
        kinds = Counter(one.behaviour.kind for one in scenario.agents.values())
        others = ", ".join(f"{n:,} {kind}" for kind, n in sorted(kinds.items()) if kind != "av")
        print_table(
            [
                ("AVs", ", ".join(map(str, scenario.avs))),
                ("Others", others or "none"),
                ("Lights", f"{len(scenario.lights.recorded):,} as recorded"),
            ]
        )
        print("\nNext, with your --planner:")
        search = command_line("campaign", to / road, "--from", file)
        print_table(
            [("  drive it", command_line("simulate", file)), ("  search around it", search)]
        )
    print_warnings([str(caveat) for caveat in found.caveats])
