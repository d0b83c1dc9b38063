"""One object that comes or goes in the picture, the LiDAR's scan and the radar's."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evita_ros.metamorphic.camera.inserting import composed
from evita_ros.metamorphic.camera.pixels import Field, resized
from evita_ros.metamorphic.camera.props import PROPS, UNDER_FOOT, Prop
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.camera.traffic import fans_out, painted_out
from evita_ros.metamorphic.camera.view import CAMERA_HEIGHT
from evita_ros.metamorphic.instant import Instant
from evita_ros.metamorphic.ranging.solids import Solid, Solids, shadow_of, within
from evita_ros.metamorphic.samples import Box, Data, Edit, FollowUp, Parameters, RejectedError

_FEWEST_POINTS = 30
_RADAR_MARGIN = 0.7  # m by which a return may lie beside its object
_WIDEST = 0.2  # of the picture; what is behind more cannot be made up
_LIKE_BEARING = 0.3  # rad


def insert(
    instant: Instant,
    scene: Scene | None,
    solids: Solids,
    index: int,
    parameters: Parameters,
    seed: int,
) -> FollowUp:
    """The LiDAR's rays hit the same outline that the picture shows."""
    name, distance = str(parameters["object"]), float(parameters["distance"])
    prop, relief, held = PROPS[name], solids.relief(index), np.random.default_rng(seed)
    half = (prop.width / 2,) * 2
    place, box = solids.free_place(index, distance, half, seed, instant.ahead)
    foot = np.array([*place, relief.ground.at(place)])
    sun = held.uniform(-1, 1) if scene and scene.daylight.is_clear else None
    drawing = prop.drawing(max(instant.eye[2] - foot[2], 0.5) / distance, sun, held)
    shares = _entries(relief.scan, foot, prop, drawing)
    lidar = relief.with_hits(shares, np.random.default_rng([seed, index]), _FEWEST_POINTS)
    result = instant._replace(lidar=lidar, radar=_with_returns(instant.radar, place))
    if scene:
        result = result._replace(camera=_drawn(instant, scene, foot, prop, drawing, sun, held))
    return FollowUp(result.packed(), unsettled=(shadow_of(box),), edit=Edit(True, name, box))


def remove(instants: Sequence[Instant], solids: Solids, index: int, seed: int) -> FollowUp:
    first, instant, relief = instants[0], instants[index], solids.relief(index)

    def can_be_painted_out(solid: Solid) -> bool:
        return first.camera is None or _in_picture(first, solid, solids, 0) is not None

    solid = solids.chosen(index, seed, can_be_painted_out)
    result = instant._replace(lidar=relief.without(solid))
    if instant.radar is not None:
        result = result._replace(
            radar=instant.radar[~within(instant.radar, solid.box, _RADAR_MARGIN)]
        )
    if instant.camera is not None:
        if not (box := _in_picture(instant, solid, solids, index)):
            raise RejectedError("the object could not be followed")
        result = result._replace(camera=painted_out(instant.camera, box, _vanishing_point(instant)))
    edit = Edit(False, "object", solid.box)
    return FollowUp(result.packed(), unsettled=(_both_shadows(solid.box),), edit=edit)


def _vanishing_point(instant: Instant) -> tuple[float, float]:
    far = 1e4 * np.array([[np.cos(instant.ahead), np.sin(instant.ahead), 0]])
    x, y = instant.pixels(far)[0][0]
    return x, y


def _both_shadows(box: Box) -> tuple[tuple[float, float], ...]:
    """Wider than the LiDAR's own, as the picture is painted over with a margin."""
    return shadow_of((box[0] - 0.5, box[1] - 0.5, box[2] + 0.5, box[3] + 0.5))


