"""How to run a campaign's ticket on another machine, and what that machine must have."""

from collections.abc import Iterator

from evita_ros import __version__
from evita_ros.config.settings import RunSettings
from evita_ros.config.trust import code_in
from evita_ros.local_paths import without_folders
from evita_ros.planners.settings import pythons_in
from evita_ros.results.exported_code import CODE_FOLDER, ExportedCode
from evita_ros.results.record import Record
from evita_ros.ticket.contents import SCENARIO, Instructions, Step
from evita_ros.triage.commands import command_line

_STORED = "before"


def instructions_for(
    settings: RunSettings, code: ExportedCode, record: Record, signature: str
) -> Instructions:
    """What belongs to this machine becomes a word in capitals, which a note explains."""
    run = ["simulate", SCENARIO, *_machine_flags(settings, record)]
    named = [one for one in code_in(settings) if one.role in ("planner", "oracle")]
    run += ["--trust"] if named else []
    # A failure that only comes later is not fixed, so a fix gets the campaign's whole time.
    is_cut = record.scenario.max_steps not in (None, settings.max_steps)
    whole = ["--set", f"max_steps={settings.max_steps}"] if is_cut else []
    where = f" in {CODE_FOLDER}/, or yours with --planner" if code.files else ""
    steps = [
        Step("See it fail", command_line(*run)),
        Step("Store the failing run, before any fix", command_line(*run, *whole, "--out", _STORED)),
        Step(
            f"Check a fix{where}. It exits with 1 while this still fails, or another is new",
            command_line("check", _STORED, "--signature", signature),
        ),
    ]
    return Instructions(notes=list(_notes(settings, code)), steps=steps)


def _machine_flags(settings: RunSettings, record: Record) -> Iterator[str]:
    for name in pythons_in(settings.planner_python):
        yield from ("--planner-python", f"{name}=PYTHON" if name else "PYTHON")
    for key in sorted(settings.commands.keys() - {"planner_python"}):
        yield from ("--set", f"{key}=COMMAND")
    if settings.has_apollo:
        instances = max(len(settings.apollo_vehicles(record.scenario)), 1)
        yield from ("--set", "backend=apollo", "--set", f"instances={instances}")
        if settings.apollo_preset != RunSettings.model_fields["apollo_preset"].default:
            yield from ("--set", f"apollo_preset={without_folders(settings.apollo_preset)}")


def _notes(settings: RunSettings, code: ExportedCode) -> Iterator[str]:
    yield f"It was made with evita_ros {__version__}."
    named = [one for one in code_in(settings) if one.role in ("planner", "oracle")]
    modules = [one.text for one in named if not one.file]
    if named:
        yield (
            f"The scenario runs {', '.join([*code.files, *modules])} with all your rights. "
            "Code from someone else is refused unless you add --trust, so read it first."
        )
    if modules:
        yield f"The ticket has no copy of {', '.join(modules)}, which must be installed."
    for name in pythons_in(settings.planner_python):
        yield f"For PYTHON, put a Python that has the libraries of {name or 'the planner'}."
    for key, command in settings.commands.items():
        if key != "planner_python":
            yield f"For COMMAND, put your own {key}. It was: {without_folders(str(command))}"
    for key, value in code.left_out:
        yield f"{key} names {value}, which is not in the ticket; put it in the ticket's folder."
    if settings.has_apollo:
        yield (
            f"It needs a built Apollo of the preset {without_folders(settings.apollo_preset)}. "
            "If yours is not in the usual place, name it with --set apollo_local=FOLDER."
        )
    if settings.keep_traces == "all" and not settings.has_apollo:
        yield "This planner's runs may differ, so the failure need not come every time."
