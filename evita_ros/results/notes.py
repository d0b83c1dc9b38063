"""What a user must know beside the numbers. It is stored as codes and fields, and worded here."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, TypeAlias

from pydantic import BeforeValidator

from evita_ros.printable import storable


class NoteCode(Enum):
    """The name is what is stored, and the value is the wording. Call one with its fields."""

    STALLED = (
        "VEHICLES DID NOT MOVE: {stalled} of {vehicles} did no more than roll to a halt, so these "
        "results say little. Check the planner, the speed limits and max_steps."
    )
    CLAMPED = (
        "{share:.0%} of the plans of {planner} asked for more than the vehicle can do, and were "
        "clamped. A plan must start where the vehicle's centre is, with its speed and heading, in "
        "m, m/s and radians, and keep to the mission's limits."
    )
    PLANNERS_FAILED = (
        "Planners that failed: {count}. Each ended its scenario early; its finding says why."
    )
    NOT_REPEATING = (
        "This set-up does not repeat its runs, so the digest will differ next time, and replay, "
        "shrink and check count how often a failure recurs. `evita doctor` tells what an attached "
        "instance lacks."
    )
    ERRORS = (
        "{count} of {total} scenarios ended in an error, and were not judged. The first was "
        "scenario {scenario}: {error}"
    )
    MAP_LOSS = (
        "THE MAP WAS NOT UNDERSTOOD where vehicles drive, so verdicts there may be wrong: {what}. "
        "Fix the map{or_else}; or, for a gate, accept it with the line {waiver} in a --baseline "
        "file."
    )
    MAP_DEFECT = "In the map, {what}."
    NO_CROSSWALK = "There are no pedestrians, as the map has no crosswalk."
    EXHAUSTED = "The search ended early: it found no new valid scenario."
    EDITED = "{file} has been edited, but the campaign keeps to the version that it began with."
    OTHER_VERSION = (
        "The campaign began with evita_ros {then}, and goes on with {now}, which may drive or "
        "judge differently."
    )
    FROM_LEFT_OUT = "--from left out {refusal}."
    FROM_FILE = "--from {which}: {text}"
    FROM_OVER_LIMIT = "--from gave {count:,} scenarios, but the limit was then {limit:,}."
    UNFAIR = (
        "Vehicle {vehicle} breaks the rule {rule}, so a failure may not be the planner's fault."
    )
    UNFAIR_OTHER = (
        "Road user {vehicle} breaks the rule {rule}, so a failure may not be the planner's fault."
    )
    LATE_VEHICLE = (
        "Vehicle {vehicle} never set off: its start_step is {start}, and its run ended at step "
        "{last}."
    )
    LATE_PEDESTRIAN = (
        "Pedestrian {number} never set out: its start_step is {start}, and the run ended at step "
        "{last}."
    )
    NO_SAFE_GAP = (
        "Pedestrian {number} never set out: it found no safe gap, and the run ended at step {last}."
    )
    IN_FILE = "{file}: {text}"
    FAULTY_DATA = "Faulty data in {where}: {fault}. {what} is not judged."
    NOT_SEARCHED = "{folder} was not searched: {cause}"
    PASSED_OVER = "Passed over {which}: {remedy}."
    RELAYED = "{text}"  # from a fleet, an ODD or a scenario's file; or from an older store

    def __call__(self, **fields: object) -> "Note":
        kept = {k: v if isinstance(v, int | float) else storable(v) for k, v in fields.items()}
        return Note(self.name, kept)


@dataclass(frozen=True, slots=True)
class Note:
    code: str
    fields: dict[str, int | float | str]

    def __str__(self) -> str:
        try:
            return NoteCode[self.code].value.format_map(self.fields)
        except (KeyError, ValueError):  # a later release's
            return f"{self.code}: {self.fields}"


def relayed(texts: Iterable[str]) -> list[Note]:
    return [NoteCode.RELAYED(text=text) for text in texts]


def _from_older_stores(stored: object) -> object:
    """Formats 1 and 2 had sentences; in format 2, one about a log's file had that beside it."""
    if isinstance(stored, dict) and "code" not in stored:
        return NoteCode.IN_FILE(**stored)
    return NoteCode.RELAYED(text=stored) if isinstance(stored, str) else stored


StoredNote: TypeAlias = Annotated[Note, BeforeValidator(_from_older_stores)]
