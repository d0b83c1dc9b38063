"""What the reader of any kind of log hands to the analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeAlias

from pydantic import Field, model_validator

from evita_ros.core.durations import Seconds
from evita_ros.core.needs import Need
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.settings import BaseSettings
from evita_ros.core.trace import Trace
from evita_ros.errors import InputError
from evita_ros.results.drive import Omission
from evita_ros.results.notes import Note
from evita_ros.topics.facts import MapData

Parts: TypeAlias = tuple[Path, ...]
"""The files of one recording, in order."""


class SeparateRunsError(InputError):
    """Recordings that were given as one run do not fit together."""


class ReadingSettings(BaseSettings):
    """The defaults are those of Apollo's Lincoln MKZ. Autoware's bags have their own."""

    vehicle_length: float = Field(
        4.933, gt=0, le=30, description="Of a recording vehicle, m; Autoware's is 4.89."
    )
    vehicle_width: float = Field(
        2.11, gt=0, le=4, description="Of a recording vehicle, m; Autoware's is 1.896."
    )
    rear_overhang: float = Field(
        1.043,
        ge=0,
        description="From the point that a pose gives back to the rear, m; Autoware's is 1.1.",
    )
    min_sighting_time: Seconds = Field(
        0.5, ge=0, description="What was perceived for less time than this cannot be struck, s."
    )
    routing_timeout: Seconds = Field(
        5.0, ge=0, description="A request for a route has failed after this long unanswered, s."
    )
    remap: dict[str, str] = Field(
        default_factory=dict, description="Our name for a topic or a namespace of a bag."
    )

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.rear_overhang >= self.vehicle_length:
            raise ValueError("rear_overhang must be less than vehicle_length")
        for name in (name for pair in self.remap.items() for name in pair):
            if not name.startswith("/"):
                raise ValueError(f"remap has {name!r}: a topic's name must start with /")
        return self


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Log:
    """One drive. Unless it names them, its recording vehicles count from 1 in the order given.

    Attributes:
        start_time: Of step 0, in seconds since 1970.
        file_steps: The step at which each file begins, where that is known.
        judged_steps: The steps at which a vehicle is judged, summed over the vehicles.
        perceived_ids: For each of the others, its ids in the log.
        lacks: The needs that no judged vehicle's data meet, each with the channel that would.
        road: The map that it was read with: the one given, or else its own.
        warnings: What makes its results doubtful, such as a part that was lost.
        own_map: Its own map, if that is the one.
        scenario: Its number, if the log tells scenarios apart.
        thresholds: The analysis settings that it was recorded with, if its format has them.
        step_times: When each step was recorded, if that need not follow from `start_time`.
        destinations: For each vehicle, where it was routed to from some steps on.
        error: The fault of the set-up that ended it.
    """

    trace: Trace
    start_time: float
    file_steps: Mapping[Path, int]
    judged_steps: int
    perceived_ids: Mapping[int, tuple[int | str, ...]]
    lacks: Mapping[Need, str]
    left_out: tuple[Omission, ...]
    notes: tuple[Note, ...]
    road: RoadMap | None
    warnings: tuple[Note, ...] = ()
    own_map: MapData | None = None
    scenario: int | None = None
    thresholds: Mapping[str, object] | None = None
    step_times: Mapping[int, float] = field(default_factory=dict)
    destinations: Mapping[int, Mapping[int, LanePosition]] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LogFormat:
    """Each function raises InputError for a file that it cannot use.

    Attributes:
        find: The recordings of this format among some files.
        parts_of: The whole recording that a user means by a path.
        time_span: When a recording begins and ends, found cheaply. None if a recording holds all
            vehicles, and so is never joined with another.
        read: The drives that the recordings of one or more vehicles show.
        has_thresholds: Whether its logs have defaults of their own, which ours must not replace.
    """

    find: Callable[[Iterable[Path]], list[Parts]]
    parts_of: Callable[[Path], Parts]
    time_span: Callable[[Parts], tuple[float, float]] | None
    read: Callable[[Sequence[Parts], RoadMap | None, ReadingSettings], Iterable[Log]]
    has_thresholds: bool = False
