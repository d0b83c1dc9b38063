"""A cone, a barrel and a roadworks sign, drawn from their sizes and lit from one side."""

import itertools
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import Field, mottle, ramp, resized, size_of, tinted

_ORANGE, _WHITE = (0.82, 0.13, 0.025), (0.74, 0.74, 0.72)
_RUBBER, _STEEL = (0.025, 0.025, 0.028), (0.5, 0.51, 0.52)
UNDER_FOOT = 0.1
"""Metres of a drawing that are under the middle of its foot, whose front is nearer."""


class _Canvas:
    """Linear light times opacity, then opacity. `x` and `z` are metres from the foot."""

    def __init__(self, width: float, height: float, tilt: float, sun: float | None) -> None:
        self.per_metre = 200 / (height + UNDER_FOOT)
        columns = round(width * self.per_metre)
        self.x, self.z = np.meshgrid(
            (np.arange(columns, dtype=np.float32) + 0.5 - columns / 2) / self.per_metre,
            height - (np.arange(200, dtype=np.float32) + 0.5) / self.per_metre,
        )
        self.tilt, self.sun, self.is_sunlit = tilt, sun or 0.0, sun is not None
        self.pixels = np.zeros((*self.x.shape, 4), np.float32)

    def paint(self, where: Field, colour: tuple[float, ...], shade: Field | float = 1.0) -> None:
        lit = np.broadcast_to(shade, where.shape)[where]
        self.pixels[where] = np.column_stack([np.outer(lit, colour), np.ones(len(lit))])

    def turn(
        self, heights: tuple[float, ...], radii: tuple[float, ...], colour: tuple[float, ...]
    ) -> None:
        """A round body, whose rings sag as they are seen from above."""
        radius = np.interp(self.z, heights, radii)
        side = np.clip(self.x / radius, -1, 1)
        front = np.sqrt(1 - side**2)
        level = self.z + self.tilt * radius * front
        facing = np.maximum(side * np.sin(self.sun) + front * np.cos(self.sun), 0)
        shade = 0.25 + 0.65 * facing + 0.15 * facing**20 if self.is_sunlit else 0.4 + 0.3 * front
        is_inside = np.abs(self.x) < radius
        self.paint(is_inside & (level >= heights[0]) & (level <= heights[-1]), colour, shade)
        lid = np.hypot(self.x, (self.z - heights[-1]) / self.tilt) < radii[-1]
        self.paint(lid, colour, 0.95)


def _cone(canvas: _Canvas) -> None:
    foot = np.abs(canvas.x) < 0.19
    canvas.paint(foot & (np.abs(canvas.z - 0.015) < 0.015 + 0.19 * canvas.tilt), _RUBBER)
    bands = (0.03, 0.33, 0.43, 0.48, 0.62, 0.71)
    for index, heights in enumerate(itertools.pairwise(bands)):
        radii = tuple(0.14 - 0.16 * height for height in heights)
        canvas.turn(heights, radii, _WHITE if index % 2 else _ORANGE)


def _barrel(canvas: _Canvas) -> None:
    canvas.turn((0, 0.08), (0.35, 0.33), _RUBBER)
    bands = (0.08, 0.32, 0.46, 0.61, 0.75, 0.92)
    for index, heights in enumerate(itertools.pairwise(bands)):
        radius = 0.285 - 0.013 * index
        canvas.turn(heights, (radius, radius - 0.004), _WHITE if index % 2 else _ORANGE)
    canvas.turn((0.92, 0.95), (0.22, 0.16), _ORANGE)
    handle = np.hypot(canvas.x / 1.8, canvas.z - 0.95)
    canvas.paint((handle > 0.028) & (handle < 0.055) & (canvas.z > 0.95), _ORANGE, 0.7)


def _sign(canvas: _Canvas) -> None:
    x, z = canvas.x, canvas.z
    legs = (np.abs(z - 0.3 + 0.65 * np.abs(x)) < 0.022) & (z > -0.02)
    canvas.paint(
        legs | (np.abs(x) < 0.022) & (z > 0.2) & (z < 1.88), _STEEL, 0.8 - 9 * x.clip(-0.03, 0.03)
    )
    diamond = np.abs(x) + np.abs(z - 1.22)
    face = (diamond < 0.62) & (np.maximum(np.abs(x), np.abs(z - 1.22)) < 0.595)
    canvas.paint(face, (0.95, 0.24, 0.01), 0.9 + 0.12 * (z - 1.22) + 0.1 * x * np.sin(canvas.sun))
    words = np.zeros((600, 600), np.uint8)
    for line, word in enumerate(("ROAD", "WORK", "AHEAD")):
        ink = np.zeros((120, 500), np.uint8)
        cv2.putText(ink, word, (10, 95), cv2.FONT_HERSHEY_SIMPLEX, 3, 255, 9)
        left, top, width, height = cv2.boundingRect(ink)
        half = 27 * len(word)
        words[175 + 90 * line : 243 + 90 * line, 300 - half : 300 + half] = resized(
            ink[top : top + height, left : left + width], (2 * half, 68)
        )
    ink = cv2.remap(words, 300 + 480 * x, 300 - 480 * (z - 1.22), cv2.INTER_LINEAR) > 100
    canvas.paint(face & (ink | (np.abs(diamond - 0.56) < 0.014)), _RUBBER)


class Prop(NamedTuple):
    width: float
    height: float
    draw: Callable[[_Canvas], None]

    def drawing(self, tilt: float, sun: float | None, random: np.random.Generator) -> Field:
        """Seen from `tilt` radians above, with any sun that far round to the right."""
        canvas = _Canvas(self.width, self.height, tilt, sun)
        self.draw(canvas)
        grime = ramp(
            mottle(random, size_of(canvas.x), (4, 7), 0.8) - 2 * canvas.z.clip(0, 0.5), -2, 2
        )
        # Near the ground, less of the sky reaches it.
        canvas.pixels[..., :3] *= tinted((1 - 0.4 * grime) * (0.7 + 0.3 * ramp(canvas.z, 0, 0.5)))
        return canvas.pixels


PROPS: Mapping[str, Prop] = MappingProxyType(
    {
        "cone": Prop(0.42, 0.73, _cone),
        "barrel": Prop(0.74, 1.03, _barrel),
        "sign": Prop(1.24, 1.9, _sign),
    }
)
