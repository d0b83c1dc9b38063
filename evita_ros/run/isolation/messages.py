"""What a supervisor and its worker say to each other."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from evita_ros.analysis.oracle_calls import oracle_index
from evita_ros.config.settings import RunSettings
from evita_ros.core.road import RoadMap
from evita_ros.errors import EvitaError
from evita_ros.planners.deadline import Turn
from evita_ros.run.execution import Request, Result
from evita_ros.run.isolation.journal import CrashDump
from evita_ros.run.isolation.process import Timeout

ALL_PLANNERS = -1
"""On the clock in a vehicle's place, while they are imported and tried."""


@dataclass(frozen=True, slots=True)
class Job:
    """All that a worker needs, on any machine."""

    payload: bytes  # the map and the settings, which a supervisor need not unpack
    files: Mapping[str, bytes]
    planner_timeout: float
    oracles: Sequence[str]
    oracle_timeout: float
    has_foreign_code: bool

    @classmethod
    def of(cls, road: RoadMap, settings: RunSettings, files: Mapping[str, bytes]) -> Self:
        payload = pickle.dumps((road, settings), 5)  # the first that keeps an array read-only
        return cls(
            payload,
            files,
            settings.planner_timeout,
            settings.oracles,
            settings.oracle_timeout,
            settings.has_foreign_code,
        )

    def oracle_of(self, turn: Turn | None) -> str | None:
        index = oracle_index(turn) if turn else None
        return None if index is None else self.oracles[index]

    def timeout_for(self, turn: Turn) -> Timeout:
        if self.oracle_of(turn):
            return Timeout(self.oracle_timeout, "oracle_timeout")
        return Timeout(self.planner_timeout, "planner_timeout")


class Crash(NamedTuple):
    """`reason` goes on from "The planner"."""

    vehicle: int
    reason: str
    dump: CrashDump


class WorkerRequest(NamedTuple):
    """After a `crash`, no planner is called: the run is made again from the journal."""

    request: Request
    is_watched: bool
    crash: Crash | None = None


class Answer(NamedTuple):
    """A worker `is_spent` once a planner has raised in it.

    What that left behind, such as a broken GPU context, would make false findings of later
    scenarios.
    """

    value: Result | EvitaError
    is_spent: bool


class ObserverCall(NamedTuple):
    """A call for the observer of a watched scenario, sent before the answer."""

    method: str
    arguments: tuple[Any, ...]
