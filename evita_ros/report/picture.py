"""One run as a picture: the scene at a few moments, and each vehicle's speed."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from evita_ros.campaign.single import Run
from evita_ros.errors import InputError
from evita_ros.model.geometry import corners
from evita_ros.model.scenario import goal_area
from evita_ros.model.trace import Frame
from evita_ros.model.vehicle import STEP
from evita_ros.report.scenery import Scenery
from evita_ros.report.view import BORDER, View

_WIDTH = 14.0  # inches
_LEAD_UP = (25, 10)  # steps before a finding that are shown
_REASON_RANGE = 25.0  # m around a lone vehicle, to show what it reacted to
_KEY = "thin line: driven, thick line: plan, dashed box: goal, grey number: lane"
_TOWN_KEY = (
    "coloured bar: light, octagon: stop sign, triangle: yield sign, hatched: crosswalk, "
    "dot: pedestrian"
)
_PEDESTRIAN = "magenta"


def draw_run(run: Run, title: str, path: Path) -> None:
    """The file's ending chooses its format, such as .png, .svg or .pdf."""
    frames = run.trace.frames
    view = View(np.array([(v.x, v.y) for frame in frames for v in frame.vehicles.values()]))
    scenery = Scenery(run.road, view)
    last = frames[-1].step
    steps = {0, last // 4, last // 2, 3 * last // 4}
    if run.outcome.findings:
        first = run.outcome.findings[0].step
        steps = {0, first, *(max(first - lead, 0) for lead in _LEAD_UP)}

    width, height = view.high - view.low
    columns = 1 if height < 0.35 * width else 2
    rows = math.ceil(len(steps) / columns)
    row_height = min(_WIDTH / columns * height / width, 6.0) + 0.35
    figure = Figure(figsize=(_WIDTH, rows * row_height + 2.6), layout="constrained")
    grid = figure.add_gridspec(rows + 1, columns, height_ratios=[row_height] * rows + [2.0])
    for index, step in enumerate(sorted(steps)):
        axes = figure.add_subplot(grid[divmod(index, columns)])
        scenery.draw(axes, frames[step].lights)
        _draw_frame(axes, run, frames[step], view)
        if step == 0:
            scenery.name_elements(axes, np.array([(v.x, v.y) for v in frames[0].vehicles.values()]))
        elif run.outcome.findings:
            _close_in(axes, run, view)
    _draw_speeds(figure.add_subplot(grid[rows, :]), run)
    keys = [_KEY, _TOWN_KEY] if run.road.stop_lines or run.road.crosswalks else [_KEY]
    figure.suptitle("\n".join([title, *keys]), parse_math=False, size=10)
    try:
        figure.savefig(path, dpi=110)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: the picture cannot be written: {error}") from error


def _colour(run: Run, vehicle: int) -> Any:
    return colormaps["tab10"](sorted(run.scenario.tasks).index(vehicle) % 10)


def _close_in(axes: Axes, run: Run, view: View) -> None:
    """On the vehicles of the first finding, keeping the panel's shape."""
    finding = run.outcome.findings[0]
    frames = run.trace.frames[max(finding.step - max(_LEAD_UP), 0) : finding.step + 1]
    states = [s for frame in frames for i, s in frame.everyone.items() if i in finding.vehicles]
    points = view([(finding.x, finding.y), *((state.x, state.y) for state in states)])
    low, high, whole = points.min(axis=0), points.max(axis=0), view.high - view.low
    border = BORDER if len(finding.vehicles) > 1 else _REASON_RANGE
    half = whole * min(max((high - low + 2 * border) / whole), 1.0) / 2
    middle = (low + high) / 2
    xlim, ylim = zip(middle - half, middle + half, strict=True)
    axes.set(xlim=xlim, ylim=ylim)


def _draw_frame(axes: Axes, run: Run, frame: Frame, view: View) -> None:
    for vehicle, state in frame.vehicles.items():
        colour = _colour(run, vehicle)
        goal = corners(goal_area(run.road, run.scenario.tasks[vehicle].goal))
        axes.add_patch(Polygon(view(goal), fill=False, edgecolor=colour, linestyle="--"))
        past = [(s.x, s.y) for s in run.trace.states_of(vehicle)[: frame.step + 1]]
        axes.plot(*view(past).T, color=colour, linewidth=0.8)
        if plan := frame.plans.get(vehicle):
            axes.plot(
                *view(np.column_stack([plan.x, plan.y])).T, color=colour, linewidth=2.5, alpha=0.5
            )
        axes.add_patch(
            Polygon(
                view(corners(state.box)), facecolor=colour, edgecolor="k", linewidth=0.5, zorder=3
            )
        )
        x, y = view((state.x, state.y))
        axes.text(
            x,
            y,
            str(vehicle),
            color="w",
            size=7,
            weight="bold",
            ha="center",
            va="center_baseline",
            clip_on=True,
            path_effects=[withStroke(linewidth=2, foreground=colour)],  # wider than a distant car
        )
    for other, state in frame.others.items():
        x, y = view((state.x, state.y))
        axes.plot(x, y, "o", color=_PEDESTRIAN, mec="k", mew=0.5, ms=5, zorder=3.5)
        axes.annotate(str(other), (x, y), (4, 3), textcoords="offset points", c=_PEDESTRIAN, size=7)
    label = f"{frame.step * STEP:.1f} s"
    for finding in run.outcome.findings:
        if finding.step == frame.step:
            axes.plot(*view((finding.x, finding.y)), "o", ms=30, mfc="none", mec="red", zorder=4)
            label += f": {finding.kind} of {' and '.join(map(str, finding.vehicles))}"
    axes.set_title(label, loc="left", size=10)


def _draw_speeds(axes: Axes, run: Run) -> None:
    for drive in run.outcome.drives:
        speeds = 3.6 * np.array([state.speed for state in run.trace.states_of(drive.vehicle)])
        colour, label = _colour(run, drive.vehicle), f"{drive.vehicle}: {drive.ending}"
        axes.plot(STEP * np.arange(len(speeds)), speeds, color=colour, label=label)
        steps = [found.step for found in run.outcome.interactions if found.vehicle == drive.vehicle]
        axes.plot(STEP * np.array(steps), speeds[steps], ".", color=colour)
    for finding in run.outcome.findings:
        axes.axvline(finding.step * STEP, color="red", linewidth=0.8)
    axes.set(xlabel="time, s (dots are interactions)", ylabel="speed, km/h", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    columns = math.ceil(len(run.outcome.drives) / 10)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False, ncols=columns)
