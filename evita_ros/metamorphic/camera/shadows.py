"""The sun's shadows on the road, which cloud, fog and nightfall do not leave there."""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.markings import without_paint
from evita_ros.metamorphic.camera.pixels import (
    LUMINANCE,
    blurred,
    grown,
    joined_to,
    light_of,
    ramp,
    resized,
    shrunk,
    tinted,
)
from evita_ros.metamorphic.camera.scene import WORKING_WIDTH, Scene
from evita_ros.metamorphic.camera.skies import coarse
from evita_ros.metamorphic.camera.view import CAMERA_HEIGHT, View
from evita_ros.metamorphic.samples import Data, Mask, RejectedError

_SHADE, _LIT = 0.42, 0.75
"""Of the light of the road in the sun: the most in a shadow, and the least beside it."""
_MOST_SHADE = 0.12
"""Of the way ahead. A larger shadow cannot be lifted without a trace, nor told from a thing."""
_NEAREST, _FARTHEST = 6.5, 45.0  # m


def without_shadows(picture: Data, scene: Scene) -> Data:
    """Lifts the small ones, such as a car's, and raises RejectedError at large ones."""
    if scene.daylight.is_dark or not scene.has_road:
        return picture
    view = coarse(scene.view, WORKING_WIDTH)
    small = resized(picture, view.size)
    road = resized(scene.road, view.size) & (view.ahead > _NEAREST)
    is_open = road & ~resized(scene.standing, view.size)
    way = road & (np.abs(view.right * view.ahead) < 2.5) & (view.ahead < _FARTHEST)
    way &= is_open | ~resized(scene.occupied, view.size)
    if not (way & is_open).any():
        return picture
    # Flecks of sun under a tree are as narrow as paint, but make up far more of the road.
    dull, flecked = np.percentile(light_of(small)[way & is_open] @ LUMINANCE, (30, 80))
    bare = cv2.medianBlur(without_paint(small, view), 3)
    light = cv2.transform(light_of(bare), LUMINANCE[None])
    light /= np.percentile(light[way & is_open], 75) + 1e-4
    is_dark, is_lit = road & (light < _SHADE), is_open & (light > _LIT)
    is_edge = is_dark & is_open & grown(is_lit, 1, 3) & (view.ahead < _FARTHEST)
    shade = joined_to(is_dark, shrunk(is_edge, 6, 0))
    if shade[way].mean() > _MOST_SHADE or dull < _SHADE * flecked:
        raise RejectedError("the sun's shadows lie across the road")
    flat = _lying_flat(shade & is_open, view)
    return _lifted(picture, bare, grown(flat, 4, 2) & is_open, is_lit) if flat.any() else picture


def _lying_flat(shade: Mask, view: View) -> Mask:
    """The patches that are far wider than high, and on the carriageway. Legs and posts are not."""
    _, labels, stats, centres = cv2.connectedComponentsWithStats(shade.view(np.uint8))
    wide, high = stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]
    is_near = np.abs(centres[:, 0] - view.x) * CAMERA_HEIGHT < 5.5 * (centres[:, 1] - view.horizon)
    # A dark lane or gutter is wide too, but runs aslant through its box.
    is_flat = (wide > 3 * high) & (stats[:, cv2.CC_STAT_AREA] > 0.4 * wide * high) & is_near
    is_flat[0] = False
    flat: Mask = is_flat[labels]
    return flat


def _lifted(picture: Data, bare: Data, shade: Mask, is_lit: Mask) -> Data:
    """The lit road's colour takes the shadow's place, under the same grain and paint."""
    left, top, wide, high = cv2.boundingRect(grown(shade, 24, 8).view(np.uint8))
    window = np.s_[top : top + high, left : left + wide]
    weight = (is_lit & ~shade)[window].astype(np.float32)
    colours = bare[window].astype(np.float32)
    lit = blurred(colours * tinted(weight), 14, 5) + 1e-3 * np.median(bare[is_lit], axis=0)
    lit /= tinted(blurred(weight, 14, 5) + 1e-3)
    # What stands beside it still keeps some of the sky's light off it.
    lit *= tinted(1 - 0.3 * blurred(~is_lit[window] & ~shade[window], 10, 3))
    across, down = picture.shape[1] / bare.shape[1], len(picture) / len(bare)
    result = picture.copy()
    part = result[round(top * down) :, round(left * across) :]
    part = part[: max(round(high * down), 1), : max(round(wide * across), 1)]
    size = part.shape[1], part.shape[0]
    share = resized(ramp(blurred(shade[window], 2, 0.8), 0.1, 0.8), size)
    lack = resized(lit.astype(np.float32), size) - cv2.medianBlur(np.ascontiguousarray(part), 3)
    part[:] = np.clip(part + tinted(share) * np.maximum(lack, 0) + 0.5, 0, 255)
    return result
