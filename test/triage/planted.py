"""The reference planner with faults that can be switched on one by one."""

import functools
import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import to_local, wrap_angle
from evita_ros.core.road import lanes_under
from evita_ros.core.vehicle import STEP
from evita_ros.planners import PLANNERS
from evita_ros.planners.reference.rules import Rules

CHO = "commonroad/paper/CHN_Cho-2_2_I-1-1.cr.xml"
US101_9 = "commonroad/paper/USA_US101-9_1_T-1.xml"
US101_15 = "commonroad/paper/USA_US101-15_2_T-1.xml"
US101_23 = "commonroad/paper/USA_US101-23_1_T-1.xml"
BORREGAS = "apollo/maps/borregas_ave"

_TRACKED = 2  # vehicles
_FASTEST_TRACKED = 10.0  # m/s at which a vehicle closes in
_STALE_STEPS = 10
_WEAK_BRAKING = 3.0  # m/s²
_CLOSE_BEHIND = 15.0  # m from the front to a stop sign


class Fault(NamedTuple):
    """A map in the folder of real data on which it can show, and the kinds of finding it gives."""

    map: str
    symptoms: tuple[str, ...] = ("collision",)
    pedestrians: int = 0

    @property
    def settings(self):
        fleet = {"max_vehicles": 5} if self.map == BORREGAS else {}
        return {"max_pedestrians": self.pedestrians, **fleet}

    def symptoms_in(self, outcome):
        """Each one's kind, and whom it concerns."""
        found = (one for one in outcome.findings if one.kind in self.symptoms)
        return {(one.kind, frozenset(one.vehicles)) for one in found}


FAULTS = {
    "blind_spot": Fault(US101_23),
    "blind_to_standing": Fault(BORREGAS),
    "ignores_lights": Fault(BORREGAS, ("red_light",)),
    "blind_to_pedestrians": Fault(BORREGAS, pedestrians=2),
    "misreads_limits": Fault(BORREGAS, ("speeding",)),
    "blind_to_crossing": Fault(BORREGAS),
    "follows_through_stops": Fault(BORREGAS, ("stop_sign",)),
    "late_cut_ins": Fault(US101_15),
    "drops_fast_approaches": Fault(US101_9),
    "tracks_two": Fault(US101_15),
    "stale_tracks": Fault(CHO),
    "weak_brakes": Fault(CHO),
}


class Mix(NamedTuple):
    map: str
    faults: tuple[str, ...]
    settings: dict


_IN_TOWN = {"algorithm": "guided", "max_vehicles": 5, "max_steps": 300}
MIXES = (
    Mix(
        BORREGAS,
        ("blind_to_standing", "ignores_lights", "blind_to_pedestrians"),
        _IN_TOWN | {"max_pedestrians": 2},
    ),
    Mix(BORREGAS, ("blind_to_crossing", "follows_through_stops", "misreads_limits"), _IN_TOWN),
    Mix(US101_23, ("blind_spot", "drops_fast_approaches", "weak_brakes"), {"algorithm": "guided"}),
    Mix(US101_15, ("late_cut_ins", "tracks_two", "blind_to_standing"), {"algorithm": "guided"}),
    Mix(CHO, ("stale_tracks", "weak_brakes", "blind_to_standing"), {"algorithm": "random"}),
)


