"""The glow of a night picture's lamps in wet air."""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import Field, blurred, light_of, ramp, resized, tinted
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.camera.skies import coarse
from evita_ros.metamorphic.samples import Data

_HALO = ((1.5, 0.5), (5, 1.0), (16, 1.6))
"""Each layer's deviation, in pixels of a smooth field, and its share of a lamp's light."""


def find_lamps(picture: Data, scene: Scene) -> Field:
    """Their light, as a smooth field. A lamp is brighter than the white that the sensor kept."""
    light = light_of(resized(picture, coarse(scene.view).size))
    peak = np.maximum.reduce(cv2.split(light))
    lamps: Field = light * tinted(ramp(peak, 0.12, 0.6) * ~resized(scene.bonnet, peak.shape[::-1]))
    return lamps


def halos(lamps: Field) -> Field:
    glow = np.sum([share * blurred(lamps, deviation) for deviation, share in _HALO], axis=0)
    # A shop's window is large, but not as bright as a lamp.
    limited: Field = glow / (1 + 2.5 * glow)
    return limited
