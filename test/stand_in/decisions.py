"""The reference planner's decisions, as Apollo's planning would state them."""

import math
import zlib

from apollo_modules.modules.common_msgs.planning_msgs.decision_pb2 import DecisionResult

from evita_ros.model import frenet
from evita_ros.model.vehicle import STANDING
from stand_in.driver import DESTINATION, SHORT_OF_FENCE
from stand_in.packing import X, Y

_CONTROLS = {"light": ("TL_", "SIGNAL"), "stop_sign": ("SS_", "STOP_SIGN")}
_SHORT_OF_OBSTACLE = 4.0  # m
_DESTINATION_IN_SIGHT = 180.0  # m, the length of Apollo's reference line ahead
_COMPLETE = 5.0  # m from the rear axle to the destination's stop point
_ENTRIES = {
    "follow": {"distance_s": -3.0},
    "yield": {"distance_s": -5.0},
    "overtake": {"distance_s": 10.0},
    "nudge": {"type": "LEFT_NUDGE", "distance_l": 0.3},
}


def decision_of(road, driver, car):
    planner, path = driver.planner, driver.planner.guidance.path
    objects, stops = [], []

    def add_stop(name, number, reason, s):
        x, y, heading, _ = frenet.sample(path.line, s)
        place = {"stop_point": {"x": x, "y": y}, "stop_heading": heading}
        stop = {"reason_code": f"STOP_REASON_{reason}", **place}
        objects.append({"id": name, "perception_id": number, "object_decision": [{"stop": stop}]})
        stops.append((s, name, stop, place))

    for name, (reason, s) in dict(_fences(road, planner)).items():
        add_stop(name, -(zlib.crc32(name.encode()) >> 1) - 1, reason, s - SHORT_OF_FENCE)
    actions = {(kind, number): action for action, kind, number in driver.plan.decisions}
    for other in driver.others:
        action = actions.get((other.kind, other.id))
        # Only an obstacle with a predicted path has that path's number after its own.
        name = f"{other.id}_0" if other.speed >= STANDING else str(other.id)
        if action == "stop":
            s = path.project(other.x, other.y, planner.front)[0] - other.length / 2
            add_stop(name, other.id, "OBSTACLE", s - _SHORT_OF_OBSTACLE)
        elif action:
            entries = [{action: _ENTRIES[action]}]
            objects.append({"id": name, "perception_id": other.id, "object_decision": entries})

    main = {"cruise": {"change_lane_type": "FORWARD"}}
    if stops:
        _, name, stop, place = min(stops, key=lambda entry: entry[:2])
        main = {"stop": {**stop, "reason": f"stop by {name}", "change_lane_type": "FORWARD"}}
        distance = math.dist(place["stop_point"].values(), (car[X], car[Y]))
        if name == DESTINATION.id and distance <= _COMPLETE:
            main = {"mission_complete": place}
    return DecisionResult(main_decision=main, object_decision={"decision": objects})


def _fences(road, planner):
    """The id of each virtual obstacle, with its reason and its s."""
    marks, names = planner.guidance.landmarks, road.source_ids
    for s, decision in planner.holds:
        if decision == DESTINATION:
            if s - planner.front < _DESTINATION_IN_SIGHT:
                yield decision.id, ("DESTINATION", s)
        elif decision.kind in _CONTROLS:
            prefix, reason = _CONTROLS[decision.kind]
            yield prefix + names[decision.id], (reason, s)
        elif decision.kind == "pedestrian":
            for crossing in marks.crossings:
                if crossing.s == s:
                    yield "CW_" + names[crossing.crosswalk.id], ("CROSSWALK", s)
        else:
            for sign in marks.stops:
                if sign.line.kind == "yield_sign" and planner.front < sign.s < s + SHORT_OF_FENCE:
                    yield "YS_" + names[sign.line.id], ("YIELD_SIGN", sign.s)
