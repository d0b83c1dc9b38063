"""The road users of a stretch of a log, as ones that stand or replay."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.geometry import boxes_overlap, wrap_angle
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STANDING, STEP, VehicleState

_LONGEST_GAP = 10  # steps that are bridged
_COASTING = 20  # steps; a log that ends in a crash must not take the other party away
_JITTER = 0.5  # m, by which perception moves what stands
_LEAST_SIZE = 0.1  # m
_DIGITS = {"x": 3, "y": 3, "heading": 4, "speed": 3, "acceleration": 2, "curvature": 4, "z": 2}
_Track = dict[int, VehicleState]


def replays_of(
    frames: Sequence[Frame], steps: range, avs: Collection[int], *, has_ended: bool
) -> dict[int, AgentSpec]:
    """One that was lost from sight for long comes back as another.

    If the log `has_ended` before the last of the `steps`, those who stand stay.
    """
    tracks = defaultdict[int, _Track](dict)
    for frame in frames:
        for i, state in frame.everyone.items():
            tracks[i][frame.step] = state
    free = (i for i in itertools.count(max(avs) % 2**30 + 1) if i not in tracks)
    planned = [tracks[i] for i in avs]
    agents = {}
    for i in sorted(tracks.keys() - avs):
        for index, piece in enumerate(_pieces(tracks[i], planned)):
            number = i if not index and 0 < i < 2**31 else next(free)
            if has_ended and frames[-1].step in piece:
                piece.update(
                    _beyond(piece[frames[-1].step], range(frames[-1].step + 1, steps.stop))
                )
            agents[number] = _spec(number, piece, steps)
    return agents


def _pieces(track: _Track, planned: Sequence[_Track]) -> Iterator[_Track]:
    """A gap in which it would touch a planned vehicle is a false contact that was taken out."""
    piece = dict([next(iter(track.items()))])
    for (earlier, before), (step, state) in itertools.pairwise(track.items()):
        gap = range(earlier + 1, step) if step - earlier <= _LONGEST_GAP + 1 else None
        bridge = {k: _between(before, state, (k - earlier) / (step - earlier)) for k in gap or ()}
        if gap is None or any(_touches(bridge, own) for own in planned):
            yield piece
            piece, bridge = {}, {}
        piece |= bridge | {step: state}
    yield piece


def _touches(one: _Track, other: _Track) -> bool:
    return any(k in other and boxes_overlap(one[k].box, other[k].box) for k in one)


def _between(first: VehicleState, second: VehicleState, share: float) -> VehicleState:
    return replace(
        first,
        x=first.x + share * (second.x - first.x),
        y=first.y + share * (second.y - first.y),
        heading=wrap_angle(first.heading + share * wrap_angle(second.heading - first.heading)),
        speed=first.speed + share * (second.speed - first.speed),
    )


def _beyond(last: VehicleState, steps: range) -> _Track:
    if abs(last.speed) < STANDING:
        return dict.fromkeys(steps, replace(last, speed=0.0, acceleration=0.0))
    (east, north), last = last.velocity, replace(last, acceleration=0.0, curvature=0.0)
    return {
        step: replace(last, x=last.x + east * k * STEP, y=last.y + north * k * STEP)
        for k, step in enumerate(steps[:_COASTING], 1)
    }


def _spec(number: int, track: Mapping[int, VehicleState], steps: range) -> AgentSpec:
    first = track[min(track)]
    length, width = (round(max(one, _LEAST_SIZE), 3) for one in (first.length, first.width))
    states = tuple(
        VehicleState(
            id=number,
            kind=first.kind,
            length=length,
            width=width,
            **{name: round(getattr(one, name), digits) for name, digits in _DIGITS.items()},
        )
        for one in track.values()
    )
    stands = (
        math.dist(one.box[:2], first.box[:2]) < _JITTER and abs(one.speed) < STANDING
        for one in states
    )
    if len(states) == len(steps) and all(stands):
        parked = Parked(x=states[0].x, y=states[0].y, heading=wrap_angle(states[0].heading))
        return AgentSpec(behaviour=parked, type=first.kind, size=(length, width))
    return AgentSpec(behaviour=RecordedTrajectory(states, min(track) - steps.start))
