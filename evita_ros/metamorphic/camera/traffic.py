"""Taking a picture's own vehicle out, or copying it into the own lane.

A detector that finds the vehicle knows its class and its looks, so it may be held to the copy.
"""

from typing import NamedTuple

import cv2
import numpy as np
import shapely

from evita_ros.metamorphic.camera.pixels import Box, Field, blurred, grown, resized, size_of
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.samples import Data, Edit, FollowUp, RejectedError

_SMALLEST, _WIDEST = 0.035, 0.25  # of the picture's width
_MOST_ENLARGED = 1.6
_CAR_LENGTH = 6.0  # m, with a gap
_MARGINS = np.array([-0.2, -0.3, 0.2, 0.2])  # of a vehicle's size, as its box is rough


class Cutting(NamedTuple):
    """A vehicle with the shadow under it, from `box`."""

    box: Box
    pixels: Data
    opacity: Field

    def lifted_from(self, picture: Data, vanishing_point: tuple[float, float]) -> Data:
        """Only it and a rim are painted out, which spares its neighbours."""
        left, top, right, bottom = self.box
        bare = painted_out(picture, self.box, vanishing_point)[top:bottom, left:right]
        rim = (bottom - top) // 8 + 1
        result = picture.copy()
        Cutting(self.box, bare, blurred(grown(self.opacity > 0.1, rim), rim / 3)).paste(
            result, left, top
        )
        return result

    def paste(self, picture: Data, x: int, y: int) -> None:
        """As much of it as the picture has room for to the sides."""
        first, last = max(-x, 0), min(self.pixels.shape[1], picture.shape[1] - x)
        if first < last:
            behind = picture[y : y + len(self.pixels), x + first : x + last]
            opacity = self.opacity[:, first:last, None]
            behind[:] = (opacity * self.pixels[:, first:last] + (1 - opacity) * behind).round()


def plain_vehicles(scene: Scene) -> list[Box]:
    """Those that are large enough for any detector."""
    return [box for box in scene.vehicles if box[2] - box[0] >= _SMALLEST * scene.view.size[0]]


def remove_vehicle(picture: Data, scene: Scene, random: np.random.Generator) -> FollowUp:
    """Only one that stands alone: a neighbour would be smeared into its place."""
    boxes = {vehicle: _with_margins(vehicle, scene) for vehicle in plain_vehicles(scene)}
    alone = [
        box
        for vehicle, box in boxes.items()
        if box[2] - box[0] <= _WIDEST * scene.view.size[0]
        if not any(shapely.box(*box).intersects(shapely.box(*it)) for it in boxes if it != vehicle)
    ]
    vanishing_point = scene.view.x, scene.view.horizon
    box = _one_of([box for box in alone if not fans_out(box, vanishing_point)], random)
    return _edited(painted_out(picture, box, vanishing_point), Edit(False, "vehicle", box), box)


def fans_out(box: Box, vanishing_point: tuple[float, float]) -> bool:
    """Whether the rays that would fill it span over a right angle, and so make a starburst."""
    corners = np.array(box)[[0, 1, 0, 3, 2, 1, 2, 3]].reshape(4, 2) - vanishing_point
    return bool((corners @ corners.T < 0).any())


def painted_out(picture: Data, box: Box, vanishing_point: tuple[float, float]) -> Data:
    """Filled along the rays from the vanishing point, as lines, kerbs and barriers run."""
    size = np.array(size_of(picture))
    places = np.stack(np.meshgrid(np.arange(box[0], box[2]), np.arange(box[1], box[3])), axis=-1)
    rays = places - np.asarray(vanishing_point) + 1e-3
    rim = np.add(box, (-2, -2, 1, 1)).reshape(2, 1, 1, 2)
    crossings = (rim - vanishing_point) / rays
    inner, outer = crossings.min(axis=0).max(axis=-1), crossings.max(axis=0).min(axis=-1)
    soft, total, weights = blurred(picture, 1.5), np.zeros((*inner.shape, 3)), np.zeros(inner.shape)
    for end, other in ((inner, outer), (outer, inner)):
        seen = (vanishing_point + rays * end[..., None]).astype(np.float32)
        is_known = (end > 0) & ((seen >= 0) & (seen < size)).all(axis=-1)
        weight = is_known * np.abs(other - 1) + 1e-9
        total += weight[..., None] * cv2.remap(soft, seen[..., 0], seen[..., 1], cv2.INTER_LINEAR)
        weights += weight
    if (weights < 1e-8).mean() > 0.02:
        raise RejectedError("what the object hides could not be filled in")
    result = picture.copy()
    result[box[1] : box[3], box[0] : box[2]] = blurred(total / weights[..., None], 0.8).round()
    return result


