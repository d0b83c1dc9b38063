"""Fog and rain."""

import math

import cv2
import numpy as np

from evita_ros.metamorphic.camera.lamps import find_lamps, halos
from evita_ros.metamorphic.camera.pixels import (
    Field,
    blurred,
    in_light,
    light_of,
    mottle,
    picture_of,
    ramp,
    resized,
    tinted,
)
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.camera.shadows import without_shadows
from evita_ros.metamorphic.camera.skies import clouds, coarse
from evita_ros.metamorphic.samples import Data

EXTINCTION = -math.log(0.05)
"""Times the distance over the visibility: at the visibility, 5% of a contrast is left."""


def fog(picture: Data, scene: Scene, visibility: float, random: np.random.Generator) -> Data:
    """Koschmieder's law, in linear light."""
    air = scene.daylight.air * np.array([0.96, 1, 1.05], np.float32) * random.uniform(0.95, 1.1)
    # Even thin fog hides the sky, which is endlessly far, and takes the colour out of sunlight.
    density = float(np.interp(math.log10(visibility), (2.7, 4), (1, 0.3)))
    if scene.daylight.is_dark:
        thickness = float(np.interp(math.log10(visibility), (1.7, 2.7, 4), (1, 0.5, 0.05)))
        return _veiled_at_night(picture, scene, visibility, thickness * find_lamps(picture, scene))
    colour = picture_of(air.astype(np.float32).reshape(1, 1, 3)).reshape(3, 1)
    sky = cv2.transform(scene.sky.colour, np.hstack([(1 - density) * np.eye(3), density * colour]))
    land = _under_cloud(picture, scene, density)
    return _veiled(_before(sky, land, picture, scene, 1, 0.3 * density), scene, visibility, air)


def visibility_in_rain(rainfall: float) -> float:
    """Spray and a wet windscreen take more than the drops in the air do."""
    return float(4000 / rainfall**0.63)


def rain(
    picture: Data,
    scene: Scene,
    rainfall: float,
    random: np.random.Generator,
    moving: np.random.Generator,
) -> Data:
    heavy = float(np.interp(math.log10(rainfall), (-1, 0.3, 1.4, 2), (0.1, 0.35, 0.8, 1)))
    visibility, size = visibility_in_rain(rainfall), scene.view.size
    if scene.daylight.is_dark:
        lamps = find_lamps(picture, scene)
        wet = _wetted(picture, scene, heavy, random, lamps)
        result = _veiled_at_night(wet, scene, visibility, 0.35 * heavy * lamps)
        sky = resized(picture_of(3 * halos(lamps) + 4 * scene.daylight.air), size)
    else:
        air = scene.daylight.air * (0.95 - 0.3 * heavy) * np.array([0.93, 1, 1.1], np.float32)
        view = coarse(scene.view)
        overcast = 1 + (0.13 * clouds(view, random) + view.down) * ramp(view.down, 0, -0.2)
        sky = resized(picture_of(tinted(np.maximum(overcast, 0.3), air)), size)
        dull = _before(
            sky, _under_cloud(picture, scene, 1), picture, scene, 0.95 - 0.1 * heavy, 0.3
        )
        result = _veiled(_wetted(dull, scene, heavy, random), scene, visibility, air)
    streaks = _streaks(scene, rainfall, random.uniform(-0.25, 0.25), moving)
    streaks *= ~scene.bonnet
    # A drop shows the sky, so it stands out against what is dark.
    pale = cv2.addWeighted(sky, 1.15, result, -1, 0)
    cv2.multiply(pale, cv2.merge([streaks] * 3), pale, scale=1 / 255)
    rainy: Data = cv2.add(result, pale, result)
    return rainy


def _under_cloud(picture: Data, scene: Scene, density: float) -> Data:
    """With no shadows, and with nothing much brighter than the air that now lights it."""
    light = light_of(np.arange(256, dtype=np.uint8)[None])
    air = scene.daylight.air
    dimmed = light * min(0.4 * air / (scene.daylight.ground + 1e-4), 1)
    rolled_off = dimmed / (1 + (dimmed / (1.35 * air)) ** 4) ** 0.25
    curve = picture_of((light + density * (rolled_off - light)).astype(np.float32))
    result: Data = cv2.LUT(without_shadows(picture, scene) if density > 0.6 else picture, curve)
    return result


def _before(
    sky: Data, land: Data, source: Data, scene: Scene, gain: float, greyness: float
) -> Data:
    """`land` before a new sky. The old sky can only be taken out of the source's own pixels."""
    share = scene.sky.share(source)
    mixed = cv2.copyTo(source, (share > 40).view(np.uint8), land.copy())
    return scene.sky.relit(mixed, share, sky, gain, greyness)


