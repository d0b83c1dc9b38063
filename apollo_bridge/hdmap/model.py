"""An HD map as plain data. Ids are Apollo's, and points are arrays of shape (n, 2)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from apollo_bridge.units import Floats

ElementKind = Literal["lane", "crosswalk", "signal", "stop_sign", "yield_sign", "junction"]
ElementId = tuple[ElementKind, str]  # Apollo's ids are unique within one kind only.
Link = tuple[str, str]  # from the end of one lane to the start of another
Turn = Literal["left", "straight", "right"]


@dataclass(frozen=True, eq=False)
class Neighbour:
    lane: str
    is_same_direction: bool


@dataclass(frozen=True, eq=False)
class Lane:
    """`left` and `right` have equal numbers of points. Use and markings are CommonRoad's words."""

    centre: Floats
    left: Floats
    right: Floats
    use: str
    is_two_way: bool
    turn: Turn
    speed_limit: float | None
    left_marking: str
    right_marking: str
    left_neighbour: Neighbour | None
    right_neighbour: Neighbour | None


@dataclass(frozen=True, eq=False)
class Stop:
    """Where a signal or sign stops the traffic of one lane."""

    lane: str
    distance: float  # along the lane's centre line
    line: Floats  # from the lane's left boundary to its right
    exits: frozenset[str]  # the successors that the stop applies to


@dataclass(frozen=True, eq=False)
class Control:
    """A signal, a stop sign or a yield sign."""

    position: Floats
    stops: tuple[Stop, ...]


@dataclass(frozen=True, eq=False)
class Junction:
    lanes: tuple[str, ...]
    crosswalks: tuple[str, ...]
    outline: Floats | None


@dataclass(frozen=True, eq=False)
class Layout:
    lanes: Mapping[str, Lane]
    links: tuple[Link, ...]
    crosswalks: Mapping[str, tuple[Floats, Floats]]  # left and right side
    controls: Mapping[ElementId, Control]
    junctions: Mapping[str, Junction]
    projection: str


@dataclass(frozen=True, eq=False, kw_only=True)
class HdMap:
    """An Apollo HD map, as `read_map` gives it.

    Attributes:
        path: The file that was read.
        commonroad_ids: The CommonRoad id of each `(kind, Apollo id)`. The kinds are "lane",
            "crosswalk", "signal", "stop_sign", "yield_sign" and "junction".
        apollo_ids: The same table the other way round.
        centre_lines: Apollo's own centre line of each lane, by Apollo id. Apollo drives on it and
            measures `s` along it; it can lie well off the middle of the lane.
        junction_outlines: The polygon of each junction that has lanes and an area, by Apollo id.
        undeclared_links: Pairs of lanes of which the first ends where the second starts, without
            naming it as a successor. Apollo's router cannot use these.
        signal_groups: For each set of signals that work together, usually a junction's, the
            groups that take turns. The signals of one group always show one colour.
        notes: What was left out, mended or assumed, with a few of the ids.
        noted_ids: For each of those problems, all of the ids.
    """

    path: Path
    commonroad_ids: Mapping[ElementId, int] = field(repr=False)
    apollo_ids: Mapping[int, ElementId] = field(repr=False)
    centre_lines: Mapping[str, Floats] = field(repr=False)
    junction_outlines: Mapping[str, Floats] = field(repr=False)
    undeclared_links: tuple[Link, ...]
    signal_groups: tuple[tuple[tuple[str, ...], ...], ...] = field(repr=False)
    notes: tuple[str, ...]
    noted_ids: Mapping[str, tuple[str, ...]] = field(repr=False)
    _layout: Layout = field(repr=False)
