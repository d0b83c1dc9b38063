"""The list of commands, and the one place where an error becomes a message."""

import errno
import re
import sys
import tempfile
from collections.abc import Callable

import typer

from evita_ros import __version__
from evita_ros.cli.analyze import analyze
from evita_ros.cli.campaign import campaign
from evita_ros.cli.causes import causes
from evita_ros.cli.compare import compare
from evita_ros.cli.convert import convert
from evita_ros.cli.coverage import coverage
from evita_ros.cli.diff import diff
from evita_ros.cli.doctor import doctor
from evita_ros.cli.export import export
from evita_ros.cli.incident import incident
from evita_ros.cli.live import live
from evita_ros.cli.map import describe_map
from evita_ros.cli.metamorphic import metamorphic
from evita_ros.cli.results import findings, interactions, show
from evita_ros.cli.runs import replay, simulate
from evita_ros.cli.sensing import sensing
from evita_ros.cli.terminal import guarded_streams
from evita_ros.cli.ticket import ticket
from evita_ros.cli.triage import check, explain, groups, report, shrink
from evita_ros.core.collector import tune_for_a_command
from evita_ros.errors import DiskFullError, EvitaError, InputError, SetupError
from evita_ros.files.home import expanded

_PATH_AT_HOME = re.compile(r"\A(--[\w-]+=)?(~[^/]*)")
_BAD_PATH = (errno.ENAMETOOLONG, errno.EACCES, errno.ELOOP)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    campaign,
    show,
    report,
    causes,
    ticket,
    groups,
    explain,
    shrink,
    check,
    diff,
    coverage,
    findings,
    interactions,
    replay,
    export,
    simulate,
    analyze,
    incident,
    compare,
    metamorphic,
    sensing,
    describe_map,
    convert,
    live,
    doctor,
)
for command in _COMMANDS:
    # Left to itself, Typer cuts this sentence off where the line ends.
    summary = (command.__doc__ or "").partition("\n")[0]
    app.command("map" if command is describe_map else None, short_help=summary)(command)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def evita(
    _version: bool = typer.Option(
        False, "--version", callback=_print_version, help="Print the version."
    ),
) -> None:
    """Find out how self-driving cars fail when they meet each other.

    Example: evita campaign highway --scenarios 100
    """


def _at_home(word: str) -> str:
    """A shell leaves the ~ of --out=~/night and of "~/my maps" as it is."""
    return _PATH_AT_HOME.sub(lambda m: (m[1] or "") + str(expanded(m[2])), word)


def _run() -> None:
    try:
        app([_at_home(word) for word in sys.argv[1:]], prog_name="evita")
    except OSError as error:
        DiskFullError.raise_for(error)
        _check_temporary_folder()
        # Even asking whether such a path exists raises, wherever that is done.
        if error.errno not in _BAD_PATH or not error.filename:
            raise
        raise InputError(f"{error.filename}: {error.strerror}") from error


def _check_temporary_folder() -> None:
    """Python calls a full one missing."""
    try:
        tempfile.gettempdir()
    except FileNotFoundError as error:
        raise SetupError(f"{error.strerror}; free some space, or set TMPDIR") from error


def main() -> None:
    tune_for_a_command()
    with guarded_streams():
        try:
            _run()
        except EvitaError as error:
            print(f"evita: {error}", file=sys.stderr)
            sys.exit(error.exit_status)
