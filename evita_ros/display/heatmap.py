"""The interaction map as an image. Forwards is up and left is left, as the driver sees it."""

import functools
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from evita_ros.core.outcome import CENTRE, MAP_SIZE

CELL, LEFT, TOP = 28, 46, 54  # pixels
# Under 512 kB, so that Fast DDS passes it through shared memory in one piece.
WIDTH, _HEIGHT = 2 * LEFT + MAP_SIZE * CELL, TOP + MAP_SIZE * CELL + 46
BACKGROUND, EMPTY, TEXT, FAINT = (20, 23, 28), (40, 45, 54), (236, 239, 243), (150, 160, 174)
_RAMP = np.array([(52, 78, 140), (36, 145, 160), (96, 200, 110), (250, 228, 70)])


def interaction_map_image(
    counts: NDArray[np.int64],
    forward_range: float,
    sideways_range: float,
    *,
    is_judged: bool = True,
) -> NDArray[np.uint8]:
    """`counts` by [forward bin, left bin], as rows of RGB pixels, on a logarithmic scale."""
    image = Image.new("RGB", (WIDTH, _HEIGHT), BACKGROUND)
    draw = ImageDraw.Draw(image)

    def write(x: float, y: float, text: str, size: int, colour: tuple[int, ...]) -> None:
        draw.text((x, y), text, fill=colour, font=font(size), anchor="mm")

    for (forward, left), count in np.ndenumerate(counts):
        x, y = LEFT + (MAP_SIZE - 1 - left) * CELL, TOP + (MAP_SIZE - 1 - forward) * CELL
        share = math.log(count) / math.log(max(counts.max(), 2)) if count else 0.0
        outline = FAINT if forward == left == CENTRE else None
        draw.rectangle(
            (x, y, x + CELL - 2, y + CELL - 2), _shade(share) if count else EMPTY, outline
        )
        if count:
            ink = BACKGROUND if share > 0.5 else TEXT
            write(x + CELL / 2 - 0.5, y + CELL / 2 - 1, _short(int(count)), 11, ink)

    middle, bottom, cells = WIDTH / 2, TOP + MAP_SIZE * CELL, np.count_nonzero(counts)
    total = f"{counts.sum():,} interactions, {cells} of {counts.size} cells"
    write(middle, 17, total if is_judged else "Interactions are not judged", 16, TEXT)
    write(middle, TOP - 12, "plan ends further ahead", 12, FAINT)
    write(middle, bottom + 30, "plan ends further back", 12, FAINT)
    write(LEFT / 2, TOP + MAP_SIZE * CELL / 2, "left", 12, FAINT)
    write(WIDTH - LEFT / 2, TOP + MAP_SIZE * CELL / 2, "right", 12, FAINT)
    for sign, edge in (("+", CELL - 1), ("-", (MAP_SIZE - 1) * CELL - 1)):
        write(LEFT / 2, TOP + edge, f"{sign}{forward_range:g} m", 11, FAINT)
        write(LEFT + edge, bottom + 10, f"{sign}{sideways_range:g} m", 11, FAINT)
    return np.asarray(image)


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _shade(share: float) -> tuple[int, ...]:
    stops = np.linspace(0, 1, len(_RAMP))
    return tuple(round(np.interp(share, stops, channel)) for channel in _RAMP.T)


def _short(count: int) -> str:
    if count < 1000:
        return str(count)
    return f"{count // 1000}k" if count < 1_000_000 else f"{count // 1_000_000}M"
