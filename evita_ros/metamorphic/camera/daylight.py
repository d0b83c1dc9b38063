"""How the source is lit, which decides what can be done to it."""

from typing import NamedTuple

import numpy as np

from evita_ros.metamorphic.camera.pixels import LUMINANCE, light_of
from evita_ros.metamorphic.camera.view import View
from evita_ros.metamorphic.samples import Data, Mask, RejectedError


class Daylight(NamedTuple):
    """`sky` and `ground` are in linear light: the brightest tenth above the horizon, the road."""

    sky: float
    ground: float
    is_dark: bool
    is_clear: bool
    """Whether there is blue sky. A sky that is exposed to white may be cloud, and is not clear."""

    @property
    def air(self) -> float:
        """How bright fog would be: as the sky was, within what a camera's exposure would allow."""
        if self.is_dark:
            return 0.008 + 0.45 * self.ground
        as_the_sky = float(np.interp(self.sky, (0, 0.3, 0.6), (0.01, 0.48, 0.58)))
        return float(np.clip(as_the_sky, min(2.5 * self.ground, 0.58), 0.16 + 6 * self.ground))

    def require_day(self) -> None:
        if self.is_dark:
            raise RejectedError("the source is dark already")


def find_daylight(picture: Data, view: View, is_sky: Mask, is_road: Mask) -> Daylight:
    light = light_of(picture) @ LUMINANCE
    horizon = min(max(int(view.horizon), 1), len(light) - 1)
    usual, sky = np.percentile(light[:horizon:2, ::2], (50, 90)).tolist()
    ground = float(np.median(light[is_road] if is_road.any() else light[horizon:]))
    is_dark = sky < 0.12 and usual < 0.03 and ground < 0.12
    red, _, blue = picture[is_sky][::7].astype(np.float32).T
    is_blue = is_sky.mean() > 0.01 and np.percentile((blue - red) / (blue + 1), 80) > 0.32
    return Daylight(sky, ground, is_dark, bool(is_blue and not is_dark and ground > 0.04))
