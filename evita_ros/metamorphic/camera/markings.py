"""Paint on the road: narrow, brighter or yellower than what is beside it, and along the way."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import Field, blurred, joined_to
from evita_ros.metamorphic.camera.view import CAMERA_HEIGHT, View
from evita_ros.metamorphic.samples import Data, Mask

_WIDEST = 0.45  # m
_LANE_WIDTH = 3.6  # m, where a line is missing


class Lines(NamedTuple):
    """At `d` metres ahead, a line is `offset + bend * d²` metres to the right."""

    offsets: tuple[float, ...] = ()
    bend: float = 0.0

    @property
    def own_lane(self) -> tuple[float, float]:
        left = max((each for each in self.offsets if -_LANE_WIDTH < each < 0), default=None)
        right = min((each for each in self.offsets if 0 <= each < _LANE_WIDTH), default=None)
        if left is None:
            left = -_LANE_WIDTH / 2 if right is None else min(right - _LANE_WIDTH, -1)
        return left, max(left + _LANE_WIDTH, 1) if right is None else right


def without_paint(picture: Data, view: View) -> Data:
    """With all that is bright, and no wider than a line at its distance, taken out."""
    bare = picture.copy()
    height = view.size[1]
    for top, bottom in itertools.pairwise(np.linspace(view.horizon, height, 9).astype(int)):
        if bottom > top:
            wide = int(view.pixels_per_metre(bottom) * _WIDEST) + 4 | 1
            # Without the margin, a verge would look narrow where the picture's edge cuts it.
            band = cv2.copyMakeBorder(picture[top:bottom], 0, 0, wide, wide, cv2.BORDER_REPLICATE)
            opened = cv2.morphologyEx(band, cv2.MORPH_OPEN, np.ones((1, wide), np.uint8))
            bare[top:bottom] = opened[:, wide:-wide]
    return bare


def paint_contrast(picture: Data, view: View) -> Field:
    """In levels, by how much each pixel stands out as paint would."""
    red, green, blue = cv2.split(blurred(picture, 0.7))
    bright = cv2.min(red, cv2.add(green, 20))
    yellow = cv2.subtract(cv2.min(red, green), blue)
    both = cv2.merge([bright, yellow])
    contrast: Field = cv2.max(*cv2.split(both - without_paint(both, view))).astype(np.float32)
    return contrast


def find_markings(contrast: Field, view: View, where: Mask) -> Mask:
    """The strokes in `where` that stand out and aim at the vanishing point."""
    peak = cv2.dilate(contrast, np.ones((3, 15), np.uint8))
    strokes = where & (contrast > np.maximum(0.5 * peak, 18))
    strokes = joined_to(strokes, contrast > 32)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(strokes.view(np.uint8))
    is_marking = np.zeros(count, bool)
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= 8) + 1:
        left, top, width, height, _ = stats[label]
        stroke = labels[top : top + height, left : left + width] == label
        moments = cv2.moments(stroke.view(np.uint8))
        spreads, axes = np.linalg.eigh(
            [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
        )
        x = left + moments["m10"] / moments["m00"] + 0.5 - view.x
        y = top + moments["m01"] / moments["m00"] + 0.5 - view.horizon
        miss = abs(axes[:, 0] @ (x, y)) / max(np.hypot(x, y), 1)
        is_marking[label] = spreads[1] > 6 * spreads[0] and miss < 0.3
    markings: Mask = is_marking[labels]
    return markings


def find_lines(markings: Mask, view: View) -> Lines:
    """With the bend at which the paint piles up most sharply across the road."""
    rows, columns = np.nonzero(markings & (view.down > CAMERA_HEIGHT / 45))
    ahead = view.ahead[rows, 0]
    across = view.right[0, columns] * ahead
    edges = np.arange(-15, 15.1, 0.1)

    def pile(bend: float) -> Field:
        counts = np.histogram(across - bend * ahead**2, edges, weights=ahead)[0]
        return np.convolve(counts, [1, 2, 3, 2, 1], "same") / 3

    bend = max(sorted(np.linspace(-2e-3, 2e-3, 21), key=abs), key=lambda b: (pile(b) ** 2).sum())
    heights, offsets = pile(bend), []
    while heights.max() > 200:
        offsets.append(float(edges[heights.argmax()] + 0.05))
        heights[np.abs(edges[:-1] - offsets[-1]) < 1.5] = 0
    return Lines(tuple(sorted(offsets)), float(bend))
