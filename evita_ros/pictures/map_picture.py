"""A whole map as a picture, with the ids that a scenario file uses."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from evita_ros.core.road import RoadMap
from evita_ros.pictures.figure import WIDTH, road_key, save
from evita_ros.pictures.scenery import Scenery
from evita_ros.pictures.viewport import Viewport, Window

_METRES_PER_INCH = 14.0  # leaves room for the ids in a junction
_SMALLEST, _LARGEST = 10.0, 40.0  # inches, of the longer side
_MARGIN = 1.2  # inches


def draw_map(road: RoadMap, title: str, path: Path, faulty: Collection[int] = ()) -> None:
    """The `faulty` lanes are marked."""
    points = np.concatenate([lane.ring for lane in road.lanes.values()])
    view = Viewport(points)
    window = Window.around(view(points))
    longer = np.clip(max(window.size) / _METRES_PER_INCH, _SMALLEST, _LARGEST)
    width, height = np.maximum(window.size * longer / max(window.size), (WIDTH - _MARGIN, 2.0))
    window = window.filling((width, height))
    figure = Figure(figsize=(width + _MARGIN, height + _MARGIN), layout="constrained")
    axes, scenery = figure.add_subplot(), Scenery(road, view, window)
    scenery.draw(axes, {})
    for lane in faulty:
        axes.fill(*view(road.lanes[lane].ring).T, fc="#ff7a0033", ec="#e06000", lw=0.8, zorder=1.2)
    if left_out := scenery.name_elements(axes, width, []):
        title += f" (ids with no room, and left out: {left_out:,})"
    save(
        figure, [title, road_key(road) + (", orange: a lane with a defect" if faulty else "")], path
    )
