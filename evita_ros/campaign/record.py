"""One executed scenario, as a campaign keeps it."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from evita_ros.model.outcome import Outcome
from evita_ros.model.scenario import Scenario
from evita_ros.search.contract import Attempts, Fitness


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """`id` counts from 1, in the order of the search. It holds no clock time."""

    id: int
    scenario: Scenario
    attempts: Attempts
    outcome: Outcome
    fitness: Fitness | None


RECORD_JSON = TypeAdapter(Record)
