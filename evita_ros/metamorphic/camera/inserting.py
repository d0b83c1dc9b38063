"""Standing an object beside the own lane."""

import functools
import math
from collections.abc import Iterator

import cv2
import numpy as np

from evita_ros.metamorphic.camera.blending import look_at
from evita_ros.metamorphic.camera.pixels import (
    Field,
    blurred,
    grown,
    light_of,
    picture_of,
    resized,
    size_of,
    tinted,
)
from evita_ros.metamorphic.camera.props import PROPS, UNDER_FOOT
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.camera.view import CAMERA_HEIGHT
from evita_ros.metamorphic.samples import Data, FollowUp, RejectedError

_CLEARANCE = 0.25  # m between its foot and any line
_ROOM = 1.3
"""How many times as far, at the least, the next upright thing behind it is."""


def insert(
    picture: Data, scene: Scene, name: str, distance: float, random: np.random.Generator
) -> FollowUp:
    """Its place depends on the scene alone, and so is the same in all frames of a window."""
    scene.require_road()
    prop, view = PROPS[name], scene.view
    metre, bearing = view.focal_length / distance, random.uniform(0.7, 1.2)
    size = max(round(prop.width * metre), 1), max(round((prop.height + UNDER_FOOT) * metre), 1)
    foot = round(view.row_at(distance))
    top = foot - round(prop.height * metre)

    @functools.cache
    def sprite(sun: float | None) -> Field:
        return resized(prop.drawing(CAMERA_HEIGHT / distance, sun, random), size)

    for aside in _places(scene, prop.width, distance, random):
        left = round(view.x + aside * metre - size[0] / 2)
        # Its shadow falls away from the own lane, and leaves that lane's paint as it was.
        sun = math.copysign(bearing, -aside) if scene.daylight.is_clear else None
        is_free = _is_free(scene, sprite(sun)[..., 3] > 0.1, left, top, foot)
        if is_free and _is_on_the_road(picture, scene, left, size[0], foot):
            return composed(picture, scene, sprite(sun), (left, top), foot, sun, random)
    raise RejectedError("there was no free place for the object")


def _places(
    scene: Scene, width: float, distance: float, random: np.random.Generator
) -> Iterator[float]:
    """Metres to the right, the nearest to the lane first."""
    lines, (left, right) = scene.lines, scene.lines.own_lane
    sides = [(left, -1), (right, 1)]
    if random.random() < 0.5:
        sides.reverse()
    # A side with no further line is a shoulder, where such things belong.
    sides.sort(key=lambda side: any(2 < (each - side[0]) * side[1] < 5 for each in lines.offsets))
    gap = width / 2 + _CLEARANCE
    for beyond in np.arange(gap + random.uniform(0.05, 0.4), 6, 0.2):
        for edge, outwards in sides:
            place = edge + outwards * beyond
            if all(abs(place - each) > gap for each in lines.offsets):
                yield place + lines.bend * distance**2


