"""How far each pixel is.

Nothing is given an outline: one that is a few pixels wrong leaves a rim round a dark car in fog.
The price is that what is seen just past a near thing is taken to be too near.
"""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import Field, blurred, grown, ramp, resized
from evita_ros.metamorphic.camera.skies import coarse
from evita_ros.metamorphic.camera.view import CAMERA_HEIGHT, FARTHEST, View
from evita_ros.metamorphic.samples import Data, Mask

_SCENERY_BESIDE = 22.0  # m from the camera's path to the trees and slopes that line the road
_SCENERY_HEIGHT = 25.0  # m
_SCENERY_AHEAD = 220.0  # m
_BONNET = 1.5  # m
_USUAL_HEIGHT = 1.7  # m
# The angles from a thing at which the distance is twice its own.
_FADE_ACROSS, _FADE_UP = 0.045, 0.055


def find_nearness(picture: Data, view: View, feet: Field, bonnet: Mask, is_sky: Mask) -> Field:
    """One over the distance: of flat ground, a valley of scenery, and what stands at `feet`."""
    scenery = np.hypot(view.right / _room(view, feet), np.minimum(view.down, 0) / _SCENERY_HEIGHT)
    upright = resized(_of_upright(view, feet), view.size)
    land = (np.hypot(scenery, 1 / _SCENERY_AHEAD) ** 4 + upright**4) ** 0.25
    land *= 1 - 0.75 * _haziness(picture, view, is_sky)
    nearness = np.maximum(np.maximum(land, 1 / FARTHEST), 1 / view.ahead)
    result: Field = nearness + ramp(blurred(bonnet, 7), 0.4, 1) ** 3 * (1 / _BONNET - nearness)
    return result


def _of_upright(view: View, feet: Field) -> Field:
    """Each thing is as near as its foot, and the distance grows smoothly away from it.

    It grows soonest towards the vanishing point, as what lies outwards is mostly near as well.
    """
    small = coarse(view, 160)
    drop = np.maximum(feet[None] - view.horizon, 0.1).astype(np.float32)
    drop = cv2.medianBlur(resized(drop, (small.size[0], 1)), 3)
    own = (view.focal_length * CAMERA_HEIGHT / drop).T
    aside = small.right - small.right.T
    outwards = aside * np.tanh(small.right.T / 0.25)
    aside = np.abs(aside) - 0.6 * np.maximum(outwards, 0)
    above = np.maximum(-small.down.T - (_USUAL_HEIGHT - CAMERA_HEIGHT) / own, 0)
    across = own * (1 + (aside / _FADE_ACROSS) ** 2)
    up = own * (above / _FADE_UP) ** 1.5
    distance = (across[:, None, :] + up[:, :, None]).min(axis=0)
    close = blurred(1 / distance.astype(np.float32), 1.2)
    # What is behind a row of things is not far behind it, and is as far all the way up.
    row = blurred(1 / across.min(axis=0, keepdims=True).astype(np.float32), 14)
    nearness: Field = np.maximum(close, 0.35 * close + 0.4 * row / (1 + (small.down / 0.3) ** 2))
    return nearness


def _room(view: View, feet: Field) -> Field:
    """Metres to the scenery on each column's side. Houses stand close behind parked cars."""
    columns = np.arange(view.size[0]) + 0.5 - view.x
    aside = np.abs(columns) * CAMERA_HEIGHT / np.maximum(feet - view.horizon, 0.1)
    left, right = (
        np.clip(2.6 * np.median(aside[side]), 9, _SCENERY_BESIDE) if side.any() else _SCENERY_BESIDE
        for side in (columns < 0, columns >= 0)
    )
    return np.where(view.right < 0, left, right).astype(np.float32)


def _haziness(picture: Data, view: View, is_sky: Mask) -> Field:
    """Land that the air has turned blue is far off, wherever it is."""
    red, _, blue = cv2.split(blurred(picture, 1).astype(np.float32))
    is_hazy = ramp(blue - red, 25, 45) * ramp(view.down, -0.01, -0.03)
    is_hazy *= ramp(view.down, -0.14, -0.1) * ramp(blue, 70, 100) * grown(is_sky, 3, 16)
    land = (~grown(is_sky, 2)).astype(np.float32)
    haziness: Field = blurred(is_hazy * land, 4) / (blurred(land, 4) + 1e-3)
    return haziness
