"""C2 of an interaction: the element of the scenario that explains a replanning."""

import math
from collections.abc import Iterable

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.core.geometry import box_distance
from evita_ros.core.heights import on_level_of
from evita_ros.core.outcome import Cause
from evita_ros.core.plan import CRUISE, Decision
from evita_ros.core.trace import Frame

_CONTROLS = ("light", "stop_sign", "yield_sign")


def likely_cause(frame: Frame, track: VehicleTrack, settings: AnalysisSettings) -> Cause | None:
    """From ground truth: the nearest road user in range, or else the next light or sign."""
    own, everyone = track.state.box, frame.everyone
    around = on_level_of(track.road, track.state, everyone.values())
    others = ((box_distance(own, other.box), other.id) for other in around if other.id != track.id)
    distance, nearest = min(others, default=(math.inf, 0))
    if distance <= settings.vehicle_cause_range:
        return Cause(kind=everyone[nearest].kind, id=nearest, distance=distance)
    for from_centre, stop in track.stops_ahead():
        distance = max(from_centre - track.state.length / 2, 0.0)
        reach = settings.light_cause_range if stop.kind == "light" else settings.sign_cause_range
        if distance <= reach:
            return Cause(kind=stop.kind, id=stop.id, distance=distance)
    return None


def stated_cause(frame: Frame, track: VehicleTrack, decisions: Iterable[Decision]) -> Cause | None:
    """The nearest element that a decision names; the first, if no distance is known."""
    naming = (decision for decision in decisions if decision != CRUISE)
    causes = (Cause(kind=d.kind, id=d.id, distance=_distance(frame, track, d)) for d in naming)
    return min(causes, key=lambda c: math.inf if c.distance is None else c.distance, default=None)


def _distance(frame: Frame, track: VehicleTrack, decision: Decision) -> float | None:
    if isinstance(decision.id, str) or decision.kind == "crosswalk":
        return None
    if decision.kind not in _CONTROLS:
        other = frame.everyone.get(decision.id)
        return box_distance(track.state.box, other.box) if other else None
    for from_centre, stop in track.stops_ahead():
        if stop.kind == decision.kind and any(decision.id in ids for ids in stop.by_way):
            return max(from_centre - track.state.length / 2, 0.0)
    return None
