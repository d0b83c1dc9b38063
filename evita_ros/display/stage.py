"""What is on show: the newest frame of a scenario, and what has just happened in it."""

import math
from collections import deque
from collections.abc import Collection, Mapping

import numpy as np

from evita_ros.analysis.oracles import most_severe
from evita_ros.core.geometry import Floats
from evita_ros.core.outcome import Finding, Interaction
from evita_ros.core.states import KINDS
from evita_ros.core.trace import Frame
from evita_ros.display.road import Controls
from evita_ros.display.shapes import Shape
from evita_ros.display.traffic import finding_shapes, frame_shapes, interaction_shapes

_INTERACTION_STEPS, _FINDING_STEPS = 10, 50  # for which each stays on show; a collision stays on
_WATCHED_STEPS = 30  # for which the view goes to a finding
_KEPT_FRAMES = 3 * _INTERACTION_STEPS
_KEPT_VERDICTS = 4096  # the monitor may be ahead of the frames
_CROWD = 50.0  # m; vehicles this near each other are looked at together
_IN_SIGHT = 25.0  # m from the focus, with the camera of config/evita.rviz
_GLIDE = 0.08  # of its way to the traffic that the view moves in a step


class Stage:
    """One scenario. Frames come in order; interactions and findings before or after their frame."""

    def __init__(self, controls: Controls | None) -> None:
        self._controls = controls
        self._frames: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._interactions: deque[Interaction] = deque(maxlen=_KEPT_VERDICTS)
        self._findings: deque[Finding] = deque(maxlen=_KEPT_VERDICTS)
        self.seen: Mapping[int, Collection[int]] = {}
        """Whom each vehicle perceives in the newest frame."""
        self.focus: Floats | None = None
        """Where to look: at a fresh finding, or else it glides after the busiest traffic."""

    @property
    def frame(self) -> Frame | None:
        return self._frames[-1] if self._frames else None

    @property
    def findings(self) -> list[Finding]:
        """Those up to the newest frame."""
        step = self.frame.step if self.frame else -1
        return [found for found in self._findings if found.step <= step]

    def add(self, news: Frame | Interaction | Finding) -> None:
        if isinstance(news, Interaction):
            self._interactions.append(news)
        elif isinstance(news, Finding):
            self._findings.append(news)
            self._cut_to_a_finding()
        else:
            self._frames.append(news)
            if news.everyone:
                place = self._place_of_a_finding(news.step) or _busiest_place(news)
                start = np.array(place) if self.focus is None else self.focus
                self.focus = start + _GLIDE * (place - start)
                self._cut_to_a_finding()

    def _cut_to_a_finding(self) -> None:
        """If it is out of sight: a glide would come too late, and never during a pause."""
        place = self.frame and self._place_of_a_finding(self.frame.step)
        if place and self.focus is not None and math.dist(place, self.focus) > _IN_SIGHT:
            self.focus = np.array(place)

    def _place_of_a_finding(self, step: int) -> tuple[float, float] | None:
        """The most severe's, and of those the oldest's, so that the view does not dart about."""
        fresh = [one for one in self._findings if 0 <= step - one.step < _WATCHED_STEPS]
        chosen = most_severe(fresh)
        return (chosen.x, chosen.y) if chosen else None

    def shapes(self) -> list[Shape]:
        """In the map's coordinates."""
        frame = self.frame
        if frame is None or self.focus is None:
            return []
        past = self.findings
        wrecks = {vehicle for found in past if found.impact for vehicle in found.vehicles}
        shapes = frame_shapes(frame, wrecks, self._unseen(frame))
        if self._controls:
            shapes += self._controls.light_shapes(frame.lights, self.focus)
        latest = {
            found.vehicle: found
            for found in self._interactions
            if 0 <= frame.step - found.step < _INTERACTION_STEPS
        }
        for vehicle in sorted(latest.keys() & frame.vehicles.keys() - wrecks):
            shapes += self._interaction_shapes(latest[vehicle], frame)
        shown = [f for f in past if f.impact or frame.step - f.step < _FINDING_STEPS]
        return shapes + finding_shapes(shown)

    def _unseen(self, frame: Frame) -> Collection[int]:
        """The others that no vehicle sees; around a finding, those that its vehicle does not."""
        recent = (f for f in self._findings if abs(frame.step - f.step) < _FINDING_STEPS)
        observers = [i for found in recent for i in found.vehicles if i in self.seen][:1]
        views = [self.seen[i] for i in observers or self.seen]
        return set(frame.others).difference(*views) if views else ()

    def _interaction_shapes(self, interaction: Interaction, now: Frame) -> list[Shape]:
        plans = {
            frame.step: plan
            for frame in self._frames
            if (plan := frame.plans.get(interaction.vehicle))
        }
        before = [plan for step, plan in plans.items() if step < interaction.step]
        old, new = before[-1] if before else None, plans.get(interaction.step)
        state, cause = now.vehicles[interaction.vehicle], interaction.cause
        place = None
        if self._controls:
            place = self._controls.place_of(cause.kind, cause.id, state.x, state.y)
        for other in now.everyone.values():
            if other.id == cause.id and cause.kind in KINDS:
                place = other.x, other.y
        return interaction_shapes(interaction, old, new, state, place)


def _busiest_place(frame: Frame) -> tuple[float, float]:
    """The middle of the largest crowd. That of all the vehicles may be an empty street."""
    states = frame.vehicles or frame.others  # a record may hold only what was perceived
    places = np.array([(state.x, state.y) for state in states.values()])
    is_near = np.linalg.norm(places[:, None] - places, axis=2) < _CROWD
    x, y = places[is_near[is_near.sum(axis=1).argmax()]].mean(axis=0)
    return x, y
