"""What each light shows over time."""

import itertools
from collections.abc import Iterable

from commonroad.scenario.traffic_light import (
    TrafficLightCycle,
    TrafficLightCycleElement,
    TrafficLightState,
)

from apollo_bridge.drive.model import Drive
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.notes import Notes

_GREEN, _YELLOW, _ALL_RED = 100, 30, 20  # steps
_TURN = _GREEN + _YELLOW + _ALL_RED
_STATES = {
    "red": TrafficLightState.RED,
    "yellow": TrafficLightState.YELLOW,
    "green": TrafficLightState.GREEN,
    "off": TrafficLightState.INACTIVE,
    "unknown": TrafficLightState.INACTIVE,
}


def default_cycles(hd_map: HdMap) -> dict[str, TrafficLightCycle]:
    """The groups of a junction are green one at a time."""
    cycles: dict[str, TrafficLightCycle] = {}
    for groups in hd_map.signal_groups:
        turns = max(len(groups), 2)  # A lone group waits for traffic that the map does not signal.
        for turn, group in enumerate(groups):
            phases = [
                ("red", turn * _TURN),
                ("green", _GREEN),
                ("yellow", _YELLOW),
                ("red", _ALL_RED + (turns - turn - 1) * _TURN),
            ]
            cycles |= {signal: _cycle(phases) for signal in group}
    return cycles


def recorded_cycles(hd_map: HdMap, drive: Drive, notes: Notes) -> dict[str, TrafficLightCycle]:
    """One cycle as long as the drive. No colour is made up for a light that nobody saw."""
    cycles = {}
    for signal in (id_ for kind, id_ in hd_map.commonroad_ids if kind == "signal"):
        if signal not in drive.lights:
            notes.add("signals with no recorded colour are inactive", signal)
        changes = [*drive.lights.get(signal, [(0, "unknown")]), (drive.num_steps, "unknown")]
        cycles[signal] = _cycle(
            (colour, end - start) for (start, colour), (end, _) in itertools.pairwise(changes)
        )
    for signal in drive.lights:
        if signal not in cycles:
            notes.add("recorded signals that are not in the map", signal)
    return cycles


def _cycle(phases: Iterable[tuple[str, int]]) -> TrafficLightCycle:
    return TrafficLightCycle(
        [TrafficLightCycleElement(_STATES[colour], steps) for colour, steps in phases if steps]
    )
