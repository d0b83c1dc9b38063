"""Road users, their plans, interactions and findings as shapes."""

import math
from collections.abc import Collection, Iterable

import numpy as np

from evita_ros.core.agents.types import USER_TYPES
from evita_ros.core.geometry import Floats, arc_lengths
from evita_ros.core.outcome import Cause, Finding, Interaction
from evita_ros.core.plan import Plan
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STANDING, STEP, VehicleState
from evita_ros.display.shapes import (
    Kind,
    Rgba,
    Shape,
    Triple,
    dashes,
    filled,
    label,
    painted,
    polygon,
    rgba,
    ribbon,
    ring,
    simplified,
)

# Cool colours for the vehicles, as the warm ones mean that something has happened.
_VEHICLES = ("#4da3ff", "#2fd6c3", "#b58cff", "#9bdc4f", "#7fd8ff", "#6f7bff", "#3fbf7f", "#e0c3fc")
NEW_PLAN, OLD_PLAN, CAUSE = rgba("#ffb020"), rgba("#ffffff"), rgba("#ff5fd2")
CRASH, _FAULT = rgba("#ff3b30"), rgba("#ff8a3d")
_OTHER, _PEDESTRIAN, _GLASS = rgba("#9aa3af"), rgba("#ffe9a8"), rgba("#1b2330")
_UNSEEN = 0.25  # the opacity of one that is not seen
_TEXT = rgba("#ffffff")
_LABEL_ROOM = 15.0  # m
_LONGEST_PLAN = 1000.0  # m that are drawn; dashes along a wild plan would fill the memory


def frame_shapes(frame: Frame, wrecks: Collection[int], unseen: Collection[int]) -> list[Shape]:
    shapes = []
    for vehicle, state in frame.vehicles.items():
        colour = CRASH if vehicle in wrecks else rgba(_VEHICLES[vehicle % len(_VEHICLES)])
        text = f"av{vehicle}"
        if abs(state.speed) >= STANDING:
            text += f": {abs(state.speed):.1f} m/s"
        shapes += _body("vehicles", state, colour)
        shapes.append(label("labels", text, (state.x, state.y, 5.0), 1.5, _TEXT))
        if plan := frame.plans.get(vehicle):
            shapes += painted("plans", (*colour[:3], 0.5), [ribbon(_path(plan), 1.0)], 0.02)
    for state in frame.others.values():
        colour = _PEDESTRIAN if state.kind in ("pedestrian", "bicycle") else _OTHER
        shapes += _body("others", state, (*colour[:3], _UNSEEN) if state.id in unseen else colour)
    return shapes


def interaction_shapes(
    interaction: Interaction,
    old: Plan | None,
    new: Plan | None,
    vehicle: VehicleState,
    cause: tuple[float, float] | None,
) -> list[Shape]:
    """Both plans up to their last shared time, so that their ends show the displacement."""
    layer, shapes = "interactions", []
    if old and new:
        until = min(old.times[-1], new.times[-1])
        before, after = (_path(plan, interaction.step * STEP, until) for plan in (old, new))
        (old_x, old_y), (new_x, new_y) = before[-1], after[-1]
        old_end, new_end = ring(old_x, old_y, 0.8, 0.25), filled(polygon(new_x, new_y, 0.6, 12))
        shapes += painted(layer, NEW_PLAN, [ribbon(after, 0.5), new_end], 0.08)
        shapes += painted(layer, OLD_PLAN, [dashes(before, 0.25, 1.0, 0.8), old_end], 0.14)
    if cause:
        line = ribbon(np.array([(vehicle.x, vehicle.y), cause]), 0.25)
        is_stated = any(_names(plan, interaction.cause) for plan in (old, new) if plan)
        layer = "causes" if is_stated else "nearness"
        shapes += painted(layer, CAUSE, [line, ring(*cause, 1.2, 0.25)], 1.6)
    return shapes


def _names(plan: Plan, cause: Cause) -> bool:
    return any((one.kind, one.id) == (cause.kind, cause.id) for one in plan.decisions)


