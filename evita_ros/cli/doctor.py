"""The command that says what is installed, reachable and missing."""

import importlib.util
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from evita_ros import extras
from evita_ros.cli.options import Assignments, Bridges, JsonFlag, assigned
from evita_ros.errors import SetupError

_MODULES = {
    "rclpy": "the nodes need it",
    "evita_ros.msg": "the nodes need these messages",
}
_PROGRAMS = {
    "ros2": "`evita live` stands in for `ros2 launch`",
    "rviz2": "rviz:=true needs it",
    "docker": "only Apollo's containers need it",
}


def doctor(
    apollo: Bridges = None,
    road: Annotated[
        str | None, typer.Option("--map", metavar="MAP", help="The map that Apollo should have.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A campaign's settings, in YAML.")
    ] = None,
    assignments: Assignments = None,
    as_json: JsonFlag = False,
) -> None:
    """Check what is installed, and whether Apollo instances can be driven.

    It takes each instance through the start of a scenario, so do not aim it at one that is in use.

    Example: evita doctor --apollo 172.17.0.2:9090 --map borregas_ave
    """
    from evita_ros.cli.screen import print_json
    from evita_ros.config.settings import load_settings
    from evita_ros.interrupts import interrupt_on_signal
    from evita_ros.maps.reading import find_map
    from evita_ros.run.apollo_checkup import CheckResult, check_instances

    overrides = assigned(assignments, {"apollo": apollo})
    settings = load_settings(
        config, {"min_vehicles": 1, **({"backend": "apollo"} if road else {}), **overrides}
    )
    if not settings.apollo:  # those that we start are all alike
        settings = settings.model_copy(update={"instances": 1})
    results: list[CheckResult] = []

    def report(result: CheckResult) -> None:
        if not as_json:
            if not results or results[-1].subject != result.subject:
                print(result.subject)
            print(f"  {result.state:8}{result.check}: {result.detail}", flush=True)
        results.append(result)

    for check, place, use in _installed():
        report(CheckResult("this machine", check, "ok" if place else "missing", place or use))
    if settings.has_apollo:
        with interrupt_on_signal():
            for result in check_instances(find_map(road) if road else None, settings):
                report(result)
    if as_json:
        print_json([result._asdict() for result in results])
    if failed := [f"{each.check} of {each.subject}" for each in results if each.state == "failed"]:
        raise SetupError(f"these checks failed: {', '.join(failed)}")


def _installed() -> Iterator[tuple[str, str | None, str]]:
    """Each optional part, where it is, and what it means if it is not there."""
    for name, use in _MODULES.items():
        spec = importlib.util.find_spec(name)
        yield name, spec.origin if spec else None, f"{use}; see the manual's page on installing"
    for extra, modules in extras.MODULES.items():
        found = None if extras.missing(extra) else ", ".join(modules)
        yield extra, found, f"an extra: {extras.install_command(extra)}"
    for name, use in _PROGRAMS.items():
        yield name, shutil.which(name), use