def _in_picture(
    instant: Instant, solid: Solid, solids: Solids, index: int
) -> tuple[int, int, int, int] | None:
    """Its box in pixels, if it is small, to a side, wholly in view and behind nothing."""
    assert instant.camera is not None
    relief, box = solids.relief(index), solid.box
    heights = relief.ground.at(solid.centre) - 0.1, relief.scan[solid.rows, 2].max() + 0.25
    sides = (box[0] - 0.15, box[2] + 0.15), (box[1] - 0.15, box[3] + 0.15), heights
    places, depths, is_seen = instant.pixels(np.array(list(itertools.product(*sides))))
    (left, top), (right, bottom) = places.min(axis=0), places.max(axis=0)
    if not is_seen.all() or right - left > _WIDEST * instant.camera.shape[1]:
        return None
    whole = int(left), int(top), int(right) + 1, int(bottom) + 1
    if fans_out(whole, _vanishing_point(instant)):
        return None
    return None if _is_hidden(instant, whole, depths.min()) else whole


def _entries(scan: Data, foot: Data, prop: Prop, drawing: Field) -> Data:
    """How far along each point's ray the drawing is, upright and facing the LiDAR."""
    distance = np.hypot(*foot[:2])
    forward = foot[:2] / distance
    along = scan[:, :2] @ forward
    shares = distance / np.maximum(along, 1e-6)
    right, up = shares * (scan[:, :2] @ (forward[1], -forward[0])), shares * scan[:, 2] - foot[2]
    columns = (right / prop.width + 0.5) * drawing.shape[1]
    rows = (prop.height - up) / (prop.height + UNDER_FOOT) * len(drawing)
    hits = (shares < 1) & (columns >= 0) & (columns < drawing.shape[1])
    hits &= (rows >= 0) & (rows < len(drawing))
    hits[hits] = drawing[rows[hits].astype(int), columns[hits].astype(int), 3] > 0.5
    return np.where(hits, shares, np.inf)


def _drawn(
    instant: Instant,
    scene: Scene,
    foot: Data,
    prop: Prop,
    drawing: Field,
    sun: float | None,
    random: np.random.Generator,
) -> Data:
    """The picture with it, where the calibration puts it."""
    assert instant.camera is not None
    ends = np.array([foot, (*foot[:2], foot[2] + prop.height)])
    ((column, row), (_, top)), depths, _ = instant.pixels(ends)
    metre = (row - top) / prop.height
    size = round(prop.width * metre), round((prop.height + UNDER_FOOT) * metre)
    corner = round(column - size[0] / 2), round(top)
    is_inside = min(*corner, *size) > 0 and (np.add(corner, size) < scene.view.size).all()
    if not is_inside or _is_hidden(instant, (*corner, corner[0] + size[0], row), depths[0]):
        raise RejectedError("the camera would not see the object")
    # The scene's guess at the horizon gives way to the size that is known.
    scene = replace(scene, view=replace(scene.view, horizon=row - metre * CAMERA_HEIGHT))
    sprite = resized(drawing, size)
    return composed(instant.camera, scene, sprite, corner, round(row), sun, random).data


def _is_hidden(instant: Instant, box: Box, depth: float) -> bool:
    """By what the LiDAR finds before an upright object. Before its foot is always the ground."""
    assert instant.lidar is not None
    places, depths, is_seen = instant.pixels(instant.lidar)
    covers = within(places, (*box[:3], box[3] - (box[3] - box[1]) / 3))
    return bool((covers & is_seen & (depths < depth - 1)).sum() > 2)


def _with_returns(radar: Data | None, place: Data) -> Data | None:
    """It stands, so it closes as fast as most of what the radar sees in that direction."""
    if radar is None:
        return None
    turns = (radar[:, 0] + 1j * radar[:, 1]) / complex(*place)
    is_alike = np.abs(np.angle(turns)) < _LIKE_BEARING
    if not is_alike.any():  # the radar may not look there
        return radar
    speed, first_id = np.median(radar[is_alike, 2]), radar[:, 3].max() + 1
    returns = [(*(place + step), speed, first_id + i) for i, step in enumerate((-0.1, 0.1))]
    return np.vstack([radar, returns])
