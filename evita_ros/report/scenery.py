"""The road in a picture: lanes, crosswalks, stop lines and signs."""

import math
from collections.abc import Mapping

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from shapely.plotting import patch_from_polygon

from evita_ros.model.geometry import Floats
from evita_ros.model.road import RoadMap, StopLine
from evita_ros.model.signals import Colour
from evita_ros.report.view import BORDER, View

_LIGHTS = {"red": "#e00000", "yellow": "#ffc000", "green": "#00a83a", None: "0.4"}
_SIGNS = {"stop_sign": ("8", "#b00000", "w"), "yield_sign": ("v", "w", "#b00000")}
_ARROW_SPACING = 0.8  # m between the lines of a lane's lights, which may differ in colour
_LABEL_ROOM = 0.009  # of the view, for each digit of an id


class Scenery:
    """What lies in and near a view. It is picked once, as a city is too much for every panel."""

    def __init__(self, road: RoadMap, view: View) -> None:
        self._road, self._view = road, view
        half = (view.high - view.low) / 2  # a close view may reach this far beyond the whole one
        near = shapely.box(*(view.low - half), *(view.high + half))
        self._area = _polygons(shapely.transform(road.drivable_area, view).intersection(near))
        self._centres = {
            i: centre
            for i, lane in road.lanes.items()
            if near.intersects(centre := shapely.LineString(view(lane.centre)))
        }
        self._crosswalks = {
            i: outline
            for i, crosswalk in road.crosswalks.items()
            if near.intersects(outline := _polygons(shapely.transform(crosswalk.outline, view)))
        }

    def draw(self, axes: Axes, lights: Mapping[int, Colour]) -> None:
        view, lanes = self._view, [self._road.lanes[i] for i in self._centres]
        if not self._area.is_empty:
            axes.add_patch(patch_from_polygon(self._area, fc="0.9", ec="0.45", lw=0.8))
        bounds = [view(bound) for lane in lanes for bound in (lane.left_bound, lane.right_bound)]
        axes.add_collection(LineCollection(bounds, colors="0.7", linewidths=0.5, zorder=1))
        for outline in self._crosswalks.values():
            axes.add_patch(patch_from_polygon(outline, fc="w", ec="0.65", lw=0, hatch="xxxx"))
        for lane in lanes:
            self._draw_stop_lines(axes, lane.stop_lines, lights)
        axes.set(xlim=(view.low[0], view.high[0]), ylim=(view.low[1], view.high[1]), aspect="equal")
        axes.set_axis_off()

    def _draw_stop_lines(
        self, axes: Axes, lines: tuple[StopLine, ...], lights: Mapping[int, Colour]
    ) -> None:
        shown = {lights.get(line.id): line for line in lines if line.kind == "light"}
        for row, (colour, line) in enumerate(shown.items()):
            ends = self._across(line, row * _ARROW_SPACING)
            axes.plot(*ends.T, color=_LIGHTS[colour], lw=3, solid_capstyle="butt", zorder=2.5)
        for line in (line for line in lines if line.kind != "light"):
            ends = self._across(line, len(shown) * _ARROW_SPACING)
            marker, face, edge = _SIGNS[line.kind]
            axes.plot(*ends.T, color="k", lw=1.2, solid_capstyle="butt")
            axes.plot(*ends[0], marker=marker, ms=8, mfc=face, mec=edge, zorder=2.5)

    def _across(self, line: StopLine, back: float) -> Floats:
        """From the lane's right edge to its left one."""
        lane, s = self._road.lanes[line.position.lane], line.position.s - back
        heading = lane.heading_at(s)
        left = np.array([-math.sin(heading), math.cos(heading)]) * lane.width_at(s) / 2
        return self._view(lane.point_at(s) + np.array([-left, left]))

    def name_elements(self, axes: Axes, vehicles: Floats) -> None:
        """A scenario file gives places by these ids. One that finds no free place is left out."""
        view = self._view
        window, room = shapely.box(*view.low, *view.high), _LABEL_ROOM * max(view.high - view.low)
        options = {i: [outline.centroid] for i, outline in self._crosswalks.items()}
        for i, centre in sorted(self._centres.items(), key=lambda item: -item[1].length):
            visible = centre.intersection(window)
            if visible.length >= BORDER / 2:
                longest = max(shapely.get_parts(visible), key=lambda part: part.length)
                shares = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8]
                options[i] = list(shapely.line_interpolate_point(longest, shares, normalized=True))
        taken = list(shapely.points(view(vehicles)))
        for number, places in options.items():
            needed = room * max(len(str(number)), 2)
            free = (p for p in places if shapely.distance(p, taken).min() > needed)
            if (place := next(filter(window.contains, free), None)) is not None:
                colour = "navy" if number in self._crosswalks else "0.4"
                axes.text(place.x, place.y, str(number), c=colour, size=7, ha="center", va="center")
                taken.append(place)


def _polygons(geometry: shapely.Geometry) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return shapely.MultiPolygon([part for part in parts if part.area > 0])
