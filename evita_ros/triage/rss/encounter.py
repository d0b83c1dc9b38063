"""Two road users in the time round a finding, and their motion along and across a way."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evita_ros.core import frenet
from evita_ros.core.geometry import Floats
from evita_ros.core.outcome import Finding
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.triage.rss.verdict import name
from evita_ros.triage.rss.ways import Way, way_of

_HISTORY = 200  # steps
_LONGEST_GAP = 10  # steps; what came before a longer one is not looked at
_AFTERMATH = 30  # steps in which what a vehicle braked for plays out
_NEARLY_NOW = 10  # steps
ASKEW = 0.3  # m/s by which the speed along a way may differ, and go without saying


def frames_between(trace: Trace, first: int, last: int) -> Sequence[Frame]:
    start = bisect.bisect_left(trace.frames, first, key=lambda frame: frame.step)
    end = bisect.bisect_right(trace.frames, last, key=lambda frame: frame.step)
    return trace.frames[start:end]


def state_in(frame: Frame, user: int) -> VehicleState | None:
    return frame.vehicles.get(user) or frame.others.get(user)


def half_extent(state: VehicleState, heading: float) -> float:
    """How far an outline reaches from its centre, in the direction of `heading`."""
    turn = state.heading - heading
    return (state.length * abs(math.cos(turn)) + state.width * abs(math.sin(turn))) / 2


class Motion(NamedTuple):
    """A value for each frame. The half sizes are those of the outline, as it is turned."""

    s: Floats
    d: Floats
    along: Floats
    across: Floats
    half_length: Floats
    half_width: Floats
    facing: Floats  # the cosine of the angle to the way


@dataclass(frozen=True, eq=False, kw_only=True)
class Party:
    """`now` is the index of the finding among the `states`."""

    road: RoadMap | None
    route: tuple[int, ...]
    states: Sequence[VehicleState]
    now: int

    @property
    def state(self) -> VehicleState:
        return self.states[self.now]

    @property
    def name(self) -> str:
        return name(self.state)

    def speed(self, index: int) -> float:
        return abs(self.states[index].speed)

    def moving(self, index: int, along: float | None = None) -> str:
        """Its name with its true speed, and with the one that a rule goes by if that differs."""
        words = f"{self.name} at {self.speed(index):.1f} m/s"
        if along is None or abs(abs(along) - self.speed(index)) <= ASKEW:
            return words
        return f"{words} ({abs(along):.1f} m/s along the way)"

    @cached_property
    def way(self) -> Way:
        return way_of(self.road, self.states, self.now, self.route)

    @cached_property
    def motion(self) -> Motion:
        return self.motion_on(self.way)

    def motion_on(self, way: Way) -> Motion:
        rows = np.empty((len(Motion._fields), len(self.states)))
        rows[0, self.now] = frenet.project_anywhere(way.line, self.state.x, self.state.y)[0]
        # Outwards from the finding, since a way can pass a place twice.
        for indices in (range(self.now, -1, -1), range(self.now, len(self.states))):
            s = float(rows[0, self.now])
            for i in indices:
                state = self.states[i]
                s, d = frenet.project(way.line, state.x, state.y, s)
                heading = frenet.sample(way.line, s)[2]
                cos, sin = math.cos(state.heading - heading), math.sin(state.heading - heading)
                halves = half_extent(state, heading), half_extent(state, heading + math.pi / 2)
                rows[:, i] = s, d, state.speed * cos, state.speed * sin, *halves, cos
        return Motion(*rows)


class Danger(NamedTuple):
    """The indices of the first and the last frame of a dangerous situation."""

    first: int
    last: int

    @property
    def span(self) -> slice:
        return slice(self.first, self.last + 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Encounter:
    """The frames that show both parties, the finding's vehicle first. `now` is the finding's.

    `findings` are all those of the run.
    """

    road: RoadMap | None
    frames: Sequence[Frame]
    parties: tuple[Party, Party]
    now: int
    is_collision: bool
    findings: Sequence[Finding] = ()

    @cached_property
    def steps(self) -> Floats:
        return np.array([frame.step for frame in self.frames], dtype=np.float64)

    def step(self, index: int) -> int:
        return self.frames[index].step

    def judged(self, party: Party, danger: Danger) -> Danger:
        """What the finding's own vehicle does after it explains nothing. The other's deeds may."""
        if party is self.parties[0]:
            return Danger(danger.first, max(min(danger.last, self.now), danger.first))
        return danger

    def danger(self, is_dangerous: Sequence[bool]) -> Danger | None:
        """The unbroken danger at the finding. Short of a collision, it may be a second off."""
        flags = list(is_dangerous)
        if self.is_collision:
            # What seemed safe just before an impact was not, so it does not start the danger anew.
            is_late = self.steps[: self.now] >= self.steps[self.now] - _NEARLY_NOW
            latest = int(
                np.flatnonzero(is_late & np.array(flags[: self.now], bool)).max(initial=-1)
            )
            since = self.now if latest < 0 else latest
            flags[since : self.now + 1] = [True] * (self.now + 1 - since)
        apart = np.where(flags, np.abs(self.steps - self.steps[self.now]), np.inf)
        first = last = int(np.argmin(apart))
        if apart[first] > _NEARLY_NOW:
            return None
        while first > 0 and flags[first - 1]:
            first -= 1
        while last + 1 < len(flags) and flags[last + 1]:
            last += 1
        return Danger(first, last)


def encounter_of(
    road: RoadMap | None, trace: Trace, pair: tuple[int, int], step: int, end: int | None
) -> Encounter | None:
    """None unless both are seen at `step`. `end` is the step of their collision, if any."""
    last = step + _AFTERMATH if end is None else min(end, step + _AFTERMATH)
    frames: list[Frame] = []
    for frame in frames_between(trace, step - _HISTORY, last):
        if all(state_in(frame, user) for user in pair):
            if frames and frame.step - frames[-1].step > _LONGEST_GAP:
                if frame.step > step:
                    break
                frames.clear()
            frames.append(frame)
    now = next((i for i, frame in enumerate(frames) if frame.step == step), None)
    if now is None:
        return None
    first, second = (
        Party(
            road=road,
            route=trace.routes.get(user, ()),
            states=[state for frame in frames if (state := state_in(frame, user))],
            now=now,
        )
        for user in pair
    )
    return Encounter(
        road=road, frames=frames, parties=(first, second), now=now, is_collision=end == step
    )
