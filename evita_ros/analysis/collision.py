"""Oracle: two outlines meet. Its class is the paper's (POI, RIV, RIA), section 5.2.2."""

import math
from collections.abc import Iterator
from dataclasses import replace

import shapely

from evita_ros.model.geometry import boxes_overlap, corners, to_local, wrap_angle
from evita_ros.model.outcome import Finding, Impact
from evita_ros.model.road import RoadMap
from evita_ros.model.trace import Frame, touching_pairs
from evita_ros.model.vehicle import VehicleState

_SUBSTEPS = 50


class CollisionOracle:
    """One finding for each pair. A graze that begins and ends between two steps is missed."""

    def __init__(self, road: RoadMap) -> None:
        self._road = road
        self._seen: set[tuple[int, int]] = set()

    def judge(self, before: Frame, frame: Frame) -> Iterator[Finding]:
        for pair in touching_pairs(frame.vehicles):
            if pair in self._seen:
                continue
            self._seen.add(pair)
            motions = [(before.vehicles.get(i, frame.vehicles[i]), frame.vehicles[i]) for i in pair]
            first, second = _at_first_overlap(*motions)
            x, y = _contact_point(first, second)
            yield Finding(
                kind="collision",
                step=frame.step,
                vehicles=pair,
                x=x,
                y=y,
                lane=self._road.nearest_lane(x, y),
                impact=classify(first, second),
            )


def _at_first_overlap(
    first: tuple[VehicleState, VehicleState], second: tuple[VehicleState, VehicleState]
) -> tuple[VehicleState, VehicleState]:
    # A step at speed sinks one car metres into the other, far past where they met.
    for substep in range(_SUBSTEPS):
        one, other = (_between(*motion, substep / _SUBSTEPS) for motion in (first, second))
        if boxes_overlap(one.box, other.box):
            return one, other
    return first[1], second[1]


def _between(before: VehicleState, after: VehicleState, share: float) -> VehicleState:
    if (before.x, before.y) == (after.x, after.y):
        return after  # a fresh wreck stood for the whole step, whatever speed it had before
    return replace(
        before,
        x=before.x + share * (after.x - before.x),
        y=before.y + share * (after.y - before.y),
        heading=before.heading + share * wrap_angle(after.heading - before.heading),
        speed=before.speed + share * (after.speed - before.speed),
    )


def _contact_point(first: VehicleState, second: VehicleState) -> tuple[float, float]:
    one, other = (shapely.Polygon(corners(state.box)) for state in (first, second))
    overlap = one.intersection(other)
    # Outlines that only touch can miss each other by a rounding error.
    centre = (shapely.shortest_line(one, other) if overlap.is_empty else overlap).centroid
    return centre.x, centre.y


def classify(first: VehicleState, second: VehicleState) -> Impact:
    """The impact of two touching vehicles. Their order makes no difference to its class."""
    # One order, so that rounding errors do not depend on the given one.
    first, second = sorted((first, second), key=lambda state: (state.box, state.speed))
    x, y = _contact_point(first, second)
    _, point, struck = min(
        (round(_speed_towards(state, x, y), 6), _zone(state, x, y), state.id)
        for state in (first, second)
    )
    speed = math.dist(first.velocity, second.velocity)
    angle = abs(wrap_angle(first.heading - second.heading))
    kmh, degrees = round(speed * 3.6, 6), round(math.degrees(angle), 6)
    return Impact(
        struck=struck,
        point=point,
        speed=speed,
        angle=angle,
        speed_bin=10 if kmh > 100 else min(int(kmh // 10), 9),
        angle_bin=min(int(degrees // 18), 9),
    )


def _speed_towards(state: VehicleState, x: float, y: float) -> float:
    along, left = to_local(x - state.x, y - state.y, state.heading)
    return state.speed * along / max(math.hypot(along, left), 1e-9)


def _zone(state: VehicleState, x: float, y: float) -> str:
    """The zone of the outline's point that is nearest to (x, y)."""
    along, left = to_local(x - state.x, y - state.y, state.heading)
    if state.length / 2 - abs(along) < state.width / 2 - abs(left):
        along = math.copysign(state.length / 2, along)
    else:
        left = math.copysign(state.width / 2, left)
    row = "M" if abs(along) <= state.length / 6 else "F" if along > 0 else "B"
    return row + ("C" if abs(left) <= state.width / 6 else "L" if left > 0 else "R")
