"""One fog for all sensors: the same extinction, over the distances that the LiDAR measured.

At 77 GHz, fog takes nothing that matters from a radar.
"""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from evita_ros.metamorphic.camera import weather
from evita_ros.metamorphic.camera.pixels import Field, blurred, reduced, resized, size_of
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.samples import Data, RejectedError

_LIDAR_RANGE = 120.0  # m in clear air, unless the scan reaches farther
_SCATTERED = 0.02  # of the lost beams, which the fog itself returns
_SCATTER_RANGES = (2.0, 8.0)  # m
_DEPTH_WIDTH = 480
_FEWEST_POINTS = 200


def fogged_scan(scan: Data, visibility: float, random: np.random.Generator) -> Data:
    """Light goes out and back. A return is lost once it is fainter than the farthest one was."""
    ranges = np.linalg.norm(scan[:, :3], axis=1)
    transmission = np.exp(-2 * weather.EXTINCTION * ranges / visibility)
    is_kept = transmission * ranges.max(initial=_LIDAR_RANGE) ** 2 >= ranges**2
    is_scattered = ~is_kept & (random.random(len(scan)) < _SCATTERED)
    data = scan.copy()
    data[:, 3] *= transmission
    nearer = random.uniform(*_SCATTER_RANGES, is_scattered.sum()) / ranges[is_scattered]
    data[is_scattered, :3] *= np.minimum(nearer, 1)[:, None]
    return np.asarray(data[is_kept | is_scattered])


def fogged_picture(
    instant: Instant, scene: Scene, visibility: float, random: np.random.Generator
) -> Data:
    assert instant.camera is not None
    scene.require_road()  # or neither the sun's shadows nor the sky can be found
    measured = replace(scene, distance=_distances(instant))
    return weather.fog(instant.camera, measured, visibility, random)


def _distances(instant: Instant) -> Field:
    """Each pixel is as far as the LiDAR point that is nearest to it in the picture."""
    assert instant.camera is not None
    assert instant.lidar is not None
    places, _, is_seen = instant.pixels(instant.lidar)
    if is_seen.sum() < _FEWEST_POINTS:
        raise RejectedError("the LiDAR sees too little of the picture")
    size = size_of(instant.camera)
    small = reduced(size, _DEPTH_WIDTH)
    columns, rows = (places[is_seen] * small / size).astype(int).T
    nearness = np.zeros(small[::-1], np.float32)
    distances = np.linalg.norm(instant.lidar[is_seen, :3] - instant.eye, axis=1)
    np.maximum.at(nearness, (rows, columns), 1 / distances)
    nearest = distance_transform_edt(nearness == 0, return_distances=False, return_indices=True)
    # The LiDAR stands elsewhere, and sees a little of what a near object hides from the camera.
    filled = cv2.morphologyEx(nearness[tuple(nearest)], cv2.MORPH_CLOSE, np.ones((5, 3), np.uint8))
    result: Field = 1 / resized(blurred(cv2.medianBlur(filled, 5), 1.5), size)
    return result
