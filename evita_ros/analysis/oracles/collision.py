"""Oracle: two outlines meet. Its class is the paper's (POI, RIV, RIA), section 5.2.2."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.geometry import boxes_overlap, corners, to_local, wrap_angle
from evita_ros.core.lazy import shapely
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding, Impact
from evita_ros.core.trace import Frame, touching_pairs
from evita_ros.core.vehicle import VehicleState

_SUBSTEPS = 50
_SAME_CONTACT = 10  # steps
ZONES = {
    "FL": "front left",
    "FC": "front",
    "FR": "front right",
    "ML": "left side",
    "MC": "middle",
    "MR": "right side",
    "BL": "back left",
    "BC": "back",
    "BR": "back right",
}


class CollisionOracle(Oracle):
    """One finding for each pair. A graze that begins and ends between two steps is missed."""

    kind = "collision"
    severity = 100
    effect = "fatal"
    blame = "between"
    needs = (Need.OTHERS,)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._seen: set[tuple[int, int]] = set()
        self._latest_other: dict[int, tuple[int, int]] = {}

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        frame = scene.frame
        for pair in touching_pairs(frame.vehicles, frame.others.values()):
            if self._is_new(frame, pair):
                before, now = scene.before.everyone, frame.everyone
                first, second = _at_first_overlap(*((before.get(i, now[i]), now[i]) for i in pair))
                x, y = _contact_point(first, second)
                impact = classify(first, second)
                yield Finding(
                    kind=self.kind,
                    step=frame.step,
                    vehicles=pair,
                    x=x,
                    y=y,
                    lane=scene.road.nearest_lane(x, y, first.z) if scene.road else None,
                    detail=_in_words(
                        impact, {s.id: _zone(s, x, y) for s in (first, second)}, frame
                    ),
                    impact=impact,
                )

    def _is_new(self, frame: Frame, pair: tuple[int, int]) -> bool:
        own, other = pair if pair[0] in frame.vehicles else pair[::-1]
        if other in frame.others:
            x, y, heading, length, width = frame.vehicles[own].box
            trim = 2 * self.settings.position_tolerance
            core = x, y, heading, length - trim, width - trim
            if not boxes_overlap(core, frame.others[other].box):
                return False
            # Perception often loses what it touches, and finds it again under another id.
            latest, step = self._latest_other.get(own, (other, frame.step))
            self._latest_other[own] = other, frame.step
            if latest not in frame.others and frame.step - step <= _SAME_CONTACT:
                self._seen.add(pair)
        is_new = pair not in self._seen
        self._seen.add(pair)
        return is_new


def _in_words(impact: Impact, zones: Mapping[int, str], frame: Frame) -> str:
    """One hits another only with its front, and if it is no slower. The speeds are the frame's.

    The class has no such rule: its struck vehicle may be one that swept past a crawling one.
    """
    struck = frame.everyone[impact.struck]
    (other,) = (frame.everyone[i] for i in zones if i != struck.id)

    def name(state: VehicleState) -> str:
        return f"{state.kind.replace('unknown', 'obstacle')} {state.id}"

    def part(state: VehicleState) -> str:
        zone = impact.point if state is struck else zones[state.id]
        return f"the {ZONES[zone]} of {name(state)}" if state.is_motor_vehicle else name(state)

    speed, its_speed = (f"at {abs(state.speed):.1f} m/s" for state in (other, struck))
    if zones[other.id].startswith("F") and other.speed >= abs(struck.speed):
        what = f"{name(other)} {speed} hit {part(struck)} {its_speed}"
    else:
        what = (
            f"{name(struck)} {its_speed} and {name(other)} {speed} collided: "
            f"{part(struck)} met {part(other)}"
        )
    return (
        f"{what.capitalize()}. They first touched at {math.degrees(impact.angle):.0f} degrees "
        f"and a relative {impact.speed:.1f} m/s."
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
