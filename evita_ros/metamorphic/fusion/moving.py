"""Mirroring the world, and turning the rig, for all sensors alike."""

import math

import cv2
import numpy as np

from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.samples import Data, FollowUp

_ENDLESS = 1000.0  # m


def mirror(instant: Instant) -> FollowUp:
    """Across the axis along which the camera looks. The calibration is mirrored with it."""
    looks_along_x = abs(math.cos(instant.ahead)) >= abs(math.sin(instant.ahead))
    flip = np.diag([1.0, -1, 1] if looks_along_x else [-1.0, 1, 1])
    result = with_moved_scans(instant, flip)
    if instant.camera is not None and instant.projection is not None:
        across = np.array([[-1, 0, instant.camera.shape[1] - 1], [0, 1, 0], [0, 0, 1]])
        projection = across @ instant.projection @ np.diag([*flip.diagonal(), 1])
        result = result._replace(camera=instant.camera[:, ::-1], projection=projection)
    return FollowUp(result.packed(), flip)


def turn(instant: Instant, left: float) -> FollowUp:
    """About the camera's centre, for which a homography is exact. The calibration stays."""
    rotation, motion = rotation_by(-left), rotation_by(-left)
    motion[:2, 2] = (instant.eye - rotation @ instant.eye)[:2]
    result = with_moved_scans(instant, motion)
    if instant.camera is None or instant.projection is None:
        return FollowUp(result.packed(), np.linalg.inv(motion))
    lens, size = instant.projection[:, :3], instant.camera.shape[1::-1]
    picture = cv2.warpPerspective(instant.camera, lens @ rotation @ np.linalg.inv(lens), size)
    # At one edge the camera loses a strip. At the other it gains one, which is black.
    edges = instant.bearings(np.array([0, size[0]]))
    strips = tuple(_wedge(instant.eye, edge, edge + left) for edge in edges)
    return FollowUp(result._replace(camera=picture).packed(), np.linalg.inv(motion), None, strips)


def rotation_by(angle: float) -> Data:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def with_moved_scans(instant: Instant, motion: Data) -> Instant:
    """`motion` is a homography of the ground."""

    def moved(scan: Data | None) -> Data | None:
        if scan is not None:
            scan = scan.copy()
            scan[:, :2] = scan[:, :2] @ motion[:2, :2].T + motion[:2, 2]
        return scan

    return instant._replace(lidar=moved(instant.lidar), radar=moved(instant.radar))


def _wedge(eye: Data, one: float, other: float) -> tuple[tuple[float, float], ...]:
    x, y = eye[:2].tolist()
    ends = ((x + _ENDLESS * math.cos(at), y + _ENDLESS * math.sin(at)) for at in (one, other))
    return (x, y), *ends
