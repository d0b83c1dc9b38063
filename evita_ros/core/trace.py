"""What was driven. Every source of driving yields this, and the analysis needs nothing else."""

import math
import struct
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias, overload

from evita_ros.core.geometry import boxes_overlap
from evita_ros.core.levels import is_one_level
from evita_ros.core.plan import Plan, X, Y
from evita_ros.core.signals import Colour
from evita_ros.core.states import States, Users
from evita_ros.core.vehicle import VehicleState

Ending: TypeAlias = Literal["arrived", "collided", "off_road", "timed_out", "failed", "interrupted"]
"""A run ends when a planner has `failed`, and so the other vehicles are `interrupted`."""
_pose = struct.Struct("<q4d").pack


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Frame:
    """The scene at one step, by id: the vehicles under test, and the plans that they made there.

    `others` are road users that are not judged, such as pedestrians; their ids differ from the
    vehicles'. A light whose colour is not known is missing from `lights`. Unless it
    `has_perception`, nothing is known of other road users. `seen` has the road users as each
    vehicle's sensor gave them; logs and the traces of the first release lack it.
    `seen_lights` has the colours as a vehicle saw them, where that was not as they were.
    """

    step: int
    vehicles: Mapping[int, VehicleState]
    plans: Mapping[int, Plan]
    others: Mapping[int, VehicleState] = field(default_factory=dict)
    lights: Mapping[int, Colour] = field(default_factory=dict)
    has_perception: bool = True
    seen: Mapping[int, tuple[VehicleState, ...]] | None = None
    seen_lights: Mapping[int, Mapping[int, Colour]] | None = None

    @property
    def everyone(self) -> Mapping[int, VehicleState]:
        return {**self.vehicles, **self.others} if self.others else self.vehicles

    def seen_by(self, vehicle: int, reach: float = math.inf) -> tuple[VehicleState, ...]:
        """Where that was not kept, all within `reach`."""
        if self.seen is None:
            return perceived(self.vehicles[vehicle], self.everyone.values(), reach)
        return self.seen[vehicle]

    def lights_seen_by(self, vehicle: int) -> Mapping[int, Colour]:
        return (self.seen_lights or {}).get(vehicle, self.lights)

    def checksum(self) -> int:
        """Changes with any bit of a vehicle's pose or speed, or of a planned position."""
        states = self.everyone.values()
        crc = zlib.crc32(b"".join([_pose(s.id, s.x, s.y, s.heading, s.speed) for s in states]))
        for plan in self.plans.values():
            crc = zlib.crc32(plan.columns[X : Y + 1].data, crc)
        return crc


@dataclass(frozen=True, slots=True, kw_only=True)
class Drive:
    """How one vehicle's run ended. `clamped_steps` counts plans that no car could follow.

    `is_waiting_at_light` is for one that timed out at a red or yellow light, or in its queue.
    `planner` names the planner that drove, and `traceback` is of its failure.
    """

    vehicle: int
    ending: Ending
    last_step: int
    distance: float
    clamped_steps: int
    is_waiting_at_light: bool = False
    planner: str = ""
    traceback: str = ""


class FrameView(Sequence[Frame]):
    """Frames that are made from arrays when asked for: an hour has a million states.

    `frame_of` gets a step's index, its judged vehicles and its other road users.
    """

    def __init__(self, states: States, frame_of: Callable[[int, Users, Users], Frame]) -> None:
        self.states, self._frame_of = states, frame_of

    def __len__(self) -> int:
        return len(self.states)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self._frame_of(chosen, *self.states.at(chosen))
        return [self[k] for k in chosen]


@dataclass(frozen=True, eq=False, kw_only=True)
class Trace:
    """`routes` has the lanes that each vehicle set out to drive, where those are known.

    `logs` has what each vehicle's planner has printed. Only a trace straight from the simulator
    `is_placed`: its states have their heights.
    """

    frames: Sequence[Frame]
    drives: tuple[Drive, ...]
    routes: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    logs: Mapping[int, str] = field(default_factory=dict)
    is_placed: bool = False

    @cached_property
    def states(self) -> States:
        """The arrays that the frames are a view of; or of frames that a planner needed anyway."""
        if isinstance(self.frames, FrameView):
            return self.frames.states
        return States.of((frame.vehicles, frame.others) for frame in self.frames)

    @property
    def planners(self) -> dict[int, str]:
        return {drive.vehicle: drive.planner for drive in self.drives}

    def states_of(self, vehicle: int) -> list[VehicleState]:
        return self.states.rows.states(self.states.rows.ids == vehicle)

    def with_perception(self, reach: float) -> "Trace":
        """If it lacks what the vehicles saw, they are taken to have seen so far."""
        frames = [
            replace(frame, seen={i: frame.seen_by(i, reach) for i in frame.vehicles})
            for frame in self.frames
        ]
        return replace(self, frames=frames)


def close_pairs(
    vehicles: Mapping[int, VehicleState], others: Collection[VehicleState], margin: float
) -> Iterator[tuple[VehicleState, VehicleState]]:
    """Each vehicle and whoever on its level may be within `margin` of its outline."""
    rest = [*vehicles.values(), *others]
    largest = max([one.length + one.width for one in rest], default=0.0) / 2
    for first in vehicles.values():
        del rest[0]
        x, y, own_reach = first.x, first.y, (first.length + first.width) / 2 + margin
        west, east = x - own_reach - largest, x + own_reach + largest
        for second in [one for one in rest if west < one.x < east]:
            reach = own_reach + (second.length + second.width) / 2
            is_near = -reach < x - second.x < reach and -reach < y - second.y < reach
            if is_near and is_one_level(first.z, second.z):
                yield first, second


def touching_pairs(
    vehicles: Mapping[int, VehicleState], others: Collection[VehicleState] = ()
) -> list[tuple[int, int]]:
    """The ids of each vehicle and whoever's outline it meets, the lower first."""
    touching = (
        (first.id, second.id)
        for first, second in close_pairs(vehicles, others, 0.0)
        if boxes_overlap(first.box, second.box)
    )
    # Those of two vehicles first.
    return [(min(pair), max(pair)) for pair in sorted(touching, key=lambda p: p[1] not in vehicles)]


def perceived(
    ego: VehicleState, users: Iterable[VehicleState], reach: float
) -> tuple[VehicleState, ...]:
    own, x, y = ego.id, ego.x, ego.y
    return tuple([s for s in users if s.id != own and math.hypot(s.x - x, s.y - y) <= reach])
