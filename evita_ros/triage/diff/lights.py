"""A planner that has learnt to stop at red also slows for lights that it used to pass lawfully."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from evita_ros.core.geometry import to_local
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Trace
from evita_ros.triage.diff.change import Change
from evita_ros.triage.diff.measures import MEASURES, SPEEDING
from evita_ros.triage.diff.pair import Pair

_RED_LIGHT = "red_light"
_NEAR = 80.0  # m
_SLOWING = 0.3  # m/s in a second
_SECOND = 10  # steps
_QUEUE = 1 / 3  # of ample room; a queue at a light is no closer
_PRICES = {measure.name: measure for measure in MEASURES if measure is not SPEEDING}


def slows_for_a_light(road: RoadMap, trace: Trace) -> bool:
    """Whether any vehicle slows down with a red or yellow light of its route just ahead."""
    frames = trace.frames[::_SECOND]
    for vehicle, route in trace.routes.items():
        lights = [
            (line.id, road.point_at(line.position))
            for lane, after in zip_longest(route, route[1:])
            for line in road.lanes[lane].stop_lines
            if line.kind == "light" and line.holds(after)
        ]
        for frame, later in zip(frames, frames[1:] if lights else (), strict=False):
            now, then = frame.vehicles.get(vehicle), later.vehicles.get(vehicle)
            if now and then and now.speed - then.speed > _SLOWING:
                closed = (at for i, at in lights if frame.lights.get(i, "green") != "green")
                offsets = (to_local(x - now.x, y - now.y, now.heading) for x, y in closed)
                if any(ahead > 0 and math.hypot(ahead, left) < _NEAR for ahead, left in offsets):
                    return True
    return False


def is_worse_by_measures(pair: Pair) -> bool:
    losses = (change for change in pair.changes if change.is_worse)
    return pair.verdict == "worse" and all(map(_may_be_their_price, losses))


def _may_be_their_price(loss: Change) -> bool:
    if not (measure := _PRICES.get(loss.what)):
        return False
    return measure.ample is None or (loss.after or 0.0) >= _QUEUE * measure.ample


def with_lights_heeded(pairs: Sequence[Pair], slowing: set[int]) -> list[Pair]:
    """If most red lights are no longer run, the time and comfort that lights cost are no loss."""
    fixed = left = 0
    for kept, gone, new in (pair.findings for pair in pairs):
        fixed += sum(found.kind == _RED_LIGHT for found in gone)
        left += sum(found.kind == _RED_LIGHT for found in (*new, *(now for _, now in kept)))
    return [
        replace(pair, verdict="same", is_price_of_lights=True)
        if fixed > 2 * left and pair.scenario in slowing and not pair.doubts
        else pair
        for pair in pairs
    ]
