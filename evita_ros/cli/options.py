"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from evita_ros.errors import InputError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
CampaignFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A campaign folder.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
]
PictureFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the run, as .png, .svg or .pdf.")
]


def assigned(assignments: list[str] | None) -> dict[str, object]:
    values: dict[str, object] = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected KEY=VALUE")
        values[key.strip()] = value.strip()
    return values
