"""One sensor that drops out, or gives less."""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import blurred
from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.samples import Data, RejectedError

_MOST_BLUR = 0.004  # of the picture's width


def lost(instant: Instant, sensor: str) -> Instant:
    _data_of(instant, sensor)
    return instant.without([sensor])


def degraded(instant: Instant, sensor: str, share: float, random: np.random.Generator) -> Instant:
    """A scan loses that share of its rows. A smeared lens blurs, and scatters as much light."""
    data = _data_of(instant, sensor)
    if sensor != "camera":
        return instant._replace(**{sensor: data[random.random(len(data)) >= share]})
    soft = blurred(data, _MOST_BLUR * share * data.shape[1] + 0.01)
    return instant._replace(camera=cv2.convertScaleAbs(soft, None, 1 - share, share * data.mean()))


def _data_of(instant: Instant, sensor: str) -> Data:
    data: Data | None = getattr(instant, sensor)
    if data is None:
        raise RejectedError("the rig has no such sensor")
    return data
