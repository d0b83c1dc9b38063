"""Make a ticket, and write its folder."""

import itertools
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from evita_ros.api import report_or_warn
from evita_ros.config.settings import seconds_of
from evita_ros.config.trust import consent
from evita_ros.errors import InputError
from evita_ros.export.formats import write_files
from evita_ros.files.whole_file import check_replaceable
from evita_ros.local_paths import without_folders
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.exported_code import ExportedCode
from evita_ros.results.log_store import LogStore
from evita_ros.results.store import Store, open_store
from evita_ros.run.replay import replay_settings
from evita_ros.simulation.apollo.settings import FleetSettings
from evita_ros.ticket.choosing import chosen_cause
from evita_ros.ticket.contents import FILM, PAGE, SCENARIO, TEXT, Contents, Step
from evita_ros.ticket.film import film_of
from evita_ros.ticket.markdown import ticket_text
from evita_ros.ticket.of_campaign import campaign_contents
from evita_ros.ticket.of_logs import log_contents
from evita_ros.ticket.page import write_ticket_page
from evita_ros.triage.causes.investigation import causes_of

_LONGEST_NAME = 60  # characters of an id in a folder's name


@dataclass(frozen=True, slots=True, kw_only=True)
class Ticket:
    """The ticket of the cause `id`. `signature` is of the failure that it shows.

    `film` and `scenario` are None if they could not be made, and `remarks` then say why.
    `notes` are to be read before the `steps`, each a `purpose` and a `command`.
    """

    id: str
    title: str
    signature: str
    folder: Path
    page: Path
    text: Path
    film: Path | None
    scenario: Path | None
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    steps: tuple[Step, ...]
    remarks: tuple[str, ...]


def make_ticket(
    folder: str | Path,
    cause: int | str,
    /,
    to: str | Path | None = None,
    *,
    budget: float | str | None = None,
    trust: bool = False,
    **fleet: object,
) -> Ticket:
    """For a `cause` of the campaign or the analysed logs in `folder`, by its number or its id.

    `to` is by default a new folder here. No file is overwritten.
    The cause is examined and shrunk if it is not yet; no run starts after `budget` seconds.
    Code that someone else's campaign names runs only with `trust`.
    `fleet` are settings of this machine's Apollo, such as `instances`.
    """
    limit = None if budget is None else str(budget)
    return ticket_for(
        Path(folder), cause, None if to is None else Path(to), limit, fleet, trust=trust
    )


def ticket_for(
    folder: Path,
    cause: int | str,
    to: Path | None,
    budget: str | None,
    fleet: Mapping[str, object],
    *,
    trust: bool,
) -> Ticket:
    seconds = seconds_of(budget)
    if unfit := fleet.keys() - FleetSettings.model_fields.keys():
        raise InputError(
            f"{min(unfit)} cannot be set: a ticket keeps the campaign's planners and settings"
        )
    if to:  # before the work, so that none is wasted
        for name in (PAGE, TEXT, FILM, SCENARIO):
            _check_free(to / name)
    with open_store(folder) as store, consent(fleet, trust=trust):
        chosen = chosen_cause(causes_of(store), cause, folder)
        if isinstance(store, LogStore):
            if fleet:
                raise InputError(f"{folder} holds logs, so {min(fleet)} has no use")
            return _written(store, log_contents(store, chosen), to)
        assert isinstance(store, CampaignStore)
        code, settings = ExportedCode(store), replay_settings(store, fleet)
        contents = campaign_contents(store, chosen, code, settings, seconds)
        ticket = _written(store, contents, to)
        # It runs its copies on this machine too, so that it still fails after a fix.
        code.note_origins(ticket.folder, of_code=False)
    if contents.cause is not chosen:
        report_or_warn(folder)
    return ticket


def _check_free(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and is never overwritten; choose another folder")
    check_replaceable(path, lambda _: False)


def _new_folder(cause: str) -> Path:
    name = "ticket-" + re.sub(r"[\W_]+", "-", cause, flags=re.ASCII)[:_LONGEST_NAME].strip("-")
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return Path(next(one for one in names if not os.path.lexists(one)))


def _written(store: Store, contents: Contents, to: Path | None) -> Ticket:
    cause, files = contents.cause, dict[str, bytes]()
    folder = to or _new_folder(cause.id)
    if contents.run:
        files[FILM] = film_of(store, contents.run.evidence, f"cause {cause.id}")
    else:
        remark = "It has no film and no player, as its run is not stored and could not be made."
        contents = replace(contents, remarks=[*contents.remarks, remark])
    files = {TEXT: ticket_text(contents, files)} | files | dict(contents.files)
    write_files(folder, files)
    write_ticket_page(folder / PAGE, store, contents, [*files])
    return Ticket(
        id=cause.id,
        title=cause.title,
        signature=contents.example.finding.signature,
        folder=folder,
        page=folder / PAGE,
        text=folder / TEXT,
        film=folder / FILM if FILM in files else None,
        scenario=folder / SCENARIO if SCENARIO in files else None,
        files=tuple(folder / name for name in (PAGE, *files)),
        notes=tuple(map(without_folders, contents.instructions.notes)),
        steps=tuple(contents.instructions.steps),
        remarks=tuple(contents.remarks),
    )
