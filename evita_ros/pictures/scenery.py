"""The road in a picture: lanes, crosswalks, stop lines and signs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from shapely.plotting import patch_from_polygon

from evita_ros.core.bridges import decks_of
from evita_ros.core.geometry import Floats
from evita_ros.core.road import RoadMap, StopLine
from evita_ros.core.signals import Colour
from evita_ros.core.vehicle import VehicleState
from evita_ros.pictures.figure import layer_at
from evita_ros.pictures.labels import Labels
from evita_ros.pictures.viewport import BORDER, Viewport, Window

_LIGHTS = {"red": "#e00000", "yellow": "#ffc000", "green": "#00a83a", None: "0.4"}
_SIGNS = {"stop_sign": ("8", "#b00000", "w"), "yield_sign": ("v", "w", "#b00000")}
_ARROW_SPACING = 0.8  # m between the lines of a lane's lights, which may differ in colour
_SHARES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12, 0.88)  # of a lane, where its id may stand
_ARROW = Path([(1, 0), (-1, 0.6), (-0.5, 0), (-1, -0.6), (1, 0)])
_ASPHALT, _KERB = "#c4cad3", "#8d96a3"
_SHOULDER, _PAVEMENT = "#dbe6f3", "#efe9da"
_STRIPE = 0.5  # m
_PLATE = {"fc": "w", "lw": 0, "pad": 0.5}
_LIGHT_PLATE = {"fc": "#fff6c8", "ec": "k", "lw": 0.6, "pad": 1.2}


class Scenery:
    """What lies in one panel's window."""

    def __init__(self, road: RoadMap, view: Viewport, window: Window) -> None:
        self._road, self._view, self._window = road, view, window
        self._visible = shapely.box(*window.low, *window.high)
        near = self._visible.buffer(BORDER)
        self._area = _polygons(shapely.transform(road.drivable_area, view).intersection(near))
        self._centres = {
            i: centre
            for i, lane in road.lanes.items()
            if near.intersects(centre := shapely.LineString(view(lane.centre)))
        }
        self._other_lanes = [
            lane
            for lane in road.other_lanes.values()
            if near.intersects(shapely.LineString(view(lane.ring)))
        ]
        self._crosswalks = {
            i: outline
            for i, crosswalk in road.crosswalks.items()
            if near.intersects(outline := _polygons(shapely.transform(crosswalk.outline, view)))
        }

    def draw(self, axes: Axes, lights: Mapping[int, Colour]) -> None:
        view, lanes = self._view, [self._road.lanes[i] for i in self._centres]
        self._draw_other_lanes(axes)
        if not self._area.is_empty:
            axes.add_patch(patch_from_polygon(self._area, fc="0.9", ec="0.45", lw=0.8))
        # In a junction the lanes' bounds are a tangle, so their centre lines stand for them.
        marked = (lane for lane in lanes if not lane.is_in_junction)
        bounds = [view(bound) for lane in marked for bound in (lane.left_bound, lane.right_bound)]
        axes.add_collection(LineCollection(bounds, colors="0.7", linewidths=0.5, zorder=1))
        for outline in self._crosswalks.values():
            axes.add_patch(patch_from_polygon(outline, fc="w", ec="0.65", lw=0, hatch="xxxx"))
        for lane in lanes:
            self._draw_stop_lines(axes, lane.stop_lines, lights)
        self.draw_bridges(axes, "0.78")
        view.frame(axes, self._window)

    def draw_bridges(self, axes: Axes, colour: str = _ASPHALT) -> None:
        """What passes below shows through a little."""
        for deck in decks_of(self._road):
            if deck.lane.id in self._centres:
                left, right, layer = (
                    self._view(deck.left),
                    self._view(deck.right),
                    layer_at(deck.underside),
                )
                axes.fill(*np.vstack([left, right[::-1]]).T, fc=(colour, 0.8), lw=0, zorder=layer)
                axes.add_collection(
                    LineCollection([left, right], colors="0.35", lw=0.7, zorder=layer)
                )

    def paint(self, axes: Axes, lights: Mapping[int, Colour]) -> None:
        """As a road looks, for a picture that has no ids to read against it. It lacks bridges."""
        view, lanes = self._view, [self._road.lanes[i] for i in self._centres]
        self._draw_other_lanes(axes)
        if not self._area.is_empty:
            axes.add_patch(patch_from_polygon(self._area, fc=_ASPHALT, lw=0))
            axes.add_patch(patch_from_polygon(self._area, fc="none", ec=_KERB, lw=1.5, zorder=1.5))
        for lane in lanes:
            self._draw_stop_lines(axes, lane.stop_lines, lights)
            for bound, beyond in ((lane.left_bound, lane.left), (lane.right_bound, lane.right)):
                if not lane.is_in_junction:
                    style = "-" if beyond is None else (0, (9, 9))
                    axes.plot(*view(bound).T, c="w", lw=0.9, ls=style, zorder=1)
        for i, outline in self._crosswalks.items():
            stripes = _zebra(view(self._road.crosswalks[i].ends), outline)
            if not stripes.is_empty:
                axes.add_patch(patch_from_polygon(stripes, fc="w", lw=0))
        view.frame(axes, self._window)

    def _draw_other_lanes(self, axes: Axes) -> None:
        rings = [self._view(lane.ring) for lane in self._other_lanes]
        colours = [_SHOULDER if lane.is_carriageway else _PAVEMENT for lane in self._other_lanes]
        axes.add_collection(PolyCollection(rings, facecolors=colours, lw=0, zorder=0.5))

    def _draw_stop_lines(
        self, axes: Axes, lines: tuple[StopLine, ...], lights: Mapping[int, Colour]
    ) -> None:
        if not lines:
            return
        lane, s = self._road.lanes[lines[0].position.lane], lines[0].position.s
        layer = layer_at(lane.height_at(s) - 1.0)  # under the vehicles that stand on it
        shown = {lights.get(line.id): line for line in lines if line.kind == "light"}
        for row, (colour, line) in enumerate(shown.items()):
            ends = self._across(line, row * _ARROW_SPACING)
            axes.plot(*ends.T, color=_LIGHTS[colour], lw=3, solid_capstyle="butt", zorder=layer)
        for line in (line for line in lines if line.kind != "light"):
            ends = self._across(line, len(shown) * _ARROW_SPACING)
            marker, face, edge = _SIGNS[line.kind]
            axes.plot(*ends.T, color="k", lw=1.2, solid_capstyle="butt", zorder=layer)
            axes.plot(*ends[0], marker=marker, ms=8, mfc=face, mec=edge, zorder=layer)

    def _across(self, line: StopLine, back: float) -> Floats:
        """From the lane's right edge to its left one."""
        lane, s = self._road.lanes[line.position.lane], line.position.s - back
        heading = lane.heading_at(s)
        left = np.array([-math.sin(heading), math.cos(heading)]) * lane.width_at(s) / 2
        return self._view(lane.point_at(s) + np.array([-left, left]))

    def name_elements(self, axes: Axes, inches: float, road_users: Iterable[VehicleState]) -> int:
        """Findings and scenario files use these ids. Returns how many found no free place."""
        labels = Labels(axes, self._window, inches)
        for state in road_users:
            reach = max(state.length / 2, 5 * labels.metres_per_point)
            labels.keep_clear(self._view((state.x, state.y)), reach)
        self._name_controls(labels)
        for i, outline in self._crosswalks.items():
            if self._visible.contains(middle := outline.centroid):
                ends = self._view(self._road.crosswalks[i].ends)
                labels.put(str(i), [*shapely.get_coordinates(middle), *ends], c="navy", bbox=_PLATE)
        crowd = shapely.STRtree(list(self._centres.values()))
        for i in sorted(self._centres, key=lambda i: self._road.lanes[i].is_in_junction):
            self._name_lane(axes, labels, i, crowd)
        return labels.num_left_out

    def _name_controls(self, labels: Labels) -> None:
        """Beside the kerb end of each one's stop line, or else along that line."""
        lines = defaultdict(list)
        for line in (line for i in self._centres for line in self._road.lanes[i].stop_lines):
            bar = self._across(line, 0.0)
            lines[line.kind, line.id].append(bar)
            if line.kind != "light":
                labels.keep_clear(bar[0], 4 * labels.metres_per_point)
        for (kind, number), bars in lines.items():
            right, left = bars[0]
            outwards = (right - left) / max(math.dist(right, left), 1e-9)
            kerb = max((bar[0] for bar in bars), key=lambda end: float(end @ outwards))
            if self._visible.contains(shapely.Point(kerb)):
                back = np.array([outwards[1], -outwards[0]])
                steps = (out * outwards + k * back for out in (1, 2, 3) for k in (0, 1, 2))
                places = (kerb + 14 * labels.metres_per_point * step for step in steps)
                style = {"bbox": _LIGHT_PLATE} if kind == "light" else {"c": "#b00000"}
                labels.put(str(number), places, **style)

    def _name_lane(self, axes: Axes, labels: Labels, lane: int, crowd: shapely.STRtree) -> None:
        """Where the fewest other lanes pass, so that it is plain which one is meant."""
        parts = shapely.get_parts(self._centres[lane].intersection(self._visible))
        visible = max(parts, key=lambda part: part.length, default=None)
        if visible is None or visible.length < min(BORDER, self._centres[lane].length) / 2:
            return
        spots = shapely.line_interpolate_point(visible, _SHARES, normalized=True)
        passing = np.bincount(crowd.query(spots, "dwithin", 1.0)[0], minlength=len(spots))
        places = shapely.get_coordinates(spots)[np.argsort(passing, kind="stable")]
        labels.put(str(lane), places, c="0.3")
        if self._road.lanes[lane].is_in_junction:
            axes.plot(*visible.xy, c="0.7", lw=0.5, zorder=1)
        else:
            tail, tip = (visible.interpolate(s, normalized=True) for s in (0.24, 0.25))
            turn = Affine2D().rotate(math.atan2(tip.y - tail.y, tip.x - tail.x))
            axes.plot(
                tip.x, tip.y, marker=MarkerStyle(_ARROW, transform=turn), c="0.6", mew=0, ms=7
            )


def _zebra(ends: Floats, outline: shapely.Geometry) -> shapely.MultiPolygon:
    way = shapely.LineString(ends)
    starts = np.arange(_STRIPE / 2, way.length - _STRIPE, 2 * _STRIPE)
    pieces = (shapely.LineString(way.interpolate([s, s + _STRIPE])) for s in starts)
    stripes = shapely.union_all([piece.buffer(way.length, cap_style="flat") for piece in pieces])
    return _polygons(stripes.intersection(outline))


def _polygons(geometry: shapely.Geometry) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return shapely.MultiPolygon([part for part in parts if part.area > 0])
