"""The layout of a road picture, found with no model. It shares nothing with any subject."""

from dataclasses import dataclass

import cv2
import numpy as np

from evita_ros.metamorphic.camera.daylight import Daylight, find_daylight
from evita_ros.metamorphic.camera.depth import find_nearness
from evita_ros.metamorphic.camera.markings import Lines, find_lines, find_markings, paint_contrast
from evita_ros.metamorphic.camera.pixels import (
    Box,
    Field,
    blurred,
    grown,
    joined_to,
    reduced,
    resized,
    shrunk,
    size_of,
)
from evita_ros.metamorphic.camera.sky import Sky, find_sky
from evita_ros.metamorphic.camera.standing import find_feet, way_ahead
from evita_ros.metamorphic.camera.vehicles import find_vehicles, vegetation
from evita_ros.metamorphic.camera.view import (
    CAMERA_HEIGHT,
    View,
    find_bonnet,
    find_view,
)
from evita_ros.metamorphic.samples import Data, Mask, RejectedError

WORKING_WIDTH = 640
_TALLEST_OBJECT = 4.0  # m


@dataclass(frozen=True, eq=False)
class Scene:
    """All is in the picture's own pixels. With no road, the horizon is taken to be halfway down."""

    view: View
    has_road: bool
    road: Mask
    bonnet: Mask
    markings: Mask
    lines: Lines
    vehicles: tuple[Box, ...]
    occupied: Mask
    """The vehicles' boxes, with a margin."""
    standing: Mask
    """All that is above the foot of a vehicle, a person, a wall or anything else upright."""
    sky: Sky
    daylight: Daylight
    distance: Field
    """Metres ahead. Behind the sky it goes on as if the land did, so that it has no edge there."""
    protected: Mask
    """The road, and all that may be an object on or beside it."""

    @property
    def paintable(self) -> Mask:
        return self.road & ~self.occupied

    def require_road(self) -> None:
        if not self.has_road:
            raise RejectedError("no road was found")


def find_scene(picture: Data) -> Scene:
    size = size_of(picture)
    small = resized(picture, reduced(size, WORKING_WIDTH))
    width, height = size_of(small)
    found = find_view(small) if min(size) >= 64 and _is_smooth_below(small) else None
    view = found or View((width, height), width / 2, height / 2)
    road = bonnet = markings = np.zeros((height, width), bool)
    vehicles: tuple[Box, ...] = ()
    feet = np.full(width, view.horizon, np.float32)
    if found:
        road, bonnet, markings = _find_ground(small, view)
        vehicles = find_vehicles(small, view, road, markings)
        feet = find_feet(small, view, bonnet, vehicles)
    occupied = np.zeros((height, width), bool)
    for left, top, right, bottom in vehicles:
        occupied[top:bottom, left:right] = True
    markings = markings & ~occupied
    sky = find_sky(small, view, size)
    is_sky = resized(sky.share(picture), view.size) > 127
    protected = grown(_beside_the_road(view) & ~is_sky | road | bonnet, 2) | grown(occupied, 5)
    standing = np.arange(height)[:, None] < feet
    across, down = size[0] / width, size[1] / height
    return Scene(
        view=view.at(size),
        has_road=bool(road.any()),
        road=resized(road, size),
        bonnet=resized(bonnet, size),
        markings=resized(markings, size),
        lines=find_lines(markings, view),
        vehicles=tuple(
            (round(left * across), round(top * down), round(right * across), round(bottom * down))
            for left, top, right, bottom in vehicles
        ),
        occupied=resized(grown(occupied, 3, 1), size),
        standing=resized(standing, size),
        sky=sky,
        daylight=find_daylight(small, view, is_sky, way_ahead(view, bonnet | standing)),
        distance=1 / resized(find_nearness(small, view, feet, bonnet, is_sky), size),
        protected=resized(protected, size),
    )


def _is_smooth_below(picture: Data) -> bool:
    """Much of the ground is, if there is a road. In noise, some edges always happen to meet."""
    below = picture[len(picture) // 2 :, :, 1]
    return bool(np.median(cv2.absdiff(below, cv2.blur(below, (15, 15)))) < 12)


def _find_ground(picture: Data, view: View) -> tuple[Mask, Mask, Mask]:
    """The road, the bonnet and the markings. The road is the grey that is joined to the front."""
    aside = np.abs(view.right * view.ahead)
    is_front = (aside < 1) & (view.ahead < 20)
    # Concrete is a pale straw colour, so grass is what is more so than the ground in front.
    red, _, blue = cv2.split(blurred(picture, 2, 1).astype(np.float32))
    warmth = (red - blue) / (red + 20)
    front = warmth[is_front & (view.ahead > 7)]
    is_grey = blurred(vegetation(picture), 2, 1) < 0.55
    if front.size and (usual := np.percentile(front, 80)) > 0.04:
        is_grey |= (warmth > 0.04) & (warmth < usual + 0.07)
    paved = grown(shrunk(is_grey, 2, 1), 2, 1)
    # Closing it takes in yellow lines.
    paved = shrunk(grown(paved, 14, 1), 14, 1) & (view.down > CAMERA_HEIGHT / 250)
    road = joined_to(paved, is_front)
    markings = find_markings(paint_contrast(picture, view), view, shrunk(road, 3, 0))
    long_strokes = joined_to(markings, shrunk(grown(markings, 12, 0), 0, 4) & (aside < 3.5))
    lowest = int(np.flatnonzero(long_strokes.any(axis=1)).max(initial=0))
    bonnet = find_bonnet(picture, view, lowest)
    return road & ~bonnet, bonnet, markings & ~bonnet


def _beside_the_road(view: View) -> Mask:
    """All that is lower than a lorry would be, ten metres to either side or far ahead."""
    rise = _TALLEST_OBJECT - CAMERA_HEIGHT
    result: Mask = -view.down < np.maximum(np.abs(view.right) * rise / 10, rise / 60)
    return result
