"""A drive as plain data.

Time is a step of 0.1 s from the drive's start. Positions are centres in map metres, of shape
(n, 2). Headings are radians anticlockwise from east, within ±π.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import numpy as np

from apollo_bridge.mapmodel.remarks import Remark
from apollo_bridge.units import Flags, Floats, Steps

TrackKind = Literal["vehicle", "pedestrian", "bicycle", "unknown"]
Subtype = Literal["truck", "bus", "motorcycle"]
Colour = Literal["unknown", "red", "yellow", "green", "off"]
Action = Literal["stop", "follow", "yield", "overtake", "nudge", "avoid", "side_pass"]
Cause = Literal[
    "vehicle",
    "pedestrian",
    "bicycle",
    "obstacle",
    "signal",
    "stop_sign",
    "yield_sign",
    "crosswalk",
    "junction",
    "keep_clear",
    "destination",
    "path_end",
    "manoeuvre",
    "unknown",
]
Task = Literal[
    "cruise", "stop", "estop", "change_lane", "mission_complete", "not_ready", "parking", "unknown"
]
Side = Literal["left", "right"]


@dataclass(frozen=True, kw_only=True)
class VehicleShape:
    """The size of a recording vehicle in metres. The default is Apollo's Lincoln MKZ."""

    length: float = 4.933
    width: float = 2.11
    rear_overhang: float = 1.043  # from the rear axle to the rear

    def __post_init__(self) -> None:
        if not (self.width > 0 and 0 <= self.rear_overhang < self.length):
            raise ValueError(f"no vehicle has the size {self}")

    @property
    def centre_offset(self) -> float:
        """How far the centre lies ahead of the rear axle, which is Apollo's reference point."""
        return self.length / 2 - self.rear_overhang


@dataclass(frozen=True, eq=False, kw_only=True)
class Track:
    """One road user. The arrays have a row for each of `steps`, which skip where it was unseen.

    Speeds and accelerations are along the heading. Only a recording vehicle's speed can be
    negative, since perception may report a heading backwards. `is_measured` is false for the rows
    that only bridge a dropout. `subtype` is for a "vehicle" that perception calls a truck or a
    bus, and a "bicycle" that it calls a motorcycle.
    """

    kind: TrackKind
    length: float
    width: float
    steps: Steps = field(repr=False)
    positions: Floats = field(repr=False)
    headings: Floats = field(repr=False)
    speeds: Floats = field(repr=False)
    accelerations: Floats = field(repr=False)
    is_measured: Flags = field(repr=False)
    subtype: Subtype | None = None


@dataclass(frozen=True, kw_only=True)
class Decision:
    """What planning decided to do about one thing.

    Attributes:
        cause: What kind of thing. "obstacle" is a real one of unknown type, or unrecorded.
        object_id: Apollo's id for it, such as "401" or "TL_signal_3".
        track: For a perceived road user, its index in `Drive.tracks`.
        map_id: For a map element, its Apollo id, such as "signal_3".
        stop_reason: For a stop, Apollo's reason code in lower case, such as "yellow_signal".
    """

    action: Action
    cause: Cause
    object_id: str
    track: int | None = None
    map_id: str | None = None
    stop_reason: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """The last plan made in a step. The arrays have a row for each of `steps`, and can be empty.

    Attributes:
        task: Apollo's main decision.
        main_stop: For the task "stop", the decision with the nearest fence.
        decisions: Each once, however many predicted paths an obstacle has.
        lane_change: The side to which the vehicle is changing lane.
        is_estop: Planning demands an emergency stop.
        is_replan: Planning started again from the measured state. It says nothing of traffic.
        is_explained: Planning tells its decisions, so that having none means a free road.
    """

    step: int
    task: Task
    main_stop: Decision | None
    decisions: tuple[Decision, ...]
    lane_change: Side | None
    is_estop: bool
    is_replan: bool
    is_explained: bool = True
    steps: Steps = field(repr=False)
    positions: Floats = field(repr=False)
    headings: Floats = field(repr=False)
    speeds: Floats = field(repr=False)

    @classmethod
    def outline(
        cls,
        *,
        task: Task,
        decisions: tuple[Decision, ...],
        is_estop: bool,
        main_stop: Decision | None = None,
        lane_change: Side | None = None,
        is_replan: bool = False,
        is_explained: bool = True,
    ) -> Self:
        """One with no step and no states yet."""
        return cls(
            step=0,
            task=task,
            main_stop=main_stop,
            decisions=decisions,
            lane_change=lane_change,
            is_estop=is_estop,
            is_replan=is_replan,
            is_explained=is_explained,
            steps=np.empty(0, dtype=np.int64),
            positions=np.empty((0, 2)),
            headings=np.empty(0),
            speeds=np.empty(0),
        )


@dataclass(frozen=True, kw_only=True)
class Routing:
    """A request for a route, whose `lanes` are None, or a response: without lanes, it failed.

    `end_s` is how far along the last lane it ends, if the response says.
    """

    step: int
    lanes: tuple[str, ...] | None
    end_s: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Recording:
    """What one record says of the vehicle that made it.

    Attributes:
        path: The record's first file.
        part_steps: For each of its files that places something, the step at which it begins.
        track: The vehicle's index in `Drive.tracks`; None if the record has no pose.
        pose_steps: The stretches that its own poses cover. Other records may add to its track.
        track_of_perception_id: For each obstacle that it perceived, the index in `Drive.tracks`.
        plans: In order, at most one a step.
        manual_steps: The stretches in which the chassis was not fully automatic.
        routings: In order. One that was made before the drive has step 0.
        message_counts: Usable messages on each channel that `read_drive` reads, zeros included.
    """

    path: Path
    part_steps: Mapping[Path, int] = field(repr=False)
    track: int | None
    pose_steps: tuple[range, ...]
    track_of_perception_id: Mapping[int, int] = field(repr=False)
    plans: tuple[Plan, ...] = field(repr=False)
    manual_steps: tuple[range, ...]
    routings: tuple[Routing, ...]
    message_counts: Mapping[str, int]

    @property
    def route(self) -> tuple[str, ...] | None:
        """The lanes of the last routing response; None if there was no response."""
        responses = (routing.lanes for routing in reversed(self.routings))
        return next((lanes for lanes in responses if lanes is not None), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class Drive:
    """One run, from one record or from a record for each vehicle.

    Attributes:
        start_time: The time of step 0, in seconds on the clock of the messages' headers.
        num_steps: The number of steps of 0.1 s.
        tracks: Every road user once; the recording vehicles come first.
        lights: For each signal's Apollo id, `(step, colour)` at step 0 and at each change.
        recordings: One for each record, in the order given.
        notes: What was lost, absent or left out.
        losses: Those of the notes that tell of messages which were recorded and are gone.
        remarks: The notes as codes and fields.
    """

    start_time: float
    num_steps: int
    tracks: tuple[Track, ...] = field(repr=False)
    lights: Mapping[str, tuple[tuple[int, Colour], ...]] = field(repr=False)
    recordings: tuple[Recording, ...]
    notes: tuple[str, ...]
    losses: tuple[str, ...] = ()
    remarks: tuple[Remark, ...] = field(default=(), repr=False)
