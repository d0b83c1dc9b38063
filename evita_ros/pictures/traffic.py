"""The road users in a picture: their bodies, ids, plans, goals and ways so far."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from evita_ros.core.geometry import corners
from evita_ros.core.scenario import goal_area
from evita_ros.core.trace import Frame
from evita_ros.pictures.figure import layer_at
from evita_ros.pictures.viewport import Viewport
from evita_ros.run.single import Run

_PEDESTRIAN = "magenta"


def colour_of(run: Run, vehicle: int) -> Any:
    return colormaps["tab10"](sorted(run.scenario.avs).index(vehicle) % 10)


def draw_traffic(axes: Axes, run: Run, frame: Frame, view: Viewport, id_size: float = 7) -> None:
    for vehicle, state in frame.vehicles.items():
        colour = colour_of(run, vehicle)
        goal = corners(goal_area(run.road, run.scenario.avs[vehicle].goal))
        axes.add_patch(Polygon(view(goal), fill=False, edgecolor=colour, linestyle="--"))
        past = [(s.x, s.y) for s in run.trace.states_of(vehicle)[: frame.step + 1]]
        under = layer_at(state.z - 0.5)
        axes.plot(*view(past).T, color=colour, linewidth=0.8, zorder=under)
        if plan := frame.plans.get(vehicle):
            way = view(np.column_stack([plan.x, plan.y]))
            axes.plot(*way.T, color=colour, linewidth=2.5, alpha=0.5, zorder=under)
        body = view(corners(state.box))
        axes.add_patch(Polygon(body, fc=colour, ec="k", lw=0.5, zorder=layer_at(state.z)))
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
    for other, state in frame.others.items():
        x, y = view((state.x, state.y))
        axes.plot(
            x, y, "o", color=_PEDESTRIAN, mec="k", mew=0.5, ms=5, zorder=layer_at(state.z + 1.0)
        )
        axes.annotate(
            str(other), (x, y), (4, 3), textcoords="offset points", c=_PEDESTRIAN, size=id_size
        )
