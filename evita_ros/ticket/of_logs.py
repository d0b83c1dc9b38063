"""A log's part of a ticket: the recorded seconds, and a scenario that is cut from them."""

from dataclasses import replace
from pathlib import Path

from evita_ros.core.vehicle import STEP
from evita_ros.errors import InputError
from evita_ros.export.incident import incident_files
from evita_ros.logs.incident.cutting import cut
from evita_ros.logs.incident.moment import Moment, moment_of
from evita_ros.results.log_store import LogStore
from evita_ros.results.store import StoredRun
from evita_ros.ticket.contents import SCENARIO, Contents, Instructions, Step
from evita_ros.triage.causes.listing import RootCause
from evita_ros.triage.commands import command_line
from evita_ros.triage.evidence import evidence_with
from evita_ros.triage.examination import Examined, examined
from evita_ros.triage.groups import Member, groups_of
from evita_ros.triage.rss.encounter import frames_between
from evita_ros.triage.rss.settings import RssSettings

_BEFORE, _AFTER = 50, 100  # steps, as `evita incident` cuts
_SHOWN = 150  # steps before the finding


def log_contents(store: LogStore, cause: RootCause) -> Contents:
    example, moment = cause.smallest, None
    seconds = f"{example.finding.step * STEP:.1f}"
    files, remarks = dict[str, bytes](), list[str]()
    try:
        log = Path(example.file) if example.file else None
        moment = moment_of(store, example.scenario, seconds, None, log)
        incident = cut(moment, _recorders(moment, example), _BEFORE, _AFTER)
    except InputError as error:
        remarks.append(f"It has no scenario: {error}.")
        command = command_line("incident", ".", example.scenario, "--at", seconds, "--to", "cut")
        instructions = Instructions(
            notes=["A scenario needs the logs and their map, which are not in the ticket."],
            steps=[Step("With them, cut a scenario in the folder of the analysis", command)],
        )
    else:
        files = incident_files(SCENARIO.removesuffix(".yaml"), moment, incident)
        start = incident.steps[0] * STEP
        instructions = Instructions(
            notes=[
                f"The scenario is cut from the log, and starts {start:.1f} s into the drive.",
                "The other road users replay what they did.",
                "The planner that was recorded is not in the ticket; name it with --planner.",
                "Otherwise the built-in one drives, and the failure need not come again.",
                *map(str, incident.caveats),
            ],
            steps=[Step("Drive it", command_line("simulate", SCENARIO))],
        )
    where = f" on {store.summary.map}" if store.summary.map else ""
    return Contents(
        cause=cause,
        source=f"recorded drives{where}",
        example=example,
        run=recorded_run(store, example, moment),
        instructions=instructions,
        files=files,
        remarks=remarks,
    )


def _recorders(moment: Moment, member: Member) -> list[int]:
    judged = {drive.vehicle for drive in moment.drive.outcome.drives}
    return [vehicle for vehicle in member.finding.vehicles if vehicle in judged]


def recorded_run(store: LogStore, member: Member, moment: Moment | None) -> Examined | None:
    """Of a log, the folder keeps the seconds of each signature's simplest finding only."""
    (group,) = (one for one in groups_of(store) if one.signature == member.finding.signature)
    is_kept = member == next(one for one in group.members if one.source == member.source)
    run = store.stored_run(member.scenario, member.finding, member.source) if is_kept else None
    if not run:
        if not moment:
            return None
        step = member.finding.step
        frames = frames_between(moment.trace, step - _SHOWN, step + _AFTER)
        run = StoredRun(moment.road, replace(moment.trace, frames=frames), moment.drive.outcome)
    return examined(evidence_with(store, member, run), RssSettings())