def _veiled_at_night(picture: Data, scene: Scene, visibility: float, lamps: Field) -> Data:
    """The air is lit by the lamps in it and by the own headlights, and lamps shine through it."""
    view = coarse(scene.view)
    beam = np.exp(-((view.right / 0.4) ** 2) - ((view.down - 0.04) / 0.12) ** 2)
    air = resized(tinted(scene.daylight.air * (1 + 2.5 * beam), (1, 0.95, 0.88)), scene.view.size)
    glow = resized(halos(lamps), scene.view.size)

    def veil(light: Field, rows: slice) -> Field:
        left = tinted(_transmission(scene, rows, visibility))
        kept = np.maximum(left, 0.7 * light * light)
        result: Field = light * kept + air[rows] * (1 - left) + glow[rows]
        return result

    return in_light(picture, veil)


def _transmission(scene: Scene, rows: slice, visibility: float) -> Field:
    depth = np.minimum(scene.distance[rows] * np.float32(EXTINCTION / visibility), 20)
    left: Field = cv2.exp(-depth)
    return left


def _veiled(picture: Data, scene: Scene, visibility: float, air: Field) -> Data:
    row_of_air = np.tile(air.astype(np.float32), (1, picture.shape[1], 1))

    def veil(light: Field, rows: slice) -> Field:
        light -= row_of_air
        light *= cv2.merge([_transmission(scene, rows, visibility)] * 3)
        light += row_of_air
        return light

    return in_light(picture, veil)


def _wetted(
    picture: Data,
    scene: Scene,
    heavy: float,
    random: np.random.Generator,
    lamps: Field | None = None,
) -> Data:
    """Water darkens the road, and mirrors what is over it the more, the flatter the angle."""
    if not scene.has_road:
        return picture
    view = coarse(scene.view)
    small = cv2.resize(picture, view.size)
    x, y = np.meshgrid(*(np.arange(each, dtype=np.float32) for each in view.size))
    standing = resized(scene.standing, view.size)
    feet = blurred(standing.sum(axis=0, dtype=np.float32)[None], 1.5)
    if lamps is not None:
        small = cv2.add(small, picture_of(2.5 * blurred(lamps, 1, 9)))
    mirrored = cv2.remap(small, x, 2 * feet - y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    wet = blurred(resized(scene.road, view.size) & ~standing, 3, 1.5) * ramp(view.down, 0, 0.02)
    ground = (view.right * view.ahead * 14 + 128, np.minimum(view.ahead, 80) * 3 + 0 * x)
    puddles = cv2.remap(
        mottle(random, (256, 256), (31, 15), 0.75), *ground, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
    )
    gloss = (0.1 + 0.33 * np.exp(-np.abs(view.down) / 0.12)) * (0.6 + 0.5 * heavy)
    gloss = wet * gloss * (1 + 0.18 * puddles * ramp(view.down, 0.015, 0.06))
    # A road that is dark already, as a wet one is, gets little darker.
    soaking = (0.2 + 0.1 * heavy) * float(np.interp(scene.daylight.ground, (0.03, 0.12), (0.2, 1)))
    kept = cv2.convertScaleAbs(1 - wet * soaking - 0.45 * gloss, alpha=255)
    shine = cv2.convertScaleAbs(blurred(mirrored, 1.2, 4) * tinted(gloss))
    size = scene.view.size
    darker = cv2.multiply(picture, cv2.merge([resized(kept, size)] * 3), scale=1 / 255)
    result: Data = cv2.add(darker, resized(shine, size))
    return result


def _streaks(scene: Scene, rainfall: float, slant: float, random: np.random.Generator) -> Data:
    """Opacity, of 255. Far drops are many, short and faint."""
    width, height = scene.view.size
    layer = np.zeros((height, width), np.uint8)
    for count, length, opacity in (
        (130, 0.012, 22),
        (70, 0.02, 36),
        (20, 0.035, 52),
        (4, 0.06, 70),
    ):
        drops = round(count * rainfall**0.6)
        starts = random.uniform(-0.05, 1, (drops, 2)) * (width, height)
        # The car drives into them, so they fan out from the way ahead.
        lean = slant + 0.35 * (starts[:, 0] / width - 0.5) + random.normal(0, 0.03, drops)
        fall = length * width * random.uniform(0.5, 1.3, drops)
        lines = np.stack([starts, starts + np.column_stack([lean * fall, fall])], axis=1)
        # In a small picture, a drop covers only part of a pixel.
        level = round(1.6 * opacity * min(width / 1000, 1))
        cv2.polylines(layer, lines.astype(np.int32), False, level, max(width // 1200, 1))
    streaks: Data = cv2.GaussianBlur(layer, (3, 5), 0)
    return streaks
