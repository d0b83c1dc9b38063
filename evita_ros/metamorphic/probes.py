"""Changes that nobody would notice, by which a subject's noise floor is measured."""

import io

import numpy as np
from PIL import Image

from evita_ros.metamorphic.ranging import changes
from evita_ros.metamorphic.samples import Data
from evita_ros.suites.values import Sensor

_JITTER = 0.001  # m


def resaved(picture: Data, quality: int) -> Data:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def jittered(sensor: Sensor, scan: Data, index: int) -> Data:
    return changes.change("range_noise", sensor, scan, {"deviation": _JITTER}, 0, index).data
