"""LiDAR and radar scans from above, with forward up."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from evita_ros.metamorphic.report.canvas import LONGEST_SIDE, WHITE, Canvas, Points, font
from evita_ros.metamorphic.samples import Data

_WIDTH, _HEIGHT = LONGEST_SIDE, 480
_MARGIN = 44
_GROUND, _GRID, _TEXT = (17, 21, 28), (40, 47, 58), (200, 207, 217)
_AMONG_POINTS = (255, 90, 220)
_LEAST_REACH, _MOST_REACH = 4.0, 1000.0
_MOST_POINTS = 40_000
_MOST_TRACKS = 64
"""That have their speeds beside them."""


def framing(scans: Sequence[Data], boxes: Points) -> NDArray[np.float64]:
    """From metres to pixels, to show the sensor, the corners of `boxes` and the scans' bulk."""
    shown = [np.array([[-_LEAST_REACH] * 2, [_LEAST_REACH] * 2]), boxes]
    for scan in scans:
        places = _rows(scan, 2000)[:, :2]
        shown.append(np.quantile(places, [0.01, 0.99], axis=0) if len(places) > 500 else places)
    corners = np.concatenate(shown).clip(-_MOST_REACH, _MOST_REACH)
    low, high = corners.min(axis=0), corners.max(axis=0)
    scale = ((np.array([_HEIGHT, _WIDTH]) - 2 * _MARGIN) / (high - low)).min()
    forward, left = scale * (low + high) / 2
    return np.array([[0, -scale, _WIDTH / 2 + left], [-scale, 0, _HEIGHT / 2 + forward], [0, 0, 1]])


def draw_scans(lidar: Data | None, radar: Data | None, to_pixels: NDArray[np.float64]) -> Canvas:
    picture = Image.new("RGB", (_WIDTH, _HEIGHT), _GROUND)
    draw = ImageDraw.Draw(picture)
    scale, (x, y) = -to_pixels[0, 1], to_pixels[:2, 2]
    metres = _round_length(100 / scale)
    step = metres * scale
    for column in np.arange(x % step, _WIDTH, step):
        draw.line((column, 0, column, _HEIGHT), _GRID)
    for row in np.arange(y % step, _HEIGHT, step):
        draw.line((0, row, _WIDTH, row), _GRID)

    if lidar is not None:
        picture.paste(WHITE, mask=_density(_seen(lidar, to_pixels)[0]))
    draw.polygon([(x, y - 8), (x + 6, y + 6), (x, y + 3), (x - 6, y + 6)], WHITE, _GROUND)
    low = _HEIGHT - 12
    draw.line([(10, low - 4), (10, low), (10 + step, low), (10 + step, low - 4)], _TEXT)
    draw.text((16 + step, low - 10), f"{metres:g} m", _TEXT, font())

    canvas = Canvas(picture)
    canvas.keep_clear((x - 6, y - 8, x + 6, y + 6))
    if radar is not None:
        # Among a LiDAR's points, they need a colour and have no room for words.
        size, colour = (3, WHITE) if lidar is None else (2, _AMONG_POINTS)
        for index, ((x, y), speed) in enumerate(zip(*_seen(radar, to_pixels), strict=True)):
            dot = (x - size, y - size, x + size, y + size)
            draw.ellipse(dot, colour, _GROUND)
            if index < _MOST_TRACKS and lidar is None and len(radar) <= 2 * _MOST_TRACKS:
                canvas.keep_clear(dot)
                canvas.label(f"{speed:+z.3g} m/s", _TEXT, dot)
    return canvas


def _seen(scan: Data, to_pixels: NDArray[np.float64]) -> tuple[Points, Points]:
    """The pixels of the rows that the picture has room for, and their third numbers."""
    rows = _rows(scan, _MOST_POINTS)
    places = rows[:, 1::-1] * to_pixels[0, 1] + to_pixels[:2, 2]
    is_seen = ((places >= 0) & (places < (_WIDTH, _HEIGHT))).all(axis=1)
    return places[is_seen], rows[is_seen, 2]


def _rows(scan: Data, most: int) -> Points:
    """At most so many, evenly chosen, of those that have a place within reach."""
    rows = scan[:: math.ceil(len(scan) / most) or 1, :3].astype(np.float64)
    return rows[np.maximum(abs(rows[:, 0]), abs(rows[:, 1])) <= _MOST_REACH]


def _density(places: Points) -> Image.Image:
    """Upright things put many points in one pixel, and are brighter than the ground."""
    columns, rows = places.astype(np.intp).T
    pixels, counts = np.unique(rows * _WIDTH + columns, return_counts=True)
    shades = np.zeros(_HEIGHT * _WIDTH, np.uint8)
    shades[pixels] = np.minimum(75 + 15 * counts, 200)
    return Image.fromarray(shades.reshape(_HEIGHT, _WIDTH))


def _round_length(most: float) -> float:
    power = 10.0 ** math.floor(math.log10(most))
    return max((digit * power for digit in (2, 5) if digit * power <= most), default=power)
