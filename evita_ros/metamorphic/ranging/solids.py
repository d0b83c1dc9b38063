"""Putting a car into a LiDAR scan, and taking an object out, along the scan's own rays."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from evita_ros.metamorphic.ranging.ground import Ground, fit_ground, voxels_of
from evita_ros.metamorphic.samples import (
    Box,
    Data,
    Edit,
    FollowUp,
    Mask,
    Parameters,
    RejectedError,
)

# All in metres.
_CAR = (
    ((-2.2, -0.9, 0.25), (2.2, 0.9, 0.95)),  # the body's least and greatest x, y and height
    ((-1.7, -0.8, 0.95), (0.9, 0.8, 1.5)),  # the cabin's
)
_CLEARANCE = 1.0
_STANDING = (0.3, 2.5)
_CELL, _REACH = 0.25, 40.0  # of the grid in which objects are told apart
_LONGEST_OBJECT = 6.0
_LEAST_RISE = 0.6  # from an object's lowest point to its highest
_DRIFT = 1.5  # of an object from one frame to the next
_ROUGHNESS = 0.01
_ENDLESS = 1000.0

_FEWEST_POINTS = 60
_BEARINGS = np.radians(np.arange(0, 40, 2.5))


class Solid(NamedTuple):
    """An object that stands apart from all others. `rows` are its points in the scan."""

    box: Box
    rows: Data

    @property
    def centre(self) -> Data:
        return np.asarray(np.reshape(self.box, (2, 2)).mean(axis=0))


class Relief:
    """What stands where in one scan."""

    def __init__(self, scan: Data) -> None:
        self.scan = scan
        self.ground: Ground = fit_ground(voxels_of(scan)[0])
        if self.ground.certainty < 0.5:
            raise RejectedError("no ground was found")
        self.heights = self.ground.heights(scan)

    def is_free(self, box: Box) -> bool:
        """The ground is seen there, and nothing stands on it or near it."""
        heights = self.heights[within(self.scan, box, _CLEARANCE)]
        heights = heights[heights < _STANDING[1]]
        return len(heights) >= 10 and (np.abs(heights) > _STANDING[0]).sum() <= 2

    @functools.cached_property
    def solids(self) -> list[Solid]:
        rows = np.flatnonzero((np.abs(self.scan[:, :2]) < _REACH).all(axis=1))
        cells = tuple(((self.scan[rows, :2] + _REACH) / _CELL).astype(int).T)
        stands = (self.heights[rows] > _STANDING[0]) & (self.heights[rows] < _STANDING[1])
        taken = np.zeros((round(2 * _REACH / _CELL) + 1,) * 2, bool)
        taken[cells[0][stands], cells[1][stands]] = True
        groups = ndimage.label(ndimage.binary_dilation(taken, np.ones((3, 3))), np.ones((3, 3)))[0]
        labels, solids = groups[cells], []
        for label in np.flatnonzero(np.bincount(labels[stands]) >= _FEWEST_POINTS):
            core = rows[stands & (labels == label)]
            low, high = self.scan[core, :2].min(axis=0), self.scan[core, :2].max(axis=0)
            is_clear_of_us = np.hypot(*np.clip(0, low, high)) > 3
            is_object = math.dist(low, high) < _LONGEST_OBJECT and is_clear_of_us
            if is_object and np.ptp(self.heights[core]) >= _LEAST_RISE:
                its = rows[(labels == label) & (self.heights[rows] > 0.1)]
                solids.append(Solid((*low.tolist(), *high.tolist()), its))
        return solids

    def without(self, solid: Solid) -> Data:
        """A ray that hit it goes on to the ground. What else it would hit is unknown."""
        points = self.scan[solid.rows]
        above = -self.ground.plane[2]  # the sensor's height
        fall = above - self.heights[solid.rows]
        lands = (fall > above / 3) & (above > 0)
        points[lands, :3] *= (above / fall[lands])[:, None]
        return np.vstack([np.delete(self.scan, solid.rows, axis=0), points[lands]])

    def with_hits(self, shares: Data, random: np.random.Generator, fewest: int) -> Data:
        """`shares` say how far along each point's ray a new object is; under 1, it is in front."""
        hits = shares < 1
        if hits.sum() < fewest:
            raise RejectedError("too few rays would hit the object")
        data = self.scan.astype(np.promote_types(self.scan.dtype, np.float32))
        data[hits, :3] *= shares[hits, None]
        ranges = np.linalg.norm(data[hits, :3], axis=1, keepdims=True)
        data[hits, :3] *= random.normal(1, _ROUGHNESS / ranges)
        if np.ptp(self.ground.heights(data[hits])) < _LEAST_RISE:
            raise RejectedError("too few rays would hit the object")
        data[hits, 3] = np.median(data[:, 3])
        return data


