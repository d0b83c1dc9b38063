"""Worn paint, and another background."""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.markings import find_markings, paint_contrast
from evita_ros.metamorphic.camera.pixels import (
    LUMINANCE,
    Field,
    blurred,
    grown,
    light_of,
    mottle,
    picture_of,
    ramp,
    resized,
    tinted,
)
from evita_ros.metamorphic.camera.scene import WORKING_WIDTH, Scene
from evita_ros.metamorphic.camera.skies import clouds, coarse, gradient
from evita_ros.metamorphic.camera.vehicles import vegetation
from evita_ros.metamorphic.camera.view import View
from evita_ros.metamorphic.samples import Data, FollowUp, Mask

_SEASONS = ((0.6, 0.82, 0.58), (0.74, 0.9, 0.7), (0.9, 0.78, 0.72))
"""What the red, green and blue of plants are multiplied by: spring, early summer and autumn."""


def wear_markings(picture: Data, scene: Scene, wear: float, random: np.random.Generator) -> Data:
    """That share of the paint goes, in flakes and by fading, and the road beside it shows."""
    scene.require_road()
    view = coarse(scene.view, WORKING_WIDTH)
    small = resized(picture, view.size)
    # Dashes move from frame to frame, so they are found again.
    strokes = find_markings(paint_contrast(small, view), view, resized(scene.paintable, view.size))
    top = int(scene.view.horizon)
    is_paint = resized(grown(strokes, 3, 2), scene.view.size)[top:]
    rows, columns = np.nonzero(is_paint)
    result = picture.copy()
    if not len(rows):
        return result
    near = result[top:]
    # Each row of a stroke is bridged from its ends. Lines that lie flat are bridged the same way.
    flat = rows * near.shape[1] + columns
    is_first = np.diff(flat, prepend=-2) > 1
    run = np.cumsum(is_first) - 1
    first, last = columns[is_first][run], columns[np.roll(is_first, -1)][run]
    along = ((columns - first) / np.maximum(last - first, 1))[:, None].clip(0, 1)
    smooth = cv2.blur(near, (3, 1))
    bare = smooth[rows, first] * (1 - along) + smooth[rows, last] * along
    ahead = np.minimum(scene.view.ahead[rows + top, 0], 60)
    across = scene.view.right[0, columns] * ahead
    texture = mottle(random, (256, 512), (12, 24), 0.8)
    flakes = texture[(np.log(ahead) * 330).astype(int) % 512, (across * 110).astype(int) % 256]
    # Far flakes are smaller than a pixel, and only fade the line.
    relief = np.tanh(1.8 * flakes) * ramp(ahead, 45, 6)
    gone = (wear + 0.95 * min(wear, 1 - wear) * relief)[:, None]
    near[rows, columns] = np.rint(near[rows, columns] * (1 - gone) + bare * gone)
    return result


def change_background(picture: Data, scene: Scene, random: np.random.Generator) -> FollowUp:
    """Another sky, mountains behind the skyline, and plants of another season."""
    scene.daylight.require_day()
    view = coarse(scene.view, WORKING_WIDTH)
    small = resized(picture, view.size)
    rows = max(int(view.horizon), 1)
    bright = float(np.percentile(light_of(small[:rows:4, ::4]) @ LUMINANCE, 90))
    upper = View((view.size[0], min(rows + 2, view.size[1])), view.x, view.horizon)
    backdrop = np.zeros_like(small)
    backdrop[: upper.size[1]] = picture_of(_backdrop(upper, random) * min(bright / 0.5, 1.05))
    plants = vegetation(small) * ~resized(scene.road | scene.bonnet | scene.occupied, view.size)
    plants = blurred(plants * _greenness(small, resized(scene.road, view.size)), 1)
    plants = np.minimum(plants * 1.2, 1) * (1 - blurred(resized(scene.road, view.size), 2))
    season = random.choice(np.array(_SEASONS))
    gain = cv2.convertScaleAbs(1 + tinted(plants, season - 1), alpha=128)
    share = scene.sky.share(picture)
    result = scene.sky.relit(picture, share, resized(backdrop, scene.view.size))
    cv2.multiply(result, resized(gain, scene.view.size), result, scale=1 / 128)
    untouched = scene.road | scene.occupied & (share == 0)
    cv2.copyTo(picture, untouched.view(np.uint8), result)
    return FollowUp(result, comparable=(share < 128) | scene.occupied)


def _greenness(picture: Data, road: Mask) -> Field:
    """Brick and stone are the colour of straw, and some cameras tinge all that is grey."""
    logs = np.log(blurred(picture, 1).astype(np.float32) + 10)
    red, green, blue = cv2.split(logs - (np.median(logs[road][::9], axis=0) if road.any() else 0))
    greenness: Field = ramp(green - red, -0.07, 0) * ramp(green - blue, 0.08, 0.25)
    return greenness


def _backdrop(view: View, random: np.random.Generator) -> Field:
    haze = np.array([0.5, 0.58, 0.66], np.float32)
    blue = np.array([0.1, 0.24, 0.55], np.float32) * random.uniform(0.85, 1.25)
    sky = gradient(view, haze, blue, 0.15)
    thickness = clouds(view, random) + random.uniform(-0.4, 0.7)
    # Lit from above: brighter where there is less cloud over it.
    relief = blurred(thickness - np.roll(thickness, 4, axis=0), 1.2)
    relief[:6] = relief[6:7] if len(relief) > 6 else 0
    lit = 0.8 - 0.3 * ramp(thickness, 0.5, 2.6) + 0.08 * np.tanh(relief)
    cover = ramp(thickness, -0.3, 1.3) * ramp(view.down, 0.02, -0.13)
    sky += (tinted(lit, (0.96, 0.98, 1.03)) - sky) * tinted(cover)
    height = random.uniform(0.06, 0.12)
    slopes = mottle(random, view.size, (28, 14), 0.75)
    for share, clearness in ((1, 0.42), (0.62, 0.62)):
        ridge = np.cumsum(random.standard_normal(view.size[0]))
        ridge = blurred((ridge - ridge.mean())[None] / ridge.std(), 3)
        above = height * share * (1 + 0.14 * ridge) + view.down
        land = ramp(above * view.focal_length, -0.8, 0.8)
        seen = clearness * (0.75 + 0.25 * np.exp(-np.abs(above) / 0.03)) * (1 + 0.08 * slopes)
        colour = tinted(seen, np.array([-0.62, -0.64, -0.58], np.float32)) + haze
        sky += (colour - sky) * tinted(land)
        slopes = slopes[:, ::-1]
    return sky
