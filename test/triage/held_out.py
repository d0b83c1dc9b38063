"""The reference planner with more faults, written without sight of how causes are sorted."""

import functools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evita_ros.core.geometry import arc_lengths, to_local
from evita_ros.planners import PLANNERS
from evita_ros.planners.reference.rules import Rules

TOWN01 = "opendrive/Town01.xodr"
CUBE_TOWN = "apollo/maps/cube_town"
COLOGNE = "commonroad/paper/DEU_Cologne-79_2_I-1.cr.xml"
US101_3 = "commonroad/other/USA_US101-3_3_T-1.xml"

_COMMITTED = 35.0  # m from the front to a light
_AS_GOOD_AS_STANDING = 1.5  # m/s
_AT_THE_SIGN = 4.0  # m
_SURELY_IN_SIGHT = 60.0  # m; one who is lost further off has left the sensors' range
_MAP_SPACING = 15.0  # m
_PULLED_AWAY = 3.0  # m/s

FAULTS = (
    "commits_on_green",
    "latches_red",
    "rolls_through_stops",
    "lurches_off",
    "coarse_map",
    "keeps_lost_tracks",
    "drops_unclassified",
    "adds_own_speed",
    "swaps_long_boxes",
)


class Mix(NamedTuple):
    map: str
    faults: tuple[str, ...]
    settings: dict


# Short routes and short patience, so that faults at junctions and goals show in a short run.
_IN_TOWN = {
    "algorithm": "guided",
    "min_vehicles": 3,
    "max_vehicles": 5,
    "max_steps": 300,
    "max_route_length": 150,
    "standstill_time": 5,
}
MIXES = (
    Mix(TOWN01, ("commits_on_green", "coarse_map", "keeps_lost_tracks"), _IN_TOWN),
    Mix(CUBE_TOWN, ("rolls_through_stops", "latches_red", "lurches_off"), _IN_TOWN),
    Mix(
        COLOGNE,
        ("lurches_off", "drops_unclassified", "keeps_lost_tracks"),
        _IN_TOWN
        | {
            "default_speed_limit": 14,
            "max_parked": 2,
            "parked_types": "obstacle",
            "block_lanes": True,
        },
    ),
    Mix(
        US101_3,
        ("adds_own_speed", "swaps_long_boxes", "drops_unclassified"),
        {
            "algorithm": "guided",
            "max_vehicles": 5,
            "max_parked": 2,
            "parked_types": "bus,obstacle",
            "standstill_time": 5,
        },
    ),
)


class HeldOut:
    """Its options are the names of `FAULTS`."""

    def __init__(self, **switches: bool):
        if unknown := switches.keys() - set(FAULTS):
            raise ValueError(f"there is no fault {min(unknown)}; there are {', '.join(FAULTS)}")
        self._planner = PLANNERS["reference"]()
        self._faults = {name for name, is_on in switches.items() if is_on}

    def reset(self, mission):
        road = _coarse(mission.road) if "coarse_map" in self._faults else mission.road
        self._tracks = {}
        self._planner.reset(replace(mission, road=road))
        self._planner._rules = _FaultyRules(self._faults)

    def plan(self, seen):
        others = self._with_lost(seen) if "keeps_lost_tracks" in self._faults else seen.others
        if "drops_unclassified" in self._faults:
            others = [other for other in others if other.kind != "obstacle"]
        for name, distort in _DISTORTIONS.items():
            if name in self._faults:
                others = [distort(seen.ego, other) for other in others]
        plan = self._planner.plan(replace(seen, others=tuple(others)))
        return _lurching(plan, seen.ego) if "lurches_off" in self._faults else plan

    def _with_lost(self, seen):
        """A track that is lost nearby never times out, and stands where it was last seen."""
        ego = seen.ego
        kept = {
            i: replace(track, speed=0.0, acceleration=0.0)
            for i, track in self._tracks.items()
            if math.hypot(track.x - ego.x, track.y - ego.y) < _SURELY_IN_SIGHT
        }
        self._tracks = kept | {other.id: other for other in seen.others}
        return self._tracks.values()


def _with_own_speed(ego, other):
    """The front radar's speeds are taken to be relative, though they are over the ground."""
    ahead, left = to_local(other.x - ego.x, other.y - ego.y, ego.heading)
    is_in_beam = abs(left) < ahead / 2 and other.is_motor_vehicle
    return replace(other, speed=other.speed + ego.speed) if is_in_beam else other


def _swapped(_, other):
    """The detector for heavy vehicles gives width before length."""
    if other.kind in ("truck", "bus"):
        return replace(other, length=other.width, width=other.length)
    return other


_DISTORTIONS = {
    "adds_own_speed": _with_own_speed,
    "swaps_long_boxes": _swapped,
}


def _lurching(plan, ego):
    """To pull away promptly, it aims at once for the speed at the plan's end."""
    is_pulling_away = ego.speed < _PULLED_AWAY < plan.speed[-1] and plan.speed[1] > ego.speed
    if not is_pulling_away:
        return plan
    return replace(plan, speed=np.full_like(plan.speed, plan.speed[-1]))


@functools.lru_cache(maxsize=4)
def _coarse(road):
    """Thinned by distance alone, so that tight bends become chords."""
    return replace(road, lanes={i: _thinned(lane) for i, lane in road.lanes.items()})


def _thinned(lane):
    along = arc_lengths((lane.left_bound + lane.right_bound) / 2)
    marks = np.linspace(0.0, along[-1], math.ceil(along[-1] / _MAP_SPACING) + 1)
    left, right = (
        np.column_stack([np.interp(marks, along, axis) for axis in bound.T])
        for bound in (lane.left_bound, lane.right_bound)
    )
    heights = None if lane.heights is None else np.interp(marks, along, lane.heights)
    return replace(lane, left_bound=left, right_bound=right, heights=heights)


class _FaultyRules(Rules):
    def __init__(self, faults):
        super().__init__()
        self._faults = faults
        self._cleared = set()  # lines that it has decided to pass, for good

    def _must_stop(self, stop, distance, seen):
        line, faults = stop.line, self._faults
        if line.kind == "light":
            if "latches_red" in faults and line.id in self._stopping_for:
                return True
            is_near_green = distance < _COMMITTED and seen.lights.get(line.id) == "green"
            if "commits_on_green" in faults and is_near_green:
                self._cleared.add(line.id)
        elif line.kind == "stop_sign" and "rolls_through_stops" in faults:
            is_slow = seen.ego.speed < _AS_GOOD_AS_STANDING
            if is_slow and distance < _AT_THE_SIGN:
                self._cleared.add(line.id)
        return line.id not in self._cleared and super()._must_stop(stop, distance, seen)
