"""An HD map as plain data. Ids are Apollo's, and points are arrays of shape (n, 2)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from apollo_bridge.mapmodel.model import Control, ElementId, Lane, MapModel, Turn
from apollo_bridge.mapmodel.remarks import Remark
from apollo_bridge.units import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class HdLane(Lane):
    centre: Floats  # Apollo's own, which can lie well off the middle
    stated_length: float  # m, at which Apollo's router takes it to end
    turn: Turn


@dataclass(frozen=True, eq=False, kw_only=True)
class HdControl(Control):
    exits: Mapping[str, frozenset[str]]  # for each stop's lane, the successors that it holds


@dataclass(frozen=True, eq=False, kw_only=True)
class HdModel(MapModel):
    """The map model, with what else Apollo's file tells."""

    lanes: Mapping[str, HdLane]
    controls: Mapping[ElementId, HdControl]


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
        stated_lengths: The length that Apollo's router takes each lane to have, by Apollo id.
        junction_outlines: The polygon of each junction that has lanes and an area, by Apollo id.
        undeclared_links: Pairs of lanes of which the first ends where the second starts, without
            naming it as a successor. Apollo's router cannot use these.
        signal_groups: For each set of signals that work together, usually a junction's, the
            groups that take turns. The signals of one group always show one colour.
        notes: What was left out, fixed or assumed, with a few of the ids.
        noted_ids: For each of those problems, all of the ids.
    """

    path: Path
    commonroad_ids: Mapping[ElementId, int] = field(repr=False)
    apollo_ids: Mapping[int, ElementId] = field(repr=False)
    centre_lines: Mapping[str, Floats] = field(repr=False)
    stated_lengths: Mapping[str, float] = field(repr=False)
    junction_outlines: Mapping[str, Floats] = field(repr=False)
    undeclared_links: tuple[tuple[str, str], ...]
    signal_groups: tuple[tuple[tuple[str, ...], ...], ...] = field(repr=False)
    notes: tuple[str, ...]
    noted_ids: Mapping[str, tuple[str, ...]] = field(repr=False)
    _model: HdModel = field(repr=False)
    _remarks: tuple[Remark, ...] = field(repr=False)
