"""A map as its file describes it. Elements go by their file's ids, and points have shape (n, 2)."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from apollo_bridge.units import Floats

ElementKind = Literal["lane", "crosswalk", "signal", "stop_sign", "yield_sign", "junction"]
ElementId = tuple[ElementKind, str]  # a file's ids may be unique within one kind only
Turn = Literal["left", "straight", "right"]
Side = Literal["left", "right"]
User = Literal["car", "truck", "bus", "motorcycle", "bicycle", "pedestrian"]

TURNS: tuple[Turn, ...] = ("left", "straight", "right")
MOTOR_VEHICLES: frozenset[User] = frozenset({"car", "truck", "bus", "motorcycle"})
# In CommonRoad's words, as is a lane's `use`.
CROSSABLE = frozenset({"dashed", "dashed_dashed", "broad_dashed", "unknown", "no_marking"})

_USERS: dict[str, frozenset[User]] = {
    "sidewalk": frozenset({"pedestrian"}),
    "crosswalk": frozenset({"pedestrian"}),
    "bicycleLane": frozenset({"bicycle"}),
    "busLane": frozenset({"bus"}),
    "busStop": frozenset({"bus"}),
    "shoulder": frozenset(),
    "parking": frozenset(),
    "border": frozenset(),
    "restricted": frozenset(),
    "restricted_area": frozenset(),
}
_PRECEDENCE = ("signal", "stop_sign", "yield_sign")
_SAME_LINE = 3.0  # m along the lane


@dataclass(frozen=True, slots=True, kw_only=True)
class Neighbour:
    lane: str
    is_same_direction: bool = True
    can_change: bool  # whether the line between them may be crossed
    is_apart: bool = False  # so far, in places, that Apollo's planning does not change into it


@dataclass(frozen=True, eq=False, kw_only=True)
class Lane:
    """The bounds run as traffic does, and pair up point by point."""

    left: Floats
    right: Floats
    heights: Floats | None = None  # m, of the middle at each point, where the file has them
    successors: tuple[str, ...] = ()
    left_neighbour: Neighbour | None = None
    right_neighbour: Neighbour | None = None
    left_marking: str | None = None  # None where only a neighbour's `can_change` is known
    right_marking: str | None = None
    use: str = "unknown"
    users: frozenset[User] = MOTOR_VEHICLES  # who may travel the way that the bounds run
    users_against: frozenset[User] = frozenset()  # and who the other way
    speed_limit: float | None = None  # m/s
    routable_share: float = 1.0  # of its length; less where Apollo's router takes it to be shorter
    has_priority: bool = False
    turn_on_red: bool | None = None  # whether a sign allows or forbids it at the light ahead
    junction: str | None = None  # "" in a junction that the file does not name

    @property
    def middle(self) -> Floats:
        return (self.left + self.right) / 2


@dataclass(frozen=True, eq=False)
class Stop:
    """Where a signal or sign stops the traffic of one lane."""

    lane: str
    distance: float  # along the lane
    line: Floats | None  # from the left bound to the right; None is the lane's end


@dataclass(frozen=True, eq=False, kw_only=True)
class Control:
    """A signal, a stop sign or a yield sign."""

    position: Floats
    stops: tuple[Stop, ...]
    turns: frozenset[Turn] = frozenset()  # those of an arrow; a signal with none holds all
    heads: tuple[str, ...] = ()  # the file's ids for a signal's housings

    @property
    def is_arrow(self) -> bool:
        return 0 < len(self.turns) < len(TURNS)


@dataclass(frozen=True, eq=False, kw_only=True)
class Junction:
    """`entries` has the first lane of each way through it, and where that way turns."""

    entries: Mapping[str, Turn]
    crosswalks: tuple[str, ...] = ()
    outline: Floats | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class MapModel:
    """`ids` numbers every element. `source_ids` has the file's id of each that was renumbered."""

    lanes: Mapping[str, Lane]
    ids: Mapping[ElementId, int]
    source_ids: Mapping[int, str] = field(default_factory=dict)
    controls: Mapping[ElementId, Control] = field(default_factory=dict)
    crosswalks: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)  # left, right
    junctions: Mapping[str, Junction] = field(default_factory=dict)
    projection: str = ""  # for PROJ, where the file gives or implies one
    side: Side | None = None  # on which traffic keeps, where the file says
    allows_turn_on_red: bool = False  # where no sign forbids it, by the country or the format

    @cached_property
    def stops(self) -> Mapping[str, Mapping[ElementId, Stop]]:
        """Of each lane that has any, by their controls."""
        found: dict[str, dict[ElementId, Stop]] = defaultdict(dict)
        for element, control in self.controls.items():
            for stop in control.stops:
                found[stop.lane][element] = stop
        return dict(found)

    def stop_line(self, lane: str) -> tuple[Stop, list[ElementId]]:
        """A lane has one line, as in CommonRoad: its main stop, and the controls that share it."""
        stops = self.stops[lane]
        main = stops[min(stops, key=lambda e: (_PRECEDENCE.index(e[0]), -stops[e].distance))]
        apart = {e for e, stop in stops.items() if abs(stop.distance - main.distance) >= _SAME_LINE}
        return main, [element for element in stops if element not in apart]


def users_of(use: str) -> frozenset[User]:
    """Who may travel a lane of this type, where its file names nobody."""
    return _USERS.get(use, MOTOR_VEHICLES)


def predecessors(lanes: Mapping[str, Lane]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for name, lane in lanes.items():
        for after in lane.successors:
            found[after].append(name)
    return found
