"""What a campaign keeps: each executed scenario, and what it began with."""

from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict, TypeAdapter

from evita_ros.analysis.coverage.reached import Reached
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.sketch import Sketch
from evita_ros.results.notes import StoredNote
from evita_ros.scenarios.stored import StoredScenario
from evita_ros.search.contract import Attempts, Fitness


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """What a scenario was shrunk from, and for which of its failures."""

    scenario: int
    signature: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """`id` counts from 1, in the order of the search. It holds no clock time.

    `unfair` has the rule of a fair start that each vehicle was allowed to break.
    """

    id: int
    scenario: StoredScenario
    attempts: Attempts
    outcome: Outcome
    fitness: Fitness | None
    origin: Origin | None = None
    reached: Reached | None = None  # earlier releases kept none
    sketch: Sketch | None = None  # if its search learns from it
    unfair: dict[int, str] = field(default_factory=dict)

    @property
    def planned_steps(self) -> int:
        """What the planners were asked for: a vehicle that waits for its start plans nothing."""
        avs, drives = self.scenario.avs, self.outcome.drives
        return sum(max(drive.last_step - avs[drive.vehicle].start_step, 0) for drive in drives)

    @property
    def unfair_collisions(self) -> list[Finding]:
        found = self.outcome.findings
        return [one for one in found if one.impact and self.unfair.keys() & one.vehicles]

    @property
    def has_failed_planner(self) -> bool:
        return any(drive.ending == "failed" for drive in self.outcome.drives)


RECORD_JSON = TypeAdapter(Record)


class Beginning(BaseModel):
    """What a search needs, besides its map and settings, to take the same course again.

    `scenarios` were put into the first population. `files` are the user's planners and oracles.
    """

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    is_search: bool = False
    scenarios: list[StoredScenario] = []
    notes: list[StoredNote] = []
    files: dict[str, bytes] = {}