class Solids:
    """The edits of a window. What is chosen in its first scan is kept in the others."""

    def __init__(self, scans: Sequence[Data]) -> None:
        self.relief = functools.cache(lambda index: Relief(scans[index]))

    def has_any(self) -> bool:
        try:
            return bool(self.relief(0).solids)
        except RejectedError:
            return False

    def edited(self, index: int, kind: str, parameters: Parameters, seed: int) -> FollowUp:
        relief = self.relief(index)
        if kind == "removed_object":
            solid = self.chosen(index, seed, lambda _: True)
            edit, data = Edit(False, "object", solid.box), relief.without(solid)
        else:
            (x, y), box = self.free_place(index, float(parameters["distance"]), (2.2, 0.9), seed)
            foot = np.array([x, y, relief.ground.at(np.array([x, y]))])
            shares = np.minimum(*(_entries(relief.scan, foot + part) for part in _CAR))
            random = np.random.default_rng([seed, index])
            edit, data = (
                Edit(True, "vehicle", box),
                relief.with_hits(shares, random, _FEWEST_POINTS),
            )
        return FollowUp(data, unsettled=(shadow_of(edit.box),), edit=edit)

    def chosen(self, index: int, seed: int, may_be: Callable[[Solid], bool]) -> Solid:
        if not (solids := [one for one in self.relief(0).solids if may_be(one)]):
            raise RejectedError("no object stands apart")
        first = solids[np.random.default_rng(seed).integers(len(solids))]
        drifts = [(math.dist(one.centre, first.centre), one) for one in self.relief(index).solids]
        drift, solid = min(drifts, key=lambda each: each[0], default=(math.inf, first))
        if drift > _DRIFT * index:
            raise RejectedError("the object could not be followed")
        return solid

    def free_place(
        self, index: int, distance: float, half: tuple[float, float], seed: int, ahead: float = 0
    ) -> tuple[Data, Box]:
        """As near to the bearing `ahead` as there is room, since many subjects look only there."""
        for bearing in _bearings(seed):
            centre = distance * np.array([math.cos(ahead + bearing), math.sin(ahead + bearing)])
            box = (*(centre - half).tolist(), *(centre + half).tolist())
            if self.relief(0).is_free(box):
                if self.relief(index).is_free(box):
                    return centre, box
                break
        raise RejectedError("there was no free place for the object")


def within(points: Data, box: Box, margin: float = 0.0) -> Mask:
    x, y = points[:, 0], points[:, 1]
    is_along = (x >= box[0] - margin) & (x <= box[2] + margin)
    return np.asarray(is_along & (y >= box[1] - margin) & (y <= box[3] + margin))


def shadow_of(box: Box) -> tuple[tuple[float, float], ...]:
    """The box with a margin, and all that lies behind it."""
    corners = shapely.get_coordinates(shapely.box(*box).buffer(_CLEARANCE, join_style="mitre"))
    far = corners * _ENDLESS / np.maximum(np.linalg.norm(corners, axis=1, keepdims=True), 0.1)
    hull = shapely.MultiPoint(np.vstack([corners, far])).convex_hull
    return tuple((x, y) for x, y in shapely.get_coordinates(hull).tolist())


def bare_ground() -> Data:
    """What a scanner 1.7 m high sees of an empty plain."""
    bearings, dips = np.meshgrid(np.radians(np.arange(360)), np.radians(np.arange(2, 25)))
    ranges = 1.7 / np.tan(dips.ravel())
    x, y = ranges * np.cos(bearings.ravel()), ranges * np.sin(bearings.ravel())
    return np.column_stack([x, y, np.full_like(x, -1.7), np.zeros_like(x)]).astype(np.float32)


def _bearings(seed: int) -> Iterator[float]:
    side = np.random.default_rng(seed).choice([-1, 1])
    return (float(way * side * bearing) for bearing in _BEARINGS for way in (1, -1))


def _entries(scan: Data, corners: Data) -> Data:
    """How far along each point's ray it enters a cuboid, by the method of slabs."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = corners[:, None] / scan[:, :3]
    enters, leaves = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
    return np.where((enters < leaves) & (enters > 0), enters, np.inf)
