"""One run as a picture: the scene at a few moments, and each vehicle's speed."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from shapely.plotting import patch_from_polygon

from evita_ros.campaign.single import Run
from evita_ros.errors import InputError
from evita_ros.model.geometry import Floats, corners
from evita_ros.model.scenario import goal_area
from evita_ros.model.trace import Frame
from evita_ros.model.vehicle import STEP

_WIDTH = 14.0  # inches
_BORDER = 9.0  # m around what was driven
_LEAD_UP = (25, 10)  # steps before a finding that are shown
_LABEL_ROOM = 0.02  # of the view, around a lane's id
_KEY = "thin line: driven, thick line: plan, dashed box: goal, grey number: lane"


class _View:
    """Turns the world so that the driving runs across the page."""

    def __init__(self, points: Floats) -> None:
        self._origin = points.mean(axis=0)
        along = np.linalg.eigh(np.cov((points - self._origin).T, bias=True))[1][:, -1]
        along = along if along[0] >= 0 else -along
        self._rotation = np.array([[along[0], -along[1]], [along[1], along[0]]])
        self.low, self.high = self(points).min(axis=0) - _BORDER, self(points).max(axis=0) + _BORDER

    def __call__(self, points: Any) -> Floats:
        return np.asarray((np.asarray(points) - self._origin) @ self._rotation)


def draw_run(run: Run, title: str, path: Path) -> None:
    """The file's ending chooses its format, such as .png, .svg or .pdf."""
    frames = run.trace.frames
    view = _View(np.array([(v.x, v.y) for frame in frames for v in frame.vehicles.values()]))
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
        _draw_road(axes, run, view)
        _draw_frame(axes, run, frames[step], view)
        if step == 0:
            _name_lanes(axes, run, view)
        elif run.outcome.findings:
            _close_in(axes, run, view)
    _draw_speeds(figure.add_subplot(grid[rows, :]), run)
    figure.suptitle(f"{title}\n{_KEY}", parse_math=False, size=10)
    try:
        figure.savefig(path, dpi=110)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: the picture cannot be written: {error}") from error


def _colour(run: Run, vehicle: int) -> Any:
    return colormaps["tab10"](sorted(run.scenario.tasks).index(vehicle) % 10)


def _draw_road(axes: Axes, run: Run, view: _View) -> None:
    area = shapely.transform(run.road.drivable_area, view)
    axes.add_patch(patch_from_polygon(area, facecolor="0.9", edgecolor="0.45", linewidth=0.8))
    window = shapely.box(*view.low, *view.high)
    for lane in run.road.lanes.values():
        if window.intersects(shapely.LineString(view(lane.centre))):
            for bound in (lane.left_bound, lane.right_bound):
                axes.plot(*view(bound).T, color="0.7", linewidth=0.5, zorder=1)
    axes.set(xlim=(view.low[0], view.high[0]), ylim=(view.low[1], view.high[1]), aspect="equal")
    axes.set_axis_off()


def _name_lanes(axes: Axes, run: Run, view: _View) -> None:
    """A scenario file gives places by these ids. One that finds no free place is left out."""
    window, room = shapely.box(*view.low, *view.high), _LABEL_ROOM * max(view.high - view.low)
    taken = [shapely.Point(view((v.x, v.y))) for v in run.trace.frames[0].vehicles.values()]
    for lane in sorted(run.road.lanes.values(), key=lambda lane: -lane.length):
        visible = shapely.LineString(view(lane.centre)).intersection(window)
        if visible.length < _BORDER / 2:
            continue
        longest = max(shapely.get_parts(visible), key=lambda part: part.length)
        for place in shapely.line_interpolate_point(
            longest, [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8], normalized=True
        ):
            if shapely.distance(place, taken).min() > room:
                axes.text(
                    place.x, place.y, str(lane.id), color="0.4", size=7, ha="center", va="center"
                )
                taken.append(place)
                break


def _close_in(axes: Axes, run: Run, view: _View) -> None:
    """On the vehicles of the first finding, keeping the panel's shape."""
    finding = run.outcome.findings[0]
    frames = run.trace.frames[max(finding.step - max(_LEAD_UP), 0) : finding.step + 1]
    states = [frame.vehicles[vehicle] for frame in frames for vehicle in finding.vehicles]
    points = view([(state.x, state.y) for state in states])
    low, high, whole = points.min(axis=0), points.max(axis=0), view.high - view.low
    half = whole * max((high - low + 2 * _BORDER) / whole) / 2
    middle = (low + high) / 2
    xlim, ylim = zip(middle - half, middle + half, strict=True)
    axes.set(xlim=xlim, ylim=ylim)


def _draw_frame(axes: Axes, run: Run, frame: Frame, view: _View) -> None:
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
        )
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
