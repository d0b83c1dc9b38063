"""What a picture shows of its own conditions, as bounds wide enough to be believed."""

import numpy as np

from evita_ros.metamorphic.camera.pixels import LUMINANCE, Field, light_of, resized
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.camera.skies import coarse
from evita_ros.metamorphic.camera.view import View
from evita_ros.metamorphic.camera.weather import EXTINCTION
from evita_ros.metamorphic.samples import Data
from evita_ros.suites.values import Conditions, Span, Value

_DOUBT = 2.0
"""How many times too far the assumed camera may put things."""


def measure(picture: Data, scene: Scene) -> Conditions:
    view = coarse(scene.view)
    light = light_of(resized(picture, view.size)) @ LUMINANCE
    horizon = min(max(round(view.horizon), 1), view.size[1] - 1)
    sky, ground = float(np.percentile(light[:horizon], 90)), float(np.median(light[horizon:]))
    conditions: dict[str, Value] = {"time_of_day": _times_of_day(sky, ground)}
    # In the dark, fog is not lit by the sky, and the law does not hold.
    if scene.has_road and sky > 0.08 and (least := _least_visibility(light / sky, view, scene)):
        conditions["visibility"] = Span(least)
    return conditions


def _times_of_day(sky: float, ground: float) -> frozenset[str]:
    """A camera sets its own exposure, so only the extremes tell anything."""
    if sky > 0.38 and ground > 0.05:
        return frozenset({"day"})
    if sky > 0.15:
        return frozenset({"day", "twilight"})
    if sky < 0.03 and ground < 0.1:
        return frozenset({"twilight", "night"})
    return frozenset({"day", "twilight", "night"})


def _least_visibility(brightness: Field, view: View, scene: Scene) -> float:
    """By Koschmieder's law, fog leaves nothing darker than the light that it adds itself."""
    least, distances = 0.0, resized(scene.distance, view.size)
    for row in np.flatnonzero(view.ahead[:, 0] < 100):
        is_ahead = np.abs(view.right[0] * view.ahead[row, 0]) < 4
        # The darkest pixels may be those of something that stands nearer than the row's ground.
        ahead, distance = brightness[row, is_ahead], np.percentile(distances[row, is_ahead], 20)
        darkest = max(float(np.percentile(ahead, 20)), 0.05)
        # Something pale in a far row may be a near vehicle in thick fog.
        if darkest < 0.45 or (darkest < 0.9 and distance < 15):
            least = max(least, EXTINCTION * distance / -np.log1p(-darkest))
    return float(np.floor(least / _DOUBT))