class Planted:
    """Its options are the names of `FAULTS`."""

    def __init__(self, **switches: bool):
        if unknown := switches.keys() - FAULTS.keys():
            raise ValueError(f"there is no fault {min(unknown)}; there are {', '.join(FAULTS)}")
        self._planner = PLANNERS["reference"]()
        self._faults = {name for name, is_on in switches.items() if is_on}

    def reset(self, mission):
        self._road = _in_miles(mission.road) if "misreads_limits" in self._faults else mission.road
        self._sightings = deque(maxlen=1 + _STALE_STEPS * ("stale_tracks" in self._faults))
        self._planner.reset(replace(mission, road=self._road))
        if "follows_through_stops" in self._faults:
            self._planner._rules = _SharedStops()

    def plan(self, seen):
        lights = seen.lights
        if "ignores_lights" in self._faults:
            lights = dict.fromkeys(lights, "green")
        plan = self._planner.plan(replace(seen, others=self._perceived(seen), lights=lights))
        return _braking_weakly(plan, seen.ego) if "weak_brakes" in self._faults else plan

    def _perceived(self, seen):
        ego = seen.ego
        self._sightings.append(seen.others)
        others = [other for other in self._sightings[0] if not self._misses(ego, other)]
        if "tracks_two" in self._faults:
            others = sorted(others, key=lambda o: math.hypot(o.x - ego.x, o.y - ego.y))[:_TRACKED]
        if "late_cut_ins" in self._faults:
            others = [_snapped_to_lane(self._road, other) for other in others]
        return tuple(others)

    def _misses(self, ego, other):
        if other.kind == "pedestrian":
            return "blind_to_pedestrians" in self._faults
        return any(_HIDES[name](ego, other) for name in self._faults & _HIDES.keys())


def _is_beside(ego, other):
    ahead, left = to_local(other.x - ego.x, other.y - ego.y, ego.heading)
    return ahead < 6.0 and abs(left) < 6.0 and abs(other.heading - ego.heading) < 0.7


def _is_crossing(ego, other):
    return math.pi / 4 < abs(wrap_angle(other.heading - ego.heading)) < 3 * math.pi / 4


def _is_closing_fast(ego, other):
    (vx, vy), (its_vx, its_vy) = ego.velocity, other.velocity
    bearing = math.atan2(other.y - ego.y, other.x - ego.x)
    return to_local(vx - its_vx, vy - its_vy, bearing)[0] > _FASTEST_TRACKED


_HIDES = {
    "blind_spot": _is_beside,
    "blind_to_standing": lambda _, other: other.speed < 0.5,
    "blind_to_crossing": _is_crossing,
    "drops_fast_approaches": _is_closing_fast,
}


@functools.lru_cache(maxsize=2)
def _in_miles(road):
    """As if each limit in km/h were in mph."""
    lanes = {
        i: replace(lane, speed_limit=lane.speed_limit and 1.609 * lane.speed_limit)
        for i, lane in road.lanes.items()
    }
    return replace(road, lanes=lanes)


@functools.lru_cache(maxsize=128)
def _snapped_to_lane(road, other):
    """In the middle of the lane that its centre is in, so that no drift gives a cut-in away."""
    for position in lanes_under(road, other)[:1] if other.kind != "pedestrian" else ():
        x, y = road.point_at(position)
        return replace(other, x=x, y=y, heading=road.lanes[position.lane].heading_at(position.s))
    return other


def _braking_weakly(plan, ego):
    """The simulator takes a plan's speed where it cannot take its positions."""
    slowest = ego.speed - _WEAK_BRAKING * STEP * np.arange(len(plan.times))
    return replace(plan, speed=np.maximum(plan.speed, slowest))


class _SharedStops(Rules):
    """Close behind a vehicle that pulls away from a stop sign, it takes that stop for its own."""

    def __init__(self):
        super().__init__()
        self._shared = set()

    def _must_stop(self, stop, distance, seen):
        is_near = stop.line.kind == "stop_sign" and distance < _CLOSE_BEHIND
        if is_near and any(_is_pulling_away(seen.ego, other, distance) for other in seen.others):
            self._shared.add(stop.line.id)
        return stop.line.id not in self._shared and super()._must_stop(stop, distance, seen)


def _is_pulling_away(ego, other, to_line):
    """Whether `other` is ahead of us, astride the line and gathering speed."""
    ahead, left = to_local(other.x - ego.x, other.y - ego.y, ego.heading)
    is_astride = abs(ahead - ego.length / 2 - to_line) < other.length / 2 and abs(left) < ego.width
    return other.kind == "vehicle" and is_astride and other.acceleration > 0
