"""Planning's decisions, and what each is about."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from apollo_bridge.drive.model import Cause, Decision, Track
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.schema import planning_pb
from apollo_bridge.schema.decoding import free_text

# Planning stops for rules by inventing obstacles, and their ids tell which rule. The reason code
# does not: the end of a reference line has the destination's, and a bare junction a stop sign's.
_MAP_ELEMENT_PREFIXES: dict[str, Cause] = {
    "TL_": "signal",
    "SL_": "signal",
    "SS_": "stop_sign",
    "YS_": "yield_sign",
    "CW_": "crosswalk",
    "KC_JC_": "keep_clear",
    "KC_": "keep_clear",
    "PNC_JUNCTION_": "junction",
    "CREEP_": "junction",
}
_OTHER_PREFIXES: dict[str, Cause] = {
    "DEST": "destination",
    "REF_END_": "path_end",
    "PATH_END_": "path_end",
    "lane_change_stop": "manoeuvre",
    "Side_Pass_Stop": "manoeuvre",
    "EMERGENCY_": "manoeuvre",
}
_REAL_OBSTACLE = re.compile(r"(?P<perception_id>\d{1,10})(_\d+)?")  # _K: the K-th predicted path


def object_decisions(result: planning_pb.DecisionResult) -> tuple[Decision, ...]:
    decisions = []
    for entry in result.object_decision.decision if result.object_decision else []:
        for tag in (part.object_tag for part in entry.object_decision):
            if tag is None or tag.field == "ignore":
                continue
            reason = _stop_reason(tag.value) if tag.field == "stop" else None
            decisions.append(replace(_stop_for(entry.id), action=tag.field, stop_reason=reason))
    return tuple(dict.fromkeys(decisions))


def main_stop(stop: planning_pb.MainStop) -> Decision:
    object_id = free_text(stop.reason).removeprefix("stop by ")
    return replace(_stop_for(object_id), stop_reason=_stop_reason(stop))


def _stop_for(object_id: str) -> Decision:
    if match := _REAL_OBSTACLE.fullmatch(object_id):
        return Decision(action="stop", cause="obstacle", object_id=match["perception_id"])
    for prefix, cause in _MAP_ELEMENT_PREFIXES.items():
        if object_id.startswith(prefix):
            map_id = object_id.removeprefix(prefix)
            return Decision(action="stop", cause=cause, object_id=object_id, map_id=map_id)
    causes = (cause for prefix, cause in _OTHER_PREFIXES.items() if object_id.startswith(prefix))
    return Decision(action="stop", cause=next(causes, "unknown"), object_id=object_id)


def _stop_reason(stop: planning_pb.ObjectStop | planning_pb.MainStop) -> str | None:
    if not stop.has_field("reason_code"):
        return None
    return stop.reason_code.name.removeprefix("STOP_REASON_").lower()


def identify(
    decision: Decision,
    track_of: Mapping[int, int],
    tracks: Sequence[Track],
    hd_map: HdMap | None,
) -> Decision:
    """Add what only perception and the map can tell. `track_of` is keyed by perception id."""
    if decision.cause == "obstacle" and int(decision.object_id) in track_of:
        index = track_of[int(decision.object_id)]
        kind = tracks[index].kind
        return replace(decision, track=index, cause="obstacle" if kind == "unknown" else kind)
    if hd_map and decision.object_id.startswith("CREEP_"):
        for control in ("stop_sign", "signal", "yield_sign"):
            if (control, decision.map_id) in hd_map.commonroad_ids:
                return replace(decision, cause=control)
    return decision
