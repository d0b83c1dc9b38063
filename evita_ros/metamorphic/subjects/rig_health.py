"""How well each sensor works, from its data alone: the bundled fusions' uncertainty."""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import Field, blurred, reduced, resized, size_of
from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.ranging.ground import ramp
from evita_ros.metamorphic.samples import Data

_WIDTH = 480
_TRUST = {"camera": 0.4, "lidar": 0.7, "radar": 0.4}
"""The share of the doubt that each takes away at its best."""


def upright_edges(picture: Data) -> Field:
    """From 0 to 1, on a small copy. What stands has such edges, and a road has few."""
    grey = cv2.cvtColor(resized(picture, reduced(size_of(picture), _WIDTH)), cv2.COLOR_RGB2GRAY)
    steps = cv2.Sobel(np.log(grey.astype(np.float32) + 20), -1, 1, 0, scale=1 / 4)
    result: Field = blurred(np.minimum(np.abs(steps) / 0.15, 1), 3)
    return result


def uncertainty_of(instant: Instant, edges: Field | None, ground_certainty: float) -> float:
    health = dict.fromkeys(_TRUST, 0.0)
    if edges is not None:
        health["camera"] = ramp(float(np.percentile(edges, 95)), 0, 0.4)
    if instant.lidar is not None:
        health["lidar"] = ground_certainty * ramp(np.log10(len(instant.lidar) + 1), 2, 5.5)
    if instant.radar is not None:
        health["radar"] = ramp(np.log10(len(instant.radar) + 1), 0, 1.5)
    return float(np.prod([1 - trust * health[name] for name, trust in _TRUST.items()]))
