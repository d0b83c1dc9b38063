"""Telling the sky from the land, down to the pixels that are partly both."""

from typing import NamedTuple

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import (
    LUMINANCE,
    blurred,
    grown,
    joined_to,
    ramp,
    reduced,
    resized,
    shrunk,
)
from evita_ros.metamorphic.camera.view import View
from evita_ros.metamorphic.samples import Data, Mask


class Sky(NamedTuple):
    """All are as large as the picture, and hold for the frames that follow it."""

    colour: Data
    """What the sky is like, or would be behind the land."""
    reach: Data
    """255 where there may be sky, falling to 0."""
    open: Mask
    """Where there surely is."""

    def share(self, picture: Data) -> Data:
        """How much of each pixel is sky, of 255: how far it is from the land's colour nearby."""
        result = np.zeros(picture.shape[:2], np.uint8)
        if not self.open.any():
            return result
        rows = self._rows
        red, green, blue = cv2.split(cv2.absdiff(picture[rows], self.colour[rows]))
        apart = cv2.subtract(cv2.max(cv2.max(red, green), blue), 9)
        # Straw is as pale as the low sky, but warmer than any mix of sky and leaves.
        warmth = cv2.addWeighted(picture[rows, :, 0], 3, picture[rows, :, 2], -3, -45)
        kernel = np.ones((max(picture.shape[1] // 180, 3) | 1,) * 2, np.uint8)
        land = cv2.max(cv2.convertScaleAbs(cv2.dilate(apart, kernel), alpha=0.85), 30)
        apart = cv2.add(apart, warmth)
        share = 255 - cv2.divide(apart, land, scale=255)
        # Bright land beside dark land is not partly sky.
        is_near = cv2.threshold(cv2.erode(apart, kernel), 60, 255, cv2.THRESH_BINARY_INV)[1]
        result[rows] = cv2.multiply(cv2.min(share, is_near), self.reach[rows], scale=1 / 255)
        # The grain of a cloud is finer than `colour`, but nowhere as dark as land.
        is_bright = cv2.subtract(self.colour[rows, :, 2], picture[rows, :, 2]) < 35
        result[rows] |= (self.open[rows] & is_bright).view(np.uint8) * np.uint8(255)
        return result

    @property
    def _rows(self) -> slice:
        return slice(int(np.flatnonzero(self.reach[:, ::4].any(axis=1)).max(initial=4)) + 1)

    def relit(
        self, picture: Data, share: Data, new: Data, gain: float = 1, greyness: float = 0
    ) -> Data:
        """The land, dimmed and dulled, before a new sky. Leaves keep no fringe of the old one."""
        rows = self._rows
        share = cv2.merge([share[rows]] * 3)
        old = cv2.multiply(self.colour[rows], share, scale=1 / 255)
        result = picture.copy()
        result[rows] = cv2.min(cv2.subtract(picture[rows], old), 255 - share)
        mixing = gain * ((1 - greyness) * np.eye(3) + greyness * LUMINANCE)
        cv2.transform(result, mixing, result)
        result[rows] = cv2.add(result[rows], cv2.multiply(new[rows], share, scale=1 / 255))
        return result


def find_sky(picture: Data, view: View, size: tuple[int, int]) -> Sky:
    """What is smooth, bright and not warm in colour, and joined to the top of the picture."""
    smooth = blurred(picture, 0.8)
    red, green, blue = (each.astype(np.int16) for each in cv2.split(smooth))
    step = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    step = np.maximum.reduce(cv2.split(step))
    is_above = view.down < 0
    brightest = np.percentile(blue[: max(int(view.horizon), 1) : 2, ::4], 95)
    may_be = is_above & (blue > 0.58 * brightest) & (blue > np.maximum(red, green) - 14)
    is_top = np.arange(view.size[1])[:, None] < 0.25 * view.horizon
    # The edge of a white cloud is steeper than that of a far hill.
    is_soft = (step < 7) | ((step < 25) & (red > 0.75 * brightest) & (view.down < -0.06))
    plain = shrunk(may_be & is_soft, 1)
    core = joined_to(plain, is_top & (blue > 0.6 * brightest))
    # Wires and gantries cut the sky into strips.
    is_azure = plain & (blue > 0.85 * brightest) & (blue > red + 25)
    core |= is_azure & joined_to(grown(is_azure | core, 3, 5), core)
    core |= may_be & (view.down < -0.06) & shrunk(grown(core, 8), 8)
    core = grown(shrunk(core, 2), 1)
    small = reduced(view.size, 160)
    if not core.any() or min(size) < 16:
        nowhere = np.zeros(size[::-1], np.uint8)
        return Sky(cv2.merge([nowhere] * 3), nowhere, nowhere > 0)
    colour = _spread(picture, core, small)
    # Gaps in a tree may be far from the open sky. A pale car or wall, lower down, is no gap.
    away = cv2.distanceTransform((~core).view(np.uint8), cv2.DIST_L2, 3)
    reach = np.maximum(ramp(away, 9, 5), ramp(view.down, -0.05, -0.075)) * is_above
    return Sky(
        resized(colour, size), resized((reach * 255).astype(np.uint8), size), resized(core, size)
    )


def _spread(picture: Data, known: Mask, size: tuple[int, int]) -> Data:
    """The known pixels, carried outwards. Sideways goes first, as the sky changes with height."""
    weight = known.astype(np.float32)
    both = resized(cv2.merge([*(each * weight for each in cv2.split(picture)), weight]), size)
    total, layer = both.copy(), both
    for level in range(1, 6):
        layer = cv2.blur(cv2.blur(layer, (3**level | 1, 2**level - 1)), (3**level | 1, 3))
        total += np.maximum(layer, 0) * np.float32(0.05**level)
    total += both.mean(axis=(0, 1)) * np.float32(1e-9)
    return np.clip(total[..., :3] / np.maximum(total[..., 3:], 1e-20) + 0.5, 0, 255).astype(
        np.uint8
    )
