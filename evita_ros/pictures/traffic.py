"""The road users in a picture: their bodies, ids, plans, goals and ways so far."""

import bisect
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from evita_ros.core.geometry import Floats, corners
from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import goal_area
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import UserKind, VehicleState
from evita_ros.pictures.figure import layer_at
from evita_ros.pictures.viewport import Viewport
from evita_ros.run.single import Run
from evita_ros.scenarios.entries import type_name

_PEDESTRIAN = "magenta"
# Pale, as the strong colours are the AVs'.
_BODIES: dict[UserKind, str] = {
    "vehicle": "#f4f6f8",
    "truck": "#c9b08a",
    "bus": "#f2dc7e",
    "motorcycle": "#c5b3e6",
    "bicycle": "#8fe0d2",
    "obstacle": "#f0a58f",
}
_INK = "#26303a"
_UNSEEN = 0.25  # the opacity of one that is not seen
_MOST_NAMED = 14  # in one view; more names would hide the road


class Recording(NamedTuple):
    """Some seconds of a log, which has no scenario."""

    road: RoadMap
    trace: Trace
    outcome: Outcome


Drawn: TypeAlias = Run | Recording


def avs_of(run: Drawn) -> list[int]:
    if isinstance(run, Recording):
        return sorted(drive.vehicle for drive in run.outcome.drives)
    return sorted(run.scenario.avs)


def colour_of(run: Drawn, vehicle: int) -> Any:
    return colormaps["tab10"](avs_of(run).index(vehicle) % 10)


def has_traffic(run: Drawn) -> bool:
    if isinstance(run, Recording):
        return True
    return len(run.scenario.agents) > len(run.scenario.avs) + len(run.scenario.pedestrians)


def observer_of(run: Drawn, finding: Finding | None) -> int | None:
    """The vehicle whose view is shown: in traffic, the finding's first AV."""
    ids = finding.vehicles if finding and has_traffic(run) else ()
    return next((i for i in ids if i in avs_of(run)), None)


def draw_traffic(
    axes: Axes,
    run: Drawn,
    frame: Frame,
    view: Viewport,
    finding: Finding | None = None,
    id_size: float = 7,
) -> None:
    """Whoever the finding's vehicle does not see is faint."""
    observer, opacity = observer_of(run, finding), dict[int, float]()
    if observer is not None and observer in frame.vehicles:
        seen = {observer, *(state.id for state in frame.seen_by(observer))}
        opacity = dict.fromkeys(frame.everyone.keys() - seen, _UNSEEN)
    for vehicle, state in frame.vehicles.items():
        colour = colour_of(run, vehicle)
        if isinstance(run, Run):
            goal = corners(goal_area(run.road, run.scenario.avs[vehicle].goal))
            axes.add_patch(Polygon(view(goal), fill=False, edgecolor=colour, linestyle="--"))
        past = _way_until(run.trace, vehicle, frame.step)
        under = layer_at(state.z - 0.5)
        axes.plot(*view(past).T, color=colour, linewidth=0.8, zorder=under)
        if plan := frame.plans.get(vehicle):
            way = view(np.column_stack([plan.x, plan.y]))
            axes.plot(*way.T, color=colour, linewidth=2.5, alpha=0.5, zorder=under)
        body = view(corners(state.box))
        alpha, layer = opacity.get(vehicle), layer_at(state.z)
        axes.add_patch(Polygon(body, fc=colour, ec="k", lw=0.5, alpha=alpha, zorder=layer))
        x, y = view((state.x, state.y))
        axes.text(
            x,
            y,
            str(vehicle),
            color="w",
            size=id_size,
            weight="bold",
            ha="center",
            va="center_baseline",
            clip_on=True,
            zorder=layer_at(state.z + 1.0),
            path_effects=[withStroke(linewidth=2, foreground=colour)],  # wider than a distant car
        )
    cast = (*finding.vehicles, *finding.parties) if finding else ()
    others = _in_view(axes, frame, view) if has_traffic(run) else list(frame.others.values())
    for state in others:
        is_named = len(others) <= _MOST_NAMED or state.id in cast or not has_traffic(run)
        draw = _draw_pedestrian if state.kind == "pedestrian" else _draw_body
        draw(axes, state, view, opacity.get(state.id), id_size if is_named else None)


def _way_until(trace: Trace, vehicle: int, step: int) -> Floats:
    """A log's frames need not begin at step 0."""
    end = trace.states.starts[bisect.bisect_right(trace.frames, step, key=lambda one: one.step)]
    ids, _, values = trace.states.rows
    return values[:end][ids[:end] == vehicle, :2]


def _in_view(axes: Axes, frame: Frame, view: Viewport) -> list[VehicleState]:
    low, high = np.sort([axes.get_xlim(), axes.get_ylim()]).T
    return [
        state
        for state in frame.others.values()
        if (
            abs(view((state.x, state.y)) - (low + high) / 2) <= (high - low + state.length) / 2
        ).all()
    ]


def _draw_pedestrian(
    axes: Axes, state: VehicleState, view: Viewport, alpha: float | None, id_size: float | None
) -> None:
    """A dot, as its outline would be a speck."""
    x, y = view((state.x, state.y))
    layer = layer_at(state.z + 1.0)
    axes.plot(x, y, "o", color=_PEDESTRIAN, mec="k", mew=0.5, ms=5, alpha=alpha, zorder=layer)
    if id_size:
        axes.annotate(
            str(state.id), (x, y), (4, 3), textcoords="offset points", c=_PEDESTRIAN, size=id_size
        )


def _draw_body(
    axes: Axes, state: VehicleState, view: Viewport, alpha: float | None, id_size: float | None
) -> None:
    """A chevron in a vehicle's front shows where it is headed."""
    body, layer = view(corners(state.box)), layer_at(state.z)
    axes.add_patch(
        Polygon(body, fc=_BODIES[state.kind], ec=_INK, lw=0.7, alpha=alpha, zorder=layer)
    )
    if state.kind != "obstacle":
        ahead = np.array([np.cos(state.heading), np.sin(state.heading)])
        tip = (state.x, state.y) + ahead * state.length / 2
        back, left = tip - ahead * state.width / 2, ahead[::-1] * (-1, 1) * state.width / 2
        chevron = view([back + left, tip, back - left])
        axes.plot(*chevron.T, color=_INK, lw=0.6, alpha=alpha, zorder=layer)
    if id_size:
        (x, y), (right, top) = body.mean(axis=0), body.max(axis=0)
        is_upright = top - y > right - x  # the name goes beside it, and not before its nose
        axes.annotate(
            f"{type_name(state.kind)} {state.id}",
            (right, y) if is_upright else (x, top),
            (2, -3) if is_upright else (0, 2),
            textcoords="offset points",
            ha="left" if is_upright else "center",
            c=_INK,
            size=id_size - 1,
            alpha=alpha and 2 * alpha,
            clip_on=True,
            zorder=layer_at(state.z + 1.0),
        )