def finding_shapes(findings: Iterable[Finding]) -> list[Shape]:
    """Findings at one place share a label, where their own would cover each other."""
    shapes, groups = [], list[list[Finding]]()
    for found in findings:
        place = found.x, found.y
        if found.impact:
            glow = Shape(
                layer="collisions",
                kind="SPHERE",
                colour=(*CRASH[:3], 0.35),
                position=(*place, 0.8),
                scale=(4.0, 4.0, 4.0),
            )
            shapes += [glow, *painted("collisions", CRASH, [ring(*place, 5.5, 0.5)], 0.2)]
        else:
            shapes += painted("findings", _FAULT, [ring(*place, 3.2, 0.25)], 0.2)
        near = (g for g in groups if math.dist((g[0].x, g[0].y), place) < _LABEL_ROOM)
        if group := next(near, None):
            group.append(found)
        else:
            groups.append([found])
    for group in groups:
        lines = dict.fromkeys(found.kind.replace("_", " ") for found in reversed(group))
        worst = next((found for found in group if found.impact), group[0])
        colour, height = (CRASH, 10.0) if worst.impact else (_FAULT, 6.0)
        position = worst.x, worst.y, height + 1.5 * len(lines)
        shapes.append(label("findings", "\n".join(lines), position, 1.7, colour))
    return shapes


def _path(plan: Plan, start: float = -math.inf, end: float = math.inf) -> Floats:
    inside = np.column_stack([plan.x, plan.y])[(plan.times > start) & (plan.times < end)]
    line = np.vstack([plan.at(start)[:2], inside, plan.at(end)[:2]])
    return simplified(line[arc_lengths(line) <= _LONGEST_PLAN])


def _body(layer: str, state: VehicleState, colour: Rgba) -> list[Shape]:
    # Perception may give a size of 0, which rviz would not draw.
    length, width = max(state.length, 0.5), max(state.width, 0.5)

    height, glass = USER_TYPES[state.kind].height, (*_GLASS[:3], colour[3])

    def part(kind: Kind, colour: Rgba, scale: Triple, z: float, ahead: float = 0.0) -> Shape:
        x, y = state.x + ahead * math.cos(state.heading), state.y + ahead * math.sin(state.heading)
        return Shape(
            layer=layer,
            kind=kind,
            colour=colour,
            position=(x, y, z),
            scale=scale,
            yaw=state.heading,
        )

    if state.kind == "pedestrian":
        return [
            part("CYLINDER", colour, (length, width, 1.4), 0.7),
            part("SPHERE", colour, (0.45, 0.45, 0.45), 1.65),
        ]
    if state.kind in ("bicycle", "motorcycle"):  # a frame, and its rider
        return [
            part("CUBE", colour, (length, 0.4 * width, 0.8), 0.4),
            part("CYLINDER", colour, (0.5, min(width, 0.6), 0.7), 1.1),
            part("SPHERE", colour, (0.35, 0.35, 0.35), 1.6),
        ]
    if state.kind == "bus":  # with a band of windows
        return [
            part("CUBE", colour, (length, width, height - 0.3), (height + 0.3) / 2),
            part("CUBE", glass, (0.9 * length, width + 0.04, 0.9), 2.2, 0.053 * length),
        ]
    if state.kind == "truck":  # its load, and a lower cab
        return [
            part("CUBE", colour, (0.72 * length, width, height), height / 2 + 0.3, -0.14 * length),
            part("CUBE", colour, (0.25 * length, width, 1.2), 0.9, 0.375 * length),
            part("CUBE", glass, (0.22 * length, 0.95 * width, 0.7), 1.85, 0.37 * length),
        ]
    if state.kind != "vehicle":
        return [part("CUBE", colour, (length, width, 1.2), 0.6)]
    # The cabin sits towards the rear, which shows where the vehicle is headed.
    return [
        part("CUBE", colour, (length, width, 0.8), 0.5),
        part("CUBE", glass, (0.55 * length, 0.88 * width, 0.5), 1.15, -0.08 * length),
        part("CUBE", colour, (0.4 * length, 0.84 * width, 0.08), 1.44, -0.12 * length),
    ]
