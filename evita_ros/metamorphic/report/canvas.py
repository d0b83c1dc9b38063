"""Lines and labels that read on any picture, wherever a subject says they are."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from evita_ros.printable import one_line

Points = NDArray[np.float64]
"""A row of x and y for each."""
Colour = tuple[int, int, int]
Box = tuple[float, float, float, float]

DARK: Colour = (12, 15, 20)
WHITE: Colour = (255, 255, 255)
LONGEST_SIDE = 640
_FAR = 1e9
_DASH, _DASH_PERIOD = 7, 13
_LABEL_HEIGHT = 16
_LONGEST_LABEL = 72


class Pen(NamedTuple):
    colour: Colour
    width: float
    is_dashed: bool = False
    opacity: int = 255


class _Label(NamedTuple):
    picture: Image.Image
    beside: Box | None
    is_needed: bool


def mapped(points: Points, homography: NDArray[np.float64]) -> Points:
    """Without those that go beyond the horizon. Far ones are drawn in, keeping their bearing."""
    near = points / np.maximum(np.abs(points).max(axis=1, keepdims=True) / _FAR, 1)
    moved = np.column_stack([near, np.ones(len(near))]) @ homography.T
    moved *= np.copysign(1, homography[2, 2])
    moved = moved[moved[:, 2] > 1 / _FAR]
    return moved[:, :2] / moved[:, 2:]


class Canvas:
    """Places and widths are in pixels of the finished picture.

    Pillow does not smooth lines, so they are drawn before the picture is made smaller.
    """

    def __init__(self, picture: Image.Image) -> None:
        scale = LONGEST_SIDE / max(picture.size)
        self.size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
        self._picture = picture if scale <= 1 else picture.resize(self.size)
        self._zoom = max(1 / scale, 1)
        self._draw = ImageDraw.Draw(self._picture, "RGBA")
        self._labels: list[_Label] = []
        self._kept_clear: list[Box] = []

    def line(self, points: Points, pen: Pen) -> None:
        if not len(points):
            return
        if (points == points[0]).all():
            points = points[0] + [(-2, 0), (2, 0)]
        parts, (width, height) = [points], self.size
        if points.min() < 0 or points.max() > LONGEST_SIDE:  # Pillow's whole numbers overflow.
            seen = shapely.clip_by_rect(shapely.linestrings(points), -4, -4, width + 4, height + 4)
            parts = [shapely.get_coordinates(part) for part in shapely.get_parts(seen)]
        if pen.is_dashed:
            parts = [dash for part in parts for dash in _dashes(part)]
        strokes = [(part * self._zoom).ravel().tolist() for part in parts]
        for colour, thickness in ((DARK, pen.width + 1.6), (pen.colour, pen.width)):
            for stroke in strokes:
                self._draw.line(stroke, (*colour, pen.opacity), round(thickness * self._zoom))

    def keep_clear(self, box: Box) -> None:
        self._kept_clear.append(box)

    def label(self, text: str, colour: Colour, beside: Box, is_needed: bool = False) -> None:
        """Left out if there is no room, unless it is needed. Earlier ones choose their place."""
        left, top, right, bottom = beside
        if right >= 0 and bottom >= 0 and left <= self.size[0] and top <= self.size[1]:
            self._labels.append(_Label(_lettered(text, colour, is_needed), beside, is_needed))

    def note(self, text: str, colour: Colour) -> None:
        """A line in the top left corner."""
        self._labels.append(_Label(_lettered(text, colour, False), None, True))

    def finished(self) -> Image.Image:
        if self._picture.size == (2 * self.size[0], 2 * self.size[1]):
            picture = self._picture.reduce(2)  # several times as quick
        else:
            picture = self._picture.resize(self.size, Image.Resampling.HAMMING, reducing_gap=1)
        taken: list[Box] = []
        rows = itertools.count(6, _LABEL_HEIGHT + 2)
        for label in sorted(self._labels, key=lambda label: label.beside is not None):
            width, height = label.picture.size
            corners = self._corners(label.beside, width) if label.beside else [(6, next(rows))]
            places = [(x, y, x + width, y + height) for x, y in corners]
            free = [one for one in places if not _overlaps(one, taken)]
            clear = (one for one in free if not _overlaps(one, self._kept_clear))
            if place := next(clear, (free or places)[0] if label.is_needed else None):
                picture.paste(label.picture, place)
                taken.append(place)
        return picture

    def _corners(self, box: Box, width: int) -> list[tuple[int, int]]:
        """Where a label may begin: above the box, below it, or to a side, which suits a dot."""
        left, top, right, bottom = box
        above, middle = top - _LABEL_HEIGHT - 2, (top + bottom - _LABEL_HEIGHT) / 2
        corners = [(x, y) for y in (above, bottom + 2) for x in (left, right - width)]
        sides = [(right + 2, middle), (left - width - 2, middle)]
        corners = sides + corners if bottom - top < _LABEL_HEIGHT / 2 else corners + sides
        last_x, last_y = self.size[0] - width, self.size[1] - _LABEL_HEIGHT
        return [(int(max(min(x, last_x), 0)), int(max(min(y, last_y), 0))) for x, y in corners]


def _overlaps(box: Box, others: list[Box]) -> bool:
    left, top, right, bottom = box
    return any(left < x1 and x0 < right and top < y1 and y0 < bottom for x0, y0, x1, y1 in others)


def _dashes(line: Points) -> Points:
    """The start, the middle and the end of each."""
    along = np.concatenate([[0], np.hypot(*np.diff(line, axis=0).T).cumsum()])
    marks = np.arange(0, along[-1], _DASH_PERIOD)[:, None] + [0, _DASH / 2, _DASH]
    return np.stack([np.interp(marks, along, values) for values in line.T], axis=-1)


@functools.cache
def font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(12)


def _lettered(text: str, colour: Colour, is_filled: bool) -> Image.Image:
    text = text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 3]}..."
    return _plate(one_line(text), *((DARK, colour) if is_filled else (colour, DARK)))


@functools.lru_cache(maxsize=512)
def _plate(text: str, ink: Colour, ground: Colour) -> Image.Image:
    plate = Image.new("RGB", (round(font().getlength(text)) + 8, _LABEL_HEIGHT), ground)
    draw = ImageDraw.Draw(plate)
    draw.rectangle((0, 0, plate.width - 1, plate.height - 1), outline=DARK)
    draw.text((4, 0), text, ink, font())
    return plate
