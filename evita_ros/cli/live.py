"""The command that runs a campaign as ROS 2 nodes."""

from typing import Annotated

import typer

from evita_ros.cli.options import JsonFlag
from evita_ros.errors import InputError
from evita_ros.nodes.catalog import CAMPAIGN_ARGUMENTS

_NAMES = ", ".join(CAMPAIGN_ARGUMENTS)


def live(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME:=VALUE]...", help=f"The launch file's arguments: {_NAMES}."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a campaign as ROS 2 nodes, without `ros2 launch`.

    These are the nodes of campaign.launch.py. They publish the progress on /evita/status.
    Ctrl-C stops them and keeps what has been run.

    Example: evita live map:=merge budget:=10m workers:=2
    """
    from evita_ros.nodes.processes import run_live_campaign

    summary_json = run_live_campaign(_values(arguments or []))

    # These are slow to import, and the nodes should not wait for that.
    from evita_ros.campaign.summary import Summary
    from evita_ros.cli.screen import print_summary

    print_summary(Summary.model_validate_json(summary_json), as_json=as_json)


def _values(arguments: list[str]) -> dict[str, str]:
    values = {name: argument.default for name, argument in CAMPAIGN_ARGUMENTS.items()}
    for argument in arguments:
        name, _, value = argument.partition(":=")
        if not name or not value:
            raise InputError(f"{argument}: expected NAME:=VALUE, such as scenarios:=20")
        if name not in values:
            raise InputError(f"{name} is not an argument; the choices are {_NAMES}")
        values[name] = value
    return values
