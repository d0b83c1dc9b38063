"""A log's part of a ticket: the recorded seconds, and a scenario that is cut from them."""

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
from evita_ros.triage.groups import Member
from evita_ros.triage.rss.settings import RssSettings

_BEFORE, _AFTER = 50, 100  # steps, as `evita incident` cuts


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
            notes=["This needs the logs and their map, which are not in the ticket."],
            steps=[Step("Cut a scenario, in the folder of the analysed logs", command)],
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
    """The folder keeps one clip of a signature, which may be of another finding."""
    run = store.stored_run(member.scenario, member.finding, member.source)
    if not (run and any(frame.step == member.finding.step for frame in run.trace.frames)):
        run = moment and StoredRun(moment.road, moment.trace, moment.drive.outcome)
    return examined(evidence_with(store, member, run), RssSettings()) if run else None
