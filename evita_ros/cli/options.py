"""Arguments that several commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from evita_ros.errors import InputError
from evita_ros.files.sealed_files import PICTURE
from evita_ros.files.whole_file import followed
from evita_ros.maps.formats import described
from evita_ros.search import ALGORITHMS

MAP_HELP = f"A {described()} map, or its folder; or highway, merge, town, two_way or weave."
SEARCHES = ", ".join(ALGORITHMS)
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
]
ConfigFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, in YAML.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on Dask: tcp://HOST:PORT, or its FILE.json."),
]
Planners = Annotated[
    list[str] | None,
    typer.Option(
        "--planner",
        metavar="PLANNER",
        help="reference, frenetix, ros, apollo, file.py:Class or package.module:Class; NAME= "
        "before it names it. Several make a mixed fleet.",
    ),
]
PlannerPythons = Annotated[
    list[str] | None,
    typer.Option(
        "--planner-python",
        metavar="PATH",
        help="Run planner classes under this Python, which needs only numpy; with NAME= before "
        "it, only that planner. May be repeated.",
    ),
]
DebugFlag = Annotated[
    bool,
    typer.Option("--debug", help="Run the planner in this process, with no deadline."),
]
TrustFlag = Annotated[
    bool,
    typer.Option("--trust", help="Run the code that someone else's folder or scenario names."),
]
Oracles = Annotated[
    list[str] | None,
    typer.Option(
        "--oracle",
        metavar="CLASS",
        help="Your own check, as file.py:Class or package.module:Class. May be repeated.",
    ),
]
Bridges = Annotated[
    str | None,
    typer.Option("--apollo", metavar="HOST:PORT,...", help="Running Apollo instances' bridges."),
]
WorkerCount = Annotated[
    int | None, typer.Option(metavar="N", help="Processes; by default one for each core.")
]
ResultsFolder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The folder of a campaign, or of analysed logs.")
]
InstanceCount = Annotated[
    int | None, typer.Option("--instances", metavar="N", help="How many Apollo instances to use.")
]


def _check_campaign(folder: Path) -> Path:
    from evita_ros.results.folder import is_log_folder

    if is_log_folder(folder):
        raise InputError(
            f"{folder} holds analysed logs, which have no scenario to replay or export; "
            "`evita findings` lists their failures, and `evita convert` makes CommonRoad of a log"
        )
    return folder


CampaignFolder = Annotated[
    Path, typer.Argument(metavar="DIR", callback=_check_campaign, help="A campaign folder.")
]


def _check_picture(path: Path | None) -> Path | None:
    """Before the run, so that none is wasted."""
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--picture {path}: the name must end in .png, .svg or .pdf")
    if path and not path.parent.is_dir():
        raise InputError(f"--picture {path}: there is no folder {path.parent}")
    if path:
        PICTURE.check(followed(path))
    return path


PictureFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", callback=_check_picture, help="Draw it, as .png, .svg or .pdf."),
]


def assigned(
    assignments: list[str] | None, flags: Mapping[str, object] | None = None
) -> dict[str, object]:
    """Settings from --set, and over them the `flags` that were given."""
    values: dict[str, object] = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected KEY=VALUE")
        values[key.strip()] = value.strip()
    return values | {key: value for key, value in (flags or {}).items() if value is not None}


def code_flags(
    planners: list[str] | None, pythons: list[str] | None, oracles: list[str] | None
) -> dict[str, object]:
    named = {"planner": planners, "planner_python": pythons, "oracle": oracles}
    return {key: value or None for key, value in named.items()}


def consent_to(context: typer.Context, given: Mapping[str, object], *, trust: bool) -> None:
    """Until the command ends, the code that it names may run, and with `trust` any."""
    from evita_ros.config.trust import consent

    context.with_resource(consent(given, trust=trust))
