"""Moving the road sideways, row by row. This is exact for flat ground.

What stands on it is sheared, but for the vehicles that the scene has found.
"""

import contextlib

import cv2
import numpy as np

from evita_ros.metamorphic.camera import traffic
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.samples import Data, FollowUp, RejectedError

_NEAR_A_LINE = 0.6  # m
_EDGE = 2  # pixels
_BEND_LENGTH = 45.0  # m, about which the bend eases off


def shift_road(picture: Data, scene: Scene, left: float) -> FollowUp:
    """By that many metres, as if the camera stood to the other side."""
    return _slid(picture, scene, -left * (scene.view.down[:, 0] > 0))


def bend_road(picture: Data, scene: Scene, curvature: float) -> FollowUp:
    """To the left. All that is beyond the bend moves as one."""
    ahead = scene.view.ahead[:, 0]
    eased = (ahead**-4.0 + _BEND_LENGTH**-4) ** -0.25
    follow_up = _slid(picture, scene, -curvature * ahead * eased / 2)
    # Beyond the last paint of the own lane, nothing shows where it goes.
    aside = scene.view.right * scene.view.ahead - scene.lines.bend * scene.view.ahead**2
    left, right = scene.lines.own_lane
    is_own = (np.abs(aside - left) < _NEAR_A_LINE) | (np.abs(aside - right) < _NEAR_A_LINE)
    rows = np.flatnonzero((scene.markings & is_own).any(axis=1))
    assert follow_up.comparable is not None
    follow_up.comparable[: rows[0] if len(rows) else 0] = False
    return follow_up


def _slid(picture: Data, scene: Scene, metres: Data) -> FollowUp:
    """`metres` are to the right, for each row."""
    scene.require_road()
    view, (height, width) = scene.view, picture.shape[:2]
    slide = (view.focal_length * metres / view.ahead[:, 0]).astype(np.float64)
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    origins, targets = x - slide[:, None].astype(np.float32), x + slide[:, None]
    # What comes into view is the picture's edge, mirrored. Many cameras leave a dark line there.
    first, last = _EDGE, width - 1 - _EDGE
    mirrored = (last - np.abs(last - first - np.abs(origins - first))).clip(0, width - 1)
    origins = np.where(slide[:, None] == 0, origins, mirrored)
    bare, lifted = picture, []
    for vehicle in sorted(traffic.plain_vehicles(scene), key=lambda box: box[3]):
        with contextlib.suppress(RejectedError):
            cutting = traffic.cut_out(picture, vehicle, scene)
            bare = cutting.lifted_from(bare, (view.x, view.horizon))
            lifted.append((cutting, round(slide[vehicle[3] - 1])))
    data = cv2.remap(bare, origins, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    for cutting, step in lifted:
        cutting.paste(data, cutting.box[0] + step, cutting.box[1])
    # The bonnet moves with the camera, and what it hid is unknown.
    is_kept = scene.bonnet | np.take_along_axis(scene.bonnet, origins.round().astype(int), 1)
    data[is_kept] = picture[is_kept]
    is_hidden = np.take_along_axis(is_kept, targets.clip(0, width - 1).astype(int), 1)
    return FollowUp(data, comparable=(targets >= 0) & (targets < width) & ~is_hidden, slide=slide)
