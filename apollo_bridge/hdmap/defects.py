"""Faults of a map that are kept as they are, but that whoever drives on it should know of."""

import numpy as np
import shapely

from apollo_bridge.hdmap.links import LaneGraph
from apollo_bridge.hdmap.model import Layout
from apollo_bridge.notes import Notes


def note_crossed_outlines(layout: Layout, notes: Notes) -> None:
    for id_, lane in layout.lanes.items():
        if not shapely.Polygon(np.vstack([lane.right, lane.left[::-1]])).is_valid:
            notes.add("lanes whose outline crosses itself", id_)


def note_unheld_approaches(layout: Layout, graph: LaneGraph, notes: Notes) -> None:
    """No signal cycle keeps the traffic of these lanes away from traffic that has green."""
    stops = [(kind, stop) for (kind, _), c in layout.controls.items() for stop in c.stops]
    held = {stop.lane for _, stop in stops}
    signalled = {lane for kind, stop in stops if kind == "signal" for lane in stop.exits}
    for junction in layout.junctions.values():
        if signalled.isdisjoint(junction.lanes):
            continue
        for lane in junction.lanes:
            for before in graph.predecessors[lane]:
                if before not in junction.lanes and held.isdisjoint((before, lane)):
                    notes.add(
                        "lanes that enter a signalled junction with no signal or sign", before
                    )
