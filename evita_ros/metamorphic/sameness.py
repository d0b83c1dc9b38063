"""Whether a subject puts its boxes or its path in the same places, whatever it is shown."""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import blurred
from evita_ros.metamorphic.differences import Pair, boxes_of
from evita_ros.metamorphic.samples import Data, Output
from evita_ros.suites.values import Sensor

_CELLS = 64
_REACH = 32.0  # m to each side
_STANDING = 0.5  # m between a cell's lowest point and its highest
_MOVED_PIXELS, _MOVED_METRES = 0.02, 0.5  # the first is a share of the width


def places_of(output: Output) -> tuple[object, ...]:
    """Its answer without confidences and classes. Empty if it found nothing."""
    boxes = tuple(sorted(one.box for one in output.detections or ()))
    return (output.path or (), boxes, output.velocities or ()) if any(output.answer) else ()


def moves_a_box(pair: Pair) -> bool:
    """Also one that is too weak or too large to be compared."""
    found, data = pair.before.detections or (), pair.source
    old, moved = boxes_of(found), boxes_of(found, pair.follow_up.to_source)
    gaps = np.abs(old[:, None] - moved[None]).max(axis=-1).min(axis=1, initial=np.inf)
    return bool((gaps > (_MOVED_PIXELS * data.shape[1] if data.ndim == 3 else _MOVED_METRES)).any())


def layout_of(sensor: Sensor, data: Data) -> Data | None:
    """Of unit length. Two frames of one scene have a product near 1, in any light and noise.

    A radar has none, as other tracks may well have the same speed.
    """
    if sensor == "radar":
        return None
    if sensor == "camera":
        small = cv2.resize(data[..., 1], (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        grid = np.log(small.astype(np.float32) + 20)
    else:
        grid = _standing(data["lidar"] if sensor == "fusion" else data)
    detail = (grid - blurred(grid, 2)).ravel()
    length = np.linalg.norm(detail)
    return detail / length if length > 1e-3 else None


def _standing(scan: Data) -> Data:
    near = scan[(np.abs(scan[:, :2]) < _REACH - 1e-3).all(axis=1)]
    cells = tuple(((near[:, :2] + _REACH) * _CELLS / (2 * _REACH)).astype(int).T)
    low, high = (np.full((_CELLS, _CELLS), end, near.dtype) for end in (np.inf, -np.inf))
    np.minimum.at(low, cells, near[:, 2])
    np.maximum.at(high, cells, near[:, 2])
    return blurred((high - low > _STANDING).astype(np.float32), 1)
