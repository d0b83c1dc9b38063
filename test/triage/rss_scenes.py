"""Traces whose every number is known, and their explanations."""

import math
from dataclasses import replace

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core import frenet
from evita_ros.core.paths import path_along
from evita_ros.core.road import LanePosition
from evita_ros.core.trace import Frame, touching_pairs
from evita_ros.core.vehicle import STEP
from evita_ros.triage.explanation import explain
from evita_ros.triage.rss.settings import RssSettings
from support import make_state, make_trace


def mover(road, lanes, s, speed, pedal=None, drift=None, d=0.0, **fields):
    """Yields its states, 4 m by 2 m. `pedal(time)` is in m/s², `drift(time)` in m/s leftwards."""
    path = path_along(road, lanes)
    s = path.s_of(LanePosition(lanes[0], s))
    for step in range(10_000):
        time = round(step * STEP, 6)
        x, y, heading, _ = frenet.to_world(path.line, s, d, 0.0)
        sideways = drift(time) if drift else 0.0
        heading += math.atan2(sideways, speed)
        yield replace(make_state(0, x, y, heading, math.hypot(speed, sideways)), **fields)
        after = max(speed + STEP * (pedal(time) if pedal else 0.0), 0.0)
        s, d, speed = s + STEP * (speed + after) / 2, d + STEP * sideways, after


def walker(x, y, heading, speed=1.5, appears=0.0):
    for step in range(10_000):
        walked = speed * (step * STEP - appears)
        place = x + walked * math.cos(heading), y + walked * math.sin(heading)
        state = make_state(0, *place, heading, speed, length=0.5, width=0.5)
        yield replace(state, kind="pedestrian") if walked > -1e-9 else None


def during(start, end, value):
    return lambda time: value * (start <= time < end)


def played(*movers, steps=120, lights=None):
    """Ids count from 1. Whoever collides stops dead, as in the simulator."""
    frames, wrecks = [], {}
    for step, states in zip(range(steps), zip(*movers, strict=True), strict=False):
        scene = {i: replace(state, id=i) for i, state in enumerate(states, 1) if state} | wrecks
        vehicles = {i: state for i, state in scene.items() if state.kind == "vehicle"}
        others = {i: state for i, state in scene.items() if i not in vehicles}
        shown = lights(step * STEP) if lights else {}
        frames.append(Frame(step=step, vehicles=vehicles, plans={}, others=others, lights=shown))
        for pair in touching_pairs(vehicles, others.values()):
            wrecks |= {i: replace(scene[i], speed=0.0) for i in pair}
    return make_trace(*frames)


def explained(road, trace, kind="collision", index=0, right_on_red="forbidden", **settings):
    """Of the `index`th finding of a kind, as the real analysis finds it."""
    outcome = analyse(road, trace, AnalysisSettings(right_on_red=right_on_red))
    finding = [found for found in outcome.findings if found.kind == kind][index]
    return explain(road, trace, outcome, finding, RssSettings(**settings))


def blame(explanation):
    return explanation.blamed, explanation.rule
