"""The command that makes a ticket for one root cause."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evita_ros.cli.options import (
    Bridges,
    InstanceCount,
    JsonFlag,
    ResultsFolder,
    TrustFlag,
    assigned,
)
from evita_ros.cli.triage import Budget, FleetAssignments, fleet_flags

if TYPE_CHECKING:
    from evita_ros.ticket.making import Ticket

_LINE = 100  # characters


def ticket(
    folder: ResultsFolder,
    cause: Annotated[
        str, typer.Argument(metavar="CAUSE", help="Its number in `evita causes`, or its id.")
    ],
    to: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The folder to write to; by default a new one here."),
    ] = None,
    budget: Budget = None,
    apollo: Bridges = None,
    instances: InstanceCount = None,
    assignments: FleetAssignments = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make a folder to send for one cause: a page, a film, a scenario and how to run it.

    The cause's smallest scenario is shrunk if it is not yet. No file is overwritten.

    Example: evita ticket campaigns/first 1 --to ticket
    """
    from evita_ros.cli.screen import print_json, print_warnings
    from evita_ros.interrupts import interrupt_on_signal
    from evita_ros.ticket.making import ticket_for

    fleet = assigned(assignments, fleet_flags(apollo, instances))
    with interrupt_on_signal():
        made = ticket_for(folder, cause, to, budget, fleet, trust=trust)
    if as_json:
        print_json(_fields(made))
    else:
        _print_ticket(made)
    print_warnings(made.remarks)


def _fields(made: "Ticket") -> dict[str, Any]:
    paths = {name: getattr(made, name) for name in ("folder", "page", "text", "film", "scenario")}
    return {
        "id": made.id,
        "title": made.title,
        "signature": made.signature,
        **{name: path and str(path) for name, path in paths.items()},
        "files": list(map(str, made.files)),
        "notes": made.notes,
        "steps": [step._asdict() for step in made.steps],
        "remarks": made.remarks,
    }


def _print_ticket(made: "Ticket") -> None:
    import textwrap

    from evita_ros.cli.screen import print_table
    from evita_ros.ticket.contents import purpose_of

    print(f"{made.title}\n\nThe ticket is in {made.folder}. Send the whole folder.")
    names = (path.relative_to(made.folder).as_posix() for path in made.files)
    print_table([(f"  {name}", purpose_of(name)) for name in names])
    print("\n" + textwrap.fill(" ".join(made.notes), _LINE, break_on_hyphens=False) + "\n")
    if made.scenario:
        print(f"  cd {shlex.quote(str(made.folder))}")
    for step in made.steps:
        print(f"  # {step.purpose}\n  {step.command}")
