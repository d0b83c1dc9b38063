"""A source and its follow-up from above, at the step where they differ most."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from PIL import Image

from evita_ros.core.geometry import corners
from evita_ros.core.signals import signal_plan
from evita_ros.core.vehicle import STEP, VehicleState
from evita_ros.metamorphic.driving.changes import Setup
from evita_ros.metamorphic.driving.difference import greatest_gap
from evita_ros.metamorphic.driving.runs import Driven
from evita_ros.pictures.scenery import Scenery
from evita_ros.pictures.viewport import Viewport, Window

_INCHES, _DPI = (6.4, 4.8), 100
_MAP_AREA = (0.0, 0.06, 1.0, 0.87)  # left, bottom, width and height, as shares of the picture
_SURROUNDINGS = 25.0  # m
_KEY = "solid: this run, dashed: the other run, ring: {}"


def draw_pair(setup: Setup, source: Driven, other: Driven) -> tuple[Image.Image, Image.Image]:
    """Both show one window of the map of `setup`, which is the source's."""
    if failure := other.failure:
        way = other.ways[min(other.ways) if failure.vehicle is None else failure.vehicle]
        step, marked = failure.step, way.states[-1:]
        meaning = "where the follow-up ends, as a planner fails"
    else:
        gap = greatest_gap(source, other)
        step, marked = gap.step, [gap.before, gap.after]
        meaning = f"the greatest difference, {gap.metres:.2f} m"
    marks = np.array([(state.x, state.y) for state in marked])
    view = Viewport(marks, long=np.inf)
    inches = _INCHES[0] * _MAP_AREA[2], _INCHES[1] * _MAP_AREA[3]
    scenery = Scenery(setup.road, view, Window.around(marks, _SURROUNDINGS).filling(inches))
    lights = signal_plan(setup.road).colours(setup.scenario.lights, step)

    def picture(title: str, own: Driven, beside: Driven) -> Image.Image:
        figure = Figure(figsize=_INCHES, dpi=_DPI)
        axes = figure.add_axes(_MAP_AREA)
        scenery.paint(axes, lights)
        axes.set_axis_off()
        for index, vehicle in enumerate(source.ways):
            colour = colormaps["tab10"](index % 10)
            for run, name in ((beside, None), (own, str(vehicle))):
                way = run.ways[vehicle]
                path = np.array([(state.x, state.y) for state in way.states[: step + 1]])
                axes.plot(*path.T, c=colour, lw=1.4, ls="-" if name else "--", zorder=2)
                state = way.states[len(path) - 1]
                if way.ending != "arrived" or step < len(way.states) or state in marked:
                    _draw_body(axes, state, colour, name)
        if own.obstacle:
            _draw_body(axes, own.obstacle.state, (0.3, 0.3, 0.3, 1.0), "P")
        axes.plot(*marks.T, "o", c="k", ms=44, mfc="none", mew=1.2, zorder=2.8)
        figure.text(0.015, 0.965, f"{title}, step {step} ({step * STEP:.1f} s)", va="center")
        figure.text(0.015, 0.03, _KEY.format(meaning), size=8, c="0.3", va="center")
        canvas = FigureCanvasAgg(figure)
        canvas.draw()  # type: ignore[no-untyped-call]
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]

    return picture("Source", source, other), picture("Follow-up, mapped back", other, source)


def _draw_body(
    axes: Axes, state: VehicleState, colour: tuple[float, float, float, float], name: str | None
) -> None:
    """With no `name`, it is of the other run."""
    body = Polygon(corners(state.box), zorder=4 if name else 3)
    if name:
        body.set(facecolor=colour, edgecolor="k", linewidth=0.5)
        style = {"size": 8, "weight": "bold", "ha": "center", "va": "center_baseline"}
        axes.text(state.x, state.y, name, style, c="w", zorder=5, clip_on=True)
    else:
        body.set(fill=False, edgecolor=colour, linestyle="--", linewidth=1.3)
    axes.add_patch(body)
