"""What a ticket tells, whether as a page, as Markdown or on the screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from evita_ros.core.vehicle import STEP
from evita_ros.results.exported_code import CODE_FOLDER
from evita_ros.triage.causes.listing import RootCause
from evita_ros.triage.examination import Examined
from evita_ros.triage.groups import Member

PAGE, TEXT, FILM, SCENARIO = "ticket.html", "ticket.md", "film.gif", "scenario.yaml"
_PURPOSES = {
    PAGE: "the page, with a player; it works offline",
    TEXT: "a short text to paste into a tracker",
    FILM: "a film of the failure",
    SCENARIO: "the scenario, which can be edited",
}


def purpose_of(file: str) -> str:
    is_code = file.startswith(f"{CODE_FOLDER}/")
    return _PURPOSES.get(file, "a copy of the code that was run" if is_code else "its map")


class Step(NamedTuple):
    purpose: str
    command: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Instructions:
    """`notes` are to be read before the `steps`, which are run in the ticket's folder."""

    notes: Sequence[str]
    steps: Sequence[Step]


@dataclass(frozen=True, slots=True, kw_only=True)
class Contents:
    """`example` is the failure that the ticket shows, and `run` its run, if there is one.

    `files` are the scenario and all that it needs. `remarks` say where the ticket falls short.
    """

    cause: RootCause
    source: str
    example: Member
    run: Examined | None
    instructions: Instructions
    files: Mapping[str, bytes] = field(default_factory=dict)
    remarks: Sequence[str] = ()

    @property
    def noun(self) -> str:
        return self.cause.noun

    @property
    def facts(self) -> dict[str, str]:
        worst = self.cause.worst
        told = f"{self.when(worst)}. {worst.finding.detail}" if worst != self.example else ""
        facts = self.cause.facts | {"worst": told}
        return {label.capitalize(): text for label, text in facts.items() if text}

    def when(self, member: Member) -> str:
        name = f"{self.noun.capitalize()} {member.scenario}"
        if member.shrunk_from is not None:
            name = f"Shrunk from scenario {member.shrunk_from}"
        file = f", in {PurePath(member.file).name}" if member.file else ""
        utc = f" ({member.utc})" if member.utc else ""
        return f"{name}, at {member.finding.step * STEP:.1f} s{utc}{file}"
