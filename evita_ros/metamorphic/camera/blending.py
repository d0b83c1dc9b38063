"""Giving a drawn thing the light, the softness and the grain of the picture that it goes into."""

from typing import NamedTuple

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import (
    LUMINANCE,
    Field,
    blurred,
    light_of,
    resized,
    tinted,
)
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.camera.skies import coarse
from evita_ros.metamorphic.samples import Data

_REBLUR = 1.5  # pixels


class Look(NamedTuple):
    """Of the camera and the light at one place. Colours are in linear light."""

    white: Field
    black: Field
    softness: float
    """The deviation of the lens's blur, in pixels."""
    grain: float
    """In levels."""

    def lit(self, layer: Field) -> Field:
        """The light of a drawing, which is colour times opacity, then opacity."""
        # Plastic fades, and a camera behind a windscreen dulls every colour.
        colours = cv2.transform(layer[..., :3], 0.88 * np.eye(3) + 0.12 * LUMINANCE)
        result: Field = colours * self.white + tinted(layer[..., 3], self.black)
        return result

    def recorded(
        self, drawn: Data, before: Data, share: Field, random: np.random.Generator
    ) -> Data:
        """With grain where `share` is, and colour less sharp than light, as codecs keep it."""
        new, old = (
            cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb).astype(np.float32) for each in (drawn, before)
        )
        change = new - old
        change[..., 1:] = blurred(change[..., 1:], 0.5 + 0.6 * self.softness)
        noise = blurred(random.standard_normal(share.shape, np.float32), 0.7)
        change[..., 0] += 2.5 * self.grain * noise * share
        result: Data = cv2.cvtColor(
            cv2.convertScaleAbs((old + change).clip(0)), cv2.COLOR_YCrCb2RGB
        )
        return result


def look_at(picture: Data, scene: Scene, ground: Data) -> Look:
    """`ground` is the patch of the picture on which the thing will stand."""
    view = coarse(scene.view)
    is_land = ~resized(scene.sky.open | scene.bonnet, view.size) & (view.down > -0.1)
    land = light_of(resized(picture, view.size))[is_land]
    here = np.median(light_of(np.ascontiguousarray(ground)).reshape(-1, 3), axis=0) + 1e-3
    level = float(here @ LUMINANCE)
    # A road gives back a fifth of the light, or half if it is concrete. Headlights graze it.
    brightest = max(float(np.percentile(land @ LUMINANCE, 99)), 2 * level)
    exposure = min(8 * level, 0.8) if scene.daylight.is_dark else min(5 * level, brightest, 1)
    cast = np.clip(here / level, 0.6, 1.6) ** 0.7
    black = np.minimum(np.percentile(land, 2, axis=0), 0.5 * here) + 0.04 * level
    grey = cv2.cvtColor(np.ascontiguousarray(ground), cv2.COLOR_RGB2GRAY).astype(np.float32)
    grain = 1.5 * float(np.median(np.abs(grey - blurred(grey, 1.2))))
    return Look(
        (exposure * cast).astype(np.float32),
        black.astype(np.float32),
        _softness(picture, scene),
        float(np.clip(grain, 0.6, 3)),
    )


def _softness(picture: Data, scene: Scene) -> float:
    """From how much of their steepness the sharpest edges lose when they are blurred again."""
    top = max(int(scene.view.horizon - 0.05 * scene.view.focal_length), 0)
    grey = picture[top : max(int(scene.view.row_at(9)), top + 8), :, 1].astype(np.float32)
    before, after = (
        cv2.magnitude(cv2.Sobel(each, -1, 1, 0), cv2.Sobel(each, -1, 0, 1))
        for each in (grey, blurred(grey, _REBLUR))
    )
    is_edge = before >= np.percentile(before[::2, ::2], 99)
    ratio = max(float(np.median((before[is_edge] + 1) / (after[is_edge] + 1))), 1.05)
    return float(np.clip(_REBLUR / np.sqrt(ratio**2 - 1), 0.5, 3))