def _is_free(scene: Scene, shape: Data, left: int, top: int, foot: int) -> bool:
    (width, height), (wide, high) = scene.view.size, size_of(shape)
    if left < 0 or top < 0 or left + wide > width or max(top + high, foot + 1) > height:
        return False
    window = np.s_[top : top + high, left : left + wide]
    is_taken = scene.markings[window] | scene.occupied[window] | scene.bonnet[window]
    # It stands well in front of whatever else is upright, and so neither on nor close before it.
    behind = round(scene.view.horizon + (foot - scene.view.horizon) / _ROOM)
    if scene.standing[behind, max(left - wide // 4, 0) : left + wide + wide // 4].any():
        return False
    stands_on_road = scene.road[foot, left : left + wide].mean() > 0.8
    return bool(stands_on_road and not (is_taken & grown(shape, 1)).any())


def _is_on_the_road(picture: Data, scene: Scene, left: int, wide: int, foot: int) -> bool:
    """Nothing parts it from the own lane, and the ground is alike. A van's side is grey too."""
    middle = int(scene.view.x)
    between = slice(min(left, middle), max(left + wide, middle))
    if scene.standing[foot, between].mean() > 0.1:
        return False
    metre = scene.view.pixels_per_metre(foot)
    rows = slice(foot, foot + round(0.3 * metre) + 2)
    here = np.median(picture[rows, left : left + wide], axis=(0, 1)) + 10
    lane = picture[rows, max(middle - round(metre), 0) : middle + round(metre) + 1]
    apart = np.log(here / (np.median(lane, axis=(0, 1)) + 10))
    return bool(abs(apart.mean()) < 0.35 and np.ptp(apart) < 0.15)


def composed(
    picture: Data,
    scene: Scene,
    sprite: Field,
    corner: tuple[int, int],
    foot: int,
    sun: float | None,
    random: np.random.Generator,
) -> FollowUp:
    metre = scene.view.pixels_per_metre(foot)
    wide, high = size_of(sprite)
    margin = high + 6
    x, y = max(corner[0] - margin, 0), max(corner[1] - margin, 0)
    window = np.s_[y : corner[1] + high + margin, x : corner[0] + wide + margin]
    light = light_of(picture[window])
    layer = np.zeros((*light.shape[:2], 4), np.float32)
    layer[corner[1] - y :, corner[0] - x :][:high, :wide] = sprite
    reach = round(0.12 * metre) + 2
    under = np.s_[max(foot - reach, 0) : foot + reach, corner[0] : corner[0] + wide]
    look = look_at(picture, scene, picture[under])
    layer = blurred(layer, look.softness)
    opacity = layer[..., 3]
    shadow = _shadow(opacity, foot - y, metre, scene.view.focal_length, sun)
    shadow *= ~scene.standing[window]
    light -= np.maximum(light - look.black, 0) * tinted(shadow)
    light = light * tinted(1 - opacity) + look.lit(layer)
    drawn = look.recorded(picture_of(light), picture[window], opacity, random)
    is_changed = grown(opacity > 0.004, 1) | (shadow > 0.01)
    result, comparable = picture.copy(), np.ones(picture.shape[:2], bool)
    result[window][is_changed] = drawn[is_changed]
    # A detector's box round it holds what is between its legs too.
    pad = round(0.15 * metre) + 3
    rows = slice(max(corner[1] - pad, 0), corner[1] + high + pad)
    comparable[rows, max(corner[0] - pad, 0) : corner[0] + wide + pad] = False
    comparable[window] &= shadow < 0.07
    return FollowUp(result, comparable=comparable)


def _shadow(
    opacity: Field, ground: int, metre: float, focal_length: float, sun: float | None
) -> Field:
    """The share of the light that it keeps from the ground, which is in the row `ground`."""
    rows = np.arange(len(opacity))[:, None]
    contact = opacity * (rows > ground - 0.05 * metre)
    shadow: Field = 0.75 * np.minimum(
        2 * blurred(contact, 0.04 * metre + 0.4, 0.015 * metre + 0.4), 1
    )
    # All of it hides some of the sky from the ground round it.
    bulk = opacity[:ground].sum(axis=0) / metre * (rows == ground)
    spread = 0.03 * metre + 0.5
    around = 2.5 * spread * blurred(bulk.astype(np.float32), 0.2 * metre + 0.4, spread)
    shadow = np.maximum(shadow, np.minimum(around, 0.45))
    if sun is None:
        return shadow
    # The sun is behind the camera and high, so the shadow is short and falls away to one side.
    lean, flatten = 0.8 * np.sin(sun), 0.07
    lying = np.array([[1, lean, -lean * ground], [0, flatten, ground * (1 - flatten)]])
    cast = cv2.warpAffine(blurred(opacity, 0.5, 3), lying, size_of(opacity))
    # A round body's shadow is as deep as the body is wide.
    deep = round(min(opacity.sum(axis=1).max(), 0.6 * metre) * metre / focal_length * CAMERA_HEIGHT)
    cast = cv2.dilate(cast, np.ones((deep | 1, 1), np.uint8))
    both: Field = np.maximum(shadow, 0.88 * blurred(cast, 0.015 * metre + 0.4, 0.005 * metre + 0.4))
    return both
