"""The stretches of lane that pass above another road, which a picture draws on top."""

import functools
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import Floats, arc_lengths
from evita_ros.core.levels import HEADROOM
from evita_ros.core.road import Lane, RoadMap


class Deck(NamedTuple):
    """It covers whatever is lower than `underside`."""

    lane: Lane
    left: Floats
    right: Floats
    underside: float


@functools.lru_cache(maxsize=8)
def decks_of(road: RoadMap) -> list[Deck]:
    """The lowest first."""
    if road.levels is None:
        return []
    decks, first = [], 0
    for lane in road.lanes.values():
        spots = lane.spots()
        above = np.flatnonzero(road.levels.is_above[first : first + len(spots)])
        first += len(spots)
        for run in np.split(above, np.flatnonzero(np.diff(above) > 1) + 1):
            if len(run) > 1:
                left, right = _bounds(lane, run / (len(spots) - 1))
                decks.append(Deck(lane, left, right, float(spots[run, 2].min()) - HEADROOM / 2))
    return sorted(decks, key=lambda deck: deck.underside)


def _bounds(lane: Lane, shares: Floats) -> list[Floats]:
    along = arc_lengths((lane.left_bound + lane.right_bound) / 2)
    return [
        np.column_stack([np.interp(shares * along[-1], along, axis) for axis in bound.T])
        for bound in (lane.left_bound, lane.right_bound)
    ]
