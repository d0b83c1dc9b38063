"""Whether a picture shows a road at all. Some edges meet at a point in nearly any picture."""

import cv2
import numpy as np

from evita_ros.metamorphic.camera.pixels import blurred, resized
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.camera.skies import coarse
from evita_ros.metamorphic.camera.standing import way_ahead
from evita_ros.metamorphic.samples import Data

_MOST_SATURATION = 0.38
_LEAST_OPEN = 0.15
_LEAST_ORDER = 1.6


def shows_road(picture: Data, scene: Scene) -> bool:
    """Open, grey ground, plainer than the horizon, whose edges run to the vanishing point."""
    if not scene.has_road:
        return False
    view = coarse(scene.view)
    small, bonnet = resized(picture, view.size), resized(scene.bonnet, view.size)
    ground = (np.abs(view.right * view.ahead) < 5) & (view.ahead > 5.5) & (view.ahead < 40)
    ground &= ~bonnet
    is_open = ground & ~resized(scene.standing, view.size)
    if is_open.sum() <= _LEAST_OPEN * ground.sum():
        return False
    lane = way_ahead(view, bonnet) & is_open
    lane = lane if lane.any() else is_open
    if not _may_be_paving(np.median(small[lane], axis=0), scene.daylight.is_dark):
        return False
    shade = np.log(blurred(small[..., 1].astype(np.float32), 0.7) + 15)
    across, down = (cv2.Sobel(shade, -1, *axis, scale=1 / 4) for axis in ((1, 0), (0, 1)))
    off_the_rays = np.arctan2(down, across) - np.arctan2(view.down, view.right)
    step = np.hypot(across, down)
    along, athwart = (
        np.square(step * part(off_the_rays))[is_open].sum() + 1e-6 for part in (np.sin, np.cos)
    )
    step = np.minimum(step, 0.3)
    horizon = step[np.abs(view.down[:, 0] + 0.02) < 0.05].mean()
    return bool(along / athwart * horizon / (step[lane].mean() + 1e-4) > _LEAST_ORDER)


def _may_be_paving(colour: Data, is_dark: bool) -> bool:
    """Sodium lamps turn a road orange, and shade turns it blue, but not as bright as the sky."""
    red, _, blue = colour
    if blue > 170 and blue > 1.2 * red:
        return False
    return bool(
        np.ptp(colour) / (colour.max() + 20) <= _MOST_SATURATION or (is_dark and red > blue)
    )
