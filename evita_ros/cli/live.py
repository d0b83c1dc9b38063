"""The command that runs the nodes of a launch file."""

import re
from typing import Annotated

import typer

from evita_ros.cli.options import JsonFlag
from evita_ros.core.spelling import closest, did_you_mean
from evita_ros.errors import InputError
from evita_ros.nodes.catalog import LAUNCHES, Launch

_NAMES = " ".join(f"For {name}: {', '.join(each.arguments)}." for name, each in LAUNCHES.items())


def live(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME:=VALUE", help=_NAMES),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run the ROS 2 nodes of a launch file, without `ros2 launch`.

    A first word may name the launch. `campaign`, the default, runs a campaign and prints its
    summary. `monitor` watches vehicles that something else drives. `replay` plays a bag, a Cyber
    record or a stored scenario. Ctrl-C stops the nodes and keeps what has been run.

    Example: evita live map:=town budget:=10m rviz:=true record:=true
    """
    from evita_ros.nodes.processes import run_launch

    arguments = list(words or [])
    launch = LAUNCHES[arguments.pop(0) if arguments and arguments[0] in LAUNCHES else "campaign"]
    summary_json = run_launch(launch, _values(launch, arguments))
    if summary_json is None:
        if as_json:
            print("null")
        return

    # These are slow to import, and the nodes should not wait for that.
    from evita_ros.cli.screen import print_summary
    from evita_ros.results.summary import Summary

    print_summary(Summary.model_validate_json(summary_json), as_json=as_json)


def _values(launch: Launch, arguments: list[str]) -> dict[str, str]:
    values = {name: argument.default for name, argument in launch.arguments.items()}
    for argument in arguments:
        name, _, value = argument.partition(":=")
        if not name or not value:
            raise InputError(
                f"{argument}: expected NAME:=VALUE, such as rviz:=true, "
                f"or first of all one of {', '.join(LAUNCHES)}{_hint(argument, launch)}"
            )
        if name not in values:
            raise InputError(
                f"{name} is not an argument of {launch.name}; the choices are {', '.join(values)}"
                + did_you_mean(name, values)
            )
        values[name] = value
    return values


def _hint(argument: str, launch: Launch) -> str:
    name, *value = re.split("[:=]+", argument, maxsplit=1)
    meant = closest(name, launch.arguments)
    if meant and any(value):
        return f" (did you mean {meant}:={value[0]}?)"
    return "" if value else did_you_mean(argument, LAUNCHES)
