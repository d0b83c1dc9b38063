"""One run as a picture: the whole scene, close views of a few moments, and each vehicle's speed."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evita_ros.analysis.oracles import most_severe
from evita_ros.core.geometry import Floats, corners
from evita_ros.core.junctions import junctions_of
from evita_ros.core.outcome import Finding
from evita_ros.core.scenario import goal_area
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP
from evita_ros.pictures.figure import WIDTH, road_key, save
from evita_ros.pictures.scenery import Scenery
from evita_ros.pictures.traffic import colour_of, draw_traffic, has_traffic, observer_of
from evita_ros.pictures.viewport import BORDER, Viewport, Window
from evita_ros.run.single import Run
from evita_ros.scenarios.entries import type_name
from evita_ros.triage.reasons import Replanning, stated_reason

_LEAD_UP = (25, 10, 0)  # steps before a finding that are shown
_REASON_RANGE = 20.0  # m around a lone vehicle, to show what it reacted to
_KEY = "thin line: driven, thick line: plan, dashed box: goal"
_PANEL_MARGIN = 0.6  # inches, for ticks and a title


class _Moment(NamedTuple):
    """A close view of `points`, in the map's coordinates, with `border` metres around them."""

    step: int
    points: list[tuple[float, float]]
    border: float
    caption: str = ""


def draw_run(run: Run, title: str, path: Path) -> None:
    points = _whole_scene(run)
    view = Viewport(points)
    whole = Window.around(view(points))
    moments = _lead_up(run, shown) if (shown := _shown(run)) else _highlights(run)
    wide = WIDTH - _PANEL_MARGIN
    overview = wide, float(np.clip(wide * whole.size[1] / whole.size[0], 1.6, 7.0))
    close = WIDTH / max(len(moments), 2) - _PANEL_MARGIN, min(overview[1] + 0.6, 3.6)

    heights = [overview[1], close[1], 2.0]
    figure = Figure(figsize=(WIDTH, sum(heights) + 4 * _PANEL_MARGIN), layout="constrained")
    grid = figure.add_gridspec(3, len(moments), height_ratios=heights)
    panels = [(grid[0, :], whole, overview, 0, "")] + [
        (grid[1, index], Window.around(view(m.points), m.border), close, m.step, m.caption)
        for index, m in enumerate(moments)
    ]
    for cell, window, inches, step, caption in panels:
        axes, frame = figure.add_subplot(cell), run.trace.frames[step]
        scenery = Scenery(run.road, view, window.filling(inches))
        scenery.draw(axes, frame.lights)
        scenery.name_elements(axes, inches[0], frame.everyone.values())
        _draw_frame(axes, run, frame, view, caption)
    _draw_speeds(figure.add_subplot(grid[2, :]), run)
    save(figure, [title, _key(run), road_key(run.road)], path)


def _shown(run: Run) -> Finding | None:
    return most_severe(run.outcome.findings or run.outcome.excused)


def _key(run: Run) -> str:
    kinds = {state.kind for frame in run.trace.frames for state in frame.others.values()}
    observer = observer_of(run, _shown(run))
    parts = {
        _KEY: True,
        "dot: pedestrian": run.scenario.pedestrians or "pedestrian" in kinds,
        "pale: not under test": kinds - {"pedestrian"},
        f"faint: not seen by {observer}": observer,
    }
    return ", ".join(text for text, is_shown in parts.items() if is_shown)


def _whole_scene(run: Run) -> Floats:
    """Where everyone went, the goals, and all of each junction on a route.

    Traffic may be all over the map, and does not widen the scene.
    """
    road, frames = run.road, run.trace.frames
    scenes = (frame.vehicles if has_traffic(run) else frame.everyone for frame in frames)
    routes = {lane for route in run.trace.routes.values() for lane in route}
    ways = junctions_of(road).movements
    crossed = {way.junction for way in ways if routes.intersection(way.lanes)}
    return np.concatenate(
        [
            np.array([(one.x, one.y) for scene in scenes for one in scene.values()]),
            *(corners(goal_area(road, task.goal)) for task in run.scenario.avs.values()),
            *(way.points for way in ways if way.junction in crossed),
        ]
    )


def _lead_up(run: Run, finding: Finding) -> list[_Moment]:
    """All in one window."""
    steps = sorted({max(finding.step - lead, 0) for lead in _LEAD_UP})
    frames = run.trace.frames[steps[0] : finding.step + 1]
    states = [s for frame in frames for i, s in frame.everyone.items() if i in finding.vehicles]
    points = [(finding.x, finding.y), *((state.x, state.y) for state in states)]
    border = BORDER if len(finding.vehicles) > 1 else _REASON_RANGE
    return [_Moment(step, points, border) for step in steps]


def _highlights(run: Run) -> list[_Moment]:
    """Of each third of the run, its largest change of plan, or else a vehicle in its middle."""
    frames, moments = run.trace.frames, []
    for steps in filter(len, np.array_split(np.arange(len(frames)), 3)):
        within = (found for found in run.outcome.interactions if found.step in steps)
        if found := max(within, key=lambda found: found.change, default=None):
            step, vehicle, cause = found.step, found.vehicle, found.cause
            is_stated = stated_reason(run.trace, Replanning(vehicle, step, step, cause)) == cause
            how = "for" if is_stated else "near"
            caption = f"{vehicle} replans {how} {cause.kind.replace('_', ' ')} {cause.id}"
        else:
            step, caption = int(steps[len(steps) // 2]), ""
            vehicle = max(frames[step].vehicles.values(), key=lambda state: state.speed).id
        state = frames[step].vehicles[vehicle]
        moments.append(_Moment(step, [(state.x, state.y)], _REASON_RANGE, caption))
    return moments


def _draw_frame(axes: Axes, run: Run, frame: Frame, view: Viewport, caption: str) -> None:
    draw_traffic(axes, run, frame, view, _shown(run))
    label = f"{frame.step * STEP:.1f} s" + (f": {caption}" if caption else "")
    for finding in run.outcome.findings or run.outcome.excused:
        if finding.step == frame.step:
            axes.plot(*view((finding.x, finding.y)), "o", ms=30, mfc="none", mec="red", zorder=4)
            names = (
                f"{type_name(frame.others[i].kind)} {i}" if i in frame.others else str(i)
                for i in finding.vehicles
            )
            label += f": {finding.kind} of {' and '.join(names)}"
            label += "" if run.outcome.findings else ", not counted"
    axes.set_title(label, loc="left", size=10)


def _draw_speeds(axes: Axes, run: Run) -> None:
    for drive in run.outcome.drives:
        speeds = np.array([state.speed for state in run.trace.states_of(drive.vehicle)])
        whose = f" ({drive.planner})" if run.outcome.is_mixed else ""
        colour, label = colour_of(run, drive.vehicle), f"{drive.vehicle}{whose}: {drive.ending}"
        axes.plot(STEP * np.arange(len(speeds)), speeds, color=colour, label=label)
        steps = [found.step for found in run.outcome.interactions if found.vehicle == drive.vehicle]
        axes.plot(STEP * np.array(steps), speeds[steps], ".", color=colour)
    for finding in run.outcome.findings:
        axes.axvline(finding.step * STEP, color="red", linewidth=0.8)
    axes.set(xlabel="time, s (dots are interactions)", ylabel="speed, m/s", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    columns = math.ceil(len(run.outcome.drives) / 10)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False, ncols=columns)
