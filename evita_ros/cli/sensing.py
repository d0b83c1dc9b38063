"""The command that turns a metamorphic run into a campaign's sensing."""

from pathlib import Path
from typing import Annotated

import typer

from evita_ros.cli.options import JsonFlag
from evita_ros.core.spelling import did_you_mean
from evita_ros.errors import InputError
from evita_ros.files.whole_file import write_whole


def sensing(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of evita metamorphic.")],
    name: Annotated[
        str | None, typer.Argument(metavar="CONDITION", help="A transformation, such as fog.")
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it as a campaign's --config.")
    ] = None,
    confidence: Annotated[
        float,
        typer.Option(metavar="P", min=0, max=1, help="Your stack drops detections below this."),
    ] = 0.5,
    as_json: JsonFlag = False,
) -> None:
    """Tell how often a detector missed road users, by condition and distance.

    With --to, campaigns can then drive with that sensing.

    Example: evita sensing detr fog --to fog.yaml
    """
    from evita_ros.cli.screen import print_json, print_table
    from evita_ros.extras import require
    from evita_ros.printable import printable
    from evita_ros.triage.commands import command_line

    require("perception", "reading a metamorphic run")
    from evita_ros.metamorphic.folder import stored_summary
    from evita_ros.metamorphic.sensing import FEWEST_SIGHTINGS, conditions_in

    if not (summary := stored_summary(folder)):
        raise InputError(f"{folder}: expected the --out of `evita metamorphic`")
    conditions = conditions_in(folder, confidence)
    if not conditions:
        raise InputError(
            f"{folder} has no road user that its subject was sure of, in a case of weather, "
            "light or noise. That takes a detector of cars, trucks, buses or people, or of LiDAR"
        )
    if (name and name not in conditions) or (to and not name and len(conditions) > 1):
        hint = did_you_mean(name, conditions) if name else ""
        raise InputError(f"name a condition of {folder}: {', '.join(conditions)}{hint}")
    conditions = {key: one for key, one in conditions.items() if name in (None, key)}
    if to:
        ((name, condition),) = conditions.items()
        if (count := len(condition.sightings)) < FEWEST_SIGHTINGS:
            raise InputError(
                f"{name} has too few sightings: {count}, of {FEWEST_SIGHTINGS} that are needed. "
                "Give more sources, or more draws"
            )
        content = condition.as_yaml(name, summary.subject).encode()
        _write(to, content)
    if as_json:
        print_json(
            {
                key: {"bands": [band._asdict() for band in one.bands], "settings": one.settings()}
                for key, one in conditions.items()
            }
        )
        return
    rows = [
        (
            "" if i else key,
            f"{band.distance:.0f} m",
            f"{band.misses:,} of {band.sightings:,}",
            f"{band.miss_rate:.0%}",
            "" if i else f"{one.distance_error:.1%}",
        )
        for key, one in conditions.items()
        for i, band in enumerate(one.bands)
    ]
    print_table(rows, ("condition", "at about", "missed", "rate", "error of distance"))
    if to:
        print(printable(f"\nTo drive with it: {command_line('campaign', 'MAP', '--config', to)}"))


def _write(file: Path, content: bytes) -> None:
    def is_the_same(old: Path) -> bool:
        if old.read_bytes() != content:
            raise InputError(f"{file} exists, with other content; move it away or choose another")
        return True

    write_whole(file, content, is_the_same)