def copy_vehicle(
    picture: Data, scene: Scene, distance: float, random: np.random.Generator
) -> FollowUp:
    view = scene.view
    whole = [box for box in plain_vehicles(scene) if box[0] > 2 and box[2] < view.size[0] - 2]
    vehicle = _one_of(whole, random)
    scale = float(view.ahead[vehicle[3] - 1, 0]) / distance
    if scale > _MOST_ENLARGED or scale * (vehicle[2] - vehicle[0]) < _SMALLEST * view.size[0]:
        raise RejectedError("the copy would be blurred or too small")
    original, patch, opacity = cut_out(picture, vehicle, scene)
    left, top, right, bottom = original
    size = round(scale * (right - left)), round(scale * (bottom - top))
    aside = np.mean(scene.lines.own_lane) + scene.lines.bend * distance**2
    x = round(view.x + aside * view.focal_length / distance - size[0] / 2)
    y = round(view.row_at(distance) - scale * (vehicle[3] - top))
    box, window = (x, y, x + size[0], y + size[1]), np.s_[y : y + size[1], x : x + size[0]]
    opacity = resized(opacity, size)
    is_inside = min(x, y) >= 0 and box[2] <= view.size[0] and box[3] <= view.size[1]
    # It may hide what is well beyond it.
    is_taken = scene.bonnet.copy()
    for other in scene.vehicles:
        is_near = other == vehicle or other[3] > view.row_at(distance + _CAR_LENGTH)
        is_taken[other[1] : other[3], other[0] : other[2]] |= is_near
    if not is_inside or (is_taken[window] & (opacity > 0.5)).any():
        raise RejectedError("there was no free place for the object")
    data = picture.copy()
    Cutting(box, resized(patch, size), opacity).paste(data, x, y)
    return _edited(data, Edit(True, "vehicle", box, original=original), box)


def cut_out(picture: Data, vehicle: Box, scene: Scene) -> Cutting:
    """By GrabCut. Its outline is convex, so that it gets no holes."""
    whole = _with_margins(vehicle, scene)
    patch = picture[whole[1] : whole[3], whole[0] : whole[2]]
    box = np.subtract(vehicle, whole[:2] * 2)
    size = (96, max(round(96 * len(patch) / patch.shape[1]), 8))
    left, top, right, bottom = np.rint(box * 96 / patch.shape[1]).astype(int)
    wide, high = (right - left) // 5, (bottom - top) // 5
    parts = np.full(size[::-1], cv2.GC_BGD, np.uint8)
    parts[1:-1, 1:-1] = cv2.GC_PR_BGD
    parts[top + high : bottom, left:right] = cv2.GC_PR_FGD
    parts[top + 2 * high : bottom, left + wide : right - wide] = cv2.GC_FGD
    parts[top + high : bottom, left + 2 * wide : right - 2 * wide] = cv2.GC_FGD  # the windows
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(resized(patch, size), parts, (0, 0, 0, 0), *models, 3, cv2.GC_INIT_WITH_MASK)
    shape = cv2.morphologyEx(parts & 1, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    outlines = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        raise RejectedError("the vehicle could not be cut out")
    opacity = np.zeros(shape.shape, np.float32)
    cv2.fillConvexPoly(opacity, cv2.convexHull(max(outlines, key=cv2.contourArea)), 1)
    return Cutting(whole, patch, resized(blurred(opacity, 0.8).clip(0, 1), size_of(patch)))


def _one_of(vehicles: list[Box], random: np.random.Generator) -> Box:
    if not vehicles:
        raise RejectedError("no suitable vehicle was found")
    return vehicles[int(random.integers(len(vehicles)))]


def _with_margins(box: Box, scene: Scene) -> Box:
    wider = box + _MARGINS * ((box[2] - box[0], box[3] - box[1]) * 2)
    left, top, right, bottom = np.clip(wider, 0, scene.view.size * 2).astype(int).tolist()
    return left, top, right, bottom


def _edited(data: Data, edit: Edit, box: Box) -> FollowUp:
    """What so much as touches the box may rightly look like something else."""
    comparable = np.ones(data.shape[:2], bool)
    comparable[box[1] : box[3], box[0] : box[2]] = False
    outline = tuple(shapely.box(*box).exterior.coords)
    return FollowUp(data, comparable=comparable, unsettled=(outline,), edit=edit)
