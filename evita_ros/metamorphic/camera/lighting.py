"""Dusk, night and a low sun."""

import math

import cv2
import numpy as np

from evita_ros.metamorphic.camera.markings import paint_contrast
from evita_ros.metamorphic.camera.pixels import (
    LUMINANCE,
    Box,
    Field,
    blurred,
    in_light,
    light_of,
    mottle,
    picture_of,
    ramp,
    resized,
    size_of,
    tinted,
)
from evita_ros.metamorphic.camera.scene import WORKING_WIDTH, Scene
from evita_ros.metamorphic.camera.shadows import without_shadows
from evita_ros.metamorphic.camera.skies import clouds, coarse, gradient
from evita_ros.metamorphic.camera.view import CAMERA_HEIGHT, View
from evita_ros.metamorphic.samples import Data, FollowUp, RejectedError

# By the logarithm of the illuminance in lux. A camera opens up as the light fails, so its picture
# darkens far less than the scene does.
_DECADES = (-3, -1, 0, 1.3, 2.6, 3.3)
_EXPOSURE = (0.005, 0.02, 0.04, 0.11, 0.24, 0.38)
_NOISE = (4.5, 3.2, 2.6, 1.8, 1.2, 0.8)  # levels
_HEADLIGHTS = (1, 1, 0.9, 0.3, 0, 0)
_LOW_SKY = (
    (0.0015, 0.0015, 0.002),
    (0.006, 0.006, 0.009),
    (0.013, 0.014, 0.024),
    (0.19, 0.105, 0.085),
    (0.5, 0.28, 0.15),
    (0.6, 0.42, 0.26),
)
_HIGH_SKY = (
    (0.0004, 0.0005, 0.001),
    (0.001, 0.0015, 0.003),
    (0.002, 0.004, 0.01),
    (0.012, 0.025, 0.07),
    (0.05, 0.09, 0.19),
    (0.11, 0.18, 0.32),
)


def darken(
    picture: Data,
    scene: Scene,
    illuminance: float,
    random: np.random.Generator,
    moving: np.random.Generator,
) -> Data:
    """Dusk and night are one scale."""
    scene.daylight.require_day()
    picture = without_shadows(picture, scene)

    def now(table: tuple[float, ...]) -> float:
        return float(np.interp(math.log10(illuminance), _DECADES, table))

    view, exposure, lamps = coarse(scene.view), now(_EXPOSURE), now(_HEADLIGHTS)
    low, high = ([now(each) for each in zip(*sky, strict=True)] for sky in (_LOW_SKY, _HIGH_SKY))
    sunset = np.exp(-(((view.right - random.uniform(-0.5, 0.5)) / 0.7) ** 2))
    sky = gradient(view, low, high, 0.1)
    sky += (
        gradient(view, np.mean(low) * np.array([0.6, 0.65, 0.9], np.float32), high) - sky
    ) * tinted(1 - sunset)
    sky *= tinted(1 - 0.3 * ramp(clouds(view, random), 0, 2))
    share = scene.sky.share(picture)
    land = scene.sky.relit(picture, share, np.zeros_like(picture), greyness=0.3)
    small = resized(picture, coarse(scene.view, WORKING_WIDTH).size)
    ambient = exposure * (0.45 + 0.55 * ramp(view.down, -0.03, 0.05))
    gain = tinted(np.broadcast_to(ambient, view.size[::-1]), (0.9, 0.96, 1.15))
    if lamps:
        gain += tinted(lamps * _beam(small, scene), (1, 0.94, 0.8))
    gain = resized(gain, scene.view.size)
    if lamps and scene.has_road:
        _add_reflection(gain, small, scene, lamps)
    result = in_light(land, lambda light, rows: np.multiply(light, gain[rows], out=light))
    behind = resized(picture_of(sky), scene.view.size)
    cv2.add(result, cv2.multiply(behind, cv2.merge([share] * 3), behind, scale=1 / 255), result)
    for box in scene.vehicles if lamps else ():
        _light_tail_lamps(result, picture, box, lamps)
    return _noisy(result, now(_NOISE), moving)


