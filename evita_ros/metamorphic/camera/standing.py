"""Where the open ground ends, column by column, at a car, a person or a wall alike."""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.markings import without_paint
from evita_ros.metamorphic.camera.pixels import Box, Field, blurred, ramp, resized
from evita_ros.metamorphic.camera.skies import coarse
from evita_ros.metamorphic.camera.vehicles import vegetation
from evita_ros.metamorphic.camera.view import View
from evita_ros.metamorphic.samples import Data, Mask

_STEP = 0.35
"""The price of each row between the feet of neighbouring columns."""
_JUMP = 7.0
"""The most that a step costs, as the side of a thing is a jump of any height."""


def way_ahead(view: View, bonnet: Mask) -> Mask:
    """The patch that is surest to be road: the own lane, beyond any bonnet and before most cars."""
    is_lane = (np.abs(view.right * view.ahead) < 1.3) & ~bonnet
    for nearest, farthest in ((6.5, 16), (0, 40)):
        if (patch := is_lane & (view.ahead > nearest) & (view.ahead < farthest)).sum() > 20:
            break
    return np.asarray(patch)


def find_feet(picture: Data, view: View, bonnet: Mask, vehicles: tuple[Box, ...]) -> Field:
    """For each column, the row in which the nearest upright thing stands, or the horizon.

    Whatever is as tall as the camera fills its columns from its foot to the horizon. So the foot
    is the row above which most pixels look upright, as in a stixel world.
    """
    small = coarse(view)
    scale = small.size[1] / view.size[1]
    is_car = np.zeros(bonnet.shape, bool)
    for left, top, right, bottom in vehicles:
        inset = (right - left) // 6
        is_car[top:bottom, left + inset : right - inset] = True
    hidden = resized(bonnet, small.size)
    patch = way_ahead(small, hidden | resized(is_car, small.size))
    first = int(small.horizon)
    if not patch.any():
        return np.full(view.size[0], view.horizon, np.float32)
    evidence = _uprightness(resized(picture, small.size), small, patch)
    evidence += 0.35 * resized(is_car, small.size)
    # A bonnet that was not found would pass for a thing that stands right across the road.
    evidence = np.where(hidden | (small.ahead < 4.5), np.minimum(evidence, 0) - 0.05, evidence)
    rows = _best_path(np.cumsum(evidence[first:], axis=0)) + first + 1
    feet = resized(rows[None].astype(np.float32) / np.float32(scale), (view.size[0], 1))
    return np.asarray(feet[0])


def _uprightness(picture: Data, view: View, patch: Mask) -> Field:
    """From -1 for the likeness of the road, through about 0 for a shadow or a verge, to 1."""
    bare = without_paint(picture, view)
    floor = 4 + 0.2 * float(np.median(bare[patch]))
    logs = np.log(blurred(bare.astype(np.float32), 0.6) + floor)
    shade = cv2.transform(logs, np.full((1, 3), 1 / 3))
    apart = logs - np.median(logs[patch], axis=0)
    darker = -cv2.transform(apart, np.full((1, 3), 1 / 3))
    red, green, blue = cv2.split(apart)
    # Shade is lit by the sky alone, and so is bluer than the road in the sun.
    blueness = blue - red
    blueness -= np.clip(blueness, 0, 0.45 * np.maximum(darker, 0))
    tint = np.hypot(blueness, 1.5 * (green - (red + blue) / 2))
    across, down = (cv2.Sobel(shade, -1, *axis, scale=1 / 4) for axis in ((1, 0), (0, 1)))
    # Kerbs, ruts and lines run to the vanishing point, and a shadow's edges lie flat.
    radial = np.abs(across * view.right + down * view.down) / np.hypot(view.right, view.down + 1e-6)
    upright = ramp(np.minimum(np.abs(across) - 0.6 * np.abs(down), 2.5 * radial), 0.02, 0.12)
    edges = ramp(blurred(upright, 2.5, 1.5), 0.03, 0.25)
    busy = ramp(blurred(np.minimum(radial, 0.3), 2, 1.5), 0.04, 0.14)
    unlike = np.maximum(ramp(np.abs(darker), 0.2, 0.6), ramp(tint, 0.08, 0.22))
    evidence = 0.95 * unlike + 1.1 * edges + 0.35 * busy - 0.8
    evidence -= 1.2 * blurred(vegetation(picture), 1.5) * ramp(darker, 0.7, 0.3)
    return np.clip(evidence, -1, 1)


def _best_path(gains: Field) -> Data:
    """The row of each column with the greatest sum in all, less the price of the steps."""
    slope = _STEP * np.arange(len(gains))
    totals = gains.T.astype(np.float64)
    for column in range(1, len(totals)):
        before = totals[column - 1]
        from_above = np.maximum.accumulate(before + slope) - slope
        from_below = np.maximum.accumulate((before - slope)[::-1])[::-1] + slope
        totals[column] += np.maximum(np.maximum(from_above, from_below), before.max() - _JUMP)
    path = [int(totals[-1].argmax())]
    for before in totals[-2::-1]:
        path.append(int((before - np.minimum(np.abs(slope - slope[path[-1]]), _JUMP)).argmax()))
    return np.array(path[::-1])
