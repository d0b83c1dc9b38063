"""What each light shows over time."""

import itertools

from apollo_bridge.drive.model import Drive
from apollo_bridge.export.remarks import ExportRemark
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.mapmodel.commonroad import Phases
from apollo_bridge.mapmodel.remarks import Remarks
from apollo_bridge.mapmodel.signals import ALL_RED_STEPS, GREEN_STEPS, YELLOW_STEPS

_TURN = GREEN_STEPS + YELLOW_STEPS + ALL_RED_STEPS


def default_cycles(hd_map: HdMap) -> dict[str, Phases]:
    """The groups of a junction are green one at a time."""
    cycles: dict[str, Phases] = {}
    for groups in hd_map.signal_groups:
        turns = max(len(groups), 2)  # A lone group waits for traffic that the map does not signal.
        for turn, group in enumerate(groups):
            phases = [
                ("red", turn * _TURN),
                ("green", GREEN_STEPS),
                ("yellow", YELLOW_STEPS),
                ("red", ALL_RED_STEPS + (turns - turn - 1) * _TURN),
            ]
            cycles |= dict.fromkeys(group, phases)
    return cycles


def recorded_cycles(hd_map: HdMap, drive: Drive, notes: Remarks) -> dict[str, Phases]:
    """One cycle as long as the drive. No colour is made up for a light that nobody saw."""
    cycles: dict[str, Phases] = {}
    for signal in (id_ for kind, id_ in hd_map.commonroad_ids if kind == "signal"):
        if signal not in drive.lights:
            notes.add(ExportRemark.NO_COLOUR, signal)
        changes = [*drive.lights.get(signal, [(0, "unknown")]), (drive.num_steps, "unknown")]
        cycles[signal] = [
            (colour, end - start) for (start, colour), (end, _) in itertools.pairwise(changes)
        ]
    for signal in drive.lights:
        if signal not in cycles:
            notes.add(ExportRemark.NOT_IN_MAP, signal)
    return cycles