def glare(picture: Data, scene: Scene, strength: float, random: np.random.Generator) -> FollowUp:
    """A low sun ahead, in open blue sky, and the light that it scatters in the lens."""
    scene.daylight.require_day()
    if not scene.daylight.is_clear:
        raise RejectedError("the source has no blue sky for a sun")
    view = coarse(scene.view)
    is_open = resized(scene.sky.open, view.size)
    wanted = random.uniform(-0.35, 0.35), random.uniform(-0.24, -0.12)
    miss = np.hypot(view.right - wanted[0], view.down - wanted[1])
    red, _, blue = cv2.split(resized(picture, view.size).astype(np.float32))
    is_free = (blurred(is_open & (red < 0.88 * blue), 3) > 0.9) & (view.down < -0.04)
    if not is_free.any():
        raise RejectedError("the source has no blue sky for a sun")
    row, column = np.unravel_index(np.where(is_free, miss, np.inf).argmin(), miss.shape)
    x, y = view.right - view.right[0, column], view.down - view.down[row, 0]
    angle = np.hypot(x, y) + 1e-4
    spokes = mottle(random, (720, 2), (40, 1))[0]
    rays = spokes[((np.arctan2(y, x) / math.tau + 0.5) * 719).astype(int)]
    # Scatter falls with the square of the angle (Stiles and Holladay), over an even veil.
    halo = 0.0045 / (angle**2 + 0.0006) * (1 + 0.08 * rays * ramp(angle, 0.01, 0.08))
    veil = 0.3 * np.exp(-angle / 0.28) + 0.02
    sheen = np.exp(-((x / (0.07 + 0.5 * np.abs(view.down))) ** 2) - np.abs(view.down) / 0.2)
    sheen *= 0.22 * blurred(resized(scene.road & ~scene.standing, view.size), 4, 2)
    scattered = tinted(halo, (1, 0.88, 0.68)) + tinted(veil + sheen, (1, 0.82, 0.58))
    centre = x[0, view.size[0] // 2], y[view.size[1] // 2, 0]
    for along, radius, colour in ((0.8, 0.018, (0.5, 1, 0.6)), (1.7, 0.04, (1, 0.6, 0.5))):
        ghost = ramp(np.hypot(x - along * centre[0], y - along * centre[1]), radius, radius / 2)
        scattered += tinted(0.025 * ghost, colour)
    scattered *= strength
    # As on a sensor, highlights fill up gradually.
    room = resized(cv2.exp(-1.3 * scattered), scene.view.size)
    # Against the sun, upright things show their shaded side.
    backlit = blurred(resized(scene.standing, view.size), 2) * (1 - blurred(is_open, 16))
    dimming = resized(1 - strength * (0.25 + 0.35 * backlit), scene.view.size)
    result = in_light(
        picture, lambda light, rows: 1 - (1 - tinted(dimming[rows]) * light) * room[rows]
    )
    return FollowUp(result, comparable=resized(scattered[..., 1] < 1, scene.view.size))


def _beam(picture: Data, scene: Scene) -> Field:
    """Dipped headlights, as a share of daylight: a pool on the road, and a little spill over it."""
    view = coarse(scene.view)
    distance = resized(scene.distance, view.size)
    aside, height = view.right * distance, CAMERA_HEIGHT - view.down * distance
    spread = np.exp(-((aside / (1.5 + 0.2 * distance)) ** 2))
    spread += 0.12 * np.exp(-((aside / (3 + 0.6 * distance)) ** 2))
    reach = ramp(distance, 2.5, 7.5) / (1 + (distance / 17) ** 2)
    beam = spread * reach * (0.2 + 0.8 * ramp(height, 1.3, 0.4))
    beam *= 1 - blurred(resized(scene.bonnet, view.size), 12, 5)
    # Exposure is set by the lit road, be it asphalt or pale concrete.
    road = light_of(resized(picture, view.size)) @ LUMINANCE
    lit = float((road * beam).sum() / (beam.sum() + 1e-6))
    exposed: Field = beam * min(0.085 / (lit + 1e-6), 1.1)
    return exposed


def _add_reflection(gain: Field, small: Data, scene: Scene, lamps: float) -> None:
    """Paint throws the headlights back from far beyond their pool."""
    view = scene.view.at(size_of(small))
    first = int(view.horizon)
    below = View((view.size[0], view.size[1] - first), view.x, view.horizon - first)
    top = first * scene.view.size[1] // view.size[1]
    paint = ramp(paint_contrast(small[first:], below), 15, 70)
    paint *= resized(scene.paintable[top:], below.size)
    paint *= 0.4 * lamps * np.exp(-((below.right / 0.55) ** 2)) / (1 + (below.ahead / 35) ** 2)
    # Nearer than this, a gleam is more likely on a bonnet that was not found.
    paint *= ramp(below.ahead, 4.5, 7)
    gain[top:] += cv2.merge([resized(paint, size_of(gain[top:]))] * 3)


def _light_tail_lamps(result: Data, source: Data, box: Box, lamps: float) -> None:
    """At the reddest spot at their height, and the reddest that is a car's width from it."""
    left, top, right, bottom = box
    high = bottom - top
    # One that the picture's edge cuts is seen from the side.
    if high < 6 or left == 0 or right == source.shape[1]:
        return
    metre, first = high / 1.65, top + round(0.33 * high)
    band = source[first : top + round(0.65 * high), left:right].astype(np.float32)
    red, green, blue = cv2.split(blurred(band, 0.05 * metre))
    redness = (red - np.maximum(green, blue) - np.maximum(green - blue, 0)) / (red + 30)
    for least in (0.12, 0.06):
        row, column = (int(each) for each in np.unravel_index(redness.argmax(), redness.shape))
        if redness[row, column] < least:
            return
        apart = np.abs(np.arange(right - left) - column) / metre
        redness[:, (apart < 0.9) | (apart > 1.7)] = 0
        redness[np.abs(np.arange(len(redness)) - row) > 0.12 * metre] = 0
        x, y, reach = left + column, first + row, round(0.7 * metre)
        window = np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        light = light_of(result[window])
        rows, columns = np.indices(light.shape[:2], np.float32)
        away = np.hypot((columns - min(x, reach)) / 1.5, rows - min(y, reach)) / metre
        core, bloom = np.exp(-((away / 0.065) ** 2)), 0.2 * np.exp(-away / 0.07)
        light += tinted(lamps * core, (1.2, 0.07, 0.04)) + tinted(lamps * bloom, (1, 0.03, 0.02))
        result[window] = picture_of(light)


def _noisy(picture: Data, deviation: float, random: np.random.Generator) -> Data:
    """Grain about two pixels wide, as demosaicing leaves it, and mostly without colour."""
    height, width = picture.shape[:2]
    shape = (height // 2 + 1, width // 2 + 1, 3)
    even = np.frombuffer(random.bytes(math.prod(shape)), np.uint8).reshape(shape)
    mixed = cv2.transform(even, np.full((3, 3), 0.25) + 0.25 * np.eye(3))
    grain, gain = resized(mixed, (width, height)), deviation / 30
    result: Data = cv2.addWeighted(picture, 1, grain, gain, -127.5 * gain, picture)
    return result
