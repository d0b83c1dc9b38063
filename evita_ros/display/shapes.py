"""The shapes that become rviz markers, and flat geometry to make them from."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
import shapely

from evita_ros.core.geometry import Floats, arc_lengths

Rgba: TypeAlias = tuple[float, float, float, float]
Triple: TypeAlias = tuple[float, float, float]
Kind: TypeAlias = Literal[
    "CUBE", "SPHERE", "CYLINDER", "LINE_LIST", "SPHERE_LIST", "TRIANGLE_LIST", "TEXT_VIEW_FACING"
]
"""The names of visualization_msgs/Marker's constants."""

_NO_TRIANGLES = np.empty((0, 2))
_INVISIBLE = 0.03  # m
_SPACE_WIDTH = 0.5  # of a text's height; rviz2 takes it from scale.x, and its default is wide


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Shape:
    """`points`, shape (n, 3), are relative to `position`. `layer` can be hidden in rviz."""

    layer: str
    kind: Kind
    colour: Rgba
    position: Triple
    scale: Triple = (1.0, 1.0, 1.0)
    yaw: float = 0.0
    points: Floats = field(default_factory=lambda: np.empty((0, 3)))
    text: str = ""

    def seen_from(self, x: float, y: float) -> "Shape":
        own_x, own_y, z = self.position
        return replace(self, position=(own_x - x, own_y - y, z))


def rgba(code: str, alpha: float = 1.0) -> Rgba:
    red, green, blue = (byte / 255 for byte in bytes.fromhex(code.removeprefix("#")))
    return red, green, blue, alpha


def listed(
    layer: str, kind: Kind, colour: Rgba, parts: Iterable[Floats], z: float, size: float = 1.0
) -> list[Shape]:
    """One shape of all the parts' points at height `z`; none if there are none, as rviz demands."""
    points = np.concatenate([_NO_TRIANGLES, *parts])
    if not len(points):
        return []
    # rviz holds points as float32, which is too coarse for map coordinates.
    x, y = map(float, points.mean(axis=0))
    near = np.column_stack([points - (x, y), np.zeros(len(points))])
    scale = (size, 0.0, 0.0) if kind == "LINE_LIST" else (size, size, size)
    return [
        Shape(layer=layer, kind=kind, colour=colour, position=(x, y, z), scale=scale, points=near)
    ]


def painted(layer: str, colour: Rgba, triangles: Iterable[Floats], z: float) -> list[Shape]:
    return listed(layer, "TRIANGLE_LIST", colour, triangles, z)


def label(layer: str, text: str, position: Triple, height: float, colour: Rgba) -> Shape:
    return Shape(
        layer=layer,
        kind="TEXT_VIEW_FACING",
        colour=colour,
        position=position,
        scale=(_SPACE_WIDTH * height, 0.0, height),
        text=text.encode("ascii", "replace").decode(),  # rviz draws a text byte by byte
    )


def ribbon(line: Floats, width: float) -> Floats:
    """The corners of triangles that cover a polyline, shape (3 n, 2); none if it has no length."""
    line = line[np.concatenate([[True], np.hypot(*np.diff(line, axis=0).T) > 1e-3])]
    if len(line) < 2:
        return _NO_TRIANGLES
    along = np.gradient(line, axis=0)
    across = along[:, ::-1] * (-1, 1) * width / 2 / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    left, right = line + across, line - across
    corners = [left[:-1], right[:-1], right[1:], left[:-1], right[1:], left[1:]]
    return np.stack(corners, axis=1).reshape(-1, 2)


def dashes(line: Floats, width: float, length: float, gap: float) -> Floats:
    """Like `ribbon`, with gaps."""
    distances = arc_lengths(line)
    starts = np.arange(0.0, distances[-1] - 1e-3, length + gap)
    first, last = (
        np.column_stack([np.interp(s, distances, axis) for axis in line.T])
        for s in (starts, starts + length)
    )
    along = last - first
    across = along[:, ::-1] * (-1, 1) * width / 2 / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    corners = [first + across, first - across, last - across]
    return np.stack([*corners, corners[0], corners[2], last + across], axis=1).reshape(-1, 2)


def polygon(x: float, y: float, radius: float, sides: int, heading: float = 0.0) -> Floats:
    """The closed outline of a regular polygon that has a corner towards `heading`."""
    angles = heading + np.linspace(0, 2 * math.pi, sides + 1)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def filled(outline: Floats) -> Floats:
    """The triangles of a closed, convex outline."""
    middle = np.broadcast_to(outline[:-1].mean(axis=0), outline[:-1].shape)
    return np.stack([middle, outline[:-1], outline[1:]], axis=1).reshape(-1, 2)


def ring(x: float, y: float, radius: float, width: float) -> Floats:
    inner, outer = polygon(x, y, radius - width, 24), polygon(x, y, radius, 24)
    corners = [inner[:-1], outer[:-1], outer[1:], inner[:-1], outer[1:], inner[1:]]
    return np.stack(corners, axis=1).reshape(-1, 2)


def simplified(line: Floats) -> Floats:
    """Without the points that make no visible difference."""
    if len(line) < 3:
        return line
    return np.asarray(shapely.LineString(line).simplify(_INVISIBLE).coords)
